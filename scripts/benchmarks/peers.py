"""Times lrzsz and C-Kermit sending a text through the emulator, each at its best setting."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.emulator import expect
from benchmarks.rig import BenchError, random_text, scratch_lab
from tests.support.processes import PATIENCE, Lab

BAUD = 9600
SIZE = 8000  # characters
IDEAL_S = SIZE * 10 / BAUD
GIVE_UP_S = 40


@dataclass
class Transfer:
    """Two modems in a call, with their ports open, and a file to send."""

    lab: Lab
    ports: list[Path]
    descriptors: list[int]
    folder: Path
    setting: str
    began: float | None = None
    share: float = 0  # of the line, once the receiver has the whole file

    @property
    def source(self) -> Path:
        return self.folder / "text"

    @property
    def inbox(self) -> Path:
        return self.folder / "inbox"

    @property
    def signal(self) -> Path:
        """A file that appears at the moment when the sender begins."""
        return self.folder / "began"

    def poll(self) -> None:
        if self.began is None and self.signal.exists():
            self.began = time.monotonic()
        copy = self.inbox / self.source.name
        if self.began and not self.share and _holds(copy, self.source):
            self.share = IDEAL_S / (time.monotonic() - self.began)


def _holds(copy: Path, source: Path) -> bool:
    try:
        return copy.stat().st_size == SIZE and copy.read_bytes() == source.read_bytes()
    except FileNotFoundError:
        return False


def _zmodem(transfer: Transfer) -> None:
    near, far = (
        {"stdin": each, "stdout": each, "stderr": subprocess.DEVNULL}
        for each in transfer.descriptors
    )
    sender, _, receiver = transfer.setting.partition("; rz ")
    transfer.lab.spawn(["rz", "-bq", *receiver.split()], cwd=transfer.inbox, **far)
    send = ["sz", "-bq", *sender.split(), transfer.source]
    transfer.lab.spawn(["sh", "-c", 'sleep 1; : >"$0"; exec "$@"', transfer.signal, *send], **near)


def _kermit(transfer: Transfer) -> None:
    def kermit(port: Path, *last: str) -> None:
        script = transfer.folder / f"{port.name}.ksc"
        commands = [
            "set carrier-watch off",
            f"set line {port}",
            "if failure exit 1",  # or it would go on with the terminal
            f"set speed {BAUD}",
            "set flow-control none",
            "set transfer display none",
            "set file type binary",
            "set attributes off",
            "set prefixing minimal",
            "set block-check 3",
            "set retry-limit 100",
            "set send timeout 1 fixed",
            "set receive timeout 1",
            *(f"set {each}" for each in transfer.setting.split(", ")),
            *last,
            "exit",
        ]
        script.write_text("\n".join(commands) + "\n")
        transfer.lab.spawn(
            ["kermit", script, "-Y", "-B"], cwd=transfer.inbox, stdout=subprocess.PIPE
        )

    send = ("pause 3", f"touch {transfer.signal}", f"send {transfer.source}")
    kermit(transfer.ports[1], "receive")
    kermit(transfer.ports[0], *send)


def _subpackets(*settings: tuple[int, int]) -> list[str]:
    # A second is the shortest timeout that rz takes. Giving it to sz as well does harm.
    return [f"-L {size} -w {window}; rz -t 10" for size, window in settings]


def _packets(*settings: tuple[int, int]) -> list[str]:
    return [f"window {window}, receive packet-length {size}" for window, size in settings]


# Each program's command, what starts both its ends, and the settings to try for each grade of line.
PEERS: dict[str, tuple[str, Callable[[Transfer], None], dict[str, list[str]]]] = {
    "ZMODEM": (
        "sz",
        _zmodem,
        {
            "clean": ["", "-8"],
            "light": ["; rz -t 10", *_subpackets((512, 2048), (256, 1024))],
            "medium": _subpackets((128, 512), (256, 1024), (256, 512)),
            "heavy": _subpackets((128, 512), (64, 256), (32, 256)),
        },
    ),
    "Kermit": (
        "kermit",
        _kermit,
        {
            "clean": [*_packets((8, 500), (8, 900)), "streaming on, reliable on"],
            "light": _packets((8, 150), (8, 300), (8, 500)),
            "medium": _packets((8, 90), (16, 90), (8, 150)),
            "heavy": _packets((8, 40), (16, 40), (8, 60)),
        },
    ),
}


def installed() -> list[str]:
    return [name for name, (command, _, _) in PEERS.items() if shutil.which(command)]


def spell(share: float) -> str:
    return f"{share:.3f}" if share else f"under {IDEAL_S / GIVE_UP_S:.2f}"


def best(name: str, faults: dict[str, float], grade: str, seeds: Sequence[int]) -> float:
    """The median share of the line at the program's best setting, or 0 if it gives up."""
    _, start, settings = PEERS[name]
    with _transfers(settings[grade], faults, seeds) as by_setting:
        transfers = [transfer for group in by_setting for transfer in group]
        for transfer in transfers:
            start(transfer)

        def result() -> tuple[float, str]:
            return max((median(t.share for t in group), group[0].setting) for group in by_setting)

        # Once most of one setting's transfers are done, the others have a second to beat it.
        end = time.monotonic() + PATIENCE
        while time.monotonic() < end:
            time.sleep(0.02)
            for transfer in transfers:
                transfer.poll()
            if starts := [transfer.began for transfer in transfers if transfer.began]:
                decided = any(sum(t.share > 0 for t in g) > len(g) / 2 for g in by_setting)
                end = max(starts) + (IDEAL_S / result()[0] + 1 if decided else GIVE_UP_S)
        if not starts:
            raise BenchError(f"{name} did not start")
    share, setting = result()
    print(f"      {name} with {faults}: {spell(share)} ({setting or 'plain'})", file=sys.stderr)
    return share


@contextmanager
def _transfers(
    settings: list[str], faults: dict[str, float], seeds: Sequence[int]
) -> Iterator[list[list[Transfer]]]:
    """For each setting and seed, a call in one emulator. Each line draws its own noise."""
    numbers = [str(1000 + place) for place in range(2 * len(settings) * len(seeds))]
    pairs = zip(numbers[::2], numbers[1::2], strict=True)
    with scratch_lab() as lab, ExitStack() as stack:
        modems = lab.emulate(*numbers, "--baud", BAUD, "--seed", seeds[0])[0].parent

        def call(setting: str, seed: int) -> Transfer:
            caller, callee = next(pairs)
            ports = [modems / caller, modems / callee]
            near, far = descriptors = [os.open(port, os.O_RDWR | os.O_NOCTTY) for port in ports]
            for descriptor in descriptors:
                stack.callback(os.close, descriptor)
            # The programs may change the port's speed, which a modem with &D2 takes for a hang-up.
            for port, command in ((near, b"AT&D0\r"), (far, b"AT&D0S0=1\r")):
                os.write(port, command)
                expect(port, b"OK\r\n")
            os.write(near, f"ATD{callee}\r".encode())
            transfer = Transfer(lab, ports, descriptors, lab.folder / caller, setting)
            transfer.inbox.mkdir(parents=True)
            transfer.source.write_text(random_text(seed, SIZE))
            return transfer

        by_setting = [[call(setting, seed) for seed in seeds] for setting in settings]
        for transfer in (transfer for group in by_setting for transfer in group):
            for descriptor in transfer.descriptors:
                expect(descriptor, b"CONNECT %d\r\n" % BAUD)
            lab.control("line.faults", number=transfer.ports[0].name, **faults)
        yield by_setting
