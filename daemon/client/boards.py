"""A daemon's game on a board of the client's own, to search without asking the daemon."""

from typing import Any

from teled.daemon.api.schema import Game
from teled.games import catalog, protocol


def board_of(game: Game) -> tuple[protocol.Game[Any], protocol.Board[Any]]:
    """The game's rules, and a board with its moves played. Raises GameError without the rules."""
    rules = catalog.load(game.game)
    board = rules.board(game.start, game.options)
    for move in game.moves:
        board.push(rules.parse(move))
    return rules, board
