"""Pente as text: moves, positions and the diagram."""

import re
from collections.abc import Sequence
from itertools import compress

from teled.games.pente.grid import COLUMNS, NAMES, POINTS, SIZE, Point, point_at
from teled.games.pente.moves import Choice, Move, Opening, move_of
from teled.games.protocol import BadNotation, quote

SYMBOLS = ".XO"  # an empty point, the first player's stone, the second's

_POINTS = {name: point for point, name in enumerate(NAMES)}
_POINT = f"[{COLUMNS}](?:1[0-9]|[1-9])"
_MOVE = re.compile(f"(?P<choice>KEEP|SWAP)?(?P<points>(?:{_POINT})*)")


def parse(text: str) -> Move:
    """Read a move, in either case and with stray spaces."""
    move: Move | None = _POINTS.get(text)
    # upper() would turn the long s of old print into S.
    if move is None and (squeezed := "".join(text.split())).isascii():
        move = _parse_words(squeezed.upper())
    if move is None:
        raise BadNotation(
            f"{quote(text)} is not a point: give a column A-T (there is no I) and a row 1-19,"
            " as in K10"
        )
    return move


def _parse_words(squeezed: str) -> Move | None:
    if not (match := _MOVE.fullmatch(squeezed)):
        return None
    choice = Choice(match["choice"].lower()) if match["choice"] else None
    return move_of(choice, tuple(_POINTS[name] for name in re.findall(_POINT, match["points"])))


def write(move: Move) -> str:
    if not isinstance(move, Opening):
        return NAMES[move]
    names = [NAMES[point] for point in move.points]
    return " ".join([move.choice, *names] if move.choice else names)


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
