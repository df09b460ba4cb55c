"""What an analysis says of one position."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from teled.games.protocol import Seat

MoveMark: TypeAlias = Literal["mistake", "loses", "misses_win"]
MARK_WORDS: dict[MoveMark, str] = {
    "mistake": "a mistake",
    "loses": "loses",
    "misses_win": "misses a win",
}


@dataclass(frozen=True, slots=True)
class Forced:
    """A win that is proved against every defence."""

    winner: Seat
    line: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Assessment:
    """A position, and the move that was played from it."""

    move: str | None  # None in the last position
    best: str | None  # None once the game is over
    score: float | None = None  # for the first player; None in a plug-in's game
    mark: MoveMark | None = None
    forced: Forced | None = None


def move_number(ply: int) -> str:
    """As in PGN, of the move that is made after so many plies."""
    return f"{ply // 2 + 1}{'...' if ply % 2 else '.'}"
