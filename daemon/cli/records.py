"""The commands for saved games."""

import time
from collections.abc import Iterator
from contextlib import suppress
from heapq import merge
from itertools import count, islice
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
    show_json,
    show_table,
    socket_option,
    write,
)
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.stations import FoundStation, all_stations, state_dir_option
from teled.daemon.client import ApiError, BlockingClient
from teled.daemon.client.wording import describe_standing, local_time, printable

if TYPE_CHECKING:
    from teled.daemon.table.table import Table

PAGE_GAMES = 100  # in one request


@click.command()
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@socket_option
@state_dir_option
@json_option
def games(limit: int | None, socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """List saved games, the newest first.

    They are those of all your stations, running or not, unless you name one.

    \b
    Example:
      teled games --limit 10
    """
    with all_stations(socket, state_dir) as stations:
        saved = islice(_saved(stations), limit)
        if as_json:
            show_json(msgspec.to_builtins(list(saved)))
            return
        heading = "ID", "STARTED", "GAME", "MOVES", "STANDING", "OPPONENT"
        show_table(heading, [_row(game) for game in saved], "no saved games")


def _row(game: Game) -> tuple[str, ...]:
    name = "/".join(filter(None, (game.game, str(game.options.get("variant", "")))))
    standing = describe_standing(game)
    is_held_up = game.disputed or game.unreadable or game.undelivered
    if game.seated and game.turn == "home" and not is_held_up:
        standing += " (your move)"
    who = game.peer.name if game.seated else " against ".join(game.players)
    who += f" (level {game.level:g})" if game.level else ""
    return game.id, local_time(game.started), name, str(game.ply), standing, who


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
    with all_stations(socket, state_dir) as stations:
        for game in _saved(stations):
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
    """End a suspended game. That loses a timed or rated one, unless the opponent left it.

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
    from teled.daemon.store.games import only_match

    with all_stations(socket, state_dir) as stations:
        if id is None:
            shown = [game for each in stations if each.client and (game := each.client.game())]
            newest = max(shown, key=_start, default=None) or next(_saved(stations), None)
            if newest is None:
                raise ApiError("no_game", "there are no saved games")
            return newest
        prefix, found = _prefix(id), dict[str, Game]()
        for station in stations:
            for game in _matching(station, prefix):
                found.setdefault(game.id, game)  # both ends of it may be on this machine
        return found[only_match(prefix, found)]


def _prefix(id: str) -> str:
    if not id.strip():
        raise BadInput("the ID is empty")
    return id.strip().lower()


def _start(game: Game) -> str:
    return game.started or ""


def _saved(stations: list[FoundStation]) -> Iterator[Game]:
    """Every saved game, the newest first."""
    return merge(*map(_games_of, stations), key=_start, reverse=True)


def _games_of(station: FoundStation) -> Iterator[Game]:
    if station.client and not station.folder:
        yield from _asked_for(station.client)
        return
    with station.reading() as store:
        owner = store.users.owner().id
        yield from (_view(station, table, owner) for table in store.games.every())


def _asked_for(client: BlockingClient) -> Iterator[Game]:
    seen: set[str] = set()  # a game that starts meanwhile shifts the pages
    for offset in count(0, PAGE_GAMES):
        page = client.games(limit=PAGE_GAMES, offset=offset)
        yield from (game for game in page if game.id not in seen)
        seen.update(game.id for game in page)
        if len(page) < PAGE_GAMES:
            return


def _matching(station: FoundStation, prefix: str) -> list[Game]:
    if station.client and not station.folder:
        with suppress(ApiError):
            return [station.client.saved_game(prefix)]
        return []
    with station.reading() as store:
        tables = filter(None, map(store.games.get, store.games.ids_from(prefix)))
        return [_view(station, table, store.users.owner().id) for table in tables]


def _view(station: FoundStation, table: "Table", owner: str) -> Game:
    """Only the daemon knows whether a game is being played just now."""
    from teled.daemon.table.view import view

    if station.client and table.is_open:
        with suppress(ApiError, ConnectionError):
            return station.client.saved_game(table.id)
    return view(table, table.seat_of(owner), time.time())
