"""Level 1: a player that looks only beside the last few stones, and never ahead."""

from random import Random

from teled.games.pente.grid import LINES, Point
from teled.games.pente.rules import EMPTY, Board

RECENT_MOVES = 4
# By the number of stones in a row that a move joins, or that it cuts.
JOIN = (0, 2, 6, 14, 200)
CUT = (0, 1, 4, 12, 60)
CAPTURE = 9
NOISE = 5  # the largest random amount added to a move's score


def choose(board: Board, chance: Random) -> Point:
    if board.ply == 0 or (board.ply == 2 and board.tournament):
        return chance.choice(board.legal_moves())
    beside = {
        ray[0]
        for move in board.moves[-RECENT_MOVES:]
        for line in LINES[move]
        for ray in line
        if ray and board.cells[ray[0]] == EMPTY
    }
    points = sorted(beside) or board.legal_moves()
    return max(points, key=lambda point: _appeal(board, point) + NOISE * chance.random())


def _appeal(board: Board, point: Point) -> int:
    cells, own = board.cells, 1 + board.ply % 2
    appeal = 0
    for line in LINES[point]:
        joined = cut = 0
        for ray in line:
            if not ray or (stone := cells[ray[0]]) == EMPTY:
                continue
            run = 1
            while run < len(ray) and cells[ray[run]] == stone:
                run += 1
            if stone == own:
                joined += run
            else:
                cut += run
                if run in board.variant.lengths and run < len(ray) and cells[ray[run]] == own:
                    appeal += CAPTURE
        appeal += JOIN[min(joined, 4)] + CUT[min(cut, 4)]
    return appeal
