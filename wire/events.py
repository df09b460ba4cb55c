"""What a link tells its owner."""

from dataclasses import dataclass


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


Ending = Restarted | Silent | Aborted | Violation
LinkEvent = Established | Message | Stream | Delivered | Echoed | Incompatible | Ending
