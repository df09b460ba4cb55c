"""What passes between a station and its port."""

from typing import TypeAlias

from msgspec import Struct


class PortOpened(Struct, frozen=True, tag=True):
    """The port is usable, with DTR high."""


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


PortInput: TypeAlias = PortOpened | PortLost | Received | Signals
PortOutput: TypeAlias = Write | SetDtr | SetBaud
