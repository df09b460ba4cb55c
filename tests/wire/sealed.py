"""Two sealed links on a line, each with an owner that answers PeerKey and sends a greeting."""

import random
from hashlib import sha256

from teled.wire.events import Ending, Message, PeerKey, Sealed, SealFailed, Stream
from teled.wire.link import Link
from teled.wire.seal import Seal
from teled.wire.sealed_link import SealedLink
from tests.wire.line import Call

GREETING = b"twelve bytes"


def private_key(name):
    return sha256(name.encode()).digest()


class Station:
    """It demands its secret, if it has one, unless told otherwise."""

    def __init__(self, name, secret=None, *, demands=None, may_guess=True, slow_tags=True):
        self.seal = Seal(private_key(name), secret, random.Random(name).randbytes)
        self.demands = secret is not None if demands is None else demands
        self.may_guess, self.slow_tags = may_guess, slow_tags

    def take(self, end, call, called):
        """Put a new sealed link on this end of the call."""
        end.nonce = nonce = call.rng.randbytes(8)
        end.link = SealedLink(
            nonce, call.stated, call.now, self.seal, slow_tags=self.slow_tags, called=called
        )

        def react(event):
            if isinstance(event, PeerKey):
                end.link.meet(demands_secret=self.demands, may_guess=self.may_guess)
                end.link.send(GREETING)

        end.react = react


class SealedCall(Call):
    def __init__(self, a=None, b=None, *, called=(True, False), **line):
        super().__init__(**line)
        (a or Station("a")).take(self.a, self, called[0])
        (b or Station("b")).take(self.b, self, called[1])

    def settle(self):
        """Run until each end is sealed or has failed."""
        self.until(lambda: all(end.events(Sealed | Ending) for end in (self.a, self.b)))
        return self

    def connect(self):
        self.settle().drain()
        self.wait(2)
        for end in (self.a, self.b):
            assert end.messages == [GREETING]
            end.messages.clear()
        return self


def failures(*ends):
    return [event.why for end in ends for event in end.events(SealFailed)]


class Relay:
    """Two calls, whose inner ends are plain links. It reads each frame and frames it anew.

    `tamper` is given each message and piece of the stream from `a`, and returns what `b` gets.
    """

    def __init__(self, a=None, b=None, called=(True, False), baud=9600):
        self._calls = Call(1, baud), Call(2, baud)
        (self.a, self.near), (self.b, self.far) = ((call.a, call.b) for call in self._calls)
        (a or Station("a")).take(self.a, self._calls[0], called[0])
        (b or Station("b")).take(self.b, self._calls[1], called[1])
        # Each inner end takes the nonce of the station that it stands for, as a wire would.
        self.near.link, self.far.link = Link(self.b.nonce, baud, 0), Link(self.a.nonce, baud, 0)
        self.tamper = self.tamper_back = lambda event: [event]
        self.near.react = lambda event: self._pass(event, self.tamper, self.far)
        self.far.react = lambda event: self._pass(event, self.tamper_back, self.near)

    def _pass(self, event, tamper, end):
        for each in tamper(event) if isinstance(event, Message | Stream) else ():
            (end.link.send if isinstance(each, Message) else end.link.write)(each.data)

    def wait(self, seconds, step=0.1):
        for _ in range(round(seconds / step)):
            for call in self._calls:
                call.wait(step)
        return self
