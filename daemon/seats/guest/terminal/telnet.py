"""The server's side of Telnet (RFC 854): just enough to get each key at once, with no local echo.

A client does that when the server will echo (RFC 857) and will suppress go-ahead (RFC 858).
It is also asked to report its window's size (RFC 1073).
"""

import struct
from enum import Enum, auto
from typing import NamedTuple

from teled.daemon.line import telnet
from teled.daemon.line.telnet import (
    BINARY,
    DO,
    ECHO,
    IAC,
    SB,
    SE,
    SUPPRESS_GO_AHEAD,
    WILL,
    WINDOW_SIZE,
)

LAST_OPTION = 49  # line noise that looks like a request for a later one does not prove a client

_WANTED = ((WILL, ECHO), (WILL, SUPPRESS_GO_AHEAD))
_SIZE = (DO, WINDOW_SIZE)
_ALLOWED = (*_WANTED, _SIZE, (DO, SUPPRESS_GO_AHEAD), (WILL, BINARY), (DO, BINARY))
_SIZE_REPORT = struct.Struct(">BHH")


class _Expecting(Enum):
    DATA = auto()
    COMMAND = auto()
    OPTION = auto()


class TelnetState(NamedTuple):
    active: bool = False  # the caller has negotiated, so it is a telnet client
    has_offered: bool = False
    agreed: tuple[telnet.TelnetOption, ...] = ()


class TelnetServer:
    """Sends nothing until the caller negotiates or `offer` is called."""

    def __init__(self, state: TelnetState | None = None) -> None:
        self.active, self._has_offered, agreed = state or TelnetState()
        self.size: tuple[int, int] | None = None  # columns and rows
        self._expecting = _Expecting.DATA
        self._verb = 0
        self._suboption: bytes | None = None  # while one is being read
        self._options = telnet.Negotiation(_ALLOWED)
        self._options.agreed.update(agreed)

    @property
    def state(self) -> TelnetState:
        """All that it remembers between commands."""
        return TelnetState(self.active, self._has_offered, tuple(sorted(self._options.agreed)))

    @property
    def echoes(self) -> bool:
        """Whether an active client leaves it to this end to show what is typed."""
        return (WILL, ECHO) in self._options.agreed

    def offer(self) -> None:
        """Ask for character mode."""
        if not self._has_offered:
            self._has_offered = True
            self._options.offer(_WANTED)

    def take_output(self) -> bytes:
        return self._options.take_output()

    def is_data(self, byte: int) -> bool:
        """Take one byte, and say whether it is the terminal's own."""
        expecting, self._expecting = self._expecting, _Expecting.DATA
        if expecting is _Expecting.OPTION:
            if self.active or byte <= LAST_OPTION:
                self._hear_option(byte)
        elif expecting is _Expecting.COMMAND:
            return self._read_command(byte)
        elif byte == IAC:
            self._expecting = _Expecting.COMMAND
        elif self._suboption is not None:
            self._add_to_suboption(byte)
        else:
            return True
        return False

    def _hear_option(self, number: int) -> None:
        self.offer()
        if not self.active:  # no sooner: kermit hangs if this comes with the first offer
            self.active = True
            self._options.offer([_SIZE])
        self._options.hear(self._verb, number)

    def _read_command(self, byte: int) -> bool:
        if byte == IAC and self._suboption is not None:
            self._add_to_suboption(byte)
            return False
        suboption, self._suboption = self._suboption, None
        if byte in telnet.VERBS:
            self._verb, self._expecting = byte, _Expecting.OPTION
        elif not self.active:
            return True  # the byte before was line noise
        elif byte == SB:
            self._suboption = b""
        elif byte == SE and suboption and len(suboption) == _SIZE_REPORT.size:
            option, columns, rows = _SIZE_REPORT.unpack(suboption)
            if option == WINDOW_SIZE and columns and rows:
                self.size = columns, rows
        return False

    def _add_to_suboption(self, byte: int) -> None:
        suboption = (self._suboption or b"") + bytes([byte])
        self._suboption = suboption if len(suboption) < telnet.MAX_SUBOPTION_BYTES else None
