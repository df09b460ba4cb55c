"""Plays one game between two contestants, and keeps the score of a match."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Protocol

from teled.daemon.table.clock import TimeControl
from teled.daemon.table.computer import level_in_time
from teled.games.protocol import Board, Game, Seat

MAX_PLIES = 5000  # a plug-in's game may have no end; a longer one is abandoned, and scored a draw
OUT_OF_TIME = "ran out of time"
Z_95 = 1.96  # standard deviations that hold 95% of a normal distribution


class Forfeit(Exception):
    """A loss off the board. `reason` is resignation or time, and `failure` is for the report."""

    def __init__(self, loser: int, reason: str, failure: str = "") -> None:
        self.loser, self.reason, self.failure = loser, reason, failure


@dataclass(slots=True)
class MatchGame:
    """One game of a match, in play or finished."""

    rules: Game[Any]
    board: Board[Any]
    seed: int
    clock: TimeControl | None = None
    moves: list[str] = field(default_factory=list)
    times: list[float | None] = field(default_factory=list)  # the mover's seconds left after each
    winner: Seat | None = None
    reason: str = "abandoned"

    @property
    def seconds_left(self) -> float:
        """On the clock of the side to move."""
        if self.clock is None:
            return math.inf
        earlier = self.times[-2] if len(self.times) > 1 else None
        return self.clock.start_ms / 1000 if earlier is None else earlier

    def push(self, move: Any, seconds: float) -> None:
        """Play a move that took so long. No clock runs until both sides have moved."""
        left = self.seconds_left - (seconds if self.board.ply > 1 else 0)
        if left <= 0:
            raise Forfeit(self.board.ply % 2, "time", OUT_OF_TIME)
        self.board.push(move)
        self.moves.append(self.rules.format(move))
        self.times.append(left + self.clock.increment_ms / 1000 if self.clock else None)


class Contestant(Protocol):
    """One side of a match."""

    name: str
    seconds: list[float]  # that each of its moves took
    failures: Counter[str]  # the games that it lost off the board, by what it did

    def choose(self, game: MatchGame) -> Any:
        """Its move, whose time it adds to `seconds`; raises Forfeit."""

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
        player = game.rules.player(level_in_time(self._level, game.seconds_left), game.seed)
        start = time.process_time()
        move = player.choose(game.board)
        self.seconds.append(time.process_time() - start)
        return move

    def finish(self, game: MatchGame) -> None:
        """It keeps nothing between games."""


def play(game: MatchGame, seats: list[Contestant], opening: int) -> None:
    """Level 1 plays the first `opening` plies, so that each seed gives a different game."""
    board, opener = game.board, game.rules.player(1, game.seed)
    try:
        while not board.outcome and board.ply < MAX_PLIES:
            if board.ply < opening:
                game.push(opener.choose(board), 0)
            else:
                mover = seats[board.ply % 2]
                game.push(mover.choose(game), mover.seconds[-1])
    except Forfeit as forfeit:
        game.winner, game.reason = Seat(1 - forfeit.loser), forfeit.reason
        if forfeit.failure:
            seats[forfeit.loser].failures[forfeit.failure] += 1
    if board.outcome:
        game.winner, game.reason = board.outcome.winner, board.outcome.reason
    for contestant in seats:
        contestant.finish(game)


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
