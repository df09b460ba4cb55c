"""A Pente move: a point, or one of the opening moves by which players come to their colours."""

from enum import StrEnum
from typing import NamedTuple, TypeAlias

from teled.games.pente.grid import Point

MOST_STONES = 4  # in one move


class Choice(StrEnum):
    """The first player starts with X and the second with O."""

    KEEP = "keep"
    SWAP = "swap"


class Opening(NamedTuple):
    """A choice of colours with at most one stone, or several stones with no choice."""

    choice: Choice | None
    points: tuple[Point, ...]


Move: TypeAlias = Point | Opening


def points_of(move: Move) -> tuple[Point, ...]:
    return move.points if isinstance(move, Opening) else (move,)


def move_of(choice: Choice | None, points: tuple[Point, ...]) -> Move | None:
    """The move that has these parts, if any variant has such a move."""
    if choice:
        return Opening(choice, points) if len(points) <= 1 else None
    if len(points) == 1:
        return points[0]
    return Opening(None, points) if 1 < len(points) <= MOST_STONES else None
