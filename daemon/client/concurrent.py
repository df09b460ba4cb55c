"""The client for trio programs."""

from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, Self

import trio

from teled.daemon.api.methods import Method
from teled.daemon.api.schema import AnyEvent
from teled.daemon.client.discovery import SocketPath, connect, find_socket
from teled.daemon.client.protocol import (
    READ_BYTES,
    ClientProtocol,
    name_and_params,
    typed_event,
    typed_result,
)
from teled.daemon.client.stubs import Stubs


class Client(Stubs):
    """A connection to the daemon at `path`, or to the one that `find_socket` finds.

    Any number of tasks may call at once, and any call may be cancelled. There is no task in the
    background: whoever waits reads for all, so no error comes wrapped in an ExceptionGroup.
    """

    def __init__(self, path: SocketPath = None) -> None:
        self.path = find_socket(path)
        self._socket = trio.socket.from_stdlib_socket(connect(self.path))
        self._protocol = ClientProtocol()
        self._sending = trio.StrictFIFOLock()
        self._unsent = bytearray()
        self._reading: trio.Event | None = None  # set when the read in progress ends

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._close()

    async def aclose(self) -> None:
        self._close()
        await trio.lowlevel.checkpoint()

    async def call(self, method: Method) -> Any:
        """Send a method of teled.daemon.api.methods, and give its typed result."""
        return typed_result(method, await self.request(*name_and_params(method)))

    async def request(self, name: str, params: Mapping[str, object] | None = None) -> Any:
        """Send any method by name, and give its result as plain JSON values."""
        self._protocol.check()
        id, line = self._protocol.ask(name, params)
        try:
            await self._send(line)
            await self._read_until(lambda: self._protocol.answered(id))
            return self._protocol.result(id, name)
        finally:
            self._protocol.forget(id)

    def events(self) -> AsyncIterator[AnyEvent]:
        """The events, subscribing if need be. A cancelled wait for one loses none."""
        return _Events(self)

    async def _next_event(self) -> AnyEvent:
        if not self._protocol.subscribed:
            await self.subscribe()
        while True:
            await trio.lowlevel.checkpoint()
            await self._read_until(self._protocol.has_event)
            if event := typed_event(self._protocol.event()):
                return event

    def _close(self) -> None:
        self._protocol.end("the client is closed")
        self._socket.close()

    async def _send(self, line: bytes) -> None:
        async with self._sending:
            self._unsent += line
            try:
                while self._unsent:
                    sent = await self._socket.send(self._unsent)
                    del self._unsent[:sent]
            except (OSError, trio.ClosedResourceError):
                self._unsent.clear()  # the daemon's reason may be waiting to be read
            finally:
                # When cancelled: a line that was not begun is never sent, and the rest of one
                # that was goes ahead of the next.
                if len(self._unsent) >= len(line):
                    del self._unsent[-len(line) :]

    async def _read_until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            self._protocol.check()
            if self._reading is not None:
                await self._reading.wait()
                continue
            self._reading = trio.Event()
            try:
                self._protocol.feed(await self._socket.recv(READ_BYTES))
            except (OSError, trio.ClosedResourceError):
                self._protocol.feed(b"")
            finally:
                self._reading.set()
                self._reading = None


class _Events(AsyncIterator[AnyEvent]):
    """Not a generator, which a cancellation would finish for good."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def __anext__(self) -> AnyEvent:
        return await self._client._next_event()
