"""The titled boxes in the left margin."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from teled.daemon.screen import keys
from teled.daemon.screen.rows import fit, frame, row_width, shorten
from teled.games.view import KEPT_ROWS, WIDTH, Hue, Row, Span

INNER = 29  # columns for a box's text on an 80-column screen


class Box(NamedTuple):
    title: str
    rows: Sequence[Row]
    focused: bool = False
    key: str = ""  # what a click anywhere in it presses
    note: str = ""  # at the right of the title
    indented: bool = True


def stack(boxes: Sequence[Box], columns: int, height: int) -> list[Row]:
    """The boxes one above another. The last is cut or stretched to fill the height."""
    rows = [row for at, box in enumerate(boxes) for row in _draw(box, columns, top=not at)]
    rows += [[Span(f"│{' ' * (columns - 2)}│", Hue.FAINT)]] * height
    return [*rows[: height - 1], [Span(f"╰{'─' * (columns - 2)}╯", Hue.FAINT)]]


def beside(boxes: Sequence[Box], board: Sequence[Row], columns: int, height: int) -> list[Row]:
    left, right = stack(boxes, columns - WIDTH, height), frame(board, WIDTH, height)
    return [[*margin, *rest] for margin, rest in zip(left, right, strict=True)]


def two_columns(available: Sequence[tuple[str, str]], columns: int, height: int) -> list[Row]:
    """Keys and what they do, two to a row, in at least `height` rows."""
    return list(_two_columns(tuple(available), columns, height))


@lru_cache(maxsize=256)
def _two_columns(available: Sequence[tuple[str, str]], columns: int, height: int) -> list[Row]:
    hints = [keys.hint(key, meaning, alternative=True) for key, meaning in available]
    rows: list[Row] = []
    for at in range(0, len(hints), 2):
        second = hints[at + 1] if at + 1 < len(hints) else []
        gap = max(row_width(hints[at]) + 1, min(columns // 2 + 1, columns - row_width(second)))
        rows.append([*fit(hints[at], gap), *second])
    return padded(rows, max(height, len(rows)))


def padded(rows: Sequence[Row], height: int) -> list[Row]:
    return [rows[at] if at < len(rows) else [] for at in range(height)]


def _draw(box: Box, columns: int, *, top: bool) -> list[Row]:
    """A box's top rule and its sides. The next box's rule closes it."""
    rule = _rule(box._replace(rows=()), columns, top)
    return [rule, *(_between_sides(tuple(row), columns, box.indented, box.key) for row in box.rows)]


@lru_cache(maxsize=KEPT_ROWS)
def _rule(box: Box, columns: int, top: bool) -> Row:
    left, right = "╭╮" if top else "├┤"
    ink, paper = (Hue.BLACK, Hue.CYAN) if box.focused else (Hue.CYAN, Hue.SCREEN)
    rule = [Span(f"{left}─", Hue.FAINT), Span(f" {box.title} ", ink, paper, bold=True, key=box.key)]
    room = columns - 5 - row_width(rule)
    tail = [Span(f" {shorten(box.note, room)} ", Hue.DIM)] if box.note else []
    rule += [Span("─" * (columns - 2 - row_width([*rule, *tail])), Hue.FAINT), *tail]
    return (*fit(rule, columns - 2), Span(f"─{right}", Hue.FAINT))


@lru_cache(maxsize=KEPT_ROWS)
def _between_sides(row: Row, columns: int, indented: bool, key: str) -> Row:
    side = Span("│", Hue.FAINT)
    inside = fit([Span(" " * indented), *row], columns - 2)
    return (side, *(replace(span, key=span.key or key) for span in inside), side)
