"""How a station is set up. A recording holds this, so nothing here is secret."""

from typing import Literal

from msgspec import Struct, field

from teled.daemon.line.modem import ModemSettings
from teled.games import catalog


class Settings(Struct, frozen=True, kw_only=True):
    """The part of the configuration that decides what a station does."""

    name: str
    key: bytes  # this station's public key
    games: dict[str, int]  # the latest version of each game's rules, by name
    earlier_rules: dict[str, tuple[int, ...]] = {}  # the other versions that are installed
    port: str = ""
    baud: int = 2400
    flow: str = "none"
    direct: bool = False
    auto_answer: bool = False
    rings: int = 1
    idle_timeout: float | None = None  # seconds
    redial: int = 3
    call_limit: float | None = None  # seconds, for a call that home did not place
    guests: bool = False
    link_format: int = 2  # the newest that is offered
    has_secret: bool = False
    modem: ModemSettings = field(default_factory=ModemSettings)

    @property
    def medium(self) -> Literal["modem", "cable", "listen", "socket"]:
        """What carries a call. The last two are direct connections over a network."""
        if not self.direct:
            return "modem"
        scheme = self.port.lower().partition("://")[0] if "://" in self.port else ""
        return "listen" if scheme == "listen" else "socket" if scheme == "socket" else "cable"

    @property
    def game_names(self) -> tuple[str, ...]:
        """Not in the order of `games`, which a tool that sorts a recording's keys would change."""
        return catalog.in_order(self.games)
