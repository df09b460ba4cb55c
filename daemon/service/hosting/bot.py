"""Runs the computer for home inside the daemon, through the methods that any client has."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import trio

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.client.bot import Bot
from teled.daemon.core.io import Output
from teled.daemon.service.hosting import results
from teled.games.text import apply_backspaces

MAX_EVENTS = 4096  # waiting for each reader
MAX_LINE = 1000  # characters of a caller's unfinished line: the first ones
RESTART_S = 1.0

# Short lines, which a guest's 40 columns do not break.
HINT = "Say help for the bot's words.\n"
HELP = "level 1 to 3, or 1.4: my strength\nresults: the callers' table\n"
MESSAGE_HELP = "message TEXT: for the owner\n"

log = logging.getLogger(__name__)


class HomeBot:
    """Plays as `player`. With `hosting`, it also answers the words in HELP."""

    def __init__(
        self,
        handle: Callable[[methods.Method], Awaitable[object]],
        player: Bot,
        *,
        hosting: bool,
        takes_messages: bool,
    ) -> None:
        self._handle = handle
        self._player = player
        self._hosting = hosting
        self._takes_messages = takes_messages
        self._readers: list[trio.MemorySendChannel[schema.AnyEvent]] = []
        self._results: results.Results | None = None
        self._scope = trio.CancelScope()

    def follow(self, output: Output) -> None:
        if isinstance(output, schema.Event):
            for reader in self._readers:
                try:
                    reader.send_nowait(output)
                except trio.WouldBlock:
                    self._scope.cancel()  # start afresh, as a client that lost events would

    async def run(self) -> None:
        """Run until cancelled. A fault in the bot or in a game's player does not end the call."""
        while True:
            self._readers, self._results = [], None
            try:
                with trio.CancelScope() as self._scope:
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._player.run, self._call, self._subscribe())
                        if self._hosting:
                            nursery.start_soon(self._answer_chat, self._subscribe())
            except Exception:
                log.exception("the bot failed, and will start again")
            await trio.sleep(RESTART_S)

    def _subscribe(self) -> trio.MemoryReceiveChannel[schema.AnyEvent]:
        sending, receiving = trio.open_memory_channel[schema.AnyEvent](MAX_EVENTS)
        self._readers.append(sending)
        return receiving

    async def _call(self, method: methods.Method) -> Any:
        await trio.lowlevel.checkpoint()
        return await self._handle(method)

    async def _answer_chat(self, events: trio.MemoryReceiveChannel[schema.AnyEvent]) -> None:
        caller: str | None = None
        typed = ""
        async for event in events:
            match event:
                case schema.StatusChanged(status=status):
                    peer = status.peer.id if status.peer and status.state == "connected" else None
                    if peer and peer != caller:
                        await self._say(HINT)
                    caller, typed = peer, typed if peer == caller else ""
                case schema.GameEnded(game=game) if self._results:
                    self._results.add(game)
                case schema.ChatCleared(side="away"):
                    typed = ""
                case schema.ChatText(side="away", text=text):
                    *lines, rest = apply_backspaces(typed, text).split("\n")
                    typed = rest[:MAX_LINE]
                    for line in lines:
                        if reply := await self._reply(line, caller):
                            await self._say(reply)

    async def _reply(self, line: str, caller: str | None) -> str | None:
        match line.lower().strip(" \t.!").split():
            case ["help" | "?"]:
                return HELP + (MESSAGE_HELP if self._takes_messages else "")
            case ["results"]:
                if self._results is None:
                    games = await self._call(methods.ListGames(results.MAX_GAMES))
                    self._results = results.Results(reversed(games))
                return self._results.table(caller)
            case ["message" | "message:", *_] if not self._takes_messages:
                return "This line keeps no messages.\n"
            case ["message" | "message:"]:
                return "Put your note after the word message, on the same line.\n"
            case ["message" | "message:", *_]:
                return "Thank you. The owner will find that in the log of calls.\n"
        return None

    async def _say(self, text: str) -> None:
        with suppress(ApiError):  # the call may be over, or its chat queue full
            await self._call(methods.SendChat(text))
