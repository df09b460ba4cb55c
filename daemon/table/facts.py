"""What a game is made of: an opening, and a list of facts that only ever grows."""

from typing import Literal, TypeAlias

from msgspec import Struct

from teled.daemon.api.schema import Options
from teled.daemon.table.clock import TimeControl

FactKind: TypeAlias = Literal[
    "move",  # the text is the move
    "offer",  # the text is "draw" or "takeback"
    "accept",  # the other seat's offer, which the text names
    "decline",  # the other seat's offer, which the text names
    "lapse",  # the seat's offer ended with the call
    "resign",
    "abandon",  # with no loser
    "forfeit",  # the seat abandoned the game, and so lost it
    "time",  # the seat's clock ran out
    "claim",  # the seat took the win from an absent opponent
    "level",  # the computer plays the seat at the level in the text
]


class Fact(Struct, frozen=True, omit_defaults=True):
    """Something that a seat did, or that happened to it."""

    kind: FactKind
    seat: int | None  # None in imported games: both resigned, or it is unknown who abandoned
    text: str = ""
    left_ms: int | None = None  # on the mover's clock after a move, in a timed game


class Proposal(Struct, frozen=True):
    """A fact that the referee has yet to accept. It was made at this `GameState.turns`."""

    turns: int
    fact: Fact


class Terms(Struct, frozen=True, omit_defaults=True):
    """What the players agreed to play, with every option and the position written out."""

    game: str
    rules: int  # their version
    options: Options
    position: str
    clock: TimeControl | None = None
    rated: bool = False

    @property
    def is_timed(self) -> bool:
        """Whether it has a clock of minutes, and so cannot be played by post."""
        return self.clock is not None and not self.clock.days


class Player(Struct, frozen=True):
    """Who has a seat, under the name that they had when the game began."""

    id: str
    name: str
    guest: bool = False


class Opening(Struct, frozen=True):
    id: str  # 16 hexadecimal digits
    terms: Terms
    players: tuple[Player, Player]  # by seat
    started: str  # ISO 8601, UTC
