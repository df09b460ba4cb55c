"""The commands about callers: who has called, and who may not."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click
import msgspec

from teled.daemon.api import methods
from teled.daemon.api.schema import PastCall, PlayedGame
from teled.daemon.cli.connecting import json_option, show, show_json, socket_option
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.stations import daemon_or_folders, state_dir_option
from teled.daemon.client import BlockingClient
from teled.daemon.service.storage.blocked import BlockListError, read_blocked, set_blocked
from teled.daemon.service.storage.calls import UnreadableCallLog, read_calls
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.who import parse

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
@socket_option
@state_dir_option
@json_option
def calls(limit: int, socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """Show who called, and what they played and typed.

    \b
    Example:
      teled calls --limit 5
    """
    with daemon_or_folders(socket, state_dir) as source:
        if isinstance(source, list):
            try:
                found = [call for path in source for call in read_calls(Folder(path, create=False))]
            except UnreadableCallLog as error:
                raise CommandFailed(str(error)) from error
            found = sorted(found, key=lambda call: call.started, reverse=True)[:limit]
        else:
            found = source.call(methods.ListCalls(limit))
    if as_json:
        show_json(msgspec.to_builtins(found))
    elif found:
        show(*(line for call in found for line in _describe(call)))
    else:
        click.echo("no calls are logged", err=True)


def _describe(call: PastCall) -> Iterator[str]:
    try:
        when = f"{datetime.fromisoformat(call.started).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        when = call.started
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

    WHO is an address, a network such as 203.0.113.0/24, a number, or a station id from
    `teled calls`. P stands for every withheld number. A caller who is on the line is hung up on.

    \b
    Example:
      teled block 203.0.113.7
    """
    entry = None if who is None else _parse(who)
    with daemon_or_folders(socket, state_dir) as source:
        entries = _change(source, entry, blocked=True)
    if as_json:
        show_json(entries)
    elif entry:
        show(f"blocked {entry}")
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
    entry = _parse(who)
    with daemon_or_folders(socket, state_dir) as source:
        if entry not in _change(source, None, blocked=False):
            raise CommandFailed(f"{entry} is not on the list, which `teled block` shows")
        entries = _change(source, entry, blocked=False)
    if as_json:
        show_json(entries)
    else:
        show(f"unblocked {entry}")


def _parse(who: str) -> str:
    try:
        return parse(who)
    except ValueError as error:
        raise BadInput(str(error)) from error


def _change(source: BlockingClient | list[Path], entry: str | None, *, blocked: bool) -> list[str]:
    """Block or unblock an entry, if one is given. Gives all that are then blocked."""
    entries: list[str] = []
    if isinstance(source, BlockingClient):
        change = methods.Block if blocked else methods.Unblock
        entries += source.call(change(entry) if entry else methods.ListBlocked())
        return entries
    try:
        for folder in (Folder(path, create=False) for path in source):
            entries += (
                set_blocked(folder, entry, blocked=blocked) if entry else read_blocked(folder)
            )
    except BlockListError as error:
        raise CommandFailed(str(error)) from error
    return list(dict.fromkeys(entries))
