"""A telephone line that ends in a byte stream, for one call to or from the network."""

from teled.emulator.clock import Timer
from teled.emulator.faults import PERFECT
from teled.emulator.network.channel import BUFFER_BYTES, HIGHEST_BAUD
from teled.emulator.network.line import Call, Line, Subscriber
from teled.emulator.network.switch import Switch
from teled.emulator.network.terms import LOSS_GRACE_S, Progress, Terms
from teled.emulator.port import Port

CARRIER_WAIT_S = 120.0


class Trunk(Port, Subscriber):
    """Has no command state, so no data can escape it. The modem sets the speed and the faults."""

    def __init__(self, switch: Switch, number: str, name: str) -> None:
        super().__init__()
        self.line = Line(number, name, PERFECT)
        self.line.subscriber, self.line.address = self, name
        self.ended = self._closing = False
        self._switch, self._step = switch, Timer(switch)
        self._early = bytearray()  # written before there was a carrier

    @property
    def room(self) -> int:
        sending = self.line.sending
        return BUFFER_BYTES - len(self._early) if sending is None else sending.room

    def write(self, data: bytes) -> int:
        data = data[: self.room]
        if self.line.sending is None:
            self._early += data
        else:
            self.line.sending.send(data)
        return len(data)

    def send_break(self) -> None:
        self.line.send_break()

    def dial(self, number: str) -> None:
        self.line.pick_up()
        self._switch.route(self.line, [number])
        self._await_carrier()

    def answer(self) -> None:
        self.line.pick_up()
        self._await_carrier()

    def hang_up(self) -> None:
        """End the call. If it has been answered, what was written is sent first."""
        line, self._closing = self.line, True
        if line.sending is not None:
            self._step.at(line.sending.free_at, self.on_carrier_lost)
        elif not (line.call and line.call.answered):
            line.drop_carrier()
            self.on_carrier_lost()

    def _await_carrier(self) -> None:
        if self.line.call is None:
            self.on_carrier_lost()
        else:
            self._step.after(CARRIER_WAIT_S, self.on_carrier_lost)
            self.line.call.handshake(self.line)

    def _send_early(self) -> None:
        early, self._early = self._early, bytearray()
        self.write(bytes(early))
        if self._closing:
            self.hang_up()

    def _drained(self) -> None:
        self.line.resume()

    # As the line's subscriber

    def terms(self) -> Terms:
        return Terms(
            HIGHEST_BAUD, notice_s=LOSS_GRACE_S, trains=False, corrects=True, compresses=True
        )

    def on_progress(self, progress: Progress) -> None:
        if progress is Progress.CALLER_GONE:
            self.on_carrier_lost()

    def on_connect(self, call: Call) -> None:
        self.line.sending = call.outgoing[self.line]
        # Not yet: the modem may be the second of the two to learn of the connection.
        self._step.after(0, self._send_early)

    def on_carrier_lost(self) -> None:
        self.ended = True
        self._step.stop()
        self.line.hang_up()
        self.on_change()

    on_room, on_break = Port.changed, Port.signal_break
    receive_room, receive = Port.output_room, Port.emit
