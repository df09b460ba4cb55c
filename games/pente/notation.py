"""Pente as text: moves, positions and the diagram."""

from collections.abc import Sequence
from itertools import compress

from teled.games.pente.grid import COLUMNS, NAMES, POINTS, SIZE, Point, point_at
from teled.games.protocol import BadNotation, quote

SYMBOLS = ".XO"  # an empty point, the first player's stone, the second's

_POINTS = {name: point for point, name in enumerate(NAMES)}


def parse(text: str) -> Point:
    """Read a point's name, in either case and with stray spaces."""
    point = _POINTS.get(text)
    # upper() would turn the long s of old print into S.
    if point is None and (squeezed := "".join(text.split())).isascii():
        point = _POINTS.get(squeezed.upper())
    if point is None:
        raise BadNotation(
            f"{quote(text)} is not a point: give a column A-T (there is no I) and a row 1-19,"
            " as in K10"
        )
    return point


def position(cells: Sequence[int]) -> str:
    """The stones from A1 to T19, row by row: `OL9 XK10`."""
    return " ".join([SYMBOLS[cells[point]] + NAMES[point] for point in compress(POINTS, cells)])


def diagram(cells: Sequence[int], last: Point | None, won: Sequence[str]) -> str:
    """The board, with the last move in brackets and the rest of a winning row in lower case."""
    heading = "   " + " ".join(COLUMNS)
    lines = [heading]
    for row in reversed(range(SIZE)):
        drawn = [" "] * (2 * SIZE + 1)
        for column in range(SIZE):
            point = point_at(column, row)
            symbol = SYMBOLS[cells[point]]
            drawn[2 * column + 1] = symbol.lower() if NAMES[point] in won else symbol
            if point == last:
                drawn[2 * column : 2 * column + 3] = "(", symbol, ")"
        lines.append(f"{row + 1:2}{''.join(drawn)}{row + 1}")
    return "\n".join([*lines, heading])


def small_diagram(cells: Sequence[int]) -> str:
    """The board in 39 columns."""
    heading = "  " + " ".join(COLUMNS)
    lines = (
        f"{row + 1:<2}" + " ".join(SYMBOLS[cells[point_at(column, row)]] for column in range(SIZE))
        for row in reversed(range(SIZE))
    )
    return "\n".join([heading, *lines, heading])
