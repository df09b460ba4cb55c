"""A modem's call control: its states, and what moves it between them."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial

from teled.emulator.clock import Timer
from teled.emulator.models.schema import Event
from teled.emulator.modem.console import Console
from teled.emulator.modem.data import DataPath
from teled.emulator.modem.dialling import Dialer
from teled.emulator.modem.escape import EscapeWatch
from teled.emulator.modem.profile import S
from teled.emulator.modem.ringing import Ringer
from teled.emulator.modem.syntax import CommandError
from teled.emulator.network.channel import BUFFER_BYTES
from teled.emulator.network.line import Call, Line, Subscriber
from teled.emulator.network.switch import Switch
from teled.emulator.network.terms import Progress, Terms

ABORT_GRACE_S = 0.125  # V.250 5.6.1
NETWORK_WAIT_S = 60.0  # in place of S7, on a model that dials over a network
NO_LIMIT = 255  # in S38
MODULATIONS = {300: "V21", 1200: "V22", 2400: "V22B", 9600: "V32", 14400: "V32B"}  # by top speed


class State(StrEnum):
    IDLE = "idle"
    OFF_HOOK = "off_hook"
    DIALING = "dialing"
    ANSWERING = "answering"
    ONLINE = "online"
    ONLINE_COMMAND = "online_command"
    HANGING_UP = "hanging_up"


COMMAND_STATES = (State.IDLE, State.OFF_HOOK, State.ONLINE_COMMAND)
CONNECTING_STATES = (State.DIALING, State.ANSWERING)


class CallControl(Subscriber):
    """Acts on the line for the commands, and is the line's subscriber."""

    announce_room: Callable[[], None]  # the modem may have room for more from its computer
    on_ready: Callable[[], None]  # the modem can act again on what was typed meanwhile

    def __init__(self, switch: Switch, line: Line, console: Console, baud: int) -> None:
        self.state, self.baud = State.IDLE, baud
        self.abortable_at = 0.0  # the time from which a typed byte aborts D or A
        self.escape = EscapeWatch(switch, console, self.leave_data_state)
        self.data, self.ringer = DataPath(switch, console), Ringer(switch, console)
        self._switch, self._line, self._console = switch, line, console
        self._memory, self._wording = console.memory, console.wording
        self._dialer = Dialer(switch, line, console, self._dial_failed)
        self._step = Timer(switch)  # ends the present state, unless something else does first
        self._finish_hang_up: Callable[[], None] | None = None  # set while S38 is running
        self._kept = bytearray()  # from the far end, while in online command state
        self._connected_at = 0.0
        self._calls = 0
        line.subscriber = self
        self.note_facts()

    @property
    def in_call(self) -> bool:
        return self._line.sending is not None

    def note_facts(self, call: Call | None = None) -> None:
        """Bring up to date what the model's conditions and texts know of the modem and its call."""
        line = self._line
        call = call or (line.call if self.in_call else None)
        baud = call.baud if call else self.baud
        seconds = int(self._switch.now - self._connected_at) if call else 0
        facts: dict[str, int | str] = {
            "number": line.number,
            "own_address": line.address,
            "baud": baud,
            "port_baud": self.data.port_baud or baud,
            "modulation": next((name for top, name in MODULATIONS.items() if baud <= top), "V34"),
            "duration": f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}",
            "call": self._calls,
            "off_hook": line.off_hook,
            "in_call": call is not None,
            "incoming": call is not None and call.callee is line,
            "corrected": call is not None and call.corrected,
            "compressed": call is not None and call.compressed,
        }
        self._wording.note(facts)

    def pick_up(self) -> None:
        if self.state is State.IDLE:
            self.state = State.OFF_HOOK
            self.ringer.silence()
            self.ringer.forget()
            self._console.transcript.add("line", "off hook")
            self._line.pick_up()

    def answer(self) -> bool:
        """Return False if there is nothing to answer, which only a network modem can tell."""
        network = self._console.model.network
        if self.in_call and "answer_resumes_call" in self._wording.features:
            self.return_online()
        elif network and self._line.call is None:
            return False
        else:
            self._start_connecting(State.ANSWERING)
            self._console.report("answering", final=False)
            if network and network.answer_s:
                self._step.after(network.answer_s * self._switch.timing.haste, self._await_carrier)
            else:
                self._await_carrier()
        return True

    def dial(self, text: str, then: Callable[[], None]) -> None:
        """If `text` ends in a semicolon, `then` is called once it has been dialled."""

        def await_more_digits() -> None:
            self.state = State.OFF_HOOK
            then()

        self._start_connecting(State.DIALING)
        more = text.endswith(";") and not self._console.model.network
        self._dialer.dial(text, await_more_digits if more else self._await_carrier)

    def fail(self, event: Event) -> None:
        self.note_facts()
        self.go_idle()
        self._console.report(event)

    def hang_up(self, then: Callable[[], None], *, by_command: bool = False) -> bool:
        """Go on hook, and return True. Or, if there is data to send first, call `then` later."""
        self.note_facts()
        sending, features, now = self._line.sending, self._wording.features, self._switch.now
        limit = self._memory.profile.registers[S.HANG_UP_S]
        limited = "s38_limits_hang_up" in features
        if sending is not None and (
            (by_command and "h_discards_data" in features) or (limited and not limit)
        ):
            sending.cut()
        elif sending is not None and (len(sending) if limited else sending.free_at > now):
            self.state = State.HANGING_UP
            self.escape.reset()
            finish = partial(self._end_hang_up, then, limited)
            self._finish_hang_up = finish
            if not limited or limit != NO_LIMIT:
                self._step.at(now + limit if limited else sending.free_at, finish)
            self._line.resume()
            return False
        self.go_idle()
        return True

    def go_idle(self) -> None:
        if self._line.off_hook:
            self._switch.note(f"{self._line.number} hangs up")
            self._console.transcript.add("line", "on hook")
        self.state, self._console.carrier, self._console.xoff = State.IDLE, False, False
        self._finish_hang_up = None
        self._kept.clear()
        self._step.stop()
        self._dialer.stop()
        self.escape.reset()
        self._line.hang_up()
        self.announce_room()
        self._console.update_signals()

    def leave_data_state(self, report: bool = True) -> None:
        self.state = State.ONLINE_COMMAND
        self.escape.reset()
        if report:
            self._console.report("ok")

    def return_online(self) -> None:
        if self._line.call is None or not self.in_call:
            raise CommandError  # V.250 6.3.7
        self._go_online(self._line.call, "resumed")
        self.receive(bytes(self._kept))
        self._kept.clear()
        self._line.resume()

    def _start_connecting(self, state: State) -> None:
        if self.in_call:
            raise CommandError
        self.pick_up()
        self.state, self.abortable_at = state, self._switch.now + ABORT_GRACE_S
        modifiers = self._console.model.syntax.dial_modifiers
        self._wording.note({"auto_answer": False} | {f"dial:{one}": False for one in modifiers})

    def _await_carrier(self) -> None:
        wait = self._memory.profile.registers[S.CARRIER_WAIT_S]
        event: Event = "no_quiet_answer" if "@" in self._dialer.dialed else "unreachable"
        self._step.after(
            NETWORK_WAIT_S if self._console.model.network else wait, partial(self.fail, event)
        )
        if self._line.call:
            self._line.call.handshake(self._line)

    def _dial_failed(self, event: Event | None) -> None:
        if "failed_dial_stays_off_hook" in self._wording.features:
            self.abortable_at = self._switch.now
        else:
            self.go_idle()
        if event:
            self._console.report(event)

    def _end_hang_up(self, then: Callable[[], None], limited: bool) -> None:
        sending = self._line.sending
        lost = limited and bool(sending)
        if lost and sending is not None:
            sending.cut()
        self.go_idle()
        if lost and self._wording.lines("data_lost"):
            self._console.report("data_lost")
        else:
            then()
        self.on_ready()

    def _go_online(self, call: Call, event: Event) -> None:
        self.state = State.ONLINE
        self._console.editor.reset()
        self.escape.reset()
        self.data.start(call.baud)
        self._console.report(event)

    # As the line's subscriber

    def terms(self) -> Terms:
        model, profile, features = self._console.model, self._memory.profile, self._wording.features
        top_speed = profile.top_speed(model, self.baud)
        if model.network:
            return Terms(top_speed, trains=False, ring_period=model.network.ring_period_s)
        grace = profile.registers[S.LOSS_GRACE_100MS] / 10
        return Terms(
            top_speed,
            detect_s=profile.registers[S.DETECT_100MS] / 10,
            grace_s=grace,
            notice_s=grace,
            corrects="corrects_errors" in features,
            needs_correction="needs_correction" in features,
            compresses="compresses" in features,
        )

    def on_ring(self, call: Call, first: bool) -> None:
        if first:
            self.note_facts()
        if self._console.port.plugged and self.ringer.ring(call, first):
            self.answer()
            self._wording.note({"auto_answer": True})

    def on_progress(self, progress: Progress) -> None:
        if progress is Progress.RINGING:
            self._console.report("ringback", final=False)
        elif progress is Progress.CALLER_GONE:
            self.ringer.silence()

    def on_connect(self, call: Call) -> None:
        line, console = self._line, self._console
        if line is call.callee:
            self._switch.note(f"{call.caller.number} and {line.number} connect at {call.baud} baud")
        self._step.stop()
        self._calls, self._connected_at = self._calls + 1, self._switch.now
        self.note_facts(call)
        console.transcript.begin_call()
        console.report("before_connect", final=False)
        self._go_online(call, "connect")
        if "auto_answers_offline" in self._wording.features:
            self.leave_data_state(report=False)
        line.sending, console.carrier = call.outgoing[line], True
        console.update_signals()
        self.receive(call.junk(console.personality.junk))
        line.resume()

    def on_carrier_lost(self) -> None:
        if self._finish_hang_up:
            self._step.after(0, self._finish_hang_up)
            return
        if self.state is State.ONLINE and self._line.call:
            self.receive(self._line.call.junk(self._console.personality.junk))
        self.fail("carrier_lost" if self.in_call else "unreachable")

    def on_room(self) -> None:
        if self._finish_hang_up and not self._line.sending:  # all has been acknowledged
            self._step.after(0, self._finish_hang_up)
        self.announce_room()

    def on_break(self) -> None:
        if self.state is State.ONLINE:
            self._console.transcript.add("line", "BREAK received")
            self._console.port.signal_break()

    def receive_room(self) -> int:
        if self.state is State.ONLINE:
            return self._console.data_room()
        if self.state is State.ONLINE_COMMAND:
            return BUFFER_BYTES - len(self._kept)
        return 0 if self._line.call and not self.in_call else BUFFER_BYTES  # held until it answers

    def receive(self, data: bytes) -> None:
        if self.state is State.ONLINE:
            self._console.send_data(
                data if self.data.is_transparent else self.data.to_computer(data)
            )
        elif self.state is State.ONLINE_COMMAND:
            self._kept += data
