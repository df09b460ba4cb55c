"""The exchange of hellos by which two ends learn each other's nonce."""

import math

from teled.wire.events import Echoed, Established, Incompatible, LinkEvent, Restarted
from teled.wire.link.frames import VERSION, Frame, Hello, Kind, crc_seed, encode_hello
from teled.wire.link.framing import Context

FIRST_REPEAT_S = 0.5  # counted from when the hello has left the wire
LAST_REPEAT_S = 3.0
REPEAT_GROWTH = 1.5
AFTER_PROOF_S = 0.15  # before a whole hello follows the ACK that stood in for it


class HelloExchange:
    """Only a frame that depends on our nonce is believed, so a stale one changes nothing.

    An end that is in a call answers a new nonce with BUSY, which establishes nothing. With a HELLO,
    the newcomer would join a link that is about to end, and would then be restarted too.

    When two first hellos cross, each end answers with an ACK in place of a second hello.
    Its CRC proves as much, in a fifth of the bytes.
    """

    def __init__(self, nonce: bytes, now: float) -> None:
        self._nonce = nonce
        self._has_sent = False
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
            crossed = self._has_sent and hello.heard is None and hello.nonce != self._peer
            self._note_peer(hello)
            if fresh:
                return self.establish()
            self._repeat = FIRST_REPEAT_S
            answer = Kind.ACK if crossed else Kind.HELLO
            self._schedule(answer, hello.nonce, now)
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
        return self.established and (hello.nonce, hello.heard) == (self._peer, self._nonce)

    def frame(self) -> Frame:
        """The frame to send when `due`."""
        kind, heard = self._next_hello
        if kind is Kind.ACK:
            return Frame(kind)
        return Frame(kind, payload=encode_hello(Hello(self._nonce, heard)))

    def sent(self, left: float) -> None:
        self._has_sent = True
        if self._next_hello[0] is Kind.ACK:
            self._next_hello, self.due = (Kind.HELLO, self._peer), left + AFTER_PROOF_S
            return
        self.due = math.inf if self.established else left + self._repeat
        self._repeat = min(self._repeat * REPEAT_GROWTH, LAST_REPEAT_S)

    def _note_peer(self, hello: Hello) -> None:
        self._peer = hello.nonce
        self.incoming = Context(crc_seed(hello.nonce, self._nonce))
        self.outgoing = Context(crc_seed(self._nonce, hello.nonce))

    def _schedule(self, kind: Kind, heard: bytes, now: float) -> None:
        self._next_hello = (kind, heard)
        self.due = now

    def _report_once(self, event: LinkEvent) -> list[LinkEvent]:
        if type(event) in self._reported:
            return []
        self._reported.add(type(event))
        return [event]
