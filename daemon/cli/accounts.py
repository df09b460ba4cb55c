"""The owner's commands about users: the kept names, their passwords, and what greets them."""

import sys
from itertools import count
from pathlib import Path

import click
import msgspec

from teled.daemon.api import methods
from teled.daemon.api.methods import Method
from teled.daemon.api.schema import Account
from teled.daemon.cli.calls import read_pieces
from teled.daemon.cli.connecting import json_option, sends, show_json, show_table, socket_option
from teled.daemon.cli.stations import one_station, sends_to_a_station, state_dir_option
from teled.daemon.client.wording import local_time

PAGE_USERS = 1000


@click.command()
@socket_option
@state_dir_option
@json_option
def users(socket: str | None, state_dir: Path | None, as_json: bool) -> None:
    """List the kept names, and when each last called.

    \b
    Example:
      teled users
    """
    accounts: list[Account] = []
    with one_station(socket, state_dir) as station:
        for offset in count(0, PAGE_USERS):
            accounts += station.ask(methods.ListUsers(PAGE_USERS, offset))
            if len(accounts) < offset + PAGE_USERS:
                break
    if as_json:
        show_json(msgspec.to_builtins(accounts))
        return
    rows = [
        (each.id, each.kind, "here now" if each.present else local_time(each.last_seen), each.name)
        for each in accounts
    ]
    show_table(("ID", "KIND", "LAST SEEN", "NAME"), rows, "no name is kept")


@sends("teled kick Bob")
@click.argument("name")
def kick(name: str) -> Method:
    """Hang up on a caller. `teled block` also keeps them out."""
    return methods.Kick(name)


@sends_to_a_station("teled passwd Ann")
@click.argument("name")
def passwd(name: str) -> Method:
    """Give a guest a new password. Their games are kept.

    It asks twice, or else reads the first line of standard input.
    """
    if sys.stdin and sys.stdin.isatty():
        typed = click.prompt("New password", hide_input=True, confirmation_prompt="Again", err=True)
    else:
        typed = next(read_pieces(), "")
    return methods.SetPassword(name, typed.removesuffix("\n"))


@sends_to_a_station("teled welcome Club night is Tuesday", "teled welcome ''")
@click.argument("text", nargs=-1)
def welcome(text: tuple[str, ...]) -> Method:
    """Show the text that callers are shown on arriving, or set it. An empty TEXT removes it."""
    return methods.SetWelcome(" ".join(text) if text else None)
