"""What the measurements run on: an emulator and two daemons, as processes in a scratch folder."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from teled.daemon.api.schema import GameMoved, GameStarted
from teled.daemon.client import BlockingClient, Disconnected
from teled.games import catalog

T = TypeVar("T")
R = TypeVar("R")

TELED = (sys.executable, "-m", "teled.daemon.cli")
NUMBERS = ("5550001", "5550002")
GAME = "pente"
PATIENCE_S = 60
UNPACED = 0  # in place of a speed

_running: set[subprocess.Popen[bytes]] = set()


class BenchError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str
    met: bool
    beside: str = ""


@contextmanager
def process(*command: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A child that does not outlive the block."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen([str(word) for word in command], **options) as child:
        _running.add(child)
        try:
            yield child
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
            child.kill()
            _running.discard(child)


def stop_everything() -> None:
    for child in list(_running):
        child.kill()


def eventually(condition: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise BenchError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(0.05)
    return value


@dataclass(frozen=True)
class Line:
    """Two emulated modems, in a folder that is free for other files."""

    folder: Path
    seed: int

    @property
    def ports(self) -> list[Path]:
        return [self.folder / number for number in NUMBERS]

    def set_noise(self, ber: float) -> None:
        with BlockingClient(self.folder / "control.sock") as control:
            control.request("line.noise", {"number": NUMBERS[0], "ber": ber})


@contextmanager
def line(baud: int, seed: int) -> Iterator[Line]:
    flags = ["--fast", "--seed", seed, "--baud", baud or 115200, *([] if baud else ["--unpaced"])]
    with (
        tempfile.TemporaryDirectory(prefix="teled-") as folder,
        process(*TELED, "emulate", folder, *flags, stdout=subprocess.PIPE) as emulator,
    ):
        if not (emulator.stdout and emulator.stdout.readline().startswith(b"ready")):
            raise BenchError("the emulator did not start")
        yield Line(Path(folder), seed)


@dataclass(frozen=True)
class Daemon:
    pid: int
    client: BlockingClient

    def next(self, kind: type[T], condition: Callable[[T], bool] = lambda event: True) -> T:
        events = self.client.events(PATIENCE_S)
        return next(event for event in events if isinstance(event, kind) and condition(event))

    def reach(self, state: str) -> None:
        eventually(lambda: self.client.status().state == state, f"a daemon to be {state}")


@dataclass(frozen=True)
class Call:
    line: Line
    home: Daemon
    away: Daemon

    def start_game(self) -> None:
        self.home.client.start(GAME)
        self.away.next(GameStarted)

    def move(self, ply: int, move: str) -> float:
        """The seconds from `game.move` to the event at the opponent's client."""
        mover, other = (self.away, self.home) if ply % 2 else (self.home, self.away)
        began = time.monotonic()
        mover.client.move(move)
        other.next(GameMoved, lambda event: event.game.ply == ply + 1)
        return time.monotonic() - began

    def play(self, moves: Iterable[str]) -> list[float]:
        self.start_game()
        return [self.move(ply, move) for ply, move in enumerate(moves)]


@contextmanager
def _daemon(folder: Path, port: Path, *flags: object) -> Iterator[Daemon]:
    # The user's own configuration must not change what is measured.
    env = {name: value for name, value in os.environ.items() if not name.startswith("TELED_")}
    env["XDG_CONFIG_HOME"] = str(folder)
    socket, log = folder / "socket", folder / "log"
    folder.mkdir()
    places = ("--port", port, "--socket", socket, "--state-dir", folder / "state")

    def connect() -> BlockingClient | None:
        if child.poll() is not None:
            raise BenchError(f"a daemon stopped: {log.read_text().strip()}")
        with suppress(Disconnected):
            return BlockingClient(socket)
        return None

    with (
        log.open("wb") as errors,
        process(*TELED, *places, *flags, env=env, stderr=errors) as child,
        eventually(connect, "a daemon's socket") as client,
    ):
        daemon = Daemon(child.pid, client)
        daemon.reach("idle")
        yield daemon


@contextmanager
def call(baud: int, seed: int, ber: float = 0) -> Iterator[Call]:
    """Two connected daemons. The noise starts once they have greeted, as it does for the peers."""
    speed = ("--baud", baud or 115200)
    with (
        line(baud, seed) as modems,
        _daemon(modems.folder / "home", modems.ports[0], *speed) as home,
        _daemon(modems.folder / "away", modems.ports[1], *speed, "--auto-answer") as away,
    ):
        home.client.dial(NUMBERS[1])
        away.reach("connected")
        modems.set_noise(ber)
        home.client.subscribe()
        away.client.subscribe()
        yield Call(modems, home, away)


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
