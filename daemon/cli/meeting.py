"""`teled host` and `teled join`: a game over a network, with the daemon in the same process."""

import fcntl
import ipaddress
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from teled.daemon.cli import play
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.cli.levels import level_type

DEFAULT_PORT = 6400
EVERY_INTERFACE = "0.0.0.0"
STATION = "network"  # for both commands, so that two friends can swap roles and keep their games
BAUD = 115200  # only paces the link: a network has no speed to set
ADDRESSES_SHOWN = 2

_SIOCGIFADDR = 0x8915  # linux/sockios.h

CommandT = TypeVar("CommandT", bound=Callable[..., None])


def _shared_options(command: CommandT) -> CommandT:
    for option in (
        play.ascii_option,
        click.option(
            "--state-dir",
            metavar="DIR",
            help=f"Where games are saved.  [default: ~/.local/state/teled/{STATION}]",
        ),
        click.option("--secret-file", metavar="FILE", help="Admit only the same secret."),
        play.game_option,
        play.name_option,
    ):
        command = option(command)
    return command


@click.command()
@click.argument("address", metavar="[[HOST:]PORT]", default=str(DEFAULT_PORT))
@click.option("--bot", type=level_type, metavar="LEVEL", help="Let the computer play.")
@click.option("--headless", is_flag=True, help="Open no screen, and log to standard error.")
@_shared_options
def host(address: str, bot: float | None, headless: bool, **options: Any) -> None:
    """Wait for a friend, who connects with `teled join` or with telnet.

    It listens on port 6400 of every network interface, unless told otherwise. Nothing is
    encrypted.

    \b
    Examples:
      teled host
      teled host 127.0.0.1:6400 --bot 2 --headless
    """
    only_port = ":" not in address and address.strip().isdecimal()
    name, port = split_address(f"{EVERY_INTERFACE}:{address.strip()}" if only_port else address)
    if not headless:
        play.require_terminal("--headless runs without one")
    flags = {"port": f"listen://{_joined(name, port)}", "guests": True, "bot": bot}
    _run(flags, invitation(name, port, own_addresses), headless=headless, **options)


@click.command()
@click.argument("address", metavar="HOST[:PORT]")
@_shared_options
def join(address: str, **options: Any) -> None:
    """Play a friend who runs `teled host`. If the connection breaks, it connects again.

    \b
    Example:
      teled join 192.168.1.20
    """
    if address.strip().isdecimal():
        raise BadInput(f"{address} is only a port: give the host too, as in HOST:{address}")
    where = _joined(*split_address(address))
    play.require_terminal(f"a script can run `teled --port socket://{where} --direct`")
    words = ("Joining", f" {where}", "", "Your friend runs `teled host` there.")
    _run({"port": f"socket://{where}"}, words, headless=False, **options)


def split_address(text: str) -> tuple[str, int]:
    """HOST or HOST:PORT. An IPv6 address needs brackets only if a port follows it."""
    from teled.daemon.service.ports.address import parse_address

    text = text.strip()
    with suppress(ValueError):
        return str(ipaddress.IPv6Address(text.strip("[]"))), DEFAULT_PORT
    with suppress(ValueError):
        if address := parse_address(f"socket://{text}" + f":{DEFAULT_PORT}" * (":" not in text)):
            return address.host, address.port
    raise BadInput(f"{text!r} is not HOST or HOST:PORT, with a PORT from 1 to 65535")


def invitation(name: str, port: int, find: Callable[[], Sequence[str]]) -> tuple[str, ...]:
    """What a friend should type, in paragraphs. Each command is indented."""
    everywhere = name in (EVERY_INTERFACE, "::")
    names = [*find()][:ADDRESSES_SHOWN] or [socket.gethostname()] if everywhere else [name]
    if name == "localhost" or name == "::1" or name.startswith("127."):
        reach = f"Port {port} is open to this computer only, and is not encrypted."
    else:
        reach = f"Port {port} is open to the network, and is not encrypted."
    return (
        "A friend with teled types:",
        *(f" teled join {each if port == DEFAULT_PORT else _joined(each, port)}" for each in names),
        "A friend without it types:",
        *(f" telnet {each} {port}" for each in names),
        "",
        reach,
    )


def own_addresses() -> list[str]:
    """The IPv4 address of each of this computer's interfaces, except the loopback's."""
    found = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for _, interface in socket.if_nameindex():
            with suppress(OSError):  # it has no address
                reply = fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("40s", interface.encode()))
                found.append(socket.inet_ntoa(reply[20:24]))  # sin_addr, in a struct ifreq
    return [address for address in found if not address.startswith("127.")]


def _joined(name: str, port: int) -> str:
    return f"[{name}]:{port}" if ":" in name else f"{name}:{port}"


def _run(
    flags: dict[str, Any],
    words: tuple[str, ...],
    *,
    headless: bool,
    name: str | None,
    game: str | None,
    secret_file: str | None,
    state_dir: str | None,
    ascii_only: bool,
) -> None:
    import trio

    from teled.daemon.service import config, logs
    from teled.daemon.service.daemon import START_ERRORS, running

    game = play.installed_game(game)
    places = config.station_paths(STATION, Path(state_dir) if state_dir else None)
    line = {"baud": BAUD, "direct": True, "flow": "none", "secret_file": secret_file}
    try:
        settings = config.load(None, {**flags, **places, **line, "name": name or play.login_name()})
    except config.ConfigError as error:
        raise BadInput(str(error)) from None
    (logs.to_standard_error if headless else logs.discard)()

    async def main() -> None:
        async with running(settings) as daemon:
            if flags.get("guests"):
                click.echo("\n".join(words))
            if headless:
                await trio.sleep_forever()
            from teled.daemon import terminal
            from teled.daemon.screen.display import Display

            display = Display(own_daemon=True, invitation=words)
            await terminal.play([daemon.socket], display, game=game, ascii_only=ascii_only)

    try:
        play.run_until_signalled(main, START_ERRORS)
    except CommandFailed as error:
        if places["socket"] not in error.message:
            raise
        advice = "a second `teled host` or `teled join` needs its own --state-dir"
        raise CommandFailed(f"{error.message}: {advice}") from None
