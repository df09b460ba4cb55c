"""A line with a modem: dialling, ringing, answering and redialling."""

from msgspec import UNSET

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.line import endings, modem
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Log, PortInput, PortLost, PortOpened, Refusal, Reply
from teled.daemon.line.medium import Broken, Free, LineEvent, SavedLine, Unavailable, port_lost
from teled.daemon.line.redial import Redial
from teled.daemon.line.session import Carrier, Session, Stage
from teled.daemon.line.settings import LineSettings
from teled.daemon.line.states import CallState, Trigger

_ON_HOOK = (CallState.IDLE, CallState.PAUSED, CallState.RINGING)


class PhoneLine:
    """A `Medium` that turns the modem driver's events into those of a call."""

    def __init__(self, settings: LineSettings, saved: SavedLine) -> None:
        self._settings = settings
        idle = saved.online.idle if saved.online else saved.driver
        self._driver = modem.Driver(settings.modem, settings.baud, settings.flow, idle)
        if saved.online:
            self._driver.resume(saved.online)
        self._redial = saved.redial
        self._dialled = saved.dialled  # how home made this call, if it did
        self._ending: Ending | None = None  # of this call, until the modem is on hook
        self._command_ticket: int | None = None  # of a modem.command under way
        self._stopping = False
        self.origin = saved.origin

    def saved(self) -> SavedLine | None:
        if online := self._driver.online_state():
            return SavedLine(
                redial=self._redial, origin=self.origin, online=online, dialled=self._dialled
            )
        settled = self._command_ticket is None and self._ending is None
        driver = self._driver.idle_state() if settled else None
        return SavedLine(driver, self._redial) if driver else None

    def deadline(self, state: CallState) -> float | None:
        times = (self._driver.deadline, self._redial_at(state))
        return earliest(times)

    def tick(self, state: CallState, now: float) -> list[LineEvent]:
        if (due := self._driver.deadline) is not None and now >= due:
            return self._translate(self._driver.tick(now), state, now)
        if self._redial and (due := self._redial_at(state)) is not None and now >= due:
            self._redial = redial = self._redial.begun()
            log = Log("info", f"redialing, try {redial.tries} of {self._settings.redial}")
            try:
                return [log, Trigger.REDIAL, *self._dial(redial.dial, now)]
            except ApiError as error:  # another kind of modem has been plugged in
                self._redial = None
                return [Free(Trigger.READY, warning=error.message)]
        return []

    def feed(self, item: PortInput, state: CallState, now: float) -> list[LineEvent]:
        events: list[LineEvent] = []
        if isinstance(item, PortOpened):
            events.append(Trigger.SET_UP)
        elif isinstance(item, PortLost):
            self._interrupt()
            events += [*self._fail_command(item.message), *port_lost(item)]
        return events + self._translate(self._driver.feed(item, now), state, now)

    def send(self, data: bytes, state: CallState, now: float) -> list[LineEvent]:
        return self._translate(self._driver.send(data, now), state, now)

    def connect(
        self, command: methods.Dial | methods.Answer, state: CallState, now: float
    ) -> list[LineEvent]:
        answered = state in (CallState.ANSWERING, CallState.GREETING) and not self._dialled
        if isinstance(command, methods.Answer) and answered:
            return []  # auto-answer was quicker
        if not self._takes_commands(state):
            raise Unavailable
        if isinstance(command, methods.Answer):
            if state is not CallState.RINGING and command.command is None:
                raise ApiError("wrong_state", "the phone is not ringing")
            return self._answer(command.command, now)
        if state is CallState.RINGING:
            raise ApiError("wrong_state", "the phone is ringing: answer it, or let it stop")
        events = self._dial(command, now)
        self._redial = None
        return [Trigger.DIAL, *events]

    def command(self, ticket: int, text: str, state: CallState, now: float) -> list[LineEvent]:
        if not self._takes_commands(state):
            raise Unavailable
        outputs = self._driver.command(now, text)
        self._command_ticket = ticket
        return self._translate(outputs, state, now)

    def release(self, session: Session | None, state: CallState, now: float) -> list[LineEvent]:
        if state in (CallState.HANGING_UP, CallState.RESETTING):
            return []
        if not state.in_call and self._command_ticket is None:
            return [Free(Trigger.READY if state is CallState.PAUSED else None)]
        outputs = self._driver.hang_up(now)
        return [Trigger.RELEASE, *self._translate(outputs, CallState.HANGING_UP, now)]

    def forget(self, peer: str | None, state: CallState) -> list[LineEvent]:
        if peer is None:
            self._dialled = self._redial = None
        elif self._redial and self._redial.peer == peer:
            self._redial = None
            return [Trigger.READY] if state is CallState.PAUSED else []
        return []

    def stop(self) -> None:
        self._stopping = True

    def _takes_commands(self, state: CallState) -> bool:
        return state in _ON_HOOK and self._command_ticket is None and not self._stopping

    def _dial(self, command: methods.Dial, now: float) -> list[LineEvent]:
        outputs = self._driver.dial(now, number=command.number, command=command.command)
        self._dialled = command
        return self._translate(outputs, CallState.DIALING, now)

    def _answer(self, command: str | None, now: float) -> list[LineEvent]:
        outputs = self._driver.answer(now, command)
        return [Trigger.ANSWER, *self._translate(outputs, CallState.ANSWERING, now)]

    # Redialling

    def _redial_at(self, state: CallState) -> float | None:
        waiting = state is CallState.PAUSED and self._takes_commands(state)
        return self._redial.at if self._redial and waiting else None

    def ended(self, session: Session) -> None:
        self._ending = session.ending
        if session.stage is not Stage.OPEN or session.peer is None:
            return
        if self._dialled and session.unfinished:
            self._redial = Redial(self._dialled, session.peer.id)
        elif self._redial and self._redial.peer == session.peer.id:
            self._redial = None

    def _interrupt(self) -> None:
        """The modem is gone for now. A redial goes on once it is back."""
        self._ending = self._ending or endings.CARRIER_LOST
        self._dialled = self.origin = None

    def _on_hook_again(self, now: float) -> Trigger:
        if self._redial and self._redial.at is None:
            worth_it = self._ending is not None and self._ending.accidental
            self._redial = self._redial.rescheduled(self._settings.redial if worth_it else 0, now)
        self._dialled = self._ending = self.origin = None
        return Trigger.PAUSE if self._redial else Trigger.READY

    # The driver's events

    def _translate(
        self, outputs: list[modem.DriverOutput], state: CallState, now: float
    ) -> list[LineEvent]:
        events: list[LineEvent] = []
        for output in outputs:
            events += self._translate_one(output, state, now)
        return events

    def _translate_one(
        self, output: modem.DriverOutput, state: CallState, now: float
    ) -> list[LineEvent]:
        match output:
            case modem.Ready():
                cut_short = self._fail_command("a hang-up cut the command short")
                return [*cut_short, Free(self._on_hook_again(now))]
            case modem.Unready(message):
                self._interrupt()
                return [*self._fail_command(message), Free(Trigger.SET_UP, warning=message)]
            case modem.Rang():
                return self._rang(output, now)
            case modem.RingStopped():
                ringing = state is CallState.RINGING
                return [Free(self._on_hook_again(now), endings.MISSED)] if ringing else []
            case modem.Connected(baud, origin):
                if origin and not self._dialled:
                    self.origin = origin
                expected = self._redial.peer if self._redial and self._dialled else None
                dialled = self._dialled.number or self._dialled.command if self._dialled else None
                carrier = Carrier(baud, Stage.SEEKING, not dialled, self.origin, expected, dialled)
                return [Trigger.CONTACT, carrier]
            case modem.Failed(_, message) if self._command_ticket is not None:
                return self._fail_command(message)
            case modem.Failed(name, message):
                self._ending = Ending(name, message)
                return [Broken(self._ending)]
            case modem.CarrierLost():
                return [Broken(endings.CARRIER_LOST)]
            case modem.Replied(lines, result):
                ticket, self._command_ticket = self._command_ticket, None
                return [] if ticket is None else [Reply(ticket, schema.ModemReply(lines, result))]
            case modem.Warned(message):
                return [Log("warning", message)]
        return [output]

    def _fail_command(self, message: str) -> list[LineEvent]:
        ticket, self._command_ticket = self._command_ticket, None
        return [] if ticket is None else [Refusal(ticket, "modem_error", message)]

    def _rang(self, ring: modem.Rang, now: float) -> list[LineEvent]:
        self.origin = ring.number or self.origin
        events: list[LineEvent] = [Trigger.RING]
        events.append(schema.Ring(ring.count, ring.number or UNSET, ring.name or UNSET))
        due = self._settings.auto_answer and ring.count >= self._settings.rings
        if due and not self._driver.awaits_caller_id and self._takes_commands(CallState.RINGING):
            events += self._answer(None, now)
        return events
