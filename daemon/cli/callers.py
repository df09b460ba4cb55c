"""The commands about callers: who has called, and who may not."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import msgspec

from teled.daemon.api import methods
from teled.daemon.api.schema import PastCall, PlayedGame
from teled.daemon.cli.connecting import json_option, show, show_json, socket_option
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.stations import FoundStation, all_stations, daemons_folder, state_dir_option
from teled.daemon.client import ApiError
from teled.daemon.client.wording import local_time, printable

_OUTCOMES = {"home": "they lost", "away": "they won", None: "no winner"}


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(1, 1000),
    default=20,
    metavar="N",
    help="Only the newest N.",
    show_default=True,
)
@click.option("--clear", is_flag=True, help="Empty the log instead.")
@socket_option
@state_dir_option
@json_option
def calls(
    limit: int, clear: bool, socket: str | None, state_dir: Path | None, as_json: bool
) -> None:
    """Show who called, and what they played and typed.

    \b
    Example:
      teled calls --limit 5
    """
    with all_stations(socket, state_dir) as stations:
        if clear:
            _ask_each(stations, methods.ClearCalls())
            return
        found = [call for station in stations for call in _calls_of(station, limit)]
    found = sorted(found, key=lambda call: call.started, reverse=True)[:limit]
    if as_json:
        show_json(msgspec.to_builtins(found))
    elif found:
        show(*(line for call in found for line in _describe(call)))
    else:
        click.echo("no calls are logged", err=True)


def _calls_of(station: FoundStation, limit: int) -> list[PastCall]:
    from teled.daemon.store.folder import is_held

    if station.folder is None:
        return list(station.ask(methods.ListCalls(limit)))
    with station.reading() as store:
        return store.calls.newest(limit, daemon_runs=is_held(station.folder))


def _describe(call: PastCall) -> Iterator[str]:
    when = local_time(call.started)
    minutes, seconds = divmod(round(call.seconds), 60)
    who = "an unknown caller"
    if call.peer:
        who = f"{call.peer.name} ({'guest' if call.peer.guest else 'station'} {call.peer.id})"
    origin = f" from {call.origin}" if call.origin else ""
    yield f"{when}  {who}{origin}, {minutes}:{seconds:02}, {call.reason.replace('_', ' ')}"
    yield from (f"  {_describe_game(game)}" for game in call.games)
    yield from (f"  > {line.expandtabs()}" for line in call.chat.split("\n") if line.strip())


def _describe_game(game: PlayedGame) -> str:
    outcome = "unfinished"
    if game.result:
        outcome = f"{_OUTCOMES[game.result.winner]} ({game.result.reason.replace('_', ' ')})"
    return f"{game.game} {game.id}, {game.ply} move{'s' * (game.ply != 1)}, {outcome}"


@click.command()
@click.argument("who", required=False)
@socket_option
@state_dir_option
@json_option
def block(who: str | None, socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """Keep a caller out, or list those who are.

    WHO is an address, a network such as 203.0.113.0/24, a number, a name, or a station id from
    `teled calls`. P stands for every withheld number. A caller who is on the line is hung up on.

    \b
    Example:
      teled block 203.0.113.7
    """
    with all_stations(socket, state_dir) as stations:
        if who is not None and not stations:
            stations.append(FoundStation(daemons_folder()))
        method = methods.ListBlocked() if who is None else methods.Block(who)
        entries = _joined(_ask_each(_running_or_all(stations), method))
    if as_json:
        show_json(entries)
    elif who is not None:
        show(f"blocked {_spelt(who)}")
    elif entries:
        show(*entries)
    else:
        click.echo("nobody is blocked", err=True)


@click.command()
@click.argument("who")
@socket_option
@state_dir_option
@json_option
def unblock(who: str, socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """Let a blocked caller in again.

    \b
    Example:
      teled unblock 203.0.113.7
    """
    with all_stations(socket, state_dir) as stations:
        stations = _running_or_all(stations)
        before = _ask_each(stations, methods.ListBlocked())
        after = _ask_each(stations, methods.Unblock(who))
    if _joined(before) == _joined(after):
        raise CommandFailed(f"{_spelt(who)} is not on the list, which `teled block` shows")
    if as_json:
        show_json(_joined(after))
    else:
        show(f"unblocked {_spelt(who)}")


@click.command()
@click.argument("address")
@socket_option
@state_dir_option
def forget(address: str, socket: str | None, state_dir: Path | None) -> None:
    """Accept whichever station next answers at an address or number.

    \b
    Example:
      teled forget example.org:2323
    """
    with all_stations(socket, state_dir) as stations:
        if not _ask_each(stations, methods.ForgetKey(address)):
            raise CommandFailed("you have called no station")
    show(f"forgot who answers at {address}")


def _running_or_all(stations: list[FoundStation]) -> list[FoundStation]:
    return [each for each in stations if each.client] or stations


def _ask_each(stations: list[FoundStation], method: methods.Method) -> list[Any]:
    """The results. A name or an address need be known to only one of the stations."""
    results, refusals = [], []
    for station in stations:
        try:
            results.append(station.ask(method))
        except ApiError as error:
            if error.name != "invalid_params":
                raise
            refusals.append(error.message)
    if refusals and not results:
        raise BadInput(printable(refusals[0]))
    return results


def _joined(lists: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(entry for entries in lists for entry in entries))


def _spelt(who: str) -> str:
    from teled.daemon.store import origins

    with suppress(ValueError):
        return origins.parse(who)
    return who
