"""What the driver tells its station."""

from typing import TypeAlias

from msgspec import Struct

from teled.daemon.line.io import PortOutput


class Ready(Struct, frozen=True):
    """The modem is set up and waits for a call or a command."""


class Unready(Struct, frozen=True):
    """The modem does not respond. The driver keeps trying; the message says what to check."""

    message: str


class Rang(Struct, frozen=True):
    """The phone rang. Comes again with the same count when caller ID follows the ring."""

    count: int
    number: str | None = None  # or an address, P for a private caller, or O for out of area
    name: str | None = None


class RingStopped(Struct, frozen=True):
    """The caller gave up."""


class Connected(Struct, frozen=True):
    """There is a carrier. `baud` is the slower of the port and the line."""

    baud: int
    origin: str | None = None  # the caller, if the modem named one as it answered


class Data(Struct, frozen=True):
    """Bytes from the far end."""

    data: bytes


class Failed(Struct, frozen=True):
    """A dial, answer or command failed. `name` is one of the API's errors."""

    name: str
    message: str


class CarrierLost(Struct, frozen=True):
    """The call ended without `hang_up`."""


class Replied(Struct, frozen=True):
    """The modem's reply to a raw command. `result` is empty if it gave none."""

    lines: tuple[str, ...]
    result: str


class Warned(Struct, frozen=True):
    """Something for the log that does not stop the modem from working."""

    message: str


DriverOutput: TypeAlias = (
    PortOutput
    | Ready
    | Unready
    | Rang
    | RingStopped
    | Connected
    | Data
    | Failed
    | CarrierLost
    | Replied
    | Warned
)
