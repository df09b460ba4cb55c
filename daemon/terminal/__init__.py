"""The local terminal: urwid and a connection to the hall, around `teled.daemon.screen`."""

from collections.abc import Sequence

from teled.daemon.screen.display import Display
from teled.daemon.screen.rows import to_ascii
from teled.daemon.terminal.app import Terminal
from teled.daemon.terminal.connection import HallAddress

__all__ = ["play"]


async def play(
    halls: Sequence[HallAddress],
    display: Display | None = None,
    *,
    game: str | None = None,
    ascii_only: bool = False,
) -> None:
    """Take over the terminal until the user leaves.

    Each of `halls` is a daemon's socket, or the `backend` of one in this process. With two, for
    players at one keyboard, the screen follows whoever is to move. With none it shows
    `display.pages` until the last is closed. `game` is the one chosen at first.
    """
    display = display or Display()
    await Terminal(halls, display, game, ascii_only).run()
    if farewell := display.farewell:
        print(farewell if display.look.unicode else to_ascii(farewell))
