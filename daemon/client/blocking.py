"""The client for plain scripts. It loads neither trio nor construct."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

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


class BlockingClient(Stubs):
    """A connection to the daemon at `path`, or to the one that `find_socket` finds.

    It serves one thread at a time.
    """

    def __init__(self, path: SocketPath = None) -> None:
        self.path = find_socket(path)
        self._socket = connect(self.path)
        self._protocol = ClientProtocol()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._protocol.end("the client is closed")
        self._socket.close()

    def call(self, method: Method) -> Any:
        """Send a method of teled.daemon.api.methods, and give its typed result."""
        return typed_result(method, self.request(*name_and_params(method)))

    def request(self, name: str, params: Mapping[str, object] | None = None) -> Any:
        """Send any method by name, and give its result as plain JSON values."""
        self._protocol.check()
        id, line = self._protocol.ask(name, params)
        try:
            self._socket.settimeout(None)
            with suppress(ConnectionError):  # the daemon's reason may be waiting to be read
                self._socket.sendall(line)
            self._read_until(lambda: self._protocol.answered(id), None)
            return self._protocol.result(id, name)
        finally:
            self._protocol.forget(id)

    def events(self, timeout: float | None = None) -> Iterator[AnyEvent]:
        """The events, subscribing if need be. Raises TimeoutError after a longer silence."""
        return filter(None, map(typed_event, self.raw_events(timeout)))

    def raw_events(self, timeout: float | None = None) -> Iterator[dict[str, Any]]:
        """The events as plain JSON values, including types that this version does not know."""
        if not self._protocol.subscribed:
            self.subscribe()

        def next_event() -> dict[str, Any]:
            self._read_until(self._protocol.has_event, timeout)
            return self._protocol.event()

        return iter(next_event, None)

    def _read_until(self, ready: Callable[[], bool], timeout: float | None) -> None:
        deadline = None if timeout is None else time.monotonic() + timeout
        while not ready():
            self._protocol.check()
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            self._socket.settimeout(left)
            try:
                data = self._socket.recv(READ_BYTES)
            except (BlockingIOError, TimeoutError):
                raise TimeoutError(f"no event came in {timeout} s") from None
            except ConnectionError:
                data = b""
            self._protocol.feed(data)
