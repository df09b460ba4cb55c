"""Measures how exactly `teled emulate` paces bytes, through real ptys."""

import os
import select
import selectors
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.rig import BenchError, cpu_seconds, scratch_lab
from tests.support.processes import PATIENCE, TELED

SPEEDS = (300, 1200, 2400, 9600, 19200, 57600, 115200)
BITS_PER_BYTE = 10


@dataclass(frozen=True)
class Pacing:
    """`error` is the worst stream's: its time over the line's true time, less one."""

    error: float
    cpu: float  # the emulator's share of one core


def pacing(baud: int, seconds: float = 3) -> Pacing:
    """One call, full in both directions."""
    return load(1, baud, seconds)


def load(calls: int = 50, baud: int = 2400, seconds: float = 10) -> Pacing:
    """Many calls at once, all full in both directions, with the emulator held to one core."""
    size, byte_time = round(seconds * baud / BITS_PER_BYTE), BITS_PER_BYTE / baud
    with _connected(calls, baud) as (pid, ptys), selectors.DefaultSelector() as selector:
        far = {fd: ptys[place ^ 1] for place, fd in enumerate(ptys)}
        unsent, received = dict.fromkeys(ptys, size), dict.fromkeys(ptys, 0)
        started: dict[int, float] = {}  # by receiver
        errors: list[float] = []
        for fd in ptys:
            os.set_blocking(fd, False)
            selector.register(fd, selectors.EVENT_READ | selectors.EVENT_WRITE)
        cpu_before, began = cpu_seconds(pid), time.monotonic()
        while len(errors) < len(ptys):
            ready = selector.select(PATIENCE)
            if not ready:
                raise TimeoutError("the emulator stopped delivering")
            for key, events in ready:
                fd = key.fd
                if events & selectors.EVENT_WRITE:
                    started.setdefault(far[fd], time.monotonic())
                    unsent[fd] -= os.write(fd, bytes(unsent[fd]))
                    if not unsent[fd]:
                        selector.modify(fd, selectors.EVENT_READ)
                if events & selectors.EVENT_READ:
                    received[fd] += len(os.read(fd, 65536))
                    if received[fd] == size:
                        errors.append((time.monotonic() - started[fd]) / (size * byte_time) - 1)
        cpu = (cpu_seconds(pid) - cpu_before) / (time.monotonic() - began)
    return Pacing(max(errors, key=abs), cpu)


def idle(seconds: float = 10) -> float:
    """The share of a core that two modems take while no program has them open."""
    with scratch_lab() as lab:
        emulator = lab.spawn([*TELED, "emulate", lab.folder], stdout=subprocess.PIPE)
        emulator.stdout.readline()
        time.sleep(1)
        before = cpu_seconds(emulator.pid)
        time.sleep(seconds)
        return (cpu_seconds(emulator.pid) - before) / seconds


@contextmanager
def _connected(calls: int, baud: int) -> Iterator[tuple[int, list[int]]]:
    """The emulator's pid, and open ptys in which each even one is in a call with the next."""
    numbers = [str(1000 + place) for place in range(2 * calls)]
    with scratch_lab() as lab, ExitStack() as cleanup:
        folder = lab.folder
        command = [*TELED, "emulate", folder, *numbers, "--fast", "--baud", baud]
        emulator = lab.spawn(command, stdout=subprocess.PIPE)
        os.sched_setaffinity(emulator.pid, {max(os.sched_getaffinity(0))})
        if not (emulator.stdout and emulator.stdout.readline().startswith(b"ready")):
            raise BenchError("the emulator did not start")
        ptys = [os.open(Path(folder, number), os.O_RDWR | os.O_NOCTTY) for number in numbers]
        for fd in ptys:
            cleanup.callback(os.close, fd)
        for caller, callee, number in zip(ptys[::2], ptys[1::2], numbers[1::2], strict=True):
            os.write(callee, b"ATS0=1\r")
            expect(callee, b"OK\r\n")
            os.write(caller, f"ATD{number}\r".encode())
        for fd in ptys:
            expect(fd, b"CONNECT %d\r\n" % baud)
        yield emulator.pid, ptys


def expect(fd: int, end: bytes) -> None:
    """Read from a modem until it has said this."""
    said = b""
    while not said.endswith(end):
        if not select.select([fd], [], [], PATIENCE)[0] or not (more := os.read(fd, 4096)):
            raise BenchError(f"the modem said {said!r}, and not {end!r}")
        said += more
