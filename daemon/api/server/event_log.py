"""The latest events, numbered and encoded once for all subscribers."""

from collections import deque

from msgspec.structs import replace

from teled.daemon.api.schema import AnyEvent
from teled.daemon.api.server import jsonrpc

MAX_EVENTS = 4096
MAX_EVENT_BYTES = 1 << 20


class EventLog:
    """A subscriber is only a position in here, so a slow one costs no memory of its own."""

    def __init__(self) -> None:
        self.seq = 0  # of the newest event; the first is 1
        self._lines: deque[bytes] = deque()
        self._bytes = 0

    def append(self, event: AnyEvent) -> None:
        line = jsonrpc.notification(replace(event, seq=self.seq + 1)) + b"\n"
        self.seq += 1
        self._lines.append(line)
        self._bytes += len(line)
        while len(self._lines) > MAX_EVENTS or self._bytes > max(MAX_EVENT_BYTES, len(line)):
            self._bytes -= len(self._lines.popleft())

    def reaches(self, seq: int) -> bool:
        """Whether every event after `seq` is still held."""
        return self.seq - len(self._lines) <= seq <= self.seq

    def line(self, seq: int) -> bytes:
        return self._lines[seq - self.seq - 1]
