"""Each piece drawn in one square of five columns by two rows, its face on the side it faces."""

from typing import TypeAlias

from teled.games.laser_chess.grid import Facing
from teled.games.laser_chess.pieces import Kind, Piece

Sprite: TypeAlias = tuple[str, str]

COLUMNS, ROWS = 5, 2
LETTER = "@"  # stands for the piece's letter
BODY = "█"
CLEAR = " "

N, NE, E, SE, S, SW, W, NW = Facing

_SOLID_ARROWS = {
    N: ("  ▲  ", " █@█ "),
    E: (" █@█►", "     "),
    S: (" █@█ ", "  ▼  "),
    W: ("◄█@█ ", "     "),
}
_SOLID: dict[Kind, dict[Facing, Sprite]] = {
    Kind.KING: {N: (" ♦♦♦ ", " █@█ ")},
    Kind.SHIELD_PAWN: {
        N: (" ━━━ ", " █@█ "),
        E: (" █@█┃", "    ┃"),
        S: (" █@█ ", " ━━━ "),
        W: ("┃█@█ ", "┃    "),
    },
    Kind.MIRROR_PAWN: {
        NE: ("█▄   ", "█@█▄ "),
        SE: ("█@█▀ ", "█▀   "),
        SW: (" ▀█@█", "   ▀█"),
        NW: ("   ▄█", " ▄█@█"),
    },
    Kind.ROOK: {
        N: ("     ", "═█@█═"),
        NE: ("▀@▄  ", "  ▀█▄"),
        E: ("║█@█║", "║   ║"),
        SE: ("  ▄@▀", "▄█▀  "),
    },
}

# These leave the outer columns free for the marks that take the place of colours.
_PLAIN_ARROWS = {
    N: ("  ^  ", "  @  "),
    E: ("  @> ", "     "),
    S: ("  @  ", "  v  "),
    W: (" <@  ", "     "),
}
_PLAIN: dict[Kind, dict[Facing, Sprite]] = {
    Kind.KING: {N: (" +++ ", " |@| ")},
    Kind.SHIELD_PAWN: {
        N: (" ___ ", "  @  "),
        E: ("  @| ", "   | "),
        S: ("  @  ", ' """ '),
        W: (" |@  ", " |   "),
    },
    Kind.MIRROR_PAWN: {
        NE: (r"  \  ", r"  @\ "),
        SE: ("  @/ ", "  /  "),
        SW: (r" \@  ", r"  \  "),
        NW: ("  /  ", " /@  "),
    },
    Kind.ROOK: {
        N: ("     ", " =@= "),
        NE: (r" \\@ ", r"  \\ "),
        E: (" |@| ", " | | "),
        SE: (" @// ", " //  "),
    },
}

WRECK: Sprite = (r" \@/ ", r" / \ ")

# The ways that a beam leaves a square's middle -> what is drawn there.
_WAYS_OUT = "N S NS E W EW NE ES SW NW NES ESW NSW NEW NESW"
_JUNCTIONS = dict(zip(_WAYS_OUT.split(), "┃┃┃━━━┗┏┓┛┣┳┫┻╋", strict=True))


def sprite(piece: Piece, *, solid: bool, flipped: bool = False) -> Sprite:
    piece = (flipped and piece.turned(piece.facing.turned(4))) or piece
    shapes, arrows = (_SOLID, _SOLID_ARROWS) if solid else (_PLAIN, _PLAIN_ARROWS)
    top, bottom = shapes.get(piece.kind, arrows)[piece.facing]
    # Where either row would do, a letter keeps to its own side of the board, as in the setup.
    either_way_up = piece.kind in (Kind.KING, Kind.ROOK) and piece.facing is N
    return (bottom, top) if either_way_up and bool(piece.seat) != flipped else (top, bottom)


def beam(arms: frozenset[Facing], *, unicode: bool) -> Sprite:
    """The beam in one square. It crosses in the top row and the middle column."""
    across, down = "━┃" if unicode else "**"
    middle = _JUNCTIONS["".join(arm.name for arm in sorted(arms))] if unicode else "*"
    left, right = (across * 2 if arm in arms else CLEAR * 2 for arm in (W, E))
    return left + middle + right, (down if S in arms else CLEAR).center(COLUMNS)
