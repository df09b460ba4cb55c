"""Wins in one move, found by trying moves on the board, so that they hold in every variant."""

from collections.abc import Iterable, Iterator
from itertools import compress

from teled.games.pente.grid import LINES, POINTS, Point
from teled.games.pente.rules import Board

_NEIGHBOURS = [[ray[0] for line in lines for ray in line if ray] for lines in LINES]


def winning_point(board: Board, likely: Iterable[Point] = ()) -> Point | None:
    """A move that wins for the player to move. The `likely` points are tried first."""
    seat, cells = board.turn, board.cells
    for point in _candidates(board, likely):
        if not cells[point]:
            board.push(point)
            outcome = board.outcome
            board.pop()
            if outcome and outcome.winner == seat:
                return point
    return None


def safe_points(board: Board, points: Iterable[Point]) -> Iterator[Point]:
    """Those of the moves that neither lose nor let the opponent win with the next move."""
    refutations: dict[Point, None] = {}  # in the order found; one tends to refute many moves
    for point in points:
        seat = board.turn
        board.push(point)
        if board.outcome:
            safe = board.outcome.winner in (seat, None)
        elif (reply := winning_point(board, refutations)) is not None:
            safe, refutations[reply] = False, None
        else:
            safe = True
        board.pop()
        if safe:
            yield point


def _candidates(board: Board, likely: Iterable[Point]) -> Iterator[Point]:
    """Only a stone beside another can make a row or a capture, and none can in the opening."""
    if board.ply > 2:
        yield from likely
        yield from sorted(
            {at for stone in compress(POINTS, board.cells) for at in _NEIGHBOURS[stone]}
        )
