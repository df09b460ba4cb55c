"""One timer for all that gives no event: a pty's speed, and a serial device's lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import trio

QUICK_S = 0.02  # a shorter drop of DTR can be missed
IDLE_S = 1.0  # quick polls cost 2% of a core


class Polled(Protocol):
    @property
    def needs_quick_polls(self) -> bool: ...

    def check(self) -> None: ...


class Poller:
    def __init__(self) -> None:
        self._polled: list[Polled] = []
        self._quick = True
        self._sleep = trio.CancelScope()

    @contextmanager
    def polling(self, polled: Polled) -> Iterator[None]:
        self._polled.append(polled)
        try:
            self.review(polled)
            yield
        finally:
            self._polled.remove(polled)

    def review(self, polled: Polled) -> None:
        """Call this whenever `polled` may have come to need quick polls."""
        if not self._quick and polled.needs_quick_polls:
            self._sleep.cancel()

    async def run(self) -> None:
        while True:
            for polled in self._polled:
                polled.check()
            self._quick = any(polled.needs_quick_polls for polled in self._polled)
            with trio.move_on_after(QUICK_S if self._quick else IDLE_S) as self._sleep:
                await trio.sleep_forever()
