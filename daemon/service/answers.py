"""Answers a station's questions from the archive, the keys, the calendar and chance."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import cast

from teled.daemon.core import questions
from teled.daemon.core.questions import AnswerT, AnyQuestion, Question
from teled.daemon.service.archive import Archive
from teled.daemon.service.keys import Keys


def today() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True, slots=True)
class Answers:
    """An `Ask`. It blocks while the disk syncs, since the station cannot go on before that."""

    archive: Archive
    keys: Keys
    entropy: Callable[[int], bytes]
    date: Callable[[], str] = today

    def __call__(self, question: Question[AnswerT], /) -> AnswerT:
        return cast(AnswerT, self._answer(cast(AnyQuestion, question)))

    def _answer(self, question: AnyQuestion) -> object:
        match question:
            case questions.Append(game_id, entry):
                return self.archive.append(game_id, entry)
            case questions.Create(journal):
                return self.archive.create(journal)
            case questions.Discard(game_id):
                self.archive.discard(game_id)
                return None
            case questions.LoadGame(game_id):
                return self.archive.game(game_id)
            case questions.LoadLatest(peer):
                return self.archive.latest(peer)
            case questions.ProveKey(peer_key, challenge):
                return self.keys.prove_key(peer_key, challenge)
            case questions.ProveSecret(challenge):
                return self.keys.prove_secret(challenge)
            case questions.Entropy(size):
                return self.entropy(size)
            case questions.Date():
                return self.date()
