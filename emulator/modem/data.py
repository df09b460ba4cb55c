"""What some models do to a call's data: speak Telnet, overflow, or change the port's speed."""

import re

from teled.emulator.cable import misread
from teled.emulator.clock import Clock
from teled.emulator.modem.console import Console
from teled.emulator.network.channel import BITS_PER_BYTE, Channel

IAC = b"\xff"
# The firmwares take any other byte after IAC for a command with one option byte, and drop both.
_TELNET_COMMAND = re.compile(rb"\xff(?:(\xff)|..|(.?)\Z)", re.DOTALL)


class DataPath:
    def __init__(self, clock: Clock, console: Console) -> None:
        self.port_baud: int | None = None  # the speed of the computer's port, if it is known
        self.computer_obeys = True  # whether the computer stops when the modem tells it to
        self.is_transparent = True  # if so, the other methods need not be called
        self._clock, self._console = clock, console
        self._line_baud = 0
        self._port_free_at = 0.0  # when the last byte written will have crossed the port
        self._unfinished = b""  # the start of a Telnet command
        self._after_cr = False

    def start(self, line_baud: int) -> None:
        """The modem is going on line."""
        changes_data = self._console.wording.features & {"telnet", "port_follows_line"}
        self.is_transparent = not (changes_data or self._console.model.buffer_bytes)
        self._line_baud, self._unfinished, self._after_cr = line_baud, b"", False

    def from_computer(self, data: bytes, sending: Channel) -> bytes:
        """As much of `data` as the modem reads correctly and has room for."""
        features, port_baud = self._console.wording.features, self.port_baud
        if port_baud is None or port_baud == self._line_baud:
            return data
        if "port_follows_line" in features:
            return misread(data, port_baud / self._line_baud)
        stops = self.computer_obeys and features & {"lowers_cts", "sends_xoff"}
        if stops or port_baud < self._line_baud or not self._console.model.buffer_bytes:
            return data
        return self._what_fits(data, sending, BITS_PER_BYTE / port_baud)

    def to_line(self, data: bytes) -> bytes:
        features = self._console.wording.features
        if "telnet" not in features:
            return data
        data = data.replace(IAC, IAC + IAC)
        return data.replace(b"\r", b"\r\0") if "telnet_pads_cr" in features else data

    def to_computer(self, data: bytes) -> bytes:
        features = self._console.wording.features
        if "telnet" in features:
            data, self._unfinished = self._unfinished + data, b""
            data = _TELNET_COMMAND.sub(self._telnet_command, data)
            if data and "telnet_pads_cr" in features:
                after_cr, self._after_cr = self._after_cr, data.endswith(b"\r")
                data = (data.removeprefix(b"\0") if after_cr else data).replace(b"\r\0", b"\r")
        if "port_follows_line" in features and self.port_baud not in (None, self._line_baud):
            return misread(data, self._line_baud / (self.port_baud or self._line_baud))
        return data

    def _telnet_command(self, found: re.Match[bytes]) -> bytes:
        if found[2] is not None:
            self._unfinished = found[0]
        return found[1] or b""

    def _what_fits(self, data: bytes, sending: Channel, port_byte_time: float) -> bytes:
        """Bytes come at the port's speed, and one that finds the modem's buffer full is lost."""
        buffer_time = self._console.model.buffer_bytes * sending.byte_time
        arrives, empty_at = max(self._clock.now, self._port_free_at), sending.free_at
        kept = bytearray()
        for byte in data:
            arrives += port_byte_time
            if empty_at - arrives <= buffer_time:
                kept.append(byte)
                empty_at = max(empty_at, arrives) + sending.byte_time
        self._port_free_at = arrives
        return bytes(kept)
