"""What a modem sends to its computer: replies, data, signals and flow control."""

import re

from teled.emulator.modem.profile import Memory
from teled.emulator.modem.syntax import LineEditor
from teled.emulator.network.channel import BUFFER_BYTES, Channel
from teled.emulator.network.switch import Switch
from teled.emulator.personality import Personality
from teled.emulator.port import Port, Signals

HARDWARE, SOFTWARE = 3, 4  # values of &K
XON, XOFF = b"\x11", b"\x13"
STOP_BELOW_BYTES, GO_ABOVE_BYTES = BUFFER_BYTES // 4, BUFFER_BYTES * 3 // 4  # of room


class Console:
    def __init__(self, switch: Switch, number: str, personality: Personality, port: Port) -> None:
        self.number, self.personality, self.memory = number, personality, Memory()
        self.port, self.editor = port, LineEditor()
        self.carrier = self.ringing = False
        self.rts, self.xoff = True, False  # from the computer
        self.trickle: Channel | None = None  # carries the replies of a slow modem
        self._switch = switch
        self._full = False  # the computer has been told to stop

    @property
    def dtr_mode(self) -> int:
        return 0 if self.personality.ignores_dtr else self.memory.profile.settings["&D"]

    def room(self) -> int:
        return self.port.output_room() - len(self.trickle or ())

    def data_room(self) -> int:
        """Like `room`, but nothing while the computer's flow control says stop."""
        mode = self.memory.profile.settings["&K"]
        stopped = not self.rts if mode == HARDWARE else mode == SOFTWARE and self.xoff
        return 0 if stopped else self.room()

    def send_data(self, data: bytes) -> None:
        """Pass on data from the far end: at once, unless it must wait behind a slow reply."""
        (self.trickle.send if self.trickle else self.port.emit)(data)

    def echo(self, data: bytes) -> None:
        (self.port.emit if self.trickle is None else self.trickle.send)(data)

    def say(self, text: bytes) -> None:
        if self._switch.log:
            for line in re.findall("[ -~]+", text.decode("ascii")):
                self._switch.log(f"{self.number} < {line}")
        self.echo(text.translate(self.editor.parity))

    def report(self, words: str) -> None:
        self.say(self.memory.profile.result(words))

    def inform(self, *lines: str) -> None:
        self.say(self.memory.profile.information(*lines))

    def update_signals(self) -> None:
        settings, on = self.memory.profile.settings, self.port.plugged
        dcd = self.carrier or settings["&C"] == 0
        if self.personality.dcd != "works":
            dcd = self.personality.dcd == "high"
        cts = not (self._full and settings["&K"] == HARDWARE)
        self.port.signal(Signals(dcd and on, self.ringing and on, cts and on))

    def obey_flow_control(self, data: bytes) -> bytes:
        """Obey any XON and XOFF in `data`, and return the rest."""
        if self.memory.profile.settings["&K"] != SOFTWARE or not (XON in data or XOFF in data):
            return data
        self.xoff = data.rfind(XOFF) > data.rfind(XON)
        return data.translate(None, XON + XOFF)

    def announce_room(self, room: int) -> None:
        """Tell the computer to stop or to go on, if the modem's `room` for its data says so."""
        full = room < (GO_ABOVE_BYTES if self._full else STOP_BELOW_BYTES)
        if full != self._full:
            self._full = full
            if self.memory.profile.settings["&K"] == SOFTWARE:
                self.port.emit(XOFF if full else XON)
            self.update_signals()
