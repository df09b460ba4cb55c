"""Names the process that holds a device or a TCP port, as far as /proc will tell."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

PROC = Path("/proc")
UNKNOWN = "another program"
_TCP_LISTEN = "0A"


def describe(pid: int) -> str:
    """Name a process."""
    try:
        program = (PROC / str(pid) / "comm").read_text(errors="replace")
    except OSError:
        return f"pid {pid}"
    return f"{''.join(filter(str.isprintable, program))} (pid {pid})"


def flock_holder(device: os.stat_result) -> int | None:
    """Find who has flock on a file. Unlike open files, this shows for other users too."""
    wanted = f"{os.major(device.st_dev):02x}:{os.minor(device.st_dev):02x}:{device.st_ino}"
    for fields in _table("locks"):
        if fields[1:2] == ["FLOCK"] and fields[5:6] == [wanted] and int(fields[4]) > 0:
            return int(fields[4])
    return None


def listener(port: int) -> int | None:
    """Find who listens on a TCP port."""
    sockets = {
        f"socket:[{fields[9]}]"
        for fields in _table("net/tcp") + _table("net/tcp6")
        if fields[1].endswith(f":{port:04X}") and fields[3] == _TCP_LISTEN
    }
    return next(iter(openers(sockets)), None)


def openers(targets: Collection[str]) -> list[int]:
    """Find who has one of these files open."""
    return [pid for pid in _pids() if not _open_files(pid).isdisjoint(targets)]


def is_running(program: str) -> bool:
    """Whether a process has this name."""
    return any(describe(pid) == f"{program} (pid {pid})" for pid in _pids())


def _pids() -> list[int]:
    try:
        return sorted(int(entry.name) for entry in PROC.iterdir() if entry.name.isdigit())
    except OSError:
        return []


def _open_files(pid: int) -> set[str]:
    found = set()
    with suppress(OSError):
        for link in (PROC / str(pid) / "fd").iterdir():
            with suppress(OSError):
                found.add(str(link.readlink()))
    return found


def _table(name: str) -> list[list[str]]:
    try:
        return [line.split() for line in (PROC / name).read_text().splitlines()]
    except OSError:
        return []
