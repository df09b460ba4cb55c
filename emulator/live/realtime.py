"""Keeps an exchange in step with trio's clock, and carries bytes between ports and descriptors."""

import math
import os
from collections.abc import Callable
from contextlib import suppress

import trio

from teled.emulator.exchange import Exchange
from teled.emulator.live.protocols.raw import RawProtocol
from teled.emulator.network.channel import BUFFER_BYTES
from teled.emulator.port import Port

# A sender that has filled its port is woken for this much room, and not for every byte.
REFILL_BYTES = BUFFER_BYTES // 8


class RealTime:
    """Use the exchange only inside `with realtime:`, and do not await there."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self._origin = trio.current_time() - exchange.now
        self._due: dict[Callable[[], object], None] = {}  # an ordered set
        self._sleep = trio.CancelScope()
        self.observers: set[Callable[[], None]] = set()  # called after all that may be a change

    def __enter__(self) -> None:
        exchange, now = self.exchange, trio.current_time() - self._origin
        # On a busy machine several timers are due at once, and each may make a state of its own.
        while self.observers and (due := exchange.deadline) is not None and due <= now:
            exchange.advance(due)
            self._observe()
        exchange.advance(now)

    def __exit__(self, *exception: object) -> None:
        while self._due:
            due, self._due = self._due, {}
            for action in due:
                action()
        self._observe()
        deadline = self.exchange.deadline
        self._sleep.deadline = math.inf if deadline is None else deadline + self._origin

    def _observe(self) -> None:
        for observer in self.observers:
            observer()

    def watch(self, port: Port, action: Callable[[], object]) -> None:
        """Call `action` when this `with` block ends, and each later one that changes `port`."""
        port.on_change = lambda: self._due.setdefault(action)
        port.on_change()

    async def run(self) -> None:
        while True:
            self._sleep = trio.CancelScope()
            with self:
                pass
            with self._sleep:
                await trio.sleep_forever()


class Relay:
    """Joins a port to a non-blocking descriptor, with back-pressure both ways."""

    def __init__(self, realtime: RealTime, port: Port, fd: int, take: Callable[[], bytes]) -> None:
        self._realtime = realtime
        self._port = port
        self._fd: int | None = fd
        self._take = take
        self._unsent = b""
        self._stalled = trio.Event()
        self._wanted: Callable[[], bool] | None = None
        self._came = trio.Event()
        self.wrote = False
        with realtime:
            realtime.watch(port, self.flush)

    def flush(self) -> None:
        while not self._stalled.is_set() and (data := self._unsent or self._take()):
            try:
                sent = len(data) if self._fd is None else os.write(self._fd, data)
            except BlockingIOError:
                sent = 0
            except OSError:
                sent = len(data)  # the reader has gone, which its own task is about to find
            self.wrote = True
            self._unsent = data[sent:]
            if self._unsent:
                self._stalled.set()
        if self._wanted and self._wanted():
            self._came.set()

    def discard_output(self) -> None:
        """Never touch the descriptor again."""
        self._fd = None
        self._stalled = trio.Event()
        with self._realtime:
            self.flush()

    async def keep_flushing(self) -> None:
        while True:
            await self._stalled.wait()
            if self._fd is None:
                return
            await trio.lowlevel.wait_writable(self._fd)
            self._stalled = trio.Event()
            with self._realtime:
                self.flush()

    async def until(self, wanted: Callable[[], bool]) -> None:
        """Wait until a change of the port makes `wanted` true. Only one task may wait."""
        if not wanted():
            self._wanted, self._came = wanted, trio.Event()
            try:
                await self._came.wait()
            finally:
                self._wanted = None

    async def feed(self, data: bytearray) -> None:
        """Write all of `data` to the port. If cancelled, `data` holds what is left."""
        while data:
            with self._realtime:
                del data[: self._port.write(bytes(data))]
            if data:
                await self.until(lambda: self._port.room >= REFILL_BYTES)

    async def feed_from(self, stream: trio.SocketStream, protocol: RawProtocol) -> None:
        """Pass what the peer sends to the port, until the peer closes."""
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while received := await stream.receive_some(BUFFER_BYTES):
                protocol.receive(received)
                while True:
                    with self._realtime:
                        data = protocol.next_data()
                        self.flush()
                    if not data:
                        break
                    await self.feed(bytearray(data))
                await self.until(lambda: protocol.backlog < BUFFER_BYTES)
