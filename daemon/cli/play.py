"""`teled play`: the terminal client."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

import click

from teled.daemon.cli.connecting import connected, socket_option
from teled.daemon.cli.failure import BadInput
from teled.daemon.client import ApiError, BlockingClient


@click.command()
@socket_option
@click.option("--game", metavar="NAME", help="The game to offer first.")
@click.option("--ascii", "ascii_only", is_flag=True, help="Draw with ASCII characters only.")
def play(socket: str | None, game: str | None, ascii_only: bool) -> None:
    """Call, chat and play on an 80x24 terminal. Control-G lists the keys.

    Control-C closes it and leaves the call up. NO_COLOR=1 turns colour off.

    \b
    Example:
      teled play
    """
    import trio

    from teled.games import catalog
    from teled.games.protocol import UnknownGame

    try:
        game = None if game is None else catalog.load(game).name
    except UnknownGame as error:
        raise BadInput(str(error)) from None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("this needs a terminal; a script can use `teled move` and `teled say`")
    with connected(socket) as client:
        path = client.path

    trio.run(_play_until_signalled, path, game, ascii_only)

    # OSError: the daemon has gone, or the terminal has.
    with suppress(OSError, ApiError), BlockingClient(path) as client:
        if client.status().state == "connected":
            click.echo("The call is still up: `teled play` returns to it, `teled hangup` ends it.")


async def _play_until_signalled(path: Path, game: str | None, ascii_only: bool) -> None:
    """A signal must not leave the terminal raw, with the mouse reporting."""
    import trio

    from teled.daemon import terminal

    async def show(scope: trio.CancelScope) -> None:
        await terminal.play([path], game=game, ascii_only=ascii_only)
        scope.cancel()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(show, nursery.cancel_scope)
            await anext(signals)
            nursery.cancel_scope.cancel()
