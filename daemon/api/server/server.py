"""The socket's server: admits clients, shares memory out among them and publishes events."""

import logging
from typing import Protocol

import trio

from teled.daemon.api import openrpc
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Discover, Method, Subscribe
from teled.daemon.api.schema import AnyEvent, Chat, Game, Snapshot, Status
from teled.daemon.api.server.connection import ClientConnection
from teled.daemon.api.server.event_log import EventLog

MAX_CLIENTS = 256
MAX_REFUSED = 64  # further connections, kept only to send them the refusal
MAX_HELD_BYTES = 8 << 20  # requests and unsent replies, of all clients together
SHARE_BYTES = MAX_HELD_BYTES // MAX_CLIENTS  # what each may hold whatever the others do
ACCEPT_RETRY_SECONDS = 0.1

log = logging.getLogger(__name__)


class Backend(Protocol):
    """The daemon, as its socket sees it."""

    def view(self) -> tuple[Status, Game | None, Chat]:
        """The state that the events published so far lead to."""

    async def saved(self) -> None:
        """Wait until all that has happened so far is on the disk. Nothing is sent before that."""

    async def handle(self, method: Method) -> object:
        """Carry out any method but events.subscribe and rpc.discover, or raise ApiError.

        The effect comes before the first checkpoint, so cancelling only gives up on the result.
        """


class Server:
    """Serves a backend to the clients of one socket. `run` changes when the daemon restarts."""

    def __init__(self, backend: Backend, run: str) -> None:
        self.event_log = EventLog()
        # Requests start one at a time, so that the call gets a turn between any two of them.
        self.start_lock = trio.StrictFIFOLock()
        self.saved = backend.saved
        self._backend = backend
        self._run = run
        self._held: dict[ClientConnection, int] = {}  # bytes, for each admitted client
        self._total = 0

    def publish(self, event: AnyEvent) -> None:
        """Number an event and send it to the subscribers, waiting for none of them."""
        self.event_log.append(event)
        for connection in self._held:
            connection.notify()

    async def serve(self, listener: trio.socket.SocketType) -> None:
        """Serve until cancelled, and then take a moment to send what is queued."""
        sockets = trio.Semaphore(MAX_CLIENTS + MAX_REFUSED)
        async with trio.open_nursery() as nursery:
            while True:
                await sockets.acquire()
                connection = ClientConnection(self, await _accept(listener))
                if len(self._held) < MAX_CLIENTS:
                    self._held[connection] = 0
                else:
                    message = f"refused: the daemon has {MAX_CLIENTS} clients already"
                    connection.drop(ApiError("too_large", message))
                nursery.start_soon(self._serve_client, connection, sockets)

    async def _serve_client(self, connection: ClientConnection, sockets: trio.Semaphore) -> None:
        try:
            await connection.run()
        except Exception:
            log.exception("a client's connection failed")
        finally:
            self._total -= self._held.pop(connection, 0)
            sockets.release()

    async def perform(self, method: Method) -> object:
        if isinstance(method, Discover):
            return openrpc.document()
        return await self._backend.handle(method)

    def snapshot(self, method: Subscribe) -> Snapshot:
        if method.run not in (None, self._run):
            raise ApiError("events_lost", "the daemon has restarted; subscribe without `since`")
        if method.since is not None and not self.event_log.reaches(method.since):
            raise ApiError("events_lost", "those events are not held; subscribe without `since`")
        return Snapshot(self._run, self.event_log.seq, *self._backend.view())

    def memory_is_low(self) -> bool:
        """Whether clients that hold more than a little must wait before they get more."""
        return self._total > MAX_HELD_BYTES // 2

    def account(self, connection: ClientConnection, held: int) -> None:
        """Note what a client holds. Over the limit, large idle clients are dropped."""
        if connection not in self._held:
            return
        grown = held - self._held[connection]
        self._held[connection] = held
        self._total += grown
        if grown <= 0 or self._total <= MAX_HELD_BYTES:
            return
        large = [client for client, size in self._held.items() if size > SHARE_BYTES]
        large.sort(key=lambda client: client.last_progress)
        # The most active one may pass the limit alone, so that no reply is too large to send.
        for client in large[:-1]:
            if self._total > MAX_HELD_BYTES:
                client.drop(ApiError("too_large", "dropped: this client holds too much memory"))


async def _accept(listener: trio.socket.SocketType) -> trio.socket.SocketType:
    complained = False
    while True:
        try:
            sock, _ = await listener.accept()
        except OSError as error:  # out of file descriptors, most likely; the call must go on
            if not complained:
                log.warning("cannot accept a client: %s", error.strerror)
            complained = True
            await trio.sleep(ACCEPT_RETRY_SECONDS)
        else:
            return sock
