"""Measuring, fitting and wrapping styled text, which may be in any script.

Few rows change from one screen to the next, so the answers are cached.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import wcwidth
from msgspec.structs import replace

from teled.games.text import is_printable
from teled.games.view import KEPT_ROWS, Hue, Row, Span

_ASCII = str.maketrans("─│╭╮╰╯├┤·●○►◄…█▀▄‘’“”–—", '-|++++++.*o><~#".\'\'""--')
_LONGEST_CLUSTER = 12  # code points: enough for any emoji, too few to pile accents off the line


def printable(text: str) -> str:
    """The text with nothing that a terminal would act on or join to its neighbour."""
    if text.isascii() and text.isprintable():
        return text
    if not is_printable(text):
        text = "".join(each if is_printable(each) else " " for each in text)
    clusters = wcwidth.iter_graphemes(text)
    return "".join(
        cluster[:_LONGEST_CLUSTER] for cluster in clusters if wcwidth.wcwidth(cluster[0]) > 0
    )


def width(text: str) -> int:
    """Columns that printable text takes."""
    return len(text) if text.isascii() else wcwidth.width(text)


def row_width(row: Row) -> int:
    return _row_width(tuple(row))


@lru_cache(maxsize=KEPT_ROWS)
def _row_width(row: Row) -> int:
    return sum([_measure(span.text)[1] for span in row])


@lru_cache(maxsize=1024)
def _measure(text: str) -> tuple[str, int]:
    """The printable text and its width."""
    return (text := printable(text)), width(text)


def fit(row: Row, columns: int, paper: Hue = Hue.SCREEN) -> Row:
    """The row made printable, and cut or padded to exactly that width."""
    return _fit(tuple(row), columns, paper, 0)


@lru_cache(maxsize=KEPT_ROWS)
def _fit(row: Row, columns: int, paper: Hue, indent: int) -> Row:
    fitted = []
    for span in (Span(" " * indent), *row):
        text, taken = _measure(span.text)
        if taken > columns:
            taken = width(text := wcwidth.clip(text, 0, columns))
        columns -= taken
        if text:
            fitted.append(span if text == span.text else replace(span, text=text))
    return (*fitted, Span(" " * columns, paper=paper)) if columns else tuple(fitted)


def shorten(text: str, columns: int) -> str:
    """Printable text of at most that width."""
    text = printable(text)
    return text if width(text) <= columns else wcwidth.clip(text, 0, columns - 1) + "…"


def wrap(text: str, columns: int, ink: Hue = Hue.TEXT, *, bold: bool = False) -> list[Row]:
    return [[Span(line, ink, bold=bold)] for line in _wrap(text, columns)]


@lru_cache(maxsize=1024)
def _wrap(text: str, columns: int) -> list[str]:
    return wcwidth.wrap(printable(text), columns, break_on_hyphens=False, line_break="ascii")


def centred(row: Row, columns: int) -> Row:
    return [Span(" " * ((columns - row_width(row)) // 2)), *row]


def frame(rows: Sequence[Row], columns: int, height: int) -> list[Row]:
    """The rows as one block, in the middle of a rectangle that they fill."""
    indent = (columns - max(map(row_width, rows), default=0)) // 2
    blank: list[Row] = [()]
    padded = [*blank * ((height - len(rows)) // 2), *rows, *blank * height]
    return [_fit(tuple(row), columns, Hue.SCREEN, indent) for row in padded[:height]]


def span_at(row: Iterable[Span], column: int) -> Span | None:
    """The span of a fitted row that covers a column."""
    for span in row:
        column -= width(span.text)
        if column < 0:
            return span
    return None


def to_ascii(text: str) -> str:
    """The nearest ASCII of the same width: accents are dropped, and the rest becomes `?`."""
    text = text.translate(_ASCII)
    if text.isascii():
        return text
    nearest = []
    for cluster in wcwidth.iter_graphemes(text):
        base = unicodedata.normalize("NFKD", cluster)[0]
        nearest.append((base if base.isascii() else "?").ljust(width(cluster), "?"))
    return "".join(nearest)
