"""A modem's connector, which one client holds at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio

from teled.emulator.live.pump import Conduit, Pump
from teled.emulator.modem.modem import Modem


class Jack:
    """With no client DTR is low, and the modem's output is thrown away."""

    def __init__(self, pump: Pump, modem: Modem) -> None:
        self.pump = pump
        self.modem = modem
        self.lock = trio.Lock()
        self._holder = trio.CancelScope()
        self._vacate()

    @contextmanager
    def held(self, fd: int, take: Callable[[], bytes]) -> Iterator[Conduit]:
        """Join the modem to `fd`. The caller has the lock; `evict` cancels the block."""
        with trio.CancelScope() as self._holder:
            try:
                yield Conduit(self.pump, self.modem, fd, take)
            finally:
                self._vacate()

    def evict(self) -> None:
        self._holder.cancel()

    def _vacate(self) -> None:
        with self.pump:
            self.pump.watch(self.modem, self.modem.read)
            self.modem.close_port()
