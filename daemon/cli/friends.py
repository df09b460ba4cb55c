"""`teled host` and `teled join`: a game over a network, with the daemon in the same process."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from teled.daemon.cli import play
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.invitation import (
    DEFAULT_PORT,
    EVERY_INTERFACE,
    invitation,
    joined,
    reachable_names,
    split_address,
)
from teled.daemon.cli.levels import level_type

if TYPE_CHECKING:
    from teled.daemon.api.schema import AnyEvent
    from teled.daemon.service.config import Config
    from teled.daemon.service.daemon import Daemon
    from teled.daemon.store.store import Store

STATION = "network"  # for both commands, so that two friends can swap roles and keep their games
BAUD = 115200  # only paces the link: a network has no speed to set
CODE_GROUPS = 2
FIRST_ANSWER_S = 2.0  # the screen opens after this, or once the host has let this station in

CommandT = TypeVar("CommandT", bound=Callable[..., None])


def _shared_options(command: CommandT) -> CommandT:
    for option in (
        play.ascii_option,
        click.option(
            "--state-dir",
            metavar="DIR",
            help=f"Where games are saved.  [default: ~/.local/state/teled/{STATION}]",
        ),
        click.option("--secret-file", metavar="FILE", help="A secret in place of the code."),
        play.game_option,
        play.name_option,
    ):
        command = option(command)
    return command


@click.command()
@click.argument("address", metavar="[[HOST:]PORT]", default=str(DEFAULT_PORT))
@click.option("--open", "is_open", is_flag=True, help="Let anyone in, with no code.")
@click.option("--guests", is_flag=True, help="Also take telnet, which is not encrypted.")
@click.option("--new-code", is_flag=True, help="Change the code. Every friend then needs it.")
@click.option("--bot", type=level_type, metavar="LEVEL", help="Let the computer play.")
@click.option("--headless", is_flag=True, help="Open no screen, and log to standard error.")
@_shared_options
def host(
    address: str,
    is_open: bool,
    new_code: bool,
    headless: bool,
    game: str | None,
    ascii_only: bool,
    **flags: Any,
) -> None:
    """Wait for friends, who connect with `teled join` or with ssh.

    It prints an invitation with a code, without which nobody gets in. It listens on port 6400 of
    every network interface, unless told otherwise.

    \b
    Examples:
      teled host
      teled host 127.0.0.1:6400 --open --guests --bot 2 --headless
    """
    import trio

    from teled.daemon.hall import codes
    from teled.daemon.seats.secret import spelt
    from teled.daemon.service import logs

    only_port = ":" not in address and address.strip().isdecimal()
    name, port = split_address(f"{EVERY_INTERFACE}:{address.strip()}" if only_port else address)
    has_file, game = flags["secret_file"] is not None, play.installed_game(game)
    if is_open + has_file + new_code > 1:
        raise BadInput("give only one of --open, --new-code and --secret-file")
    if not headless:
        play.require_terminal("--headless runs without one")
    config = _config(port=f"listen://{joined(name, port)}", ssh=True, **flags)
    (logs.to_standard_error if headless else logs.discard)()

    def secret(store: "Store") -> bytes | None:
        if not is_open and (new_code or store.setting("code") is None):
            store.set("code", codes.new_code(os.urandom, CODE_GROUPS))
        return None if is_open else spelt(store.setting("code"))

    async def serve(daemon: "Daemon") -> None:
        code = None if is_open else daemon.store.setting("code")
        names, guests = reachable_names(name), flags["guests"]
        ssh_key = daemon.lines.gateway.fingerprint
        words = invitation(names, port, code, ssh_key, has_file=has_file, guests=guests)
        await daemon.runner.syncer.saved()
        click.echo("\n".join(words))
        if headless:
            await trio.sleep_forever()
        await _show(daemon, words, game, ascii_only)

    _run(config, secret, serve)


@click.command()
@click.argument("address", metavar="HOST[:PORT]")
@click.argument("code", required=False)
@_shared_options
def join(address: str, code: str | None, game: str | None, ascii_only: bool, **flags: Any) -> None:
    """Play a friend who runs `teled host`. If the connection breaks, it connects again.

    The CODE is in the friend's invitation. It is needed only the first time.

    \b
    Example:
      teled join 192.168.1.20 mkt47-rph29
    """
    from teled.daemon.seats.secret import spelt
    from teled.daemon.service import logs

    if address.strip().isdecimal():
        raise BadInput(f"{address} is only a port: give the host too, as in HOST:{address}")
    if code is not None and flags["secret_file"] is not None:
        raise BadInput("give either a code or --secret-file")
    where, game = joined(*split_address(address)), play.installed_game(game)
    play.require_terminal(f"a script can run `teled --port socket://{where} --direct`")
    config = _config(port=f"socket://{where}", **flags)
    words = ("Joining", f" {where}", "", "Your friend runs `teled host` there.")
    logs.discard()

    def secret(code: str | None, store: "Store") -> bytes | None:
        return spelt(code or "") or None

    while True:
        refusals: list[str] = []
        visit = partial(
            _visit, partial(_show, words=words, game=game, ascii_only=ascii_only), refusals
        )
        _run(config, partial(secret, code), visit)
        if not refusals:
            return
        code = _ask_for_code(refusals[0], where, may_ask=flags["secret_file"] is None)


async def _visit(
    show: Callable[["Daemon"], Awaitable[None]], refusals: list[str], daemon: "Daemon"
) -> None:
    """Show the screen, unless the host refuses this station. Then say why in `refusals`."""
    import trio

    from teled.daemon.api.schema import StatusChanged

    def watch(event: "AnyEvent") -> None:
        if isinstance(event, StatusChanged) and event.reason in ("not_authorized", "key_changed"):
            refusals.append(event.status.message or "")
            visiting.cancel()

    with trio.CancelScope() as visiting:
        daemon.runner.listen(watch)
        with trio.move_on_after(FIRST_ANSWER_S):
            await daemon.runner.until(lambda: daemon.station.statuses.current().peer)
        await show(daemon)


def _ask_for_code(refusal: str, where: str, *, may_ask: bool) -> str:
    from teled.daemon.line.endings import SEAL_FAILURES

    if refusal == SEAL_FAILURES["wrong_secret"].message and may_ask:
        click.echo("That is not the code.")
    elif refusal != SEAL_FAILURES["needs_secret"].message:
        raise CommandFailed(refusal)
    return str(click.prompt(f"Code for {where}"))


async def _show(
    daemon: "Daemon", words: tuple[str, ...], game: str | None, ascii_only: bool
) -> None:
    from teled.daemon import terminal
    from teled.daemon.screen.display import Display

    display = Display(own_daemon=True, invitation=words)
    await terminal.play([daemon.backend], display, game=game, ascii_only=ascii_only)


def _config(name: str | None, state_dir: str | None, **flags: object) -> "Config":
    from teled.daemon.service import config

    places = config.station_paths(STATION, Path(state_dir) if state_dir else None)
    line = {"baud": BAUD, "direct": True, "flow": "none"}
    try:
        return config.load(None, {**flags, **places, **line, "name": name or play.login_name()})
    except config.ConfigError as error:
        raise BadInput(str(error)) from None


def _run(
    config: "Config",
    secret: Callable[["Store"], bytes | None],
    work: Callable[["Daemon"], Awaitable[None]],
) -> None:
    from teled.daemon.service.daemon import START_ERRORS, running

    async def main() -> None:
        advice = "a second `teled host` or `teled join` needs its own --state-dir"
        async with running(config, secret=secret, if_in_use=advice) as daemon:
            await work(daemon)

    play.run_until_signalled(main, START_ERRORS)
