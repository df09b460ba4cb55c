"""ip232, with which VICE and tcpser carry a serial port and its DTR, DCD and RI over TCP.

FF FF is the data byte FF. FF and any other byte gives the state of the sender's lines.
"""

from teled.emulator.live.protocols.raw import RawProtocol
from teled.emulator.live.protocols.telnet import IAC, escape, split_data
from teled.emulator.modem.modem import Modem
from teled.emulator.port import Signals

DTR = 1  # from the computer
DCD, RI = 1, 2  # from the modem


class Ip232Protocol(RawProtocol):
    """Each end takes the other's lines to be low until it is told otherwise."""

    def __init__(self, modem: Modem) -> None:
        super().__init__(modem)
        self._modem = modem
        self._reported = 0

    def next_data(self) -> bytes:
        while not (data := split_data(self._received)) and len(self._received) > 1:
            self._modem.set_dtr(bool(self._received[1] & DTR))
            del self._received[:2]
        return data

    def _read_port(self) -> None:
        for item in self._modem.read_in_order():
            if not isinstance(item, Signals):
                self._to_send += escape(item)
            elif (lines := DCD * item.dcd | RI * item.ri) != self._reported:
                self._reported = lines
                self._to_send += IAC + bytes([lines])
