"""A station's inputs and outputs, other than its port's and its questions."""

from typing import Literal, TypeAlias

from msgspec import Struct

from teled.daemon.api.methods import Command
from teled.daemon.api.schema import AnyEvent, Empty, Game, ModemReply, Status
from teled.daemon.core.port import PortInput, PortOutput


class Tick(Struct, frozen=True, tag=True):
    """The station's deadline has come."""


class Request(Struct, frozen=True, tag=True):
    """A client's command. Exactly one Reply or Refusal will bear its ticket."""

    ticket: int
    command: Command


class Stop(Struct, frozen=True, tag=True):
    """The daemon is shutting down: end any call quickly, and take no other."""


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


class CallBegan(Struct, frozen=True, tag=True):
    """A dial, a ring or, on a cable, a greeting."""


class CallEnded(Struct, frozen=True, tag=True):
    """The line is free again."""


Input: TypeAlias = PortInput | Tick | Request | Stop
Output: TypeAlias = PortOutput | AnyEvent | Reply | Refusal | Log | CallBegan | CallEnded
