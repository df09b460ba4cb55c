"""What differs between systems. Only the serial ports, the socket and the emulator need POSIX."""

import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import TypeVar

NICENESS = 5

T = TypeVar("T")


class NeedsPosix(Exception):
    """The message is one line for people."""


def has_posix() -> bool:
    return hasattr(socket, "AF_UNIX") and all(map(find_spec, ("fcntl", "grp", "termios")))


def require_posix(what: str) -> None:
    if not has_posix():
        raise NeedsPosix(
            f"{what} needs Linux, macOS or another POSIX system;"
            " `teled solo`, `host` and `join` work here"
        )


def user_id() -> int:
    if sys.platform == "win32":
        raise NeedsPosix("Windows has no user ids")
    return os.geteuid()


def stop_signals() -> list[signal.Signals]:
    """The signals that stop teled cleanly. Under nohup, SIGHUP is not one."""
    hang_up = getattr(signal, "SIGHUP", None)
    is_heard = hang_up is not None and signal.getsignal(hang_up) is not signal.SIG_IGN
    return [signal.SIGTERM, signal.SIGINT, *([hang_up] if hang_up and is_heard else [])]


def giving_way(work: Callable[[], T]) -> T:
    """Do some work, and from now on let other processes go first when the processor is short."""
    if nice := getattr(os, "nice", None):
        nice(max(NICENESS - nice(0), 0))
    return work()


def allow_open_files(count: int) -> None:
    """Each caller takes one, and the usual limit is 1,024, or 256 on macOS."""
    if sys.platform != "win32":
        with suppress(ImportError, ValueError, OSError):
            import resource

            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            most = count if hard == resource.RLIM_INFINITY else min(count, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
