"""What can be measured exactly: real stations and emulated modems, on virtual time."""

from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.rig import GAME, Row
from teled.daemon.api import methods
from teled.games import catalog
from tests.daemon.replay.taping import play
from tests.daemon.seats.guest import figures
from tests.simulation.world import World

SEEDS_EACH = 5  # virtual time is cheap, so each seed of the run stands for so many


def _worlds(seeds: Sequence[int], baud: int) -> Iterator[World]:
    for seed in range(len(seeds) * SEEDS_EACH):
        world = World(seed, baud=baud, fast=True, tick=0.01)
        world.add("Home")
        world.add("Away")
        world.reach("idle")
        yield world


def _connect(world: World) -> float:
    """The seconds from the first modem's CONNECT until both ends are ready."""
    home, away = world.hosts
    home.send(methods.Dial(away.number))
    world.wait(lambda: home.port.dcd or away.port.dcd)
    began = world.now
    world.reach("connected")
    return float(world.now - began)


def _timing(name: str, times: list[float], target: float, beside: str = "") -> Row:
    result = f"median {median(times):.2f} s, worst {max(times):.2f} s"
    return Row(name, result, f"{target:g} s", median(times) <= target, beside)


def opening(seeds: Sequence[int]) -> Iterator[Row]:
    first, again, starts = [], [], []
    for world in _worlds(seeds, 300):
        home, _ = world.hosts
        first.append(_connect(world))
        home.do(methods.HangUp())
        world.reach("idle")
        again.append(_connect(world))
        world.run(2)
        began = world.now
        home.do(methods.StartGame(GAME))
        starts.append(world.now - began)
    name = "CONNECT to ready at 300 baud, for two stations that have met"
    yield _timing(name, again, 5.5, f"at their first meeting: {median(first):.2f} s")
    yield _timing("Starting a game at 300 baud", starts, 1.5)

    times = []
    for world in _worlds(seeds, 2400):
        world.set_faults(ber=1e-2)
        times.append(_connect(world))
        play(world, GAME, catalog.load(GAME).player(1, world.seed))  # raises if it cannot finish
    row = _timing("CONNECT to ready at 2400 baud, bit error rate 1e-2", times, 20)
    yield Row(row.measure, f"{row.result}; then a whole game", row.target, max(times) <= 20)


def guest_screen(_seeds: Sequence[int]) -> Iterator[Row]:
    """Each figure is the worst over the three character sets."""
    runs = [figures.measure(charset) for charset in ("utf-8", "cp437", "ascii")]
    first = max(run.first_screen_s for run in runs)
    resumed = max(run.resumed_screen_s for run in runs)
    result = f"{first:.1f} s; with a game on the board {resumed:.1f} s"
    yield Row("A guest's first full screen, 2400 baud", result, "10 s", max(first, resumed) <= 10)
    for name, sizes, target in (
        ("A Pente move on a guest's screen", [run.move_bytes for run in runs], 150),
        ("The echo of a guest's typed character", [run.echo_bytes for run in runs], 8),
    ):
        middle, worst = max(map(median, sizes)), max(map(max, sizes))
        yield Row(
            name, f"median {middle:g}, worst {worst} bytes", f"{target} bytes", worst <= target
        )
