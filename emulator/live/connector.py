"""A modem's connector, which one client holds at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio

from teled.emulator.live.realtime import RealTime, Relay
from teled.emulator.modem.modem import Modem

HANDOVER_S = 1.0  # how long a client waits for the last one's close to be noticed


class Connector:
    """With no client DTR is low, and the modem's output is thrown away."""

    def __init__(self, realtime: RealTime, modem: Modem) -> None:
        self.realtime = realtime
        self.modem = modem
        self.lock = trio.Lock()
        self._holder = trio.CancelScope()
        self._release()

    @contextmanager
    def held(self, fd: int, take: Callable[[], bytes]) -> Iterator[Relay]:
        """Join the modem to `fd`. The caller has the lock; `evict` cancels the block."""
        with trio.CancelScope() as self._holder:
            try:
                yield Relay(self.realtime, self.modem, fd, take)
            finally:
                self._release()

    def evict(self) -> None:
        self._holder.cancel()

    def _release(self) -> None:
        with self.realtime:
            self.realtime.watch(self.modem, self.modem.read)
            self.modem.close_port()
            self.modem.set_port_baud(None)
