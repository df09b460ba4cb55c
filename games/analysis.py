"""Judges each move of a game: the score, a better move, a mark and any forced win.

A game is judged from its end to its start. The move that was played then has the score of the
position that it led to, with all that was learnt there, and only the other moves are searched.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from teled.games import guard
from teled.games.assessment import Assessment, Forced, MoveMark
from teled.games.boards import ReportedGame, board_of
from teled.games.laser_chess.players import proof as laser_proof
from teled.games.laser_chess.players import search as laser_search
from teled.games.pente.players import proof as pente_proof
from teled.games.pente.players.opening import appraise, on_stones
from teled.games.players import LEVELS, SEEN_WIN
from teled.games.protocol import Board, Game, Seat

# Scores run from -1 to 1, so 0.1 is five points of the chance of winning.
BETTER_BY = 0.1  # a smaller gain is within the search's error
MISTAKE = 0.5
WORTH_PROVING = 0.5
TRIES = 3  # at finding a better move that stands a closer look


class _Engine(NamedTuple):
    """`appraise` gives the best move that is not among those given, and its mover's score."""

    appraise: Callable[[Any, Collection[Any]], tuple[Any, float] | None]
    win: Callable[[Any], Sequence[Any] | None]
    loss: Callable[[Any], Sequence[Any] | None]


_ENGINES = {
    "pente": _Engine(appraise, on_stones(pente_proof.win), on_stones(pente_proof.loss)),
    "laser-chess": _Engine(laser_search.appraise, laser_proof.win, laser_proof.loss),
}


def assessments(game: ReportedGame, known: Sequence[Assessment] = ()) -> Iterator[Assessment]:
    """One for each position, from the last to the first. Raises GameError without the rules.

    To go on from an earlier call, `known` holds its assessments in the order of play.
    """
    rules, board = board_of(game, guard.load)
    engine = _ENGINES.get(rules.name)
    judge = _Judge(rules, board, engine).assessment if engine else None
    played, assessment = None, known[0] if known else None
    for _ in known:
        played = board.pop()
    while True:
        if judge:
            assessment = judge(played, assessment)
        else:
            best = None if board.outcome else rules.player(max(LEVELS), 0).choose(board)
            assessment = Assessment(_written(rules, played), _written(rules, best))
        yield assessment
        if board.ply == 0:
            return
        played = board.pop()


def _written(rules: Game[Any], move: Any) -> str | None:
    return None if move is None else rules.format(move)


def _mark(could_have: float, got: float) -> MoveMark | None:
    """Both scores are the mover's."""
    if got <= -SEEN_WIN < could_have:
        return "loses"
    if got < SEEN_WIN and could_have == 1:
        return "misses_win"
    return "mistake" if could_have - got >= MISTAKE else None


@dataclass(frozen=True, slots=True)
class _Judge:
    """Its own methods speak of scores for the player to move."""

    rules: Game[Any]
    board: Board[Any]
    engine: _Engine

    def assessment(self, played: Any, after: Assessment | None) -> Assessment:
        """`after` is the assessment of the position that `played` led to, if there is one."""
        mover = Seat(self.board.ply % 2)
        sign = -1 if mover else 1
        if outcome := self.board.outcome:
            if outcome.winner is None:
                return Assessment(None, None, 0.0)
            return Assessment(
                None, None, 1.0 - 2 * outcome.winner, forced=Forced(outcome.winner, ())
            )

        move, got, followed = _written(self.rules, played), None, None
        if move and after and after.score is not None:
            got = sign * after.score
            followed = after.forced and replace(after.forced, line=(move, *after.forced.line))
        choice, score = self._best(played, got)
        best, score = self.rules.format(choice), max(-SEEN_WIN, min(score, SEEN_WIN))
        if forced := self._forced(score, followed, may_be_lost=got in (None, -1)):
            best, score = forced.line[0], 1.0 if forced.winner == mover else -1.0
        mark = None
        if got is not None and best != move:
            wins_now = forced and forced.winner == mover and len(forced.line) == 1
            mark = _mark(score, got) or ("misses_win" if wins_now else None)
        return Assessment(move, best, round(sign * score, 2) + 0.0, mark, forced)

    def _best(self, played: Any, got: float | None) -> tuple[Any, float]:
        if got is None:
            return self._any_best()
        best, tried = (played, got), [played]
        while got < SEEN_WIN and len(tried) <= TRIES:
            if (found := self.engine.appraise(self.board, tried)) is None:
                break
            move, score = found
            tried.append(move)
            # No move is marked until the better one has been looked at as closely as it was.
            doubted = _mark(score, got)
            if doubted:
                score = min(score, self._score_after(move, played))
            if score > best[1] + BETTER_BY or score > -SEEN_WIN >= best[1]:
                best = move, score
            if not doubted or _mark(score, got):
                break
        return best

    def _any_best(self) -> tuple[Any, float]:
        found = self.engine.appraise(self.board, ())
        return found or (next(iter(self.board.legal_moves())), -SEEN_WIN)

    def _score_after(self, move: Any, played: Any) -> float:
        """-1 if it is only another spelling of the move that was played."""
        board, mover = self.board, self.board.ply % 2
        board.push(played)
        reached = board.digest()
        board.pop()
        board.push(move)
        if board.digest() == reached:
            score = -1.0
        elif board.outcome:
            score = {mover: SEEN_WIN, None: 0.0}.get(board.outcome.winner, -SEEN_WIN)
        else:
            score = -self._any_best()[1]
        board.pop()
        return score

    def _forced(self, score: float, followed: Forced | None, *, may_be_lost: bool) -> Forced | None:
        """`followed` is the forced win that begins with the move that was played."""
        mover = Seat(self.board.ply % 2)
        proofs = [followed] if followed and followed.winner == mover else []
        if score >= WORTH_PROVING:
            proofs += self._checked(mover, self.engine.win(self.board))
        elif may_be_lost and score <= -WORTH_PROVING:
            proofs += self._checked(Seat(1 - mover), self.engine.loss(self.board))
            if proofs and followed and len(followed.line) >= len(proofs[0].line):
                return followed  # no defence holds out longer than the one that was played
        return min(proofs, key=lambda proof: len(proof.line), default=None)

    def _checked(self, winner: Seat, line: Sequence[Any] | None) -> list[Forced]:
        """The line, if the rules agree that it ends in that win."""
        if not line:
            return []
        for move in line:
            self.board.push(move)
        outcome = self.board.outcome
        for _ in line:
            self.board.pop()
        wins = outcome is not None and outcome.winner == winner
        return [Forced(winner, tuple(map(self.rules.format, line)))] if wins else []
