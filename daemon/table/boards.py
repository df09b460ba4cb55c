"""Lets game states that never change share one board, which does."""

from typing import Any

from teled.games.protocol import Board, Game, Options


class SharedBoard:
    """A game's board, set to whichever moves are asked for. Raises GameError if the rules do."""

    def __init__(self, rules: Game[Any], position: str | None, options: Options | None) -> None:
        self.rules = rules
        self._board = rules.board(position, options)
        self._moves: tuple[str, ...] = ()

    def after(self, moves: tuple[str, ...]) -> Board[Any]:
        """The board after these moves. It is valid until the next call of this method."""
        if moves is not self._moves:
            while self._moves != moves[: len(self._moves)]:
                self._board.pop()
                self._moves = self._moves[:-1]
            for played in range(len(self._moves), len(moves)):
                self._board.push(self.rules.parse(moves[played]))
                self._moves = moves[: played + 1]
            self._moves = moves
        return self._board
