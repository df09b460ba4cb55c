"""What a call needs of its line, which is a modem or a direct connection.

The call tells its line what to do, and the line gives back what has happened. A line knows the
call's state only as an argument, and never calls the call or its session.
"""

from typing import Protocol, TypeAlias

from msgspec import Struct

from teled.daemon.api import methods
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Log, Output, PortInput, PortLost
from teled.daemon.line.modem import Data, IdleDriver, OnlineDriver
from teled.daemon.line.redial import Redial
from teled.daemon.line.session import Carrier, Session
from teled.daemon.line.states import CallState, Trigger


class Broken(Struct, frozen=True):
    """The line itself has ended the call or the attempt to make one."""

    ending: Ending


class Free(Struct, frozen=True):
    """There is no call now, and the trigger says what the line does next."""

    trigger: Trigger | None  # None if nothing has changed
    ending: Ending | None = None  # why the call ended, if nothing has said so yet
    warning: str | None = None


# An output among these is passed on as it is.
LineEvent: TypeAlias = Trigger | Carrier | Data | Broken | Free | Output


class SavedLine(Struct, frozen=True, omit_defaults=True):
    """What a line remembers between calls, or as a session begins."""

    driver: IdleDriver | None = None
    redial: Redial | None = None
    greet_at: float | None = None
    hung_up: bool = False
    closed: bool = False
    origin: str | None = None
    online: OnlineDriver | None = None
    dialled: methods.Dial | None = None
    has_session: bool = False


def port_lost(lost: PortLost) -> list[LineEvent]:
    """What follows from losing the port, unless the line has cause to say otherwise."""
    if lost.listening:
        return [Log("info", lost.message), Free(Trigger.NO_CALLER)]
    return [Free(Trigger.PORT_LOST, warning=lost.message)]


class Unavailable(Exception):
    """The line cannot take a client's command in the call's present state."""


class Medium(Protocol):
    """Methods that carry out a client's command raise Unavailable or ApiError."""

    origin: str | None  # the present caller's address or number

    def saved(self) -> SavedLine | None:
        """All that it remembers, if nothing is under way but a session."""

    def deadline(self, state: CallState) -> float | None:
        """When to call `tick`."""

    def tick(self, state: CallState, now: float) -> list[LineEvent]: ...

    def feed(self, item: PortInput, state: CallState, now: float) -> list[LineEvent]: ...

    def send(self, data: bytes, state: CallState, now: float) -> list[LineEvent]:
        """Put a session's bytes on the line."""

    def connect(
        self, command: methods.Dial | methods.Answer, state: CallState, now: float
    ) -> list[LineEvent]:
        """Begin a call. If one is already connecting, do nothing: the client waits for that."""

    def command(self, ticket: int, text: str, state: CallState, now: float) -> list[LineEvent]:
        """Pass a command line to the modem."""

    def ended(self, session: Session) -> None:
        """This session is over. `release` follows, unless the port was lost."""

    def release(self, session: Session | None, state: CallState, now: float) -> list[LineEvent]:
        """Become free: this session is over, or home hung up where there was none."""

    def forget(self, peer: str | None, state: CallState) -> list[LineEvent]:
        """Stop trying to reach this peer, or with None any peer."""

    def stop(self) -> None:
        """The daemon is shutting down: begin no other call."""
