"""What a station has its shell do. Each result is an input, so a recording can repeat it."""

from typing import Generic, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from teled.daemon.core.game.facts import Fact, Journal

ResultT = TypeVar("ResultT")


class Effect(Struct, Generic[ResultT], frozen=True, tag=True):
    """Something that needs a disk, a secret, the date or chance."""


class Perform(Protocol):
    """The shell's side: it gives the result before the station goes on."""

    def __call__(self, effect: Effect[ResultT], /) -> ResultT: ...


class Entropy(Effect[bytes], frozen=True):
    """Unpredictable bytes."""

    size: int


class Date(Effect[str], frozen=True):
    """The time of day, in ISO 8601."""


class ProveKey(Effect[bytes], frozen=True):
    """Sign with the key that this station shares with that one. Empty if there can be none."""

    peer_key: bytes
    challenge: bytes


class ProveSecret(Effect[bytes], frozen=True):
    """Sign with the configured secret."""

    challenge: bytes


class Create(Effect[str | None], frozen=True):
    """Durably begin a journal. The result is why that failed, or None."""

    journal: Journal


class Append(Effect[str | None], frozen=True):
    """Durably add to a journal. The result is why that failed, or None."""

    id: str
    entry: Fact


class Discard(Effect[None], frozen=True):
    """Remove the journal of a proposal that came to nothing."""

    id: str


class LoadGame(Effect[Journal | None], frozen=True):
    """One agreed game."""

    id: str


class LoadLatest(Effect[tuple[Journal | None, Journal | None] | str], frozen=True):
    """The last agreed game with a peer and any later proposal, or why the disk cannot say."""

    peer: str


AnyEffect: TypeAlias = (
    Entropy | Date | ProveKey | ProveSecret | Create | Append | Discard | LoadGame | LoadLatest
)
