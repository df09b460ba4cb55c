"""`teled solo`: play the computer."""

from pathlib import Path

import click

from teled.daemon.cli import play, review
from teled.daemon.cli.failure import BadInput
from teled.daemon.cli.levels import LEVEL_HELP, level_type


@click.command()
@click.argument("game", required=False)
@click.option(
    "--level",
    type=level_type,
    metavar="N",
    help=f"{LEVEL_HELP}  [default: as last time, or 2]",
)
@click.option("--from", "source", metavar="ID", help="Play on from a saved game. Nothing is kept.")
@click.option(
    "--ply",
    type=click.IntRange(0),
    metavar="N",
    help="With --from: start after N moves, with the side to move.  [default: after them all]",
)
@play.name_option
@click.option(
    "--state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the games are saved.  [default: ~/.local/state/teled/solo]",
)
@play.ascii_option
def solo(
    game: str | None,
    level: float | None,
    source: str | None,
    ply: int | None,
    name: str | None,
    state_dir: Path | None,
    ascii_only: bool,
) -> None:
    """Play the computer. Games are saved, and an unfinished one goes on next time.

    GAME is the one offered first. Control-U takes a move back, Control-A gives a hint, and
    Control-G lists the keys.

    \b
    Examples:
      teled solo
      teled solo --level 1
      teled solo --from 3c13 --ply 12
    """
    from teled.daemon import terminal
    from teled.daemon.screen.display import Display
    from teled.daemon.service import logs
    from teled.daemon.service.config import ConfigError
    from teled.daemon.service.daemon import START_ERRORS
    from teled.daemon.service.solo import running_solo

    if source is not None:
        review.play_on(source, ply, level, state_dir, ascii_only)
        return
    if ply is not None:
        raise BadInput("--ply needs --from, which names the game")
    game = play.installed_game(game)
    play.require_terminal("a script can play the computer with `teled demo --serve`")
    logs.discard()

    async def main() -> None:
        async with running_solo(name or play.login_name(), level, state_dir) as running:
            display = Display(own_daemon=True, level=running.bot.level)

            def set_level() -> None:
                if display.level != running.bot.level:
                    running.set_level(display.level)

            await terminal.play(
                [running.socket], display, game=game, ascii_only=ascii_only, after_key=set_level
            )

    play.run_until_signalled(main, (ConfigError, *START_ERRORS))
