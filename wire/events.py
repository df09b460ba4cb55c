"""What a link tells its owner."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Established:
    """The peer has heard our nonce, and we have heard its own."""

    peer_nonce: bytes


@dataclass(frozen=True, slots=True)
class Message:
    """One whole message from the peer."""

    data: bytes


@dataclass(frozen=True, slots=True)
class Stream:
    """The next bytes of the peer's stream, cut anywhere."""

    data: bytes


@dataclass(frozen=True, slots=True)
class Delivered:
    """The peer has acknowledged our first `count` messages."""

    count: int


@dataclass(frozen=True, slots=True)
class Echoed:
    """We heard our own hello, so the line echoes. Reported once."""


@dataclass(frozen=True, slots=True)
class Incompatible:
    """The peer's hello is of a protocol version that we do not speak. Reported once."""

    version: int


@dataclass(frozen=True, slots=True)
class Restarted:
    """The peer has begun again with a new nonce. The link is over."""


@dataclass(frozen=True, slots=True)
class Silent:
    """The peer has stopped answering, or stopped acknowledging. The link is over."""


@dataclass(frozen=True, slots=True)
class Aborted:
    """The peer gave up without acknowledging any more. The link is over."""

    reason: int


@dataclass(frozen=True, slots=True)
class Violation:
    """An undamaged frame broke the protocol. The link is over."""

    why: str


@dataclass(frozen=True, slots=True)
class PeerKey:
    """The peer says that it has this public key. Nothing is proved until `Sealed`."""

    key: bytes


@dataclass(frozen=True, slots=True)
class Guessing:
    """The secret is in use. The peer will learn whether it has it, unless the owner aborts now."""


@dataclass(frozen=True, slots=True)
class Sealed:
    """The peer has proved its key, and also the secret if `by_secret`."""

    by_secret: bool


SealFailure = Literal[
    "wrong_secret",
    "needs_secret",  # the peer demands a secret, and this end has none
    "peer_has_no_secret",
    "too_many_guesses",  # the end that is throttled and its peer both report this
    "forged",
]


@dataclass(frozen=True, slots=True)
class SealFailed:
    """The call could not be sealed, or its seal was broken. The link is over."""

    why: SealFailure


Ending = Restarted | Silent | Aborted | Violation | SealFailed
SealEvent = PeerKey | Guessing | Sealed
LinkEvent = Established | SealEvent | Message | Stream | Delivered | Echoed | Incompatible | Ending
