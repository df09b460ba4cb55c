"""Measures how truly `teled emulate` paces bytes, through real ptys.

Example: python scripts/benchmarks/emulator.py --seconds 5
"""

import argparse
import os
import selectors
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

SPEEDS = (300, 1200, 2400, 9600, 19200, 57600, 115200)
BITS_PER_BYTE = 10
PATIENCE_S = 30
TELED = (sys.executable, "-c", "from teled.daemon.cli.main import main; main()")


@dataclass(frozen=True)
class Pacing:
    """`error` is the worst stream's: its time over the line's true time, less one."""

    error: float
    lateness_p99_s: float  # how long the newest byte of a read had been due
    earliest_s: float  # the least of those; below 0, bytes ran ahead of the line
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
        lateness: list[float] = []
        errors: list[float] = []
        for fd in ptys:
            os.set_blocking(fd, False)
            selector.register(fd, selectors.EVENT_READ | selectors.EVENT_WRITE)
        cpu_before, began = _cpu_seconds(pid), time.monotonic()
        while len(errors) < len(ptys):
            ready = selector.select(PATIENCE_S)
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
                    lateness.append(time.monotonic() - started[fd] - received[fd] * byte_time)
                    if received[fd] == size:
                        errors.append(lateness[-1] / (size * byte_time))
        cpu = (_cpu_seconds(pid) - cpu_before) / (time.monotonic() - began)
    p99 = statistics.quantiles(lateness, n=100, method="inclusive")[-1]
    return Pacing(max(errors, key=abs), p99, min(lateness), cpu)


@contextmanager
def _connected(calls: int, baud: int) -> Iterator[tuple[int, list[int]]]:
    """The emulator's pid, and open ptys in which each even one is in a call with the next."""
    numbers = [str(1000 + place) for place in range(2 * calls)]
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="teled-"))
        command = [*TELED, "emulate", folder, *numbers, "--fast", "--baud", str(baud)]
        core = {max(os.sched_getaffinity(0))}
        emulator = cleanup.enter_context(
            subprocess.Popen(
                command, stdout=subprocess.PIPE, preexec_fn=lambda: os.sched_setaffinity(0, core)
            )
        )
        cleanup.callback(emulator.terminate)
        if not (emulator.stdout and emulator.stdout.readline().startswith(b"ready")):
            raise RuntimeError("the emulator did not start")
        ptys = [os.open(Path(folder, number), os.O_RDWR | os.O_NOCTTY) for number in numbers]
        for fd in ptys:
            cleanup.callback(os.close, fd)
        for caller, callee, number in zip(ptys[::2], ptys[1::2], numbers[1::2], strict=True):
            os.write(callee, b"ATS0=1\r")
            _expect(callee, b"OK\r\n")
            os.write(caller, f"ATD{number}\r".encode())
        for fd in ptys:
            _expect(fd, b"CONNECT %d\r\n" % baud)
        yield emulator.pid, ptys


def _expect(fd: int, end: bytes) -> None:
    said = b""
    with selectors.DefaultSelector() as selector:
        selector.register(fd, selectors.EVENT_READ)
        while not said.endswith(end):
            if not selector.select(PATIENCE_S):
                raise TimeoutError(f"the modem said {said!r}, and not {end!r}")
            said += os.read(fd, 4096)


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="the length of each measurement")
    seconds = parser.parse_args().seconds
    print("calls    baud     error   earliest   p99 late    cpu")
    for calls, baud in [*((1, baud) for baud in SPEEDS), (50, 2400)]:
        result = load(calls, baud, seconds)
        print(
            f"{calls:5} {baud:7} {result.error:+9.3%} {result.earliest_s * 1000:7.1f} ms "
            f"{result.lateness_p99_s * 1000:7.1f} ms {result.cpu:6.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
