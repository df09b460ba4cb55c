"""A line with no modem: it greets whoever is at the other end.

After a goodbye both ends fall idle, and only listen, until either dials, answers or restarts.
Otherwise hanging up would reconnect at once, and a wrong secret would be tried for ever.
"""

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.core.call import endings
from teled.daemon.core.call.line import IdleCall, Line
from teled.daemon.core.io import PortInput, PortLost, PortOpened, Received, Reply, SetDtr, Write
from teled.daemon.core.session.session import Session


class Cable(Line):
    """`--direct`. Each round of greeting is a session, which ends if nobody replies."""

    _greet_at: float | None

    def _restore(self, rest: IdleCall) -> None:
        self._greet_at = rest.greet_at

    def rest(self) -> IdleCall | None:
        if self.session or self._connecting or self.stopping:
            return None
        return IdleCall(self._state, self._message, self._stats, greet_at=self._greet_at)

    def connect(self, ticket: int, command: methods.Dial | methods.Answer, now: float) -> None:
        if self.state == "connected":
            self._out.append(Reply(ticket, self.status()))
        elif self.state in ("idle", "waiting") and not self.stopping:
            self._connecting.append(ticket)
            if not self.in_call:
                self._greet(now, passive=False)
        else:
            raise self._unavailable()

    def command(self, ticket: int, command: str, now: float) -> None:
        raise ApiError("wrong_state", "there is no modem: the daemon runs with --direct")

    def _feed(self, item: PortInput, now: float) -> None:
        match item:
            case PortOpened() if not self.stopping:
                self._message = None
                self._greet(now, passive=False)
            case PortLost():
                self._greet_at = None
            case Received(data) if not self.stopping or self.session:
                session = self.session or self._greet(now, passive=self._greet_at is None)
                session.receive(data, now)

    def _tick(self, now: float) -> None:
        if self._greet_at is not None and now >= self._greet_at:
            self._greet(now, passive=False)

    def _deadlines(self) -> tuple[float | None, ...]:
        return (self._greet_at,)

    def _send(self, data: bytes, now: float) -> None:
        self._out.append(Write(data))

    def _greet(self, now: float, *, passive: bool) -> Session:
        self._greet_at = None
        return self._open(now, self._settings.baud, passive=passive)

    def _release(self, session: Session | None, now: float) -> None:
        ending = session.ending if session and not session.passive else None
        if ending and not ending.orderly:
            self._end(ending)
        unplanned = ending in (endings.SILENCE, endings.RESTARTED)
        unanswered = ending is not None and ending.reason == "no_opponent"
        again = (unplanned or unanswered) and not self._hanging_up and not self.stopping
        if session and session.babbled:  # over a network, this frees the port for another caller
            self._out += [SetDtr(False), SetDtr(True)]
        self._greet_at = now if again else None  # by the next input, so as to rest in between
        portless = session is None and self._state in ("no_port", "listening", "starting")
        self._free(self._state if portless else "waiting" if again else "idle")
