"""`teled door`: joins a BBS's caller, on standard input and output, to the running daemon."""

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from teled.daemon.api.paths import door_socket
from teled.daemon.cli import drop_files
from teled.daemon.cli.connecting import failing, socket_option
from teled.daemon.cli.failure import BadInput
from teled.daemon.client.discovery import connect, find_socket
from teled.daemon.client.wording import printable
from teled.daemon.line.io import KnownTerminal

STDIN, STDOUT = 0, 1
READ_BYTES = 4096
LINGER_S = 2.0  # after the input has ended, for the answers to its last lines
MAX_NAME = 100  # characters


@click.command()
@click.option("--drop-file", type=Path, metavar="FILE", help="The BBS's DOOR32.SYS or DOOR.SYS.")
@click.option("--user", metavar="NAME", help="The caller's name, if there is no drop file.")
@click.option(
    "--terminal",
    type=click.Choice(["plain", "cp437", "utf-8"], case_sensitive=False),
    help="Line mode, or ANSI in this character set.  [default: the drop file's, or ask]",
)
@socket_option
def door(
    drop_file: Path | None, user: str | None, terminal: str | None, socket: str | None
) -> None:
    """Let a BBS's caller into the running daemon, with no second login.

    \b
    Examples:
      teled door --drop-file /sbbs/node1/door32.sys
      teled door --user Ann
    """
    caller = _caller(drop_file, user)
    if terminal == "plain":
        caller = replace(caller, speaks_ansi=False, charset="ascii")
    elif terminal:
        caller = replace(caller, speaks_ansi=True, charset=terminal)
    with suppress(OSError):  # the output may be no terminal
        columns, rows = os.get_terminal_size(STDOUT)
        caller = replace(caller, size=(columns, caller.size[1] or rows))
    with (
        failing(),
        connect(door_socket(find_socket(socket).resolve())) as daemon,
        _raw_input(),
        suppress(OSError),  # which is how a pty or a socket says that the caller has gone
    ):
        _write(daemon.fileno(), msgspec.json.encode(caller) + b"\n")
        _relay(daemon.fileno())


def _caller(drop_file: Path | None, user: str | None) -> KnownTerminal:
    if (drop_file is None) == (user is None):
        raise BadInput("give either --drop-file FILE or --user NAME")
    try:
        caller = drop_files.read(drop_file) if drop_file else KnownTerminal(speaks_ansi=None)
    except drop_files.BadDropFile as error:
        raise BadInput(printable(str(error))) from None
    name = os.fsencode(user).decode(errors="replace") if user else caller.name
    if not 0 < len(name.strip()) <= MAX_NAME:
        raise BadInput(f"a caller's name has 1 to {MAX_NAME} characters")
    return replace(caller, name=name.strip(), is_vouched_for=True)


@contextmanager
def _raw_input() -> Iterator[None]:
    """A BBS that runs doors on a pty may leave it echoing and editing lines."""
    import termios
    import tty

    if sys.platform == "win32" or not os.isatty(STDIN):
        yield
        return
    before = termios.tcgetattr(STDIN)
    tty.setraw(STDIN, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(STDIN, termios.TCSADRAIN, before)


def _relay(daemon: int) -> None:
    """Pass bytes both ways, until the daemon hangs up or soon after the input ends."""
    while True:
        ready = select.select([daemon, STDIN], [], [])[0]
        if daemon in ready and not _copy(daemon, STDOUT):
            return
        if STDIN in ready and not _copy(STDIN, daemon):
            break
    stop_at = time.monotonic() + LINGER_S
    while (left := stop_at - time.monotonic()) > 0 and select.select([daemon], [], [], left)[0]:
        if not _copy(daemon, STDOUT):
            return


def _copy(source: int, sink: int) -> bool:
    """False once either end has closed."""
    data = os.read(source, READ_BYTES)
    try:
        _write(sink, data)
    except BrokenPipeError:
        return False
    return bool(data)


def _write(sink: int, data: bytes) -> None:
    """The descriptor may be one that does not block."""
    while data:
        select.select([], [sink], [])
        with suppress(BlockingIOError):
            data = data[os.write(sink, data) :]
