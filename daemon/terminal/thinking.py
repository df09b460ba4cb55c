"""Answers the screen's questions. Each takes up to a second, so call this in a worker thread."""

from teled.daemon.screen.advice import AssessmentWanted, MoveWanted
from teled.games import analysis
from teled.games.assessment import Assessment
from teled.games.boards import best_move
from teled.games.protocol import GameError

SEED = 0


def answer(question: MoveWanted | AssessmentWanted) -> str | tuple[Assessment, ...]:
    if isinstance(question, MoveWanted):
        try:
            return best_move(question.game, question.level, SEED)
        except GameError:
            return ""
    try:
        assessment = next(analysis.assessments(question.game, question.known))
    except GameError:
        assessment = Assessment(None, None)
    return assessment, *question.known
