"""Above level 1: alpha-beta search that goes deepest where the moves are likeliest.

A move uses up depth by how surprising it is (Tsuruoka's realization probability), so a forced
reply is nearly free, and a run of fours and threes is followed far beyond a quiet line.

The search knows only plain Pente. In a variant that captures or wins differently, the move being
chosen and the reply to it are checked by the real rules, and the search estimates the rest.
"""

from collections.abc import Collection, Iterator
from itertools import islice
from math import exp, log, tanh
from random import Random

from teled.games.pente.grid import Point
from teled.games.pente.players import tactics
from teled.games.pente.players.position import HAS, HEAT_A_LOGIT, PAIRS_TO_WIN, Position, hottest
from teled.games.pente.players.shapes import CAPTURE, CAPTURE_THREAT, FIVE, FOUR, OPEN_FOUR
from teled.games.pente.rules import Board
from teled.games.players import BEST_ESTIMATE, SEEN_WIN, Effort, OutOfNodes

EFFORTS = {
    1: Effort(nodes=0, noise=0, lapses=1),
    1.2: Effort(nodes=600, noise=40, lapses=0.76),
    1.4: Effort(nodes=600, noise=40, lapses=0.48),
    1.6: Effort(nodes=600, noise=40, lapses=0.28),
    1.8: Effort(nodes=600, noise=40, lapses=0.13),
    2: Effort(nodes=600, noise=40),
    2.3: Effort(nodes=2500, noise=25),
    2.7: Effort(nodes=10_000, noise=15),
    3: Effort(nodes=42_000, noise=6),
}
ANALYSIS = Effort(nodes=8000, noise=0)

WIN = 100_000
DECIDED = WIN - 1000  # beyond this a score counts the plies to the end

# Depths and costs are in tenths of a logit. The horizon is at depth 0.
COST_A_LOGIT = 10
DEEPENING = 12  # from one iteration to the next
DEEPEST = 600
ONLY_MOVE_DEPTH = 48  # enough to give a score to a move that has no rival
LEAST_COST = 4  # of a move that is all but certain
BEST_COST = 8  # the most that a move costs once it has proved good
FORCED_COST = 2  # of stopping a win
THREAT_COST = 8  # of a four or a capture past the horizon
THREAT_DEPTH = -16  # the depth at which fours and captures are no longer tried
DEFENCE_DEPTH = -8  # down to here an open three must still be answered
LATE_MARGIN = 40  # a move that costs this much more than the depth left is a last resort

# The most moves tried in a position.
ROOT_WIDTH = 24
WIDTH = 14
THREAT_WIDTH = 2
DEFENCE_WIDTH = 3

NODES_A_LISTING = 3  # ranking a position's moves takes as long as visiting this many

_ODDS = [exp(-cooler / HEAT_A_LOGIT) for cooler in range(256)]
_DANGER = [has[FIVE] | has[CAPTURE] for has in HAS]

Choices = list[tuple[Point, int]]  # moves with their costs, the likeliest first


def choose(board: Board, chance: Random, effort: Effort) -> Point:
    if found := _best(board, chance, effort, ()):
        return found[0]
    position, legal = Position.of(board), board.legal_moves()  # every move loses
    threats = position.winning_points(1 - position.seat)
    return threats[0] if threats else max(legal, key=position.heat().__getitem__)


def appraise(board: Board, without: Collection[Point]) -> tuple[Point, float] | None:
    """The best other move and its score from -1 to 1, or None if they all lose at once."""
    if (found := _best(board, Random(0), ANALYSIS, without)) is None:
        return None
    point, score = found
    is_sure = abs(score) == WIN or (abs(score) > DECIDED and board.variant.captures_plainly)
    most = SEEN_WIN if is_sure else BEST_ESTIMATE
    return point, max(-most, min(tanh(score / 200), most))  # from hundredths of a logit


def _best(
    board: Board, chance: Random, effort: Effort, without: Collection[Point]
) -> tuple[Point, int] | None:
    position = Position.of(board)
    plain = board.variant.captures_plainly
    win = (
        next(iter(position.winning_points(position.seat)), None)
        if plain
        else tactics.winning_point(board)
    )
    if win is not None:
        return win, WIN
    heat, legal = position.heat(), [at for at in board.legal_moves() if at not in without]
    chance.shuffle(legal)
    legal.sort(key=heat.__getitem__, reverse=True)
    if plain:
        safe: Iterator[Point] = (
            at for at in legal if not position.play(at).winning_points(1 - position.seat)
        )
    else:
        safe = tactics.safe_points(board, legal)
    if not (points := list(islice(safe, ROOT_WIDTH))):
        return None
    children = {at: position.play(at) if plain else _after(board, at) for at in points}
    noises = {point: chance.randint(0, effort.noise) for point in points}
    return _Search(effort.nodes).best(children, _costed(points, heat), noises)


def _after(board: Board, point: Point) -> Position:
    board.push(point)
    position = Position.of(board)
    board.pop()
    return position


def _costed(points: list[Point], heat: bytes) -> Choices:
    top = heat[points[0]]
    least = LEAST_COST + round(COST_A_LOGIT * log(sum([_ODDS[top - heat[p]] for p in points])))
    return [(p, least + (top - heat[p]) * COST_A_LOGIT // HEAT_A_LOGIT) for p in points]


class _Search:
    def __init__(self, nodes: int) -> None:
        self._nodes = nodes
        self._known: dict[int, tuple[int, int, int, Point]] = {}  # depth, bounds, best move
        self._choices: dict[int, Choices] = {}

    def best(
        self, children: dict[Point, Position], choices: Choices, noises: dict[Point, int]
    ) -> tuple[Point, int]:
        best, worth = choices[0][0], 0
        try:
            for depth in range(DEEPENING, DEEPEST, DEEPENING):
                if len(choices) == 1 and depth > ONLY_MOVE_DEPTH:
                    break
                alpha, leader = -WIN, best
                scores = {}
                for point, cost in sorted(choices, key=lambda choice: choice[0] != leader):
                    noise = noises[point] if abs(alpha) < DECIDED or point == leader else 0
                    child = children[point]
                    score = self._score(child, depth, cost, alpha - noise, WIN, 1, point == leader)
                    scores[point] = score
                    score += noise if abs(score) < DECIDED else 0
                    if score > alpha:
                        alpha, best, worth = score, point, score
                if abs(alpha) > DECIDED:
                    break
                choices = [choice for choice in choices if scores[choice[0]] > -DECIDED]
        except OutOfNodes:
            pass
        return best, worth

    def _score(
        self, child: Position, depth: int, cost: int, alpha: int, beta: int, ply: int, first: bool
    ) -> int:
        """Search one move with a null window, and again in full if it may be the best."""
        if not first:
            score = -self._search(child, depth - cost, -alpha - 1, -alpha, ply)
            if score <= alpha or score > DECIDED or (score >= beta and cost <= BEST_COST):
                return score
        return -self._search(child, depth - min(cost, BEST_COST), -beta, -alpha, ply)

    def _search(self, position: Position, depth: int, alpha: int, beta: int, ply: int) -> int:
        self._nodes -= 1
        if self._nodes < 0:
            raise OutOfNodes
        seat, tally = position.seat, position.tally
        if tally & _DANGER[seat] and position.winning_points(seat):
            return WIN - ply
        if tally & _DANGER[1 - seat] and (threats := position.winning_points(1 - seat)):
            return self._parry(position, set(threats), depth, alpha, beta, ply)
        if depth > 0 or (depth > DEFENCE_DEPTH and tally & HAS[1 - seat][OPEN_FOUR]):
            return self._expand(position, depth, alpha, beta, ply)
        return self._attack(position, depth, alpha, beta, ply)

    def _parry(
        self, position: Position, threats: set[Point], depth: int, alpha: int, beta: int, ply: int
    ) -> int:
        """Only a stone on the winning point, or a capture, can stop a win."""
        points = position.points(position.seat, CAPTURE)
        if len(threats) == 1:
            points += threats
        best = ply + 1 - WIN
        for point in dict.fromkeys(points):
            child = position.play(point)
            score = -self._search(child, depth - FORCED_COST, -beta, -max(alpha, best), ply + 1)
            if score > best:
                best = score
                if best >= beta:
                    break
        return best

    def _attack(self, position: Position, depth: int, alpha: int, beta: int, ply: int) -> int:
        """Quiescence search: keep the static score, or try fours and captures."""
        best, seat = position.worth(), position.seat
        if best >= beta or depth <= THREAT_DEPTH:
            return best
        points = position.points(seat, OPEN_FOUR) or position.points(seat, FOUR)
        points += position.points(seat, CAPTURE)
        if position.own_pairs == PAIRS_TO_WIN - 1:
            points += position.points(seat, CAPTURE_THREAT)
        points = list(dict.fromkeys(points))
        if len(points) > 1:
            self._nodes -= 1
            points.sort(key=position.heat().__getitem__, reverse=True)
        for point in points[:THREAT_WIDTH]:
            child = position.play(point)
            score = -self._search(child, depth - THREAT_COST, -beta, -max(alpha, best), ply + 1)
            if score > best:
                best = score
                if best >= beta:
                    break
        return best

    def _expand(self, position: Position, depth: int, alpha: int, beta: int, ply: int) -> int:
        key = (position.key * 8 + position.own_pairs) * 8 + position.other_pairs
        searched, floor, ceiling, favourite = self._known.get(key, (-DEEPEST, -WIN, WIN, -1))
        if floor >= beta and (searched >= depth or floor > DECIDED):
            return floor
        if ceiling <= alpha and (searched >= depth or ceiling < -DECIDED):
            return ceiling
        choices = self._choices.get(key) or self._list(key, position)
        if not choices:
            return 0  # the board is full
        if favourite >= 0:
            choices = sorted(choices, key=lambda choice: choice[0] != favourite)

        best = -WIN
        for tried, (point, cost) in enumerate(choices):
            if best > -DECIDED and (
                cost > depth + LATE_MARGIN or (depth <= 0 and tried >= DEFENCE_WIDTH)
            ):
                break
            child = position.play(point)
            score = self._score(child, depth, cost, max(alpha, best), beta, ply + 1, not tried)
            if score > best:
                best = score
                if best > alpha:
                    favourite = point
                if best >= beta:
                    break
        floor, ceiling = best if best > alpha else -WIN, best if best < beta else WIN
        self._known[key] = depth, floor, ceiling, favourite
        return best

    def _list(self, key: int, position: Position) -> Choices:
        self._nodes -= NODES_A_LISTING
        heat = position.heat()
        points = hottest(heat, WIDTH)
        choices = self._choices[key] = _costed(points, heat) if points else []
        return choices
