"""`teled bot`: a computer player on a daemon's socket."""

from contextlib import suppress

import click

from teled.daemon.cli.connecting import failing, show, socket_option
from teled.daemon.cli.failure import CommandFailed
from teled.daemon.cli.levels import LEVEL_HELP, level_type

level_option = click.option(
    "--level",
    type=level_type,
    default=2,
    show_default=True,
    metavar="N",
    help=LEVEL_HELP,
)


@click.command()
@level_option
@click.option("--seed", type=int, help="Give the same replies to the same moves, every time.")
@click.option("--no-greeting", is_flag=True, help="Say nothing to callers.")
@socket_option
def bot(level: float, seed: int | None, no_greeting: bool, socket: str | None) -> None:
    """Play home's moves in every game, until interrupted.

    Beside a daemon with --auto-answer, this makes a line that anyone can call for a game.

    \b
    Example:
      teled bot --level 3
    """
    import trio

    from teled.daemon.client import run_bot

    def report(line: str) -> None:
        # A closed pipe or a full disk is no reason to leave a game.
        with suppress(OSError, CommandFailed):
            show(line)

    async def play() -> None:
        await run_bot(socket, level=level, seed=seed, greet=not no_greeting, report=report)

    with failing():
        try:
            trio.run(play)
        except* KeyboardInterrupt:
            pass
