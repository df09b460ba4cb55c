"""What every kind of port offers while it is open, and how it fails."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from msgspec import Struct

from teled.daemon.line.io import PortInput

READ_BYTES = 4096

Deliver: TypeAlias = Callable[[PortInput], None]


class PortSettings(Struct, frozen=True):
    """Which port, and how to set it. `flow` is none, rtscts or xonxoff."""

    port: str
    baud: int
    flow: str = "none"
    direct: bool = False  # a cable, with no modem to hang up


class PortError(Exception):
    """The port would not open, or has closed. The message says what to check."""


class PortHeld(PortError):
    """Another process has the port. The message names it."""


class PortConnection(Protocol):
    """An open port. Any method but `aclose` may raise PortError."""

    has_lines: bool  # DCD can be read, and DTR set

    async def read(self, deliver: Deliver) -> None:
        """Deliver bytes and line signals until the port is lost."""

    def write_now(self, data: bytes) -> bytes:
        """Write what fits without waiting, and give the rest in the form that `write` takes."""

    async def write(self, rest: bytes) -> None:
        """Write all that `write_now` left."""

    async def set_dtr(self, high: bool) -> None:
        """Set DTR, after the bytes already written."""

    async def set_baud(self, baud: int) -> None:
        """Set the speed."""

    async def aclose(self) -> None:
        """Drop DTR, close and unlock. If cancelled, this still happens, without a long wait."""
