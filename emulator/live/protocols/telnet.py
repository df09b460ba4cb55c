"""Telnet (RFC 854) in binary mode (RFC 856), for calls to and from the network."""

import re
from collections.abc import Collection

from teled.emulator.live.protocols.raw import RawProtocol
from teled.emulator.port import Port, Signals

IAC, SB, SE, BREAK = b"\xff", b"\xfa", b"\xf0", b"\xf3"
WILL, WONT, DO, DONT = 251, 252, 253, 254
BINARY, ECHO, SUPPRESS_GO_AHEAD = 0, 1, 3
COMMAND_BYTES = 512  # a subnegotiation that is longer is junk

Option = tuple[int, int]  # WILL or DO as this end says it, and the option's number
TRANSPARENT = [(verb, option) for option in (BINARY, SUPPRESS_GO_AHEAD) for verb in (WILL, DO)]

_COMMAND = re.compile(
    rb"""\xff (?: (?P<verb> [\xfb-\xfe] ) (?P<option> . )
                | \xfa (?P<body> (?: [^\xff] | \xff\xff )*+ ) \xff .
                | [^\xfa-\xff] )""",
    re.VERBOSE | re.DOTALL,
)
_DATA = re.compile(rb"(?:[^\xff]+|\xff\xff)*+")


def escape(data: bytes) -> bytes:
    return data.replace(IAC, IAC + IAC)


def split_data(received: bytearray) -> bytes:
    """Remove the data that comes before the first command, and return it unescaped."""
    run = _DATA.match(received)
    assert run
    data = bytes(run[0])
    del received[: len(data)]
    return data.replace(IAC + IAC, IAC)


class TelnetProtocol(RawProtocol):
    """Agrees to the `accepted` options, and refuses all others."""

    def __init__(self, port: Port, accepted: Collection[Option]) -> None:
        super().__init__(port)
        self._accepted = accepted
        self._agreed: set[Option] = set()  # or offered, and not refused yet
        self._unanswered: set[Option] = set()
        self._breaks = port.signals.breaks

    def next_data(self) -> bytes:
        received = self._received
        while not (data := split_data(received)):
            command = _COMMAND.match(bytes(received[:COMMAND_BYTES]))
            if command is None:
                if len(received) < COMMAND_BYTES:
                    break
                del received[:COMMAND_BYTES]
                continue
            del received[: command.end()]
            if command["verb"]:
                self._negotiate(command["verb"][0], command["option"][0])
            elif command["body"]:
                self._on_subnegotiation(command["body"].replace(IAC + IAC, IAC))
            elif command[0] == IAC + BREAK:
                self._port.send_break()
        return data

    def _offer(self, options: Collection[Option]) -> None:
        self._agreed.update(options)
        self._unanswered.update(options)
        self._to_send += b"".join(IAC + bytes(option) for option in options)

    def _negotiate(self, verb: int, number: int) -> None:
        """Only a change is acknowledged, or the two ends would answer each other for ever."""
        yes, no = (DO, DONT) if verb in (WILL, WONT) else (WILL, WONT)
        option, wanted = (yes, number), verb in (WILL, DO)
        agreed = wanted and option in self._accepted
        if wanted != (option in self._agreed) and option not in self._unanswered:
            self._to_send += IAC + bytes([yes if agreed else no, number])
        self._unanswered.discard(option)
        (self._agreed.add if agreed else self._agreed.discard)(option)

    def _read_port(self) -> None:
        for item in self._port.read_in_order():
            if not isinstance(item, Signals):
                self._on_data(item)
                continue
            if item.breaks != self._breaks:
                self._breaks = item.breaks
                self._on_break()
            self._on_signals(item)

    def _on_data(self, data: bytes) -> None:
        self._to_send += escape(data)

    def _on_break(self) -> None:
        self._to_send += IAC + BREAK

    def _on_signals(self, signals: Signals) -> None: ...
    def _on_subnegotiation(self, body: bytes) -> None: ...


class TelnetCall(TelnetProtocol):
    """The end that answers does the echoing, as a bulletin board does.

    In a direction for which the peer refuses binary mode, a bare CR travels as CR NUL.
    """

    def __init__(self, port: Port, answering: bool) -> None:
        super().__init__(port, [*TRANSPARENT, (WILL if answering else DO, ECHO)])
        self._offer(self._accepted if answering else TRANSPARENT)
        self._after_cr = False

    def next_data(self) -> bytes:
        while data := super().next_data():
            if (DO, BINARY) in self._agreed:
                break
            after_cr, self._after_cr = self._after_cr, data.endswith(b"\r")
            if data := (b"\r" * after_cr + data).replace(b"\r\0", b"\r")[after_cr:]:
                break
        return data

    def _on_data(self, data: bytes) -> None:
        binary = (WILL, BINARY) in self._agreed
        super()._on_data(data if binary else re.sub(rb"\r(?!\n)", b"\r\0", data))


class TelnetOrRaw(RawProtocol):
    """A call to an unknown host, which is Telnet if the host's first bytes are a negotiation."""

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self._chosen: RawProtocol | None = None

    @property
    def backlog(self) -> int:
        return self._chosen.backlog if self._chosen else 0

    def next_data(self) -> bytes:
        if self._chosen is None:
            if self._received in (b"", IAC):
                return b""
            telnet = self._received.startswith(IAC) and WILL <= self._received[1] <= DONT
            self._chosen = TelnetCall(self._port, False) if telnet else RawProtocol(self._port)
        self._chosen.receive(super().next_data())
        return self._chosen.next_data()

    def take(self) -> bytes:
        return self._chosen.take() if self._chosen else super().take()
