"""What a modem and a cable have in common: one session at a time, and clients waiting on it."""

from abc import ABC, abstractmethod

from msgspec import UNSET, Struct

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.call import endings
from teled.daemon.core.call.endings import Ending
from teled.daemon.core.call.redial import Redial
from teled.daemon.core.effects import Perform
from teled.daemon.core.game.current import CurrentGame
from teled.daemon.core.io import (
    CallBegan,
    CallEnded,
    Log,
    Output,
    PortInput,
    PortLost,
    Refusal,
    Reply,
)
from teled.daemon.core.modem import IdleDriver
from teled.daemon.core.session.session import Session
from teled.daemon.core.settings import Settings
from teled.wire.messages import Parting

HASTY_GOODBYE_S = 1.0  # when stopping, or when told twice to hang up


class IdleCall(Struct, frozen=True, omit_defaults=True):
    """A line between calls."""

    state: str = "starting"
    message: str | None = None
    stats: schema.LinkStats = schema.LinkStats()
    driver: IdleDriver | None = None
    redial: Redial | None = None
    greet_at: float | None = None


class Line(ABC):
    """Makes and ends calls, and reports each change of state."""

    def __init__(
        self,
        settings: Settings,
        table: CurrentGame,
        perform: Perform,
        out: list[Output],
        rest: IdleCall,
    ) -> None:
        self._settings = settings
        self._table = table
        self._perform = perform
        self._out = out
        self._state = rest.state  # when there is no session to say otherwise
        self._message = rest.message
        self._stats = rest.stats
        self._announced = rest.state, rest.message
        self._ending: Ending | None = None  # from a call's end until the line is free
        self._connecting: list[int] = []  # tickets that await the opponent
        self._hanging_up: list[int] = []  # tickets that await the hook
        self.session: Session | None = None
        self.in_call = False
        self.stopping = False
        self._restore(rest)

    @abstractmethod
    def _restore(self, rest: IdleCall) -> None:
        """Set up what this kind of line adds."""

    @abstractmethod
    def rest(self) -> IdleCall | None:
        """The whole state, if the line is between calls."""

    @abstractmethod
    def connect(self, ticket: int, command: methods.Dial | methods.Answer, now: float) -> None:
        """Begin a call; raises ApiError."""

    @abstractmethod
    def command(self, ticket: int, command: str, now: float) -> None:
        """Pass a command line to the modem; raises ApiError."""

    @abstractmethod
    def _feed(self, item: PortInput, now: float) -> None:
        """Take what the port has to say."""

    @abstractmethod
    def _tick(self, now: float) -> None:
        """Run the timers below the session."""

    @abstractmethod
    def _deadlines(self) -> tuple[float | None, ...]:
        """When those are due."""

    @abstractmethod
    def _send(self, data: bytes, now: float) -> None:
        """Put a session's bytes on the line."""

    @abstractmethod
    def _release(self, session: Session | None, now: float) -> None:
        """Free the line: a session is over, or a user wants it free where there is none."""

    @property
    def deadline(self) -> float | None:
        times = (*self._deadlines(), self.session.deadline if self.session else None)
        return min((time for time in times if time is not None), default=None)

    @property
    def state(self) -> str:
        session = self.session
        if session is None or session.passive:
            return self._state
        if session.ending:
            return "hanging_up"
        return "connected" if session.connected else "waiting"

    def status(self) -> schema.Status:
        settings, session = self._settings, self.session
        parties = session.parties if session and session.connected else None
        return schema.Status(
            state=self.state,
            peer=parties.peer if parties else None,
            baud=session.baud if session else settings.baud,
            link=session.stats if session and self.in_call else self._stats,
            name=settings.name,
            port=settings.port,
            direct=settings.direct,
            games=parties.games if parties else tuple(settings.games),
            message=self._message,
        )

    def feed(self, item: PortInput, now: float) -> None:
        if isinstance(item, PortLost):
            if self.in_call or self._connecting:
                self._drop(Ending("modem_error", item.message))
            self.session = None
            if item.listening:
                self._out.append(Log("info", item.message))
            else:
                self._warn(item.message)
            self._free("listening" if item.listening else "no_port")
        self._feed(item, now)

    def advance(self, now: float) -> None:
        """Do all that is due, after every input."""
        self._tick(now)
        if session := self.session:
            if data := session.advance(now):
                self._send(data, now)
            self._follow(session, now)
        self._announce()

    def hang_up(self, ticket: int, now: float) -> None:
        by = now + HASTY_GOODBYE_S if self._hanging_up else None
        self._hanging_up.append(ticket)
        self._leave(endings.HANGUP, Parting.HANGUP, now, by)

    def forget(self, peer: str) -> None:  # noqa: B027 - a cable has nothing to forget
        """The game with this peer was abandoned, so there is no more cause to reach it."""

    def stop(self, now: float) -> None:
        self.stopping = True
        self._leave(endings.SHUTDOWN, Parting.SHUTDOWN, now, now + HASTY_GOODBYE_S)

    def _leave(self, ending: Ending, parting: Parting, now: float, by: float | None) -> None:
        if self.in_call or self._connecting:
            self._end(ending)
        if self.session:
            self.session.leave(ending, parting, now, by)
        else:
            self._release(None, now)

    def _follow(self, session: Session, now: float) -> None:
        if session.greeted:
            self._begin_call()
        if session.ending and self.in_call:
            self._end(session.ending)
        elif session.clue:
            self._warn(session.clue)
        if session.over:
            self._forget(session)
            self._release(session, now)

    def _open(
        self, now: float, baud: int, *, expected_peer: str | None = None, passive: bool = False
    ) -> Session:
        self.session = Session(
            self._settings,
            self._table,
            self._perform,
            self._out,
            now,
            baud=baud,
            on_connect=self._connected,
            expected_peer=expected_peer,
            passive=passive,
        )
        return self.session

    def _connected(self) -> None:
        self._begin_call()
        self._message = None
        self._announce()
        self._out += [Reply(ticket, self.status()) for ticket in self._connecting]
        self._connecting.clear()

    def _begin_call(self) -> None:
        if not self.in_call:
            self.in_call = True
            self._message = None
            self._stats = schema.LinkStats()
            self._out.append(CallBegan())

    def _drop(self, ending: Ending) -> Session | None:
        """The line itself has ended the call. Gives the session, if there was one."""
        if session := self.session:
            session.drop(ending)
            self._forget(session)
        self._end(session.ending if session and session.ending else ending)
        return session

    def _forget(self, session: Session) -> None:
        self.session = None
        if self.in_call:
            self._stats = session.stats

    def _end(self, ending: Ending) -> None:
        """Note why the call is ending, unless that is known."""
        if self._ending is None:
            self._ending = ending
            if ending.orderly:
                self._out.append(Log("info", ending.message))
            else:
                self._warn(ending.message)

    def _warn(self, message: str) -> None:
        if message != self._message:
            self._message = message
            self._out.append(Log("warning", message))

    def _free(self, state: str) -> None:
        """There is no call now. Answer all who waited: they may dial again at once."""
        self._state = state
        self._announce()
        ending, self._ending = self._ending or endings.HANGUP, None
        self._out += [Refusal(ticket, ending.error, ending.message) for ticket in self._connecting]
        self._out += [Reply(ticket, self.status()) for ticket in self._hanging_up]
        self._connecting.clear()
        self._hanging_up.clear()
        if self.in_call:
            self.in_call = False
            self._out.append(CallEnded())

    def _announce(self) -> None:
        if (self.state, self._message) != self._announced:
            self._announced = self.state, self._message
            reason = self._ending.reason if self._ending else UNSET
            self._out.append(schema.StatusChanged(self.status(), reason))

    def _unavailable(self) -> ApiError:
        """Why the line cannot be used in this state."""
        if self.state in ("no_port", "starting") and self._message:
            return ApiError("modem_error", self._message)
        return ApiError("wrong_state", f"not now: the state is {self.state}")
