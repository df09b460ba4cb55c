"""`teled bot`: a computer player on a daemon's socket."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click
from click.core import ParameterSource

from teled.daemon.cli.connecting import failing, show, socket_option
from teled.daemon.cli.failure import BadInput, CommandFailed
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
@click.argument("program", metavar="[FILE.py [-- ARGUMENT...]]", nargs=-1)
@level_option
@click.option("--seed", type=int, help="Give the same replies to the same moves, every time.")
@click.option("--no-greeting", is_flag=True, help="Say nothing to callers.")
@socket_option
def bot(
    program: tuple[str, ...], level: float, seed: int | None, no_greeting: bool, socket: str | None
) -> None:
    """Play home's moves in every game, until interrupted.

    Beside a daemon with --auto-answer, this makes a line that anyone can call for a game. Given a
    Python file, it runs that bot instead, with the Python in which teled is installed.

    \b
    Examples:
      teled bot --level 3
      teled bot my_bot.py
    """
    if program:
        given = (
            click.get_current_context().get_parameter_source("level") is ParameterSource.COMMANDLINE
        )
        if given or seed is not None or no_greeting:
            raise BadInput("those options are the built-in bot's: put the file's own after --")
        environment = os.environ | ({"TELED_SOCKET": socket} if socket else {})
        os.execve(sys.executable, python_command(program[0], program[1:]), environment)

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


def python_command(file: str, arguments: Sequence[str]) -> list[str]:
    """Runs a file in this interpreter, which after `pipx install` is the only one with teled."""
    try:
        Path(file).open("rb").close()
    except OSError as error:
        raise BadInput(f"cannot read {click.format_filename(file)}: {error.strerror}") from None
    return [sys.executable, "--", file, *arguments]
