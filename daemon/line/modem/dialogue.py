"""The steps from which procedures with a modem are written.

A procedure is a generator, so that it reads from top to bottom and still does no I/O. It yields
the time until which it will wait, and is sent the modem's next line, or None when that time comes.
"""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

from teled.daemon.line.io import SetBaud, Write
from teled.daemon.line.modem.events import Connected, DriverOutput, Failed, Ready, Replied, Unready
from teled.daemon.line.modem.families import FAMILIES, GENERIC
from teled.daemon.line.modem.replies import MAX_LINE_BYTES, Kind, ReplyLine
from teled.daemon.line.modem.settings import ModemSettings

BITS_PER_BYTE = 10
COMMAND_GAP_S = 0.1  # a modem may be deaf for this long after a result
MAX_SETTLE_S = 1.0  # a modem that never falls quiet is interrupted
MAX_BACKLOG_S = 2.0  # more than this means that the port is faster than its nominal speed
MAX_REPLY_LINES = 200
RESULT_BYTES = 16  # allowed for a result's own time on the wire

T = TypeVar("T")
Procedure: TypeAlias = Generator[float, ReplyLine | None, T]


class Dialogue:
    """What the procedures share: the clock, the outputs so far, and what is known of the modem."""

    def __init__(self, settings: ModemSettings, baud: int, flow: str) -> None:
        self.settings = settings
        self.flow = flow
        self.home_baud = baud
        self.baud = baud
        self.now = 0.0
        self.outputs: list[DriverOutput] = []
        self.quiet_at: float | None = None  # when the gap after the modem's last byte ends
        self.sent_at: float | None = None  # when the last byte written will have left the port
        self.heard = b""  # the latest bytes, which show what is there if it is no modem
        self.echoed = False
        self.configured = False  # the set-up is in force
        self.rejected: set[str] = set()  # commands not to send, or warn about, again
        self.problem: str | None = None  # why the modem is not ready
        self.outcome: Replied | Failed | None = None  # held until the modem is restored
        self.forget_family()

    def forget_family(self) -> None:
        """Treat the modem as unknown until it is asked, unless the settings name its family."""
        name = self.settings.family.lower()
        self.family = FAMILIES.get(name, GENERIC)
        self.identified = name in FAMILIES

    @property
    def dtr_time(self) -> float | None:
        """For how long to drop DTR, if at all."""
        return self.settings.dtr_time or self.family.dtr_time

    def report(self, event: Ready | Unready | Connected) -> None:
        """Report the driver's new state, after the outcome of a raw command if one is waiting."""
        outcome, self.outcome = self.outcome, None
        self.outputs += [outcome, event] if outcome else [event]

    def write(self, data: bytes) -> None:
        """Send bytes as they are."""
        start = min(self.after_sending(0), self.now + MAX_BACKLOG_S)
        self.sent_at = start + self.wire_time(len(data))
        self.outputs.append(Write(data))

    def set_baud(self, baud: int) -> None:
        """Bring the port to a speed."""
        if baud != self.baud:
            self.baud = baud
            self.outputs.append(SetBaud(baud))

    def wire_time(self, length: int) -> float:
        """Give the seconds that `length` bytes take through the port."""
        return length * BITS_PER_BYTE / self.baud

    def after_sending(self, seconds: float) -> float:
        """Give the time that long after all that was written has left the port."""
        return max(self.now, self.sent_at or self.now) + seconds

    def result(self, until: float) -> Procedure[ReplyLine | None]:
        """Wait for a line that ends a command."""
        while reply := (yield until):
            if reply.final:
                return reply
        return None

    def pause(self, until: float) -> Procedure[None]:
        """Wait, whatever the modem says."""
        while (yield until):
            pass

    def settle(self) -> Procedure[ReplyLine | None]:
        """Let the modem finish, so that a spare result is not taken for the next command's.

        Gives the CONNECT, if the modem answers a call by itself meanwhile.
        """
        limit = self.now + MAX_SETTLE_S
        while self.quiet_at is not None and self.now < (until := min(self.quiet_at, limit)):
            reply = yield until
            if reply and reply.kind is Kind.CONNECT:
                return reply
        return None

    def say(self, command: str) -> None:
        """Send a command line. An LF after the CR would abort a dial."""
        self.write(command.encode() + b"\r")

    def ask(self, command: str, timeout: float | None = None) -> Procedure[ReplyLine | None]:
        """Send a command once the modem is quiet, and give its result."""
        yield from self.settle()
        self.say(command)
        timeout = timeout or self.settings.command_timeout
        until = self.after_sending(timeout + self.wire_time(RESULT_BYTES))
        if result := (yield from self.result(until)):
            self.sent_at = None
        return result

    def query(self, command: str) -> Procedure[tuple[list[str], ReplyLine | None]]:
        """Send a command once the modem is quiet, and give its information and its result."""
        yield from self.settle()
        self.say(command)
        return (yield from self.collect(command, self.settings.command_timeout))

    def collect(
        self, command: str, timeout: float
    ) -> Procedure[tuple[list[str], ReplyLine | None]]:
        """Read the reply to a command just sent. Each line of it may take `timeout`."""
        timeout += self.wire_time(MAX_LINE_BYTES // 3)  # a line of a listing such as AT&V's
        until = self.after_sending(timeout)
        lines: list[str] = []
        while (reply := (yield until)) and not reply.final:
            information = reply.text != command and reply.kind is not Kind.RING
            if information and len(lines) < MAX_REPLY_LINES:
                lines.append(reply.text)
                until = max(until, self.now + timeout)
        if reply:
            self.sent_at = None
        return lines, reply
