"""The server's side of RFC 2217: a modem's port, with its DTR, DCD and RI, over Telnet."""

import re

from teled.emulator.modem.modem import Modem
from teled.emulator.port import Signals

IAC, SB, SE = b"\xff", b"\xfa", b"\xf0"
WILL, WONT, DO, DONT = 251, 252, 253, 254
BINARY, ECHO, SUPPRESS_GO_AHEAD, COM_PORT = 0, 1, 3, 44
OPTIONS = {
    WILL: (BINARY, ECHO, SUPPRESS_GO_AHEAD, COM_PORT),
    DO: (BINARY, SUPPRESS_GO_AHEAD, COM_PORT),
}
COMMAND_BYTES = 512  # a subnegotiation that is longer is junk

SIGNATURE, BAUD, DATA_SIZE, PARITY, STOP_SIZE, CONTROL, LINE_STATE, MODEM_STATE = range(8)
SUSPEND, RESUME, LINE_MASK, MODEM_MASK, PURGE = range(8, 13)
FROM_SERVER = 100  # added to a command's number in the reply
CTS, DSR, RI, DCD = 0x10, 0x20, 0x40, 0x80

# SET-CONTROL: the value that asks for a state -> the values that set it, the default first.
CONTROLS = {0: (1, 2, 3, 17, 19), 4: (6, 5), 7: (8, 9), 10: (11, 12), 13: (14, 15, 16, 18)}
DTR_ON, DTR_OFF, RTS_ON, RTS_OFF = 8, 9, 11, 12

_COMMAND = re.compile(
    rb"""\xff (?: (?P<verb> [\xfb-\xfe] ) (?P<option> . )
                | \xfa (?P<body> (?: [^\xff] | \xff\xff )*+ ) \xff .
                | [^\xfa-\xff] )""",
    re.VERBOSE | re.DOTALL,
)
_DATA = re.compile(rb"(?:[^\xff]+|\xff\xff)*+")


class ComPortServer:
    """One client's connection. It does no I/O."""

    def __init__(self, modem: Modem) -> None:
        self._modem = modem
        self._received = bytearray()
        self._replies = bytearray()
        self._agreed = {(WILL, BINARY), (DO, BINARY), (DO, COM_PORT)}
        for verb, option in sorted(self._agreed):
            self._replies += IAC + bytes([verb, option])
        self._port = {BAUD: modem.baud.to_bytes(4), DATA_SIZE: b"\10", PARITY: b"\1"}
        self._port[STOP_SIZE] = b"\1"
        self._controls = {question: values[0] for question, values in CONTROLS.items()}
        self._mask = 255
        self._reported: int | None = None  # None until the client accepts the option
        self._suspended = False

    @property
    def backlog(self) -> int:
        """Bytes of replies that `take` has yet to hand over."""
        return len(self._replies)

    def receive(self, data: bytes) -> None:
        self._received += data

    def next_data(self) -> bytes:
        """Obey the commands before the next data, and return that data, if it has arrived."""
        received = self._received
        while received:
            run = _DATA.match(received)
            assert run
            if data := bytes(run[0]):
                del received[: len(data)]
                return data.replace(IAC + IAC, IAC)
            command = _COMMAND.match(bytes(received[:COMMAND_BYTES]))
            if command is None:
                if len(received) < COMMAND_BYTES:
                    break
                del received[:COMMAND_BYTES]
                continue
            del received[: command.end()]
            if command["verb"]:
                self._negotiate(command["verb"][0], command["option"][0])
            elif (body := command["body"]) and len(body) > 1 and body[0] == COM_PORT:
                self._obey(body[1], body[2:].replace(IAC + IAC, IAC))
        return b""

    def take(self) -> bytes:
        """All that is to be sent to the client."""
        if not self._suspended:
            for item in self._modem.read_in_order():
                if isinstance(item, Signals):
                    self._report(item)
                else:
                    self._replies += item.replace(IAC, IAC + IAC)
        data = bytes(self._replies)
        self._replies.clear()
        return data

    def _negotiate(self, verb: int, option: int) -> None:
        """RFC 854: only a change is acknowledged, or the two would answer each other for ever."""
        yes, no = (DO, DONT) if verb in (WILL, WONT) else (WILL, WONT)
        wanted = verb in (WILL, DO)
        agreed = wanted and option in OPTIONS[yes]
        if wanted != ((yes, option) in self._agreed):
            self._replies += IAC + bytes([yes if agreed else no, option])
        (self._agreed.add if agreed else self._agreed.discard)((yes, option))
        if agreed and option == COM_PORT and self._reported is None:
            self._report(self._modem.signals, asked=True)

    def _obey(self, command: int, value: bytes) -> None:
        if command in self._port:
            if any(value) and len(value) == len(self._port[command]):
                self._port[command] = value
            self._reply(command, self._port[command])
        elif command == CONTROL and value:
            self._control(value[0])
        elif command == MODEM_STATE:
            self._report(self._modem.signals, asked=True)
        elif command in (SUSPEND, RESUME):
            self._suspended = command == SUSPEND
        elif command == SIGNATURE and not value:
            self._reply(command, b"teled emulator")
        elif command == LINE_STATE:
            self._reply(command, b"\0")
        elif command in (LINE_MASK, MODEM_MASK, PURGE) and value:
            # There is nothing to purge: bytes go straight into the modem, and straight out.
            self._mask = value[0] if command == MODEM_MASK else self._mask
            self._reply(command, value[:1])

    def _control(self, value: int) -> None:
        for question, values in CONTROLS.items():
            if value in values:
                self._controls[question] = value
            if value in (question, *values):
                self._reply(CONTROL, bytes([self._controls[question]]))
        if value in (DTR_ON, DTR_OFF):
            self._modem.set_dtr(value == DTR_ON)
        elif value in (RTS_ON, RTS_OFF):
            self._modem.set_rts(value == RTS_ON)

    def _report(self, signals: Signals, asked: bool = False) -> None:
        state = DSR | CTS * signals.cts | RI * signals.ri | DCD * signals.dcd
        before = self._reported
        if before is None and not asked:
            return
        changed = 0 if before is None else before ^ state
        deltas = (changed & ~(state & RI)) >> 4  # for RI only the trailing edge counts
        self._reported = state
        if asked or (changed | deltas) & self._mask:
            self._reply(MODEM_STATE, bytes([(state | deltas) & self._mask]))

    def _reply(self, command: int, value: bytes) -> None:
        body = bytes([COM_PORT, command + FROM_SERVER]) + value.replace(IAC, IAC + IAC)
        self._replies += IAC + SB + body + IAC + SE
