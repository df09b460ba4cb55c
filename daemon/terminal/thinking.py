"""Answers the screen's questions. Each takes up to a second, so call this in a worker thread."""

from teled.daemon.screen.advice import MoveWanted, VerdictWanted
from teled.games import analysis
from teled.games.boards import best_move
from teled.games.protocol import GameError
from teled.games.verdict import Verdict

SEED = 0


def answer(question: MoveWanted | VerdictWanted) -> str | tuple[Verdict, ...]:
    if isinstance(question, MoveWanted):
        try:
            return best_move(question.game, question.level, SEED)
        except GameError:
            return ""
    try:
        verdict = next(analysis.verdicts(question.game, question.known))
    except GameError:
        verdict = Verdict(None, None)
    return verdict, *question.known
