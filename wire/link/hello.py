"""The exchange of hellos by which two ends learn each other's nonce."""

import math

from teled.wire.events import Echoed, Established, Incompatible, LinkEvent, Restarted
from teled.wire.link.frames import VERSION, Frame, Hello, Kind, crc_seed, encode_hello
from teled.wire.link.framing import Context

FIRST_REPEAT_S = 0.5  # counted from when the hello has left the wire
LAST_REPEAT_S = 3.0
REPEAT_GROWTH = 1.5


class HelloExchange:
    """Only a frame that depends on our nonce is believed, so a stale one changes nothing.

    An end that is in a call answers a new nonce with BUSY, which establishes nothing. With a HELLO,
    the newcomer would join a link that is about to end, and would then be restarted too.
    """

    def __init__(self, nonce: bytes, now: float) -> None:
        self._nonce = nonce
        self._peer: bytes | None = None  # until established, merely the last nonce heard
        self._next_hello: tuple[Kind, bytes | None] = (Kind.HELLO, None)
        self._repeat = FIRST_REPEAT_S
        self._reported: set[type] = set()
        self.established = False
        self.due = now  # when to send the next hello
        self.incoming, self.outgoing = Context(), Context()

    def hear(self, kind: Kind, hello: Hello, now: float) -> list[LinkEvent]:
        if hello.version != VERSION:
            return self._report_once(Incompatible(hello.version))
        if hello.nonce == self._nonce:
            return self._report_once(Echoed())
        fresh = kind is Kind.HELLO and hello.heard == self._nonce
        if not self.established:
            self._note_peer(hello.nonce)
            if fresh:
                return self.establish()
            self._repeat = FIRST_REPEAT_S
            self._schedule(Kind.HELLO, hello.nonce, now)
        elif kind is Kind.HELLO and not fresh:
            self._schedule(Kind.HELLO if hello.nonce == self._peer else Kind.BUSY, hello.nonce, now)
        elif fresh and hello.nonce != self._peer:
            return [Restarted()]
        return []

    def establish(self) -> list[LinkEvent]:
        """The peer has shown that it knows our nonce, in a hello or in the seed of a CRC."""
        if self.established or self._peer is None:
            return []
        self.established = True
        self.due = math.inf
        return [Established(self._peer)]

    def needs_only_a_frame(self, hello: Hello) -> bool:
        """Whether the peer knows both nonces, so that any frame of ours will establish it."""
        return self.established and hello == Hello(self._peer or b"", self._nonce)

    def frame(self) -> Frame:
        """The hello to send when `due`."""
        kind, heard = self._next_hello
        return Frame(kind, payload=encode_hello(Hello(self._nonce, heard)))

    def sent(self, left: float) -> None:
        self.due = math.inf if self.established else left + self._repeat
        self._repeat = min(self._repeat * REPEAT_GROWTH, LAST_REPEAT_S)

    def _note_peer(self, peer: bytes) -> None:
        self._peer = peer
        self.incoming = Context(crc_seed(peer, self._nonce))
        self.outgoing = Context(crc_seed(self._nonce, peer))

    def _schedule(self, kind: Kind, heard: bytes, now: float) -> None:
        self._next_hello = (kind, heard)
        self.due = now

    def _report_once(self, event: LinkEvent) -> list[LinkEvent]:
        if type(event) in self._reported:
            return []
        self._reported.add(type(event))
        return [event]
