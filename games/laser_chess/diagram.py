"""The Laser Chess board in plain ASCII, with the last turn and its beam."""

from itertools import pairwise

from teled.games.laser_chess.grid import FILES, SIZE, Facing, Square
from teled.games.laser_chess.optics import Shot
from teled.games.laser_chess.pieces import PIECES, Cells, Kind, Piece
from teled.games.laser_chess.turns import Move, Turn

COLUMNS_A_SQUARE = 6
LINES_A_SQUARE = 2
BEAM = "*"
DESTROYED = "##"
LEGEND = (
    "White is in capitals.  Facing: ^ N  > E  v S  < W",
    r"Mirror pawn: M\ NE  M/ SE  \M SW  /M NW   Rook: R- N  R\ NE  R| E  R/ SE",
    f"( ) last turn  {BEAM} beam  {DESTROYED} destroyed",
)
SMALL_LEGEND = (
    "1 White, 2 Black. Facing: ^N >E VS <W",
    r"Mirror pawn: M\ NE, M/ SE, \M SW, /M NW",
    r"Rook: R- N, R\ NE, R! E, R/ SE",
)

_FOR_A_TELETYPE = str.maketrans("| ", "!=")
_ARROWS = {Facing.N: "{}^", Facing.E: "{}>", Facing.S: "{}v", Facing.W: "{}<"}
# A stroke is the mirror itself. A mirror pawn's letter stands behind it.
_SHAPES = {
    Kind.KING: {Facing.N: "{} "},
    Kind.ROOK: {Facing.N: "{}-", Facing.NE: "{}\\", Facing.E: "{}|", Facing.SE: "{}/"},
    Kind.MIRROR_PAWN: {Facing.NE: "{}\\", Facing.SE: "{}/", Facing.SW: "\\{}", Facing.NW: "/{}"},
}


def glyph(piece: Piece) -> str:
    """Two characters that show a piece's side, kind and facing."""
    return _SHAPES.get(piece.kind, _ARROWS)[piece.facing].format(piece.letter)


def draw(cells: Cells, last: Turn, shot: Shot | None) -> str:
    width, height = SIZE * COLUMNS_A_SQUARE - 2, SIZE * LINES_A_SQUARE - 1
    canvas = [[" "] * width for _ in range(height)]

    def put(square: Square, text: str, shift: int = 0) -> None:
        x, y = _place(square)
        canvas[y][x + shift : x + shift + len(text)] = text

    for square in range(len(cells)):
        put(square, ".")
    for branch in shot.branches if shot else ():
        for start, end in pairwise(branch):
            (left, top), (right, bottom) = sorted((_place(start), _place(end)))
            for y in range(top, bottom + 1):
                canvas[y][left : right + 1] = BEAM * (right + 1 - left)
    for square, code in enumerate(cells):
        if code:
            put(square, glyph(PIECES[code]))
    for square in shot.dead if shot else ():
        put(square, DESTROYED)
    for action in last:
        for square in (action.origin, action.target) if isinstance(action, Move) else action[:1]:
            put(square, "(", -1)
            put(square, ")", 2)

    heading = "   " + (" " * (COLUMNS_A_SQUARE - 1)).join(FILES)
    lines = []
    for y, drawn in enumerate(canvas):
        rank = " " if y % LINES_A_SQUARE else SIZE - y // LINES_A_SQUARE
        lines.append(f"{rank} {''.join(drawn)} {rank}".rstrip())
    return "\n".join([heading, *lines, heading, *LEGEND])


def draw_small(cells: Cells) -> str:
    """The board in 39 columns, for a terminal with only capitals. A digit gives the side."""

    def square(code: int) -> str:
        if not code:
            return " . "
        piece = PIECES[code]
        return glyph(piece).upper().translate(_FOR_A_TELETYPE) + str(piece.seat + 1)

    lines = [
        f"{rank + 1} " + " ".join(map(square, cells[rank * SIZE : (rank + 1) * SIZE]))
        for rank in reversed(range(SIZE))
    ]
    return "\n".join([*map(str.rstrip, lines), "   " + "   ".join(FILES), *SMALL_LEGEND])


def _place(square: Square) -> tuple[int, int]:
    rank, file = divmod(square, SIZE)
    return 1 + file * COLUMNS_A_SQUARE, (SIZE - 1 - rank) * LINES_A_SQUARE
