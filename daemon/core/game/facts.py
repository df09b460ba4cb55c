"""The facts that make up a game. A journal is a list of them, and it only ever grows."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from teled.daemon.api.schema import Options, Peer, Side


class Opening(Struct, frozen=True, kw_only=True, tag="opening"):
    """A game was proposed. Every journal begins with this."""

    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    game: str
    rules: int
    options: Options
    position: str
    first: Side
    peer: Peer
    name: str
    started: str


class Agreed(Struct, frozen=True, tag="agreed"):
    """Both ends will play the proposed game."""


class Moved(Struct, frozen=True, tag="moved"):
    """The side whose turn it was made a move."""

    move: str


class Resigned(Struct, frozen=True, tag="resigned"):
    """A side gave up. Home's resignation is not yet a result: away must accept it."""

    side: Side


class Accepted(Struct, frozen=True, tag="accepted"):
    """Away took home's resignation as the result."""


class Abandoned(Struct, frozen=True, tag="abandoned"):
    """One end will not, or cannot, play on."""


class Cleared(Struct, frozen=True, tag="cleared"):
    """The finished game was taken off the board."""


class Disputed(Struct, frozen=True):
    """The two ends disagree about the game, so neither may move in it during this call."""

    reason: str
    tell_peer: bool = True  # false if the peer knows already


# What a journal holds. The other facts last for one call, and are never saved.
Fact: TypeAlias = Agreed | Moved | Resigned | Accepted | Abandoned | Cleared
AnyFact: TypeAlias = Fact | Disputed


class Journal(Struct, frozen=True, omit_defaults=True):
    """All that is saved of one game."""

    opening: Opening
    entries: tuple[Fact, ...] = ()
    torn: bool = False  # a half-written last entry was dropped, so the peer may know more than home

    @property
    def agreed(self) -> bool:
        return Agreed() in self.entries[:1]
