#!/usr/bin/env python3
"""Fit the Pente player's weights to real games, and print them as games/pente/players/weights.py.

    pip install -e '.[tune]'
    python scripts/tune_pente.py pente-games.tsv > weights.py && mv weights.py games/pente/players/

The file has a header and a game a line, with the tab-separated columns `result` (1-0 or 0-1)
and `moves`. A tenth of the games is held out, and the fit is reported on those.
"""

import argparse
import csv
import sys
from collections.abc import Iterator
from functools import cache
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from teled.games.pente import GAME, SIZE
from teled.games.pente.players.shapes import (
    ASSETS,
    FIVE,
    LINES,
    TACTICS,
    WINDOW,
    as_seen_by_opponent,
    both_ways,
)

Array = np.ndarray[Any, Any]

HELD_OUT = 10  # one game in this many
HOPELESS_PLIES = 6  # the loser's moves this near the end teach nothing
EPOCHS = 4
BATCH = 256
LEARNING_RATE = 0.02
SHRINKAGE = 30.0  # pulls the worth of a rare shape towards nothing
WORTH_UNITS = 100  # to a logit
URGE_UNITS = 40  # to a logit

HEADER = '''"""The Pente player's weights, written by scripts/tune_pente.py.

They were fitted to games that pente.org's users played in 2006-2014, as collected by Bruce
Cropley in github.com/cropleyb/pentai (MIT licence).
"""

# fmt: off'''

_GETTERS = [itemgetter(*line) for line in LINES]
_SHAPES = [both_ways(shapes) for shapes in ASSETS.values()]
_FIVES = [shape.replace("*", ".") for shape in both_ways(TACTICS[FIVE])]
_ATTACKED = list(ASSETS).index("pair under attack")
_WINDOWS = np.array([line[i : i + WINDOW] for line in LINES for i in range(len(line) - WINDOW + 1)])


class Sample(NamedTuple):
    """A position in which nobody threatens to win at once, as the player to move sees it."""

    held_out: bool
    cells: bytes  # 1 is the mover's stone
    features: Array
    won: bool
    move: int | None  # None if it is not worth copying


@cache
def line_counts(line: tuple[int, ...]) -> bytes:
    """For the mover and then the opponent: each asset's count, and whether a five threatens."""
    text = "".join(".XO"[cell] for cell in line)
    return bytes(
        sum(view.startswith(shape, at) for shape in shapes if shape in view for at in range(SIZE))
        for view in (text, as_seen_by_opponent(text))
        for shapes in (*_SHAPES, _FIVES)
    )


def features(cells: bytes, pairs: tuple[int, int]) -> Array | None:
    counts = b"".join([line_counts(getter(cells)) for getter in _GETTERS])
    sides = np.frombuffer(counts, np.uint8).reshape(len(LINES), 2, -1).sum(axis=0)
    row = [1]
    for side in (0, 1):
        if sides[side, -1] or (pairs[side] == 4 and sides[1 - side, _ATTACKED]):
            return None
        row += [*sides[side, :-1], *(pairs[side] == n for n in (1, 2, 3, 4))]
    return np.array(row, np.float32)


def samples(path: Path) -> Iterator[Sample]:
    swap = bytes.maketrans(b"\1\2", b"\2\1")
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, game in enumerate(csv.DictReader(file, delimiter="\t")):
            if number % 1000 == 0:
                print(f"reading game {number}", file=sys.stderr)
            board, moves = GAME.board(), [GAME.parse(move) for move in game["moves"].split()]
            for ply, move in enumerate(moves):
                seat = ply % 2
                cells = bytes(board.cells.translate(swap) if seat else board.cells)
                row = features(cells, (board.captures[seat], board.captures[1 - seat]))
                won = game["result"] == ("1-0", "0-1")[seat]
                # Most of the games were played by the tournament rule, which binds ply 2.
                copy = ply != 2 and (won or len(moves) - ply > HOPELESS_PLIES)
                if ply and row is not None:
                    yield Sample(number % HELD_OUT == 0, cells, row, won, move if copy else None)
                board.push(move)


def fit_worth(train: list[Sample], test: list[Sample]) -> Array:
    """Logistic regression of the result on the features, by Newton's method."""
    x = np.array([sample.features for sample in train], np.float64)
    y = np.array([sample.won for sample in train])
    worth = np.zeros(x.shape[1])
    for _ in range(8):
        p = 1 / (1 + np.exp(-x @ worth))
        curvature = (x.T * (p * (1 - p))) @ x + SHRINKAGE * np.eye(len(worth))
        worth += np.linalg.solve(curvature, x.T @ (y - p) - SHRINKAGE * worth)
    right = np.mean([(sample.features @ worth > 0) == sample.won for sample in test])
    print(f"names the winner in {right:.1%} of {len(test)} held-out positions", file=sys.stderr)
    return worth


def urge_slots() -> tuple[list[str], Array]:
    """Each window with one empty point marked, and [window in base 3, point] -> which of them."""
    names = {"": 0}  # stands for a point that is taken
    slots = np.zeros((3**WINDOW, WINDOW), np.int64)
    for code, window in enumerate(map("".join, product(".XO", repeat=WINDOW))):
        for at in range(WINDOW):
            if code and window[at] == ".":
                marked = f"{window[:at]}*{window[at + 1 :]}"
                slots[code, at] = names.setdefault(min(marked, marked[::-1]), len(names))
    return list(names), slots


def predict(batch: list[Sample], urge: Array, slots: Array) -> tuple[Array, Array, Array]:
    """Each point's probability of being played, and which weights went into which points."""
    cells = np.frombuffer(b"".join(sample.cells for sample in batch), np.uint8)
    cells = cells.reshape(len(batch), -1)
    codes = np.zeros((len(batch), len(_WINDOWS)), np.int16)
    for at in range(WINDOW):
        codes = codes * 3 + cells[:, _WINDOWS[:, at]]
    rows, windows = np.nonzero(codes)
    used = slots[codes[rows, windows]].ravel()
    points = (_WINDOWS[windows] + rows[:, None] * cells.shape[1]).ravel()
    logits = np.bincount(points, urge[used], cells.size).reshape(cells.shape)
    odds = np.exp(logits) * (cells == 0)
    return odds / odds.sum(axis=1, keepdims=True), used, points


def fit_urges(train: list[Sample], test: list[Sample]) -> dict[str, float]:
    """Softmax regression of the move played on the windows round each point, by RMSProp."""
    names, slots = urge_slots()
    urge, scale = np.zeros(len(names)), np.full(len(names), 1e-3)
    shuffle = np.random.default_rng(0)
    for epoch in range(EPOCHS):
        for chosen in np.array_split(shuffle.permutation(len(train)), len(train) // BATCH + 1):
            batch = [train[index] for index in chosen]
            error, used, points = predict(batch, urge, slots)
            error[range(len(batch)), [sample.move for sample in batch]] -= 1
            slope = np.bincount(used, error.ravel()[points], len(names)) / BATCH + 2e-5 * urge
            scale = 0.99 * scale + 0.01 * slope**2
            urge -= LEARNING_RATE / 2**epoch * slope / np.sqrt(scale + 1e-7)
        chances = predict(test, urge, slots)[0]
        played = chances[range(len(test)), [sample.move for sample in test]]
        rank = (chances > played[:, None]).sum(axis=1)
        print(
            f"epoch {epoch + 1}: of {len(test)} held-out moves, {np.mean(rank < 1):.1%} are its"
            f" first choice and {np.mean(rank < 10):.1%} in its first ten",
            file=sys.stderr,
        )
    return dict(sorted(zip(names[1:], urge[1:], strict=True)))


def module(worth: Array, urges: dict[str, float]) -> Iterator[str]:
    tempo, *rest = (round(weight * WORTH_UNITS) for weight in worth)
    both = list(zip(rest[: len(rest) // 2], rest[len(rest) // 2 :], strict=True))
    yield HEADER
    yield "# Worth to the player to move, in hundredths of a logit of winning. In each pair the"
    yield "# first is for what that player has, and the second for what the opponent has."
    yield f"TEMPO = {tempo}"
    yield "ASSETS = {"
    yield from (f'    "{name}": {pair},' for name, pair in zip(ASSETS, both, strict=False))
    yield "}"
    yield f"PAIRS_TAKEN = {((0, 0), *both[len(ASSETS) :])}"
    yield ""
    yield "# How much a window draws X to play at the star, in fortieths of a logit."
    yield "URGES = {"
    entries = [f'"{name}": {round(weight * URGE_UNITS):4},' for name, weight in urges.items()]
    yield from ("    " + " ".join(entries[at : at + 6]) for at in range(0, len(entries), 6))
    yield "}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("games", type=Path)
    path = parser.parse_args().games
    try:
        found = list(samples(path))
    except KeyError as column:
        parser.error(f"{path} has no column {column}")
    except (OSError, ValueError) as error:
        parser.error(f"{path}: {error}")
    train, test = ([s for s in found if s.held_out == held] for held in (False, True))
    if not train:
        parser.error(f"{path} holds too few games")
    worth = fit_worth(train, test)
    urges = fit_urges(*([s for s in part if s.move is not None] for part in (train, test)))
    print("\n".join(module(worth, urges)))


if __name__ == "__main__":
    main()
