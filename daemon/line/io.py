"""A station's inputs and outputs: first its port's, then its clients' and its shell's."""

from typing import Literal, TypeAlias

from msgspec import Struct

from teled.daemon.api.methods import Command
from teled.daemon.api.schema import AnyEvent, Empty, Game, ModemReply, Status


class PortOpened(Struct, frozen=True, tag=True):
    """The port is usable, with DTR high."""

    origin: str | None = None  # the caller's address, if the port is a listener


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

    A listener then takes its next caller. A port that calls out stays closed until Reconnect.
    """


class Reconnect(Struct, frozen=True, tag=True):
    """Open a port that calls out again, and report the outcome as PortOpened or PortLost."""


PortInput: TypeAlias = PortOpened | PortLost | Received | Signals
PortOutput: TypeAlias = Write | SetDtr | SetBaud | Disconnect | Reconnect


class Tick(Struct, frozen=True, tag=True):
    """The station's deadline has come."""


class Request(Struct, frozen=True, tag=True):
    """A client's command. Exactly one Reply or Refusal will bear its ticket."""

    ticket: int
    command: Command


class Stop(Struct, frozen=True, tag=True):
    """The daemon is shutting down: end any call quickly, and take no other."""


class Evict(Struct, frozen=True, tag=True):
    """The caller on the line may not stay. It is told this reason."""

    why: str


class Reply(Struct, frozen=True, tag=True):
    """A request succeeded."""

    ticket: int
    result: Status | Game | ModemReply | Empty | None


class Refusal(Struct, frozen=True, tag=True):
    """A request failed."""

    ticket: int
    name: str
    message: str


class Log(Struct, frozen=True, tag=True):
    """A line for the operator."""

    level: Literal["info", "warning"]
    text: str


class GuestActed(Struct, frozen=True, tag=True):
    """A guest gave this command, and it succeeded. The events that it caused follow."""

    command: Command


class Concealed(Struct, frozen=True, tag=True):
    """A guest's password or secret is in these bytes, so a recording must hold `public` instead.

    `more` says that hidden text may follow. The recorder then holds back all that is received,
    until the next of these says what to record of it.
    """

    received: bytes
    public: bytes
    more: bool = False

    def __repr__(self) -> str:
        return "Concealed(...)"


class CallBegan(Struct, frozen=True, tag=True):
    """A dial, a ring or, on a cable, a greeting."""


class CallEnded(Struct, frozen=True, tag=True):
    """The line is free again."""


Input: TypeAlias = PortInput | Tick | Request | Stop | Evict
Output: TypeAlias = (
    PortOutput | AnyEvent | Reply | Refusal | Log | GuestActed | Concealed | CallBegan | CallEnded
)
