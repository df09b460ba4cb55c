"""A Pente move that a player is putting together on the screen, a stone at a time."""

from teled.games.pente import notation
from teled.games.pente.grid import Point
from teled.games.pente.moves import Choice, Opening
from teled.games.pente.rules import Board
from teled.games.pente.swap import SwapBoard


class Draft:
    """Its stones stand on the board until the move is complete."""

    def __init__(self, board: Board | SwapBoard) -> None:
        self.stones = board.stones if isinstance(board, SwapBoard) else board
        self.forms: dict[Choice | None, int] = (
            board.forms() if isinstance(board, SwapBoard) else {None: 1}
        )
        self.choice: Choice | None = next(iter(self.forms))
        self.points: list[Point] = []

    @property
    def stones_due(self) -> int:
        return self.forms[self.choice] - len(self.points)

    def choose(self, choice: Choice | None) -> None:
        self._clear()
        self.choice = choice

    def choose_next(self) -> None:
        choices = list(self.forms)
        self.choose(choices[(choices.index(self.choice) + 1) % len(choices)])

    def place(self, point: Point) -> str | None:
        """Add a stone, or lift the last one. Gives the move once no stone is due."""
        if self.points[-1:] == [point]:
            self.points.pop()
            self.stones.pop()
        elif self.stones_due:
            self.stones.push(point)
            self.points.append(point)
        if self.stones_due:
            return None
        move = notation.write(Opening(self.choice, tuple(self.points)))
        self._clear()
        return move

    def _clear(self) -> None:
        while self.points:
            self.points.pop()
            self.stones.pop()
