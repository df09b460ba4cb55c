"""An open port that a check can use step by step, with or without the modem driver."""

import re
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeAlias

import trio

from teled.daemon.line import modem
from teled.daemon.line.io import PortInput, PortLost, Received, SetBaud, SetDtr, Signals, Write
from teled.daemon.service.ports import PortSettings, PortSupervisor

MAX_EVENTS = 4096  # older ones are dropped
MAX_REPLY_BYTES = 4096

Event: TypeAlias = PortInput | modem.DriverOutput


class PortGone(Exception):
    """The port would not open, or closed during the check."""


class Bench:
    """An open port, with a driver unless it is a cable, that a check runs step by step."""

    def __init__(self, settings: PortSettings, driver: modem.Driver | None) -> None:
        self.driver = driver
        self.supervisor = PortSupervisor(settings, self._deliver)
        self.dcd = False
        self.warnings: list[str] = []
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._changed = trio.Event()

    def _deliver(self, item: PortInput) -> None:
        if isinstance(item, Signals):
            self.dcd = item.dcd
        self._events.append(item)
        self.take(self.driver.feed(item, trio.current_time()) if self.driver else [])

    def take(self, outputs: list[modem.DriverOutput]) -> None:
        """Send the driver's writes to the port, and queue its events."""
        for output in outputs:
            if isinstance(output, Write | SetDtr | SetBaud):
                self.supervisor.put(output)
            elif isinstance(output, modem.Warned):
                self.warnings.append(output.message)
            else:
                self._events.append(output)
        self._changed.set()

    async def next(self, *kinds: type[Event]) -> Event:
        """Run until an event of one of these kinds."""
        while True:
            while self._events:
                event = self._events.popleft()
                if isinstance(event, kinds):
                    return event
                if isinstance(event, PortLost):
                    raise PortGone(event.message)
            self._changed = trio.Event()
            deadline = self.driver.deadline if self.driver else None
            with trio.move_on_at(float("inf") if deadline is None else deadline):
                await self._changed.wait()
            if self.driver:
                self.take(self.driver.tick(trio.current_time()))

    async def command(self, line: str) -> tuple[str, ...] | None:
        """Give a command's information, or None if it did not end in OK."""
        assert self.driver is not None
        self.take(self.driver.command(trio.current_time(), line))
        reply = await self.next(modem.Replied, modem.Failed)
        if isinstance(reply, modem.Failed) and not self.driver.is_idle:
            raise PortGone(f"{reply.message}: check its power and its cable")
        return reply.lines if isinstance(reply, modem.Replied) and reply.result == "OK" else None

    async def say(self, line: str, until: bytes, patience: float) -> bytes:
        """Send a line without the driver, and give what comes back up to a pattern."""
        self._events.clear()
        self.supervisor.put(Write(line.encode() + b"\r"))
        return await self.listen(until, patience)

    async def listen(self, until: bytes, patience: float) -> bytes:
        """Read until a pattern matches, the reply is too long, or no byte comes for `patience`."""
        heard = b""
        while not re.search(until, heard) and len(heard) < MAX_REPLY_BYTES:
            with trio.move_on_after(patience) as silence:
                event = await self.next(Received)
            if silence.cancelled_caught:
                break
            assert isinstance(event, Received)
            heard += event.data
        return heard[:MAX_REPLY_BYTES]


@asynccontextmanager
async def running(bench: Bench) -> AsyncIterator[None]:
    """Keep a bench's port open. An error comes out as itself, not in a group."""
    try:
        async with trio.open_nursery() as nursery:
            await nursery.start(bench.supervisor.run)
            yield
            nursery.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None
