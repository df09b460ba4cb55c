"""The server's side of Telnet (RFC 854): just enough to get each key at once, with no local echo.

A client does that when the server will echo (RFC 857) and will suppress go-ahead (RFC 858).
"""

from enum import Enum, auto

from teled.daemon.line import telnet
from teled.daemon.line.telnet import BINARY, DO, ECHO, IAC, SB, SUPPRESS_GO_AHEAD, WILL

LAST_OPTION = 49  # line noise that looks like a request for a later one does not prove a client

_WANTED = ((WILL, ECHO), (WILL, SUPPRESS_GO_AHEAD))
_ALLOWED = (*_WANTED, (DO, SUPPRESS_GO_AHEAD), (WILL, BINARY), (DO, BINARY))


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
        self._has_negotiated = False
        self._ignores_offers = False  # it went on typing with no answer, so it is no telnet
        self._verb = 0
        self._suboption_bytes = 0
        self._options = telnet.Negotiation(_ALLOWED)

    @property
    def echoes(self) -> bool:
        """Whether the client leaves it to this end to show what is typed."""
        return (WILL, ECHO) in self._options.agreed and not self._ignores_offers

    @property
    def is_within_command(self) -> bool:
        return self._expecting is not _Expecting.DATA

    def begin(self) -> None:
        """Ask for character mode."""
        if not self.active:
            self.active = True
            self._options.offer(_WANTED)

    def take_output(self) -> bytes:
        return self._options.take_output()

    def is_data(self, byte: int) -> bool:
        """Take one byte, and say whether it is the terminal's own."""
        expecting, self._expecting = self._expecting, _Expecting.DATA
        if expecting is _Expecting.OPTION:
            if self.active or byte <= LAST_OPTION:
                self.begin()
                self._options.hear(self._verb, byte)
                self._has_negotiated, self._ignores_offers = True, False
        elif expecting is _Expecting.COMMAND:
            return self._read_command(byte)
        elif byte == IAC:
            self._expecting = _Expecting.COMMAND
        elif expecting is _Expecting.SUBOPTION:
            self._skip_suboption()
        else:
            self._ignores_offers = self.active and not self._has_negotiated
            return True
        return False

    def _read_command(self, byte: int) -> bool:
        if byte in telnet.VERBS:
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
        self._suboption_bytes = (self._suboption_bytes + 1) % telnet.MAX_SUBOPTION_BYTES
        if self._suboption_bytes:
            self._expecting = _Expecting.SUBOPTION
