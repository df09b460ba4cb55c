"""A line with no modem, such as a cable: it greets whoever is at the other end.

After a goodbye both ends fall idle, and only listen, until either dials, answers or restarts.
Otherwise hanging up would reconnect at once, and a wrong secret would be tried for ever.
"""

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.core.call.line import Carrier, Free, IdleLine, LineEvent, Unavailable
from teled.daemon.core.call.states import CallState, Trigger
from teled.daemon.core.io import PortInput, PortLost, PortOpened, Received, SetDtr, Write
from teled.daemon.core.modem import Data
from teled.daemon.core.session import endings
from teled.daemon.core.session.base import Session, Stage
from teled.daemon.core.settings import Settings

STRAY_BYTES = 300  # what the end of a goodbye can account for, on an idle line

_PORTLESS = (CallState.NO_PORT, CallState.LISTENING, CallState.STARTING)


class DirectLine:
    """A `Line` for `--direct`. Each round of greeting is a session of its own."""

    def __init__(self, settings: Settings, idle: IdleLine) -> None:
        self._baud = settings.baud
        self._greet_at = idle.greet_at
        self._has_session = False
        self._stopping = False

    def idle_state(self) -> IdleLine | None:
        return IdleLine(greet_at=self._greet_at)

    def deadline(self, state: CallState) -> float | None:
        return self._greet_at

    def tick(self, state: CallState, now: float) -> list[LineEvent]:
        return self._greet() if self._greet_at is not None and now >= self._greet_at else []

    def feed(self, item: PortInput, state: CallState, now: float) -> list[LineEvent]:
        match item:
            case Received(data) if self._has_session:
                return [Data(data)]
            case Received(data) if not self._stopping:
                return [*self._greet(quietly=self._greet_at is None), Data(data)]
            case PortOpened() if not self._stopping:
                return self._greet()
            case PortLost():
                self._greet_at, self._has_session = None, False
        return []

    def send(self, data: bytes, state: CallState, now: float) -> list[LineEvent]:
        return [Write(data)]

    def connect(
        self, command: methods.Dial | methods.Answer, state: CallState, now: float
    ) -> list[LineEvent]:
        if state in (CallState.GREETING, CallState.CONNECTED):
            return []
        if state not in (CallState.IDLE, CallState.SEEKING):
            raise Unavailable
        return self._greet()

    def command(self, ticket: int, text: str, state: CallState, now: float) -> list[LineEvent]:
        raise ApiError("wrong_state", "there is no modem: the daemon runs with --direct")

    def release(self, session: Session | None, state: CallState, now: float) -> list[LineEvent]:
        self._greet_at, self._has_session = None, False
        if session is None or session.ending is None:
            return [Free(None if state in _PORTLESS else Trigger.READY)]
        quiet, ending = session.stage is Stage.QUIET, session.ending
        unanswered = ending.reason == "no_opponent"
        events: list[LineEvent] = [Trigger.RELEASE] if state.in_call else []
        if unanswered and session.stats.bytes_received > (STRAY_BYTES if quiet else 0):
            events += [SetDtr(False), SetDtr(True)]  # on a network, this frees the port
        if quiet or ending.orderly:
            return [*events, Free(Trigger.READY)]
        if unanswered or ending in (endings.SILENCE, endings.RESTARTED):
            self._greet_at = now  # at the next input, so that a recording can begin in between
        return [*events, Free(Trigger.READY if self._greet_at is None else Trigger.SEEK, ending)]

    def forget(self, peer: str | None, state: CallState) -> list[LineEvent]:
        return []

    def stop(self) -> None:
        self._stopping = True

    def _greet(self, *, quietly: bool = False) -> list[LineEvent]:
        self._greet_at, self._has_session = None, True
        if quietly:
            return [Carrier(self._baud, Stage.QUIET)]
        return [Trigger.SEEK, Carrier(self._baud)]
