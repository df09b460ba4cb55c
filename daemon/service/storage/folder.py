"""The state folder, which one daemon holds at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teled.daemon.service.performer import Performer
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.keys import Keys, load_private_key

GAMES_FOLDER = "games"
LOCK_FILE = "lock"


class StateError(Exception):
    """The state folder cannot be used."""


@contextmanager
def holding(path: Path, secret: bytes | None) -> Iterator[Performer]:
    """Lock the folder and open what is in it. Raises StateError or BadKeyFile."""
    try:
        folder = Folder(path)
        lock = os.open(path / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise _unusable(path, error) from error
    try:
        try:
            _claim(lock, path)
            keys = Keys(load_private_key(folder, os.urandom), secret)
            archive = Archive(Folder(path / GAMES_FOLDER))
        except OSError as error:
            raise _unusable(path, error) from error
        yield Performer(archive, keys, os.urandom)
    finally:
        os.close(lock)


def _claim(lock: int, path: Path) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pid = os.read(lock, 16).decode("ascii", "ignore").strip()
        holder = f"pid {pid} (teled)" if pid.isdecimal() else "another teled"
        raise StateError(f"the state folder {path} is in use by {holder}") from None
    with suppress(OSError):  # a full disk must not keep the daemon from starting
        os.pwrite(lock, b"%10d\n" % os.getpid(), 0)


def _unusable(path: Path, error: OSError) -> StateError:
    return StateError(f"cannot use the state folder {path}: {error.strerror}")
