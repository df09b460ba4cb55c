"""A Hayes modem: its states, and what moves it between them."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING

from teled.emulator.clock import Timer
from teled.emulator.faults import Faults
from teled.emulator.modem.commands import Interpreter
from teled.emulator.modem.dialling import Dialer
from teled.emulator.modem.escape import EscapeWatch
from teled.emulator.modem.flow import FlowControl
from teled.emulator.modem.profile import Profile, S
from teled.emulator.modem.ringing import Ringer
from teled.emulator.modem.syntax import CommandError, LineEditor
from teled.emulator.network.channel import BUFFER_BYTES, Channel
from teled.emulator.network.line import Subscriber
from teled.emulator.personality import Personality
from teled.emulator.port import Port, Signals

if TYPE_CHECKING:
    from teled.emulator.exchange import Exchange

ABORT_GRACE_S = 0.125  # V.250 5.6.1


class State(StrEnum):
    IDLE = "idle"
    OFF_HOOK = "off_hook"
    DIALING = "dialing"
    ANSWERING = "answering"
    ONLINE = "online"
    ONLINE_COMMAND = "online_command"
    HANGING_UP = "hanging_up"


_COMMAND_STATES = (State.IDLE, State.OFF_HOOK, State.ONLINE_COMMAND)
_CONNECTING_STATES = (State.DIALING, State.ANSWERING)


class Modem(Port, Subscriber):
    """A port on one side and a telephone line on the other. Get one from `Exchange.add`."""

    def __init__(
        self,
        exchange: "Exchange",
        number: str,
        name: str,
        baud: int,
        faults: Faults,
        personality: Personality,
    ) -> None:
        Port.__init__(self)
        Subscriber.__init__(self, exchange, number, name, baud, faults)
        self.personality = personality
        self.profile = Profile()
        self.state = State.IDLE
        self._interpreter = Interpreter(self)
        self._editor = LineEditor()
        self._dialer, self._ringer, self._flow = Dialer(self), Ringer(self), FlowControl()
        self._escape = EscapeWatch(exchange, self._escaped)
        self._step = Timer(exchange)  # what ends the present state, unless something else does
        self._dtr_timer = Timer(exchange)
        self._typed = bytearray()  # from the computer, and not yet acted on
        self._kept = bytearray()  # from the far end, while in online command state
        self._sending: Channel | None = None  # there is a carrier exactly when this is set
        self._abortable_at = 0.0
        self._consuming = False
        self._trickle: Channel | None = None  # carries the replies of a slow modem
        if personality.left_with:
            self._interpreter.run(personality.left_with)
        self._update_signals()
        self.read()
        if personality.reply_baud:
            self._trickle = Channel(exchange, _Replies(self), baud=personality.reply_baud, tick=0)

    # The computer's side

    @property
    def room(self) -> int:
        return (BUFFER_BYTES if self._sending is None else self._sending.room) - len(self._typed)

    def write(self, data: bytes) -> int:
        data = data[: max(0, self.room)]
        if self.plugged:
            stopped = self._flow.xoff
            self._typed += self._flow.sift(data, self.profile.settings["&K"])
            self._consume()
            if stopped:
                self._drained()
        return len(data)

    def set_dtr(self, high: bool, *, at_once: bool = False) -> None:
        """A drop counts once it has lasted S25, or `at_once`."""
        was_high, self.dtr = self.dtr, high
        if high:
            self._dtr_timer.stop()
        elif was_high and at_once:
            self._dtr_dropped()
        elif was_high:
            self._dtr_timer.after(self.profile.registers[S.DTR_10MS] / 100, self._dtr_dropped)

    def set_rts(self, high: bool) -> None:
        """Under &K3, data from the far end waits while RTS is low."""
        self._flow.rts = high
        self._drained()

    def close_port(self) -> None:
        """The computer has let go: DTR drops at once, and nothing is kept for the next user."""
        if self.dtr or self._dtr_timer.serial:
            self.dtr = False
            self._dtr_timer.stop()
            self._dtr_dropped(report=False)
        self._flow.xoff = False
        self.set_rts(True)
        self.read()
        self._editor.reset()

    def unplug(self) -> None:
        """Cut the power. Any call ends, and settings that &W did not store are lost."""
        self.plugged = False
        self._typed.clear()
        if self._sending is not None:
            self._sending.cut()
        self._go_idle()
        if self._trickle:
            self._trickle.cut()
        self._editor.reset()
        self.profile = self._interpreter.power_on_profile()
        self.read()
        self.on_change()

    def plug(self) -> None:
        self.plugged = True
        self._update_signals()
        self.on_change()

    @property
    def ringing(self) -> bool:
        return self._call is not None and not self._off_hook

    @property
    def peer(self) -> str | None:
        """The number at the other end of the call."""
        return self._call.other(self).number if self._call else None

    @property
    def line_baud(self) -> int | None:
        """The speed of the carrier, while there is one."""
        return self._call.baud if self._call and self._sending is not None else None

    @property
    def _takes_commands(self) -> bool:
        return self.state in _COMMAND_STATES

    @property
    def _dtr_mode(self) -> int:
        return 0 if self.personality.ignores_dtr else self.profile.settings["&D"]

    def _consume(self) -> None:
        """Act on typed bytes, as far as the state and the room for replies allow."""
        if self._consuming:
            return
        self._consuming = True
        typed = self._typed
        while typed and self.state is not State.HANGING_UP:
            if self.state is State.ONLINE:
                self._transmit()
            elif self.state in _CONNECTING_STATES:
                if self._exchange.now < self._abortable_at:
                    typed.clear()
                else:
                    del typed[0]
                    self._fail(self.personality.aborted)
            elif self._reply_room() > 0:
                self._edit()
            else:
                break
        self._consuming = False
        self._has_room()

    def _edit(self) -> None:
        """Echo typed bytes up to the end of a command line, and run it."""
        registers, line, count = self.profile.registers, None, 0
        while line is None and count < len(self._typed):
            line = self._editor.feed(self._typed[count], registers[S.CR], registers[S.ERASE])
            count += 1
        if self.profile.settings["E"]:
            self._send_in_turn(bytes(self._typed[:count]))
        del self._typed[:count]
        if line is not None:
            self._exchange._note(f"{self.number} > AT{line}")
            self._interpreter.run(line)

    def _transmit(self) -> None:
        assert self._sending is not None
        data = bytes(self._typed)
        self._typed.clear()
        if self.personality.escapes_unguarded and (
            found := self._escape.find_unguarded(data, self.profile)
        ):
            end, prefix = found
            self._sending.send(data[: max(0, end - len(prefix))])
            self._typed += prefix + data[end:]
            self._escaped(report=False)
        else:
            self._escape.watch(data, self.profile, self._editor.parity)
            self._sending.send(data)

    def _reply_room(self) -> int:
        return self._output_room() - len(self._trickle or ())

    def _send_in_turn(self, data: bytes) -> None:
        if self._trickle is None:
            self._emit(data)
        else:
            self._trickle.send(data)

    def _say(self, text: bytes) -> None:
        if self._exchange.log:
            for line in re.findall("[ -~]+", text.decode("ascii")):
                self._exchange.log(f"{self.number} < {line}")
        self._send_in_turn(text.translate(self._editor.parity))

    def _report(self, words: str) -> None:
        self._say(self.profile.result(words))

    def _update_signals(self) -> None:
        dcd = self._sending is not None or self.profile.settings["&C"] == 0
        if self.personality.dcd != "works":
            dcd = self.personality.dcd == "high"
        on = self.plugged
        cts = self._flow.clear_to_send(self.profile.settings["&K"])
        self._signal(Signals(dcd and on, self._ringer.sounding and on, cts and on))

    def _has_room(self) -> None:
        word = self._flow.follow(self.room, self.profile.settings["&K"])
        if word is not None:
            self._emit(word)
            self._update_signals()
        self.on_change()

    def _drained(self) -> None:
        if self._call and self._sending is not None:
            self._call.outgoing[self._call.other(self)].resume()
        if self._trickle:
            self._trickle.resume()
        if self._typed:
            self._consume()

    def _dtr_dropped(self, report: bool = True) -> None:
        """V.250 6.2.9, and Hayes's &D3."""
        mode = self._dtr_mode
        if mode == 1 and self.state is State.ONLINE:
            self._escaped(report)
        elif mode >= 2 or (mode == 1 and self.state in _CONNECTING_STATES):
            report = report and self.state is not State.IDLE
            if mode == 3:
                self.profile = self._interpreter.power_on_profile()
            self._hang_up(then=partial(self._report, "OK") if report else lambda: None)
            if report and self.state is State.IDLE:
                self._report("OK")

    # What commands ask for

    def _pick_up(self) -> None:
        if self.state is State.IDLE:
            self.state, self._off_hook = State.OFF_HOOK, True
            self._ringer.silence()
            self._ringer.forget()
            if self._call:
                self._call.pick_up()

    def _start_connecting(self, state: State) -> None:
        if self._sending is not None:
            raise CommandError
        self._pick_up()
        self.state = state
        self._abortable_at = self._exchange.now + ABORT_GRACE_S

    def _answer(self) -> None:
        self._start_connecting(State.ANSWERING)
        self._await_carrier("NO CARRIER")

    def _dial(self, text: str) -> None:
        self._start_connecting(State.DIALING)
        self._dialer.dial(text)

    def _await_more_digits(self) -> None:
        self.state = State.OFF_HOOK
        self._interpreter.resume()

    def _await_carrier(self, otherwise: str) -> None:
        self._step.after(self.profile.registers[S.CARRIER_WAIT_S], partial(self._fail, otherwise))
        if self._call:
            self._call.handshake(self)

    def _fail(self, words: str) -> None:
        self._go_idle()
        self._report(words)

    def _hang_up(self, then: Callable[[], None]) -> None:
        """Go on hook. If there is data to send first, `then` is called when that is done."""
        if self._sending is None or self._sending.free_at <= self._exchange.now:
            self._go_idle()
            return

        def finish() -> None:
            self._go_idle()
            then()
            self._consume()

        self.state = State.HANGING_UP
        self._escape.reset()
        self._step.at(self._sending.free_at, finish)
        self._drained()

    def _go_idle(self) -> None:
        if self._off_hook:
            self._exchange._note(f"{self.number} hangs up")
        self.state = State.IDLE
        self._sending, self._dialer.dialed, self._flow.xoff = None, "", False
        self._kept.clear()
        self._step.stop()
        self._escape.reset()
        self._release()
        self._has_room()
        self._update_signals()

    def _escaped(self, report: bool = True) -> None:
        self.state = State.ONLINE_COMMAND
        self._escape.reset()
        if report:
            self._report("OK")

    def _return_online(self) -> None:
        if self.line_baud is None:
            raise CommandError  # V.250 6.3.7
        self._go_online(self.line_baud)
        self._receive(bytes(self._kept))
        self._kept.clear()
        self._drained()

    def _go_online(self, baud: int) -> None:
        self.state = State.ONLINE
        self._editor.reset()
        self._escape.reset()
        words = self.personality.connect if self.profile.settings["X"] else "CONNECT"
        self._report(words.format(baud=baud))

    # The line's side

    def _ring(self, caller: Subscriber, first: bool) -> None:
        if self.plugged:
            self._ringer.ring(caller, first)

    def _unrung(self) -> None:
        self._ringer.silence()

    def _ringback(self) -> None:
        if self.personality.ringback:
            self._say(self.profile.progress(self.personality.ringback))

    def _carrier_times(self) -> tuple[float, float]:
        registers = self.profile.registers
        return registers[S.DETECT_100MS] / 10, registers[S.LOSS_GRACE_100MS] / 10

    def _top_speed(self) -> int:
        return self.profile.top_speed(self.baud)

    def _connected(self, baud: int) -> None:
        assert self._call
        self._step.stop()
        for words in (*self.personality.before_connect, *self.profile.reports(baud)):
            self._say(self.profile.progress(words.format(baud=baud)))
        self._go_online(baud)
        self._sending = self._call.outgoing[self]
        self._update_signals()
        self._receive(self._call.junk(self.personality.junk))

    def _carrier_lost(self) -> None:
        assert self._call
        if self.state is State.HANGING_UP:
            self._step.after(0, self._step.action)
            return
        if self.state is State.ONLINE:
            self._receive(self._call.junk(self.personality.junk))
        self._fail("NO CARRIER")

    def _receive_room(self) -> int:
        if self.state is State.ONLINE_COMMAND:
            return BUFFER_BYTES - len(self._kept)
        if self.state is not State.ONLINE:
            return BUFFER_BYTES
        return (
            self._reply_room() if self._flow.computer_is_ready(self.profile.settings["&K"]) else 0
        )

    def _receive(self, data: bytes) -> None:
        if self.state is State.ONLINE_COMMAND:
            self._kept += data
        elif self.state is State.ONLINE:
            if self._trickle:  # not empty, so the data must wait behind a reply
                self._trickle.send(data)
            else:
                self._emit(data)


class _Replies:
    """The far end of the channel down which a slow modem's replies trickle."""

    def __init__(self, port: Port) -> None:
        self._receive_room, self._receive = port._output_room, port._emit
