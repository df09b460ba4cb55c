"""What a modem sends to its computer: replies, data, signals and flow control."""

from teled.emulator.models.schema import Event, Model
from teled.emulator.modem.editor import LineEditor
from teled.emulator.modem.profile import Memory
from teled.emulator.modem.transcript import Transcript
from teled.emulator.modem.wording import Wording
from teled.emulator.network.channel import BUFFER_BYTES, Channel
from teled.emulator.personality import Personality
from teled.emulator.port import Port, Signals

XON, XOFF = b"\x11", b"\x13"
STOP_BELOW_BYTES, GO_ABOVE_BYTES = BUFFER_BYTES // 4, BUFFER_BYTES * 3 // 4  # of room


class Console:
    def __init__(self, port: Port, model: Model, personality: Personality, log: Transcript) -> None:
        self.port, self.model, self.personality, self.transcript = port, model, personality, log
        self.memory, self.editor = Memory(model), LineEditor(model.syntax)
        self.wording = Wording(model, personality, self.memory)
        self.carrier = self.ringing = False
        self.rts, self.xoff = True, False  # from the computer
        self.trickle: Channel | None = None  # carries the replies of a slow modem
        self.silenced = False  # while set, replies are thrown away
        self._full = False  # the computer has been told to stop

    def load_profile(self, slot: int | None = None) -> None:
        """Load a stored profile: without `slot`, the one for power-on."""
        self.memory.load(slot)
        self.wording.refresh()

    def room(self) -> int:
        return self.port.output_room() - len(self.trickle or ())

    def data_room(self) -> int:
        """Like `room`, but nothing while the computer's flow control says stop."""
        if self.xoff and "obeys_xoff" in self.wording.features:
            return 0
        if not self.rts and "obeys_rts" in self.wording.features:
            return 0
        return self.port.output_room() if self.trickle is None else self.room()

    def send_data(self, data: bytes) -> None:
        """Pass on data from the far end: at once, unless it must wait behind a slow reply."""
        self.transcript.keep(self.transcript.received, data)
        if self.trickle:
            self.trickle.send(data)
        else:
            self.port.emit(data)

    def echo(self, data: bytes) -> None:
        (self.port.emit if self.trickle is None else self.trickle.send)(data)

    def say(self, text: bytes) -> None:
        if text and not self.silenced:
            self.transcript.add("reply", text.decode("latin-1"))
            self.echo(text.translate(self.editor.parity))

    def report(self, event: Event, final: bool = True) -> None:
        for words in self.wording.lines(event):
            self.say(self.wording.result(words, final))

    def inform(self, *lines: str) -> None:
        self.say(self.wording.information(*lines))

    def update_signals(self) -> None:
        features, on, old = self.wording.features, self.port.plugged, self.port.signals
        dcd = self.carrier or "dcd_always_on" in features
        if self.personality.dcd != "works":
            dcd = self.personality.dcd == "high"
        cts = not (self._full and "lowers_cts" in features)
        new = Signals(dcd and on, self.ringing and on, cts and on, old.breaks)
        for name in ("dcd", "ri", "cts"):
            if getattr(new, name) != getattr(old, name):
                self.transcript.signal(name.upper(), getattr(new, name))
        self.port.signal(new)

    def obey_flow_control(self, data: bytes) -> bytes:
        """Obey any XON and XOFF in `data`, and return what is left to act on."""
        features = self.wording.features
        if "obeys_xoff" not in features or not (XON in data or XOFF in data):
            return data
        self.xoff = data.rfind(XOFF) > data.rfind(XON)
        return data if "passes_xoff_on" in features else data.translate(None, XON + XOFF)

    def announce_room(self, room: int) -> None:
        """Tell the computer to stop or to go on, if the modem's `room` for its data says so."""
        full = room < (GO_ABOVE_BYTES if self._full else STOP_BELOW_BYTES)
        if full != self._full:
            self._full = full
            if "sends_xoff" in self.wording.features:
                self.port.emit(XOFF if full else XON)
            self.update_signals()
