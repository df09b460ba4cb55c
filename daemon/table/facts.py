"""What a game is made of: an opening, and a list of facts that only ever grows."""

from msgspec import Struct

from teled.daemon.api.schema import Options
from teled.daemon.table.clock import TimeControl
from teled.wire.kinds import FactKind


class Fact(Struct, frozen=True, omit_defaults=True):
    """Something that a seat did, or that happened to it."""

    kind: FactKind
    seat: int | None  # None in imported games: both did it, or it is unknown who did
    text: str = ""  # a move, or what the kind says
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
