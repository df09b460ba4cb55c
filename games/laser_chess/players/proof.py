"""Proves the shortest forced wins: a win in one turn, and a position where every turn allows it."""

from teled.games.laser_chess.position import Position
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import Turn


def win(board: Board) -> tuple[Turn, ...] | None:
    turn = Position.of(board.cells, board.turn).winning_turn(board.turn)
    return (turn,) if turn else None


def loss(board: Board) -> tuple[Turn, ...] | None:
    root, mover = Position.of(board.cells, board.turn), board.turn
    lines: list[tuple[Turn, ...]] = []
    for turn in board.legal_moves():
        board.push(turn)
        outcome = board.outcome
        board.pop()
        if outcome is None and (reply := root.play(turn).winning_turn(1 - mover)):
            lines.append((turn, reply))
        elif outcome is None or outcome.winner != 1 - mover:
            return None
    return lines[0] if lines else None
