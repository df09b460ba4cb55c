"""Measures how early the analysis shows the win in real Pente games, and what it costs."""

import argparse
import csv
import time
from collections import Counter
from pathlib import Path
from random import Random

from teled.daemon.screen.views import ShownGame
from teled.games.analysis import assessments
from teled.games.assessment import Forced
from teled.games.pente import GAME

PLIES_BEFORE_THE_END = (3, 5, 7, 9)


def is_won_by_the_rules(moves: tuple[str, ...], forced: Forced) -> bool:
    board = GAME.board()
    for move in moves + forced.line:
        board.push(GAME.parse(move))
    return board.outcome is not None and board.outcome.winner == forced.winner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a TSV file with result, ending and moves")
    parser.add_argument("--games", type=int, default=100, help="how many to sample; default 100")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with options.table.open(newline="") as file:
        rows = [
            row for row in csv.DictReader(file, delimiter="\t") if row["ending"] != "unfinished"
        ]

    counts: Counter[object] = Counter()
    costs = []
    for row in Random(options.seed).sample(rows, options.games):
        moves, winner = tuple(row["moves"].split()), int(row["result"] == "0-1")
        start = time.process_time()
        backwards = list(assessments(ShownGame(GAME.name, "", {}, moves, ("", ""))))
        costs.append((time.process_time() - start, len(moves)))
        for left, assessment in enumerate(backwards):
            counts[assessment.mark] += 1
            if left and assessment.forced:
                counts[left] += assessment.forced.winner == winner
                counts["lines"] += 1
                counts["wrong"] += not is_won_by_the_rules(moves[:-left], assessment.forced)

    for left in PLIES_BEFORE_THE_END:
        print(f"win shown {left} plies before the end: {counts[left]} of {options.games} games")
    print(f"lines shown: {counts['lines']}, of which the rules refuse {counts['wrong']}")
    print("marks:", *(f"{counts[mark]} {mark}" for mark in ("mistake", "loses", "misses_win")))
    seconds, plies = map(sum, zip(*costs, strict=True))
    print(f"processor time: {seconds / plies:.2f} s a ply, over {plies} plies")
    print("slowest game: {:.1f} s for {} plies".format(*max(costs)))


if __name__ == "__main__":
    main()
