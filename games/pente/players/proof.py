"""Proves forced wins. Guesses choose which attacks to try, but no defence is ever left out.

Where the defender is about to lose, the defences are the moves that stop that. Anywhere else they
are all the empty points. A win that is not found within the budget is simply not claimed.

Plain Pente is played out on the search's fast `Position`. The other variants are played out on
the real board, which is so much slower that only runs of immediate threats are followed.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeAlias

from teled.games.pente.grid import POINTS, Point
from teled.games.pente.players import tactics
from teled.games.pente.players.position import PAIRS_TO_WIN, Position, hottest
from teled.games.pente.players.shapes import CAPTURE, CAPTURE_THREAT, FOUR, OPEN_FOUR
from teled.games.pente.rules import Board
from teled.games.players import OutOfNodes

Variation: TypeAlias = tuple[Point, ...]

NODES = 40_000
MOST_MOVES = 7  # of the winner's
QUIET_ATTACKS = 8  # the moves tried in a position, besides fours and captures
MOST_PARRIES = 12  # on the real board, a threat with more answers than this is not followed
FEWEST_STONES = 5  # with fewer nothing is forced, and the rules of the opening may still apply


def win(board: Board, nodes: int = NODES) -> Variation | None:
    """The shortest win found for the player to move, against the longest defence."""
    return _deepened(board, _Prover(board, nodes).win)


def loss(board: Board, nodes: int = NODES) -> Variation | None:
    """The longest defence of the player to move, if every move is proved to lose."""
    return _deepened(board, _Prover(board, nodes).loss)


def _deepened(board: Board, prove: Callable[[int, bool], Variation | None]) -> Variation | None:
    if len(POINTS) - board.cells.count(0) < FEWEST_STONES:
        return None
    try:
        return next(filter(None, (prove(moves, True) for moves in range(1, MOST_MOVES + 1))), None)
    except OutOfNodes:
        return None


def _forcing_points(position: Position, *, near_goal: bool) -> list[Point]:
    kinds = (OPEN_FOUR, FOUR, CAPTURE, CAPTURE_THREAT) if near_goal else (OPEN_FOUR, FOUR, CAPTURE)
    return [point for kind in kinds for point in position.points(position.seat, kind)]


class _PlainTree:
    nodes_a_move = 1

    def __init__(self, board: Board) -> None:
        self._path = [Position.of(board)]

    def push(self, point: Point | None) -> None:
        """None is a pass."""
        now = self._path[-1]
        if point is None:
            own, other = now.other_pairs, now.own_pairs
            self._path.append(replace(now, seat=1 - now.seat, own_pairs=own, other_pairs=other))
        else:
            self._path.append(now.play(point))

    def pop(self) -> None:
        self._path.pop()

    def key(self) -> object:
        now = self._path[-1]
        return now.key, now.seat, now.own_pairs, now.other_pairs

    def finish(self) -> Variation | None:
        now = self._path[-1]
        return tuple(now.winning_points(now.seat)[:1]) or None

    def parries(self) -> list[Point]:
        """Only a stone on the winning point, or a capture, can stop a win."""
        now = self._path[-1]
        threats = now.winning_points(1 - now.seat)
        return threats and threats + now.points(now.seat, CAPTURE)

    def attacks(self, quiet: bool) -> list[Point]:
        now = self._path[-1]
        if parries := self.parries():
            return parries
        forcing = _forcing_points(now, near_goal=now.own_pairs >= PAIRS_TO_WIN - 2)
        return forcing + hottest(now.heat(), QUIET_ATTACKS) if quiet else forcing

    def empty_points(self) -> list[Point]:
        """The likeliest moves first."""
        return hottest(self._path[-1].heat(), len(POINTS))


class _RulesTree:
    def __init__(self, board: Board) -> None:
        self._board = board
        self.nodes_a_move = 800 if board.variant.boat else 400  # by the time that one takes
        self.push, self.pop, self.key = board.push, board.pop, board.digest

    def finish(self) -> Variation | None:
        """In Poof and Boat, the opponent's own move may have lost the game."""
        board = self._board
        if board.outcome:
            return () if board.outcome.winner == board.turn else None
        point = tactics.winning_point(board)
        return None if point is None else (point,)

    def parries(self) -> list[Point]:
        """Every move that does not lose at once, or the likeliest if they all do."""
        if self._board.outcome:
            return []
        points = hottest(Position.of(self._board).heat(), len(POINTS))
        safe = list(islice(tactics.safe_points(self._board, points), MOST_PARRIES + 1))
        return [] if len(safe) > MOST_PARRIES else safe or points[:1]

    def attacks(self, quiet: bool) -> list[Point]:
        if self._board.outcome:
            return []
        now = Position.of(self._board)
        return _forcing_points(now, near_goal=True) + hottest(now.heat(), QUIET_ATTACKS // 2)


class _Prover:
    """`moves` is how many the winner may make. Without `quiet`, each must threaten to win."""

    def __init__(self, board: Board, nodes: int) -> None:
        self._tree = _PlainTree(board) if board.variant.captures_plainly else _RulesTree(board)
        self._nodes = nodes
        self._wins: dict[object, Variation | None] = {}
        self._favourites: dict[int, Point] = {}  # by `moves`: the attack that last worked

    def win(self, moves: int, quiet: bool) -> Variation | None:
        if (line := self._tree.finish()) is not None or moves == 1:
            return line
        quiet = quiet and moves > 2
        key = self._tree.key(), moves, quiet
        if key not in self._wins:
            self._wins[key] = self._attack(moves, quiet)
        return self._wins[key]

    def loss(self, moves: int, quiet: bool) -> Variation | None:
        tree = self._tree
        if tree.finish() is not None:
            return None
        if parries := tree.parries():
            return self._longest(parries, partial(self._soonest, 1, moves, quiet))
        if not quiet or not isinstance(tree, _PlainTree):
            return None
        # Trying every point is dear, so it is done only where a pass would lose to fours.
        tree.push(None)
        threat = self._soonest(2, moves, False)
        tree.pop()
        if threat is None:
            return None
        least = (len(threat) + 1) // 2
        return self._longest(
            tree.empty_points(), lambda: self.win(least, False) or self._soonest(least, moves, True)
        )

    def _attack(self, moves: int, quiet: bool) -> Variation | None:
        favourite = self._favourites.get(moves)
        for point in sorted(dict.fromkeys(self._tree.attacks(quiet)), key=lambda p: p != favourite):
            if line := self._after(point, partial(self.loss, moves - 1, quiet)):
                self._favourites[moves] = point
                return line
        return None

    def _soonest(self, least: int, most: int, quiet: bool) -> Variation | None:
        for moves in range(least, most + 1):
            if (line := self.win(moves, quiet)) is not None:
                return line
        return None

    def _longest(
        self, defences: list[Point], refute: Callable[[], Variation | None]
    ) -> Variation | None:
        """None if any of the defences holds."""
        lines = []
        for point in dict.fromkeys(defences):
            if (line := self._after(point, refute)) is None:
                return None
            lines.append(line)
        return max(lines, key=len, default=None)

    def _after(self, point: Point, prove: Callable[[], Variation | None]) -> Variation | None:
        self._nodes -= self._tree.nodes_a_move
        if self._nodes < 0:
            raise OutOfNodes
        self._tree.push(point)
        try:
            line = prove()
        finally:
            self._tree.pop()
        return None if line is None else (point, *line)
