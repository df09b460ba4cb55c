#!/usr/bin/env python3
"""Play each computer level against the one below, and fail if it scores under 75%.

    python scripts/strength.py --games 20

Each opening is four plies by level 1 and is played from both seats. The same arguments always
give the same scores. Level 3 thinks for a second a move, so expect up to a minute a game.
"""

import argparse
import sys
from dataclasses import dataclass, field
from statistics import mean
from time import process_time
from typing import Any

from teled.games import catalog
from teled.games.protocol import Game, UnknownGame

TARGET = 0.75
OPENING_PLIES = 4


@dataclass
class Match:
    """As the higher level sees it."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    seconds: list[float] = field(default_factory=list)  # of CPU, for each of its moves

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / (self.wins + self.draws + self.losses)


def play(game: Game[Any], level: int, seat: int, seed: int, match: Match) -> None:
    board = game.board()
    opener, lower, higher = (game.player(each, seed) for each in (1, level - 1, level))
    while not (outcome := board.outcome):
        player = opener if board.ply < OPENING_PLIES else higher if board.ply % 2 == seat else lower
        start = process_time()
        move = player.choose(board)
        if player is higher:
            match.seconds.append(process_time() - start)
        board.push(move)
    match.wins += outcome.winner == seat
    match.draws += outcome.winner is None
    match.losses += outcome.winner == 1 - seat


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--game", action="append", help="default: every installed game")
    parser.add_argument("--level", action="append", type=int, choices=(2, 3), help="default: both")
    parser.add_argument("--games", type=int, default=20, help="in each match (default: 20)")
    parser.add_argument("--seed", type=int, default=0, help="of the first opening")
    arguments = parser.parse_args()
    if arguments.games < 1:
        parser.error("--games must be at least 1")
    try:
        games = [catalog.load(name) for name in arguments.game or catalog.names()]
    except UnknownGame as error:
        parser.error(str(error))

    rows = ["| Game | Levels | Won-drawn-lost | Score | CPU a move: mean, most |", "|---" * 5 + "|"]
    missed = False
    for game in games:
        for level in arguments.level or (2, 3):
            match, levels = Match(), f"{level} against {level - 1}"
            for number in range(arguments.games):
                play(game, level, number % 2, arguments.seed + number // 2, match)
                progress = f"game {number + 1} of {arguments.games}, {match.score:.0%}"
                print(f"{game.title}, {levels}: {progress}", file=sys.stderr)
            missed |= match.score < TARGET
            seconds = match.seconds or [0.0]
            rows.append(
                f"| {game.title} | {levels} | {match.wins}-{match.draws}-{match.losses}"
                f" | {match.score:.0%} | {mean(seconds):.2f} s, {max(seconds):.2f} s |"
            )
    print("\n".join(rows))
    if missed:
        print(f"a level scored under {TARGET:.0%}", file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
