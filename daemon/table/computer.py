"""What the computer player decides and says. No I/O.

`choose_move` and `accepts_offer` can take a second of CPU, so call them off the event loop.
"""

import random
from collections.abc import Sequence
from typing import Any

from teled.daemon.api.schema import Game
from teled.games import protocol, results
from teled.games.boards import best_move, board_of
from teled.games.players import Level

# The highest level that is played with under so many seconds on the clock. Each is many times what
# a move takes, so that a slow machine has time to drop a level.
LEVEL_UNDER_SECONDS = {20: 2, 2: 1}

# A draw is judged by quick games from the position, which works for any game.
TRIALS = 12
TRIAL_PLIES = 100  # a longer trial counts as a draw
EARLY_PLIES = 10  # before this, no draw is accepted
LATE_PLIES = 60
WORST_SCORE_TO_PLAY_ON = 0.4
WORST_SCORE_TO_PLAY_ON_LATE = 0.6


def choose_move(game: Game, level: Level, seed: int | None = None) -> str:
    """The move for the side to play, at a lower level if that side is short of time.

    The same seed and moves give the same reply, whichever process played the earlier ones.
    """
    if game.clock is not None:
        left = game.clock.home if game.turn == "home" else game.clock.away
        level = level_in_time(level, left)
    return best_move(game, level, random.getrandbits(32) if seed is None else seed)


def level_in_time(level: Level, seconds_left: float) -> Level:
    return min(
        [level, *(most for under, most in LEVEL_UNDER_SECONDS.items() if seconds_left < under)]
    )


def accepts_offer(game: Game) -> bool:
    """Whether home accepts away's offer: any take-back, and a draw unless home stands well."""
    if game.offer is None or game.offer.kind == "takeback":
        return game.offer is not None
    if game.ply < EARLY_PLIES:
        return False
    rules, board = board_of(game)
    seat = int(game.first != "home")
    score = sum(_trial(rules, board, seat, seed) for seed in range(TRIALS)) / TRIALS
    return score <= (
        WORST_SCORE_TO_PLAY_ON if game.ply < LATE_PLIES else WORST_SCORE_TO_PLAY_ON_LATE
    )


def _trial(rules: protocol.Game[Any], board: protocol.Board[Any], seat: int, seed: int) -> float:
    """The seat's score in one quick game. The board is left as it was."""
    start = board.ply
    careful, quick = rules.player(2, seed), rules.player(1, seed)
    while not board.outcome and board.ply < start + TRIAL_PLIES:
        # Level 1 can miss a win in one, or a threat of it, so level 2 makes each side's first move.
        board.push((careful if board.ply < start + 2 else quick).choose(board))
    winner = board.outcome.winner if board.outcome else None
    while board.ply > start:
        board.pop()
    return 0.5 if winner is None else float(winner == seat)


def greeting(level: Level, games: Sequence[str], game: Game | None) -> str:
    hello = f"Level {level} bot here."
    if game is None or game.result is not None:
        return f"{hello} Start a game to play: {' or '.join(games)}."
    return f"{hello} Our game goes on." if game.moves else hello


def closing_words(game: Game) -> str:
    """How a finished game ended, as home would tell it to away."""
    assert game.result is not None
    names = {"home": ("I", "you"), "away": ("you", "I"), None: (None, None)}
    how = results.describe(game.result.reason, *names[game.result.winner])
    how = how.replace("I's", "my").replace("you's", "your")
    return f"{how[0].upper()}{how[1:]}. Thanks for the game."
