"""A telephone line that ends in a byte stream, for one call to or from the network."""

from typing import TYPE_CHECKING

from teled.emulator.clock import Timer
from teled.emulator.faults import PERFECT
from teled.emulator.network.channel import BUFFER_BYTES, HIGHEST_BAUD, Channel
from teled.emulator.network.line import Subscriber
from teled.emulator.port import Port

if TYPE_CHECKING:
    from teled.emulator.exchange import Exchange

LOSS_GRACE_S = 1.4  # as a modem's, so that a carrier gap ends the call at neither end or at both
CARRIER_WAIT_S = 120.0


class Trunk(Port, Subscriber):
    """Has no command state, so no data can escape it. The modem sets the speed and the faults."""

    def __init__(self, exchange: "Exchange", number: str, name: str) -> None:
        Port.__init__(self)
        Subscriber.__init__(self, exchange, number, name, HIGHEST_BAUD, PERFECT)
        self.ended = False
        self._early = bytearray()  # written before there was a carrier
        self._sending: Channel | None = None
        self._closing = False
        self._step = Timer(exchange)

    @property
    def room(self) -> int:
        return BUFFER_BYTES - len(self._early) if self._sending is None else self._sending.room

    def write(self, data: bytes) -> int:
        data = data[: self.room]
        if self._sending is None:
            self._early += data
        else:
            self._sending.send(data)
        return len(data)

    def dial(self, number: str) -> None:
        self._off_hook = True
        self._exchange._route(self, [number])
        self._await_carrier()

    def answer(self) -> None:
        self._off_hook = True
        if self._call:
            self._call.pick_up()
        self._await_carrier()

    def hang_up(self) -> None:
        """End the call. If it has been answered, what was written is sent first."""
        self._closing = True
        if self._sending is not None:
            self._step.at(self._sending.free_at, self._carrier_lost)
        elif not (self._call and self._call.answered):
            self.drop_carrier()
            self._carrier_lost()

    def _await_carrier(self) -> None:
        if self._call is None:
            self._carrier_lost()
        else:
            self._step.after(CARRIER_WAIT_S, self._carrier_lost)
            self._call.handshake(self)

    def _carrier_lost(self) -> None:
        self.ended, self._sending = True, None
        self._step.stop()
        self._release()
        self.on_change()

    def _unrung(self) -> None:
        self._carrier_lost()

    def _carrier_times(self) -> tuple[float, float]:
        return 0, LOSS_GRACE_S

    def _connected(self, baud: int) -> None:
        assert self._call
        self._sending = self._call.outgoing[self]
        # Not yet: the modem may be the second of the two to learn of the connection.
        self._step.after(0, self._send_early)

    def _send_early(self) -> None:
        early, self._early = self._early, bytearray()
        self.write(bytes(early))
        if self._closing:
            self.hang_up()

    def _has_room(self) -> None:
        self.on_change()

    def _receive_room(self) -> int:
        return self._output_room()

    def _receive(self, data: bytes) -> None:
        self._emit(data)

    def _drained(self) -> None:
        if self._call and self._sending is not None:
            self._call.outgoing[self._call.other(self)].resume()
