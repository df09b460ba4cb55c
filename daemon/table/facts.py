"""The facts that make up a game. A journal is a list of them, and it only ever grows."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from teled.daemon.api.schema import OfferKind, Options, Peer, Side

MAX_START_MS = 24 * 3_600_000
MAX_INCREMENT_MS = 600_000
MAX_LEFT_MS = 2**32 - 1  # what the wire holds: 49 days

Milliseconds: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_LEFT_MS)]


class TimeControl(Struct, frozen=True):
    """The time that each side starts with, and what each of its moves adds."""

    start_ms: Milliseconds
    increment_ms: Milliseconds

    def __str__(self) -> str:
        return f"{round(self.start_ms / 60_000, 6):.10g}+{self.increment_ms / 1000:g}"


class Opening(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="opening"):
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
    clock: TimeControl | None = None


class Agreed(Struct, frozen=True, tag="agreed"):
    """Both ends will play the proposed game."""


class Moved(Struct, frozen=True, omit_defaults=True, tag="moved"):
    """The side whose turn it was made a move."""

    move: str
    left_ms: Milliseconds | None = None  # on the mover's clock afterwards, if there is one


class Resigned(Struct, frozen=True, tag="resigned"):
    """A side gave up. Home's resignation is not yet a result: away must accept it."""

    side: Side


class Accepted(Struct, frozen=True, tag="accepted"):
    """Away took home's resignation as the result."""


class Abandoned(Struct, frozen=True, tag="abandoned"):
    """One end will not, or cannot, play on."""


class Cleared(Struct, frozen=True, tag="cleared"):
    """The finished game was taken off the board."""


class Offered(Struct, frozen=True, tag="offered"):
    """A side offered a draw, or asked to take its last move back."""

    asker: Side
    kind: OfferKind


class Consented(Struct, frozen=True, tag="consented"):
    """The other side agreed to an offer. That changes nothing until the asker confirms it."""

    asker: Side


class Declined(Struct, frozen=True, tag="declined"):
    """The other side declined the offer that was made at that ply."""

    asker: Side
    kind: OfferKind
    ply: int


class Drawn(Struct, frozen=True, tag="drawn"):
    """An offer of a draw ended the game."""

    asker: Side


class TakenBack(Struct, frozen=True, tag="taken_back"):
    """The moves after this ply were undone."""

    asker: Side
    ply: Annotated[int, Meta(ge=0)]


class ClockStopped(Struct, frozen=True, tag="clock_stopped"):
    """A call ended while the side to move had this much time left."""

    left_ms: Milliseconds


class TimedOut(Struct, frozen=True, omit_defaults=True, tag="timed_out"):
    """A side's clock ran out."""

    side: Side
    claimed: bool = False  # away's station never said so, and home found it out


class Resumed(Struct, frozen=True):
    """A new call has settled the last one, whose offers no longer stand."""


class Disputed(Struct, frozen=True):
    """The two ends disagree about the game, so neither may move in it during this call."""

    reason: str
    for_peer: str | None = None  # what to tell the peer, unless it knows already


OfferFact: TypeAlias = Offered | Consented | Declined | Drawn | TakenBack
# What a journal holds. The other facts last for one call, and are never saved.
Fact: TypeAlias = (
    Agreed | Moved | Resigned | Accepted | Abandoned | Cleared | OfferFact | ClockStopped | TimedOut
)
AnyFact: TypeAlias = Fact | Resumed | Disputed


class Journal(Struct, frozen=True, omit_defaults=True):
    """All that is saved of one game."""

    opening: Opening
    entries: tuple[Fact, ...] = ()
    torn: bool = False  # a half-written last entry was dropped, so the peer may know more than home

    @property
    def agreed(self) -> bool:
        return Agreed() in self.entries[:1]
