"""A model of the line, learnt from acknowledgements: its rate and its delay."""

import math
import statistics
from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from teled.wire.link.frames import MAX_PAYLOAD, OVERHEAD, SEGMENT_SIZE, WINDOW

BITS_PER_BYTE = 10  # with the start and stop bits
SLOWEST_BAUD = 300
SLOWEST_BYTE_S = BITS_PER_BYTE / SLOWEST_BAUD
FASTEST_BYTE_S = BITS_PER_BYTE / 1_000_000

LEAD_S = 0.010  # the line counts as free this early, so that waking late leaves no gap on it
JITTER_S = 0.030  # lateness that a scheduler or a USB adapter explains
PATH_MEMORY_S = 15.0  # after this a longer round trip may replace the shortest one
LONGEST_FRAME_S = 1.05  # how long a move may have to wait for the line
LONG_FRAME_S = 0.44  # the same, where frames of more than FIRST_PAYLOAD fit in it
FIRST_PAYLOAD = 8 * SEGMENT_SIZE  # bytes; a longer frame must be earned
SPEED_UP = 0.9  # of the byte time, for each long frame that is acknowledged on time
CLEARLY_FASTER = 1.1  # times the stated rate
CLEARLY_SLOWER = 1.5  # times the byte time; reads are too uneven to show less
TIMED_READS = 5  # a hello that took more reads than this to arrive shows the line's rate

PROMPT_PAYLOAD = 16  # bytes; a frame with this many is acknowledged without delay
ACK_DELAY_BYTES = 12  # byte times for which any other waits for a frame that can carry its ack


@dataclass(frozen=True, slots=True, eq=False)
class Flight:
    """When one frame was written, and how long it was."""

    written: float
    left: float  # when its last byte should have left the wire
    size: int  # bytes on the wire
    end: int  # bytes written in the call, these included; so it also orders flights


class Pacer:
    """Says when the line is free. The port cannot say, as it buffers minutes of output."""

    def __init__(self, baud: int, now: float) -> None:
        self.byte_time = self._stated = BITS_PER_BYTE / max(baud, SLOWEST_BAUD)
        self.idle_at = now  # when the last byte written will have left the wire
        self.written = 0  # bytes
        self._proven = 0  # bytes in the longest frame that was acknowledged on time
        self._fastest = self.byte_time  # no faster than stated, until an early ack proves it
        self._shortest = (0.0, 0, now)  # the best round trip: its time, its bytes, and when
        self._clear_at = now  # the first frame written after this time resets `_shortest`
        self._arrived = (now, 0)  # the last timed acknowledgement, and the `end` that it proved
        self._held_back_at = -math.inf  # when we last waited for a queue to drain
        self._suspected = 0.0  # the byte time that the last long frame implied
        self._reads: deque[tuple[float, int]] = deque(maxlen=TIMED_READS + 1)  # time and bytes

    @property
    def free_at(self) -> float:
        return self.idle_at - LEAD_S

    @property
    def path(self) -> float:
        """The seconds that a round trip takes beyond those of its own bytes."""
        trip, size, _ = self._shortest
        return max(0.0, trip - size * self.byte_time)

    @property
    def longest_payload(self) -> int:
        """Of either end's frames."""
        return min(int(LONGEST_FRAME_S / self.byte_time) - OVERHEAD, MAX_PAYLOAD)

    @property
    def payload_limit(self) -> int:
        """Of our next frame. Long frames must be earned, since the line may be slower than stated.

        Two of them and a round trip must also fit in the window, or the line would stand idle.
        """
        half_window = (
            int(WINDOW * SEGMENT_SIZE - self.path / self.byte_time) // 2 - 4 * SEGMENT_SIZE
        )
        earned = 2 * self._proven
        if self.byte_time > self._stated:  # the rate is a guess, and a queue may add to the wait
            earned = min(earned, self.longest_payload // 2)
        limit = max(min(earned, half_window, int(LONG_FRAME_S / self.byte_time)), FIRST_PAYLOAD)
        return min(self.longest_payload, limit - limit % SEGMENT_SIZE)

    def write(self, size: int, now: float) -> Flight:
        self.written += size
        self.idle_at = max(self.idle_at, now) + size * self.byte_time
        return Flight(now, self.idle_at, size, self.written)

    def read(self, size: int, now: float) -> None:
        self._reads.append((now, size))

    def time_hello(self, size: int) -> None:
        """Slow down to the pace at which a hello of `size` bytes has just come in.

        Acknowledgements cannot tell a slow line from a long one until a queue has built up.
        """
        if len(self._reads) <= TIMED_READS or sum(count for _, count in self._reads) > size:
            return
        gaps = [(after - before, count) for (before, _), (after, count) in pairwise(self._reads)]
        # The mean is the more exact, and the median ignores a read that was merely late.
        mean = sum(gap for gap, _ in gaps) / sum(count for _, count in gaps)
        pace = min(mean, statistics.median(gap / count for gap, count in gaps), SLOWEST_BYTE_S)
        if pace > self.byte_time * CLEARLY_SLOWER:
            self.byte_time = self._fastest = self._stated = pace

    def arrived(self, flight: Flight, reply: int, ahead: int, now: float) -> None:
        """Learn from a frame of `reply` bytes that answers `flight`.

        It may have had to wait for the peer's previous frame, which had `ahead` bytes.
        """
        trip = now - flight.written
        self._learn_path(flight, flight.size + reply, now)
        if trip * CLEARLY_FASTER < flight.size * self._fastest:
            self._fastest = FASTEST_BYTE_S
        self.byte_time = min(self.byte_time, max(trip / flight.size, self._fastest))
        behind = self.written - flight.end
        if self._clear_at == math.inf:
            self.idle_at = min(self.idle_at, now + behind * self.byte_time)
        # A short frame's answer is delayed on purpose, and says little unless more are behind it.
        prompt = flight.size >= PROMPT_PAYLOAD + OVERHEAD
        if now >= flight.left and (prompt or behind >= PROMPT_PAYLOAD + OVERHEAD):
            self._learn_rate(flight, reply + ahead + (0 if prompt else ACK_DELAY_BYTES), now)
        self._arrived = (now, flight.end)

    def _learn_path(self, flight: Flight, size: int, now: float) -> None:
        trip = now - flight.written
        *_, since = self._shortest
        if flight.written >= self._clear_at or trip - size * self.byte_time <= self.path:
            self._shortest = (trip, size, now)
            self._clear_at = math.inf
        elif now - since > PATH_MEMORY_S and self._clear_at == math.inf:
            # The path may have grown, which looks just like a slower line with a queue on it.
            # Only a frame that meets no queue can tell, so pause for one if we have slowed down.
            behind = self.written - flight.end
            if not behind or self.byte_time > self._stated or self._held_back_at > since:
                self._clear_at = now + behind * self.byte_time
                self.idle_at = max(self.idle_at, self._clear_at)

    def _learn_rate(self, flight: Flight, excused: int, now: float) -> None:
        last_time, last_end = self._arrived
        # The line had this long for these bytes at most, so a byte takes at least their ratio.
        taken = now - max(last_time, flight.written + self.path) - JITTER_S
        size = max(flight.end - last_end, flight.size) + excused
        if last_time > flight.written + self.path:
            size -= min(excused, 2 * OVERHEAD)  # bare replies delayed both ends of the interval
        at_least = taken / size
        # One late answer may be a stalled process. A slower line makes the next one late too.
        confirmed, self._suspected = min(at_least, self._suspected), at_least
        self.byte_time = max(self.byte_time, min(confirmed, SLOWEST_BYTE_S))
        left = now - self.path - excused * self.byte_time - JITTER_S
        if left > flight.left:
            # Bytes are queued somewhere on the way. Let them drain before adding more.
            self._held_back_at = now
            behind = self.written - flight.end
            self.idle_at = max(self.idle_at, left + behind * self.byte_time)
        else:
            self._proven = max(self._proven, flight.size)
            self.byte_time = max(self.byte_time * SPEED_UP, self._fastest)
