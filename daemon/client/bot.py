"""Plays home's moves in every game, through a daemon's socket."""

import random
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import trio

from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Game, GameEnded, GameStarted, Status, StatusChanged
from teled.daemon.client.concurrent import Client
from teled.daemon.client.discovery import Disconnected, SocketPath
from teled.daemon.client.wording import describe_event
from teled.games.boards import best_move
from teled.games.protocol import GameError

RECONNECT_SECONDS = 0.25
STALE_SECONDS = 0.1  # before asking for the game again after a stale move
RETRY_SECONDS = 1.0  # after a refusal that asking again at once would only repeat

# The game moved on while the bot thought: a resignation, or a call that dropped.
_STALE = {"stale_ply", "not_your_turn", "not_connected", "no_game"}


async def run_bot(
    path: SocketPath = None,
    *,
    level: int = 2,
    seed: int | None = None,
    greet: bool = True,
    report: Callable[[str], None] = lambda line: None,
    task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
) -> NoReturn:
    """Play until cancelled, outlasting calls and restarts of the daemon.

    Raises Disconnected if there is no daemon to begin with. `report` is given lines for people.
    """
    client = Client(path)
    report(f"playing at level {level} on {client.path}")
    task_status.started()
    while True:
        try:
            async with client, trio.open_nursery() as nursery:
                nursery.start_soon(_host, client, level if greet else None, report)
                await _play(client, level, seed, report)
        except* (Disconnected, ApiError) as errors:
            report(f"{errors.exceptions[0]}; reconnecting")
        client = await _reconnect(client.path)
        report("reconnected")


def choose_move(game: Game, level: int, seed: int | None) -> str:
    """The same seed and moves give the same reply, whichever process played the earlier ones."""
    return best_move(game, level, random.getrandbits(32) if seed is None else seed)


async def _play(
    client: Client, level: int, seed: int | None, report: Callable[[str], None]
) -> NoReturn:
    finished = complaint = None
    while True:
        game = await client.wait(after=finished)
        if game.result is not None:
            finished = game.id
            continue
        try:
            move = await trio.to_thread.run_sync(
                choose_move, game, level, seed, abandon_on_cancel=True
            )
            await client.move(move, id=game.id, ply=game.ply)
            complaint = None
        except (ApiError, GameError) as error:
            if isinstance(error, ApiError) and error.name in _STALE:
                await trio.sleep(STALE_SECONDS)
                continue
            if complaint != str(error):
                complaint = str(error)
                report(f"cannot move, and will keep trying: {error}")
            await trio.sleep(RETRY_SECONDS)


async def _host(client: Client, level: int | None, report: Callable[[str], None]) -> None:
    """Report calls and games; given a level to announce, also greet each caller."""

    async def greet(status: Status) -> None:
        if level is not None and status.state == "connected":
            game = await client.game()
            if game is not None and game.result is None:
                advice = "Our game goes on."
            else:
                advice = f"Start a game to play: {' or '.join(status.games)}."
            with suppress(ApiError):  # the call may be over already
                await client.say(f"Level {level} bot here. {advice}\n")

    snapshot = await client.subscribe()
    state = snapshot.status.state
    if snapshot.game is None:
        await greet(snapshot.status)
    async for event in client.events():
        if isinstance(event, StatusChanged | GameStarted | GameEnded):
            report(describe_event(event))
        if isinstance(event, StatusChanged) and event.status.state != state:
            state = event.status.state
            await greet(event.status)


async def _reconnect(path: SocketPath) -> Client:
    while True:
        await trio.sleep(RECONNECT_SECONDS)
        with suppress(Disconnected):
            return Client(path)
