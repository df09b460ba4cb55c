"""For a beginner at Laser Chess: a legend of the pieces, and lessons of one turn each."""

from itertools import zip_longest

from msgspec.structs import replace

from teled.games.laser_chess.grid import SIZE, Facing, square_at
from teled.games.laser_chess.optics import Effect, strike
from teled.games.laser_chess.pieces import CODES, PIECES, Kind, Piece
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.view import sprites
from teled.games.laser_chess.view.beam import BeamAnimation
from teled.games.laser_chess.view.board import Mark, Picture, badge
from teled.games.laser_chess.view.draft import winning_turn
from teled.games.protocol import Seat
from teled.games.view import Hue, Lesson, Look, Row, Span

PIECES_A_PAGE = 3
_WIDTHS = (24, 22, 16, 16)  # of the text and of each picture

_ONE_STEP = ("One step, any way.",)
_PAWN = ("One step up the board,", "straight or slanting.", "Promotes at the end.")
_MOVES = {
    Kind.KING: (*_ONE_STEP, "Lose it and you lose.", "There is no check."),
    Kind.LASER: (*_ONE_STEP, "Or it fires, the way", "that it faces."),
    Kind.QUEEN: ("Any distance, straight", "or diagonally."),
    Kind.ROOK: ("Any distance along a", "rank or a file."),
    Kind.BISHOP: ("Any distance", "diagonally."),
    Kind.KNIGHT: ("Leaps two squares one", "way and one the other."),
    Kind.SUPER_PAWN: _PAWN,
    Kind.MIRROR_PAWN: _PAWN,
    Kind.SHIELD_PAWN: _PAWN,
}
# The side that a beam from the left hits, and the facing that offers it that side.
_USUAL_SIDES = {"Front": Facing.W, "Side": Facing.N, "Back": Facing.E}
_SIDES = {
    Kind.KING: {"Any side": Facing.N},
    Kind.LASER: {"Any side": Facing.N},
    Kind.ROOK: {"Slanted": Facing.SE, "Flat": Facing.E, "Edge": Facing.N},
    Kind.MIRROR_PAWN: {"Front": Facing.NW, "Back": Facing.NE},
}


def legend(look: Look) -> list[list[Row]]:
    """Each piece's moves, and pictures of what a beam does to it, drawn by the rules."""
    entries = [_entry(kind, look) for kind in Kind]
    return [
        [row for entry in entries[at : at + PIECES_A_PAGE] for row in entry]
        for at in range(0, len(entries), PIECES_A_PAGE)
    ]


def _entry(kind: Kind, look: Look) -> list[Row]:
    name = Span(f" {kind.noun.upper()}", Hue.CYAN, bold=True)
    text: list[Row] = [[badge(Piece(Seat.FIRST, kind, Facing.N), look), name], []]
    text += [[Span(line)] for line in _MOVES[kind]]
    sides = _SIDES.get(kind, _USUAL_SIDES)
    hits = [_hit(side, Piece(Seat.FIRST, kind, way), look) for side, way in sides.items()]
    return [
        [span for row, width in zip(rows, _WIDTHS, strict=False) for span in _padded(row, width)]
        for rows in zip_longest(text, *hits, fillvalue=())
    ]


def _hit(side: str, piece: Piece, look: Look) -> list[Row]:
    """A caption, and the squares around a piece that is shot from the left."""
    middle = SIZE // 2
    cells, laser = bytearray(SIZE * SIZE), square_at(0, middle)
    cells[laser] = CODES[Piece(Seat.SECOND, Kind.LASER, Facing.E)]
    cells[square_at(middle, middle)] = CODES[piece]
    beam = BeamAnimation(bytes(cells), laser).finish()
    effect = strike(piece, Facing.E)[0]
    files = range(middle - 1, middle + (3 if effect is Effect.JUMPS else 2))
    picture = Picture(beam.cells, look, dict.fromkeys(beam.dead, Mark.DOOMED), beam)
    rows = picture.part(files, range(middle + 1, middle - 2, -1))
    entry = list(rows[sprites.ROWS])  # the row in which the beam comes in
    arrows = "►◄" if look.unicode else "><"
    for column, arrow in enumerate(arrows if laser in beam.dead else arrows[0]):
        entry[2 * column] = replace(entry[2 * column], text=arrow, ink=Hue.WHITE)
    rows[sprites.ROWS] = entry
    word = Span(effect.name.lower(), Hue.RED if effect is Effect.DIES else Hue.GREEN)
    return [[Span(f"{side}: ", Hue.DIM), word], *rows]


def _padded(row: Row, width: int) -> Row:
    return [*row, Span(" " * (width - sum(len(span.text) for span in row)))]


def _won(board: Board) -> bool:
    return board.outcome is not None and board.outcome.winner == Seat.FIRST


def _safe(board: Board) -> bool:
    return _won(board) or (board.outcome is None and winning_turn(board) is None)


def _has_a_laser(board: Board) -> bool:
    return any(PIECES[code][:2] == (Seat.FIRST, Kind.LASER) for code in board.cells if code)


LESSONS = (
    Lesson(
        "Capture",
        "Ke1 Bb2 kg7 sf8 sh8",
        "Pieces capture as in chess. Take the black king with your bishop.",
        "b2g7",
        _won,
    ),
    Lesson(
        "Aim and fire",
        "Ke1 Lc5@N kh5 sh6",
        "A turn may rotate a piece and then fire. Turn your laser, and shoot the king.",
        "c5@E c5*",
        _won,
    ),
    Lesson(
        "Mirrors",
        "Ke1 Lc2@N Mc6@SW kh6 sh7",
        "A mirror pawn bends a beam. Turn yours so that the shot reaches the king.",
        "c6@SE c2*",
        _won,
    ),
    Lesson(
        "The rook",
        "Ke1 Lc2@N Rc6@N Mg6@NW kg8",
        "A flat rook sends a beam back. A slanted one bends it, on either face. Shoot the king.",
        "c6@SE c2*",
        _won,
    ),
    Lesson(
        "The bishop",
        "Ke1 Lc2@N Bc6@S kh6",
        "A bishop sends a beam from its side out of its front, and one from behind back. Shoot the"
        " king.",
        "c6@E c2*",
        _won,
    ),
    Lesson(
        "The super pawn",
        "Ke1 Le2@N Pe5@N kb5",
        "A beam that hits a super pawn's side or front leaves by its front. Shoot the king.",
        "e5@W e2*",
        _won,
    ),
    Lesson(
        "The beam splitter",
        "Ke1 Le2@N Ne6@E kb6 qh6@S",
        "A knight splits a beam that hits its front or back. Shoot the king and the queen.",
        "e6@N e2*",
        _won,
    ),
    Lesson(
        "Past the queen",
        "Ka1 Le2@N Qe4@N se5@S ke8",
        "A beam jumps a queen who faces it, and the next square too. Get past the shield.",
        "e4@S e2*",
        _won,
    ),
    Lesson(
        "Promotion",
        "Ke1 Sc8 kh5",
        "A pawn on the far rank may become another piece. You have no laser: get one.",
        "c8c9=L",
        _has_a_laser,
    ),
    Lesson(
        "Defence",
        "Ke1 Sd2 Sf2 Sd1 Sf1 ka9 le8@S",
        "The black laser is aimed at your king. Make the king safe.",
        "d2e3",
        _safe,
    ),
)
