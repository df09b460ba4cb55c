"""What a replay finds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, json

from teled.daemon.replay.recording.reader import RecordedLine

MAX_SHOWN = 400  # characters of a value


class Mismatch(Exception):
    """The recording and the replay part, at `line`. Whoever reads the lines fills that in."""

    def __init__(self, expected: str, came: str, line: RecordedLine | None = None) -> None:
        super().__init__(expected, came)
        self.expected = expected
        self.came = came
        self.line = line

    def difference(self, board: str | None) -> "Difference":
        line = self.line
        assert line
        expected, came = printable(self.expected), printable(self.came)
        return Difference(line.number, round(line.elapsed, 6), expected, came, board)


class Difference(Struct, frozen=True):
    """`expected` is what the file says, and `came` is what the replay made of it."""

    line: int
    time: float | None  # seconds into the call; a PGN file has none
    expected: str
    came: str
    board: str | None


class Tally(Struct):
    """What one file's replay has been through so far."""

    games: int = 0
    moves: int = 0
    chat: int = 0  # characters
    whole: bool = False  # the file holds the call's end
    differences: list[Difference] = []


class Verdict(Struct, frozen=True, kw_only=True):
    """How the replay of one file went."""

    path: Path
    outcome: Literal["ok", "differs", "unreadable"]
    mode: Literal["ordinary", "exact", "pgn"] | None = None
    games: int = 0
    moves: int = 0
    chat: int = 0  # characters
    seconds: float = 0.0
    notes: tuple[str, ...] = ()  # why it is unreadable, or what else a user should know
    differences: tuple[Difference, ...] = ()


def alike(one: Sequence[object], other: Sequence[object]) -> int:
    """For how long two texts agree."""
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def show(value: object) -> str:
    """A value from a recording, as short JSON."""
    try:
        text = json.format(json.encode(value), indent=0).decode()
    except RecursionError:
        return "..."
    return text[:MAX_SHOWN] + ("..." if len(text) > MAX_SHOWN else "")


def printable(text: str) -> str:
    """One line that cannot steer a terminal or break an XML file."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
