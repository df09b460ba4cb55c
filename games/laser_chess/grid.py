"""The 9x9 board: its squares, their names and the eight directions."""

from enum import IntEnum
from typing import TypeAlias

Square: TypeAlias = int  # a1 is 0, b1 is 1, i9 is 80

SIZE = 9
FILES = "abcdefghi"
SQUARES = range(SIZE * SIZE)
NAMES = tuple(f"{file}{rank + 1}" for rank in range(SIZE) for file in FILES)


class Facing(IntEnum):
    """Eighths of a circle, clockwise. North is rank 9."""

    N = 0
    NE = 1
    E = 2
    SE = 3
    S = 4
    SW = 5
    W = 6
    NW = 7

    def turned(self, eighths: int) -> "Facing":
        return Facing((self + eighths) % 8)


STRAIGHT = (Facing.N, Facing.E, Facing.S, Facing.W)
DIAGONAL = (Facing.NE, Facing.SE, Facing.SW, Facing.NW)
STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))  # by Facing


def square_at(file: int, rank: int) -> Square:
    """Both count from 0, at a1."""
    return rank * SIZE + file


def distance(a: Square, b: Square) -> int:
    """A king's steps from one square to the other."""
    return max(abs(a % SIZE - b % SIZE), abs(a // SIZE - b // SIZE))


def ray(square: Square, across: int, up: int) -> tuple[Square, ...]:
    """The squares reached by repeating one step, out to the edge."""
    rank, file = divmod(square, SIZE)
    squares = []
    while 0 <= (file := file + across) < SIZE and 0 <= (rank := rank + up) < SIZE:
        squares.append(square_at(file, rank))
    return tuple(squares)


RAYS = tuple(tuple(ray(square, *step) for step in STEPS) for square in SQUARES)  # [square][facing]
