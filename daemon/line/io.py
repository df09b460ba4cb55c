"""A line's inputs and outputs: first its port's, then its clients' and its hall's."""

from typing import Literal, TypeAlias

from msgspec import Struct

from teled.daemon.api.methods import LineCommand
from teled.daemon.api.schema import ModemReply, Ring, Status, StatusChanged


class KnownTerminal(Struct, frozen=True, kw_only=True):
    """A guest who comes by ssh or a door, and who is not asked for the line's secret."""

    name: str = ""  # offered at the login
    is_vouched_for: bool = False  # a door has proved that name, so there is no login
    is_sealed: bool = False
    speaks_ansi: bool | None = True  # None asks the terminal
    sends_lines: bool = False  # and shows them by itself, as ssh does with no terminal
    charset: Literal["utf-8", "cp437", "ascii"] | None = None  # None asks the terminal
    size: tuple[int, int] = (0, 0)  # columns and rows, with 0 for what is not known
    baud: int | None = None  # None is a network's
    seconds_left: float | None = None


class PortOpened(Struct, frozen=True, tag=True):
    """The port is usable, with DTR high."""

    origin: str | None = None  # the caller's address, if the port is a listener
    terminal: KnownTerminal | None = None


class PortLost(Struct, frozen=True, tag=True):
    """The port closed, or would not open. The message says what to check."""

    message: str
    listening: bool = False  # nothing is wrong: the port is a listener that has no caller


class Received(Struct, frozen=True, tag=True):
    """Bytes from the port."""

    data: bytes


class Signals(Struct, frozen=True, tag=True):
    """A modem line changed. A port that has no such lines never sends this."""

    dcd: bool


class Resized(Struct, frozen=True, tag=True):
    """The window of a known terminal has a new size."""

    columns: int
    rows: int


class Write(Struct, frozen=True, tag=True):
    """Bytes for the port."""

    data: bytes


class SetDtr(Struct, frozen=True, tag=True):
    """Raise or drop DTR, after the bytes already written."""

    high: bool


class SetBaud(Struct, frozen=True, tag=True):
    """Change the port's speed."""

    baud: int


class Disconnect(Struct, frozen=True, tag=True):
    """Close a network connection, after the bytes already written.

    A port that calls out stays closed until Reconnect.
    """


class Reconnect(Struct, frozen=True, tag=True):
    """Open a port that calls out again, and report the outcome as PortOpened or PortLost."""


PortInput: TypeAlias = PortOpened | PortLost | Received | Signals | Resized
PortOutput: TypeAlias = Write | SetDtr | SetBaud | Disconnect | Reconnect


class Tick(Struct, frozen=True, tag=True):
    """The line's deadline has come."""


class News(Struct, frozen=True, tag=True):
    """The hall has something for the caller, which the session should now ask its seat for."""


class Request(Struct, frozen=True, tag=True):
    """A client's command. Exactly one Reply or Refusal will bear its ticket."""

    ticket: int
    command: LineCommand


class Stop(Struct, frozen=True, tag=True):
    """The daemon is shutting down: end any call quickly, and take no other."""


class StopRedialling(Struct, frozen=True, tag=True):
    """The game for which this peer was being redialled is over."""

    peer: str


class Evict(Struct, frozen=True, tag=True):
    """The caller on the line may not stay. It is told this reason."""

    why: str


class Reply(Struct, frozen=True, tag=True):
    """A request succeeded."""

    ticket: int
    result: Status | ModemReply


class Refusal(Struct, frozen=True, tag=True):
    """A request failed."""

    ticket: int
    name: str
    message: str


class Log(Struct, frozen=True, tag=True):
    """A line for the operator."""

    level: Literal["info", "warning"]
    text: str


class CallBegan(Struct, frozen=True, tag=True):
    """A dial, a ring or, on a cable, a greeting."""


class CallEnded(Struct, frozen=True, tag=True):
    """The line is free again."""


Input: TypeAlias = PortInput | Tick | News | Request | Stop | StopRedialling | Evict
Output: TypeAlias = (
    PortOutput | StatusChanged | Ring | Reply | Refusal | Log | CallBegan | CallEnded
)
