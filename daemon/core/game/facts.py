"""The entries of a game's journal. Each states a fact, and none undoes another."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from teled.daemon.api.schema import Options, Peer, Side


class Opening(Struct, frozen=True, kw_only=True, tag="opening"):
    """A game was proposed. Always the first entry."""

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
    """Both ends will play it."""


class Moved(Struct, frozen=True, tag="moved"):
    """The side to move did so."""

    move: str


class Resigned(Struct, frozen=True, tag="resigned"):
    """A side gave up. Home's resignation is no result until away has answered it."""

    side: Side


class Accepted(Struct, frozen=True, tag="accepted"):
    """Away took home's resignation as the result."""


class Abandoned(Struct, frozen=True, tag="abandoned"):
    """One end will not, or cannot, play on."""


class Cleared(Struct, frozen=True, tag="cleared"):
    """The finished game was taken off the board."""


Fact: TypeAlias = Agreed | Moved | Resigned | Accepted | Abandoned | Cleared


class Journal(Struct, frozen=True, omit_defaults=True):
    """All that is known of one game."""

    opening: Opening
    entries: tuple[Fact, ...] = ()
    torn: bool = False  # a last entry was dropped, so the peer may know more of home's doings

    @property
    def agreed(self) -> bool:
        return Agreed() in self.entries[:1]
