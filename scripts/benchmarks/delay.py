"""How long a move or a keystroke takes from one player's client to the other's."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.rig import (
    UNPACED,
    BenchError,
    Call,
    Row,
    call,
    game_moves,
    random_text,
    side_by_side,
)
from teled.daemon.api.schema import ChatText
from teled.daemon.client import BlockingClient
from tests.support.processes import Daemon

KEYS_PER_SECOND = 5
TYPING_S = 20


def move(seeds: Sequence[int]) -> Iterator[Row]:
    def game(rig: Call) -> float:
        return median(rig.play(game_moves(rig.seed)[:30]))

    delay = median(side_by_side((call(300, seed) for seed in seeds), game))
    yield Row(
        "A Pente move, client to client, 300 baud",
        f"median {delay * 1000:.0f} ms",
        "400 ms",
        delay <= 0.4,
        "two bare bytes: 67 ms",
    )


def own_share(seeds: Sequence[int]) -> Iterator[Row]:
    medians = []
    for seed in seeds:
        with call(UNPACED, seed) as rig:
            medians.append(median(each for n in range(5) for each in rig.play(game_moves(n))))
    delay = median(medians)
    yield Row(
        "The same on an unpaced line: both daemons, their stores and the emulator",
        f"median {delay * 1000:.1f} ms",
        "10 ms",
        delay <= 0.010,
        f"one fsync: {_fsync_time() * 1000:.2f} ms",
    )


def _fsync_time() -> float:
    times = []
    with tempfile.TemporaryFile(buffering=0) as file:
        for _ in range(50):
            file.write(bytes(100))
            began = time.monotonic()
            os.fsync(file.fileno())
            times.append(time.monotonic() - began)
    return median(times)


def typing(seeds: Sequence[int]) -> Iterator[Row]:
    def figures(runs: list[list[float]]) -> tuple[float, float, str]:
        middle = median(median(run) for run in runs)
        p99 = median(statistics.quantiles(run, n=100)[-1] for run in runs)
        return middle, p99, f"median {middle:.2f} s, p99 {p99:.2f} s"

    lines = ((300, 0), (2400, 0), (2400, 1e-3))
    runs = side_by_side(
        (call(baud, seed, ber) for baud, ber in lines for seed in seeds), _both_type
    )
    middle, p99, result = figures(runs[: len(seeds)])
    met = middle <= 0.75
    name = f"Both sides typing {KEYS_PER_SECOND} characters a second, 300 baud"
    yield Row(name, result, "median 0.75 s", met, "one bare byte: 33 ms")
    middle, _, result = figures(runs[len(seeds) : -len(seeds)])
    yield Row("The same at 2400 baud", result, "median 0.1 s", middle <= 0.1)
    _, p99, result = figures(runs[-len(seeds) :])
    yield Row("The same with a bit error rate of 1e-3", result, "p99 0.6 s", p99 <= 0.6)


def _both_type(rig: Call) -> list[float]:
    rng = random.Random(rig.seed)
    with ThreadPoolExecutor(4) as threads:
        directions = []
        for typist, reader in ((rig.home, rig.away), (rig.away, rig.home)):
            text = random_text(rng.random(), KEYS_PER_SECOND * TYPING_S)
            start = time.monotonic() + rng.random()
            typed = threads.submit(_type, typist, text, start)
            directions.append((typed, threads.submit(_read, reader, text)))
        return [
            after - before
            for typed, shown in directions
            for before, after in zip(typed.result(), shown.result(), strict=True)
        ]


def _type(daemon: Daemon, text: str, start: float) -> list[float]:
    times = []
    with BlockingClient(daemon.client.path) as keyboard:
        for count, key in enumerate(text):
            time.sleep(max(0, start + count / KEYS_PER_SECOND - time.monotonic()))
            times.append(time.monotonic())
            keyboard.say(key)
    return times


def _read(daemon: Daemon, expected: str) -> list[float]:
    text = ""
    times: list[float] = []
    while len(text) < len(expected):
        text += daemon.event(ChatText, lambda event: event.side == "away").text
        times += [time.monotonic()] * (len(text) - len(times))
    if text != expected:
        raise BenchError("the chat did not arrive as typed")
    return times


def move_during_paste(seeds: Sequence[int]) -> Iterator[Row]:
    runs = side_by_side((call(9600, seed) for seed in seeds), _overtake)
    middle, worst = median(map(median, runs)), max(map(max, runs))
    result = f"median {middle:.2f} s, worst {worst:.2f} s"
    yield Row("A move during a long paste, 9600 baud", result, "worst 0.5 s", worst <= 0.5)


def _overtake(rig: Call) -> list[float]:
    """The delays of the moves of the side that pastes."""
    rng = random.Random(rig.seed)
    rig.start_game()
    rig.home.client.say(random_text(rig.seed, 30_000))  # half a minute's worth
    delays = []
    for ply, each in enumerate(game_moves(rig.seed)[:19]):
        time.sleep(0 if ply % 2 else rng.uniform(0.5, 2))
        delays.append(rig.move(ply, each))
    return delays[::2]
