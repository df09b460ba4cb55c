"""A null-modem cable on virtual time.

>>> cable = Cable(baud=300)
>>> left, right = cable.ends
>>> left.write(b"abc")
3
>>> cable.advance(0.1)
>>> right.read()
b'abc'
"""

from itertools import count
from typing import Any

from teled.emulator.clock import Clock
from teled.emulator.faults import PERFECT, Faults
from teled.emulator.network.channel import BITS_PER_BYTE, BUFFER_BYTES, TICK_S, Channel, check_baud
from teled.emulator.port import Port, Signals


class Cable(Clock):
    """Two ends, each with its DTR wired to the other's DCD. Carrier faults do not apply."""

    def __init__(
        self,
        *,
        baud: int = 2400,
        paced: bool = True,
        faults: Faults = PERFECT,
        seed: int = 0,
        tick: float = TICK_S,
        now: float = 0.0,
    ) -> None:
        super().__init__(now)
        self.faults = faults
        self._seeds = (f"{seed}/{serial}" for serial in count())
        self.ends = left, right = CableEnd(paced), CableEnd(paced)
        for end, far in ((left, right), (right, left)):
            end.join(far, self, tick)
            end.set_baud(baud)
        self.set_faults()

    def set_faults(self, **changes: Any) -> None:
        """Change the named faults, in both directions."""
        self.faults = self.faults.changed(**changes)
        for end in self.ends:
            end.channel.set_faults(self.faults, next(self._seeds))


class CableEnd(Port):
    """A serial port with a speed of its own."""

    baud: int

    def __init__(self, paced: bool) -> None:
        super().__init__()
        self.signals = Signals(dcd=True)
        self._paced = paced

    @property
    def room(self) -> int:
        return self.channel.room if self.plugged else BUFFER_BYTES

    def write(self, data: bytes) -> int:
        data = data[: self.room]
        if self.plugged:
            self.channel.send(data)
        return len(data)

    def send_break(self) -> None:
        if self.plugged:
            self.channel.send_break(self._far.signal_break)

    def set_baud(self, baud: int) -> None:
        self.baud = check_baud(baud)
        self.channel.set_baud(baud if self._paced else None)

    def set_dtr(self, high: bool) -> None:
        self.dtr = high
        self._update_signals()

    def unplug(self) -> None:
        self.plugged = False
        self.channel.cut()
        self.read()
        self._update_signals()

    def plug(self) -> None:
        self.plugged = True
        self._update_signals()

    def join(self, far: "CableEnd", clock: Clock, tick: float) -> None:
        self._far = far
        self.channel = Channel(
            clock, far._receive, far.output_room, baud=None, tick=tick, on_room=self.changed
        )

    def _update_signals(self) -> None:
        whole = self.plugged and self._far.plugged
        self.signal(self.signals._replace(dcd=whole and self._far.dtr))
        self._far.signal(self._far.signals._replace(dcd=whole and self.dtr))

    def _receive(self, data: bytes) -> None:
        if self.plugged:
            sent_at = self._far.baud
            self.emit(data if sent_at == self.baud else misread(data, sent_at / self.baud))

    def _drained(self) -> None:
        self._far.channel.resume()


def misread(data: bytes, bit_length: float) -> bytes:
    """What a UART makes of `data` when each of its own bits lasts `bit_length` of the sender's."""
    levels = "".join(f"1{byte:08b}0"[::-1] for byte in data)
    heard = bytearray()
    edge = levels.find("0")
    while edge >= 0:
        middles = [int(edge + (bit + 0.5) * bit_length) for bit in range(BITS_PER_BYTE)]
        samples = "".join(levels[at : at + 1] or "1" for at in middles)
        heard.append(int(samples[8:0:-1], 2))
        fall = levels.find("10", middles[-1])
        edge = fall + 1 if fall >= 0 else -1
    return bytes(heard)
