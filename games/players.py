"""What the built-in games' computer players share: levels, and seeded randomness."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, Generic

from teled.games.protocol import Board, GameError, IllegalMove, MoveT

LEVELS = (1, 2, 3)


@dataclass(frozen=True, slots=True)
class Effort:
    """How hard a level tries. A budget of nodes, unlike one of seconds, makes play repeatable."""

    nodes: int
    noise: int  # the largest random amount added to a move's score, so that games differ


class OutOfNodes(Exception):
    """Unwinds a search that has spent its budget."""


def check_level(level: int) -> None:
    if level not in LEVELS:
        raise GameError(f"there is no level {level}: choose 1, 2 or 3")


@dataclass(frozen=True, slots=True)
class SeededPlayer(Generic[MoveT]):
    """Its randomness depends only on the seed and the ply, so a restart changes no reply."""

    strategy: Callable[[Any, Random], MoveT]
    seed: int

    def choose(self, board: Board[MoveT], /) -> MoveT:
        if board.outcome:
            raise IllegalMove("the game is over")
        return self.strategy(board, Random(f"{self.seed}/{board.ply}"))
