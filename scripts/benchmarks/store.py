"""Whether a daemon stays quick with a large store."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from benchmarks.callers import LineGuest
from benchmarks.cost import SHORTEST_GAME, run_command
from benchmarks.rig import GAME, BenchError, Row, free_port, scratch_lab
from teled.daemon.hall import passwords
from teled.daemon.store.folder import holding
from teled.daemon.store.users import User
from teled.daemon.table import state as states
from teled.daemon.table.facts import Fact, Opening, Player, Terms
from teled.daemon.table.table import Table
from tests.support.processes import Daemon

GAMES, USERS = 100_000, 10_000
PASSWORD = "open sesame"
TRIES = 15
QUICK_S = 0.05


def _fill(folder: Path, games: int, users: int) -> None:
    """Rated games between guests who are chosen at random. They all ended today."""
    hashed, rng = passwords.hashed(PASSWORD, bytes(passwords.SALT_BYTES)), random.Random(0)
    players = [Player(rng.randbytes(12).hex(), f"Guest{n}", True) for n in range(users)]
    terms = Terms(GAME, 1, {}, "", rated=True)
    facts = tuple(Fact("move", ply % 2, move) for ply, move in enumerate(SHORTEST_GAME))
    played = states.load(Opening("", terms, (Player("", ""), Player("", "")), ""), facts)
    with holding(folder) as store, store.transaction():
        for player in players:
            store.users.save(User(player.id, "guest", player.name, hashed))
        for _ in range(games):
            first, second = rng.sample(players, 2)
            opening = Opening(
                rng.randbytes(8).hex(), terms, (first, second), "1987-01-01T00:00:00Z"
            )
            state = replace(played, opening=opening, check=states.check_after(opening, facts))
            store.scores.count(store.games.add(Table(agreed=state, state=state)), time.time())


def _timed(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def _restart(daemon: Daemon) -> float:
    daemon.stop()
    return _timed(lambda: (daemon.start(), daemon.reach("listening")))


async def _visit(port: int, number: int) -> tuple[float, float]:
    """The seconds from the password to the first prompt, and for the scores."""
    guest = await LineGuest.dial(port, number)
    await guest.ask(f"\r{guest.name}", b"Password: ")
    times = await guest.ask(PASSWORD, b"> "), await guest.ask("scores", rb"(?s)Guest.*\n> ")
    await guest.ask("bye", b"Goodbye")
    guest.transport.close()
    return times


def _page(daemon: Daemon, offset: int) -> None:
    page = daemon.client.request("games.list", {"offset": offset, "limit": 100})
    if [game["ply"] for game in page] != [len(SHORTEST_GAME)] * 100:
        raise BenchError("a page did not hold 100 whole games")


def _quick(name: str, times: Sequence[float], beside: str = "") -> Row:
    result = f"median {median(times) * 1000:.1f} ms, worst {max(times) * 1000:.1f} ms"
    return Row(name, result, "50 ms", median(times) <= QUICK_S, beside)


def large_store(seeds: Sequence[int]) -> Iterator[Row]:
    with ExitStack() as stack:
        lab, port = stack.enter_context(scratch_lab()), free_port()
        _fill(lab.folder / "full.state", GAMES, USERS)
        _fill(lab.folder / "tenth.state", GAMES // 10, USERS // 10)
        full = lab.daemon("full", f"listen://127.0.0.1:{port}", "--guests")
        empty = lab.daemon("empty", f"listen://127.0.0.1:{free_port()}", "--guests")
        full.reach("listening")
        empty.reach("listening")
        # The two take turns, so that a machine whose speed drifts treats them alike.
        starts = [(_restart(full), _restart(empty)) for _ in seeds]
        large, small = map(median, zip(*starts, strict=True))
        name = f"Start to ready, with {GAMES:,} games and {USERS:,} users"
        yield Row(name, f"{large:.2f} s", "1 s more", large <= small + 1, f"empty: {small:.2f} s")

        visits = [asyncio.run(_visit(port, number)) for number in range(TRIES)]
        logins, scores = zip(*visits, strict=True)
        salt = bytes(passwords.SALT_BYTES)
        hashing = median(_timed(lambda: passwords.hashed(PASSWORD, salt)) for _ in range(TRIES))
        yield _quick("A login", logins, f"its password hash: {hashing * 1000:.1f} ms")
        yield _quick("The scores", scores)
        offsets = range(0, GAMES - 100, GAMES // TRIES)
        yield _quick("A page of 100 games", [_timed(lambda n=n: _page(full, n)) for n in offsets])

        few, many = (
            run_command("export", "--all", "--state-dir", lab.folder / each)[0]
            for each in ("tenth.state", "full.state")
        )
        name = f"Exporting {GAMES // 10:,} and {GAMES:,} games"
        yield Row(name, f"{few:.1f} s, {many:.1f} s", "12 times as long", many <= 12 * few)
