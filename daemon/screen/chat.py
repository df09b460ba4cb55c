"""A message box: lines go down it and then start again at the top, over the oldest."""

from functools import lru_cache

import wcwidth

from teled.daemon.screen.rows import printable, width
from teled.games.text import apply_backspaces
from teled.games.view import Hue, Row, Span

KEPT_CHARACTERS = 4000  # many screenfuls; up to twice this is held between trims
CARET = Span("_", Hue.YELLOW, bold=True)


def typed(text: str, keys: str) -> str:
    """The text after more was typed, with backspaces applied."""
    text = apply_backspaces(text, keys)
    return text[-KEPT_CHARACTERS:] if len(text) > 2 * KEPT_CHARACTERS else text


def box(
    text: str, columns: int, height: int, ink: Hue, *, caret: bool, bold: bool = True
) -> list[Row]:
    """The last lines of the text, the one being typed marked in the first column, and `bold`."""
    wrapped = lines(text, columns - 2)
    rows: list[Row] = [[] for _ in range(height)]
    for number in range(max(0, len(wrapped) - height), len(wrapped)):
        rows[number % height] = [Span(" " + wrapped[number], ink)]
    rows[(len(wrapped) - 1) % height] = [
        Span("►" if text or caret else " ", Hue.FAINT),
        Span(wrapped[-1], ink, bold=bold),
        CARET if caret else Span(""),
    ]
    return rows


@lru_cache(maxsize=8)
def lines(text: str, columns: int) -> list[str]:
    """Wraps at spaces and keeps them all, so that each key typed shows."""
    wrapped = []
    for paragraph in text.split("\n"):
        line = ""
        for cluster in wcwidth.iter_graphemes(printable(paragraph)):
            if width(line + cluster) > columns:
                head, _, word = line.rpartition(" ")
                if cluster == " " or not head.strip():
                    head, word = line, ""
                wrapped.append(head)
                line = word
                if cluster == " ":
                    continue
            line += cluster
        wrapped.append(line)
    return wrapped
