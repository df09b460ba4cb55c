"""Pente on a terminal: a wooden board, a flashing cursor and the tally of captures."""

from typing import ClassVar, TypeAlias

from teled.games.pente import GAME
from teled.games.pente.grid import CENTRE, COLUMNS, NAMES, SIZE, Point, point_at
from teled.games.pente.rules import Board
from teled.games.protocol import Options, Seat
from teled.games.view import KEYPAD, Guide, Hue, Row, Scene, Span, Table, View

RECENT_MOVES = 6
TALLY_MARKS = 5  # the most that fit; a larger goal is shown as a number

_Mark: TypeAlias = tuple[Point, tuple[str, str], Hue, Hue]  # brackets, their ink, and paper

_PLACES = {point_at(column, row): (column, row) for column in range(SIZE) for row in range(SIZE)}
_CLICKS = {f"click {name}": point for point, name in enumerate(NAMES)}
_STARS = {point_at(column, row) for column in (3, 9, 15) for row in (3, 9, 15)}
_CROSSINGS = ("└┴┘", "├┼┤", "┌┬┐")  # by row, then column: the first, the middle ones, the last
_INKS = (Hue.WHITE, Hue.BLACK)  # by seat


class PenteView:
    """The cursor starts each turn at the centre, as it did in TELE-PENTE."""

    about: ClassVar[str] = (
        "Line up five stones in a row, or capture five pairs"
        " by closing both ends of two enemy stones."
    )
    guide: ClassVar[Guide] = (
        ("Arrows", "move the cursor"),
        ("Home PgUp", "move it diagonally up"),
        ("End PgDn", "move it diagonally down"),
        ("F1 ^P", "place a stone"),
        ("Click", "aim; click again to place"),
        ("Letters", "chat, at any time"),
    )
    takes_letters: ClassVar[bool] = False

    @staticmethod
    def about_options(options: Options) -> str:
        return GAME.board(None, options).variant.about

    def __init__(self, table: Table[Board], /) -> None:
        self._table = table
        self._board = board = table.board
        self._hint = GAME.parse(table.hint) if table.hint else None
        self._cursor = CENTRE if self._hint is None else self._hint
        self._forbidden = set(board.forbidden_points())
        self._clicked = False
        self._taken = {name for name, _ in board.report().removed}
        self._won = set(board.outcome.row if board.outcome else ())
        self._wooden = table.look.colour and table.look.unicode
        self._stones = "●●" if self._wooden else "●○" if table.look.unicode else "XO"
        self._paper = Hue.WOOD if table.look.colour else Hue.SCREEN

    def press(self, key: str, /) -> str | None:
        if key == "f1" or _CLICKS.get(key) == self._cursor:
            self._board.push(self._cursor)
            return NAMES[self._board.pop()]
        if key in _CLICKS:
            self._cursor, self._clicked = _CLICKS[key], True
        elif key in KEYPAD:
            (column, row), (right, up) = _PLACES[self._cursor], KEYPAD[key]
            if 0 <= column + right < SIZE and 0 <= row + up < SIZE:
                self._cursor, self._clicked = point_at(column + right, row + up), False
        return None

    def advance(self) -> bool:
        return False

    def draw(self, lit: bool, /) -> Scene:
        heading = [self._label("    ")]
        for column, letter in enumerate(COLUMNS):
            heading.append(self._label(f"{letter} ", self._aims_at(0, column)))
        heading.append(self._label("   "))
        marks = self._marks(lit)
        rows = [self._row(row, marks) for row in reversed(range(SIZE))]
        board = [heading, *rows, heading, self._recent_moves()]
        panels = [("CAPTURES", [self._tally(seat) for seat in Seat])]
        keys = [("arrows", "aim"), ("f1", "place")]
        if not self._table.can_move:
            return Scene(board, panels, keys if self._table.look.slow else ())
        return Scene(board, panels, keys, self._prompt())

    def _prompt(self) -> str:
        if self._board.ply == 0:
            return "Your move. The first stone goes on the centre: press F1."
        if self._forbidden:
            return "Your move. This stone may not go on a point marked x."
        if self._table.look.slow:
            return "Your move."
        if self._clicked:
            return f"Your move. Click {NAMES[self._cursor]} again to place a stone."
        return "Your move. Aim with the arrows, then press F1."

    def _aims_at(self, axis: int, index: int) -> bool:
        table = self._table
        return table.can_move and not table.look.slow and _PLACES[self._cursor][axis] == index

    def _label(self, text: str, aimed_at: bool = False) -> Span:
        return Span(text, Hue.WHITE if aimed_at else Hue.DARK_SQUARE, self._paper, bold=aimed_at)

    def _row(self, row: int, marks: list[_Mark]) -> Row:
        """A point takes an odd cell. The even cells hold the grid's line, or a point's marks."""
        line = "─" if self._wooden else " "
        points = [point_at(column, row) for column in range(SIZE)]
        cells: list[tuple[str, Hue, Hue]] = [(" ", Hue.GRAIN, self._paper)]
        for point in points:
            gap = " " if point == points[-1] else line
            cells += [(*self._glyph(point), self._paper), (gap, Hue.GRAIN, self._paper)]
        for point, (left, right), ink, paper in marks:
            if point in points:
                at = 2 * points.index(point) + 1
                stone = (*cells[at][:2], paper)
                cells[at - 1 : at + 2] = (left, ink, paper), stone, (right, ink, paper)
        spans = [
            Span(text, ink, paper, ink != Hue.GRAIN, f"click {NAMES[points[max(0, at - 1) // 2]]}")
            for at, (text, ink, paper) in enumerate(cells)
        ]
        aimed_at = self._aims_at(1, row)
        return [
            self._label(f"{row + 1:3}", aimed_at),
            *spans,
            self._label(f"{row + 1:<3}", aimed_at),
        ]

    def _marks(self, lit: bool) -> list[_Mark]:
        """A later mark covers an earlier one."""
        marks = [
            (point, ("*", "*"), Hue.YELLOW, Hue.DEEP_GREEN)
            for point in _PLACES
            if NAMES[point] in self._won
        ]
        if self._board.moves:
            paper = Hue.DEEP_GREEN if self._won else self._paper
            ink = Hue.YELLOW if self._won else Hue.DEEP_RED
            marks.append((self._board.moves[-1], ("(", ")"), ink, paper))
        if self._hint is not None:
            marks.append((self._hint, ("{", "}"), Hue.WHITE, Hue.BLUE))
        if self._table.can_move:
            marks.append((self._cursor, ("[", "]"), Hue.WHITE, Hue.BLUE if lit else self._paper))
        return marks

    def _glyph(self, point: Point) -> tuple[str, Hue]:
        if cell := self._board.cells[point]:
            return self._stone(Seat(cell - 1))
        if NAMES[point] in self._taken:
            return "×" if self._table.look.unicode else "~", Hue.DEEP_RED
        if point in self._forbidden:
            return "x", Hue.DEEP_RED
        if not self._wooden:
            return "+" if point in _STARS else "·", Hue.GRAIN
        column, row = ((index > 0) + (index == SIZE - 1) for index in _PLACES[point])
        return "╋" if point in _STARS else _CROSSINGS[row][column], Hue.GRAIN

    def _stone(self, seat: Seat) -> tuple[str, Hue]:
        return self._stones[seat], _INKS[seat] if self._table.look.colour else Hue.WHITE

    def _tally(self, seat: Seat) -> Row:
        """The player's stone, what it has taken out of the number that wins, and its name."""
        taken, variant = self._board.captures[seat], self._board.variant
        own, own_ink = self._stone(seat)
        theirs, their_ink = self._stone(Seat(1 - seat))
        progress = [Span(f"of {variant.goal} {variant.unit}", Hue.DIM)]
        if variant.goal <= TALLY_MARKS:
            shown = min(taken, variant.goal)
            progress = [
                Span(" " + f"{theirs} " * shown, their_ink, self._paper, bold=True),
                Span("· " * (variant.goal - shown), Hue.GRAIN, self._paper),
            ]
        return [
            Span(f" {own} ", own_ink, self._paper, bold=True),
            Span(f" {taken:>2} ", Hue.WHITE, bold=True),
            *progress,
            Span(f" {self._table.names[seat]}"),
        ]

    def _recent_moves(self) -> Row:
        moves = list(enumerate(self._board.moves, 1))[
            -1 if self._table.look.slow else -RECENT_MOVES :
        ]
        if not moves:
            return []
        earlier = "".join(f"{NAMES[point]}  " for _, point in moves[:-1])
        number, last = moves[-1]
        if self._table.look.slow:
            return [Span(f"Move {number}: {NAMES[last]}", Hue.DIM)]
        return [Span(f"Move {number}:  {earlier}", Hue.DIM), Span(NAMES[last], bold=True)]


_: type[View] = PenteView  # has mypy check it against the protocol
