"""Pente on a terminal: a wooden board, a flashing cursor and the tally of captures."""

from functools import cache
from itertools import compress
from typing import ClassVar, TypeAlias

from teled.games.pente import GAME
from teled.games.pente.draft import Draft
from teled.games.pente.grid import CENTRE, COLUMNS, NAMES, SIZE, Point, point_at
from teled.games.pente.moves import Choice, Opening, points_of
from teled.games.pente.rules import Board
from teled.games.pente.swap import SwapBoard
from teled.games.pgn_syntax import move_number
from teled.games.protocol import GameError, Options, Seat
from teled.games.view import KEYPAD, WIDTH, Guide, Hue, Row, Scene, Span, Table, View

RECENT_MOVES = 6
TALLY_MARKS = 5  # the most that fit; a larger goal is shown as a number

_Mark: TypeAlias = tuple[Point, tuple[str, str], Hue, Hue]  # brackets, their ink, and paper

_PLACES = {point_at(column, row): (column, row) for column in range(SIZE) for row in range(SIZE)}
_CLICKS = {f"click {name}": point for point, name in enumerate(NAMES)}
_CHOICE_CLICKS = {f"click {choice}": choice for choice in (*Choice, None)}
_STARS = {point_at(column, row) for column in (3, 9, 15) for row in (3, 9, 15)}
_CROSSINGS = ("└┴┘", "├┼┤", "┌┬┐")  # by row, then column: the first, the middle ones, the last
_INKS = (Hue.WHITE, Hue.BLACK)  # by colour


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
        ("Enter", "the same, after aiming"),
        ("Tab", "pick a colour, if asked"),
        ("Click", "aim; click again to place"),
        ("Letters", "chat, at any time"),
    )
    takes_letters: ClassVar[bool] = False

    @staticmethod
    def about_options(options: Options) -> str:
        return GAME.board(None, options).variant.about

    def __init__(self, table: Table[Board | SwapBoard], /) -> None:
        self._table = table
        self._draft = Draft(table.board)
        self._board = board = self._draft.stones
        hint = GAME.parse(table.hint) if table.hint else None
        self._hinted = () if hint is None else points_of(hint)
        if isinstance(hint, Opening):
            self._draft.choose(hint.choice)
        self._cursor = self._hinted[0] if self._hinted else CENTRE
        self._forbidden = set(board.forbidden_points())
        self._clicked = False
        self._taken = {name for name, _ in table.board.report().removed}
        self._crossed = [*self._forbidden, *map(NAMES.index, self._taken)]
        self._won = set(board.outcome.row if board.outcome else ())
        self._wooden = table.look.colour and table.look.unicode
        self._stones = "●●" if self._wooden else "●○" if table.look.unicode else "XO"
        self._paper = Hue.WOOD if table.look.colour else Hue.SCREEN

    def press(self, key: str, /) -> str | None:
        draft = self._draft
        if key in ("f1", "enter") or (_CLICKS.get(key) == self._cursor and draft.stones_due):
            return draft.place(self._cursor)
        if key == "tab" and self._is_choosing:
            draft.choose_next()
        elif key in _CHOICE_CLICKS and _CHOICE_CLICKS[key] in draft.forms:
            if _CHOICE_CLICKS[key] == draft.choice and not draft.stones_due:
                return draft.place(self._cursor)
            draft.choose(_CHOICE_CLICKS[key])
        elif not draft.stones_due and (key in _CLICKS or key in KEYPAD):
            raise GameError("This choice places no stone. F1 confirms it, and Tab picks another.")
        elif key in _CLICKS:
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
        if self._is_choosing:
            panels = [("YOUR CHOICE", list(map(self._choice_row, self._draft.forms)))]
            keys = [("tab", "choose"), ("f1", "place" if self._draft.stones_due else "confirm")]
        return Scene(board, panels, keys, self._prompt())

    @property
    def _is_choosing(self) -> bool:
        return len(self._draft.forms) > 1

    def _choice_row(self, choice: Choice | None) -> Row:
        key, seat, is_chosen = (
            f"click {choice}",
            self._table.board.turn,
            choice == self._draft.choice,
        )
        row = [Span("> " if is_chosen else "  ", Hue.YELLOW, bold=True, key=key)]
        if choice is None:
            return [*row, Span("add two stones instead", bold=is_chosen, key=key)]
        stone, ink = self._stone(seat if choice is Choice.KEEP else Seat(1 - seat))
        return [
            *row,
            Span(f"{choice}: play ", bold=is_chosen, key=key),
            Span(f" {stone} ", ink, self._paper, bold=True, key=key),
            Span(" and move" * self._draft.forms[choice], bold=is_chosen, key=key),
        ]

    def _prompt(self) -> str:
        draft = self._draft
        if draft.choice:
            then = "aim and press F1" if draft.stones_due else "press F1"
            return f"Your move. Pick a colour with Tab, then {then}."
        if (count := draft.forms[None]) > 1:
            undo = (
                "F1 on the last stone lifts it."
                if draft.points
                else "Then your opponent picks a colour."
            )
            return f"Place stone {len(draft.points) + 1} of {count} with F1. {undo}"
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
        spans, first = list(_empty_row(row, self._wooden, self._paper)), point_at(0, row)
        for point in self._occupied(first):
            spans[2 * (point - first) + 1] = _cell(point, *self._glyph(point), self._paper)
        for point, (left, right), ink, paper in marks:
            if first <= point < first + SIZE:
                at = 2 * (point - first) + 1
                spans[at - 1 : at + 2] = (
                    _cell(max(first, point - 1), left, ink, paper),
                    _cell(point, spans[at].text, spans[at].ink, paper),
                    _cell(point, right, ink, paper),
                )
        aimed_at = self._aims_at(1, row)
        return [
            self._label(f"{row + 1:3}", aimed_at),
            *spans,
            self._label(f"{row + 1:<3}", aimed_at),
        ]

    def _occupied(self, first: Point) -> list[Point]:
        """The points of a row that hold a stone or a cross."""
        points = range(first, first + SIZE)
        crosses = [point for point in self._crossed if point in points]
        return [*compress(points, self._board.cells[first : first + SIZE]), *crosses]

    def _marks(self, lit: bool) -> list[_Mark]:
        """A later mark covers an earlier one."""
        won = sorted(map(NAMES.index, self._won))
        marks = [(point, ("*", "*"), Hue.YELLOW, Hue.DEEP_GREEN) for point in won]
        if self._board.moves:
            paper = Hue.DEEP_GREEN if self._won else self._paper
            ink = Hue.YELLOW if self._won else Hue.DEEP_RED
            marks.append((self._board.moves[-1], ("(", ")"), ink, paper))
        marks += [(point, ("{", "}"), Hue.WHITE, Hue.BLUE) for point in self._hinted]
        if self._table.can_move and self._draft.stones_due:
            marks.append((self._cursor, ("[", "]"), Hue.WHITE, Hue.BLUE if lit else self._paper))
        return marks

    def _glyph(self, point: Point) -> tuple[str, Hue]:
        if cell := self._board.cells[point]:
            return self._stone(Seat(cell - 1))
        if NAMES[point] in self._taken:
            return "×" if self._table.look.unicode else "~", Hue.DEEP_RED
        return "x", Hue.DEEP_RED

    def _stone(self, colour: Seat) -> tuple[str, Hue]:
        return self._stones[colour], _INKS[colour] if self._table.look.colour else Hue.WHITE

    def _tally(self, seat: Seat) -> Row:
        """The player's stone, what it has taken out of the number that wins, and its name."""
        board = self._table.board
        colour = board.colour(seat) if isinstance(board, SwapBoard) else seat
        taken, variant = board.captures[seat], board.variant
        own, own_ink = self._stone(colour)
        theirs, their_ink = self._stone(Seat(1 - colour))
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
        """The last move, numbered as in PGN, and as many of those before it as fit."""
        board = self._table.board
        if not board.moves:
            return []
        *earlier, last = map(GAME.format, board.moves[-RECENT_MOVES:])
        label = f"Move {move_number(board.ply - 1)} "
        row = [Span(label, Hue.DIM), Span(last, bold=not self._table.look.slow)]
        while earlier and not self._table.look.slow:
            if len(after := f", after {'  '.join(earlier)}") <= WIDTH - len(label + last):
                return [*row, Span(after, Hue.DIM)]
            del earlier[0]
        return row


@cache
def _empty_row(row: int, wooden: bool, paper: Hue) -> Row:
    spans = [_cell(point_at(0, row), " ", Hue.GRAIN, paper)]
    for column in range(SIZE):
        point = point_at(column, row)
        across, up = ((index > 0) + (index == SIZE - 1) for index in (column, row))
        plain, star = (_CROSSINGS[up][across], "╋") if wooden else ("·", "+")
        line = "─" if wooden and column < SIZE - 1 else " "
        for text in (star if point in _STARS else plain, line):
            spans.append(_cell(point, text, Hue.GRAIN, paper))
    return spans


@cache
def _cell(point: Point, text: str, ink: Hue, paper: Hue) -> Span:
    return Span(text, ink, paper, ink != Hue.GRAIN, f"click {NAMES[point]}")


_: type[View] = PenteView  # has mypy check it against the protocol
