"""A modem's call control: its states, and what moves it between them."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial

from teled.emulator.clock import Timer
from teled.emulator.modem.console import Console
from teled.emulator.modem.dialling import Dialer
from teled.emulator.modem.escape import EscapeWatch
from teled.emulator.modem.profile import S
from teled.emulator.modem.ringing import Ringer
from teled.emulator.modem.syntax import CommandError
from teled.emulator.network.channel import BUFFER_BYTES
from teled.emulator.network.line import Call, Line
from teled.emulator.network.switch import Switch

ABORT_GRACE_S = 0.125  # V.250 5.6.1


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


class CallControl:
    """Acts on the line for the commands, and is the line's subscriber."""

    on_room: Callable[[], None]  # the modem may have room for more from its computer
    on_ready: Callable[[], None]  # the modem can act again on what was typed meanwhile

    def __init__(self, switch: Switch, line: Line, console: Console, baud: int) -> None:
        self.state, self.baud = State.IDLE, baud
        self.abortable_at = 0.0  # the time from which a typed byte aborts D or A
        self.escape = EscapeWatch(switch, self.leave_data_state)
        self._switch, self._line, self._console = switch, line, console
        self._memory, self._personality = console.memory, console.personality
        self._dialer = Dialer(switch, line, console, self.fail)
        self._ringer = Ringer(switch, console)
        self._step = Timer(switch)  # ends the present state, unless something else does first
        self._kept = bytearray()  # from the far end, while in online command state
        line.subscriber = self

    def pick_up(self) -> None:
        if self.state is State.IDLE:
            self.state = State.OFF_HOOK
            self._ringer.silence()
            self._ringer.forget()
            self._line.pick_up()

    def answer(self) -> None:
        self._start_connecting(State.ANSWERING)
        self._await_carrier()

    def dial(self, text: str, then: Callable[[], None]) -> None:
        """If `text` ends in a semicolon, `then` is called once it has been dialled."""

        def await_more_digits() -> None:
            self.state = State.OFF_HOOK
            then()

        self._start_connecting(State.DIALING)
        self._dialer.dial(text, await_more_digits if text.endswith(";") else self._await_carrier)

    def fail(self, words: str) -> None:
        self.go_idle()
        self._console.report(words)

    def hang_up(self, then: Callable[[], None]) -> None:
        """Go on hook. If there is data to send first, `then` is called when that is done."""
        sending = self._line.sending
        if sending is None or sending.free_at <= self._switch.now:
            self.go_idle()
            return

        def finish() -> None:
            self.go_idle()
            then()
            self.on_ready()

        self.state = State.HANGING_UP
        self.escape.reset()
        self._step.at(sending.free_at, finish)
        self._line.resume()

    def go_idle(self) -> None:
        if self._line.off_hook:
            self._switch.note(f"{self._line.number} hangs up")
        self.state, self._console.carrier, self._console.xoff = State.IDLE, False, False
        self._kept.clear()
        self._step.stop()
        self._dialer.stop()
        self.escape.reset()
        self._line.hang_up()
        self.on_room()
        self._console.update_signals()

    def leave_data_state(self, report: bool = True) -> None:
        self.state = State.ONLINE_COMMAND
        self.escape.reset()
        if report:
            self._console.report("OK")

    def return_online(self) -> None:
        if self._line.call is None or self._line.sending is None:
            raise CommandError  # V.250 6.3.7
        self._go_online(self._line.call.baud)
        self.receive(bytes(self._kept))
        self._kept.clear()
        self._line.resume()

    def _start_connecting(self, state: State) -> None:
        if self._line.sending is not None:
            raise CommandError
        self.pick_up()
        self.state, self.abortable_at = state, self._switch.now + ABORT_GRACE_S

    def _await_carrier(self) -> None:
        give_up = partial(self.fail, "NO ANSWER" if "@" in self._dialer.dialed else "NO CARRIER")
        self._step.after(self._memory.profile.registers[S.CARRIER_WAIT_S], give_up)
        if self._line.call:
            self._line.call.handshake(self._line)

    def _go_online(self, baud: int) -> None:
        self.state = State.ONLINE
        self._console.editor.reset()
        self.escape.reset()
        words = self._personality.connect if self._memory.profile.settings["X"] else "CONNECT"
        self._console.report(words.format(baud=baud))

    # As the line's subscriber

    def carrier_times(self) -> tuple[float, float]:
        registers = self._memory.profile.registers
        return registers[S.DETECT_100MS] / 10, registers[S.LOSS_GRACE_100MS] / 10

    def top_speed(self) -> int:
        return self._memory.profile.top_speed(self.baud)

    def on_ring(self, caller: Line, first: bool) -> None:
        if self._console.port.plugged and self._ringer.ring(caller, first):
            self.answer()

    def on_caller_gone(self) -> None:
        self._ringer.silence()

    def on_ringback(self) -> None:
        if self._personality.ringback:
            self._console.say(self._memory.profile.progress(self._personality.ringback))

    def on_connect(self, call: Call) -> None:
        line, profile = self._line, self._memory.profile
        if line is call.callee:
            self._switch.note(f"{call.caller.number} and {line.number} connect at {call.baud} baud")
        self._step.stop()
        for words in (*self._personality.before_connect, *profile.reports(call.baud)):
            self._console.say(profile.progress(words.format(baud=call.baud)))
        self._go_online(call.baud)
        line.sending, self._console.carrier = call.outgoing[line], True
        self._console.update_signals()
        self.receive(call.junk(self._personality.junk))

    def on_carrier_lost(self) -> None:
        if self.state is State.HANGING_UP:
            self._step.after(0, self._step.action)
            return
        if self.state is State.ONLINE and self._line.call:
            self.receive(self._line.call.junk(self._personality.junk))
        self.fail("NO CARRIER")

    def receive_room(self) -> int:
        if self.state is State.ONLINE:
            return self._console.data_room()
        return BUFFER_BYTES - (len(self._kept) if self.state is State.ONLINE_COMMAND else 0)

    def receive(self, data: bytes) -> None:
        if self.state is State.ONLINE:
            self._console.send_data(data)
        elif self.state is State.ONLINE_COMMAND:
            self._kept += data
