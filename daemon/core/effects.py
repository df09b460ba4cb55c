"""What a station has its shell do. Each result is an input, so a recording can repeat it."""

from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from teled.daemon.table.facts import Fact, Journal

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


class ProveSecret(Effect[tuple[bytes, ...]], frozen=True):
    """Sign with each Unicode spelling of the configured secret, the normal form C first."""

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


class CheckCaller(Effect[str | None], frozen=True):
    """Whether a caller may come in, or start another game. The result is why not, or None."""

    origin: str | None
    station: str | None  # None until the caller has proved who it is


class CheckBlocked(Effect[bool], frozen=True):
    """Whether this origin is on the block list. Unlike CheckCaller, this counts no call."""

    origin: str


class LoadGreeting(Effect[bytes | None], frozen=True):
    """The Greeting message with this digest, if this station has met its sender."""

    digest: bytes


class KeepGreeting(Effect[None], frozen=True):
    """Remember a proved peer's Greeting message."""

    greeting: bytes


class KeptChat(Struct, frozen=True):
    """Where the chat with one peer stood when a call ended. Counts are of bytes."""

    unsent: str = ""  # home's text that the peer has not acknowledged
    sent_stream: bytes = b""
    sent_count: int = 0  # before `unsent`
    read_stream: bytes = b""
    read_count: int = 0


class LoadChat(Effect[KeptChat | None], frozen=True):
    """What the last call with a peer left of the chat."""

    peer: str


class KeepChat(Effect[None], frozen=True):
    """Remember that until the next call with the peer."""

    peer: str
    chat: KeptChat
