"""A Pente move as it crosses the line."""

from construct import ConstructError, GreedyRange, Int8ub, Mapping, Optional, Struct, Terminated

from teled.games.pente.grid import SIZE, point_at
from teled.games.pente.moves import Choice, Move, Opening, move_of, points_of
from teled.games.protocol import BadNotation

# The letters a to s, as in SGF: a dump stays legible, and the link has to escape none of them.
_COORDINATE = Mapping(Int8ub, {index: ord("a") + index for index in range(SIZE)})
_MOVE = Struct(
    "choice" / Optional(Mapping(Int8ub, {Choice.KEEP: ord("K"), Choice.SWAP: ord("S")})),
    "points" / GreedyRange(Struct("column" / _COORDINATE, "row" / _COORDINATE)),
    Terminated,
)


def encode(move: Move) -> bytes:
    choice = move.choice if isinstance(move, Opening) else None
    points = [{"column": point % SIZE, "row": point // SIZE} for point in points_of(move)]
    return _MOVE.build({"choice": choice, "points": points})


def decode(data: bytes) -> Move:
    try:
        parts = _MOVE.parse(data)
        move = move_of(parts.choice, tuple(point_at(at.column, at.row) for at in parts.points))
    except ConstructError:
        move = None
    if move is None:
        raise BadNotation(f"the bytes [{data[:8].hex(' ')}] are not a Pente move")
    return move
