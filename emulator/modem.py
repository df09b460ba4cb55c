"""A Hayes modem: its states, and what moves it between them."""

from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING

from teled.emulator.channel import BUFFER_BYTES, Channel
from teled.emulator.clock import Timer
from teled.emulator.commands import Interpreter
from teled.emulator.dialing import dialing_time, numbers_in
from teled.emulator.escape import EscapeWatch
from teled.emulator.faults import Faults
from teled.emulator.line import Subscriber
from teled.emulator.personality import Personality
from teled.emulator.port import Port, Signals
from teled.emulator.profile import Profile, S
from teled.emulator.syntax import LINE_LIMIT, CommandError, LineEditor

if TYPE_CHECKING:
    from teled.emulator.exchange import Exchange

ABORT_GRACE_S = 0.125  # V.250 5.6.1
DIAL_TONE_S = 0.5
BUSY_DETECT_S = 2.0
RINGS_FORGOTTEN_S = 8.0
RING_DUTY = 1 / 3  # two seconds in every six
DETECTS_DIAL_TONE, DETECTS_BUSY = (2, 4), (3, 4)  # values of X
XON, XOFF = b"\x11", b"\x13"
MODULATIONS = {300: "V21", 1200: "V22", 2400: "V22B", 9600: "V32", 14400: "V32B"}  # by top speed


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
        self._escape = EscapeWatch(exchange, self._escaped)
        self._step = Timer(exchange)  # what ends the present state, unless something else does
        self._dtr_timer, self._ring_timer = Timer(exchange), Timer(exchange)
        self._typed = bytearray()  # from the computer, and not yet acted on
        self._kept = bytearray()  # from the far end, while in online command state
        self._sending: Channel | None = None  # there is a carrier exactly when this is set
        self._dialed = ""
        self._abortable_at = 0.0
        self._bell = False
        self._rts = True
        self._told_to_stop = self._told_computer_to_stop = False  # by XOFF
        self._consuming = False
        self._trickle = None
        if personality.reply_baud:
            self._trickle = Channel(exchange, _Replies(self), baud=personality.reply_baud, tick=0)
        self._interpreter.run(personality.left_with)
        if self._trickle:
            self._trickle.cut()
        self.read()

    # The computer's side

    @property
    def room(self) -> int:
        return (BUFFER_BYTES if self._sending is None else self._sending.room) - len(self._typed)

    def write(self, data: bytes) -> int:
        data = data[: max(0, self.room)]
        if self.plugged:
            self._typed += data
            self._consume()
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
        self._rts = high
        self._drained()

    def close_port(self) -> None:
        """The computer has let go: DTR drops at once, and nothing is kept for the next user."""
        if self.dtr or self._dtr_timer.serial:
            self.dtr = False
            self._dtr_timer.stop()
            self._dtr_dropped(report=False)
        self._told_to_stop = False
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
            elif self._output_room() > len(self._trickle or ()):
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
            self._say(bytes(self._typed[:count]))
        del self._typed[:count]
        if line is not None:
            self._interpreter.run(line)

    def _transmit(self) -> None:
        assert self._sending is not None
        data = bytes(self._typed)
        self._typed.clear()
        if self.profile.settings["&K"] == 4 and (XON in data or XOFF in data):
            self._told_to_stop = data.rfind(XOFF) > data.rfind(XON)
            data = data.translate(None, XON + XOFF)
            self._drained()
        if self.personality.escapes_unguarded and (
            found := self._escape.find_unguarded(data, self.profile)
        ):
            end, prefix = found
            self._sending.send(data[: max(0, end - len(prefix))])
            self._typed += prefix + data[end:]
            self._escaped(report=False)
        elif data:
            self._escape.watch(data, self.profile)
            self._sending.send(data)

    def _say(self, text: bytes) -> None:
        if self._trickle is None:
            self._emit(text)
        else:
            self._trickle.send(text)

    def _report(self, words: str) -> None:
        self._say(self.profile.result(words))

    def _update_signals(self) -> None:
        dcd = self._sending is not None or self.profile.settings["&C"] == 0
        if self.personality.dcd != "works":
            dcd = self.personality.dcd == "high"
        on = self.plugged
        cts = not (self._told_computer_to_stop and self.profile.settings["&K"] == 3)
        self._signal(Signals(dcd and on, self._bell and on, cts and on))

    def _has_room(self) -> None:
        """Ask the computer to stop at three quarters full, and to go on at a quarter."""
        if self._sending is not None or self._told_computer_to_stop:
            limit = BUFFER_BYTES * (3 if self._told_computer_to_stop else 1) // 4
            if (self.room < limit) != self._told_computer_to_stop:
                self._told_computer_to_stop ^= True
                if self.profile.settings["&K"] == 4:
                    self._emit(XOFF if self._told_computer_to_stop else XON)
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
        mode = 0 if self.personality.ignores_dtr else self.profile.settings["&D"]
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
            self._exchange.log(f"{self.number} goes off hook")
            self.state, self._off_hook = State.OFF_HOOK, True
            self._ring_timer.stop()
            self.profile.registers[S.RINGS] = 0
            self._bell = False
            self._update_signals()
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
        if self._call:
            self._call.handshake()

    def _dial(self, text: str) -> None:
        self._start_connecting(State.DIALING)
        profile, haste = self.profile, self._exchange._haste
        listens = profile.settings["X"] in DETECTS_DIAL_TONE
        wait = profile.registers[S.BLIND_DIAL_S]
        dead = self.faults.no_dialtone or self._call is not None
        if dead and (listens or "W" in text):
            self._step.after(wait * haste, partial(self._fail, self.personality.no_dialtone))
            return
        seconds = 0 if self._dialed else DIAL_TONE_S if listens else wait
        seconds += dialing_time(text, profile)
        self._dialed = (self._dialed + text)[:LINE_LIMIT]
        then = self._await_more_digits if text.endswith(";") else partial(self._place_call, dead)
        self._step.after(seconds * haste, then)

    def _await_more_digits(self) -> None:
        self.state = State.OFF_HOOK
        self._interpreter.resume()

    def _place_call(self, dead: bool) -> None:
        self._await_carrier("NO ANSWER" if "@" in self._dialed else "NO CARRIER")
        if self.personality.dial_result:
            self._fail(self.personality.dial_result)
        elif not dead:
            busy = self._exchange._route(self, numbers_in(self._dialed))
            if busy and self.profile.settings["X"] in DETECTS_BUSY:
                seconds = min(BUSY_DETECT_S, self.profile.registers[S.CARRIER_WAIT_S])
                self._step.after(seconds * self._exchange._haste, partial(self._fail, "BUSY"))

    def _await_carrier(self, otherwise: str) -> None:
        self._step.after(self.profile.registers[S.CARRIER_WAIT_S], partial(self._fail, otherwise))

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
            self._exchange.log(f"{self.number} hangs up")
        self.state = State.IDLE
        self._sending, self._dialed, self._told_to_stop = None, "", False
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
        if not self.plugged:
            return
        profile, registers = self.profile, self.profile.registers
        registers[S.RINGS] = min(255, registers[S.RINGS] + 1)
        self._bell = True
        self._update_signals()
        self._ring_timer.after(self._exchange._ring_period * RING_DUTY, self._bell_stops)
        said = [profile.result("RING")]
        if first and profile.parameters["+VCID"][0]:
            said.insert(0 if self.personality.caller_id_first else 1, self._caller_id(caller))
        if self._output_room() > 0:
            self._say(b"".join(said))
        barred = not self.dtr and profile.settings["&D"] >= 2 and not self.personality.ignores_dtr
        if 0 < registers[S.ANSWER_RINGS] <= registers[S.RINGS] and not barred:
            self._answer()

    def _caller_id(self, caller: Subscriber) -> bytes:
        time = datetime.fromtimestamp(self._exchange.epoch + self._exchange.now, UTC)
        facts = {"date": f"{time:%m%d}", "time": f"{time:%H%M}"}
        facts |= {"number": caller.number, "name": caller.name}
        return self.profile.information(*(t.format(**facts) for t in self.personality.caller_id))

    def _bell_stops(self) -> None:
        self._bell = False
        self._update_signals()
        rung = self._exchange._ring_period * RING_DUTY
        self._ring_timer.after(RINGS_FORGOTTEN_S - rung, self._forget_rings)

    def _forget_rings(self) -> None:
        self.profile.registers[S.RINGS] = 0

    def _unrung(self) -> None:
        self._bell = False
        self._update_signals()

    def _ringback(self) -> None:
        if self.personality.ringback:
            self._say(self.profile.progress(self.personality.ringback))

    def _carrier_times(self) -> tuple[float, float]:
        registers = self.profile.registers
        return registers[S.DETECT_100MS] / 10, registers[S.LOSS_GRACE_100MS] / 10

    def _connected(self, baud: int) -> None:
        assert self._call
        self._step.stop()
        modulation = next((name for top, name in MODULATIONS.items() if baud <= top), "V34")
        reports = {  # V.250 6.4.3, 6.5.5, 6.6.3
            "+MR": (f"+MCR: {modulation}", f"+MRR: {baud}"),
            "+ER": ("+ER: NONE",),
            "+DR": ("+DR: NONE",),
        }
        asked = [w for name in reports if self.profile.parameters[name][0] for w in reports[name]]
        for words in (*self.personality.before_connect, *asked):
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
        stopped = self._told_to_stop or (not self._rts and self.profile.settings["&K"] == 3)
        return 0 if stopped else self._output_room() - len(self._trickle or ())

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
