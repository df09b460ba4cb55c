"""Holds, in order, the output that a connection could not take at once."""

from collections import deque
from typing import TypeAlias

import trio

from teled.daemon.line.io import PortOutput, SetBaud, SetDtr, Write
from teled.daemon.service.ports.connection import PortConnection, PortError

FLUSH_S = 0.2
MAX_QUEUED_BYTES = 1 << 16
MAX_QUEUED_OUTPUTS = 4096

_Item: TypeAlias = PortOutput | bytes  # bytes are what is left of a write


class WriteQueue:
    """One connection's output. `while_working` is cancelled when `failure` is set."""

    def __init__(self, name: str, connection: PortConnection) -> None:
        self._name = name
        self._connection = connection
        self._queue: deque[tuple[_Item, float]] = deque()  # each with the time when it was put
        self._queued_bytes = 0
        self._dtr_delay = 0.0  # how long the last drop of DTR had to wait
        self._changed = trio.Event()
        self._finishing = False
        self._writing = trio.CancelScope(shield=True)  # so that a goodbye outlives a cancellation
        self.while_working = trio.CancelScope()
        self.failure: PortError | None = None

    def put(self, output: PortOutput) -> None:
        """Write at once if nothing waits, and otherwise queue."""
        if self.failure is not None:
            return
        item: _Item = output
        if isinstance(output, Write) and not self._queue:
            try:
                item = self._connection.write_now(output.data)
            except PortError as error:
                self.fail(error)
                return
            if not item:
                return
        self._queue.append((item, trio.current_time()))
        self._queued_bytes += _size(item)
        self._changed.set()
        if self._queued_bytes > MAX_QUEUED_BYTES or len(self._queue) > MAX_QUEUED_OUTPUTS:
            self.fail(
                PortError(f"{self._name} takes no output: check the cable and the flow control")
            )

    def fail(self, error: PortError) -> None:
        """Stop at once."""
        self.failure = self.failure or error
        self._writing.cancel()
        self.while_working.cancel()

    def finish(self) -> None:
        """Allow FLUSH_S for what is queued, and then stop."""
        self._finishing = True
        self._writing.deadline = trio.current_time() + FLUSH_S
        self._changed.set()

    async def run(self) -> None:
        """Work through the queue until `finish` or `fail`."""
        with self._writing:
            while self._queue or not self._finishing:
                if not self._queue:
                    self._changed = trio.Event()
                    await self._changed.wait()
                    continue
                item, put_at = self._queue[0]
                try:
                    await self._perform(item, put_at)
                except PortError as error:
                    self.fail(error)
                    return
                self._queue.popleft()
                self._queued_bytes -= _size(item)

    async def _perform(self, item: _Item, put_at: float) -> None:
        match item:
            case SetDtr(high):
                if high:  # a pulse that began late ends late, or the modem would miss it
                    await trio.sleep_until(put_at + self._dtr_delay)
                await self._connection.set_dtr(high)
                self._dtr_delay = 0 if high else trio.current_time() - put_at
            case SetBaud(baud):
                await self._connection.set_baud(baud)
            case Write(data):
                await self._connection.write(self._connection.write_now(data))
            case bytes():
                await self._connection.write(item)


def _size(item: _Item) -> int:
    if isinstance(item, Write):
        return len(item.data)
    return len(item) if isinstance(item, bytes) else 0
