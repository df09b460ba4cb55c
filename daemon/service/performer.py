"""Answers a station's questions from the archive, the keys, the calendar and chance."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import cast

from teled.daemon.core import effects
from teled.daemon.core.effects import AnyEffect, Effect, ResultT
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.keys import Keys


def today() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True, slots=True)
class Performer:
    """An `Ask`. It blocks while the disk syncs, since the station cannot go on before that."""

    archive: Archive
    keys: Keys
    entropy: Callable[[int], bytes]
    date: Callable[[], str] = today

    def __call__(self, question: Effect[ResultT], /) -> ResultT:
        return cast(ResultT, self._answer(cast(AnyEffect, question)))

    def _answer(self, question: AnyEffect) -> object:
        match question:
            case effects.Append(game_id, entry):
                return self.archive.append(game_id, entry)
            case effects.Create(journal):
                return self.archive.create(journal)
            case effects.Discard(game_id):
                self.archive.discard(game_id)
                return None
            case effects.LoadGame(game_id):
                return self.archive.game(game_id)
            case effects.LoadLatest(peer):
                return self.archive.latest(peer)
            case effects.ProveKey(peer_key, challenge):
                return self.keys.prove_key(peer_key, challenge)
            case effects.ProveSecret(challenge):
                return self.keys.prove_secret(challenge)
            case effects.Entropy(size):
                return self.entropy(size)
            case effects.Date():
                return self.date()
