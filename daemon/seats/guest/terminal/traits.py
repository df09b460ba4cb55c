"""What is known of a terminal, as plain values."""

from msgspec import Struct

from teled.daemon.seats.guest.terminal.probe import Probe
from teled.daemon.seats.guest.terminal.telnet import TelnetState


class Traits(Struct, frozen=True):
    """All that is known of a terminal at the end of a line, and what has been typed since."""

    baud: int
    through_modem: bool
    probe: Probe
    codings: dict[str, int]
    telnet: TelnetState | None
    size: tuple[int, int] | None
    sends_lines: bool
    after_return: bool  # an LF that comes next belongs to the last line
    unread: bytes
