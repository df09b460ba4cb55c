"""What teled costs in processor time and memory. The figures come from Linux's /proc."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, check_output

from benchmarks import emulator
from benchmarks.rig import (
    GAME,
    UNPACED,
    BenchError,
    Call,
    Row,
    call,
    cpu_seconds,
    game_moves,
    megabytes,
    scratch_lab,
    side_by_side,
)
from teled.games import catalog
from tests.daemon.replay.taping import long_call
from tests.support.processes import TELED

QUIET_S = 20  # two keepalives
GAMES = 300  # enough to fill the hall's cache of finished games
SHORTEST_GAME = ("K10", "A1", "L10", "A3", "M10", "A5", "N10", "A7", "O10")
FLAT_MB = 2  # growth that the allocator alone explains
REPLAY_MOVES = 1000  # in the smaller recording


def quiet_call(seeds: Sequence[int]) -> Iterator[Row]:
    def rest(rig: Call) -> tuple[float, float]:
        rig.play(SHORTEST_GAME[:4])
        time.sleep(1)
        before = cpu_seconds(rig.home.process.pid)
        time.sleep(QUIET_S)
        return (cpu_seconds(rig.home.process.pid) - before) / QUIET_S, megabytes(
            rig.home.process.pid
        )

    runs = side_by_side((call(2400, seed) for seed in seeds), rest)
    cpu, memory = (median(column) for column in zip(*runs, strict=True))
    result = f"{cpu:.2%} of a core, {memory:.1f} MB"
    yield Row("A daemon in a quiet call", result, "0.5%, 55 MB", cpu <= 0.005 and memory <= 55)


def many_games(seeds: Sequence[int]) -> Iterator[Row]:
    with call(UNPACED, seeds[0]) as rig:
        sizes = []
        for _ in range(2):
            for _ in range(GAMES):
                rig.play(SHORTEST_GAME)
            sizes.append(megabytes(rig.home.process.pid))
    name, (few, many) = f"Its memory after {GAMES} and {2 * GAMES} games", sizes
    yield Row(name, f"{few:.1f} MB, {many:.1f} MB", "flat", many <= few + FLAT_MB)


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds that a `teled` command takes, and the most megabytes that it holds."""
    began, peak = time.monotonic(), 0.0
    with scratch_lab() as lab:
        child = lab.spawn([*TELED, *arguments], stdout=DEVNULL, stderr=DEVNULL)
        while child.poll() is None:
            with suppress(ProcessLookupError):
                peak = megabytes(child.pid, "VmHWM") or peak
            time.sleep(0.005)
        if child.returncode:
            raise BenchError(f"teled {arguments[0]} exited with status {child.returncode}")
        return time.monotonic() - began, peak


def status_command(seeds: Sequence[int]) -> Iterator[Row]:
    with call(UNPACED, seeds[0]) as rig:
        taken = median(
            run_command("status", "--socket", rig.home.client.path)[0] for _ in range(15)
        )
    yield Row("`teled status`, start to exit", f"{taken * 1000:.0f} ms", "200 ms", taken <= 0.2)


def emulator_pacing(_seeds: Sequence[int]) -> Iterator[Row]:
    error = max(abs(emulator.pacing(baud).error) for baud in emulator.SPEEDS)
    name = f"Emulator pacing, {emulator.SPEEDS[0]} to {emulator.SPEEDS[-1]} baud"
    yield Row(name, f"within {error:.2%}", "1%", error <= 0.01)
    load = emulator.load(calls=50, baud=2400)
    yield Row(
        "50 calls at 2400 baud in one emulator",
        f"within {abs(load.error):.2%}, {load.cpu:.0%} of a core",
        "1%, one core",
        abs(load.error) <= 0.01,
    )


def idle_emulator(_seeds: Sequence[int]) -> Iterator[Row]:
    cpu = emulator.idle()
    yield Row("An emulator with nothing to do", f"{cpu:.2%} of a core", "0.2%", cpu <= 0.002)


def rules(seeds: Sequence[int]) -> Iterator[Row]:
    game = catalog.load(GAME)
    games = [[game.parse(move) for move in game_moves(seed)] for seed in range(50)] * 100

    def rate() -> float:
        began = time.monotonic()
        for moves in games:
            board = game.board()
            for move in moves:
                board.push(move)
            if board.outcome is None:
                raise BenchError("a game did not end")
        return sum(map(len, games)) / (time.monotonic() - began)

    speed = median(rate() for _ in seeds)
    name = "Pente rules, with the win test"
    yield Row(name, f"{round(speed, -3):,.0f} moves/s", "150,000", speed >= 150_000)


def replay(seeds: Sequence[int]) -> Iterator[Row]:
    def count_moves(recording: Path) -> int:
        report = check_output([*TELED, "replay", "--json", recording], stderr=DEVNULL)
        return int(json.loads(report)["moves"])

    with tempfile.TemporaryDirectory(prefix="teled-") as folder:
        sizes = (1, REPLAY_MOVES, 10 * REPLAY_MOVES)
        recordings = [long_call(Path(folder, str(size)), GAME, size) for size in sizes]
        _, small, large = map(count_moves, recordings)
        # The sizes take turns, so that a machine whose speed drifts treats them alike.
        rounds = [[run_command("replay", each) for each in recordings] for _ in seeds]
    times = [[taken for taken, _ in runs] for runs in zip(*rounds, strict=True)]
    peaks = [median(peak for _, peak in runs) for runs in zip(*rounds, strict=True)]

    speed = large / median(times[-1])
    name = f"`teled replay` of a call of {large:,} moves, start to exit"
    yield Row(name, f"{round(speed, -1):,.0f} moves/s", "3,000", speed >= 3000)
    start_up, small_time, large_time = map(median, times)
    growth = (large_time - start_up) / large / ((small_time - start_up) / small)
    _, small_peak, large_peak = peaks
    yield Row(
        "The same beside a call a tenth as long",
        f"{growth:.2f} times the time a move; {large_peak:.1f} MB against {small_peak:.1f} MB",
        "linear, flat",
        growth <= 1.25 and large_peak <= small_peak + FLAT_MB,
    )
