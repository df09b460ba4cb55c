"""Connects a model to its daemon, and reconnects when the daemon restarts."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import trio

from teled.daemon.api import methods
from teled.daemon.client import ApiError, Client, Disconnected
from teled.daemon.screen import messages
from teled.daemon.screen.model import Model
from teled.daemon.terminal.memory import LocalHall, MemoryClient

HallAddress: TypeAlias = Path | str | LocalHall
AnyClient: TypeAlias = Client | MemoryClient

RETRY_SECONDS = 0.25
MOST_SLOW_COMMANDS = 16  # awaiting their replies

# The daemon answers these at once, so each waits for the last and their order is kept.
_QUICK = (methods.SendChat, methods.ClearChat, methods.MakeMove, methods.MakeOffer)


class DaemonConnection:
    def __init__(self, hall: HallAddress, model: Model, changed: Callable[[], None]) -> None:
        self._hall, self._model, self._changed = hall, model, changed
        self._wakeup = trio.Event()
        self.tried = trio.Event()  # set once the first attempt has worked or failed

    def wake(self) -> None:
        """Say that the model may have commands to send."""
        self._wakeup.set()

    async def run(self) -> None:
        while True:
            try:
                async with self._connect() as client:
                    snapshot = await client.subscribe()
                    self._model.now = trio.current_time()
                    self._model.attach(snapshot)
                    self._changed()
                    self.tried.set()
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._send_all, client, nursery)
                        async for event in client.events():
                            self._model.now = trio.current_time()
                            self._model.apply(event)
                            self._changed()
            except* (Disconnected, ApiError):
                self._model.detach()
            if self._model.quitting:
                self._leave(hung_up=False)
            self._changed()
            self.tried.set()
            await trio.sleep(RETRY_SECONDS)

    def _connect(self) -> AnyClient:
        return (
            Client(self._hall) if isinstance(self._hall, Path | str) else MemoryClient(self._hall)
        )

    async def _send_all(self, client: AnyClient, nursery: trio.Nursery) -> None:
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

    async def _send(self, client: AnyClient, command: methods.Method) -> None:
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
