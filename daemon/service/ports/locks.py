"""The two locks on a serial device, which do not see each other: a UUCP lock file and flock."""

import fcntl
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teled.daemon.service.ports import holders
from teled.daemon.service.ports.connection import PortHeld

LOCK_FOLDER = Path("/var/lock")
_MAX_LOCK_BYTES = 64


def held(port: str, pid: int | None) -> PortHeld:
    """Make the refusal that names a port's holder."""
    holder = holders.UNKNOWN if pid is None else holders.describe(pid)
    return PortHeld(f"{port} is in use by {holder}: stop it, or choose another port")


def lock_files(device: Path) -> list[Path]:
    """Give a device's lock file, and then the names that other programs use for it."""
    below_dev = str(device).removeprefix("/dev/").replace("/", "_")
    return [LOCK_FOLDER / f"LCK..{name}" for name in dict.fromkeys((below_dev, device.name))]


@contextmanager
def uucp_lock(port: str, device: Path) -> Iterator[None]:
    """Hold the lock file of a resolved path, or go on without it where that cannot be written."""
    paths = lock_files(device)
    for path in paths:
        if (pid := _live_owner(path, device)) is not None:
            raise held(port, pid)
    made = _create(paths[0])
    try:
        yield
    finally:
        if made and _owner(paths[0]) == os.getpid():
            with suppress(OSError):
                paths[0].unlink()


def flock(port: str, fd: int) -> None:
    """Lock an open device until it is closed."""
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise held(port, holders.flock_holder(os.fstat(fd))) from None


def _create(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)  # stale, since it has no live owner
        fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    except OSError:
        return False
    with suppress(OSError), os.fdopen(fd, "w") as file:
        os.fchmod(fd, 0o644)  # whatever the umask, other users must be able to read the pid
        file.write(f"{os.getpid():10d}\n")
    return True


def _owner(path: Path) -> int | None:
    # Anybody may write in the folder, so the entry could be a link or a pipe.
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            content = file.read(_MAX_LOCK_BYTES) if regular else b""
    except OSError:
        return None
    words = content.split()
    if words and words[0].isdigit():
        return int(words[0])
    return int.from_bytes(content, sys.byteorder) if len(content) == 4 else None  # the old form


def _live_owner(path: Path, device: Path) -> int | None:
    pid = _owner(path)
    if not pid:
        return None
    try:
        os.kill(pid, 0)
    except PermissionError:
        pass
    except (ProcessLookupError, OverflowError):
        return None
    # Our own pid may be left from before a restart, and a pty's number is soon used again. Such a
    # lock counts only if its owner has this very device open.
    doubtful = pid == os.getpid() or (device.parent.name == "pts" and _is_older(path, device))
    return None if doubtful and pid not in holders.openers({str(device)}) else pid


def _is_older(path: Path, device: Path) -> bool:
    try:
        return path.lstat().st_mtime < device.stat().st_ctime
    except OSError:
        return True
