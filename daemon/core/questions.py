"""What a station asks of its shell. The answers are inputs, so a recording can repeat them."""

from typing import Generic, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from teled.daemon.core.entries import Entry, Journal

AnswerT = TypeVar("AnswerT")


class Question(Struct, Generic[AnswerT], frozen=True, tag=True):
    """Something that needs a disk, a secret, the date or chance."""


class Ask(Protocol):
    """The shell's side: it answers before the station goes on."""

    def __call__(self, question: Question[AnswerT], /) -> AnswerT: ...


class Entropy(Question[bytes], frozen=True):
    """Unpredictable bytes."""

    size: int


class Date(Question[str], frozen=True):
    """The time of day, in ISO 8601."""


class ProveKey(Question[bytes], frozen=True):
    """Sign with the key that this station shares with that one. Empty if there can be none."""

    peer_key: bytes
    challenge: bytes


class ProveSecret(Question[bytes], frozen=True):
    """Sign with the configured secret."""

    challenge: bytes


class Create(Question[str | None], frozen=True):
    """Durably begin a journal. The answer is why that failed, or None."""

    journal: Journal


class Append(Question[str | None], frozen=True):
    """Durably add to a journal. The answer is why that failed, or None."""

    id: str
    entry: Entry


class Discard(Question[None], frozen=True):
    """Remove the journal of a proposal that came to nothing."""

    id: str


class LoadGame(Question[Journal | None], frozen=True):
    """One agreed game."""

    id: str


class LoadLatest(Question[tuple[Journal | None, Journal | None] | str], frozen=True):
    """The last agreed game with a peer and any later proposal, or why the disk cannot say."""

    peer: str


AnyQuestion: TypeAlias = (
    Entropy | Date | ProveKey | ProveSecret | Create | Append | Discard | LoadGame | LoadLatest
)
