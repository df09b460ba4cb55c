"""A line with a modem: dialling, ringing, answering and redialling."""

from msgspec import UNSET

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core import modem
from teled.daemon.core.call import endings
from teled.daemon.core.call.endings import Ending
from teled.daemon.core.call.line import IdleCall, Line
from teled.daemon.core.call.redial import Redial
from teled.daemon.core.io import (
    Log,
    PortInput,
    PortLost,
    PortOpened,
    Refusal,
    Reply,
    SetBaud,
    SetDtr,
    Write,
)
from teled.daemon.core.session.session import Session


class Phone(Line):
    """Turns the driver's events into calls."""

    _driver: modem.Driver
    _redial: Redial | None
    _dialled: methods.Dial | None  # this call's, if home made it
    _commanding: int | None  # the ticket of a modem.command under way

    def _restore(self, rest: IdleCall) -> None:
        settings = self._settings
        self._driver = modem.Driver(settings.modem, settings.baud, settings.flow, rest.driver)
        self._redial = rest.redial
        self._dialled = self._commanding = None

    def rest(self) -> IdleCall | None:
        if self.in_call or self._commanding is not None or self.stopping:
            return None
        if (driver := self._driver.rest()) is None:
            return None
        return IdleCall(self._state, self._message, self._stats, driver, self._redial)

    @property
    def _on_hook(self) -> bool:
        """The modem will take a command."""
        between_tries = self._state == "redialing" and not self.in_call
        free = self._state in ("idle", "ringing") or between_tries
        return free and self._commanding is None and not self.stopping

    def connect(self, ticket: int, command: methods.Dial | methods.Answer, now: float) -> None:
        dialling = isinstance(command, methods.Dial)
        if not dialling and self.state in ("answering", "waiting") and not self._dialled:
            self._connecting.append(ticket)  # auto-answer was quicker
            return
        if not self._on_hook:
            raise self._unavailable()
        if dialling and self._state == "ringing":
            raise ApiError("wrong_state", "the phone is ringing: answer it, or let it stop")
        if isinstance(command, methods.Dial):
            self._dial(command, "dialing", now)
            self._redial = None
        elif self._state == "ringing" or command.command is not None:
            self._answer(command.command, now)
        else:
            raise ApiError("wrong_state", "the phone is not ringing")
        self._connecting.append(ticket)

    def command(self, ticket: int, command: str, now: float) -> None:
        if not self._on_hook:
            raise self._unavailable()
        outputs = self._driver.command(now, command)
        self._commanding = ticket
        self._take(outputs, now)

    def _dial(self, command: methods.Dial, state: str, now: float) -> None:
        outputs = self._driver.dial(now, number=command.number, command=command.command)
        self._begin_call()
        self._state, self._dialled = state, command
        self._take(outputs, now)

    def _answer(self, command: str | None, now: float) -> None:
        outputs = self._driver.answer(now, command)
        self._begin_call()
        self._state = "answering"
        self._take(outputs, now)

    def _feed(self, item: PortInput, now: float) -> None:
        if isinstance(item, PortOpened):
            self._state, self._message = "starting", None
        elif isinstance(item, PortLost):
            self._dialled = self._redial = None
            self._fail_command(item.message)
        self._take(self._driver.feed(item, now), now)

    def _tick(self, now: float) -> None:
        if self._driver.deadline is not None and now >= self._driver.deadline:
            self._take(self._driver.tick(now), now)
        if self._redial and (due := self._redial_at) is not None and now >= due:
            self._redial = self._redial.begun()
            tries = f"{self._redial.tries} of {self._settings.redial}"
            self._out.append(Log("info", f"redialing, try {tries}"))
            self._dial(self._redial.dial, "redialing", now)

    @property
    def _redial_at(self) -> float | None:
        return self._redial.at if self._redial and self._on_hook and not self.in_call else None

    def _deadlines(self) -> tuple[float | None, ...]:
        return self._driver.deadline, self._redial_at

    def _send(self, data: bytes, now: float) -> None:
        self._take(self._driver.send(data, now), now)

    def _release(self, session: Session | None, now: float) -> None:
        if session:
            self._plan_redial(session)
        if not self.in_call and self._commanding is None:
            self._redial = None
            self._free("idle" if self._state == "redialing" else self._state)
        elif self._state != "hanging_up":
            self._state = "hanging_up"
            self._take(self._driver.hang_up(now), now)

    def _connected(self) -> None:
        super()._connected()
        peer = self.status().peer
        if self._redial and peer and peer.id == self._redial.peer:
            self._redial = None

    def forget(self, peer: str) -> None:
        if self._redial and self._redial.peer == peer:
            self._redial = None
            if not self.in_call:
                self._state = "idle"

    def _plan_redial(self, session: Session) -> None:
        if self._dialled and session.connected and session.parties and session.mid_game:
            self._redial = Redial(self._dialled, session.parties.peer.id)

    def _on_hook_again(self, now: float) -> None:
        ending = self._ending
        if self._hanging_up or self.stopping:
            self._redial = None
        elif self._redial and self._redial.at is None:
            worth_it = ending is not None and ending.accidental
            allowed = self._settings.redial if worth_it else 0
            self._redial = self._redial.rescheduled(allowed, now)
        if self._state == "starting":
            self._message = None
        self._dialled = None
        self._free("redialing" if self._redial else "idle")

    def _fail_command(self, message: str) -> None:
        if self._commanding is not None:
            self._out.append(Refusal(self._commanding, "modem_error", message))
            self._commanding = None

    def _take(self, outputs: list[modem.DriverOutput], now: float) -> None:
        for output in outputs:
            if isinstance(output, Write | SetDtr | SetBaud):
                self._out.append(output)
            elif not isinstance(output, modem.Data):
                self._hear(output, now)
            elif self.session:
                self.session.receive(output.data, now)

    def _hear(self, event: modem.DriverOutput, now: float) -> None:
        match event:
            case modem.Ready():
                self._fail_command("a hang-up cut the command short")
                self._on_hook_again(now)
            case modem.Unready(message):
                self._fail_command(message)
                self._dialled = self._redial = None
                self._warn(message)
                self._free("starting")
            case modem.Rang():
                self._rang(event, now)
            case modem.RingStopped() if self._state == "ringing":
                self._end(Ending("missed", "the caller gave up"))
                self._on_hook_again(now)
            case modem.Connected(baud):
                self._online(baud, now)
            case modem.Failed(_, message) if self._commanding is not None:
                self._fail_command(message)
            case modem.Failed(name, message):
                self._offline(Ending(name, message))
            case modem.CarrierLost():
                self._offline(endings.CARRIER_LOST)
            case modem.Replied(lines, result) if self._commanding is not None:
                self._out.append(Reply(self._commanding, schema.ModemReply(lines, result)))
                self._commanding = None
            case modem.Warned(message):
                self._out.append(Log("warning", message))

    def _rang(self, ring: modem.Rang, now: float) -> None:
        if self._state in ("idle", "redialing") and not self.in_call:
            self._begin_call()
            self._state = "ringing"
            self._announce()
        self._out.append(schema.Ring(ring.count, ring.number or UNSET, ring.name or UNSET))
        due = self._settings.auto_answer and ring.count >= self._settings.rings
        if due and self._state == "ringing" and self._on_hook:
            self._answer(None, now)

    def _online(self, baud: int, now: float) -> None:
        self._begin_call()
        self._state = "waiting"
        redial = self._redial if self._dialled else None
        self._open(now, baud, expected_peer=redial.peer if redial else None)

    def _offline(self, ending: Ending) -> None:
        """The driver is going back on hook by itself."""
        self._state = "hanging_up"
        if session := self._drop(ending):
            self._plan_redial(session)
