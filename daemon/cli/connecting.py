"""What the client commands share: reaching a daemon, printing safely, and failing in one line."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from teled.daemon.api.methods import Method, PreviewMove
from teled.daemon.cli.failure import CommandFailed
from teled.daemon.client import ApiError, BlockingClient, Disconnected
from teled.daemon.client.protocol import name_and_params, typed_result
from teled.daemon.client.wording import describe, printable
from teled.games.protocol import GameError
from teled.games.text import is_printable

socket_option = click.option(
    "--socket",
    metavar="PATH",
    help="The daemon's socket. By default $TELED_SOCKET, or the only daemon running.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


@contextmanager
def connected(socket: str | None) -> Iterator[BlockingClient]:
    """A client whose refusals and lost connections end the command with status 1."""
    with failing(), BlockingClient(socket) as client:
        yield client


@contextmanager
def failing() -> Iterator[None]:
    """Turn the errors of the client and of a game's rules into the command's."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a peer's script may be beyond this locale
    try:
        yield
    except ApiError as error:
        raise CommandFailed(printable(f"{error.message} [{error.name}]")) from None
    except (Disconnected, GameError) as error:
        raise CommandFailed(printable(str(error))) from None


def write(output: str | bytes) -> None:
    try:
        click.echo(output, nl=False)
    except BrokenPipeError:
        raise  # click ends the command quietly
    except OSError as error:
        sys.stdout = io.StringIO()  # or else Python would try again, and complain, as it exits
        raise CommandFailed(f"cannot write the output: {error.strerror}") from None


def show(*lines: str) -> None:
    write("".join(f"{printable(line)}\n" for line in lines))


def show_table(heading: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    if rows:
        show(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in (heading, *rows)))
    elif if_empty:
        click.echo(if_empty, err=True)


def show_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False)
    if not is_printable(text):
        text = "".join(each if is_printable(each) else json.dumps(each)[1:-1] for each in text)
    write(f"{text}\n".encode())  # JSON is UTF-8, whatever the locale


def perform(client: BlockingClient, method: Method, as_json: bool) -> None:
    """Call a method and print its result: as the daemon sent it, or else in a line."""
    result = client.request(*name_and_params(method))
    if as_json:
        show_json(result)
    else:
        words = describe(typed_result(method, result))
        show(f"preview only: {words}" if isinstance(method, PreviewMove) else words)
