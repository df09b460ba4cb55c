"""A passive decoder: what the frames of a recorded call held, without running a link.

It knows nothing of time, so a recording reads the same however a later release tunes its link.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

from teled.wire import frames
from teled.wire.errors import PeerError
from teled.wire.events import Aborted, Established, Message, Stream, Violation
from teled.wire.frames import Frame, Hello, Kind
from teled.wire.inbox import Inbox
from teled.wire.stuffing import Splitter


@dataclass(frozen=True, slots=True)
class Seen:
    """An undamaged frame."""

    kind: Kind
    seq: int
    ack: int
    payload: bytes
    resend: bool

    @property
    def detail(self) -> str:
        """What the link's own frames say, in words."""
        if self.kind.greets:
            return _describe_hello(frames.decode_hello(self.payload))
        if self.kind is Kind.ABORT:
            return f"reason {int.from_bytes(self.payload[:1])}"
        words, rest = [], self.payload
        if self.kind in (Kind.POLL, Kind.ANSWER):
            words, rest = [f"token {int.from_bytes(rest[:1])}"], rest[1:]
        if self.kind.reports and (held := frames.decode_held(rest)):
            words += ["holds", *(str((self.ack + offset) % frames.MODULUS) for offset in held)]
        return " ".join(words)


@dataclass(frozen=True, slots=True)
class Damaged:
    """Bytes before a flag that are no frame of this call."""

    data: bytes


TapItem = Seen | Damaged | Established | Message | Stream | Aborted | Violation


@dataclass(slots=True)
class _Direction:
    splitter: Splitter = field(default_factory=lambda: Splitter(frames.MAX_FRAME))
    inbox: Inbox | None = None  # None outside a call
    nonce: bytes | None = None  # of the latest hello sent this way
    seed: int | None = None
    # The sender's and the receiver's nonce, by the latest proving hello of each direction.
    offers: dict[Hashable, tuple[bytes, bytes]] = field(default_factory=dict)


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
        for run in way.splitter.feed(data):
            frame = frames.decode(run, way.seed) or _begin(way, run, items)
            if frame is None:
                items.append(Damaged(run))
                continue
            resend = bool(frame.kind.sequenced and way.inbox and way.inbox.is_behind(frame))
            items.append(Seen(frame.kind, frame.seq, frame.ack, frame.payload, resend))
            if frame.kind is Kind.HELLO:
                _note_hello(direction, way, back, frames.decode_hello(frame.payload))
            else:
                _hand_over(way, frame, items)
        return items


def _begin(way: _Direction, run: bytes, items: list[TapItem]) -> Frame | None:
    """Start a new call if the frame's CRC was seeded by nonces that the hellos have offered."""
    for sender, receiver in way.offers.values():
        seed = frames.crc_seed(sender, receiver)
        if frame := frames.decode(run, seed):
            way.seed, way.inbox = seed, Inbox()
            items.append(Established(sender))
            return frame
    return None


def _note_hello(name: Hashable, way: _Direction, back: _Direction, hello: Hello | None) -> None:
    if hello is None or hello.nonce == back.nonce:  # an echo
        return
    way.nonce = hello.nonce
    if hello.heard:
        way.offers[name] = (hello.nonce, hello.heard)
        back.offers[name] = (hello.heard, hello.nonce)


def _hand_over(way: _Direction, frame: Frame, items: list[TapItem]) -> None:
    if way.inbox is None:
        return
    try:
        if frame.kind is Kind.ABORT:
            way.inbox = None
            items.append(Aborted(frames.first_byte(frame)[0]))
        elif frame.kind.sequenced:
            items.extend(way.inbox.accept(frame))
    except PeerError as error:
        way.inbox = None
        items.append(Violation(str(error)))


def _describe_hello(hello: Hello | None) -> str:
    if hello is None:
        return "malformed"
    if hello.version != frames.VERSION:
        return f"version {hello.version}"
    heard = f" heard {hello.heard.hex()}" if hello.heard else ""
    return f"version {hello.version} nonce {hello.nonce.hex()}{heard}"
