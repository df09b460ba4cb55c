"""Sets up a board from a game as a daemon reports it, and asks the computer for its move."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from teled.games import catalog, guard
from teled.games.players import Level
from teled.games.protocol import Board, Game, Options


class ReportedGame(Protocol):
    """The fields of the socket's Game that say what is on the board.

    Without a `rules_version` as well, the newest rules are used.
    """

    @property
    def game(self) -> str: ...
    @property
    def start(self) -> str: ...
    @property
    def options(self) -> Options: ...
    @property
    def moves(self) -> Sequence[str]: ...


def board_of(
    game: ReportedGame, load: Callable[[str, int | None], Game[Any]] = catalog.load
) -> tuple[Game[Any], Board[Any]]:
    """The game's rules, and a board with its moves played. Raises GameError without the rules."""
    rules = load(game.game, getattr(game, "rules_version", None))
    board = rules.board(game.start, game.options)
    for move in game.moves:
        board.push(rules.parse(move))
    return rules, board


def best_move(game: ReportedGame, level: Level, seed: int) -> str:
    """What the computer would play for the side to move. Level 3 takes about a second."""
    rules, board = board_of(game, guard.load)
    return rules.format(rules.player(level, seed).choose(board))
