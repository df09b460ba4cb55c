"""Reaches a hall in this process as a `Client` would reach it through the socket."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol, Self

import trio

from teled.daemon.api.methods import Method
from teled.daemon.api.schema import AnyEvent, Chat, Game, Snapshot, Status
from teled.daemon.client import Disconnected

MOST_EVENTS = 4096  # waiting for the screen; after that it starts again from a snapshot


class LocalHall(Protocol):
    """What the screen needs of a daemon's `backend`."""

    listeners: list[Callable[[AnyEvent], None]]

    def view(self) -> tuple[Status, Game | None, Chat]: ...
    async def saved(self) -> None: ...
    async def handle(self, method: Method) -> Any: ...


class MemoryClient:
    """Nothing is given out before it has been saved."""

    def __init__(self, hall: LocalHall) -> None:
        self._hall = hall
        self._sending, self._events = trio.open_memory_channel[AnyEvent](MOST_EVENTS)
        self._has_overflowed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._hear in self._hall.listeners:
            self._hall.listeners.remove(self._hear)

    async def subscribe(self) -> Snapshot:
        snapshot = Snapshot("", 0, *self._hall.view())
        self._hall.listeners.append(self._hear)
        await self._hall.saved()
        return snapshot

    async def call(self, method: Method) -> Any:
        result = await self._hall.handle(method)
        await self._hall.saved()
        return result

    def events(self) -> AsyncIterator[AnyEvent]:
        return self

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> AnyEvent:
        event = await self._events.receive()
        if self._has_overflowed:
            raise Disconnected("the screen fell behind")
        await self._hall.saved()
        return event

    def _hear(self, event: AnyEvent) -> None:
        try:
            self._sending.send_nowait(event)
        except trio.WouldBlock:
            self._has_overflowed = True
