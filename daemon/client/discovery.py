"""Finds a daemon's socket and connects to it."""

import errno
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from teled.daemon.api.paths import socket_folders
from teled.daemon.system import NeedsPosix, has_posix, require_posix

SocketPath: TypeAlias = str | os.PathLike[str] | None

_ADVICE = {
    errno.ENOENT: "there is no such socket; is the daemon running?",
    errno.ECONNREFUSED: "nothing listens there; is the daemon running?",
    errno.EACCES: "permission denied; it is for its owner and group (a service's is dialout)",
    errno.EAGAIN: "the daemon is not accepting clients",
}


class Disconnected(ConnectionError):
    """The daemon cannot be found or reached, or the connection to it has ended."""


class NoDaemon(Disconnected):
    """No daemon is running: there is no socket, or nothing listens at it."""


def find_socket(path: SocketPath = None) -> Path:
    """`path`, or else $TELED_SOCKET, or else the socket of the only daemon that is running."""
    try:
        require_posix("a daemon's socket")
    except NeedsPosix as error:
        raise NoDaemon(str(error)) from None
    if chosen := path or os.environ.get("TELED_SOCKET"):
        return Path(chosen)
    folders = socket_folders()
    live = running_sockets()
    if len(live) == 1:
        return live[0]
    if live:
        listed = ", ".join(map(str, live))
        raise Disconnected(
            f"several daemons are running; choose one with --socket or $TELED_SOCKET: {listed}"
        )
    raise NoDaemon(
        f"no daemon is running in {' or '.join(map(str, folders))}; "
        "start one with `teled --port PORT`, or name its socket with --socket or $TELED_SOCKET"
    )


def running_sockets() -> list[Path]:
    """Those of the daemons that are running in the usual places."""
    folders = socket_folders() if has_posix() else []
    attempts = {found: _attempt(found) for folder in folders for found in _sockets(folder)}
    live = [found for found, problem in attempts.items() if problem in (None, errno.EAGAIN)]
    # Failing that, give those that this user may not open, so that the error says so.
    return live or [found for found, problem in attempts.items() if problem == errno.EACCES]


def connect(path: Path) -> socket.socket:
    """A non-blocking socket. Connecting to a Unix socket never has to wait."""
    sock = socket.socket(socket.AF_UNIX)
    sock.setblocking(False)
    try:
        sock.connect(os.fspath(path))
    except OSError as error:
        sock.close()
        advice = _ADVICE.get(error.errno or 0, error.strerror or error)
        kind = NoDaemon if error.errno in (errno.ENOENT, errno.ECONNREFUSED) else Disconnected
        raise kind(f"cannot reach a daemon at {path}: {advice}") from None
    return sock


def _sockets(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted([*folder.glob("*.sock"), *folder.glob("*/*.sock")])
    return []


def _attempt(path: Path) -> int | None:
    """Why connecting fails, as an errno."""
    with socket.socket(socket.AF_UNIX) as sock:
        sock.setblocking(False)
        try:
            return sock.connect_ex(os.fspath(path)) or None
        except OSError:
            return errno.ENAMETOOLONG
