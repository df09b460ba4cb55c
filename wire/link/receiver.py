"""The receiving half of selective repeat: segments in, messages and stream out in order."""

from collections.abc import Iterator

from teled.wire.events import Message, Stream
from teled.wire.link.errors import PeerError
from teled.wire.link.frames import (
    MAX_SEALED_MESSAGE,
    MODULUS,
    WINDOW,
    Frame,
    Kind,
    Segment,
    segments,
)


class Receiver:
    """It uses no timer, so a recording reads the same however the link is tuned."""

    def __init__(self) -> None:
        self._next = 0  # the count of segments handed over
        self._held: dict[int, Segment] = {}  # by count; fewer than WINDOW
        self._message = b""
        self.stream_received = 0  # bytes

    @property
    def ack(self) -> int:
        return self._next % MODULUS

    @property
    def held(self) -> list[int]:
        """How far beyond `ack` each segment lies that waits behind a gap."""
        return [count - self._next for count in self._held]

    @property
    def received(self) -> int:
        """How many segments have come, in order or not."""
        return self._next + len(self._held)

    def is_behind(self, frame: Frame) -> bool:
        """Whether this frame or a later one has been seen, which makes this one a resend."""
        offset = (frame.seq - self._next) % MODULUS
        return offset >= WINDOW or offset <= max(self.held, default=-1)

    def accept(self, frame: Frame) -> Iterator[Message | Stream]:
        """Take a sequenced frame, and yield all that it completes."""
        if not frame.payload:
            raise PeerError("a numbered frame has no payload")
        for seq, segment in enumerate(segments(frame.kind, frame.payload), frame.seq):
            offset = (seq - self._next) % MODULUS
            if offset < WINDOW:
                self._held.setdefault(self._next + offset, segment)
        while self._next in self._held:
            if stream := self._take_stream():
                yield Stream(stream)
            elif message := self._take_fragment():
                yield Message(message)

    def _take(self) -> Segment:
        self._next += 1
        return self._held.pop(self._next - 1)

    def _take_stream(self) -> bytes:
        stream = b""
        while self._next in self._held and self._held[self._next].kind is Kind.STREAM:
            stream += self._take().data
        self.stream_received += len(stream)
        return stream

    def _take_fragment(self) -> bytes:
        """The whole message if the next segment ends it, and otherwise nothing."""
        segment = self._take()
        self._message += segment.data
        if len(self._message) > MAX_SEALED_MESSAGE:
            raise PeerError(f"a message is longer than {MAX_SEALED_MESSAGE} bytes")
        if segment.kind is Kind.FRAGMENT:
            return b""
        message, self._message = self._message, b""
        return message
