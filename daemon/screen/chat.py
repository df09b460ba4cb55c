"""A message box: what one player has typed, wrapped, with the newest line at the bottom."""

from functools import lru_cache

import wcwidth

from teled.daemon.screen.rows import printable, width
from teled.games.text import apply_backspaces
from teled.games.view import KEPT_ROWS, Hue, Row, Span

KEPT_CHARACTERS = 4000  # many screenfuls; up to twice this is held between trims
CARET = Span("_", Hue.YELLOW, bold=True)


def typed(text: str, keys: str) -> str:
    """The text after more was typed, with backspaces applied."""
    text = apply_backspaces(text, keys)
    return text[-KEPT_CHARACTERS:] if len(text) > 2 * KEPT_CHARACTERS else text


def box(
    text: str, columns: int, height: int, ink: Hue, *, caret: bool, bold: bool = True
) -> list[Row]:
    """The last rows of the text. The first column marks the newest, and a line that is cut."""
    newest = _newest_lines(text, height, caret)
    marked = [
        ("…" if at else " ", row)
        for line in newest
        for at, row in enumerate(_wrap(line, columns - 2))
    ][-height:]
    rows: list[Row] = [
        [Span(" " if at else mark, Hue.FAINT), Span(row, ink)]
        for at, (mark, row) in enumerate(marked)
    ]
    rows[-1] = [
        Span("►" if text or caret else " ", Hue.FAINT),
        Span(marked[-1][1], ink, bold=bold),
        CARET if caret else Span(""),
    ]
    return rows + [[]] * (height - len(rows))


def rows_needed(text: str, columns: int, *, caret: bool) -> int:
    """The height of a box that shows the whole of the last line that has words."""
    count = 2 if caret and text.endswith("\n") else 1
    return sum(len(_wrap(line, columns - 2)) for line in _newest_lines(text, count, caret))


def _newest_lines(text: str, count: int, caret: bool) -> list[str]:
    """An empty line after the last is left out, unless the caret is on it."""
    return (text if caret else text.rstrip("\n")).rsplit("\n", count)[-count:]


def lines(text: str, columns: int) -> list[str]:
    return [row for line in text.split("\n") for row in _wrap(line, columns)]


@lru_cache(maxsize=KEPT_ROWS // 4)
def _wrap(line: str, columns: int) -> list[str]:
    """Wraps at spaces and keeps them all, so that each key typed shows."""
    rows, row = [], ""
    for cluster in wcwidth.iter_graphemes(printable(line)):
        if width(row + cluster) > columns:
            head, _, word = row.rpartition(" ")
            if cluster == " " or not head.strip():
                head, word = row, ""
            rows.append(head)
            row = word
            if cluster == " ":
                continue
        row += cluster
    return [*rows, row]
