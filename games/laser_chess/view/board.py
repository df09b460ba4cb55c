"""The Laser Chess board as rows of text: squares, pieces, marks and the beam."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from itertools import chain
from typing import TypeAlias

from msgspec import Struct

from teled.games.laser_chess.grid import FILES, NAMES, SIZE, Facing, Square, square_at
from teled.games.laser_chess.pieces import PIECES, Kind, Piece
from teled.games.laser_chess.view import sprites
from teled.games.laser_chess.view.beam import BeamAnimation
from teled.games.view import KEPT_ROWS, Hue, Look, Row, Span

INKS = (Hue.WHITE, Hue.CYAN)  # by seat
_TRIMS = {Kind.KING: Hue.YELLOW, Kind.LASER: Hue.RED}  # the two pieces to find at a glance

_Cell: TypeAlias = tuple[str, Hue, Hue]  # character, ink, paper


class Mark(Enum):
    """A square's paper, and the brackets that say the same without colour."""

    LAST = (Hue.FAINT, "::")
    LEGAL = (Hue.DEEP_GREEN, "()")
    HINT = (Hue.BLUE, "??")
    DOOMED = (Hue.RED, "!!")
    SELECTED = (Hue.DEEP_BLUE, "{}")
    CURSOR = (Hue.DEEP_YELLOW, "[]")
    DIM_CURSOR = (Hue.GRAIN, "[]")


@dataclass(frozen=True, slots=True)
class Picture:
    """Pieces, marks and a beam. A piece that the beam hit is a wreck once `cells` lacks it."""

    cells: bytes
    look: Look
    marks: Mapping[Square, Mark] = field(default_factory=dict)
    beam: BeamAnimation | None = None
    flipped: bool = False

    def whole(self) -> list[Row]:
        """The nine ranks, then the files' letters."""
        files = range(SIZE)[:: -1 if self.flipped else 1]
        rows: list[Row] = []
        for rank in reversed(files):
            top, bottom = self.part(files, [rank])
            rows += [[Span(f"{rank + 1} ", Hue.DIM), *top], [Span("  "), *bottom]]
        letters = "".join(FILES[file].center(sprites.COLUMNS) for file in files)
        return [*rows, [Span(f"  {letters}", Hue.DIM)]]

    def part(self, files: Sequence[int], ranks: Iterable[int]) -> list[Row]:
        """Some squares, from the left and from the top, with no labels."""
        beam = self.beam
        arms = beam.arms() if beam else {}
        cells = beam.cells if beam and not beam.finished else self.cells
        wrecks = {square: beam.cells[square] for square in beam.dead} if beam else {}
        rows: list[Row] = []
        for rank in ranks:
            contents = tuple(
                _Content(at, cells[at], wrecks.get(at, 0), self.marks.get(at), arms.get(at))
                for at in (square_at(file, rank) for file in files)
            )
            rows += _rank(contents, self.look, self.flipped)
        return rows


class _Content(Struct, frozen=True):
    """All that is on one square. A piece or wreck is a code of `PIECES`, or 0 for none."""

    square: Square
    piece: int
    wreck: int
    mark: Mark | None
    arms: frozenset[Facing] | None


@lru_cache(maxsize=KEPT_ROWS)
def _rank(contents: tuple[_Content, ...], look: Look, flipped: bool) -> list[Row]:
    squares = [_square(content, look, flipped) for content in contents]
    return [tuple(chain(*lines)) for lines in zip(*squares, strict=True)]


@lru_cache(maxsize=KEPT_ROWS)
def _square(content: _Content, look: Look, flipped: bool) -> list[list[Span]]:
    tile = _Tile(content.square, content.mark, look, flipped)
    tile.add_beam(content.arms)
    if content.piece:
        tile.add_piece(PIECES[content.piece])
    elif content.wreck:
        tile.add_wreck(PIECES[content.wreck])
    return tile.spans()


def badge(piece: Piece, look: Look) -> Span:
    """A piece's letter in its side's colours, for use in a line of text."""
    if look.colour or not piece.seat:
        return Span(f" {piece.letter} ", Hue.BLACK, INKS[piece.seat], bold=True)
    return Span(f" {piece.letter} ", bold=True)


class _Tile:
    """One square, built up in layers."""

    def __init__(self, square: Square, mark: Mark | None, look: Look, flipped: bool) -> None:
        self._name, self._look, self._flipped = NAMES[square], look, flipped
        self._solid = look.unicode and look.colour
        chequer = Hue.LIGHT_SQUARE if square % 2 else Hue.DARK_SQUARE
        self._paper = mark.value[0] if mark else chequer
        blank = (" ", Hue.TEXT, self._paper)
        self._cells: list[list[_Cell]] = [[blank] * sprites.COLUMNS for _ in range(sprites.ROWS)]
        self._brackets = mark.value[1] if mark and not self._solid else ""
        self._dotted = not look.colour

    def add_beam(self, arms: frozenset[Facing] | None) -> None:
        if arms:
            arms = frozenset(arm.turned(4) for arm in arms) if self._flipped else arms
            self._stamp(sprites.beam(arms, unicode=self._look.unicode), Hue.RED, paper=Hue.DEEP_RED)

    def add_piece(self, piece: Piece) -> None:
        letter, body = badge(piece, self._look), INKS[piece.seat]
        # Paper, because some fonts leave gaps around a full block.
        parts = {
            sprites.LETTER: (piece.letter, letter.ink, letter.paper),
            sprites.BODY: (" ", body, body),
        }
        sprite = sprites.sprite(piece, solid=self._solid, flipped=self._flipped)
        self._stamp(sprite, _TRIMS.get(piece.kind, body), parts)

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
