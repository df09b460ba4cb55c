"""The server's side of Telnet (RFC 854): just enough to get each key at once, with no local echo.

A client does that when the server will echo (RFC 857) and will suppress go-ahead (RFC 858).
"""

from enum import Enum, auto

SE, SB, WILL, WONT, DO, DONT, IAC = 240, 250, 251, 252, 253, 254, 255
BINARY, ECHO, SUPPRESS_GO_AHEAD = 0, 1, 3
LAST_OPTION = 49  # line noise that looks like a request for a later one does not prove a client
MAX_SUBOPTION_BYTES = 256

_WANTED = ((WILL, ECHO), (WILL, SUPPRESS_GO_AHEAD))
_ALLOWED = (*_WANTED, (DO, SUPPRESS_GO_AHEAD), (WILL, BINARY), (DO, BINARY))
_AGREEMENT = {DO: WILL, DONT: WILL, WILL: DO, WONT: DO}
_REFUSAL = {WILL: WONT, DO: DONT}


class _Expecting(Enum):
    DATA = auto()
    COMMAND = auto()
    OPTION = auto()
    SUBOPTION = auto()


class TelnetServer:
    """Sends nothing until the caller negotiates or `begin` is called."""

    def __init__(self) -> None:
        self.active = False  # the caller is a telnet client
        self._expecting = _Expecting.DATA
        self._verb = 0
        self._suboption_bytes = 0
        self._agreed: set[tuple[int, int]] = set()
        self._to_send = b""

    @property
    def echoes(self) -> bool:
        """Whether the client leaves it to this end to show what is typed."""
        return (WILL, ECHO) in self._agreed

    @property
    def is_within_command(self) -> bool:
        return self._expecting is not _Expecting.DATA

    def begin(self) -> None:
        """Ask for character mode."""
        if not self.active:
            self.active = True
            self._agreed.update(_WANTED)
            self._to_send += b"".join(bytes([IAC, *offer]) for offer in _WANTED)

    def take_output(self) -> bytes:
        output, self._to_send = self._to_send, b""
        return output

    def is_data(self, byte: int) -> bool:
        """Take one byte, and say whether it is the terminal's own."""
        expecting, self._expecting = self._expecting, _Expecting.DATA
        if expecting is _Expecting.OPTION:
            if self.active or byte <= LAST_OPTION:
                self.begin()
                self._negotiate(self._verb, byte)
        elif expecting is _Expecting.COMMAND:
            return self._read_command(byte)
        elif byte == IAC:
            self._expecting = _Expecting.COMMAND
        elif expecting is _Expecting.SUBOPTION:
            self._skip_suboption()
        else:
            return True
        return False

    def _read_command(self, byte: int) -> bool:
        if byte in _AGREEMENT:
            self._verb, self._expecting = byte, _Expecting.OPTION
        elif not self.active:
            return True  # the byte before was line noise
        elif byte == SB:
            self._suboption_bytes, self._expecting = 0, _Expecting.SUBOPTION
        elif byte == IAC and self._suboption_bytes:
            self._skip_suboption()
        else:
            self._suboption_bytes = 0
        return False

    def _skip_suboption(self) -> None:
        self._suboption_bytes = (self._suboption_bytes + 1) % MAX_SUBOPTION_BYTES
        if self._suboption_bytes:
            self._expecting = _Expecting.SUBOPTION

    def _negotiate(self, verb: int, option: int) -> None:
        """Answer only what changes an option, so that the two ends cannot loop."""
        agreement = _AGREEMENT[verb]
        offer, wanted = (agreement, option), verb in (DO, WILL)
        if wanted == (offer in self._agreed):
            return
        if wanted and offer in _ALLOWED:
            self._agreed.add(offer)
            self._to_send += bytes([IAC, agreement, option])
        else:
            self._agreed.discard(offer)
            self._to_send += bytes([IAC, _REFUSAL[agreement], option])
