"""How much of the line a long paste gets, beside lrzsz and C-Kermit sending the same text."""

import base64
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import rig
from benchmarks.emulator import expect
from benchmarks.rig import BenchError, Call, Row, side_by_side
from teled.daemon.api.schema import ChatText
from tests.support.processes import AWAY, HOME, PATIENCE, Lab

BAUD = 9600
SIZE = 8000  # characters
IDEAL_S = SIZE * 10 / BAUD
GIVE_UP_S = 60
TARGETS = {0: 0.92, 1e-4: 0.80, 1e-3: 0.45}  # by bit error rate


@dataclass(frozen=True)
class Transfer:
    """Two modems in a call, with their ports open, and a file to send."""

    lab: Lab
    ports: tuple[Path, Path]
    descriptors: list[int]
    source: Path
    inbox: Path
    setting: str


# Starts a receiver, then a sender, and returns at the moment that the sender begins.
Program = Callable[[Transfer], None]


def _zmodem(transfer: Transfer) -> None:
    near, far = (
        {"stdin": each, "stdout": each, "stderr": subprocess.DEVNULL}
        for each in transfer.descriptors
    )
    sender, _, receiver = transfer.setting.partition("; rz ")
    transfer.lab.spawn(["rz", "-bq", *receiver.split()], cwd=transfer.inbox, **far)
    time.sleep(1)
    transfer.lab.spawn(["sz", "-bq", *sender.split(), transfer.source], **near)


def _kermit(transfer: Transfer) -> None:
    def kermit(port: Path, *last: str) -> None:
        script = transfer.inbox.parent / f"{port.name}.ksc"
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

    began = transfer.inbox.parent / "began"
    send = ("pause 3", f"touch {began}", f"send {transfer.source}")
    kermit(transfer.ports[1], "receive")
    kermit(transfer.ports[0], *send)
    if not _wait_for(began.exists, PATIENCE):
        raise BenchError("C-Kermit did not start")


def _subpackets(*settings: tuple[int, int]) -> list[str]:
    # A second is the shortest timeout that rz takes. Giving it to sz as well does harm.
    return [f"-L {size} -w {window}; rz -t 10" for size, window in settings]


def _packets(*settings: tuple[int, int]) -> list[str]:
    return [f"window {window}, receive packet-length {size}" for window, size in settings]


# Each program's command, and the settings to try at each bit error rate.
PEERS: dict[str, tuple[str, Program, dict[float, list[str]]]] = {
    "ZMODEM": (
        "sz",
        _zmodem,
        {
            0: ["", "-8"],
            1e-4: _subpackets((128, 512), (256, 1024), (256, 512)),
            1e-3: _subpackets((128, 512), (64, 256), (32, 256)),
        },
    ),
    "Kermit": (
        "kermit",
        _kermit,
        {
            0: [*_packets((8, 500), (8, 900)), "streaming on, reliable on"],
            1e-4: _packets((8, 90), (16, 90), (8, 150)),
            1e-3: _packets((8, 40), (16, 40), (8, 60)),
        },
    ),
}


def random_text(seed: float, size: int) -> str:
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()[:size]


def paste(seeds: Sequence[int]) -> Iterator[Row]:
    for ber, target in TARGETS.items():
        share = median(side_by_side((rig.call(BAUD, seed, ber) for seed in seeds), _paste))
        name = (
            f"The same at a bit error rate of {ber:.0e}".replace("e-0", "e-")
            if ber
            else f"{SIZE:,} characters of base64 as chat, as a share of {BAUD} baud"
        )
        peers = ", ".join(f"{peer} {_best(peer, ber, seeds)}" for peer in PEERS)
        yield Row(name, f"{share:.3f}", f"{target:.2f}", share >= target, peers)


def _paste(call: Call) -> float:
    text, received = random_text(call.seed, SIZE), ""
    began = time.monotonic()
    call.home.client.say(text)
    while len(received) < SIZE:
        received += call.away.event(ChatText).text
    if received != text:
        raise BenchError("the paste did not arrive as typed")
    return IDEAL_S / (time.monotonic() - began)


def _best(peer: str, ber: float, seeds: Sequence[int]) -> str:
    command, program, settings = PEERS[peer]
    if not shutil.which(command):
        return "not installed"
    transfers = (_transfer(seed, ber, setting) for setting in settings[ber] for seed in seeds)
    shares = side_by_side(transfers, lambda transfer: _send(program, transfer))
    medians = [median(shares[at : at + len(seeds)]) for at in range(0, len(shares), len(seeds))]
    for setting, share in zip(settings[ber], medians, strict=True):
        print(f"      {peer} {setting or 'plain'}: {_spell(share)}", file=sys.stderr)
    return _spell(max(medians))


def _spell(share: float) -> str:
    return f"{share:.3f}" if share else f"under {IDEAL_S / GIVE_UP_S:.2f}"


def _send(program: Program, transfer: Transfer) -> float:
    """The share of the line, timed until the receiver has the file; 0 if it never does."""
    copy = transfer.inbox / transfer.source.name
    text = transfer.source.read_bytes()

    def arrived() -> bool:
        try:
            return copy.stat().st_size == SIZE and copy.read_bytes() == text
        except FileNotFoundError:
            return False

    program(transfer)
    began = time.monotonic()
    return IDEAL_S / (time.monotonic() - began) if _wait_for(arrived, GIVE_UP_S) else 0.0


def _wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if condition():
            return True
        time.sleep(0.01)
    return False


@contextmanager
def _transfer(seed: int, ber: float, setting: str) -> Iterator[Transfer]:
    with rig.scratch_lab() as lab, ExitStack() as stack:
        ports = rig.emulate(lab, BAUD, seed)
        near, far = descriptors = [os.open(port, os.O_RDWR | os.O_NOCTTY) for port in ports]
        for descriptor in descriptors:
            stack.callback(os.close, descriptor)
        # The programs may change the port's speed, which a modem with &D2 takes for a hang-up.
        _command(near, "AT&D0", "OK")
        _command(far, "AT&D0S0=1", "OK")
        _command(near, f"ATD{AWAY}", f"CONNECT {BAUD}")
        _command(far, "", f"CONNECT {BAUD}")
        lab.control("line.noise", number=HOME, ber=ber)
        source, inbox = lab.folder / "text", lab.folder / "inbox"
        source.write_text(random_text(seed, SIZE))
        inbox.mkdir()
        yield Transfer(lab, ports, descriptors, source, inbox, setting)


def _command(port: int, command: str, result: str) -> None:
    if command:
        os.write(port, f"{command}\r".encode())
    expect(port, f"{result}\r\n".encode())
