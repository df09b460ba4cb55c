"""A Hayes modem as its computer sees it: a port that takes commands and data."""

from collections import deque
from collections.abc import Callable
from typing import Any

from teled.emulator.clock import Timer
from teled.emulator.faults import Faults
from teled.emulator.models.schema import Model
from teled.emulator.modem.commands import Interpreter
from teled.emulator.modem.console import Console
from teled.emulator.modem.control import CONNECTING_STATES, CallControl, State
from teled.emulator.modem.profile import Profile, S
from teled.emulator.modem.transcript import Entry, Transcript
from teled.emulator.network.channel import BUFFER_BYTES, Channel, check_baud
from teled.emulator.network.line import Line
from teled.emulator.network.switch import Switch
from teled.emulator.personality import Personality
from teled.emulator.port import Port


class Modem(Port):
    """A port on one side and a telephone line on the other. Get one from `Exchange.add`."""

    def __init__(
        self,
        switch: Switch,
        line: Line,
        baud: int,
        model: Model,
        personality: Personality,
        init: str,
    ) -> None:
        super().__init__()
        self.line, self.number, self.baud, self.personality = line, line.number, baud, personality
        self.model = model
        self.on_store: Callable[[], None] = lambda: None  # told when `memory` has changed
        self.set_faults, self.drop_carrier = line.set_faults, line.drop_carrier
        self.interrupt_carrier = line.interrupt_carrier
        self._switch = switch
        self._console = console = Console(self, model, personality, Transcript(switch, line.number))
        console.memory.on_store = lambda: self.on_store()
        self.transcript: deque[Entry] = console.transcript.entries
        self.sent, self.received = console.transcript.sent, console.transcript.received
        self._control = control = CallControl(switch, line, console, baud)
        control.announce_room, control.on_ready = self._announce_room, self._consume
        self._interpreter = Interpreter(console, control)
        self._dtr_timer = Timer(switch)
        self._typed = bytearray()  # from the computer, and not yet acted on
        self._consuming = False
        if init:
            self._interpreter.store_as_profiles(init)
        if personality.left_with:
            self._interpreter.run(f"AT{personality.left_with}")
        console.update_signals()
        self.read()
        self.transcript.clear()
        if slow := personality.reply_baud:
            console.trickle = Channel(switch, self.emit, self.output_room, baud=slow, tick=0)

    @property
    def state(self) -> State:
        return self._control.state

    @property
    def profile(self) -> Profile:
        return self._console.memory.profile

    @property
    def faults(self) -> Faults:
        return self.line.faults

    @property
    def ringing(self) -> bool:
        return self.line.call is not None and not self.line.off_hook

    @property
    def busy(self) -> bool:
        """Whether a caller would get the busy signal."""
        return self.line.busy

    @property
    def heeds_dtr(self) -> bool:
        """Whether a short drop of DTR could do anything now."""
        return self.busy or "dtr_resets" in self._console.wording.features

    @property
    def rts(self) -> bool:
        return self._console.rts

    @property
    def peer(self) -> str | None:
        """The number at the other end of the call."""
        return self.line.call.other(self.line).number if self.line.call else None

    @property
    def line_baud(self) -> int | None:
        """The speed of the carrier, while there is one."""
        return self.line.call.baud if self.line.call and self.line.sending is not None else None

    @property
    def room(self) -> int:
        sending = self.line.sending
        return (BUFFER_BYTES if sending is None else sending.room) - len(self._typed)

    def write(self, data: bytes) -> int:
        if len(data) > (room := self.room):
            data = data[: max(0, room)]
        if self.plugged:
            stopped = self._console.xoff
            self._typed += self._console.obey_flow_control(data)
            self._consume()
            if stopped:
                self._drained()
        return len(data)

    def send_break(self) -> None:
        if self.state is State.ONLINE:
            self._console.transcript.add("line", "BREAK sent")
            self.line.send_break()

    def set_port_baud(self, baud: int | None, *, flow_control: bool = True) -> None:
        """Give the speed of the computer's port, and whether it stops when the modem says so."""
        self._control.data.port_baud = check_baud(baud) if baud else None
        self._control.data.computer_obeys = flow_control

    def memory(self) -> dict[str, Any]:
        """The stored profiles and numbers, in a form that JSON can hold."""
        return self._console.memory.save()

    def restore(self, memory: dict[str, Any]) -> None:
        """Take back what `memory` gave, and load the profile for power-on. Raises ValueError."""
        self._console.memory.restore(memory)
        self._console.load_profile()
        self._console.update_signals()

    def set_dtr(self, high: bool, *, at_once: bool = False) -> None:
        """A drop counts once it has lasted S25, or `at_once`."""
        was_high, self.dtr = self.dtr, high
        if high != was_high:
            self._console.transcript.signal("DTR", high)
        if high:
            self._dtr_timer.stop()
        elif was_high and at_once:
            self._dtr_dropped()
        elif was_high:
            self._dtr_timer.after(self.profile.registers[S.DTR_10MS] / 100, self._dtr_dropped)

    def set_rts(self, high: bool) -> None:
        """Under &K3, data from the far end waits while RTS is low."""
        if high != self.rts:
            self._console.transcript.signal("RTS", high)
        self._console.rts = high
        self._drained()

    def close_port(self) -> None:
        """The computer has closed the port: DTR drops at once, and unread output is discarded."""
        if self.dtr or self._dtr_timer.serial:
            self.set_dtr(False)
            self._dtr_timer.stop()
            self._dtr_dropped(report=False)
        self._console.xoff = False
        self.set_rts(True)
        self.read()
        self._console.editor.reset()

    def unplug(self) -> None:
        """Cut the power. Any call ends, and settings that &W did not store are lost."""
        self.plugged = False
        self._typed.clear()
        if self.line.sending is not None:
            self.line.sending.cut()
        self._control.go_idle()
        if self._console.trickle:
            self._console.trickle.cut()
        self._console.editor.reset()
        self._interpreter.next_page = None
        self._console.load_profile()
        self.read()
        self.on_change()

    def plug(self) -> None:
        self.plugged = True
        self._console.update_signals()
        self.on_change()

    def _consume(self) -> None:
        """Act on typed bytes, as far as the state and the room for replies allow."""
        if self._consuming:
            return
        self._consuming = True
        typed, control = self._typed, self._control
        while typed and control.state is not State.HANGING_UP:
            if control.state is State.ONLINE:
                self._transmit()
            elif control.state in CONNECTING_STATES:
                if self._switch.now < control.abortable_at:
                    typed.clear()
                else:
                    swallows = "failed_dial_stays_off_hook" in self._console.wording.features
                    del typed[: len(typed) if swallows else 1]
                    control.fail("aborted")
            elif self._console.room() <= 0:
                break
            elif self._interpreter.next_page is None:
                self._edit()
            elif typed.pop(0) == ord(" "):
                self._interpreter.turn_page()
        self._consuming = False
        self._announce_room()

    def _edit(self) -> None:
        """Echo typed bytes up to the end of a command line, and run it."""
        console, registers, line, count = self._console, self.profile.registers, None, 0
        while line is None and count < len(self._typed):
            line = console.editor.feed(self._typed[count], registers[S.CR], registers[S.ERASE])
            count += 1
        typed, line_end = bytes(self._typed[:count]), self.model.framing.echoed_line_end
        del self._typed[:count]
        if "echo" in console.wording.features:
            ends_line = line is not None and line_end is not None and not typed.endswith(b"/")
            console.echo(typed[:-1] + (line_end or "").encode() if ends_line else typed)
        if line:
            console.transcript.add("command", line)
            self._interpreter.run(line)

    def _transmit(self) -> None:
        sending, path, escape = self.line.sending, self._control.data, self._control.escape
        assert sending is not None
        data = bytes(self._typed)
        self._typed.clear()
        if not path.is_transparent:
            data = path.from_computer(data, sending)
        found = self.personality.escapes_unguarded and escape.find_unguarded(data)
        if found:
            end, prefix = found
            self._typed += prefix + data[end:]
            data = data[: max(0, end - len(prefix))]
        else:
            escape.watch(data)
        self._console.transcript.keep(self.sent, data)
        sending.send(data if path.is_transparent else path.to_line(data))
        if found:
            self._control.leave_data_state(report=False)

    def _announce_room(self) -> None:
        self._console.announce_room(self.room)
        self.on_change()

    def _drained(self) -> None:
        self.line.resume()
        if self._console.trickle:
            self._console.trickle.resume()
        if self._typed:
            self._consume()

    def _dtr_dropped(self, report: bool = True) -> None:
        """V.250 6.2.9, and Hayes's &D3."""
        console, control = self._console, self._control
        control.note_facts()
        features = console.wording.features
        escapes = "dtr_escapes" in features
        if escapes and control.state is State.ONLINE:
            control.leave_data_state(report)
        elif "dtr_hangs_up" in features or (escapes and control.state in CONNECTING_STATES):

            def then() -> None:
                if report:
                    console.report("dtr_hung_up")

            if "dtr_resets" in features:
                console.load_profile()
            if control.hang_up(then):
                then()
