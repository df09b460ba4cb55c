"""The nine pieces: how each may face and move, and the byte that stands for it."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple, TypeAlias

from teled.games.laser_chess.grid import (
    DIAGONAL,
    RAYS,
    SIZE,
    SQUARES,
    STRAIGHT,
    Facing,
    Square,
    ray,
)
from teled.games.protocol import Seat

Cells: TypeAlias = bytes | bytearray  # for each square, its piece's code or 0
Routes: TypeAlias = Sequence[tuple[tuple[Square, ...], ...]]  # for each square, lines of travel


class Kind(StrEnum):
    """The order is part of the digest."""

    KING = "K"
    LASER = "L"
    QUEEN = "Q"
    ROOK = "R"
    BISHOP = "B"
    KNIGHT = "N"
    SUPER_PAWN = "P"
    MIRROR_PAWN = "M"
    SHIELD_PAWN = "S"

    @property
    def noun(self) -> str:
        return self.name.lower().replace("_", " ")


PAWNS = (Kind.SUPER_PAWN, Kind.MIRROR_PAWN, Kind.SHIELD_PAWN)
PROMOTIONS = (Kind.QUEEN, Kind.ROOK, Kind.BISHOP, Kind.KNIGHT, Kind.LASER)

# Each kind's distinct facings, clockwise. A king has no facing, which is stored as north.
FACINGS: dict[Kind, tuple[Facing, ...]] = dict.fromkeys(Kind, STRAIGHT) | {
    Kind.KING: (Facing.N,),
    Kind.ROOK: (Facing.N, Facing.NE, Facing.E, Facing.SE),
    Kind.MIRROR_PAWN: DIAGONAL,
}

# By seat.
COLOURS = ("White", "Black")
FORWARD = (Facing.N, Facing.S)
FAR_RANK = (SIZE - 1, 0)

_LEAPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))


class Piece(NamedTuple):
    seat: Seat
    kind: Kind
    facing: Facing

    @property
    def letter(self) -> str:
        """A capital for White."""
        return self.kind.lower() if self.seat else self.kind.value

    def turned(self, facing: Facing) -> "Piece | None":
        """This piece facing another way, or None if its kind never does."""
        if self.kind is Kind.KING:
            return self
        if self.kind is Kind.ROOK:  # the mirror has two faces
            facing = Facing(facing % 4)
        return self._replace(facing=facing) if facing in FACINGS[self.kind] else None

    def may_promote(self, target: Square) -> bool:
        return self.kind in PAWNS and target // SIZE == FAR_RANK[self.seat]


# A piece's code: bit 7 is its seat, bits 6 to 3 its kind, and the rest its facing.
FACING_BITS = 0b111
CODES = {
    Piece(seat, kind, facing): seat << 7 | number << 3 | facing
    for seat in Seat
    for number, kind in enumerate(Kind, start=1)
    for facing in FACINGS[kind]
}
PIECES = {code: piece for piece, code in CODES.items()}
KINGS = tuple(CODES[Piece(seat, Kind.KING, Facing.N)] for seat in Seat)


def facing_forward(seat: Seat, kind: Kind) -> Piece | None:
    """A piece that faces the enemy, or None for a mirror pawn, which cannot."""
    return Piece(seat, kind, Facing.N).turned(FORWARD[seat])


@cache
def routes(code: int) -> Routes:
    """Where a piece could go on an empty board."""
    return _routes(PIECES[code].seat, PIECES[code].kind)


@cache
def _routes(seat: Seat, kind: Kind) -> Routes:
    if kind is Kind.KNIGHT:
        lines = [[ray(square, *leap) for leap in _LEAPS] for square in SQUARES]
    else:
        ahead = [FORWARD[seat].turned(eighths) for eighths in (-1, 0, 1)]
        ways = {Kind.ROOK: STRAIGHT, Kind.BISHOP: DIAGONAL, **dict.fromkeys(PAWNS, ahead)}
        lines = [[RAYS[square][way] for way in ways.get(kind, Facing)] for square in SQUARES]
    reach = SIZE if kind in (Kind.QUEEN, Kind.ROOK, Kind.BISHOP) else 1
    return [tuple(line[:reach] for line in of_square if line) for of_square in lines]


def destinations(cells: Cells, origin: Square) -> list[Square]:
    """Where the piece on a square can move, captures included."""
    code = cells[origin]
    targets = []
    for line in routes(code)[origin]:
        for target in line:
            if other := cells[target]:
                if other >> 7 != code >> 7:
                    targets.append(target)
                break
            targets.append(target)
    return targets


def army(cells: Cells, seat: int) -> list[Square]:
    """The squares of one side's pieces."""
    return [square for square, code in enumerate(cells) if code and code >> 7 == seat]
