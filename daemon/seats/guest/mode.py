"""What a guest's session needs of line mode and of the full screen."""

from typing import NamedTuple, Protocol

from teled.daemon.api.schema import Event
from teled.daemon.seats.guest.terminal.charsets import ASCII
from teled.daemon.seats.guest.terminal.pens import Palette

FAST_BAUD = 9600


class ModeChoice(NamedTuple):
    full_screen: bool
    charset: str
    palette: Palette


def usual_palette(charset: str, baud: int) -> Palette:
    if charset == ASCII:  # such as a VT100, which would show a coloured board as blank
        return Palette.MONO
    return Palette.FULL if baud >= FAST_BAUD else Palette.FRAME


class Mode(Protocol):
    wanted: ModeChoice | None  # set when the guest asks for another mode
    wants_password: bool  # set when the guest asks to change it
    has_hung_up: bool

    @property
    def deadline(self) -> float | None:
        """When it will have more to write, if the terminal is idle then."""

    @property
    def is_up_to_date(self) -> bool:
        """Whether it has written all that it has to show."""

    def press(self, keys: list[str], now: float) -> None:
        """Only the last key can be Return."""

    def show(self, event: Event, now: float) -> None:
        """Take an event, in which the guest is home."""

    def write(self, now: float) -> None:
        """Give the terminal some more, if there is any. This is called when it is idle."""

    def close(self) -> None:
        """Leave the terminal ready to print a line."""
