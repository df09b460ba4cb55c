"""Connects a model to its daemon, and reconnects when the daemon restarts."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio

from teled.daemon.api import methods
from teled.daemon.client import ApiError, Client, Disconnected
from teled.daemon.screen import messages
from teled.daemon.screen.history import MOST_GAMES
from teled.daemon.screen.model import Model

RETRY_SECONDS = 0.25
GAMES_A_REQUEST = 50
MOST_SLOW_COMMANDS = 16  # awaiting their replies

# The daemon answers these at once, so each waits for the last and their order is kept.
_QUICK = (methods.SendChat, methods.ClearChat, methods.MakeMove, methods.MakeOffer)


class DaemonConnection:
    def __init__(self, path: Path, model: Model, changed: Callable[[], None]) -> None:
        self._path, self._model, self._changed = path, model, changed
        self._wakeup = trio.Event()
        self.tried = trio.Event()  # set once the first attempt has worked or failed

    def wake(self) -> None:
        """Say that the model may have commands to send."""
        self._wakeup.set()

    async def run(self) -> None:
        while True:
            try:
                async with Client(self._path) as client:
                    snapshot = await client.subscribe()
                    self._model.now = trio.current_time()
                    self._model.attach(snapshot)
                    self._changed()
                    self.tried.set()
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._send_all, client, nursery)
                        nursery.start_soon(self._load_history)
                        async for event in client.events():
                            self._model.now = trio.current_time()
                            self._model.apply(event)
                            self.wake()
                            self._changed()
            except* (Disconnected, ApiError):
                self._model.detach()
            if self._model.quitting:
                self._leave(hung_up=False)
            self._changed()
            self.tried.set()
            await trio.sleep(RETRY_SECONDS)

    async def _load_history(self) -> None:
        """On a connection of its own, a page at a time, so that keys do not wait for it."""
        with suppress(Disconnected, ApiError):
            async with Client(self._path) as client:
                for offset in range(0, MOST_GAMES, GAMES_A_REQUEST):
                    games = await client.call(methods.ListGames(GAMES_A_REQUEST, offset))
                    self._model.history.add_older(games)
                    self._changed()
                    if len(games) < GAMES_A_REQUEST:
                        break

    async def _send_all(self, client: Client, nursery: trio.Nursery) -> None:
        while True:
            self._wakeup = trio.Event()
            while self._model.commands:
                command = self._model.commands.popleft()
                if isinstance(command, _QUICK):
                    await self._send(client, command)
                elif len(nursery.child_tasks) <= MOST_SLOW_COMMANDS:
                    nursery.start_soon(self._send, client, command)
                    await trio.lowlevel.checkpoint()
                else:
                    self._model.refused(command, "the daemon is still busy with earlier keys")
            await self._wakeup.wait()

    async def _send(self, client: Client, command: methods.Method) -> None:
        done = True
        try:
            self._model.replied(command, await client.call(command))
        except ApiError as error:
            self._model.refused(command, error.message)
            done = False
        if self._model.quitting and isinstance(command, methods.HangUp):
            self._leave(hung_up=done)
        self._changed()

    def _leave(self, *, hung_up: bool) -> None:
        self._model.display.farewell = messages.farewell(self._model, hung_up=hung_up)
