"""A station's call: its state, its line, its session, and the clients that wait on it.

Control runs one way. The call calls its line and its session, and acts on what they give back.
"""

from collections import deque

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
    Log,
    PortInput,
    PortLost,
    PortOpened,
    Refusal,
    Reply,
    Request,
)
from teled.daemon.line.medium import (
    Broken,
    Free,
    IdleLine,
    Line,
    LineEvent,
    Unavailable,
)
from teled.daemon.line.modem import Data
from teled.daemon.line.phone import PhoneLine
from teled.daemon.line.session import Carrier, Context, Session, Stage
from teled.daemon.line.states import CallState, Trigger, transition
from teled.daemon.seats.guest.incoming import SessionChooser

HASTY_GOODBYE_S = 1.0  # when stopping, or when told twice to hang up
LIMITED_GOODBYE_S = 30.0  # when a call has reached a time limit
EVICTION_S = 5.0  # for a caller who is put off the line to be told why
MAX_HELD = 64  # commands that wait for the line to come free

LineCommand = methods.Dial | methods.Answer | methods.ModemCommand
_FREEING = (CallState.LEAVING, CallState.HANGING_UP, CallState.RESETTING)


class IdleCall(Struct, frozen=True, omit_defaults=True):
    """What is remembered between calls."""

    state: CallState = CallState.STARTING
    message: str | None = None
    stats: schema.LinkStats = schema.LinkStats()
    line: IdleLine = IdleLine()
    held: tuple[Request, ...] = ()


class Call:
    """Makes and ends calls, one at a time, and reports each change of state."""

    def __init__(self, context: Context, idle: IdleCall) -> None:
        self._context = context
        self._out = context.out
        settings = context.settings
        self._line: Line = (DirectLine if settings.direct else PhoneLine)(settings, idle.line)
        self.state = idle.state
        self._chooser: SessionChooser | None = None  # while there is a session
        self._message = idle.message  # what went wrong last
        self._stats = idle.stats  # of the last session that was a call
        self._announced = idle.state.public_name, idle.message, self._line.origin
        self._ending: Ending | None = None  # from a call's end until the line is free
        self._connecting: list[int] = []  # tickets that are answered once connected
        self._hanging_up: list[int] = []  # tickets that are answered once the line is free
        self._held = deque(idle.held)  # dials and the like that came while the line was not ready
        self._incoming = False
        self._limit_at: float | None = None  # when an incoming call has lasted too long
        self._stopping = False

    @property
    def session(self) -> Session | None:
        return self._chooser.session if self._chooser else None

    def idle_state(self) -> IdleCall | None:
        """All that is remembered, if nothing is under way."""
        busy = self.state.in_call or self.session or self._connecting or self._stopping
        line = None if busy else self._line.idle_state()
        if line is None:
            return None
        return IdleCall(self.state, self._message, self._stats, line, tuple(self._held))

    @property
    def deadline(self) -> float | None:
        if self._held and not self._getting_ready:
            return 0.0  # at the next input, so that the last call's recording ends first
        session = self._chooser.deadline if self._chooser else None
        times = (self._line.deadline(self.state), session, *self._time_limits().values())
        return earliest(times)

    @property
    def engaged(self) -> bool:
        """Somebody is really on the line, so another caller must not take their place."""
        known = self.session is not None and self.session.peer is not None
        return known or self.state is CallState.GREETING

    def status(self) -> schema.Status:
        settings, session = self._context.settings, self.session
        admitted = session if session and session.stage >= Stage.READY else None
        return schema.Status(
            state=self.state.public_name,
            peer=admitted.peer if admitted else None,
            baud=session.baud if session else settings.baud,
            link=session.stats if session and self.state.in_call else self._stats,
            name=settings.name,
            port=settings.port,
            direct=settings.direct,
            games=admitted.games if admitted else settings.game_names,
            message=self._message,
            origin=self._line.origin,
        )

    def connected_session(self) -> Session:
        """The session of a connected call; raises not_connected."""
        if self.session is None or self.state is not CallState.CONNECTED:
            state = self.state.public_name
            raise ApiError("not_connected", f"there is no call: the state is {state}")
        return self.session

    # Inputs

    def feed(self, item: PortInput, now: float) -> None:
        if isinstance(item, PortOpened):
            self._message = None
        elif isinstance(item, PortLost):
            if self.state.in_call or self._connecting:
                on_a_network = self._context.settings.medium in ("listen", "socket")
                reason = "no_carrier" if on_a_network and self.state.in_call else "modem_error"
                self._drop(Ending(reason, item.message))
            self._chooser = None
        self._handle(self._line.feed(item, self.state, now), now)

    def advance(self, now: float) -> None:
        """Do all that is due. This follows every input."""
        self._handle(self._line.tick(self.state, now), now)
        for ending, due in self._time_limits().items():
            if self.session and due is not None and now >= due:
                self.session.leave(ending, now, now + LIMITED_GOODBYE_S)
        if self._chooser and (data := self._chooser.advance(now)):
            self._handle(self._line.send(data, self.state, now), now)
        self._follow_session(now)
        if (session := self.session) and session.over:
            self._discard(session)
            self._handle(self._line.release(session, self.state, now), now)
        self._announce()

    def use_line(self, ticket: int, command: LineCommand, now: float) -> None:
        """Dial, answer or command the modem, as soon as the line is ready."""
        if self._stopping or not self._getting_ready:
            self._use_line(ticket, command, now)
        elif len(self._held) < MAX_HELD:
            self._held.append(Request(ticket, command))
        else:
            raise ApiError("too_large", f"{MAX_HELD} commands already wait for the line")

    def take_held(self) -> Request | None:
        """The next command that had to wait, if the line is now ready for it."""
        return self._held.popleft() if self._held and not self._getting_ready else None

    @property
    def _getting_ready(self) -> bool:
        return self.state in _FREEING or (self.state is CallState.STARTING and not self._message)

    def _time_limits(self) -> dict[Ending, float | None]:
        """When a connected call ends by itself, and why."""
        if self.state is not CallState.CONNECTED or self.session is None:
            return {}
        idle = self._context.settings.idle_timeout
        idle_at = None if idle is None else self.session.active_at + idle
        return {endings.CALL_LIMIT: self._limit_at, endings.IDLE: idle_at}

    def _use_line(self, ticket: int, command: LineCommand, now: float) -> None:
        try:
            if self._stopping:
                raise Unavailable
            if isinstance(command, methods.ModemCommand):
                events = self._line.command(ticket, command.command, self.state, now)
            else:
                events = self._line.connect(command, self.state, now)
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

    def hang_up(self, ticket: int, now: float) -> None:
        by = now + HASTY_GOODBYE_S if self._hanging_up else None
        self._hanging_up.append(ticket)
        self._leave(endings.HANGUP, now, by)

    def evict(self, why: str, now: float) -> None:
        if self.session:
            self._leave(endings.kept_out(why), now, now + EVICTION_S)

    def stop(self, now: float) -> None:
        self._stopping = True
        self._line.stop()
        self._leave(endings.SHUTDOWN, now, now + HASTY_GOODBYE_S)

    def forget(self, peer: str | None, now: float) -> None:
        """Stop trying to reach this peer, or with None any peer."""
        self._handle(self._line.forget(peer, self.state), now)

    # What the line and the session say

    def _handle(self, events: list[LineEvent], now: float) -> None:
        for event in events:
            match event:
                case Data(data):
                    if self._chooser:
                        self._chooser.receive(data, now)
                        self._follow_session(now)
                case Trigger():
                    self._fire(event)
                    if event is Trigger.RING:  # auto-answer may end that state in the same step
                        self._announce()
                case Carrier():
                    self._chooser = SessionChooser(self._context, event, now)
                    self._incoming = event.incoming
                case Broken(ending):
                    session = self._drop(ending)
                    self._fire(Trigger.RELEASE)
                    self._handle(self._line.release(session, self.state, now), now)
                case Free():
                    self._free(event)
                case _:
                    self._out.append(event)

    def _follow_session(self, now: float) -> None:
        if (session := self.session) is None:
            return
        if self.state is CallState.IDLE and session.stage > Stage.QUIET:
            self._fire(Trigger.SEEK)
        if self.state is CallState.SEEKING and session.stage >= Stage.GREETING:
            self._fire(Trigger.CONTACT)
        if session.stage is Stage.READY:
            self._fire(Trigger.AGREE)
            limit = self._context.settings.call_limit
            self._limit_at = now + limit if limit and self._incoming else None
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
            self._out.append(CallBegan())
        if trigger is Trigger.CONTACT and self._line.origin:
            self._out.append(Log("info", f"a call from {self._line.origin}"))

    def _leave(self, ending: Ending, now: float, by: float | None) -> None:
        self._out += [Refusal(held.ticket, "not_connected", ending.message) for held in self._held]
        self._held.clear()
        self.forget(None, now)
        if self.state.in_call or self._connecting:
            self._note(ending)
        if self.session:
            self.session.leave(ending, now, by)
        else:
            self._handle(self._line.release(None, self.state, now), now)

    def _drop(self, ending: Ending) -> Session | None:
        """The line itself has ended the call. Gives the session, if there was one."""
        if session := self.session:
            session.drop(ending)
            self._discard(session)
        self._note(session.ending if session and session.ending else ending)
        return session

    def _discard(self, session: Session) -> None:
        self._chooser = None
        self._line.ended(session)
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
        self._out += [Refusal(ticket, ending.error, ending.message) for ticket in self._connecting]
        self._connecting.clear()
        self._reply(self._hanging_up)
        if was_in_call:
            self._out.append(CallEnded())

    # Telling clients and the log

    def _note(self, ending: Ending) -> None:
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
            caller = f" (the call from {self._line.origin})" if self._line.origin else ""
            self._out.append(Log("warning", message + caller))

    def _reply(self, tickets: list[int]) -> None:
        self._out += [Reply(ticket, self.status()) for ticket in tickets]
        tickets.clear()

    def _announce(self) -> None:
        if (shown := (self.state.public_name, self._message, self._line.origin)) != self._announced:
            self._announced = shown
            reason = self._ending.reason if self._ending else UNSET
            self._out.append(schema.StatusChanged(self.status(), reason))
