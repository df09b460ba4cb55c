"""`teled solo`: play the computer, or a friend at the same keyboard."""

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
@click.option("--hotseat", is_flag=True, help="Two people take turns at this keyboard.")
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
    hotseat: bool,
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
      teled solo --hotseat
      teled solo --from 3c13 --ply 12
    """
    if hotseat and (level is not None or source is not None):
        raise BadInput("--hotseat has no computer, so it takes neither --level nor --from")
    if source is not None:
        review.play_on(source, ply, level, state_dir, ascii_only)
        return
    if ply is not None:
        raise BadInput("--ply needs --from, which names the game")
    play_here(game, name, state_dir, level=level, hotseat=hotseat, ascii_only=ascii_only)


def play_here(
    game: str | None,
    name: str | None,
    state_dir: Path | None,
    *,
    level: float | None = None,
    hotseat: bool = False,
    ascii_only: bool = False,
) -> None:
    """Run a hall with no line, and its screen, until the player quits."""
    from teled.daemon import terminal
    from teled.daemon.api.methods import SetLevel
    from teled.daemon.screen.display import Display
    from teled.daemon.service import config, logs
    from teled.daemon.service.daemon import START_ERRORS, running
    from teled.daemon.service.solo import SecondPlayer

    game = play.installed_game(game)
    play.require_terminal("a script can play the computer with `teled demo --serve`")
    logs.discard()

    async def main() -> None:
        settings = {"name": name or play.login_name(), "call_log": False, "game_limit": 0}
        settings |= config.station_paths("solo", state_dir)
        async with running(config.load(None, settings)) as daemon:
            players = [daemon.backend]
            if hotseat:
                players.append(SecondPlayer(daemon.runner))
            else:
                daemon.runner.step(daemon.station.hall.play_the_computer)
                await daemon.backend.handle(SetLevel(level))
            display = Display(solo=True, own_daemon=True)
            await terminal.play(players, display, game=game, ascii_only=ascii_only)

    play.run_until_signalled(main, START_ERRORS)
