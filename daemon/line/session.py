"""What a call needs of a session, whoever is at the other end.

A session is the conversation that a carrier makes possible. The call gives it bytes and
the time, and then looks at its `stage`, `ending` and `over`. A session never calls its call.
"""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Protocol

from msgspec import Struct

from teled.daemon.api import schema
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import KnownTerminal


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
    address: str | None = None  # the number or the HOST:PORT that home called
    terminal: KnownTerminal | None = None


class Session(Protocol):
    baud: int
    stage: Stage
    peer: schema.Peer | None  # once it has proved who it is
    games: tuple[str, ...]  # those that can be started with that peer
    clue: str | None  # why nobody greets, where the line has shown it
    ending: Ending | None  # why it is ending or has ended
    over: bool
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

    def hear_news(self, now: float) -> None:
        """The hall has something for the peer."""

    def warn(self, text: str, now: float) -> None:
        """Tell the peer that the call is about to end by itself."""

    def leave(self, ending: Ending, now: float, by: float | None = None) -> None:
        """End in good order, giving up at the time `by` if that comes first."""

    def drop(self, ending: Ending) -> None:
        """End now. If the session was already ending, the first cause stands."""


class Reception(Protocol):
    """Takes a call's bytes and time for its session, once it has found which kind that must be."""

    @property
    def session(self) -> Session: ...

    @property
    def successor(self) -> Struct | None:
        """Plain values, from which the call should make a new reception in place of this one."""

    @property
    def is_private(self) -> bool:
        """Whether what crosses the line may be a password, a code or a secret."""

    @property
    def has_unread_keys(self) -> bool:
        """Whether it holds typing that may yet prove to be private."""

    @property
    def is_answering(self) -> bool:
        """Whether a guest has typed something that is yet to be acted on."""

    @property
    def deadline(self) -> float | None: ...

    def receive(self, data: bytes, now: float) -> None: ...

    def resize(self, columns: int, rows: int) -> None: ...

    def advance(self, now: float) -> bytes: ...
