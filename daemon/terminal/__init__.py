"""The local terminal: urwid and the daemon's socket, around `teled.daemon.screen`."""

from collections.abc import Sequence
from pathlib import Path

from teled.daemon.screen.rows import to_ascii
from teled.daemon.terminal.app import Terminal

__all__ = ["play"]


async def play(
    sockets: Sequence[Path],
    *,
    game: str | None = None,
    ascii_only: bool = False,
    demo_number: str = "",
) -> None:
    """Take over the terminal until the user leaves.

    With two sockets, of daemons in a call, the screen follows whoever is to move. `game` is the
    one chosen at first. `demo_number` is the opponent's, where the daemons end with the terminal.
    """
    terminal = Terminal(sockets, game, ascii_only, demo_number)
    if farewell := await terminal.run():
        print(farewell if terminal.look.unicode else to_ascii(farewell))
