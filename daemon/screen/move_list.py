"""A game's latest moves, numbered as in PGN."""

from collections.abc import Sequence

from teled.games.pgn_syntax import move_number
from teled.games.view import Hue, Row, Span

_NUMBER_COLUMNS = 6


def rows(moves: Sequence[str], columns: int, height: int) -> list[Row]:
    """A move and its reply share a row if there is room."""
    widest = max(map(len, moves), default=0) + 1
    abreast = 2 if _NUMBER_COLUMNS + 2 * widest <= columns + 1 else 1
    return [
        [
            Span(move_number(first).ljust(_NUMBER_COLUMNS), Hue.DIM),
            *(
                Span(move.ljust(widest), bold=ply == len(moves) - 1)
                for ply, move in enumerate(moves[first : first + abreast], first)
            ),
        ]
        for first in range(0, len(moves), abreast)[-height:]
    ]
