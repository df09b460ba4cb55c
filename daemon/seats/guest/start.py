"""The plain values from which a guest's session is made. They are recorded, so none is secret."""

from msgspec import Struct

from teled.daemon.api import schema
from teled.daemon.line.session import Carrier, Stage
from teled.daemon.seats.guest.mode import ModeChoice
from teled.daemon.seats.guest.terminal.traits import Traits


class GuestStart(Struct, frozen=True, tag=True):
    carrier: Carrier
    terminal: Traits
    peer: schema.Peer
    is_kept: bool  # the name is, by a password or a door
    stage: Stage = Stage.READY  # or OPEN, after a change of password
    choice: ModeChoice | None = None  # the mode that the guest was in before that
    notice: str = ""  # for a full screen, which wipes out what was printed
