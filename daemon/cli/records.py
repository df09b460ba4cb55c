"""The commands for saved games."""

from collections.abc import Iterator
from datetime import datetime
from itertools import count, islice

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
from teled.daemon.client import ApiError, BlockingClient
from teled.daemon.client.wording import describe_standing, printable

PAGE_GAMES = 100  # in one request, so that a long list does not hold up a call
MATCHES_NAMED = 5


@click.command()
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@socket_option
@json_option
def games(limit: int | None, socket: str | None, as_json: bool) -> None:
    """List the daemon's saved games, the newest first.

    \b
    Example:
      teled games --limit 10
    """
    with connected(socket) as client:
        saved = islice(_saved(client), limit)
        if as_json:
            show_json(msgspec.to_builtins(list(saved)))
            return
        rows = [_row(game) for game in saved]
    if not rows:
        click.echo("no saved games", err=True)
        return
    rows.insert(0, ("ID", "STARTED", "GAME", "MOVES", "STANDING", "OPPONENT"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    show(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def _row(game: Game) -> tuple[str, ...]:
    started = _started(game)
    when = f"{started.astimezone():%Y-%m-%d %H:%M}" if started else "-"
    return game.id, when, game.game, str(game.ply), describe_standing(game), game.peer.name


@click.command()
@click.argument("id", required=False)
@click.option("--all", "every", is_flag=True, help="Every saved game, the newest first.")
@socket_option
@json_option
def export(id: str | None, every: bool, socket: str | None, as_json: bool) -> None:
    """Print a saved game as PGN.

    By default it is the one on the board, or else the newest.

    The first few characters of an ID are enough. `teled games` lists them.

    \b
    Example:
      teled export > game.pgn
    """
    if every and id is not None:
        raise BadInput("give either an ID or --all")
    with connected(socket) as client:
        for game in _saved(client) if every else [_find(client, id)]:
            if as_json:
                show_json(msgspec.to_builtins(game))
            else:
                write(_pgn(game).encode())  # UTF-8, whatever the locale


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
        game = client.game() if id is None else _find(client, id)
        if game is None:
            raise ApiError("no_game", "there is no game on the board; give an ID of `teled games`")
        perform(client, methods.Abandon(game.id), as_json)


def _saved(client: BlockingClient) -> Iterator[Game]:
    seen: set[str] = set()  # a game that starts meanwhile shifts the pages
    for offset in count(0, PAGE_GAMES):
        page = client.games(limit=PAGE_GAMES, offset=offset)
        yield from (game for game in page if game.id not in seen)
        seen.update(game.id for game in page)
        if len(page) < PAGE_GAMES:
            return


def _find(client: BlockingClient, id: str | None) -> Game:
    if id is None:
        if game := client.game() or next(iter(client.games(limit=1)), None):
            return game
        raise ApiError("no_game", "there are no saved games")
    prefix = id.strip().lower()
    if not prefix:
        raise BadInput("the ID is empty")
    try:
        return client.saved_game(prefix)
    except ApiError as error:
        if error.name != "no_game":
            raise
    matches = list(islice((g for g in _saved(client) if g.id.startswith(prefix)), MATCHES_NAMED))
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = ", ".join(game.id for game in matches)
        raise ApiError("no_game", f"the ids of several games start with {prefix}, such as {listed}")
    raise ApiError("no_game", f"no saved game has an id that starts with {prefix}")


def _started(game: Game) -> datetime | None:
    return datetime.fromisoformat(game.started) if game.started else None


def _pgn(game: Game) -> str:
    from teled.games import catalog, pgn
    from teled.games.protocol import GameError, Seat

    names = (printable(game.name) or "home", printable(game.peer.name) or "away")
    winner = None
    if game.result is not None and game.result.winner is not None:
        winner = Seat.FIRST if game.result.winner == game.first else Seat.SECOND
    try:
        return pgn.write(
            catalog.load(game.game),
            game.moves,
            players=names if game.first == "home" else names[::-1],
            started=_started(game),
            position=game.start,
            options=game.options,
            winner=winner,
            reason=game.result.reason if game.result else None,
        )
    except GameError as error:
        raise CommandFailed(printable(f"cannot export game {game.id}: {error}")) from None
