"""The computer in D-Pente and Swap2: it sets up an even board, and picks the better colour."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from operator import itemgetter
from random import Random
from typing import Any

from teled.games.pente import notation
from teled.games.pente.grid import SIZE, Point, point_at
from teled.games.pente.moves import Move, Opening, points_of
from teled.games.pente.players import search
from teled.games.pente.players.proof import Variation
from teled.games.pente.rules import Board
from teled.games.pente.swap import SwapBoard
from teled.games.protocol import Player

# By their number of stones. X won 18 to 21 of 40 games from each, with level 2 on both sides.
EVEN_OPENINGS = {
    3: ("K10 J11 M7", "K10 K11 J9", "K10 L11 N8", "K10 L9 N6"),
    4: ("K10 J11 N9 K12", "K10 M12 M9 L10", "K10 M9 H6 M8", "K10 M10 H11 K12"),
}


@dataclass(frozen=True, slots=True)
class OpeningPlayer:
    """Makes the moves that settle the colours, and leaves single stones to `player`."""

    player: Player[Point]
    seed: int

    def choose(self, board: Any, /) -> Move:
        if not isinstance(board, SwapBoard):
            return self.player.choose(board)
        if board.choice:
            return self.player.choose(board.stones)
        if board.ply == 0:
            return _even_opening(board.variant.opening_stones, Random(self.seed))
        (choice, points), _ = max(_scored_choices(board, ()), key=itemgetter(1))
        return Opening(choice, (self.player.choose(board.stones),) if points else ())


def appraise(board: Board | SwapBoard, without: Collection[Any]) -> tuple[Move, float] | None:
    """As `search.appraise`, in any variant."""
    if isinstance(board, Board):
        return search.appraise(board, without)
    if board.choice:
        return search.appraise(board.stones, without)
    if board.ply == 0:
        return None if without else (_even_opening(board.variant.opening_stones, Random(0)), 0.0)
    return max(_scored_choices(board, without), key=itemgetter(1), default=None)


def on_stones(
    prove: Callable[[Board], Variation | None],
) -> Callable[[Board | SwapBoard], Variation | None]:
    """A prover for any variant. Nothing is forced while a player may still change colours."""

    def prove_any(board: Board | SwapBoard) -> Variation | None:
        if isinstance(board, Board):
            return prove(board)
        return prove(board.stones) if board.choice else None

    return prove_any


def _scored_choices(board: SwapBoard, without: Collection[Any]) -> list[tuple[Opening, float]]:
    """The colour that moves next, with its best stone, and the other colour."""
    point, score = search.appraise(board.stones, ()) or (board.stones.legal_moves()[0], -1.0)
    scored = [
        (Opening(choice, (point,)), score) if stones else (Opening(choice, ()), -score)
        for choice, stones in board.forms().items()
        if choice
    ]
    return [(move, score) for move, score in scored if move not in without]


def _even_opening(stones: int, chance: Random) -> Opening:
    """One from the table, turned or mirrored in any of eight ways."""
    opening = notation.parse(chance.choice(EVEN_OPENINGS[stones]))
    places = [divmod(point, SIZE) for point in points_of(opening)]
    for _ in range(chance.randrange(4)):
        places = [(column, SIZE - 1 - row) for row, column in places]
    if chance.random() < 0.5:
        places = [(column, row) for row, column in places]
    return Opening(None, tuple(point_at(column, row) for row, column in places))
