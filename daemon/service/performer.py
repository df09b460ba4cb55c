"""Performs a station's effects with the archive, the keys, the calendar and chance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

from teled.daemon.core import effects
from teled.daemon.core.effects import Effect, ResultT
from teled.daemon.seats.guest.effects import CheckSecret, SignIn
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.guests import Guests
from teled.daemon.service.storage.keys import Keys
from teled.daemon.service.storage.peers import Peers


def today() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _admit_all(origin: str | None, station: str | None) -> str | None:
    return None


def _block_none(origin: str) -> bool:
    return False


@dataclass(frozen=True, slots=True)
class Performer:
    """A `Perform`. It blocks while the disk syncs, since the station cannot go on before that."""

    archive: Archive
    keys: Keys
    entropy: Callable[[int], bytes]
    date: Callable[[], str] = today
    peers: Peers = field(default_factory=Peers)
    check_caller: Callable[[str | None, str | None], str | None] = _admit_all
    guests: Guests = field(default_factory=Guests)
    is_blocked: Callable[[str], bool] = _block_none

    def __call__(self, effect: Effect[ResultT], /) -> ResultT:
        fields = (getattr(effect, name) for name in effect.__struct_fields__)
        return cast(ResultT, self._performers()[type(effect)](*fields))

    def _performers(self) -> dict[type, Callable[..., Any]]:
        """What performs each effect. It is given the effect's fields, in order."""
        return {
            effects.Append: self.archive.append,
            effects.Create: self.archive.create,
            effects.Discard: self.archive.discard,
            effects.LoadGame: self.archive.game,
            effects.LoadLatest: self.archive.latest,
            effects.ProveKey: self.keys.prove_key,
            effects.ProveSecret: self.keys.prove_secret,
            effects.Entropy: self.entropy,
            effects.Date: self.date,
            effects.CheckCaller: self.check_caller,
            effects.CheckBlocked: self.is_blocked,
            effects.LoadGreeting: self.peers.greeting,
            effects.KeepGreeting: self.peers.keep_greeting,
            effects.LoadChat: self.peers.chat,
            effects.KeepChat: self.peers.keep_chat,
            SignIn: self.guests.sign_in,
            CheckSecret: partial(self.guests.check_secret, self.keys.is_secret),
        }
