"""How a line is set up. A recording holds this, so nothing here is secret."""

from typing import Literal

from msgspec import Struct, field

from teled.daemon.line.modem import ModemSettings

DOOR_PORT = "door://"  # of the line on which a BBS's callers come


class LineSettings(Struct, frozen=True, kw_only=True):
    name: str  # the station's
    port: str = ""
    baud: int = 2400
    flow: str = "none"
    direct: bool = False
    auto_answer: bool = False
    rings: int = 1
    idle_timeout: float | None = None  # seconds
    redial: int = 3
    call_limit: float | None = None  # seconds, for a call that home did not place
    guests: bool = False  # it takes terminals that are not encrypted
    ssh: bool = False  # a listener that takes guests by ssh
    has_secret: bool = False
    modem: ModemSettings = field(default_factory=ModemSettings)

    @property
    def medium(self) -> Literal["modem", "cable", "listen", "socket"]:
        """What carries a call. The last two are direct connections over a network."""
        if not self.direct:
            return "modem"
        if self.port == DOOR_PORT:
            return "listen"
        scheme = self.port.lower().partition("://")[0] if "://" in self.port else ""
        return "listen" if scheme == "listen" else "socket" if scheme == "socket" else "cable"
