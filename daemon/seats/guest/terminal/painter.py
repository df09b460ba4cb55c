"""Turns the difference between two screens into few bytes of ANSI, a piece at a time.

It remembers what the terminal shows and what it should show. Nothing is queued, so a screen that is
replaced before it is complete is never finished. It sends only sequences that a VT100 and DOS's
ANSI.SYS both have, apart from a few that are kept for UTF-8 terminals.

Erasing gives the terminal's own background on some, such as GNU screen, and the pen's on others. So
it is used only where those are the same. In full colour on a UTF-8 terminal, whose own background
may be white, every blank is written.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count
from operator import ne
from typing import NamedTuple, TypeAlias

import wcwidth

from teled.daemon.screen.rows import width
from teled.daemon.seats.guest.terminal.charsets import UTF8
from teled.daemon.seats.guest.terminal.pens import Palette, Pen, change_pen, pen_of
from teled.daemon.seats.guest.terminal.stand_ins import nearest
from teled.games.view import KEPT_ROWS, Row, Span

FEW_CELLS = 64  # a change of no more cells is drawn before anything older
MAX_REWRITTEN = 3  # cells that are written again, where that is shorter than moving over them
ERASE_FROM = 4  # blank cells at a row's end, for which erasing is shorter than writing


class ScreenCell(NamedTuple):
    """`text` is empty in the second cell of a wide character. A space has the usual ink."""

    text: str = " "
    pen: Pen = Pen()


Place: TypeAlias = tuple[int, int]  # row and column, from 0

_BLANK = ScreenCell()
_UNKNOWN = ScreenCell("?", Pen(-1))
_WITHOUT_WRAPPING = "\x1b[?7l{}\x1b[?7h"


class Painter:
    def __init__(self, charset: str, palette: Palette, size: tuple[int, int]) -> None:
        self.size = self._columns, self._height = size
        self._charset, self._palette = charset, palette
        self._modern = palette is Palette.FULL and charset == UTF8
        self._wanted = [[_BLANK] * self._columns for _ in range(self._height)]
        self._rows: Sequence[Row] = [()] * self._height  # what `_wanted` was made from
        self._caret: Place | None = None
        self.start_afresh()

    def start_afresh(self) -> None:
        """Trust nothing that is on the terminal."""
        erased = _UNKNOWN if self._modern else _BLANK
        self._shown = [[erased] * self._columns for _ in range(self._height)]
        self._pen = Pen()
        self._cursor: Place | None = (0, 0)
        self._urgent: list[Place] = []
        self._opening = f"\x1b[0{';37;40' * self._modern}m\x1b[2J\x1b[H"
        self.is_done = False

    def leave(self) -> str:
        """What puts the terminal back to printing lines, below the screen."""
        return f"\x1b[0m\x1b[{self._height}H\r\n\x1b[K"

    def show(self, rows: Sequence[Row], caret: Span) -> None:
        """Aim for these fitted rows. The terminal's own cursor stands in for a `caret` span."""
        changed: list[Place] = []
        for y, row in enumerate(rows):
            if row != self._rows[y]:
                if self._caret and self._caret[0] == y:
                    self._caret = None
                cells = self._cells(y, row, caret)
                changed += _differences(y, cells, self._wanted[y])
                self._wanted[y] = cells
        self._wanted[-1][-1] = _BLANK  # writing there scrolls many terminals
        self._rows, self.is_done = rows, False
        if len(changed) <= FEW_CELLS:
            self._urgent = list(dict.fromkeys([*changed, *self._urgent]))[:FEW_CELLS]

    def paint(self, size: int) -> str:
        """About that many characters, which bring the terminal nearer to the wanted screen."""
        text, self._opening = self._opening, ""
        for step in self._steps():
            text += step
            if len(text) >= size:
                return text
        self.is_done = True
        if self._caret and self._caret != self._cursor:
            # With this pen, the next character that is typed needs only a short change.
            pen = self._pen_for(_BLANK)
            pen = pen._replace(bold=False) if self._modern else pen
            text += self._move(self._caret) + self._take_pen(pen)
        return text

    def _cells(self, y: int, row: Row, caret: Span) -> list[ScreenCell]:
        cells: list[ScreenCell] = []
        for span in row:
            if span.text == caret.text and (span.ink, span.bold) == (caret.ink, caret.bold):
                self._caret = y, len(cells)
                cells.append(_BLANK)
            else:
                cells += _cells_of(span, self._charset, self._palette)
        return (cells + [_BLANK] * self._columns)[: self._columns]

    def _steps(self) -> Iterator[str]:
        urgent = self._urgent
        while urgent := [place for place in urgent if self._differs(place)]:
            yield self._draw(min(urgent, key=self._cost))
            while (place := self._cursor) and place in urgent and self._is_free(place):
                yield self._draw(place)
        self._urgent = []
        for y in range(self._height):
            if self._shown[y] != self._wanted[y]:
                yield from (
                    self._draw((y, x)) for x in range(self._columns) if self._differs((y, x))
                )

    def _differs(self, place: Place) -> bool:
        y, x = place
        return self._shown[y][x] != self._wanted[y][x]

    def _is_free(self, place: Place) -> bool:
        """Whether the cell is still to be written, and takes no bytes but its own."""
        return self._differs(place) and self._cost(place)[0] == 0

    def _cost(self, place: Place) -> tuple[int, Place]:
        """The bytes that it takes to be ready to write a cell. A run is begun at its left."""
        y, x = place
        if x and self._differs((y, x - 1)):
            return self._columns, place
        pen = self._pen_for(self._wanted[y][x])
        return len(self._path(place)) + len(change_pen(self._pen, pen, self._modern)), place

    def _draw(self, place: Place) -> str:
        y, x = place
        shown, wanted = self._shown[y], self._wanted[y]
        while x and not wanted[x].text:
            x -= 1
        text = self._move((y, x))
        if self._is_worth_erasing(y, x):
            shown[x:] = wanted[x:]
            return text + self._take_pen(self._pen_for(_BLANK)) + "\x1b[K"
        cell = wanted[x]
        end = x + 1
        while end < self._columns and not wanted[end].text:
            end += 1
        # Writing over one half of a wide character spoils the other.
        if x and not shown[x].text:
            shown[x - 1] = _UNKNOWN
        if end < self._columns and not shown[end].text:
            shown[end] = _UNKNOWN
        shown[x:end] = wanted[x:end]
        # Terminals disagree about the last column, and about the widths of wide characters.
        self._cursor = (y, end) if end < self._columns and end - x == len(cell.text) == 1 else None
        is_corner = (y + 1, end) == (self._height, self._columns)
        written = _WITHOUT_WRAPPING.format(cell.text) if is_corner else cell.text
        return text + self._take_pen(self._pen_for(cell)) + written

    def _is_worth_erasing(self, y: int, x: int) -> bool:
        if self._modern or any(cell != _BLANK for cell in self._wanted[y][x:]):
            return False
        written = sum(cell != _BLANK for cell in self._shown[y][x:])
        return y == self._height - 1 or written >= ERASE_FROM

    def _pen_for(self, cell: ScreenCell) -> Pen:
        """Any ink will do for a space."""
        is_alike = (cell.pen.paper, cell.pen.reverse) == (self._pen.paper, self._pen.reverse)
        return self._pen if cell.text == " " and is_alike else cell.pen

    def _take_pen(self, pen: Pen) -> str:
        text, self._pen = change_pen(self._pen, pen, self._modern), pen
        return text

    def _move(self, place: Place) -> str:
        text, self._cursor = "" if place == self._cursor else self._path(place), place
        return text

    def _path(self, place: Place) -> str:
        (y, x), jump = place, _jump(self._cursor, place)
        if self._cursor and self._cursor[0] == y and 0 < x - self._cursor[1] <= MAX_REWRITTEN:
            between = self._shown[y][self._cursor[1] : x]
            if all(map(self._can_rewrite, between)):
                return "".join(cell.text for cell in between)
        return jump

    def _can_rewrite(self, cell: ScreenCell) -> bool:
        return len(cell.text.encode()) == 1 and self._pen_for(cell) == self._pen


def _differences(y: int, one: list[ScreenCell], other: list[ScreenCell]) -> list[Place]:
    return [(y, x) for x in compress(count(), map(ne, one, other))]


@lru_cache(maxsize=KEPT_ROWS)
def _cells_of(span: Span, charset: str, palette: Palette) -> list[ScreenCell]:
    pen = pen_of(span.ink, span.paper, span.bold, palette)
    space = ScreenCell(" ", Pen(paper=pen.paper, reverse=pen.reverse))
    text, cells = nearest(span.text, charset), []
    for cluster in text if text.isascii() else wcwidth.iter_graphemes(text):
        cells.append(space if cluster == " " else ScreenCell(cluster, pen))
        cells += [ScreenCell("", pen)] * (width(cluster) - 1)
    return cells


@lru_cache(maxsize=KEPT_ROWS)
def _jump(start: Place | None, place: Place) -> str:
    """The shortest way to move the cursor that writes nothing."""
    y, x = place
    paths = [f"\x1b[{y + 1};{x + 1}H" if x else f"\x1b[{y + 1}H"]
    if start:
        paths.append(_step(y - start[0], "BA") + _step(x - start[1], "CD"))
        if (y - start[0], x) == (1, 0):
            paths.append("\r\n")
    return min(paths, key=len)


def _step(cells: int, letters: str) -> str:
    """Move the cursor. The first letter is for a positive number, and the second for a negative."""
    return f"\x1b[{abs(cells) if abs(cells) > 1 else ''}{letters[cells < 0]}" if cells else ""
