"""Two links joined by a serial line with faults, on virtual time."""

import math
import random
from collections import deque

from teled.wire.events import Ending, Message, Stream
from teled.wire.link import Link


class Wire:
    """One direction. It buffers without limit, as a pty nearly does, and never reorders."""

    def __init__(self, rng, baud, delay=0.0, ber=0.0, drop=0.0, insert=0.0, burst=0.0):
        self.rng = rng
        self.byte_time = 10 / baud if baud else 0.0
        self.delay = delay
        self.ber, self.drop, self.insert, self.burst = ber, drop, insert, burst
        self.cut = False
        self.read_time = 0.02  # how long bytes gather, within a frame, before they are read
        self.stalled_until = 0.0  # nothing is read before this, as when a process is not scheduled
        self.idle_at = 0.0
        self.arrivals = deque()
        self.written = bytearray()
        self._burst_left = 0

    def write(self, data, now):
        self.written += data
        piece = bytearray()
        for count, byte in enumerate(data, 1):
            self.idle_at = max(self.idle_at, now) + self.byte_time
            piece += self._damage(byte)
            # Whole frames would hide that bytes are arriving, and single bytes are slow to run.
            if piece and (
                byte == 0x7E or count == len(data) or len(piece) * self.byte_time > self.read_time
            ):
                self.arrivals.append(
                    (max(self.idle_at + self.delay, self.stalled_until), bytes(piece))
                )
                piece.clear()

    def _damage(self, byte):
        chance = self.rng.random
        if self.cut or (self.drop and chance() < self.drop):
            return b""
        if self.burst and chance() < self.burst:
            self._burst_left = self.rng.randint(2, 60)
        if self._burst_left:
            self._burst_left -= 1
            return self.rng.randbytes(1)
        if self.ber and chance() < 1 - (1 - self.ber) ** 8:
            byte ^= 1 << self.rng.randrange(8)
        extra = self.rng.randbytes(1) if self.insert and chance() < self.insert else b""
        return bytes([byte]) + extra


class End:
    """A link, the wire that it writes to, and all that it has reported."""

    def __init__(self, link, wire):
        self.link, self.wire = link, wire
        self.log = []
        self.messages = []
        self.stream = bytearray()
        self.wakes = 0
        self.react = lambda event: None

    def events(self, kind):
        return [event for _, event in self.log if isinstance(event, kind)]

    def note(self, events, now):
        for event in events:
            self.log.append((now, event))
            if isinstance(event, Message):
                self.messages.append(event.data)
            elif isinstance(event, Stream):
                self.stream += event.data
            self.react(event)


class Call:
    """`baud` is the line's true rate (0 for unpaced), and `stated` is what the links are told."""

    def __init__(self, seed=0, baud=2400, stated=None, **faults):
        self.rng = random.Random(seed)
        self.now = 0.0
        self.stated = stated or baud
        self.a, self.b = (End(self.new_link(), Wire(self.rng, baud, **faults)) for _ in range(2))
        self.watch = lambda end, data: None

    def new_link(self):
        return Link(self.rng.randbytes(8), self.stated, self.now)

    def set(self, **faults):
        for end in (self.a, self.b):
            vars(end.wire).update(faults)

    def connect(self):
        """Exchange a first message of a greeting's size, then forget it."""
        for end in (self.a, self.b):
            end.link.send(self.rng.randbytes(85))
        self.drain()
        self.wait(1)
        for end in (self.a, self.b):
            end.messages.clear()
        return self

    def drain(self, limit=600):
        self.until(lambda: self.a.link.drained and self.b.link.drained, limit)

    def until(self, done, limit=600):
        """Run until `done()`, and return how long that took."""
        start = self.now
        self._run(done, start + limit)
        assert done(), f"not done in {limit} s: {self.a.events(Ending)} {self.b.events(Ending)}"
        return self.now - start

    def wait(self, seconds):
        self._run(lambda: False, self.now + seconds)

    def _run(self, done, stop):
        pairs = ((self.a, self.b), (self.b, self.a))
        while True:
            soonest = math.inf
            for end, _ in pairs:
                end.wire.write(end.link.transmit(self.now), self.now)
                deadline = end.link.deadline
                soonest = min(soonest, math.inf if deadline is None else deadline)
                soonest = min(soonest, end.wire.arrivals[0][0] if end.wire.arrivals else math.inf)
            if done():
                return
            self.now = max(self.now, min(soonest, stop))
            if soonest > stop:
                return
            for end, other in pairs:
                self._serve(end, other.wire)

    def _serve(self, end, incoming):
        while incoming.arrivals and incoming.arrivals[0][0] <= self.now:
            _, data = incoming.arrivals.popleft()
            self.watch(end, data)
            end.note(end.link.receive(data, self.now), self.now)
        if end.link.deadline is not None and end.link.deadline <= self.now:
            end.wakes += 1
            end.note(events := end.link.tick(self.now), self.now)
            end.wire.write(end.link.transmit(self.now), self.now)
            deadline = end.link.deadline
            assert events or deadline is None or deadline > self.now, "the link would spin"
