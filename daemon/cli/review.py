"""`teled review`: step through a saved game or a PGN file."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from teled.daemon.api import paths
from teled.daemon.cli import play
from teled.daemon.cli.connecting import failing, socket_option
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.records import find_game
from teled.daemon.cli.stations import SOLO_FOLDER, FoundStation, state_dir_option

if TYPE_CHECKING:
    from teled.daemon.screen.views import ShownGame

MOST_GAMES = 2000  # read from one file or folder


@click.command()
@click.argument("source", metavar="[ID | FILE.pgn | FOLDER]", required=False)
@click.option("--computer", is_flag=True, help="Start with the computer's analysis on.")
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
    from teled.daemon.screen.display import Display
    from teled.daemon.screen.pages.past_games import PastGamesPage
    from teled.daemon.screen.pages.review import ReviewPage

    games = find_games(source, socket, state_dir)
    games = open_to_help(games) if computer else games
    play.require_terminal("`teled board ID --ply N` prints a saved game's board")
    display = Display(advising=computer, level=_last_level(state_dir))
    if len(games) == 1:
        display.pages.append(ReviewPage(display, games[0], 0))
    else:
        count = f"the first {MOST_GAMES}" if len(games) == MOST_GAMES else len(games)
        display.pages.append(PastGamesPage(display, f"{count} games of {source}", games))
    play.run_until_signalled(partial(terminal.play, [], display, ascii_only=ascii_only))


def play_on(
    source: str, ply: int | None, level: float | None, state_dir: Path | None, ascii_only: bool
) -> None:
    """Open a position of a game against the computer, for `teled solo --from`."""
    from teled.daemon import terminal
    from teled.daemon.screen.display import Display
    from teled.daemon.screen.pages.practice import PracticePage
    from teled.games.boards import board_of

    [game] = open_to_help(find_games(source, None, state_dir)[:1])
    if ply is not None and ply > len(game.moves):
        raise BadInput(f"--ply {ply} is past the end: the game has {len(game.moves)} moves")
    position = replace(game, moves=game.moves[:ply])
    with failing():
        if board_of(position)[1].outcome:
            raise BadInput(f"the game is over after {len(game.moves)} moves; give a lower --ply")
    play.require_terminal("`teled analyse` prints the computer's moves")
    display = Display(level=level or _last_level(state_dir))
    display.pages.append(PracticePage(display, position, against_computer=True))
    play.run_until_signalled(partial(terminal.play, [], display, ascii_only=ascii_only))


def _last_level(state_dir: Path | None) -> float:
    """The level that was last chosen in `teled solo`, or 0."""
    from teled.daemon.store.folder import StateError
    from teled.games.players import parse_level

    solo = FoundStation(state_dir or paths.state_root() / SOLO_FOLDER)
    with suppress(StateError), solo.reading() as store:
        if level := store.users.owner().level:
            return parse_level(level)
    return 0


def find_games(source: str | None, socket: str | None, state_dir: Path | None) -> "list[ShownGame]":
    """The games of a file, or the saved game with that ID, or else the newest."""
    from teled.daemon.screen import views

    if source is not None and (not source.isalnum() or Path(source).exists()):
        return read_games(Path(source))
    return [views.played(find_game(source, socket, state_dir))]


def open_to_help(games: "list[ShownGame]") -> "list[ShownGame]":
    """Those that the computer may work on. Raises CommandFailed if there is none."""
    allowed = [game for game in games if game.allows_help]
    why = "the computer gives no help with a rated game until it is over"
    if not allowed:
        raise CommandFailed(why)
    if len(allowed) < len(games):
        click.echo(f"left out {len(games) - len(allowed)} of the games: {why}", err=True)
    return allowed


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
