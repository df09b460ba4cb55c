"""The Laser Chess board as rows of text: squares, pieces, marks and the beam."""

from collections.abc import Mapping
from enum import Enum
from typing import TypeAlias

from teled.games.laser_chess.grid import FILES, NAMES, SIZE, Facing, Square, square_at
from teled.games.laser_chess.pieces import PIECES, Kind, Piece
from teled.games.laser_chess.view import sprites
from teled.games.laser_chess.view.beam import BeamAnimation
from teled.games.view import Hue, Look, Row, Span

INKS = (Hue.WHITE, Hue.CYAN)  # by seat
_TRIMS = {Kind.KING: Hue.YELLOW, Kind.LASER: Hue.RED}  # the two pieces to find at a glance

_Cell: TypeAlias = tuple[str, Hue, Hue]  # character, ink, paper


class Mark(Enum):
    """A square's paper, and the brackets that say the same without colour."""

    LAST = (Hue.FAINT, "::")
    LEGAL = (Hue.DEEP_GREEN, "()")
    SELECTED = (Hue.DEEP_BLUE, "{}")
    CURSOR = (Hue.DEEP_YELLOW, "[]")
    DIM_CURSOR = (Hue.GRAIN, "[]")


def draw(
    cells: bytes, marks: Mapping[Square, Mark], beam: BeamAnimation | None, look: Look
) -> list[Row]:
    """The nine ranks, then the files' letters."""
    arms = beam.arms() if beam else {}
    wrecks = {square: PIECES[beam.cells[square]] for square in beam.wrecks()} if beam else {}
    if beam and not beam.finished:
        cells = beam.cells
    rows: list[Row] = []
    for rank in reversed(range(SIZE)):
        lines = [[Span(f"{rank + 1} ", Hue.DIM)], [Span("  ")]]
        for file in range(SIZE):
            square = square_at(file, rank)
            tile = _Tile(square, marks.get(square), look)
            tile.add_beam(arms.get(square))
            if piece := PIECES.get(cells[square]):
                tile.add_piece(piece)
            elif square in wrecks:
                tile.add_wreck(wrecks[square])
            for line, spans in zip(lines, tile.spans(), strict=True):
                line += spans
        rows += lines
    letters = "".join(file.center(sprites.COLUMNS) for file in FILES)
    return [*rows, [Span(f"  {letters}", Hue.DIM)]]


def badge(piece: Piece, look: Look) -> Span:
    """A piece's letter in its side's colours, for use in a line of text."""
    if look.colour or not piece.seat:
        return Span(f" {piece.letter} ", Hue.BLACK, INKS[piece.seat], bold=True)
    return Span(f" {piece.letter} ", bold=True)


class _Tile:
    """One square, built up in layers."""

    def __init__(self, square: Square, mark: Mark | None, look: Look) -> None:
        self._name, self._look = NAMES[square], look
        self._solid = look.unicode and look.colour
        chequer = Hue.LIGHT_SQUARE if square % 2 else Hue.DARK_SQUARE
        self._paper = mark.value[0] if mark else chequer
        blank = (" ", Hue.TEXT, self._paper)
        self._cells: list[list[_Cell]] = [[blank] * sprites.COLUMNS for _ in range(sprites.ROWS)]
        self._brackets = mark.value[1] if mark and not self._solid else ""
        self._dotted = not look.colour

    def add_beam(self, arms: set[Facing] | None) -> None:
        if arms:
            self._stamp(sprites.beam(arms, unicode=self._look.unicode), Hue.RED, paper=Hue.DEEP_RED)

    def add_piece(self, piece: Piece) -> None:
        letter, body = badge(piece, self._look), INKS[piece.seat]
        # Paper, because some fonts leave gaps around a full block.
        parts = {
            sprites.LETTER: (piece.letter, letter.ink, letter.paper),
            sprites.BODY: (" ", body, body),
        }
        self._stamp(sprites.sprite(piece, solid=self._solid), _TRIMS.get(piece.kind, body), parts)

    def add_wreck(self, piece: Piece) -> None:
        letter = (piece.letter, Hue.WHITE, Hue.DEEP_RED)
        self._stamp(sprites.WRECK, Hue.YELLOW, {sprites.LETTER: letter})

    def _stamp(
        self,
        sprite: sprites.Sprite,
        ink: Hue,
        parts: Mapping[str, _Cell] | None = None,
        paper: Hue | None = None,
    ) -> None:
        """Lay a sprite over the square. `parts` replaces the characters that stand for others."""
        self._dotted = False
        for cells, line in zip(self._cells, sprite, strict=True):
            for column, character in enumerate(line):
                if parts and character in parts:
                    cells[column] = parts[character]
                elif character != sprites.CLEAR:
                    cells[column] = (character, ink, paper or cells[column][2])

    def spans(self) -> list[list[Span]]:
        if self._dotted:
            self._stamp(("  .  ", "     "), Hue.DIM)
        if self._brackets:
            self._stamp(("{}   {}".format(*self._brackets),) * 2, Hue.WHITE)
        click, turn = f"click {self._name}", f"click right {self._name}"
        return [
            [Span(*cell, not self._solid or cell[0].isalpha(), click, turn) for cell in cells]
            for cells in self._cells
        ]
