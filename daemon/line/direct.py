"""A line with no modem, a cable or a network connection: it greets whoever is at the other end.

After a goodbye both ends fall idle, and only listen, until either dials, answers or restarts.
Otherwise hanging up would reconnect at once, and a wrong secret would be tried for ever. For the
same reason, a port that calls out is not opened again by itself after a goodbye.
"""

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.line import endings, io
from teled.daemon.line.endings import Ending
from teled.daemon.line.medium import Free, LineEvent, SavedLine, Unavailable, port_lost
from teled.daemon.line.modem import Data
from teled.daemon.line.session import Carrier, Session, Stage
from teled.daemon.line.settings import LineSettings
from teled.daemon.line.states import CallState, Trigger
from teled.wire.messages import Parting

STRAY_BYTES = 300  # what the end of a goodbye can account for, on an idle line

_PORTLESS = (CallState.NO_PORT, CallState.LISTENING, CallState.STARTING)
_UNPLANNED = (endings.SILENCE, endings.RESTARTED)


class DirectLine:
    """A `Medium` for `--direct`. Each round of greeting is a session of its own."""

    def __init__(self, settings: LineSettings, saved: SavedLine) -> None:
        self._baud = settings.baud
        self._medium = settings.medium
        self._address = settings.port if settings.medium == "socket" else None
        self._greet_at = saved.greet_at
        self._hung_up = saved.hung_up  # one end chose to end the last call
        self._closed = saved.closed  # the port calls out, and waits for a dial to do so
        self._busy = False  # the other end has just said so, and will close the connection
        self._has_session = saved.has_session
        self._stopping = False
        self.origin = saved.origin

    def saved(self) -> SavedLine | None:
        if self._busy:
            return None
        return SavedLine(
            greet_at=self._greet_at,
            hung_up=self._hung_up,
            closed=self._closed,
            origin=self.origin,
            has_session=self._has_session,
        )

    def deadline(self, state: CallState) -> float | None:
        return self._greet_at

    def tick(self, state: CallState, now: float) -> list[LineEvent]:
        return self._greet() if self._greet_at is not None and now >= self._greet_at else []

    def feed(self, item: io.PortInput, state: CallState, now: float) -> list[LineEvent]:
        match item:
            case io.Received(data) if self._has_session:
                return [Data(data)]
            case io.Received(data) if not (self._stopping or self._closed):
                return [*self._greet(quietly=self._greet_at is None), Data(data)]
            case io.PortOpened(origin, terminal) if not (self._stopping or self._closed):
                self.origin, self._hung_up, self._busy = origin, False, False
                return self._greet(terminal=terminal)
            case io.PortLost():
                return self._lose_port(item, state)
        return []

    def send(self, data: bytes, state: CallState, now: float) -> list[LineEvent]:
        return [io.Write(data)]

    def connect(
        self, command: methods.Dial | methods.Answer, state: CallState, now: float
    ) -> list[LineEvent]:
        if state in (CallState.GREETING, CallState.CONNECTED):
            return []
        if state not in (CallState.IDLE, CallState.SEEKING):
            raise Unavailable
        self._hung_up = False
        if self._closed:
            self._closed = False
            return [Trigger.SEEK, io.Reconnect()]
        return self._greet(asked=True)

    def command(self, ticket: int, text: str, state: CallState, now: float) -> list[LineEvent]:
        raise ApiError("wrong_state", "there is no modem: the daemon runs with --direct")

    def ended(self, session: Session) -> None:
        ending = session.ending
        self._busy = ending == endings.BUSY
        if ending and session.stage >= Stage.GREETING:
            self._hung_up = _was_chosen(ending)

    def release(self, session: Session | None, state: CallState, now: float) -> list[LineEvent]:
        self._greet_at, self._has_session = None, False
        ending = session.ending if session and session.ending else endings.HANGUP
        events: list[LineEvent] = [Trigger.RELEASE] if state.in_call else []
        if self._medium == "socket" and ending == endings.HANGUP and not state.in_call:
            return [*self._close(), Free(Trigger.READY)]
        if session is None and state in _PORTLESS:
            return [Free(None)]
        if self._medium == "listen" and not _may_stay(session, ending):
            events.append(io.Disconnect())
        elif ending.reason == "no_opponent" or ending in _UNPLANNED:
            # It greets at the next input, so that a recording can begin in between.
            self._greet_at = now if session and session.stage > Stage.QUIET else None
        if session is None or session.stage is Stage.QUIET or ending.orderly:
            return [*events, Free(Trigger.READY)]
        return [*events, Free(Trigger.READY if self._greet_at is None else Trigger.SEEK, ending)]

    def forget(self, peer: str | None, state: CallState) -> list[LineEvent]:
        return []

    def stop(self) -> None:
        self._stopping = True

    def _greet(
        self,
        *,
        quietly: bool = False,
        asked: bool = False,
        terminal: io.KnownTerminal | None = None,
    ) -> list[LineEvent]:
        self._greet_at, self._has_session = None, True
        incoming = self._medium != "socket" and not asked
        stage = Stage.QUIET if quietly else Stage.SEEKING
        carrier = Carrier(
            self._baud, stage, incoming, self.origin, address=self._address, terminal=terminal
        )
        return [carrier] if quietly else [Trigger.SEEK, carrier]

    def _lose_port(self, lost: io.PortLost, state: CallState) -> list[LineEvent]:
        was_busy, self._busy = self._busy, False
        self._greet_at, self._has_session, self.origin = None, False, None
        if self._medium == "socket" and (self._hung_up or self._closed):
            released: list[LineEvent] = [Trigger.RELEASE] if state.in_call else []
            return [*released, *self._close(), Free(Trigger.READY)]
        return port_lost(io.PortLost(endings.BUSY.message) if was_busy else lost)

    def _close(self) -> list[LineEvent]:
        was_closed, self._closed = self._closed, True
        return [] if was_closed else [io.Disconnect()]


def _was_chosen(ending: Ending) -> bool:
    """Whether a person or a rule ended the call, so that calling again would be unasked."""
    if ending == endings.PARTINGS[Parting.SHUTDOWN]:
        return False  # the other end will be back
    return not (ending.accidental or ending in _UNPLANNED or ending.reason == "no_opponent")


def _may_stay(session: Session | None, ending: Ending) -> bool:
    """Whether a listener keeps a connection on which a session has ended.

    A teled that said goodbye may stay, so that either end can call again.
    """
    if session is None or not session.speaks_wire:
        return False
    if ending.reason == "no_opponent":
        quiet = session.stage is Stage.QUIET
        return session.stats.bytes_received <= (STRAY_BYTES if quiet else 0)
    return ending == endings.RESTARTED or (ending.orderly and session.peer is not None)
