"""What the screen asks of the computer, and the answers so far. The shell does the thinking."""

from dataclasses import dataclass
from typing import Any

from teled.daemon.screen.views import ShownGame
from teled.games.assessment import Assessment
from teled.games.players import LEVELS, Level

REMEMBERED = 1000  # answers


@dataclass(frozen=True, slots=True)
class MoveWanted:
    """The answer is the computer's move at the end of the game, or "" if it has none."""

    game: ShownGame
    level: Level


@dataclass(frozen=True, slots=True)
class AssessmentWanted:
    """The answer is `known`, with the assessment of the position before them put in front."""

    game: ShownGame
    known: tuple[Assessment, ...]


class Adviser:
    def __init__(self) -> None:
        self.wanted: MoveWanted | AssessmentWanted | None = None  # the latest unanswered question
        self._answers: dict[object, Any] = {}

    def choice(self, position: ShownGame, level: Level = LEVELS[-1]) -> str | None:
        """None until `learn` has been told it."""
        question = MoveWanted(position, level)
        move: str | None = self._answers.get(_key(question))
        if move is None:
            self.wanted = question
        return move

    def assessments(self, game: ShownGame) -> list[Assessment | None]:
        """By ply, with None for each position that is not yet judged."""
        known = self._answers.get(_key(AssessmentWanted(game, ())), ())
        if missing := len(game.moves) + 1 - len(known):
            self.wanted = AssessmentWanted(game, known)
        return [*[None] * missing, *known]

    def learn(self, question: MoveWanted | AssessmentWanted, answer: object) -> None:
        if len(self._answers) >= REMEMBERED:
            self._answers.clear()
        self._answers[_key(question)] = answer
        if self.wanted == question:
            self.wanted = None


def _key(question: MoveWanted | AssessmentWanted) -> object:
    game, level = question.game, question.level if isinstance(question, MoveWanted) else None
    return level, game.game, game.start, tuple(game.options.items()), game.moves
