"""A line's call: its state, its medium, its session, and the clients that wait on it.

Control runs one way. The call calls its medium and its session, and acts on what they give back.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import UNSET, Struct

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line import endings
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.direct import DirectLine
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import (
    CallBegan,
    CallEnded,
    Evict,
    Input,
    Log,
    News,
    Output,
    PortInput,
    PortLost,
    PortOpened,
    Refusal,
    Reply,
    Request,
    Resized,
    Stop,
    StopRedialling,
    Tick,
)
from teled.daemon.line.medium import (
    Broken,
    Free,
    LineEvent,
    Medium,
    SavedLine,
    Unavailable,
)
from teled.daemon.line.modem import Data
from teled.daemon.line.phone import PhoneLine
from teled.daemon.line.session import Carrier, Reception, Session, Stage
from teled.daemon.line.settings import LineSettings
from teled.daemon.line.states import CallState, Trigger, transition

HASTY_GOODBYE_S = 1.0  # when stopping, or when told twice to hang up
LIMITED_GOODBYE_S = 30.0  # when a call has reached a time limit
EVICTION_S = 5.0  # for a caller who is put off the line to be told why
WARNING_S = 60.0  # before a call reaches a time limit, or half the limit if that is less
MAX_HELD = 64  # commands that wait for the line to come free

_FREEING = (CallState.LEAVING, CallState.HANGING_UP, CallState.RESETTING)


class SavedCall(Struct, frozen=True, omit_defaults=True):
    """A Call's fields of the same names, between calls or as a session begins."""

    state: CallState = CallState.STARTING
    message: str | None = None
    stats: schema.LinkStats = schema.LinkStats()
    line: SavedLine = SavedLine()
    held: tuple[Request, ...] = ()
    connecting: tuple[int, ...] = ()
    limit_s: float | None = None
    limit_at: float | None = None
    warned_of: float | None = None


class Call:
    """Makes and ends calls, one at a time, and reports each change of state.

    `receive` makes a reception from a Carrier or a `successor`, and `emit` takes each output.
    """

    def __init__(
        self,
        settings: LineSettings,
        receive: Callable[[Any, float], Reception],
        emit: Callable[[Output], None],
        saved: SavedCall,
    ) -> None:
        self._settings = settings
        self._receive = receive
        self._emit = emit
        self._medium: Medium = (DirectLine if settings.direct else PhoneLine)(settings, saved.line)
        self.state = saved.state
        self._reception: Reception | None = None  # while there is a session
        self._message = saved.message  # what went wrong last
        self._stats = saved.stats  # of the last session that was a call
        self._announced = saved.state.public_name, saved.message, self._medium.origin
        self._ending: Ending | None = None  # from a call's end until the line is free
        self._connecting = list(saved.connecting)  # tickets that are answered once connected
        self._hanging_up: list[int] = []  # tickets that are answered once the line is free
        self._held = deque(saved.held)  # dials and the like that came while the line was not ready
        self._limit_s = saved.limit_s  # how long the call may last
        self._has_traffic = False  # the reception has been given bytes, or has sent some
        self._limit_at = saved.limit_at  # when an incoming call has lasted too long
        self._warned_of = saved.warned_of  # the time limit of which the peer was last warned
        self._stopping = False
        self.was_private = False  # the last step may have held a password, a code or a secret

    @property
    def session(self) -> Session | None:
        return self._reception.session if self._reception else None

    @property
    def successor(self) -> Struct | None:
        """What the next input will first give to `replace_reception`, if anything."""
        start = self._reception.successor if self._reception else None
        return start if start and self._medium.saved() else None

    @property
    def has_unread_keys(self) -> bool:
        return self._reception is not None and self._reception.has_unread_keys

    @property
    def is_answering(self) -> bool:
        return self._reception is not None and self._reception.is_answering

    def saved(self) -> SavedCall | None:
        """All that is remembered, if nothing is under way or there is a `successor`."""
        is_busy = (self.state.in_call or self.session or self._connecting) and not self.successor
        line = None if is_busy or self._stopping else self._medium.saved()
        if line is None:
            return None
        return SavedCall(
            state=self.state,
            message=self._message,
            stats=self._stats,
            line=line,
            held=tuple(self._held),
            connecting=tuple(self._connecting),
            limit_s=self._limit_s,
            limit_at=self._limit_at,
            warned_of=self._warned_of,
        )

    @property
    def deadline(self) -> float | None:
        if self.successor or (self._held and not self._getting_ready):
            return 0.0  # these wait for the next input, so that a recording can begin with it
        session = self._reception.deadline if self._reception else None
        times = (
            self._medium.deadline(self.state),
            session,
            self._warn_at,
            *self._time_limits().values(),
        )
        return earliest(times)

    def status(self) -> schema.Status:
        settings, session = self._settings, self.session
        admitted = session if session and session.stage >= Stage.READY else None
        return schema.Status(
            state=self.state.public_name,
            peer=admitted.peer if admitted else None,
            baud=session.baud if session else settings.baud,
            link=session.stats if session and self.state.in_call else self._stats,
            name=settings.name,
            port=settings.port,
            direct=settings.direct,
            games=admitted.games if admitted else (),
            message=self._message,
            origin=self._medium.origin,
        )

    # Inputs

    def replace_reception(self, start: Carrier | Struct, now: float) -> None:
        self._reception = self._receive(start, now)

    def feed(self, item: Input, now: float) -> None:
        """Take one input. `now` is in seconds, and never goes back."""
        if start := self.successor:
            self.replace_reception(start, now)
        self.was_private = False
        self._note_privacy()
        while self._held and not self._getting_ready:
            self._request(self._held.popleft(), now)
        match item:
            case Tick():
                pass
            case News():
                if self.session:
                    self.session.hear_news(now)
            case Resized(columns, rows):
                if self._reception:
                    self._reception.resize(columns, rows)
            case Stop():
                self._stop(now)
            case Evict(why):
                if self.session:
                    self._leave(endings.kept_out(why), now, now + EVICTION_S)
            case StopRedialling(peer):
                self._handle(self._medium.forget(peer, self.state), now)
            case Request():
                self._request(item, now)
            case _:
                self._feed_port(item, now)
        self._advance(now)
        self._note_privacy()

    def _note_privacy(self) -> None:
        if self._has_traffic and self._reception:
            self.was_private |= self._reception.is_private

    def _feed_port(self, item: PortInput, now: float) -> None:
        if isinstance(item, PortOpened):
            self._message = None
        elif isinstance(item, PortLost):
            if self.state.in_call or self._connecting:
                on_a_network = self._settings.medium in ("listen", "socket")
                reason = "no_carrier" if on_a_network and self.state.in_call else "modem_error"
                self._drop(Ending(reason, item.message))
            self._reception = None
        self._handle(self._medium.feed(item, self.state, now), now)

    def _advance(self, now: float) -> None:
        """Do all that is due. This follows every input."""
        self._handle(self._medium.tick(self.state, now), now)
        if self.session and (due := self._warn_at) is not None and now >= due:
            self._warned_of, ending = self._next_limit()
            self.session.warn(endings.WARNINGS[ending].format(self._warned_of - now), now)
        for ending, due in self._time_limits().items():
            if self.session and due is not None and now >= due:
                self.session.leave(ending, now, now + LIMITED_GOODBYE_S)
        if self._reception and (data := self._reception.advance(now)):
            self._has_traffic = True
            self._handle(self._medium.send(data, self.state, now), now)
        self._follow_session(now)
        if (session := self.session) and session.over:
            self._discard(session)
            self._handle(self._medium.release(session, self.state, now), now)
        self._announce()

    def _request(self, request: Request, now: float) -> None:
        """Hang up at once. Dial, answer or command the modem as soon as the line is ready."""
        ticket, command = request.ticket, request.command
        try:
            if isinstance(command, methods.HangUp):
                by = now + HASTY_GOODBYE_S if self._hanging_up else None
                self._hanging_up.append(ticket)
                self._leave(endings.HANGUP, now, by)
            elif self._stopping or not self._getting_ready:
                self._use_line(ticket, command, now)
            elif len(self._held) < MAX_HELD:
                self._held.append(request)
            else:
                raise ApiError("too_large", f"{MAX_HELD} commands already wait for the line")
        except ApiError as error:
            self._emit(Refusal(ticket, error.name, error.message))

    @property
    def _getting_ready(self) -> bool:
        return self.state in _FREEING or (self.state is CallState.STARTING and not self._message)

    def _time_limits(self) -> dict[Ending, float | None]:
        """When a connected call ends by itself, and why."""
        if self.state is not CallState.CONNECTED or self.session is None:
            return {}
        idle = self._settings.idle_timeout
        idle_at = None if idle is None else self.session.active_at + idle
        return {endings.CALL_LIMIT: self._limit_at, endings.IDLE: idle_at}

    def _next_limit(self) -> tuple[float, Ending]:
        limits = [(due, ending) for ending, due in self._time_limits().items() if due is not None]
        return min(limits, key=lambda limit: limit[0], default=(math.inf, endings.IDLE))

    @property
    def _warn_at(self) -> float | None:
        due, ending = self._next_limit()
        length = self._settings.idle_timeout if ending == endings.IDLE else self._limit_s
        return (
            None if due in (math.inf, self._warned_of) else due - min(WARNING_S, (length or 0) / 2)
        )

    def _use_line(
        self, ticket: int, command: methods.Dial | methods.Answer | methods.ModemCommand, now: float
    ) -> None:
        try:
            if self._stopping:
                raise Unavailable
            if isinstance(command, methods.ModemCommand):
                events = self._medium.command(ticket, command.command, self.state, now)
            else:
                events = self._medium.connect(command, self.state, now)
                self._connecting.append(ticket)
        except Unavailable:
            if self.state in (CallState.NO_PORT, CallState.STARTING) and self._message:
                name = "busy" if self._message == endings.BUSY.message else "modem_error"
                raise ApiError(name, self._message) from None
            state = self.state.public_name
            raise ApiError("wrong_state", f"not now: the state is {state}") from None
        self._handle(events, now)
        if self.state is CallState.CONNECTED:
            self._reply(self._connecting)

    def _stop(self, now: float) -> None:
        self._stopping = True
        self._medium.stop()
        self._leave(endings.SHUTDOWN, now, now + HASTY_GOODBYE_S)

    # What the line and the session say

    def _handle(self, events: list[LineEvent], now: float) -> None:
        for event in events:
            match event:
                case Data(data):
                    if self._reception:
                        self._has_traffic = True
                        self._note_privacy()
                        self._reception.receive(data, now)
                        self._follow_session(now)
                case Trigger():
                    self._fire(event)
                    if event is Trigger.RING:  # auto-answer may end that state in the same step
                        self._announce()
                case Carrier():
                    self.replace_reception(event, now)
                    limit_s = self._settings.call_limit if event.incoming else None
                    left_s = event.terminal.seconds_left if event.terminal else None
                    self._limit_s, self._has_traffic = earliest((limit_s or None, left_s)), False
                case Broken(ending):
                    session = self._drop(ending)
                    self._fire(Trigger.RELEASE)
                    self._handle(self._medium.release(session, self.state, now), now)
                case Free():
                    self._free(event)
                case _:
                    self._emit(event)

    def _follow_session(self, now: float) -> None:
        if (session := self.session) is None:
            return
        if self.state is CallState.IDLE and session.stage > Stage.QUIET:
            self._fire(Trigger.SEEK)
        if self.state is CallState.SEEKING and session.stage >= Stage.GREETING:
            self._fire(Trigger.CONTACT)
        if session.stage is Stage.READY:
            self._fire(Trigger.AGREE)
            self._limit_at = None if self._limit_s is None else now + self._limit_s
            self._message = None
            self._announce()
            self._reply(self._connecting)
            session.open(now)
        if session.ending and self.state in (CallState.GREETING, CallState.CONNECTED):
            self._note(session.ending)
            self._fire(Trigger.LEAVE)
        elif session.clue and not session.ending:
            self._warn(session.clue)

    # Changes of state

    def _fire(self, trigger: Trigger) -> None:
        was_in_call, self.state = self.state.in_call, transition(self.state, trigger)
        if self.state.in_call and not was_in_call:
            self._message, self._stats = None, schema.LinkStats()
            self._emit(CallBegan())
        if trigger is Trigger.CONTACT and self._medium.origin:
            self._emit(Log("info", f"a call from {self._medium.origin}"))

    def _leave(self, ending: Ending, now: float, by: float | None) -> None:
        for held in self._held:
            self._emit(Refusal(held.ticket, "not_connected", ending.message))
        self._held.clear()
        self._handle(self._medium.forget(None, self.state), now)
        if self.state.in_call or self._connecting:
            self._note(ending)
        if self.session:
            self.session.leave(ending, now, by)
        else:
            self._handle(self._medium.release(None, self.state, now), now)

    def _drop(self, ending: Ending) -> Session | None:
        """The line itself has ended the call. Gives the session, if there was one."""
        if session := self.session:
            is_explained = session.clue and ending.reason == "no_carrier"
            session.drop(Ending("no_opponent", session.clue or "") if is_explained else ending)
            self._discard(session)
        self._note(session.ending if session and session.ending else ending)
        return session

    def _discard(self, session: Session) -> None:
        self._note_privacy()
        self.was_private |= self.has_unread_keys
        self._reception = None
        self._medium.ended(session)
        if self.state.in_call:
            self._stats = session.stats

    def _free(self, free: Free) -> None:
        """Answer all who waited. They may dial again at once."""
        was_in_call = self.state.in_call
        if free.ending:
            self._note(free.ending)
        if free.warning:
            self._warn(free.warning)
        elif free.trigger and self.state is CallState.STARTING:
            self._message = None
        if free.trigger:
            self._fire(free.trigger)
        self._announce()
        ending, self._ending = self._ending or endings.HANGUP, None
        for ticket in self._connecting:
            self._emit(Refusal(ticket, ending.error, ending.message))
        self._connecting.clear()
        self._reply(self._hanging_up)
        if was_in_call:
            self._emit(CallEnded())

    # Telling clients and the log

    def _note(self, ending: Ending) -> None:
        """Note why the call is ending, unless that is known."""
        if self._ending is None:
            self._ending = ending
            if ending.orderly:
                self._emit(Log("info", ending.message))
            else:
                self._warn(ending.message)

    def _warn(self, message: str) -> None:
        if message != self._message:
            self._message = message
            caller = f" (the call from {self._medium.origin})" if self._medium.origin else ""
            self._emit(Log("warning", message + caller))

    def _reply(self, tickets: list[int]) -> None:
        for ticket in tickets:
            self._emit(Reply(ticket, self.status()))
        tickets.clear()

    def _announce(self) -> None:
        if (
            shown := (self.state.public_name, self._message, self._medium.origin)
        ) != self._announced:
            self._announced = shown
            reason = self._ending.reason if self._ending else UNSET
            self._emit(schema.StatusChanged(self.status(), reason))
