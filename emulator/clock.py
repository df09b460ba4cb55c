"""Virtual time: timers that fire, in order, when somebody says what time it is."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count


class Clock:
    """Seconds from any origin. Nothing happens between calls to `advance`."""

    def __init__(self, now: float = 0.0) -> None:
        self.now = now
        self._heap: list[tuple[float, int, Timer]] = []
        self._serials = count(1)

    @property
    def deadline(self) -> float | None:
        """When `advance` next has something to do, or None if it never will."""
        heap = self._heap
        while heap:
            when, serial, timer = heap[0]
            if timer.serial == serial:
                return when
            heappop(heap)
        return None

    def advance(self, now: float) -> None:
        """Do all that falls due up to `now`, each thing at its own time. Time never goes back."""
        heap = self._heap
        while heap and heap[0][0] <= now:
            when, serial, timer = heappop(heap)
            if timer.serial == serial:
                timer.serial = 0
                self.now = when
                timer.action()
        if now > self.now:
            self.now = now


class Timer:
    """One pending action. Starting it again replaces the earlier one."""

    __slots__ = ("_clock", "action", "serial")

    action: Callable[[], object]

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.serial = 0  # of its one live entry in the clock's heap; 0 when stopped

    def at(self, when: float, action: Callable[[], object]) -> None:
        clock = self._clock
        self.action = action
        self.serial = next(clock._serials)
        heappush(clock._heap, (when if when > clock.now else clock.now, self.serial, self))

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        self.at(self._clock.now + seconds, action)

    def stop(self) -> None:
        self.serial = 0
