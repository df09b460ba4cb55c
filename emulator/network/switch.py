"""The telephone switch: it knows which line has which number, and puts calls through."""

from collections import Counter
from collections.abc import Callable, Iterable

from teled.emulator.clock import Clock
from teled.emulator.network.line import Call, Line, Timing


class Switch(Clock):
    def __init__(self, timing: Timing, seed: int, now: float) -> None:
        super().__init__(now)
        self.timing = timing
        self.epoch = 0.0  # the local time at which `now` was 0, in Unix seconds, for caller ID
        self.log: Callable[[str], None] | None = None  # told of calls and of the AT dialogue
        self._directory: dict[str, Callable[[], Line]] = {}
        self._seed = seed
        self._calls_made: Counter[str] = Counter()

    def note(self, message: str) -> None:
        if self.log:
            self.log(message)

    def route(self, caller: Line, numbers: Iterable[str]) -> bool:
        """Ring the first of `numbers` that exists. Return whether the caller hears a busy tone."""
        number = next((number for number in numbers if number in self._directory), None)
        if number is None:
            self.note(f"{caller.number} has dialled no number that exists")
            return False
        callee = self._directory[number]()
        busy = callee.off_hook or callee.call is not None
        self.note(f"{caller.number} dials {number}{', which is busy' if busy else ''}")
        if not busy and not callee.faults.no_dialtone:
            # Seeded by the caller alone, so that other lines' calls do not change its faults.
            self._calls_made[caller.number] += 1
            seed = f"{self._seed}/{caller.number}/{self._calls_made[caller.number]}"
            Call(self, self.timing, seed, caller, callee)
        return busy
