"""Serves one client of the socket. Its requests start in order, and its memory is bounded."""

import logging
import math
import socket
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Protocol

import trio
from msgspec import UNSET

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import (
    LOOKING,
    ListCalls,
    ListGames,
    Method,
    Subscribe,
)
from teled.daemon.api.schema import Snapshot
from teled.daemon.api.server import jsonrpc
from teled.daemon.api.server.event_log import EventLog
from teled.daemon.api.server.jsonrpc import RpcRequest
from teled.daemon.api.server.send_queue import SendQueue

READ_BYTES = 4 << 10
MAX_IN_FLIGHT = 64  # requests
MAX_IN_FLIGHT_BYTES = 2 << 20
# What a client may have, whatever the others do, once the server is short of memory.
SPARE_IN_FLIGHT = 5
SPARE_UNSENT_BYTES = 8 << 10
REQUEST_BYTES = 200  # what a parsed request costs, beyond its text
TASK_BYTES = 5 << 10  # what a request in flight costs, beyond that
MAX_BATCH_REPLY_BYTES = 4 << 20  # once passed, the rest of the batch is refused
MAX_JUNK = 100  # lines in a row that hold no request

SLOT_SECONDS = 2.0  # how long a request waits for one in flight to end before it is refused
STALL_SECONDS = 10.0  # how long a client with too much unread output may read nothing
PROBE_SECONDS = 1.0  # between checks that a half-closed client is still there
FINISH_SECONDS = 0.1  # left to requests in flight when the connection ends
FLUSH_SECONDS = 0.5  # left to unsent output after that

log = logging.getLogger(__name__)


class ConnectionOwner(Protocol):
    """What a connection needs of its server."""

    event_log: EventLog
    start_lock: trio.StrictFIFOLock

    @property
    def saved(self) -> Callable[[], Awaitable[None]]: ...

    async def perform(self, method: Method) -> object: ...

    def snapshot(self, method: Subscribe) -> Snapshot: ...

    def account(self, connection: "ClientConnection", held: int) -> None: ...

    def memory_is_low(self) -> bool: ...


@dataclass(slots=True)
class _RequestLine:
    """The requests of one line, whose replies go out together."""

    batch: bool
    size: int
    unanswered: int
    replies: list[bytes] = field(default_factory=list)
    reply_bytes: int = 0


class ClientConnection:
    def __init__(self, server: ConnectionOwner, sock: trio.socket.SocketType) -> None:
        self._server = server
        # trio's own send yields before it says how much went, and a drop could come between.
        self._socket = socket.socket(fileno=sock.detach())
        self._socket.setblocking(False)
        self._lines = jsonrpc.Lines()
        self._send_queue = SendQueue(server.event_log)
        self._serving = trio.CancelScope()
        self._in_flight: set[trio.CancelScope] = set()
        self._listing = trio.Lock()
        self._changed = trio.lowlevel.ParkingLot()
        self._open_bytes = 0  # of lines that are not wholly answered, and their replies so far
        self._junk = 0
        self._out_of_slots = False  # a request found no slot in time, and none has ended since
        self._gone = False  # closed both ways; what it sent before that is still carried out
        self._dropped = False
        self.last_progress = trio.current_time()  # when it last ended a line or took output

    async def run(self) -> None:
        """Serve the client until it closes, has had every reply, or is dropped."""
        with self._socket:
            try:
                with self._serving:
                    async with trio.open_nursery() as nursery:
                        try:
                            nursery.start_soon(self._write)
                            await self._read(nursery)
                            await self._finish_replies()
                        finally:
                            self._serving.cancel()
                            for scope in self._in_flight:
                                scope.relative_deadline = FINISH_SECONDS
            finally:
                with trio.move_on_after(FLUSH_SECONDS, shield=True), suppress(OSError):
                    await self._close()

    def notify(self) -> None:
        """An event was published."""
        if self._send_queue.cursor is None:
            return
        if self._server.event_log.reaches(self._send_queue.cursor):
            self._changed.unpark_all()
        else:
            self.drop(ApiError("events_lost", "dropped: this client fell behind the events"))

    def drop(self, reason: ApiError) -> None:
        """Stop serving the client, and tell it why."""
        if self._dropped:
            return
        log.info("client %s", reason.message)
        self._dropped = True
        self._serving.cancel()
        self._cancel_requests()
        self._lines = jsonrpc.Lines()
        self._send_queue.cut_short()
        self._send_queue.put(jsonrpc.reply(None, reason))
        self._server.account(self, 0)

    async def _read(self, nursery: trio.Nursery) -> None:
        while True:
            data = await self._receive()
            lines = self._lines.feed(data)
            self._open_bytes += sum(map(len, lines))
            self._update()
            while lines:
                await self._start(nursery, lines.pop(0))
            if not data:
                return

    async def _start(self, nursery: trio.Nursery, text: bytes) -> None:
        self.last_progress = trio.current_time()
        async with self._server.start_lock if len(text) > READ_BYTES else nullcontext():
            parsed = jsonrpc.parse(text)
        requests = parsed if isinstance(parsed, list) else [parsed]
        parsed_bytes = REQUEST_BYTES * len(requests)
        self._open_bytes += parsed_bytes
        line = _RequestLine(isinstance(parsed, list), len(text) + parsed_bytes, len(requests))
        self._update()
        for request in requests:
            await self._wait_for_reader()
            if not await self._wait_for_slot(line):
                message = f"too many requests are in flight: {MAX_IN_FLIGHT} and 2 MiB at most"
                request = RpcRequest(request.id, ApiError("too_large", message))
            # `start` returns only once the task has run up to its first checkpoint, where a
            # method has had its effect. Tasks that were merely spawned would run in any order.
            async with self._server.start_lock:
                await nursery.start(self._answer, request, line)
            self._update()
        junk = all(r.id is None and isinstance(r.action, ApiError) for r in requests)
        self._junk = self._junk + 1 if junk else 0
        if self._junk >= MAX_JUNK:
            self.drop(ApiError("invalid_request", f"dropped: {MAX_JUNK} lines were not JSON-RPC"))

    async def _wait_for_reader(self) -> None:
        """Back-pressure: a client that is slow to read gets no more work done."""
        while (
            unsent := self._send_queue.held
        ) > SPARE_UNSENT_BYTES and self._server.memory_is_low():
            read = await self._until(lambda: self._send_queue.held < unsent, STALL_SECONDS)
            if not read and self._server.memory_is_low():
                self.drop(ApiError("timeout", "dropped: this client does not read its replies"))
                await trio.lowlevel.checkpoint()

    async def _wait_for_slot(self, line: _RequestLine) -> bool:
        def free() -> bool:
            others = 0 if self._gone else self._open_bytes - line.size - line.reply_bytes
            slots = SPARE_IN_FLIGHT if self._server.memory_is_low() else MAX_IN_FLIGHT
            return len(self._in_flight) < slots and others < MAX_IN_FLIGHT_BYTES

        if not await self._until(free, 0 if self._out_of_slots else SLOT_SECONDS):
            self._probe()
        self._out_of_slots = not (free() or self._gone)
        return not self._out_of_slots

    async def _answer(
        self, request: RpcRequest, line: _RequestLine, task_status: trio.TaskStatus[None]
    ) -> None:
        # Or else a cancelled `start` would wait for this task, which nothing would then cancel.
        await trio.lowlevel.checkpoint_if_cancelled()
        task_status.started()
        with trio.CancelScope(shield=True) as scope:
            self._in_flight.add(scope)
            if self._gone:
                scope.cancel()
            if isinstance(request.action, ListGames | ListCalls):
                # These replies are large, so a client has one in memory at a time.
                async with self._listing:
                    await self._wait_for_reader()
                    await self._perform(request, line)
            else:
                await self._perform(request, line)
        self._in_flight.remove(scope)
        self._update()

    async def _perform(self, request: RpcRequest, line: _RequestLine) -> None:
        method, id = request.action, None if request.id is UNSET else request.id
        cursor = None
        try:
            result: object
            if isinstance(method, ApiError):
                result = method
            elif self._gone and isinstance(method, LOOKING):
                result = None  # it changes nothing, and nobody would read the result
            elif line.reply_bytes > MAX_BATCH_REPLY_BYTES:
                result = ApiError("too_large", "the batch's replies passed 4 MiB")
            elif isinstance(method, Subscribe):
                result = snapshot = self._server.snapshot(method)
                cursor = snapshot.seq if method.since is None else method.since
            else:
                result = await self._server.perform(method)
            reply = jsonrpc.reply(id, result)
        except ApiError as error:
            reply = jsonrpc.reply(id, error)
        except Exception:
            log.exception("%s failed", type(method).__name__)
            reply = jsonrpc.reply(id, ApiError("internal_error", "a bug: see the daemon's log"))
        self._collect(line, None if request.id is UNSET else reply)
        if cursor is not None and not (self._gone or self._dropped):
            # Subscribing twice must not skip the events that the first has not yet sent.
            owed = self._send_queue.cursor
            self._send_queue.cursor = cursor if owed is None else min(cursor, owed)

    def _collect(self, line: _RequestLine, reply: bytes | None) -> None:
        if reply is not None:
            line.replies.append(reply)
            line.reply_bytes += len(reply)
            self._open_bytes += len(reply)
        line.unanswered -= 1
        if line.unanswered:
            return
        self._open_bytes -= line.size + line.reply_bytes
        if line.replies and not (self._gone or self._dropped):
            joined = b",".join(line.replies)
            self._send_queue.put(b"[%b]" % joined if line.batch else joined)

    async def _write(self) -> None:
        try:
            while True:
                await self._until(self._send_queue.peek)
                await self._flush()
        except OSError:
            self._mark_gone()

    async def _flush(self) -> None:
        while self._send_queue.peek():
            await self._server.saved()
            try:
                self._send_queue.sent(self._socket.send(self._send_queue.peek()))
            except BlockingIOError:
                await trio.lowlevel.wait_writable(self._socket)
            else:
                self.last_progress = trio.current_time()
                self._update()
                await trio.lowlevel.checkpoint()

    async def _receive(self) -> bytes:
        while True:
            await trio.lowlevel.wait_readable(self._socket)
            try:
                return self._socket.recv(READ_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return b""

    async def _finish_replies(self) -> None:
        """After a half-close, keep sending replies and events while the client can read them."""

        def done() -> bool:
            return not (
                self._in_flight or self._send_queue.peek() or self._send_queue.cursor is not None
            )

        while not done():
            self._probe()
            await self._until(done, PROBE_SECONDS)

    def _probe(self) -> None:
        """Reading cannot tell a half-close from a full one, but writing nothing can."""
        try:
            self._socket.send(b"")
        except BlockingIOError:
            pass
        except OSError:
            self._mark_gone()

    def _mark_gone(self) -> None:
        self._gone = True
        self._send_queue.clear()
        self._cancel_requests()
        self._update()

    def _cancel_requests(self) -> None:
        for scope in self._in_flight:
            scope.cancel()

    async def _close(self) -> None:
        if self._dropped:
            # The reason must fit in a socket that is full and may not be read for a long time.
            size = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * size)
        await self._flush()
        if self._dropped:
            # A client that is still writing would fail on a closed socket before it read why.
            self._socket.shutdown(socket.SHUT_WR)
            while await self._receive():
                pass

    def _update(self) -> None:
        self._changed.unpark_all()
        if not self._dropped:
            requests = self._lines.held + self._open_bytes + TASK_BYTES * len(self._in_flight)
            self._server.account(self, requests + self._send_queue.held)

    async def _until(self, ready: Callable[[], object], seconds: float = math.inf) -> bool:
        if not ready():
            with trio.move_on_after(seconds):
                while not ready():
                    await self._changed.park()
        return bool(ready())
