"""`teled demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from teled.daemon.cli.bot import level_option
from teled.daemon.cli.connecting import failing
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.play import installed_game
from teled.games import catalog

if TYPE_CHECKING:
    from teled.daemon.cli.demo.run import Form


@click.command()
@click.option("--game", metavar="NAME", help=f"Which game.  [default: {catalog.DEFAULT}]")
@click.option("--fast", is_flag=True, help="Leave out the ringing and the pauses.")
@click.option("--record", type=click.Path(path_type=Path), metavar="DIR", help="Record the call.")
@click.option("--play", is_flag=True, help="Play against the computer.")
@click.option("--hotseat", is_flag=True, help="Two people play on one keyboard.")
@click.option("--serve", is_flag=True, help="Print a socket for a script to play on, and wait.")
@click.option("--club", is_flag=True, help="Look round a hall in which games are going on.")
@level_option
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same game.")
def demo(
    game: str | None, fast: bool, record: Path | None, level: float, seed: int | None, **forms: bool
) -> None:
    """Show a whole call between two real daemons on emulated modems.

    \b
    Examples:
      teled demo
      teled demo --play --level 1
      teled demo --club
    """
    import trio

    from teled.daemon.cli.demo.run import Demo
    from teled.emulator.live.emulator import EmulatorError

    offered: tuple[Form, ...] = ("play", "hotseat", "serve", "club")
    chosen = [form for form in offered if forms[form]]
    if len(chosen) > 1:
        raise BadInput("choose one of --play, --hotseat, --serve and --club")
    if chosen and not forms["serve"] and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(f"--{chosen[0]} needs a terminal")
    run = Demo(chosen[0] if chosen else "show", installed_game(game), level, seed, fast, record).run
    with failing():
        try:
            finished = trio.run(run)
        except BaseExceptionGroup as group:
            cause: BaseException = group
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            raise CommandFailed(str(cause)) if isinstance(cause, EmulatorError) else cause from None
    if not finished:
        raise click.Abort
