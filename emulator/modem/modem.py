"""A Hayes modem as its computer sees it: a port that takes commands and data."""

from teled.emulator.clock import Timer
from teled.emulator.faults import Faults
from teled.emulator.modem.commands import Interpreter
from teled.emulator.modem.console import Console
from teled.emulator.modem.control import CONNECTING_STATES, CallControl, State
from teled.emulator.modem.profile import Profile, S
from teled.emulator.network.channel import BUFFER_BYTES, Channel
from teled.emulator.network.line import Line
from teled.emulator.network.switch import Switch
from teled.emulator.personality import Personality
from teled.emulator.port import Port


class Modem(Port):
    """A port on one side and a telephone line on the other. Get one from `Exchange.add`."""

    def __init__(self, switch: Switch, line: Line, baud: int, personality: Personality) -> None:
        super().__init__()
        self.line, self.number, self.baud, self.personality = line, line.number, baud, personality
        self.set_faults, self.drop_carrier = line.set_faults, line.drop_carrier
        self.interrupt_carrier = line.interrupt_carrier
        self._switch = switch
        self._console = console = Console(switch, line.number, personality, self)
        self._control = control = CallControl(switch, line, console, baud)
        control.on_room, control.on_ready = self._announce_room, self._consume
        self._interpreter = Interpreter(console, control)
        self._dtr_timer = Timer(switch)
        self._typed = bytearray()  # from the computer, and not yet acted on
        self._consuming = False
        if personality.left_with:
            self._interpreter.run(personality.left_with)
        console.update_signals()
        self.read()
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
        data = data[: max(0, self.room)]
        if self.plugged:
            stopped = self._console.xoff
            self._typed += self._console.obey_flow_control(data)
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
        self._console.rts = high
        self._drained()

    def close_port(self) -> None:
        """The computer has closed the port: DTR drops at once, and unread output is discarded."""
        if self.dtr or self._dtr_timer.serial:
            self.dtr = False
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
        self._console.memory.load()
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
                    del typed[0]
                    control.fail(self.personality.aborted)
            elif self._console.room() > 0:
                self._edit()
            else:
                break
        self._consuming = False
        self._announce_room()

    def _edit(self) -> None:
        """Echo typed bytes up to the end of a command line, and run it."""
        registers, editor, line, count = self.profile.registers, self._console.editor, None, 0
        while line is None and count < len(self._typed):
            line = editor.feed(self._typed[count], registers[S.CR], registers[S.ERASE])
            count += 1
        if self.profile.settings["E"]:
            self._console.echo(bytes(self._typed[:count]))
        del self._typed[:count]
        if line is not None:
            self._switch.note(f"{self.number} > AT{line}")
            self._interpreter.run(line)

    def _transmit(self) -> None:
        assert self.line.sending is not None
        data, escape, profile = bytes(self._typed), self._control.escape, self.profile
        self._typed.clear()
        if self.personality.escapes_unguarded and (found := escape.find_unguarded(data, profile)):
            end, prefix = found
            self.line.sending.send(data[: max(0, end - len(prefix))])
            self._typed += prefix + data[end:]
            self._control.leave_data_state(report=False)
        else:
            escape.watch(data, profile, self._console.editor.parity)
            self.line.sending.send(data)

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
        mode, control = self._console.dtr_mode, self._control
        if mode == 1 and control.state is State.ONLINE:
            control.leave_data_state(report)
        elif mode >= 2 or (mode == 1 and control.state in CONNECTING_STATES):
            report = report and control.state is not State.IDLE
            if mode == 3:
                self._console.memory.load()
            control.hang_up(then=lambda: self._console.report("OK") if report else None)
            if report and control.state is State.IDLE:
                self._console.report("OK")
