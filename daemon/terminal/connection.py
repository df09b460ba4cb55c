"""Joins a desk to its daemon, and again whenever the daemon comes back."""

from collections.abc import Callable
from pathlib import Path

import trio

from teled.daemon.api import methods
from teled.daemon.client import ApiError, Client, Disconnected
from teled.daemon.terminal import messages
from teled.daemon.terminal.desk import Desk

RETRY_SECONDS = 0.25
MOST_SLOW_COMMANDS = 16  # awaiting their replies

# The daemon answers these at once, so each waits for the last and their order is kept.
_QUICK = (methods.SendChat, methods.ClearChat, methods.MakeMove)


class DaemonConnection:
    def __init__(self, path: Path, desk: Desk, changed: Callable[[], None]) -> None:
        self._path, self._desk, self._changed = path, desk, changed
        self._wakeup = trio.Event()
        self.tried = trio.Event()  # set once the first attempt has worked or failed

    def wake(self) -> None:
        """Say that the desk's outbox may hold something."""
        self._wakeup.set()

    async def run(self) -> None:
        while True:
            try:
                async with Client(self._path) as client:
                    self._desk.attach(await client.subscribe())
                    self._changed()
                    self.tried.set()
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._send_all, client, nursery)
                        async for event in client.events():
                            self._desk.hear(event)
                            self._changed()
            except* (Disconnected, ApiError):
                self._desk.detach()
            if self._desk.quitting:
                self._leave(hung_up=False)
            self._changed()
            self.tried.set()
            await trio.sleep(RETRY_SECONDS)

    async def _send_all(self, client: Client, nursery: trio.Nursery) -> None:
        while True:
            self._wakeup = trio.Event()
            while self._desk.outbox:
                command = self._desk.outbox.popleft()
                if isinstance(command, _QUICK):
                    await self._send(client, command)
                elif len(nursery.child_tasks) <= MOST_SLOW_COMMANDS:
                    nursery.start_soon(self._send, client, command)
                    await trio.lowlevel.checkpoint()
                else:
                    self._desk.refused(command, "the daemon is still busy with earlier keys")
            await self._wakeup.wait()

    async def _send(self, client: Client, command: methods.Command) -> None:
        done = True
        try:
            reply = await client.call(command)
            if isinstance(command, methods.ModemCommand):
                self._desk.modem_reply = (command.command, *reply.lines, reply.result)
        except ApiError as error:
            self._desk.refused(command, error.message)
            done = False
        if self._desk.quitting and isinstance(command, methods.HangUp):
            self._leave(hung_up=done)
        self._changed()

    def _leave(self, *, hung_up: bool) -> None:
        self._desk.console.farewell = messages.farewell(self._desk, hung_up=hung_up)
