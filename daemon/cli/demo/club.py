"""A hall on the loopback, with computer players who have called it and play each other."""

import random
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import trio

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.service import config
from teled.daemon.service.daemon import Daemon, running
from teled.daemon.table.computer import choose_move
from teled.games import catalog

HOST = "127.0.0.1"
TABLES = (("Attic", "Garage"), ("Cellar", "Porch"), ("Shed", "Loft"))
LEVEL = 1.6
MOVE_S = 1.5
FAST_MOVE_S = 0.05


@asynccontextmanager
async def open_club(game: str | None, seed: int | None, *, fast: bool) -> AsyncIterator[Daemon]:
    """Gives the hall once every table has a game. Its owner watches the first."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    choices = random.Random(seed)
    games = [game] if game else catalog.in_order(catalog.names())
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="teled-demo-")))

        async def station(name: str, scheme: str, **settings: object) -> Daemon:
            settings |= {"name": name, "port": f"{scheme}://{HOST}:{port}", "baud": 115200}
            settings |= {"state_dir": str(folder / name), "socket": str(folder / f"{name}.sock")}
            return await stack.enter_async_context(running(config.load(None, settings)))

        async def member(name: str) -> Daemon:
            daemon = await station(name, "socket", direct=True)
            await daemon.runner.until(lambda: daemon.backend.view()[0].state == "connected")
            return daemon

        hall = await station("You", "listen", game_limit=0)
        pairs = [(await member(first), await member(second)) for first, second in TABLES]
        async with trio.open_nursery() as nursery:
            for number, pair in enumerate(pairs):
                pause = FAST_MOVE_S if fast else MOVE_S
                chosen = games[number % len(games)]
                await nursery.start(partial(_play_for_ever, pair, chosen, choices, pause))
            await hall.backend.handle(methods.Watch(TABLES[0][0]))
            yield hall
            nursery.cancel_scope.cancel()


async def _play_for_ever(
    pair: tuple[Daemon, Daemon],
    game: str,
    choices: random.Random,
    pause: float,
    task_status: trio.TaskStatus[None],
) -> None:
    await _begin(pair, game)
    task_status.started()
    # The visitor may kick a player, and that table then stands empty.
    with suppress(ApiError):
        while True:
            async with trio.open_nursery() as nursery:
                for daemon in pair:
                    nursery.start_soon(_play, daemon, choices.getrandbits(32), pause)
            await trio.sleep(4 * pause)
            await _begin(pair := pair[::-1], game)


async def _begin(pair: tuple[Daemon, Daemon], game: str) -> None:
    asker, taker = (daemon.station.statuses.current().name for daemon in pair)
    await pair[0].backend.handle(methods.AskForGame(game, against=taker, rated=True))
    begun = (await pair[1].backend.handle(methods.AcceptChallenge(asker))).id
    await pair[0].runner.until(lambda: (shown := pair[0].backend.view()[1]) and shown.id == begun)


async def _play(daemon: Daemon, seed: int, pause: float) -> None:
    while not (game := await daemon.backend.handle(methods.WaitForTurn())).result:
        await trio.sleep(pause)
        move = await trio.to_thread.run_sync(choose_move, game, LEVEL, seed)
        with suppress(ApiError):
            await daemon.backend.handle(methods.MakeMove(move, game.id, game.ply))
