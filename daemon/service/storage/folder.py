"""The state folder, which one daemon holds at a time, even if it is replaced meanwhile."""

import errno
import fcntl
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from teled.daemon.api.server.credentials import peer_of
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.keys import KEY_FILE, load_private_key

GAMES_FOLDER = "games"
PEERS_FOLDER = "peers"
GUESTS_FOLDER = "guests"
LOCK_FILE = "lock"
KEY_FILE_BYTES = 4096  # more than any key file has

# These can reach a caller, so they name no path.
_CHANGED = "the state folder was removed or is another station's: put it back, or restart teled"
_TAKEN = "another teled has taken the state folder: stop one of the two"


class StateError(Exception):
    """The state folder cannot be used."""


class StateFolder:
    """A locked state folder. Its folders check before each use that it is still ours."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self._unchecked = Folder(path)
        _reserve_path(path, stack)
        self._lock = _lock(path)
        stack.callback(lambda: os.close(self._lock))
        self._relocking = threading.Lock()  # games are listed in a thread
        self.private_key = load_private_key(
            self._unchecked, os.urandom, is_new=not (path / GAMES_FOLDER).exists()
        )
        self._key_file = self._unchecked.read(KEY_FILE, KEY_FILE_BYTES)
        self.files = Folder(path, check=self._check)
        self.games = Folder(path / GAMES_FOLDER, check=self._check)
        self.peers = Folder(path / PEERS_FOLDER, check=self._check)
        self.guests = Folder(path / GUESTS_FOLDER, check=self._check)

    def _check(self) -> None:
        """Raise OSError unless the folder has this station's key. A copy is locked anew."""
        try:
            key_file = self._unchecked.read(KEY_FILE, KEY_FILE_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            key_file = None
        if key_file != self._key_file:
            raise OSError(errno.ESTALE, _CHANGED, self.path)
        with self._relocking:
            self._relock()

    def _relock(self) -> None:
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._lock), (self.path / LOCK_FILE).stat()):
                return
        try:
            old, self._lock = self._lock, _lock(self.path)
        except StateError:
            raise OSError(errno.EBUSY, _TAKEN, self.path) from None
        os.close(old)


@contextmanager
def holding(path: Path) -> Iterator[StateFolder]:
    """Lock the folder, which is made if need be. Raises StateError or BadKeyFile."""
    with ExitStack() as stack:
        try:
            folder = StateFolder(path, stack)
        except OSError as error:
            raise unusable(path, error) from error
        yield folder


def unusable(path: Path, error: OSError) -> StateError:
    return StateError(f"cannot use the state folder {path}: {error.strerror}")


def _lock(path: Path) -> int:
    """Open and lock the folder's lock file."""
    lock = os.open(path / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
    with ExitStack() as on_failure:
        on_failure.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pid = os.read(lock, 16).decode("ascii", "ignore").strip()
            raise _in_use(path, int(pid) if pid.isdecimal() else 0) from None
        on_failure.pop_all()
    with suppress(OSError):  # a full disk must not keep the daemon from starting
        os.pwrite(lock, b"%10d\n" % os.getpid(), 0)
    return lock


def _reserve_path(path: Path, stack: ExitStack) -> None:
    """Hold the folder's path too, because the lock file goes when the folder is replaced.

    The hold is a socket in Linux's abstract namespace, which has no file to delete. Any user can
    take such a name, so it counts only if this user or root has it.
    """
    if sys.platform != "linux":
        return
    real = path.resolve()
    parent = real.parent.stat()  # two containers may each have a folder at one path
    digest = sha256(b"%d %d %b" % (parent.st_dev, parent.st_ino, os.fsencode(real))).hexdigest()
    name = f"\0teled-state-{digest}"
    hold = stack.enter_context(socket.socket(socket.AF_UNIX))
    try:
        hold.bind(name)
        hold.listen()
    except OSError:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(name) == 0 and (holder := peer_of(probe)).uid in (0, os.geteuid()):
                raise _in_use(path, holder.pid) from None


def _in_use(path: Path, pid: int) -> StateError:
    holder = f"pid {pid} (teled)" if pid else "another teled"
    return StateError(f"the state folder {path} is in use by {holder}")
