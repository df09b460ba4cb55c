"""Plays one game between two contestants, and keeps the score of a match."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol

from teled.games.protocol import Board, Game, Options, Seat

MAX_PLIES = 5000  # a plug-in's game may have no end; a longer one is abandoned, and scored a draw
Z_95 = 1.96  # standard deviations that hold 95% of a normal distribution


class Forfeit(Exception):
    """A contestant lost without a move. `reason` is resignation or time."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


@dataclass(slots=True)
class MatchGame:
    """One game of a match, in play or finished."""

    rules: Game[Any]
    board: Board[Any]
    seed: int
    moves: list[str] = field(default_factory=list)
    winner: Seat | None = None
    reason: str = "abandoned"


class Contestant(Protocol):
    """One side of a match."""

    name: str
    seconds: list[float]  # that each of its moves took
    failures: Counter[str]  # the games that it lost by exiting or hanging, by what it did

    def choose(self, game: MatchGame) -> Any:
        """Its move; raises Forfeit."""

    def finish(self, game: MatchGame) -> None:
        """Called once after each game."""


class LevelContestant:
    """One of the game's own computer players. Its moves are timed in CPU seconds."""

    def __init__(self, level: float) -> None:
        self._level = level
        self.name = f"level {level}"
        self.seconds: list[float] = []
        self.failures: Counter[str] = Counter()

    def choose(self, game: MatchGame) -> Any:
        player = game.rules.player(self._level, game.seed)
        start = time.process_time()
        move = player.choose(game.board)
        self.seconds.append(time.process_time() - start)
        return move

    def finish(self, game: MatchGame) -> None:
        """It keeps nothing between games."""


def play(
    rules: Game[Any], options: Options | None, seats: list[Contestant], seed: int, opening: int
) -> MatchGame:
    """Level 1 plays the first `opening` plies, so that each seed gives a different game."""
    game = MatchGame(rules, board := rules.board(None, options), seed)
    opener = rules.player(1, seed)
    try:
        while not board.outcome and board.ply < MAX_PLIES:
            move = (
                opener.choose(board) if board.ply < opening else seats[board.ply % 2].choose(game)
            )
            board.push(move)
            game.moves.append(rules.format(move))
    except Forfeit as forfeit:
        game.winner, game.reason = Seat(1 - board.ply % 2), forfeit.reason
    if board.outcome:
        game.winner, game.reason = board.outcome.winner, board.outcome.reason
    for contestant in seats:
        contestant.finish(game)
    return game


@dataclass(slots=True)
class Score:
    """A match so far, as the first-named contestant sees it."""

    wins: int = 0
    draws: int = 0
    losses: int = 0

    def __str__(self) -> str:
        return f"{self.wins} won, {self.draws} drawn, {self.losses} lost"

    def add(self, winner: Seat | None, seat: int) -> None:
        self.wins += winner == seat
        self.draws += winner is None
        self.losses += winner == 1 - seat

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def share(self) -> float:
        """Of the points, a draw counting half."""
        return (self.wins + self.draws / 2) / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share. It is not empty when one side wins every game."""
        share, weight = self.share, Z_95**2 / self.games
        centre = share + weight / 2
        spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
        low, high = (centre - spread) / (1 + weight), (centre + spread) / (1 + weight)
        return max(0.0, min(low, share)), min(1.0, max(high, share))  # rounding can cross these
