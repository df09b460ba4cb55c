"""What one client has yet to be sent: its replies and the events, in their order. No I/O."""

from collections import deque

from teled.daemon.api.server.event_log import EventLog

CHUNK_BYTES = 16 << 10  # lines are merged into writes of about this size
FINAL_BYTES = 64 << 10  # what a dropped client is still sent, ahead of the reason


class SendQueue:
    """A reply follows every event that was published before it was ready."""

    def __init__(self, event_log: EventLog) -> None:
        self._event_log = event_log
        self._replies: deque[tuple[int, bytes]] = deque()  # (the event that it follows, line)
        self._reply_bytes = 0
        self._chunk = memoryview(b"")
        self.cursor: int | None = None  # the last event taken; None unless subscribed

    @property
    def held(self) -> int:
        """Unsent bytes, leaving out the events that are still in the shared event log."""
        return self._reply_bytes + len(self._chunk)

    def put(self, message: bytes) -> None:
        self._replies.append((0 if self.cursor is None else self._event_log.seq, message + b"\n"))
        self._reply_bytes += len(message) + 1

    def peek(self) -> memoryview:
        """The next bytes to send; empty if there are none."""
        if not self._chunk:
            lines, size = [], 0
            while size < CHUNK_BYTES and (line := self._next_line()):
                lines.append(line)
                size += len(line)
            self._chunk = memoryview(b"".join(lines))
        return self._chunk

    def sent(self, count: int) -> None:
        self._chunk = self._chunk[count:]

    def cut_short(self) -> None:
        """Unsubscribe, and keep only the few lines that a socket can take unread."""
        self.cursor = None
        kept = bytes(self._chunk[: FINAL_BYTES + 1])
        if len(kept) > FINAL_BYTES:
            kept = kept[: kept.rfind(b"\n") + 1] or b"\n"
        while (line := self._next_line()) and len(kept) + len(line) <= FINAL_BYTES:
            kept += line
        self.clear()
        self._chunk = memoryview(kept)

    def clear(self) -> None:
        self.cursor = None
        self._replies.clear()
        self._reply_bytes = 0
        self._chunk = memoryview(b"")

    def _next_line(self) -> bytes:
        due = self._replies[0][0] if self._replies else self._event_log.seq
        if self.cursor is not None and self.cursor < due:
            self.cursor += 1
            return self._event_log.line(self.cursor)
        if not self._replies:
            return b""
        _, line = self._replies.popleft()
        self._reply_bytes -= len(line)
        return line
