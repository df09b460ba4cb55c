"""What the computer players share: the levels, and seeded randomness."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, TypeAlias

from teled.games.protocol import Board, GameError, IllegalMove, MoveT, quote

Level: TypeAlias = float

# The whole levels are ints, so that each level prints as it is typed.
LEVELS: tuple[Level, ...] = (1, 1.2, 1.4, 1.6, 1.8, 2, 2.3, 2.7, 3)
LEVEL_NAMES = f"{', '.join(map(str, LEVELS[:-1]))} or {LEVELS[-1]}"

# An analysis scores from -1 to 1, and keeps the ends for what is proved.
SEEN_WIN = 0.99  # a search sees a win, but has not tried every defence
BEST_ESTIMATE = 0.95


def parse_level(given: str | float) -> Level:
    """The member of LEVELS that was typed or stored. Raises GameError."""
    text = str(given).strip().removesuffix(".0")
    for level in LEVELS:
        if text == str(level):
            return level
    raise GameError(f"there is no level {quote(text)}: choose {LEVEL_NAMES}")


@dataclass(frozen=True, slots=True)
class Effort:
    """How hard a level tries. A budget of nodes, unlike one of seconds, makes play repeatable."""

    nodes: int
    noise: int  # the largest random amount added to a move's score, so that games differ
    lapses: float = 0  # the share of its moves that it leaves to level 1


class OutOfNodes(Exception):
    """Unwinds a search that has spent its budget."""


@dataclass(frozen=True, slots=True)
class SeededPlayer(Generic[MoveT]):
    """Its randomness depends only on the seed and the ply, so a restart changes no reply."""

    novice: Callable[[Any, Random], MoveT]
    search: Callable[[Any, Random, Effort], MoveT]
    effort: Effort
    seed: int

    def choose(self, board: Board[MoveT], /) -> MoveT:
        if board.outcome:
            raise IllegalMove("the game is over")
        chance = Random(f"{self.seed}/{board.ply}")
        if Random(f"lapse {self.seed}/{board.ply}").random() < self.effort.lapses:
            return self.novice(board, chance)
        return self.search(board, chance, self.effort)
