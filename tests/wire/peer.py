"""A peer whose every frame the test writes by hand."""

from teled.wire.events import Established
from teled.wire.link import Link, frames
from teled.wire.link.frames import Frame, Hello, Kind
from teled.wire.link.framing import Context, Decoder
from teled.wire.link.stuffing import FULL

HOME, AWAY, STRANGER = b"home...1", b"away...1", b"away...2"


def on_wire(frame, seed=0):
    return b"~" + FULL.stuff(frames.encode(frame, seed)) + b"~"


def hello(nonce, heard=None, kind=Kind.HELLO, version=frames.VERSION):
    return on_wire(Frame(kind, payload=frames.encode_hello(Hello(nonce, heard, version))))


def from_away(kind, seq=0, ack=0, payload=b""):
    return on_wire(Frame(kind, seq, ack, payload), frames.crc_seed(AWAY, HOME))


class Peer:
    def __init__(self, baud=2400):
        self.now = 0.0
        self.link = Link(HOME, baud, self.now)
        self.events = []
        self._decoder = Decoder(Context(frames.crc_seed(HOME, AWAY)))

    def connect(self):
        self.listen()
        assert self.feed(hello(AWAY, HOME)) == [Established(AWAY)]
        self.listen(0.5)
        return self

    def feed(self, data):
        return self.link.receive(data, self.now)

    def say(self, kind, seq=0, ack=0, payload=b""):
        return self.feed(from_away(kind, seq, ack, payload))

    def listen_raw(self, seconds=0.0):
        stop = self.now + seconds
        output = self.link.transmit(self.now)
        while self.link.deadline is not None and self.link.deadline <= stop:
            self.now = max(self.now, self.link.deadline)
            self.events += self.link.tick(self.now)
            output += self.link.transmit(self.now)
        self.now = stop
        return output

    def listen(self, seconds=0.0):
        """The frames that the link sends in that time."""
        return list(self._read(self.listen_raw(seconds)))

    def _read(self, data):
        for item in self._decoder.feed(data):
            if item.frame.kind.sequenced and item.frame.seq == item.context.seq:
                count = len(frames.segments(item.frame.kind, item.frame.payload))
                item.context.seq = (item.frame.seq + count) % frames.MODULUS
            yield item.frame
