"""Keeps a game's board from one ply to the next, so that a move does not replay the game."""

from collections.abc import Sequence
from typing import Any

from teled.games import catalog
from teled.games.boards import ReportedGame, board_of
from teled.games.protocol import Board, Game


class KeptBoard:
    def __init__(self) -> None:
        self._board: Board[Any] | None = None
        self._setting: object = None  # the game, rules, start and options of the board
        self._moves: Sequence[str] = ()
        self._digest = b""

    def of(self, game: ReportedGame) -> tuple[Game[Any], Board[Any]]:
        """As `board_of`. The caller may change the board, and may use it until the next call."""
        version = getattr(game, "rules_version", None)
        setting = (game.game, version, game.start, game.options)
        follows = setting == self._setting and game.moves[: len(self._moves)] == self._moves
        board, self._board = self._board, None  # so that none is kept if a move is refused
        if follows and board is not None and self._restore(board):
            rules = catalog.load(game.game, version)
            for move in game.moves[len(self._moves) :]:
                board.push(rules.parse(move))
        else:
            rules, board = board_of(game)
        self._setting, self._moves = setting, game.moves
        self._board, self._digest = board, board.digest()
        return rules, board

    def _restore(self, board: Board[Any]) -> bool:
        """Take back any moves that the caller tried. False if the board differs even so."""
        for _ in range(board.ply - len(self._moves)):
            board.pop()
        return board.ply == len(self._moves) and board.digest() == self._digest
