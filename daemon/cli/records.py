"""The commands for saved games."""

from collections.abc import Iterator
from contextlib import suppress
from heapq import merge
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from teled.daemon.api import methods
from teled.daemon.api.schema import Game
from teled.daemon.cli.connecting import (
    connected,
    json_option,
    perform,
    show,
    show_json,
    socket_option,
    write,
)
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.stations import daemon_or_folders, own_state_folders, state_dir_option
from teled.daemon.client import ApiError, BlockingClient
from teled.daemon.client.wording import describe_standing, printable, start_time

if TYPE_CHECKING:
    from teled.daemon.service.storage.saved import SavedGames

__all__ = ["abandon", "export", "find_game", "games", "state_dir_option"]

PAGE_GAMES = 100  # in one request, so that a long list does not hold up a call
_OTHER_STATIONS = "--state-dir lists another station's, such as ~/.local/state/teled/solo"


@click.command()
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@socket_option
@state_dir_option
@json_option
def games(limit: int | None, socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """List saved games, the newest first.

    They are the running daemon's. With none running, they are those of all your stations.

    \b
    Example:
      teled games --limit 10
    """
    with daemon_or_folders(socket, state_dir) as source:
        saved = islice(_saved(source), limit)
        if as_json:
            show_json(msgspec.to_builtins(list(saved)))
            return
        rows = [_row(game) for game in saved]
    if not rows:
        others = "" if isinstance(source, list) else f" here; {_OTHER_STATIONS}"
        click.echo(f"no saved games{others}", err=True)
        return
    rows.insert(0, ("ID", "STARTED", "GAME", "MOVES", "STANDING", "OPPONENT"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def _row(game: Game) -> tuple[str, ...]:
    started = start_time(game)
    when = f"{started.astimezone():%Y-%m-%d %H:%M}" if started else "-"
    name = "/".join(filter(None, (game.game, str(game.options.get("variant", "")))))
    return game.id, when, name, str(game.ply), describe_standing(game), game.peer.name


@click.command()
@click.argument("id", required=False)
@click.option("--all", "every", is_flag=True, help="Every saved game, the newest first.")
@socket_option
@state_dir_option
@json_option
def export(
    id: str | None, every: bool, socket: str | None, state_dir: Path | None, as_json: bool
) -> None:
    """Print a saved game as PGN.

    By default it is the one on the board, or else the newest.

    The first few characters of an ID are enough. `teled games` lists them.

    \b
    Example:
      teled export > game.pgn
    """
    if every and id is not None:
        raise BadInput("give either an ID or --all")
    if not every:
        _print(find_game(id, socket, state_dir), as_json)
        return
    failures = 0
    with daemon_or_folders(socket, state_dir) as source:
        for game in _saved(source):
            try:
                _print(game, as_json)
            except _CannotExport as error:  # one game without its rules must not hide the rest
                failures += 1
                error.show()
    if failures:
        raise click.exceptions.Exit(1)


class _CannotExport(CommandFailed):
    """The installed rules cannot follow a game."""


def _print(game: Game, as_json: bool) -> None:
    from teled.daemon.client.export import to_pgn
    from teled.games.protocol import GameError

    if as_json:
        show_json(msgspec.to_builtins(game))
        return
    try:
        write(to_pgn(game).encode())  # UTF-8, whatever the locale
    except GameError as error:
        raise _CannotExport(printable(f"cannot export game {game.id}: {error}")) from None


@click.command()
@click.argument("id", required=False)
@socket_option
@json_option
def abandon(id: str | None, socket: str | None, as_json: bool) -> None:
    """End a suspended game without a winner.

    By default it is the one on the board.

    The first few characters of an ID are enough. `teled games` lists them.

    \b
    Example:
      teled abandon
    """
    with connected(socket) as client:
        game = client.game() if id is None else client.saved_game(_prefix(id))
        if game is None:
            raise ApiError("no_game", "there is no game on the board; give an ID of `teled games`")
        perform(client, methods.Abandon(game.id), as_json)


def find_game(id: str | None, socket: str | None, state_dir: Path | None) -> Game:
    """The game whose id starts so. By default, the one on the board or else the newest."""
    with daemon_or_folders(socket, state_dir) as source:
        if id is None:
            shown = None if isinstance(source, list) else source.game()
            if game := shown or next(_saved(source, page_games=1), None):
                return game
            raise ApiError("no_game", "there are no saved games")
        if isinstance(source, list):
            return _find_in_folders(source, _prefix(id))
        try:
            return source.saved_game(_prefix(id))
        except ApiError as error:
            if error.name == "no_game" and socket is None:  # it may be a game of `teled solo`
                with suppress(ApiError):
                    return _find_in_folders(own_state_folders(), _prefix(id))
            raise


def _prefix(id: str) -> str:
    if not id.strip():
        raise BadInput("the ID is empty")
    return id.strip().lower()


def _saved(source: BlockingClient | list[Path], page_games: int = PAGE_GAMES) -> Iterator[Game]:
    """Every saved game, the newest first."""
    if isinstance(source, list):
        listings = (_open(folder).games() for folder in source)
        yield from merge(*listings, key=lambda game: game.started or "", reverse=True)
        return
    seen: set[str] = set()  # a game that starts meanwhile shifts the pages
    for offset in count(0, page_games):
        page = source.games(limit=page_games, offset=offset)
        yield from (game for game in page if game.id not in seen)
        seen.update(game.id for game in page)
        if len(page) < page_games:
            return


def _find_in_folders(folders: list[Path], prefix: str) -> Game:
    from teled.daemon.service.storage.saved import only_match

    return only_match(prefix, chain.from_iterable(_open(each).games(prefix) for each in folders))


def _open(state_dir: Path) -> "SavedGames":
    # Only now, since these import the whole core.
    from teled.daemon.service.storage.disk import Folder
    from teled.daemon.service.storage.folder import GAMES_FOLDER
    from teled.daemon.service.storage.saved import SavedGames

    return SavedGames(Folder(state_dir / GAMES_FOLDER, create=False))
