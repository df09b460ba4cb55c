"""The driver's states, and the running of one procedure with the modem at a time."""

from enum import Enum, auto

from msgspec import Struct, structs

from teled.daemon.api.errors import ApiError
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.io import PortInput, PortLost, PortOpened, Received, Signals
from teled.daemon.line.modem import calls
from teled.daemon.line.modem.carrier import CarrierWatch, SavedWatch
from teled.daemon.line.modem.commands import raw_command
from teled.daemon.line.modem.dialing import dial_command
from teled.daemon.line.modem.dialogue import COMMAND_GAP_S, Dialogue, Procedure
from teled.daemon.line.modem.events import (
    CarrierLost,
    Connected,
    Data,
    DriverOutput,
    Ready,
    Replied,
    Unready,
)
from teled.daemon.line.modem.families import FAMILIES, STANDARD, Family
from teled.daemon.line.modem.recovery import Hook, check_call, recover
from teled.daemon.line.modem.replies import Kind, ReplyLine, ReplyReader
from teled.daemon.line.modem.ringing import Ringing
from teled.daemon.line.modem.sending import DataSender, SavedSender
from teled.daemon.line.modem.settings import ModemSettings

MAX_HEARD_BYTES = 1 << 16  # enough for all that a caller pastes while the call is checked


class IdleDriver(Struct, frozen=True):
    """All that an idle driver remembers."""

    dcd: bool = False
    configured: bool = True
    rejected: tuple[str, ...] = ()
    family: str = STANDARD.name


class OnlineDriver(Struct, frozen=True):
    """What a driver remembers in a call, besides what it does when idle."""

    idle: IdleDriver
    baud: int
    dcd_was_low: bool
    quiet_at: float | None
    sent_at: float | None
    watch: SavedWatch
    sender: SavedSender


class _State(Enum):
    CLOSED = auto()
    RECOVERING = auto()  # hanging up or setting up
    IDLE = auto()
    WORKING = auto()  # on a dial, an answer or a raw command
    ONLINE = auto()
    CHECKING = auto()  # whether the call goes on after NO CARRIER; output is held meanwhile


class Driver:
    """Drives one modem. Every method gives what to send to the port and what has happened."""

    def __init__(
        self,
        settings: ModemSettings,
        baud: int,
        flow: str = "none",
        idle: IdleDriver | None = None,
    ) -> None:
        self._settings = settings
        self._baud = baud
        self._flow = flow
        self._reset()
        if idle is not None:
            self._state, self._dcd = _State.IDLE, idle.dcd
            self._modem.configured = idle.configured
            self._modem.rejected = set(idle.rejected)
            self._modem.family, self._modem.identified = FAMILIES.get(idle.family, STANDARD), True

    def _reset(self) -> None:
        self._state = _State.CLOSED
        self._modem = Dialogue(self._settings, self._baud, self._flow)
        self._reader = ReplyReader(self._settings.results)
        self._ringing = Ringing()
        self._watch: CarrierWatch | None = None  # while online
        self._procedure: Procedure[Connected | None] | None = None
        self._wake_at: float | None = None  # the procedure's deadline
        self._sender = DataSender(self._modem)
        self._dcd = False
        self._dcd_was_low = False  # as the call began: if not, it is stuck high or inverted

    @property
    def family(self) -> Family:
        """The kind of modem, once the driver is ready."""
        return self._modem.family

    @property
    def is_idle(self) -> bool:
        """Whether it can take a command. A modem that has stopped answering leaves it busy."""
        return self._state is _State.IDLE

    @property
    def rejected(self) -> frozenset[str]:
        """The set-up's commands that the modem has refused."""
        return frozenset(self._modem.rejected)

    @property
    def awaits_caller_id(self) -> bool:
        """Whether answering now would lose the caller's number, and with it blocks and limits."""
        asked = self._settings.caller_id and set(self.family.caller_id) - self._modem.rejected
        return bool(asked) and self._ringing.caller_id_may_follow

    @property
    def _in_call(self) -> bool:
        return self._state in (_State.ONLINE, _State.CHECKING)

    @property
    def deadline(self) -> float | None:
        """When to call `tick`."""
        if self._watch is not None:
            # Nothing waiting is sent while the modem may be saying NO CARRIER.
            return self._watch.deadline or self._sender.deadline
        times = (self._wake_at, self._modem.quiet_at, self._reader.deadline, self._ringing.deadline)
        return earliest(times)

    def idle_state(self) -> IdleDriver | None:
        """Give what a new driver needs to carry on from here, if nothing is under way."""
        if self._state is not _State.IDLE or self.deadline is not None:
            return None
        return self._remembered()

    def online_state(self) -> OnlineDriver | None:
        """Give what `resume` needs, if a call is up and all that was given to `send` is written."""
        modem, watch, sender = self._modem, self._watch, self._sender.saved()
        if watch is None or sender is None:
            return None
        return OnlineDriver(
            idle=self._remembered(),
            baud=modem.baud,
            dcd_was_low=self._dcd_was_low,
            quiet_at=modem.quiet_at,
            sent_at=modem.sent_at,
            watch=watch.saved(),
            sender=sender,
        )

    def resume(self, online: OnlineDriver) -> None:
        """Carry on another driver's call. This one was made with `online.idle`."""
        modem, self._dcd_was_low = self._modem, online.dcd_was_low
        modem.baud, modem.quiet_at, modem.sent_at = online.baud, online.quiet_at, online.sent_at
        self._watch_data()
        assert self._watch
        self._watch.restore(online.watch)
        self._sender.restore(online.sender)

    def _remembered(self) -> IdleDriver:
        modem = self._modem
        rejected = tuple(sorted(modem.rejected))
        return IdleDriver(self._dcd, modem.configured, rejected, modem.family.name)

    def feed(self, item: PortInput, now: float) -> list[DriverOutput]:
        """Handle one input from the port."""
        if isinstance(item, PortOpened | PortLost):
            self._reset()
        self._modem.now = now
        match item:
            case PortOpened():
                self._begin(_State.RECOVERING, recover(self._modem, Hook.UNKNOWN))
            case Received(data) if self._state is not _State.CLOSED:
                self._receive(data)
            case Signals(dcd):
                # Only a fall counts, so a DCD that is stuck low or not wired ends no call.
                fell, self._dcd = self._dcd and not dcd, dcd
                if fell and self._dcd_was_low and self._in_call:
                    self._lose_carrier()
        return self._flush()

    def tick(self, now: float) -> list[DriverOutput]:
        """Act on the timers that have run out."""
        modem = self._modem
        modem.now = now
        if self._watch is not None:
            if _due(self._watch.deadline, now) and (data := self._watch.release()):
                modem.outputs.append(Data(data))
            self._send_waiting()
        if _due(modem.quiet_at, now):
            modem.quiet_at = None
        if _due(self._reader.deadline, now) and (reply := self._reader.expire()):
            self._hear(reply)
        if _due(self._ringing.deadline, now):
            modem.outputs += self._ringing.expire()
        while _due(self._wake_at, now):
            self._resume(None)
        return self._flush()

    def dial(self, now: float, *, number: str | None, command: str | None) -> list[DriverOutput]:
        """Call a number, or send a raw dial command. Ends in Connected or Failed."""
        if command is not None and number is None:
            line = raw_command(command)
        elif number is not None and command is None:
            line = dial_command(number, self._settings, self.family)
        else:
            raise ApiError("bad_number", "give either a number or a raw command")
        return self._call(now, line, answering=False, raw=command is not None)

    def answer(self, now: float, command: str | None = None) -> list[DriverOutput]:
        """Pick up. Ends in Connected or Failed."""
        line = self._settings.answer if command is None else raw_command(command)
        return self._call(now, line, answering=True, raw=command is not None)

    def command(self, now: float, command: str) -> list[DriverOutput]:
        """Send one command line. Ends in Replied or Failed, once the modem can take another.

        Connected or Unready follows if the command started a call or silenced the modem.
        """
        line = raw_command(command)
        self._require_idle(now)
        self._begin(_State.WORKING, calls.run_command(self._modem, line))
        return self._flush()

    def hang_up(self, now: float) -> list[DriverOutput]:
        """End whatever is going on. Ends in Ready or Unready."""
        modem = self._modem
        modem.now = now
        if self._state is _State.CLOSED:
            modem.outputs.append(Unready("the port is not open"))
        elif self._state is _State.IDLE:
            self._ringing.clear()
            modem.outputs.append(Ready())
        elif modem.problem is not None:
            modem.outputs.append(Unready(modem.problem))
        elif self._state is _State.WORKING:
            self._begin(_State.RECOVERING, recover(modem, Hook.DIALING))
        elif self._in_call:
            self._begin(_State.RECOVERING, self._end_call(sure=self._state is _State.ONLINE))
        return self._flush()

    def send(self, data: bytes, now: float) -> list[DriverOutput]:
        """Send data to the far end. Outside a call it is dropped: the modem would obey it."""
        self._modem.now = now
        if self._in_call:
            self._sender.add(data)
            self._send_waiting()
        return self._flush()

    def _send_waiting(self) -> None:
        if self._watch and (self._watch.deadline is None or self._sender.deadline is None):
            self._sender.flush()

    def _end_call(self, *, sure: bool) -> Procedure[None]:
        if sure:
            yield from self._sender.finish()
        yield from recover(self._modem, Hook.IN_CALL, distrust=self._sender.sent_text)

    def _call(self, now: float, line: str, *, answering: bool, raw: bool) -> list[DriverOutput]:
        self._require_idle(now)
        self._ringing.clear()
        self._begin(_State.WORKING, calls.connect(self._modem, line, answering=answering, raw=raw))
        return self._flush()

    def _require_idle(self, now: float) -> None:
        if self._state is not _State.IDLE:
            raise ApiError("wrong_state", self._modem.problem or "the modem is not idle")
        self._dcd_was_low = not self._dcd
        self._modem.now = now

    def _receive(self, data: bytes) -> None:
        modem = self._modem
        while data:
            if self._watch is not None:
                dcd_high = self._dcd_was_low and self._dcd
                received, after = self._watch.feed(data, modem.now, dcd_high=dcd_high)
                if received:
                    modem.outputs.append(Data(received))
                if after is None:
                    return
                modem.quiet_at = modem.now + COMMAND_GAP_S
                modem.heard = b""
                if self._sender.sent_text and self._settings.hayes:
                    self._begin(_State.CHECKING, self._check_call())
                else:
                    self._lose_carrier()
                data = after
            else:
                modem.quiet_at = modem.now + COMMAND_GAP_S
                modem.heard = (modem.heard + data)[-MAX_HEARD_BYTES:]
                self._reader.feed(data, modem.now)
                data = b""
                while reply := self._reader.next_reply():
                    data = self._hear(reply)

    def _hear(self, reply: ReplyLine) -> bytes:
        """Act on a line. Gives the bytes that follow it, if it starts a call."""
        if reply.kind in (Kind.RING, Kind.CALLER):
            self._ringing.hear(reply, self._modem.now)
        if self._procedure is not None:
            return self._resume(reply)
        if reply.kind is Kind.CONNECT:
            self._dcd_was_low = not self._dcd
            return self._go_online(calls.connected(self._modem, [reply]))
        return b""

    def _begin(self, state: _State, procedure: Procedure[Connected | None]) -> None:
        self._state = state
        self._watch = None
        self._procedure = self._and_settle(procedure)
        self._resume(None)

    def _and_settle(self, procedure: Procedure[Connected | None]) -> Procedure[Connected | None]:
        if call := (yield from procedure):
            return call
        while self._state is not _State.CHECKING and (
            yield from self._modem.settle()
        ):  # a late CONNECT, which nobody wants any more
            yield from recover(self._modem, Hook.MAYBE_OFF)
        return None

    def _resume(self, reply: ReplyLine | None) -> bytes:
        assert self._procedure is not None
        try:
            self._wake_at = self._procedure.send(reply)
        except StopIteration as end:
            self._procedure = self._wake_at = self._modem.sent_at = None
            if end.value is not None:
                return self._go_online(end.value)
            if self._state is _State.CHECKING:
                return self._watch_data()
            self._become_idle()
        return b""

    def _become_idle(self) -> None:
        modem = self._modem
        if self._state is _State.WORKING and isinstance(modem.outcome, Replied):
            modem.outputs.append(modem.outcome)  # nothing has changed, so it may still be ringing
            modem.outcome = None
        else:
            modem.report(Ready())
        self._state = _State.IDLE

    def _go_online(self, call: Connected) -> bytes:
        self._sender = DataSender(self._modem)
        self._modem.report(structs.replace(call, origin=self._ringing.number))
        return self._watch_data()

    def _watch_data(self) -> bytes:
        """Take what follows a CONNECT for data. Gives what has come of it already."""
        data, line_feed_due = self._reader.detach()
        self._state = _State.ONLINE
        self._watch = CarrierWatch(
            self._settings.results,
            self._modem.wire_time(1),
            bare=self.family.bare_results,
            line_feed_due=line_feed_due,
        )
        self._ringing.clear()
        self._send_waiting()
        return data

    def _check_call(self) -> Procedure[None]:
        if (theirs := (yield from check_call(self._modem))) is not None:
            self._modem.outputs.append(Data(theirs))
            return
        self._state = _State.RECOVERING
        self._modem.outputs.append(CarrierLost())
        yield from recover(self._modem, Hook.CARRIER_LOST)

    def _lose_carrier(self) -> None:
        self._modem.outputs.append(CarrierLost())
        self._begin(_State.RECOVERING, recover(self._modem, Hook.CARRIER_LOST))

    def _flush(self) -> list[DriverOutput]:
        # A ring is held back while the station could not answer it.
        if self._state is _State.IDLE:
            self._modem.outputs += self._ringing.news()
        outputs, self._modem.outputs = self._modem.outputs, []
        return outputs


def _due(deadline: float | None, now: float) -> bool:
    return deadline is not None and deadline <= now
