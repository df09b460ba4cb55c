"""What the measurements run on: an emulator and two daemons, as processes in a scratch folder."""

import base64
import random
import re
import socket
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar

from teled.daemon.api.schema import GameMoved, GameStarted
from teled.games import catalog
from tests.support.processes import AWAY, HOME, Daemon, Lab

T = TypeVar("T")
R = TypeVar("R")

GAME = "pente"
UNPACED = 0  # in place of a speed
NETWORK_BAUD = 115200  # as `teled host` and `teled join` set it

_open_labs: list[Lab] = []


class BenchError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str
    met: bool
    beside: str = ""
    ber: float | None = None  # for a point on the chart,
    shares: dict[str, float] = field(default_factory=dict)  # and each program's share there


def spell_rate(rate: float) -> str:
    return f"{rate:.0e}".replace("e-0", "e-")


def random_text(seed: float, size: int) -> str:
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()[:size]


def cpu_seconds(pid: int) -> float:
    """Of all the threads that the process has had."""
    return time.clock_gettime((~pid << 3) | 2)  # Linux's clock_getcpuclockid, which Python lacks


def megabytes(pid: int, field: str = "VmRSS") -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0  # a process that has ended has none


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def scratch_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="teled-") as path, closing(Lab(Path(path))) as lab:
        _open_labs.append(lab)
        yield lab


def stop_everything() -> None:
    for lab in _open_labs:
        lab.terminate()


@dataclass(frozen=True)
class Call:
    lab: Lab
    seed: int
    home: Daemon
    away: Daemon

    def dial(self) -> None:
        self.home.reach("idle")
        self.away.reach("idle")
        self.home.client.dial(AWAY)
        self.away.reach("connected")

    def redial(self) -> None:
        self.home.client.hangup()
        self.dial()
        time.sleep(0.2)  # for the last acknowledgement of the greeting

    def set_faults(self, faults: dict[str, float]) -> None:
        self.lab.control("line.faults", number=HOME, **faults)

    def start_game(self) -> None:
        self.home.client.start(GAME)
        self.away.event(GameStarted)

    def move(self, ply: int, move: str) -> float:
        """The seconds from `game.move` to the event at the opponent's client."""
        mover, other = (self.away, self.home) if ply % 2 else (self.home, self.away)
        began = time.monotonic()
        mover.client.move(move)
        other.event(GameMoved, lambda event: event.game.ply == ply + 1)
        return time.monotonic() - began

    def play(self, moves: Iterable[str]) -> list[float]:
        self.start_game()
        return [self.move(ply, move) for ply, move in enumerate(moves)]


@contextmanager
def call(baud: int, seed: int, ber: float = 0) -> Iterator[Call]:
    """Two connected daemons. The noise starts once they have greeted, as it does for the peers."""
    speed = ("--baud", baud or 115200)
    with scratch_lab() as lab:
        ports = lab.emulate("--seed", seed, *speed, *([] if baud else ["--unpaced"]))
        home = lab.daemon("home", ports[0], *speed)
        away = lab.daemon("away", ports[1], *speed, "--auto-answer", "--game-limit", 0)
        both = Call(lab, seed, home, away)
        both.dial()
        both.set_faults({"ber": ber})
        yield both


def side_by_side(rigs: Iterable[AbstractContextManager[T]], measure: Callable[[T], R]) -> list[R]:
    """Paced runs mostly sleep, so they can share the machine once all of them have started up."""
    waiting = list(rigs)
    with ExitStack() as stack, ThreadPoolExecutor(len(waiting)) as threads:
        ready = list(threads.map(stack.enter_context, waiting))
        time.sleep(1)  # for the last acknowledgements of the greetings
        return list(threads.map(measure, ready))


@cache
def game_moves(seed: int) -> tuple[str, ...]:
    """A whole game between two level 1 players."""
    rules, rng = catalog.load(GAME), random.Random(seed)
    board, moves = rules.board(), []
    players = [rules.player(1, rng.getrandbits(32)) for _ in range(2)]
    while board.outcome is None:
        move = players[board.ply % 2].choose(board)
        board.push(move)
        moves.append(rules.format(move))
    return tuple(moves)
