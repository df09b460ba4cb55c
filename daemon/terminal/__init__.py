"""The local terminal: urwid and the daemon's socket, around `teled.daemon.screen`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from teled.daemon.screen.display import Display
from teled.daemon.screen.rows import to_ascii
from teled.daemon.terminal.app import Terminal

__all__ = ["play"]


async def play(
    sockets: Sequence[Path],
    display: Display | None = None,
    *,
    game: str | None = None,
    ascii_only: bool = False,
    after_key: Callable[[], None] = lambda: None,
) -> None:
    """Take over the terminal until the user leaves.

    With two sockets, of daemons in a call, the screen follows whoever is to move. With none it
    shows `display.pages` until the last is closed. `game` is the one chosen at first.
    """
    display = display or Display()
    await Terminal(sockets, display, game, ascii_only, after_key).run()
    if farewell := display.farewell:
        print(farewell if display.look.unicode else to_ascii(farewell))
