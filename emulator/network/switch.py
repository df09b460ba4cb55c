"""The telephone switch: it knows which line has which number, and puts calls through."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Protocol

from teled.emulator.clock import Clock
from teled.emulator.network.line import Call, Line
from teled.emulator.network.terms import Timing


class Route(Enum):
    RINGING = auto()
    BUSY = auto()
    DEAD = auto()  # the called line is out of order
    UNKNOWN = auto()


class HasLine(Protocol):
    line: Line


class Switch(Clock):
    def __init__(self, timing: Timing, seed: int, now: float) -> None:
        super().__init__(now)
        self.timing = timing
        self.epoch = 0.0  # the local time at which `now` was 0, in Unix seconds, for caller ID
        self.log: Callable[[str], None] | None = None  # told of calls and of the AT dialogue
        # Asked for a trunk to a dialled host and port that no alias names. It may refuse.
        self.dial_host: Callable[[str, int], HasLine | None] | None = None
        self._directory: dict[str, Callable[[], Line]] = {}  # by number
        self._hosts: dict[tuple[str, int | None], str] = {}  # numbers; a port of None is any
        self._seed = seed
        self._calls_made: Counter[str] = Counter()

    def note(self, message: str) -> None:
        if self.log:
            self.log(message)

    def knows_host(self, host: str) -> bool:
        return (host, None) in self._hosts

    def route(self, caller: Line, numbers: Iterable[str]) -> Route:
        """Ring the first of `numbers` that exists."""
        number = next((number for number in numbers if number in self._directory), None)
        if number is None:
            self.note(f"{caller.number} has dialled no number that exists")
            return Route.UNKNOWN
        return self._ring(caller, self._directory[number](), number)

    def route_to_host(self, caller: Line, host: str, port: int) -> Route:
        if number := self._hosts.get((host, port)) or self._hosts.get((host, None)):
            return self.route(caller, [number])
        if self.dial_host and (trunk := self.dial_host(host, port)):
            return self._ring(caller, trunk.line, f"{host}:{port}")
        self.note(f"{caller.number} cannot dial {host}:{port}: the host is unknown or not allowed")
        return Route.UNKNOWN

    def _ring(self, caller: Line, callee: Line, name: str) -> Route:
        self.note(f"{caller.number} dials {name}{', which is busy' if callee.busy else ''}")
        if callee.busy:
            return Route.BUSY
        if callee.faults.no_dialtone:
            return Route.DEAD
        # Seeded by the caller alone, so that other lines' calls do not change its faults.
        key = caller.number if caller.number in self._directory else "outside"
        self._calls_made[key] += 1
        Call(self, self.timing, f"{self._seed}/{key}/{self._calls_made[key]}", caller, callee)
        return Route.RINGING
