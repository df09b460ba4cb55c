"""Creates the daemon's socket file, replacing a stale one, and removes it afterwards."""

import fcntl
import grp
import os
import socket
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import trio

from teled.daemon.api.errors import SocketError
from teled.daemon.api.server.credentials import peer_of

__all__ = ["SocketError", "listening"]

MAX_PATH_BYTES = 107 if sys.platform == "linux" else 103  # sun_path, less its NUL
MAX_UNACCEPTED = 512  # connections not yet accepted
LOCK_SECONDS = 5.0  # another daemon holds the folder's lock for a few system calls
LOCK_RETRY_SECONDS = 0.01


@contextmanager
def listening(path: Path, group: str | None) -> Iterator[trio.socket.SocketType]:
    """Listen at `path`, for its owner alone or also for `group`. Raises SocketError."""
    if (length := len(os.fsencode(path))) > MAX_PATH_BYTES:
        raise SocketError(
            f"the socket path {path} is too long ({length} bytes, of {MAX_PATH_BYTES} at most); "
            "give a shorter one with --socket"
        )
    gid = None if group is None else group_id(group)
    with ExitStack() as stack:
        sock = stack.enter_context(socket.socket(socket.AF_UNIX))
        try:
            _make_folder(path.parent, gid)
            with _locked(path.parent):
                _clear(path)
                sock.bind(os.fspath(path))
                stack.callback(_remove, path.absolute(), path.lstat())
                # Nobody can connect before listen(), so the umask's mode exposes nothing.
                path.chmod(0o600)
                if gid is not None:
                    _share(path, gid, 0o660)
                sock.listen(MAX_UNACCEPTED)
        except OSError as error:
            raise SocketError(f"cannot listen on {path}: {error.strerror}") from None
        yield trio.socket.from_stdlib_socket(sock)


def group_id(group: str) -> int:
    """Of a group's name or number; raises SocketError."""
    try:
        return grp.getgrnam(group).gr_gid
    except (KeyError, ValueError):
        if group.isdecimal() and len(group) < 10:
            return int(group)
        raise SocketError(f"there is no group {group!r} to share the socket with") from None


def _share(path: Path, gid: int, mode: int) -> None:
    try:
        os.chown(path, -1, gid)
    except PermissionError:
        raise SocketError(f"cannot share {path}: this user is not in the socket's group") from None
    path.chmod(mode)


def _make_folder(folder: Path, gid: int | None) -> None:
    if folder.exists():
        return
    _make_folder(folder.parent, gid)
    folder.mkdir(mode=0o700, exist_ok=True)
    if gid is not None:
        _share(folder, gid, 0o750)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps two daemons from both finding a socket stale. A lock file would be left behind."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise SocketError(f"another process keeps {folder} locked") from None
                time.sleep(LOCK_RETRY_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _clear(path: Path) -> None:
    """Remove what is at `path` if it is a socket that nobody listens on."""
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return
    if not stat.S_ISSOCK(mode):
        raise SocketError(f"{path} exists and is not a socket; move it or give another --socket")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(os.fspath(path))
        except (ConnectionRefusedError, FileNotFoundError):
            path.unlink(missing_ok=True)
            return
        except BlockingIOError:  # alive, and not accepting
            pass
        raise SocketError(f"the socket {path} is in use by {_holder(probe)}")


def _holder(probe: socket.socket) -> str:
    if not (pid := peer_of(probe).pid):
        return "another process"
    try:
        program = Path(f"/proc/{pid}/comm").read_text(errors="replace").strip()
    except OSError:
        return f"pid {pid}"
    return f"pid {pid} ({program if program.isprintable() else ascii(program)})"


def _remove(path: Path, ours: os.stat_result) -> None:
    # The socket still listens, so no other daemon can be replacing it as stale.
    with suppress(OSError):
        if os.path.samestat(path.lstat(), ours):
            path.unlink()
