"""A passive decoder: what the frames of a recorded call held, without running a link.

It uses no timer, so a recording reads the same however a later release tunes its link. It
also reads protocol version 1. In version 2 the messages and the stream that it gives are sealed.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from teled.wire.events import Aborted, Established, Message, Stream, Violation
from teled.wire.link import frames
from teled.wire.link.errors import PeerError
from teled.wire.link.frames import Frame, Hello, Kind
from teled.wire.link.framing import Context, Damaged, Decoder
from teled.wire.link.receiver import Receiver
from teled.wire.link.stuffing import FULL, LIGHT

__all__ = ["Damaged", "Seen", "Tap", "TapItem"]

# Version 1 sealed nothing, so its short headers stood for smaller payloads.
_VERSION_1_SHORT_KINDS = frames.SHORT_KINDS | {
    2: (Kind.STREAM, 1),
    3: (Kind.STREAM, 2),
    4: (Kind.STREAM, 3),
    5: (Kind.MESSAGE, 2),
}


@dataclass(frozen=True, slots=True)
class Seen:
    """A frame that came undamaged, or was mended."""

    kind: Kind
    seq: int
    ack: int
    payload: bytes
    resend: bool  # or a REPAIR, which stands in for one
    size: int  # bytes on the line; 0 for a frame that a REPAIR has just put right
    short: bool  # it had a one-byte header
    strength: int  # of its parity; 0 for none
    mended: int  # bytes that the parity put right

    @property
    def detail(self) -> str:
        """What the link's own frames say, in words."""
        if self.kind.is_hello:
            return _describe_hello(frames.decode_hello(self.payload))
        if self.kind is Kind.ABORT:
            return f"reason {int.from_bytes(self.payload[:1])}"
        if self.kind is Kind.REPAIR:
            return f"({len(self.payload)} bytes)"
        words, rest = [], self.payload
        if self.kind in (Kind.POLL, Kind.ANSWER):
            words, rest = [f"token {int.from_bytes(rest[:1])}"], rest[1:]
        if self.kind.has_map and (held := frames.decode_held(rest)):
            words += ["holds", *(str((self.ack + offset) % frames.MODULUS) for offset in held)]
        return " ".join(words)


TapItem = Seen | Damaged | Established | Message | Stream | Aborted | Violation


@dataclass(slots=True)
class _Direction:
    decoder: Decoder = field(default_factory=lambda: Decoder(Context()))
    receiver: Receiver | None = None  # None outside a call
    hello: Hello | None = None  # the latest that was sent this way
    escapes_plus: bool = False  # that hello was of version 1, and offered no newer frame format
    # Calls that may begin, by the direction of the hello that suggested them: the nonce of
    # this direction's sender, and the context of its frames.
    offers: dict[Hashable, tuple[bytes, Context]] = field(default_factory=dict)


class Tap:
    """`directions` are the caller's names for the two ways along the line."""

    def __init__(self, directions: tuple[Hashable, Hashable] = ("in", "out")) -> None:
        one, other = _Direction(), _Direction()
        self._ways = {directions[0]: (one, other), directions[1]: (other, one)}

    def feed(self, direction: Hashable, data: bytes) -> list[TapItem]:
        """Each frame that `data` completes, followed by what its receiver would hand over.

        `Established`, with the sender's nonce, comes before a direction's first frame of a call.
        """
        way, back = self._ways[direction]
        items: list[TapItem] = []
        for item in way.decoder.feed(data):
            if isinstance(item, Damaged):
                items.append(item)
                continue
            frame = item.frame
            # The first context is that of the call in progress.
            if item.context is not way.decoder.contexts[0] and not frame.kind.is_hello:
                sender = next(
                    nonce for nonce, offer in way.offers.values() if offer is item.context
                )
                way.decoder.contexts[0] = item.context
                way.receiver = Receiver()
                items.append(Established(sender))
            behind = frame.kind.sequenced and way.receiver and way.receiver.is_behind(frame)
            resend = frame.kind is Kind.REPAIR or bool(behind and not item.late)
            form = (item.size, item.short, item.strength, item.mended)
            items.append(Seen(frame.kind, frame.seq, frame.ack, frame.payload, resend, *form))
            if frame.kind is Kind.HELLO:
                _note_hello(direction, way, back, frame.payload)
            else:
                _hand_over(way, frame, items)
        return items


def _note_hello(name: Hashable, way: _Direction, back: _Direction, payload: bytes) -> None:
    """Get ready for the call that a hello may begin: with the nonce that it heard, or crossed."""
    hello, theirs = frames.decode_hello(payload), back.hello
    if hello is None or (theirs and hello.nonce == theirs.nonce):  # an echo
        return
    way.hello = hello
    way.escapes_plus = hello.version == 1 and payload == frames.encode_hello(hello)
    if hello.heard:
        _offer_call((name, "heard"), way, back, hello, hello.heard)
    if theirs:  # also if it heard another nonce, which may be from before a restart
        _offer_call((name, "crossed"), way, back, hello, theirs.nonce)


def _offer_call(
    key: Hashable, way: _Direction, back: _Direction, hello: Hello, peer: bytes
) -> None:
    peer_escapes_plus = back.hello and back.hello.nonce == peer and back.escapes_plus
    stuffing = FULL if way.escapes_plus or peer_escapes_plus else LIGHT
    kinds = _VERSION_1_SHORT_KINDS if hello.version == 1 else frames.SHORT_KINDS
    for each, sender, receiver in ((way, hello.nonce, peer), (back, peer, hello.nonce)):
        each.offers[key] = (
            sender,
            Context(frames.crc_seed(sender, receiver), stuffing=stuffing, short_kinds=kinds),
        )
        current = each.decoder.contexts[0]
        others = {offer.seed: offer for _, offer in each.offers.values()}
        others.pop(current.seed, None)
        each.decoder.contexts = [current, *others.values(), Context()]  # the last is for hellos


def _hand_over(way: _Direction, frame: Frame, items: list[TapItem]) -> None:
    if way.receiver is None:
        return
    try:
        if frame.kind is Kind.ABORT:
            way.receiver = None
            items.append(Aborted(frames.first_byte(frame)[0]))
        elif frame.kind.sequenced:
            items.extend(way.receiver.accept(frame))
            way.decoder.contexts[0].seq = way.receiver.ack
    except PeerError as error:
        way.receiver = None
        items.append(Violation(str(error)))


def _describe_hello(hello: Hello | None) -> str:
    if hello is None:
        return "malformed"
    if hello.version > frames.VERSION:
        return f"version {hello.version}"
    heard = f" heard {hello.heard.hex()}" if hello.heard else ""
    return f"version {hello.version} nonce {hello.nonce.hex()}{heard}"
