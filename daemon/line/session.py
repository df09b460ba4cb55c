"""What a call needs of a session, whoever is at the other end.

A session is the conversation that a carrier makes possible. The call gives it bytes, commands and
the time, and then looks at its `stage`, `ending` and `over`. A session never calls its call.
"""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Protocol

from teled.daemon.api import methods, schema
from teled.daemon.core.effects import CheckCaller, Perform
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Output
from teled.daemon.line.settings import Settings
from teled.daemon.table.current import CurrentGame
from teled.daemon.table.facts import Fact
from teled.daemon.table.state import GameState


class Stage(IntEnum):
    """How far a session has come. It never goes back, even when the session ends."""

    QUIET = auto()  # it says nothing until the other end greets
    SEEKING = auto()  # it is greeting, and nobody has replied
    GREETING = auto()  # somebody has replied, and is being identified
    READY = auto()  # all is agreed, and it waits for `open`
    OPEN = auto()  # chat and games go on


@dataclass(frozen=True, slots=True)
class Carrier:
    """Bytes can cross the line, so a session begins."""

    baud: int
    stage: Stage = Stage.SEEKING  # or QUIET
    incoming: bool = False  # home did not place this call
    origin: str | None = None  # the caller's address or number
    expected_peer: str | None = None  # a redial is meant for this station alone


@dataclass(frozen=True, slots=True)
class Context:
    """The parts of a station that its call and its sessions share."""

    settings: Settings
    game: CurrentGame
    perform: Perform
    out: list[Output]

    def check_caller(self, carrier: Carrier, peer: str | None) -> str | None:
        """Why a caller may not come in or start another game, if it may not."""
        return self.perform(CheckCaller(carrier.origin, peer)) if carrier.incoming else None


class Session(Protocol):
    """Methods that carry out a client's command raise ApiError."""

    baud: int
    stage: Stage
    peer: schema.Peer | None  # once it has proved who it is
    games: tuple[str, ...]  # those that can be started with that peer
    clue: str | None  # why nobody greets, where the line has shown it
    ending: Ending | None  # why it is ending or has ended
    over: bool
    takes_offers: bool  # the peer can be offered a draw or asked for a take-back
    speaks_wire: bool  # false once it has taken the other end for a terminal
    active_at: float  # when either side last typed or did something in a game
    unfinished: bool  # it ended with something that another call could finish

    @property
    def stats(self) -> schema.LinkStats: ...

    @property
    def deadline(self) -> float | None:
        """When to call `advance`, if nothing else comes first."""

    def receive(self, data: bytes, now: float) -> None: ...

    def advance(self, now: float) -> bytes:
        """Run the timers that are due, and give the bytes to send."""

    def open(self, now: float) -> None:
        """The call has told clients that it is connected, so chat and games may begin."""

    def chat(self, text: str, now: float) -> None:
        """Send home's clean text, in which a form feed clears what came before."""

    def start(self, ticket: int, command: methods.StartGame, now: float) -> None:
        """Propose a game, and answer the ticket when the peer has agreed or refused."""

    def tell(self, state: GameState, fact: Fact, now: float) -> None:
        """Pass on a fact that home has just recorded, which led to this state."""

    def leave(self, ending: Ending, now: float, by: float | None = None) -> None:
        """End in good order, giving up at the time `by` if that comes first."""

    def drop(self, ending: Ending) -> None:
        """End now. If the session was already ending, the first cause stands."""
