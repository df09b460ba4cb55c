"""`teled review`: step through a saved game or a PGN file."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from teled.daemon.cli import play
from teled.daemon.cli.connecting import socket_option
from teled.daemon.cli.failure import BadInput
from teled.daemon.cli.records import find_game, state_dir_option

if TYPE_CHECKING:
    from teled.daemon.screen.views import ShownGame

MOST_GAMES = 2000  # read from one file or folder


@click.command()
@click.argument("source", metavar="[ID | FILE.pgn | FOLDER]", required=False)
@click.option("--computer", is_flag=True, help="Show the computer's choice at each move.")
@socket_option
@state_dir_option
@play.ascii_option
def review(
    source: str | None, computer: bool, socket: str | None, state_dir: Path | None, ascii_only: bool
) -> None:
    """Step through a saved game, or the games of a PGN file or folder. It needs no daemon.

    By default it is the newest game. The first few characters of an ID are enough, and
    `teled games` lists them.

    \b
    Examples:
      teled review
      teled review game.pgn --computer
    """
    from teled.daemon import terminal
    from teled.daemon.screen import views
    from teled.daemon.screen.display import Display
    from teled.daemon.screen.pages.past_games import PastGamesPage
    from teled.daemon.screen.pages.review import ReviewPage

    if source is not None and (not source.isalnum() or Path(source).exists()):
        games = read_games(Path(source))
    else:
        games = [views.played(find_game(source, socket, state_dir))]
    play.require_terminal("`teled board ID --ply N` prints a saved game's board")
    display = Display(advising=computer)
    if len(games) == 1:
        display.pages.append(ReviewPage(display, games[0], 0))
    else:
        count = f"the first {MOST_GAMES}" if len(games) == MOST_GAMES else len(games)
        display.pages.append(PastGamesPage(display, f"{count} games of {source}", games))
    play.run_until_signalled(partial(terminal.play, [], display, ascii_only=ascii_only))


def read_games(path: Path) -> "list[ShownGame]":
    """A game with a faulty move is given up to that move. Raises BadInput if there is no game."""
    from teled.daemon.replay import pgn_files
    from teled.daemon.screen.pgn_games import from_pgn

    games, left_out = [], []
    for found in islice(pgn_files.read_games([path]), MOST_GAMES):
        if found.record and (game := from_pgn(found.record)):
            games.append(game)
        else:
            left_out.append(str(found.problem))
    if not games:
        raise BadInput(left_out[0])
    if left_out:
        click.echo(f"left out {len(left_out)} of the games: {left_out[0]}", err=True)
    return games
