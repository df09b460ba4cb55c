"""A Pente move as it crosses the line."""

from construct import ConstructError, Int8ub, Mapping, Struct, Terminated

from teled.games.pente.grid import SIZE, Point, point_at
from teled.games.protocol import BadNotation

# The letters a to s, as in SGF: a dump stays legible, and the link has to escape none of them.
_COORDINATE = Mapping(Int8ub, {index: ord("a") + index for index in range(SIZE)})
_MOVE = Struct("column" / _COORDINATE, "row" / _COORDINATE, Terminated)


def encode(point: Point) -> bytes:
    row, column = divmod(point, SIZE)
    return _MOVE.build({"column": column, "row": row})


def decode(data: bytes) -> Point:
    try:
        move = _MOVE.parse(data)
    except ConstructError:
        raise BadNotation(f"the bytes [{data[:8].hex(' ')}] are not a Pente move") from None
    return point_at(move.column, move.row)
