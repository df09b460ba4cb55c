"""The server's side of RFC 2217: a modem's port, with its DTR, DCD and RI, over Telnet."""

from teled.emulator.live.protocols.telnet import (
    BINARY,
    DO,
    ECHO,
    IAC,
    SB,
    SE,
    TRANSPARENT,
    WILL,
    TelnetProtocol,
    escape,
)
from teled.emulator.modem.modem import Modem
from teled.emulator.network.channel import HIGHEST_BAUD, LOWEST_BAUD
from teled.emulator.port import Signals

COM_PORT = 44  # the Telnet option
SIGNATURE, BAUD, DATA_SIZE, PARITY, STOP_SIZE, CONTROL, LINE_STATE, MODEM_STATE = range(8)
SUSPEND, RESUME, LINE_MASK, MODEM_MASK, PURGE = range(8, 13)
FROM_SERVER = 100  # added to a command's number in the reply
CTS, DSR, RI, DCD = 0x10, 0x20, 0x40, 0x80
BREAK_DETECTED = 0x10  # in the line's state

# SET-CONTROL: the value that asks for a state -> the values that set it, the default first.
CONTROLS = {0: (1, 2, 3, 17, 19), 4: (6, 5), 7: (8, 9), 10: (11, 12), 13: (14, 15, 16, 18)}
FLOW_CONTROL, NO_FLOW_CONTROL = 0, 1
BREAK_ON, DTR_ON, DTR_OFF, RTS_ON, RTS_OFF = 5, 8, 9, 11, 12


class ComPortServer(TelnetProtocol):
    def __init__(self, modem: Modem) -> None:
        super().__init__(modem, [*TRANSPARENT, (WILL, ECHO), (WILL, COM_PORT), (DO, COM_PORT)])
        self._offer([(WILL, BINARY), (DO, BINARY), (DO, COM_PORT)])
        self._modem = modem
        self._settings = {BAUD: modem.baud.to_bytes(4), DATA_SIZE: b"\10", PARITY: b"\1"}
        self._settings[STOP_SIZE] = b"\1"
        self._controls = {question: values[0] for question, values in CONTROLS.items()}
        self._mask, self._line_mask = 255, 0
        self._reported: int | None = None  # None until the client accepts the option
        self._suspended = False
        self._port_baud: int | None = None  # until the client sets one

    def _read_port(self) -> None:
        if not self._suspended:
            super()._read_port()

    def _negotiate(self, verb: int, number: int) -> None:
        super()._negotiate(verb, number)
        if verb in (WILL, DO) and number == COM_PORT and self._reported is None:
            self._report(self._modem.signals, asked=True)

    def _on_subnegotiation(self, body: bytes) -> None:
        if len(body) > 1 and body[0] == COM_PORT:
            self._obey(body[1], body[2:])
            obeys = self._controls[FLOW_CONTROL] != NO_FLOW_CONTROL
            self._modem.set_port_baud(self._port_baud, flow_control=obeys)

    def _on_signals(self, signals: Signals) -> None:
        self._report(signals)

    def _on_break(self) -> None:
        if self._line_mask & BREAK_DETECTED:
            self._reply(LINE_STATE, bytes([BREAK_DETECTED]))

    def _obey(self, command: int, value: bytes) -> None:
        if command in self._settings:
            if any(value) and len(value) == len(self._settings[command]):
                self._settings[command] = value
                if command == BAUD and LOWEST_BAUD <= int.from_bytes(value) <= HIGHEST_BAUD:
                    self._port_baud = int.from_bytes(value)
            self._reply(command, self._settings[command])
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
            self._line_mask = value[0] if command == LINE_MASK else self._line_mask
            self._reply(command, value[:1])

    def _control(self, value: int) -> None:
        for question, values in CONTROLS.items():
            if value in values:
                self._controls[question] = value
            if value in (question, *values):
                self._reply(CONTROL, bytes([self._controls[question]]))
        if value in (DTR_ON, DTR_OFF):
            self._modem.set_dtr(value == DTR_ON)
        elif value == BREAK_ON:
            self._modem.send_break()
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
        body = bytes([COM_PORT, command + FROM_SERVER]) + escape(value)
        self._to_send += IAC + SB + body + IAC + SE
