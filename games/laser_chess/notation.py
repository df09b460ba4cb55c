"""Laser Chess as text: turns and positions."""

import re
from functools import lru_cache

from teled.games.laser_chess.grid import NAMES, SQUARES, Facing, Square
from teled.games.laser_chess.pieces import (
    CODES,
    COLOURS,
    FACINGS,
    KINGS,
    PIECES,
    PROMOTIONS,
    Cells,
    Kind,
    Piece,
    facing_forward,
)
from teled.games.laser_chess.turns import PASS, Action, Fire, Move, Rotate, Turn
from teled.games.protocol import BadNotation, BadPosition, Seat, quote

TURN_CHARACTERS = 40  # not counting spaces; the longest legal turn has 11
POSITION_CHARACTERS = 4096  # a full board takes under 600

SETUP = """
    Ra1 Nb1    Bc1 Ld1    Ke1 Qf1    Bg1 Nh1    Ri1
    Sa2 Mb2@NE Sc2 Md2@SE Pe2 Mf2@SW Sg2 Mh2@NW Si2
    sa8 mb8@SE sc8 md8@NE pe8 mf8@NW sg8 mh8@SW si8
    ra9 nb9    bc9 qd9    ke9 lf9    bg9 nh9    ri9
"""

_SQUARES = {name: square for square, name in enumerate(NAMES)}
_FACING_NAMES = tuple(facing.name for facing in Facing)
# Spaces are gone by the time this is used, so in `d1@ne2e3` the e belongs to the square.
_ACTION = re.compile(
    r"(?P<square>[a-i][1-9])"
    r"(?:(?P<target>[a-i][1-9])(?:=(?P<kind>[a-z]))?|\*|@(?P<facing>[ns][ew](?![1-9])|[nesw]))"
)
_PLACED = re.compile(r"([a-z])([a-z][0-9]+)(?:@([a-z]+))?", re.ASCII | re.IGNORECASE)
_SUFFIXES = {
    code: "" if piece.kind is Kind.KING else f"@{piece.facing.name}"
    for code, piece in PIECES.items()
}
_LETTERS = {code: piece.letter for code, piece in PIECES.items()}


def parse(text: str) -> Turn:
    """Read a turn, in either case and with stray spaces."""
    squeezed = "".join(text.split())
    if squeezed.isascii() and 0 < len(squeezed) <= TURN_CHARACTERS:
        squeezed = squeezed.lower()
        if squeezed == "pass":
            return PASS
        matches = list(_ACTION.finditer(squeezed))
        if "".join(match[0] for match in matches) == squeezed:
            return tuple(_action(match) for match in matches)
    raise BadNotation(
        f"{quote(text)} is not a turn: write e2e3 to move, e8e9=Q to promote, d1* to fire,"
        " d2@SW to rotate, two of those, or pass; squares run from a1 to i9"
    )


def _action(match: re.Match[str]) -> Action:
    square = _SQUARES[match["square"]]
    if match["facing"]:
        return Rotate(square, Facing[match["facing"].upper()])
    if not match["target"]:
        return Fire(square)
    letter = (match["kind"] or "").upper()
    if letter and letter not in PROMOTIONS:
        raise BadNotation(f"a pawn may become Q, R, B, N or L, not {letter}")
    return Move(square, _SQUARES[match["target"]], Kind(letter) if letter else None)


def write(turn: Turn) -> str:
    return " ".join([_write_action(action) for action in turn]) or "pass"


def _write_action(action: Action) -> str:
    if isinstance(action, Rotate):
        return f"{NAMES[action.square]}@{_FACING_NAMES[action.facing]}"
    if isinstance(action, Fire):
        return f"{NAMES[action.square]}*"
    promotion = f"={action.promotion}" if action.promotion else ""
    return NAMES[action.origin] + NAMES[action.target] + promotion


def write_position(cells: Cells) -> str:
    """The pieces from a1 to i9, rank by rank."""
    placed = zip(NAMES, cells, strict=True)
    return " ".join([_LETTERS[code] + name + _SUFFIXES[code] for name, code in placed if code])


@lru_cache(maxsize=8)  # nearly every game starts from the setup
def parse_position(text: str) -> bytes:
    """Read pieces in any order; raises BadPosition naming the one at fault."""
    if len(text) > POSITION_CHARACTERS:
        raise BadPosition(f"a position has at most {POSITION_CHARACTERS} characters")
    cells = bytearray(len(SQUARES))
    for word in "@".join(part.strip() for part in text.split("@")).split():
        try:
            square, piece = _placed(word)
            if cells[square]:
                raise BadPosition(f"{NAMES[square]} already holds a piece")
            if piece.kind is Kind.KING and KINGS[piece.seat] in cells:
                raise BadPosition(f"{COLOURS[piece.seat]} already has a king")
        except BadPosition as fault:
            raise BadPosition(f"{quote(word)}: {fault}") from None
        cells[square] = CODES[piece]
    for colour, king in zip(COLOURS, KINGS, strict=True):
        if king not in cells:
            raise BadPosition(f"{colour} has no king ({_LETTERS[king]})")
    return bytes(cells)


def _placed(word: str) -> tuple[Square, Piece]:
    if not (match := _PLACED.fullmatch(word)):
        raise BadPosition("write a piece as its letter, square and facing, as in Ld1@N")
    letter, name, facing = match[1], match[2].lower(), (match[3] or "").upper()
    if letter.upper() not in list(Kind):
        raise BadPosition(f"no piece has the letter {letter}; use one of {' '.join(Kind)}")
    if name not in _SQUARES:
        raise BadPosition("squares run from a1 to i9")
    seat, kind = Seat(letter.islower()), Kind(letter.upper())
    if kind is Kind.KING and facing:
        raise BadPosition("a king has no facing")
    piece = None
    if not facing:
        piece = facing_forward(seat, kind)
    elif facing in _FACING_NAMES:
        piece = Piece(seat, kind, Facing.N).turned(Facing[facing])
    if piece is None:
        raise BadPosition(facings_of(kind))
    return _SQUARES[name], piece


def facings_of(kind: Kind) -> str:
    *most, last = (facing.name for facing in FACINGS[kind])
    return f"a {kind.noun} faces {', '.join(most)} or {last}"
