"""Above level 1: alpha-beta search over moves and shots.

A free rotation multiplies the turns by fifty, so the search leaves it out, except to aim a shot,
to parry one, and to improve on the best move that it has found.
"""

from collections.abc import Collection, Iterator
from itertools import islice
from math import tanh
from random import Random

from teled.games.laser_chess.position import Position
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import Fire, Move, Turn, parts
from teled.games.players import BEST_ESTIMATE, SEEN_WIN, Effort, OutOfNodes

EFFORTS = {
    1: Effort(nodes=0, noise=0, lapses=1),
    1.2: Effort(nodes=4000, noise=40, lapses=0.76),
    1.4: Effort(nodes=4000, noise=40, lapses=0.48),
    1.6: Effort(nodes=4000, noise=40, lapses=0.28),
    1.8: Effort(nodes=4000, noise=40, lapses=0.13),
    2: Effort(nodes=4000, noise=40),
    2.3: Effort(nodes=12_000, noise=25),
    2.7: Effort(nodes=36_000, noise=15),
    3: Effort(nodes=110_000, noise=6),
}
ANALYSIS_NODES = 20_000
CLEAR_LEAD = 700  # hundredths of a pawn that an analysis scores as about 0.75

WIN = 100_000
DECIDED = WIN - 1000  # beyond this a score counts the plies to the end
DRAW = -30  # to the player choosing, who would rather play on
DEEPEST = 12  # plies
EXCHANGE_DEPTH = -4  # plies past the horizon
DELTA_MARGIN = 60  # past the horizon, skip a capture whose gain plus this would not reach alpha
FEW_WAYS_OUT = 4
# A node of the budget is the time that one beam takes to trace.
NODES_A_VISIT = 2
NODES_A_LISTING = 6


def choose(board: Board, chance: Random, effort: Effort) -> Turn:
    position = Position.of(board.cells, board.turn)
    if win := position.winning_turn(position.seat):
        return win
    return _Search(board, position, effort.nodes, ()).best(chance, effort.noise)[0]


def appraise(board: Board, without: Collection[Turn]) -> tuple[Turn, float] | None:
    """The best other turn and its score from -1 to 1, or None if there is no other."""
    position = Position.of(board.cells, board.turn)
    if win := position.winning_turn(position.seat):
        return win, SEEN_WIN
    if all(turn in without for turn in board.legal_moves()):
        return None
    turn, score = _Search(board, position, ANALYSIS_NODES, without).best(Random(0), 0)
    most = SEEN_WIN if abs(score) > DECIDED else BEST_ESTIMATE
    return turn, max(-most, min(tanh(score / CLEAR_LEAD), most))


class _Search:
    def __init__(self, board: Board, root: Position, nodes: int, without: Collection[Turn]) -> None:
        self._board, self._root, self._nodes = board, root, nodes
        self._without = without
        self._favourites: dict[tuple[bytes, int], Turn] = {}
        self._killers: dict[int, Turn] = {}  # by ply: the quiet turn that last refuted a line
        self._variants: dict[Move | Fire | None, list[Turn]] = {}
        for turn in board.legal_moves():
            if turn not in without:
                self._variants.setdefault(parts(turn)[0], []).append(turn)

    def best(self, chance: Random, most_noise: int) -> tuple[Turn, int]:
        turns = self._candidates()
        noises = {deed: chance.randint(0, most_noise) for deed in self._variants}
        turns.sort(key=lambda turn: -noises[parts(turn)[0]])
        best, worth = turns[0], self._root.worth
        try:
            for depth in range(1, DEEPEST):
                alpha = -WIN
                for turn in [best, *(turn for turn in turns if turn != best)]:
                    noise = noises[parts(turn)[0]]
                    if (score := self._try(turn, depth, alpha, noise)) > alpha:
                        alpha, best, worth = score, turn, score
                deed = parts(best)[0]
                for turn in self._variants[deed]:
                    if (score := self._try(turn, depth, alpha, noises[deed])) > alpha:
                        alpha, best, worth = score, turn, score
                if abs(alpha) > DECIDED:
                    break
        except OutOfNodes:
            pass
        return best, worth

    def _candidates(self) -> list[Turn]:
        """Turns that do not lose at once, or any one turn if all of them do."""
        turns = [variants[0] for variants in self._variants.values()]
        turns += [
            turn for _, turn in self._root.gains() if len(turn) > 1 and turn not in self._without
        ]
        safe = [turn for turn in turns if self._is_safe(turn)]
        if len(safe) < FEW_WAYS_OUT or self._root.winning_turn(1 - self._root.seat):
            for bare, *variants in self._variants.values():
                if bare not in safe:
                    safe += islice(filter(self._is_safe, variants), 1)
        return safe or [max(turns, key=lambda turn: self._ending(turn) is None)]

    def _is_safe(self, turn: Turn) -> bool:
        self._nodes -= NODES_A_LISTING
        if (score := self._ending(turn)) is not None:
            return score > -DECIDED
        return not self._root.play(turn).winning_turn(1 - self._root.seat)

    def _ending(self, turn: Turn) -> int | None:
        """The score of a turn that ends the game, which here cannot be a win."""
        self._board.push(turn)
        outcome = self._board.outcome
        self._board.pop()
        return None if outcome is None else DRAW if outcome.winner is None else -WIN

    def _try(self, turn: Turn, depth: int, alpha: int, noise: int) -> int:
        """A root turn's score with its noise, or something no more than alpha."""
        if (score := self._ending(turn)) is not None:
            return score
        floor = alpha - noise if abs(alpha) < DECIDED else alpha
        score = -self._search(self._root.play(turn), depth - 1, -WIN, -floor, 1)
        return score + noise if abs(score) < DECIDED else score

    def _search(self, position: Position, depth: int, alpha: int, beta: int, ply: int) -> int:
        if self._nodes < 0:
            raise OutOfNodes
        wins = position.winning_turn(position.seat)
        threatened = not wins and depth == 0 and position.winning_turn(1 - position.seat)
        self._nodes -= NODES_A_VISIT + position.traces
        if wins:
            return WIN - ply
        if depth <= 0 and not threatened:
            return self._exchange(position, depth, alpha, beta, ply)

        key, best = (bytes(position.cells), position.seat), -WIN
        for turn in self._ordered(position, self._favourites.get(key), ply):
            child = position.play(turn)
            score = -self._search(child, depth - 1, -beta, -max(alpha, best), ply + 1)
            if score > best:
                best, self._favourites[key] = score, turn
                if best >= beta:
                    self._killers[ply] = turn
                    break
        return best

    def _exchange(self, position: Position, depth: int, alpha: int, beta: int, ply: int) -> int:
        """Quiescence search: keep the static score, or try captures and shots."""
        best = position.worth
        if best >= beta or depth <= EXCHANGE_DEPTH:
            return best
        self._nodes -= NODES_A_LISTING
        for gain, turn in position.gains():
            if position.worth + gain + DELTA_MARGIN <= alpha:
                return max(best, position.worth + gain + DELTA_MARGIN)
            child = position.play(turn)
            best = max(best, -self._search(child, depth - 1, -beta, -max(alpha, best), ply + 1))
            if best >= beta:
                break
        return best

    def _ordered(self, position: Position, favourite: Turn | None, ply: int) -> Iterator[Turn]:
        if favourite is not None:
            yield favourite
        self._nodes -= NODES_A_LISTING
        yield from (turn for _, turn in position.gains() if turn != favourite)
        self._nodes -= 2 * NODES_A_LISTING
        killer = self._killers.get(ply)
        quiet = sorted(position.quiet_turns(), key=lambda turn: turn != killer)
        yield from (turn for turn in quiet if turn != favourite)
