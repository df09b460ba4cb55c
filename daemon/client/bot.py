"""Plays home's side of every game: moves, answers to offers, and a few words of chat."""

import re
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import suppress
from typing import Any, NoReturn, TypeAlias

import trio

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.client.concurrent import Client
from teled.daemon.client.discovery import Disconnected, SocketPath
from teled.daemon.client.wording import describe_event
from teled.daemon.table.computer import accepts_offer, choose_move, closing_words, greeting
from teled.games.players import LEVEL_NAMES, Level, parse_level
from teled.games.protocol import GameError
from teled.games.text import apply_backspaces

RECONNECT_SECONDS = 0.25
STALE_SECONDS = 0.1  # before asking for the game again after a stale move
RETRY_SECONDS = 1.0  # after a refusal that asking again at once would only repeat
LINE_CHARS = 200  # of away's unfinished line of chat that are kept

# The game moved on while the bot thought: a resignation, or a call that dropped.
_STALE = {"stale_ply", "not_your_turn", "not_connected", "no_game"}
_LEVEL_REQUEST = re.compile(r"\s*level((?:\s+\w+|[0-9]+)(?:\.[0-9]+)?)[\s.!]*", re.IGNORECASE)

Call: TypeAlias = Callable[[methods.Method], Awaitable[Any]]


class Bot:
    """The computer at home. It thinks in a worker thread, so it can share a daemon's event loop.

    `level` may be changed at any time. Without `greet` it says nothing in the chat. `report` is
    given lines for people.
    """

    def __init__(
        self,
        level: Level = 2,
        seed: int | None = None,
        greet: bool = True,
        report: Callable[[str], None] = lambda line: None,
    ) -> None:
        self.level = level
        self._seed, self._talks, self._report = seed, greet, report
        self._acting = trio.Lock()  # so that a move never overtakes the answer to an offer
        self._offers_accepted = 0
        self._connected = False
        self._typed = ""

    @property
    def level(self) -> Level:
        """The level that the caller asked for in this call, or else the one that was set."""
        return self._asked_level or self._level

    @level.setter
    def level(self, level: Level) -> None:
        self._level = parse_level(level)
        self._asked_level: Level | None = None

    async def run(self, call: Call, events: AsyncIterable[schema.AnyEvent]) -> None:
        """Play until cancelled. `call` sends a method, and `events` is already subscribed."""
        status, game = await call(methods.GetStatus()), await call(methods.GetGame())
        self._connected = game is not None and status.state == "connected"
        await self._follow_call(call, status)
        await self._answer_offer(call, game)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._play, call)
            async for event in events:
                await self._react(call, event)

    async def _play(self, call: Call) -> NoReturn:
        finished = complaint = None
        while True:
            accepted = self._offers_accepted
            game = await call(methods.WaitForTurn(after=finished))
            if game.result is not None:
                finished = game.id
                continue
            try:
                await self._answer_offer(call, game)
                await self._move(call, game, accepted)
                complaint = None
            except (ApiError, GameError) as error:
                if isinstance(error, ApiError) and error.name in _STALE:
                    await trio.sleep(STALE_SECONDS)
                    continue
                if complaint != str(error):
                    complaint = str(error)
                    self._report(f"cannot move, and will keep trying: {error}")
                await trio.sleep(RETRY_SECONDS)

    async def _move(self, call: Call, game: schema.Game, accepted: int) -> None:
        """After a take-back the game can reach the same ply again, so `ply` is not guard enough."""
        if accepted == self._offers_accepted:
            move = await trio.to_thread.run_sync(
                choose_move, game, self.level, self._seed, abandon_on_cancel=True
            )
            async with self._acting:
                if accepted == self._offers_accepted:
                    await call(methods.MakeMove(move, game.id, game.ply))

    async def _answer_offer(self, call: Call, game: schema.Game | None) -> None:
        if not _has_offer(game):
            return
        async with self._acting:
            with suppress(ApiError, GameError):  # the offer lapsed, or the rules are missing
                game = await call(methods.GetGame())
                if game is None or not _has_offer(game):
                    return  # the other task has answered it
                if await trio.to_thread.run_sync(accepts_offer, game, abandon_on_cancel=True):
                    try:
                        await call(methods.AcceptOffer(game.id))
                    finally:
                        self._offers_accepted += 1
                else:
                    await call(methods.DeclineOffer(game.id))

    async def _react(self, call: Call, event: schema.AnyEvent) -> None:
        if isinstance(event, schema.StatusChanged | schema.GameStarted | schema.GameEnded):
            self._report(describe_event(event))
        match event:
            case schema.StatusChanged(status=status):
                await self._follow_call(call, status)
            case schema.GameOffered(game=game):
                await self._answer_offer(call, game)
            case schema.GameEnded(game=game):
                await self._say(call, closing_words(game))
            case schema.ChatText(side="away"):
                await self._listen(call, event.text)
            case schema.ChatCleared(side="away"):
                self._typed = ""

    async def _follow_call(self, call: Call, status: schema.Status) -> None:
        was_connected, self._connected = self._connected, status.state == "connected"
        if self._connected and not was_connected:
            self._asked_level, self._typed = None, ""
            await self._say(call, greeting(self.level, status.games, await call(methods.GetGame())))

    async def _listen(self, call: Call, keys: str) -> None:
        *lines, rest = apply_backspaces(self._typed, keys).split("\n")
        self._typed = rest[:LINE_CHARS]
        if asked := [match for match in map(_LEVEL_REQUEST.fullmatch, lines) if match]:
            await self._say(call, self._change_level(asked[-1][1].strip()))

    def _change_level(self, level: str) -> str:
        """Use this level for the call, if there is such a level. Give the reply to the caller."""
        try:
            self._asked_level = parse_level(level)
        except GameError:
            return f"Choose level {LEVEL_NAMES}."
        return f"Playing at level {self.level} now."

    async def _say(self, call: Call, line: str) -> None:
        if self._talks:
            with suppress(ApiError):  # the call may be over already
                await call(methods.SendChat(f"{line}\n"))


def _has_offer(game: schema.Game | None) -> bool:
    return game is not None and game.offer is not None and game.offer.side == "away"


async def run_bot(
    path: SocketPath = None,
    *,
    level: Level = 2,
    seed: int | None = None,
    greet: bool = True,
    report: Callable[[str], None] = lambda line: None,
    task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
) -> NoReturn:
    """Play until cancelled, outlasting calls and restarts of the daemon.

    Raises Disconnected if there is no daemon to begin with. `report` is given lines for people.
    """
    client, bot = Client(path), Bot(level, seed, greet, report)
    report(f"playing at level {bot.level} on {client.path}")
    task_status.started()
    while True:
        try:
            async with client:
                await client.subscribe()
                await bot.run(client.call, client.events())
        except* (Disconnected, ApiError) as errors:
            report(f"{errors.exceptions[0]}; reconnecting")
        client = await _reconnect(client.path)
        report("reconnected")


async def _reconnect(path: SocketPath) -> Client:
    while True:
        await trio.sleep(RECONNECT_SECONDS)
        with suppress(Disconnected):
            return Client(path)
