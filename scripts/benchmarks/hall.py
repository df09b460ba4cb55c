"""How a hall that is held to one core serves many callers. The callers run on another core."""

import asyncio
import gc
import os
import random
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from statistics import median, quantiles
from typing import TypeVar

from benchmarks.callers import Caller, LineGuest, ScreenGuest, StationCaller
from benchmarks.rig import (
    GAME,
    NETWORK_BAUD,
    BenchError,
    Row,
    cpu_seconds,
    free_port,
    megabytes,
    scratch_lab,
)
from teled.daemon.system import allow_open_files
from teled.games import catalog
from teled.wire.link.timers import NETWORK_KEEPALIVE_S

C = TypeVar("C", bound=Caller)
T = TypeVar("T")

PLAY_S = 15
P99_S, TIMES_ALONE, MOST_MB = 0.2, 5, 200  # the targets
AT_ONCE = 50  # callers who are signing in, or pairs who are starting a game
CROWDS = (800, 1200, 1600, 2000, 2400, 3200, 4000)  # of guests, tried until a target is missed
DIFFERENT_GAMES = 20
PASTE_BYTES = 1_000_000


@dataclass(frozen=True)
class Load:
    delays: list[float]
    cpu: float  # the server's share of its core
    megabytes: float

    @property
    def median(self) -> float:
        return median(self.delays)

    @property
    def p99(self) -> float:
        return quantiles(self.delays, n=100, method="inclusive")[-1]

    def __str__(self) -> str:
        times = f"median {self.median * 1000:.1f} ms, p99 {self.p99 * 1000:.1f} ms"
        return f"{times}; {self.cpu:.0%} of the core, {self.megabytes:.0f} MB"


@dataclass
class Server:
    pid: int
    port: int
    callers: list[Caller] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=count)

    async def caller(self, kind: type[C]) -> C:
        self.callers.append(caller := await kind.dial(self.port, next(self.numbers)))
        return caller

    async def admit(self, kind: type[C], number: int) -> list[C]:
        async def one() -> C:
            await (caller := await self.caller(kind)).sign_in()
            return caller

        return await _in_batches([one] * number)

    async def pairs(self, kind: type[C], number: int) -> list[tuple[C, C]]:
        """So many games, ready for their first moves."""

        async def one() -> tuple[C, C]:
            first, second = await self.admit(kind, 2)
            await first.start_game(second)
            return first, second

        return await _in_batches([one] * number)

    async def measure(self, work: Iterable[Awaitable[list[float]]]) -> Load:
        await asyncio.sleep(1)  # for the last of the logins' work
        gc.disable()  # or the callers' own pauses would count
        try:
            cpu, began = cpu_seconds(self.pid), time.monotonic()
            delays = [delay for each in await asyncio.gather(*work) for delay in each]
        finally:
            gc.enable()
        share = (cpu_seconds(self.pid) - cpu) / (time.monotonic() - began)
        return Load(delays, share, megabytes(self.pid))


async def _in_batches(starts: list[Callable[[], Awaitable[T]]]) -> list[T]:
    results: list[T] = []
    for first in range(0, len(starts), AT_ONCE):
        results += await asyncio.gather(*(start() for start in starts[first : first + AT_ONCE]))
    return results


@contextmanager
def _on_core(choose: Callable[[set[int]], int]) -> Iterator[None]:
    """Hold this thread, and the processes that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {choose(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _serving(scene: Callable[[Server], Awaitable[T]], *, is_relay: bool = False) -> T:
    """Run a scene against a new daemon, or a new relay."""

    async def run(server: Server) -> T:
        try:
            return await scene(server)
        finally:
            for caller in server.callers:
                caller.transport.abort()
            await asyncio.sleep(0)

    allow_open_files(2 * CROWDS[-1])
    with scratch_lab() as lab:
        port = free_port()
        with _on_core(max):
            if is_relay:
                command = [sys.executable, "-m", "benchmarks.relay", port, lab.folder / "log"]
                process = lab.spawn(command, stdout=subprocess.PIPE)
                process.stdout.readline()
            else:
                flags = "--guests", "--baud", NETWORK_BAUD, "--max-callers", CROWDS[-1]
                daemon = lab.daemon("hall", f"listen://127.0.0.1:{port}", *flags)
                daemon.reach("listening")
                daemon.close()
                process = daemon.process
        with _on_core(min):
            return asyncio.run(run(Server(process.pid, port)))


@cache
def _moves(seed: int, plies: int) -> list[str]:
    """Random legal moves, which leave the game unfinished."""
    rules, rng = catalog.load(GAME), random.Random(seed)
    board, moves = rules.board(), []
    for _ in range(plies):
        board.push(move := rng.choice(list(board.legal_moves())))
        moves.append(rules.format(move))
    return moves


async def _play(
    players: Sequence[Caller], seed: int, watchers: Sequence[Caller] = (), rate: int = 1
) -> list[float]:
    """Each move comes at a random moment of its second. Gives the delays to all who see it."""
    rng, start, delays = random.Random(seed), time.monotonic(), []
    for ply, move in enumerate(_moves(seed % DIFFERENT_GAMES, rate * PLAY_S)):
        await asyncio.sleep(start + (ply + rng.random()) / rate - time.monotonic())
        began = time.monotonic()
        players[ply % 2].move(move)
        seeing = (each.see(ply, move) for each in (players[1 - ply % 2], *watchers))
        delays += [seen - began for seen in await asyncio.gather(*seeing)]
    return delays


def _games(kind: type[Caller], callers: int) -> Load:
    async def scene(server: Server) -> Load:
        pairs = await server.pairs(kind, callers // 2)
        return await server.measure(_play(pair, seed) for seed, pair in enumerate(pairs))

    for seed in range(DIFFERENT_GAMES):
        _moves(seed, PLAY_S)
    return _serving(scene, is_relay=kind is Caller)


@cache
def _alone() -> Load:
    return _games(LineGuest, 2)


def _holds(load: Load) -> bool:
    is_quick = load.median <= TIMES_ALONE * _alone().median and load.p99 <= P99_S
    return is_quick and load.megabytes <= MOST_MB


def line_guests(_seeds: Sequence[int]) -> Iterator[Row]:
    yield Row("One game alone, in line mode", str(_alone()), "", True)
    load, relay = _games(LineGuest, 400), _games(Caller, 400)
    target = f"{TIMES_ALONE} times that median, p99 200 ms; {MOST_MB} MB"
    yield Row("400 guests in line mode", str(load), target, _holds(load), f"bare relay: {relay}")


def _row(name: str, load: Load) -> Row:
    return Row(name, str(load), "p99 200 ms", load.p99 <= P99_S)


def screen_guests(_seeds: Sequence[int]) -> Iterator[Row]:
    yield _row("200 guests on the full screen", _games(ScreenGuest, 200))


def stations(_seeds: Sequence[int]) -> Iterator[Row]:
    yield _row("200 sealed stations", _games(StationCaller, 200))


def watchers(_seeds: Sequence[int]) -> Iterator[Row]:
    async def scene(server: Server) -> Load:
        [pair] = await server.pairs(LineGuest, 1)
        for watcher in (crowd := await server.admit(LineGuest, 100)):
            await watcher.ask(f"watch {pair[0].name}", b"You are watching")
        return await server.measure([_play(pair, 0, crowd)])

    yield _row("100 watchers of one game", _serving(scene))


def idle_callers(_seeds: Sequence[int]) -> Iterator[Row]:
    def rest(kind: type[Caller]) -> Load:
        async def scene(server: Server) -> Load:
            await server.admit(kind, 500)
            return await server.measure([asyncio.sleep(NETWORK_KEEPALIVE_S, [])])

        return _serving(scene)

    for name, kind in (("guests", LineGuest), ("stations", StationCaller)):
        load = rest(kind)
        result = f"{load.cpu:.2%} of the core, {load.megabytes:.0f} MB"
        yield Row(f"500 idle {name}", result, "2%", load.cpu <= 0.02)


def ceiling(_seeds: Sequence[int]) -> Iterator[Row]:
    for callers in CROWDS:
        holds = _holds(load := _games(LineGuest, callers))
        verdict = f"the targets {'hold' if holds else 'fail'}"
        yield Row(f"{callers:,} guests in line mode", f"{load}: {verdict}", "", True)
        if not holds:
            return


# What one caller's slow work costs another. Each kind yields when it has done a round


async def _think(server: Server) -> AsyncIterator[None]:
    """Start game after game against the computer, in which it has to search for a move."""
    [guest] = await server.admit(LineGuest, 1)
    await guest.ask("level 3", b"\n> ")
    while True:
        await guest.ask("challenge Computer laser second", b"Computer plays")
        await guest.ask("resign", b"\n> ")
        yield


async def _hash(server: Server) -> AsyncIterator[None]:
    guest = await server.caller(LineGuest)
    await guest.ask(f"\r{guest.name}", b"Password: ")
    await guest.ask("secret\rsecret", b"> ")
    while True:
        await guest.ask("password", b"Old password: ")
        await guest.ask("secret\rsecret\rsecret", b"> ")
        yield


async def _paste(server: Server) -> AsyncIterator[None]:
    [guest] = await server.admit(LineGuest, 1)
    line = b"say " + b"All work and no play. " * 3 + b"\r"
    while True:
        guest.transport.write(line * (PASTE_BYTES // len(line)))
        await guest.expect(b"too much at once")
        await asyncio.sleep(2)
        yield


def _beside(work: Callable[[Server], AsyncIterator[None]], callers: int) -> tuple[Load, int]:
    """One quick game, and how many rounds of the work the other callers finished meanwhile."""
    rounds = 0

    async def keep_at_it(server: Server) -> None:
        nonlocal rounds
        async for _ in work(server):
            rounds += 1

    async def scene(server: Server) -> Load:
        [pair] = await server.pairs(LineGuest, 1)
        others = [asyncio.create_task(keep_at_it(server)) for _ in range(callers)]
        load = await server.measure([_play(pair, 0, rate=8)])
        if any(each.done() for each in others) or rounds < callers:
            raise BenchError("the other callers' work did not go on")
        return load

    return _serving(scene), rounds


def neighbours(_seeds: Sequence[int]) -> Iterator[Row]:
    for name, work, callers, unit in (
        ("4 callers keep level 3 thinking", _think, 4, "searches"),
        ("4 callers keep changing passwords", _hash, 4, "changes"),
        ("a caller keeps pasting 1 MB", _paste, 1, "pastes"),
    ):
        load, rounds = _beside(work, callers)
        worst = max(load.delays)
        result = f"median {load.median * 1000:.1f} ms, worst {worst * 1000:.1f} ms"
        yield Row(f"A move while {name}", result, "50 ms", worst <= 0.05, f"{rounds} {unit}")
