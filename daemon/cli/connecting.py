"""What the client commands share: reaching a daemon, printing safely, and failing in one line."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from inspect import cleandoc
from typing import Any, TypeAlias

import click

from teled.daemon.api.methods import Method
from teled.daemon.cli.failure import CommandFailed
from teled.daemon.client import ApiError, BlockingClient, Disconnected
from teled.daemon.client.protocol import name_and_params, typed_result
from teled.daemon.client.wording import describe_reply, printable
from teled.games.protocol import GameError
from teled.games.text import is_printable

MethodMaker: TypeAlias = Callable[..., Method]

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
    show_reply(method, client.request(*name_and_params(method)), as_json)


def show_reply(method: Method, result: object, as_json: bool) -> None:
    """Print a method's result: as the daemon sent it, or else in words."""
    if as_json:
        show_json(result)
    else:
        show(*describe_reply(method, typed_result(method, result)))


def _send(method: Method, as_json: bool, socket: str | None) -> None:
    with connected(socket) as client:
        perform(client, method, as_json)


def sends(
    *examples: str, by: Callable[..., None] = _send
) -> Callable[[MethodMaker], click.Command]:
    """Make a command of a function that gives a method. It sends that, and prints the result."""

    def decorate(make: MethodMaker) -> click.Command:
        @wraps(make)
        def run(as_json: bool, **given: Any) -> None:
            places = {key: given.pop(key) for key in ("socket", "state_dir") if key in given}
            by(make(**given), as_json, **places)

        heading = f"\b\nExample{'s' * (len(examples) > 1)}:"
        text = "\n  ".join([f"{cleandoc(make.__doc__ or '')}\n\n{heading}", *examples])
        return json_option(socket_option(click.command(help=text)(run)))

    return decorate
