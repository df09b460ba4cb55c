"""The client's side of Telnet (RFC 854) with the COM port option (RFC 2217), without I/O.

pyserial has such a client, but it needs a thread, sleeps 50 ms in every change of a line, queues
input without bound, and reports DCD out of step with the data.
"""

from teled.daemon.line import telnet
from teled.daemon.line.io import Received, Signals
from teled.daemon.line.telnet import (
    BINARY,
    COM_PORT,
    DO,
    DONT,
    IAC,
    SB,
    SE,
    SUPPRESS_GO_AHEAD,
    WILL,
)

_SET_BAUD, _SET_DATA_SIZE, _SET_PARITY, _SET_STOP_SIZE, _SET_CONTROL = 1, 2, 3, 4, 5
_SET_MODEM_MASK = 11
_MODEM_STATE = 107  # from the server
_NO_PARITY = 1
_FLOW_CONTROL = {"none": 1, "xonxoff": 2, "rtscts": 3}
_DTR = {True: 8, False: 9}
_RTS_ON = 11
_DCD, _DCD_CHANGED = 0x80, 0x08

_OFFERS = (
    (WILL, COM_PORT),
    (WILL, BINARY),
    (DO, BINARY),
    (WILL, SUPPRESS_GO_AHEAD),
    (DO, SUPPRESS_GO_AHEAD),
)


def escape(data: bytes) -> bytes:
    """Encode data."""
    return data.replace(b"\xff", b"\xff\xff")


def set_baud(baud: int) -> bytes:
    """Encode a change of speed."""
    return _request(_SET_BAUD, *baud.to_bytes(4, "big"))


def set_dtr(high: bool) -> bytes:
    """Encode a change of DTR."""
    return _request(_SET_CONTROL, _DTR[high])


def set_up(baud: int, flow: str) -> bytes:
    """Encode all of a port's settings: 8N1, DTR high, and reports of DCD."""
    return b"".join(
        (
            set_baud(baud),
            _request(_SET_DATA_SIZE, 8),
            _request(_SET_PARITY, _NO_PARITY),
            _request(_SET_STOP_SIZE, 1),
            _request(_SET_CONTROL, _FLOW_CONTROL[flow]),
            b"" if flow == "rtscts" else _request(_SET_CONTROL, _RTS_ON),
            _request(_SET_MODEM_MASK, _DCD | _DCD_CHANGED),
            set_dtr(True),
        )
    )


def _request(*body: int) -> bytes:
    return bytes([IAC, SB, COM_PORT]) + escape(bytes(body)) + bytes([IAC, SE])


class TelnetClient:
    """Separates a server's data from its commands, and answers those."""

    def __init__(self) -> None:
        self.com_port: bool | None = None  # whether the server takes RFC 2217, once it has said
        self._options = telnet.Negotiation([*_OFFERS, (DO, COM_PORT)])
        self._options.offer(_OFFERS)
        self._unread = b""  # a command cut short, so at most two bytes
        self._suboption: bytes | None = None
        self._dcd = False

    def take_output(self) -> bytes:
        """Give the negotiation that is waiting to be sent."""
        return self._options.take_output()

    def feed(self, data: bytes) -> list[Received | Signals]:
        """Give the port's bytes and the changes of DCD, in their order."""
        items: list[Received | Signals] = []
        data = self._unread + data
        while data:
            text, mark, data = data.partition(b"\xff")
            self._take_text(text, items)
            length = 2 if data[:1] and data[0] in telnet.VERBS else 1
            if len(data) < length:
                self._unread = mark + data
                return items
            self._handle_command(data[:length], items)
            data = data[length:]
        self._unread = b""
        return items

    def _take_text(self, text: bytes, items: list[Received | Signals]) -> None:
        if self._suboption is not None:
            self._suboption = (self._suboption + text)[: telnet.MAX_SUBOPTION_BYTES]
        elif items and isinstance(last := items[-1], Received):
            items[-1] = Received(last.data + text)
        elif text:
            items.append(Received(text))

    def _handle_command(self, command: bytes, items: list[Received | Signals]) -> None:
        verb = command[0]
        if verb == IAC:
            self._take_text(command, items)
        elif verb in telnet.VERBS:
            self._options.hear(verb, command[1])
            if verb in (DO, DONT) and command[1] == COM_PORT:
                self.com_port = verb == DO
        elif verb == SB:
            self._suboption = b""
        elif verb == SE:
            body, self._suboption = self._suboption or b"", None
            if len(body) == 3 and body.startswith(bytes([COM_PORT, _MODEM_STATE])):
                was, self._dcd = self._dcd, bool(body[2] & _DCD)
                if self._dcd != was:
                    items.append(Signals(self._dcd))
