"""A Laser Chess turn as it crosses the line: two bytes if one piece acts, else three or four.

A deed is a move, numbered origin * 81 + target, or a shot, numbered as a move to its own square.
A spin is a rotation, numbered square * 8 + facing.
"""

from construct import (
    BitsInteger,
    BitStruct,
    ConstructError,
    Flag,
    Int8ub,
    Int16ub,
    Mapping,
    Optional,
    Struct,
    Terminated,
)

from teled.games.laser_chess.grid import SQUARES, Facing, Square
from teled.games.laser_chess.pieces import PROMOTIONS
from teled.games.laser_chess.turns import PASS, Fire, Move, Rotate, Turn, parts
from teled.games.protocol import BadNotation, IllegalMove

_DEEDS = len(SQUARES) ** 2
_NO_SPIN = len(SQUARES) * len(Facing)
_NO_FACING = len(Facing)
_LONE_SPINS = _DEEDS * (_NO_FACING + 1)  # the first short number that holds no deed

_SHORT = Int16ub
_LONG = Struct(
    "bits" / BitStruct("spin_first" / Flag, "deed" / BitsInteger(13), "spin" / BitsInteger(10)),
    "promotion" / Optional(Mapping(Int8ub, {kind: ord(kind) for kind in PROMOTIONS})),
    Terminated,
)


def encode(turn: Turn) -> bytes:
    deed, spin = parts(turn)
    spin_number = spin.square * len(Facing) + spin.facing if spin else _NO_SPIN
    if deed is None:
        return _SHORT.build(_LONE_SPINS + spin_number)
    origin, target, promotion = deed if isinstance(deed, Move) else (deed.square, deed.square, None)
    if isinstance(deed, Move) and origin == target:
        raise IllegalMove("a move must leave its square")
    number = origin * len(SQUARES) + target
    if not promotion and turn == _of_one_piece(deed, spin.facing if spin else None):
        return _SHORT.build(number * (_NO_FACING + 1) + (spin.facing if spin else _NO_FACING))
    bits = {"spin_first": turn[0] is spin, "deed": number, "spin": spin_number}
    return _LONG.build({"bits": bits, "promotion": promotion})


def decode(data: bytes) -> Turn:
    try:
        turn = _decode_short(data) if len(data) == _SHORT.sizeof() else _decode_long(data)
        if encode(turn) == data:  # each turn has one encoding
            return turn
    except (ConstructError, IndexError):
        pass
    raise BadNotation(f"the bytes [{data[:8].hex(' ')}] are not a Laser Chess turn")


def _decode_short(data: bytes) -> Turn:
    number = _SHORT.parse(data)
    if number >= _LONE_SPINS:
        return _spin(number - _LONE_SPINS)
    deed, facing = divmod(number, _NO_FACING + 1)
    return _of_one_piece(_deed(deed), None if facing == _NO_FACING else Facing(facing))


def _decode_long(data: bytes) -> Turn:
    fields = _LONG.parse(data)
    deed, spin = _deed(fields.bits.deed), _spin(fields.bits.spin)
    if isinstance(deed, Move):
        deed = deed._replace(promotion=fields.promotion)
    return (*spin, deed) if fields.bits.spin_first else (deed, *spin)


def _of_one_piece(deed: Move | Fire, facing: Facing | None) -> Turn:
    """A laser aims and then fires. Any other piece moves and then turns."""
    if facing is None:
        return (deed,)
    if isinstance(deed, Fire):
        return Rotate(deed.square, facing), deed
    return deed, Rotate(deed.target, facing)


def _deed(number: int) -> Move | Fire:
    origin, target = divmod(number, len(SQUARES))
    return Fire(_on_board(origin)) if origin == target else Move(_on_board(origin), target)


def _spin(number: int) -> Turn:
    square, facing = divmod(number, len(Facing))
    return PASS if number == _NO_SPIN else (Rotate(_on_board(square), Facing(facing)),)


def _on_board(number: int) -> Square:
    """Raises IndexError beyond the last square."""
    return SQUARES[number]
