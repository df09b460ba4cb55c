"""`teled play`: the terminal client, and what the other commands with a screen share with it."""

import getpass
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import click

from teled.daemon.cli.connecting import connected, socket_option
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.client import ApiError, BlockingClient
from teled.daemon.system import stop_signals

game_option = click.option("--game", metavar="NAME", help="The game to offer first.")
ascii_option = click.option(
    "--ascii", "ascii_only", is_flag=True, help="Draw with ASCII characters only."
)
name_option = click.option(
    "--name", metavar="NAME", help="What the opponent sees.  [default: your login name]"
)


@click.command()
@socket_option
@game_option
@ascii_option
def play(socket: str | None, game: str | None, ascii_only: bool) -> None:
    """Call, chat and play on an 80x24 terminal. Control-G lists the keys.

    Control-C closes it and leaves the call up. NO_COLOR=1 turns colour off.

    \b
    Example:
      teled play
    """
    from teled.daemon import terminal

    game = installed_game(game)
    require_terminal("a script can use `teled move` and `teled say`")
    with connected(socket) as client:
        path = client.path

    run_until_signalled(partial(terminal.play, [path], game=game, ascii_only=ascii_only))

    # OSError: the daemon has gone, or the terminal has.
    with suppress(OSError, ApiError), BlockingClient(path) as client:
        if client.status().state == "connected":
            click.echo("The call is still up: `teled play` returns to it, `teled hangup` ends it.")


def installed_game(name: str | None) -> str | None:
    """The game's name as the catalog spells it."""
    from teled.games import catalog
    from teled.games.protocol import UnknownGame

    try:
        return None if name is None else catalog.load(name).name
    except UnknownGame as error:
        raise BadInput(str(error)) from None


def require_terminal(otherwise: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(f"this needs a terminal; {otherwise}")


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a user id with no entry in /etc/passwd
        return "Home"


def run_until_signalled(
    main: Callable[[], Awaitable[None]], failures: tuple[type[Exception], ...] = ()
) -> None:
    """A signal cancels `main`, so that the terminal is restored and a daemon says goodbye.

    An exception among `failures` ends the command with its message and status 1.
    """
    import trio

    async def run() -> Exception | None:
        with trio.open_signal_receiver(*stop_signals()) as signals:
            async with trio.open_nursery() as nursery:

                async def cancel_on_signal() -> None:
                    await anext(signals)
                    nursery.cancel_scope.cancel()

                nursery.start_soon(cancel_on_signal)
                try:
                    await main()
                except failures as error:
                    return error
                finally:
                    nursery.cancel_scope.cancel()
        return None

    if error := trio.run(run):
        raise CommandFailed(str(error))
