"""The layout of a frame: its header, its CRC, and the payloads of the link's own frames."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from construct import (
    Bytes,
    Const,
    ConstructError,
    If,
    Int8ub,
    Int16ub,
    Int32ul,
    Struct,
    this,
)

from teled.wire.link.errors import PeerError

VERSION = 2  # of the protocol, and so of the hello
NONCE_SIZE = 8  # bytes
MODULUS = 128  # sequence numbers have seven bits
WINDOW = MODULUS // 2  # segments; the most that selective repeat can tell apart
SEGMENT_SIZE = 32  # bytes of payload that one sequence number covers, at most
MAX_PAYLOAD = 32 * SEGMENT_SIZE  # bytes
MAX_MESSAGE = 4096  # bytes of plain text
MAX_SEALED_MESSAGE = MAX_MESSAGE + 16  # with its tag

# Two bits of type, seven of number and seven of ack. A BitStruct took a seventh of a replay's time.
HEADER = Int16ub
SHORT_HEADER = Int8ub  # two bits set, three that index SHORT_KINDS, and the low three of ack
CRC = Int32ul
HELLO_PREFIX = Struct("magic" / Const(b"tl"), "version" / Int8ub)  # the same in every version
HELLO_NONCES = Struct(
    "nonce" / Bytes(NONCE_SIZE),
    "has_heard" / Int8ub,
    "heard" / If(this.has_heard, Bytes(NONCE_SIZE)),
)

HEADER_SIZE = HEADER.sizeof()
CRC_SIZE = CRC.sizeof()
MIN_FRAME = HEADER_SIZE + CRC_SIZE
OVERHEAD = HEADER_SIZE + CRC_SIZE + 1  # bytes that a frame adds to its payload, with one flag

_CONTROL = 3  # the header's type when its number names a kind instead of a segment


class Kind(IntEnum):
    """Below `HELLO`, a header's type. From there on, 3 more than a control frame's number."""

    FRAGMENT = 0  # part of a message, with more to come
    STREAM = 1
    MESSAGE = 2  # a whole message, or the end of one
    HELLO = 3
    BUSY = 4  # a hello from an end that is in a call with another nonce
    ACK = 5
    NAK = 6  # an ACK that was prompted by a damaged frame
    POLL = 7
    ANSWER = 8  # an ACK that was prompted by a POLL
    ABORT = 9
    REPAIR = 10  # parity for an earlier frame
    RESERVED = 11  # this and every later number

    @property
    def sequenced(self) -> bool:
        return self < _CONTROL

    @property
    def is_hello(self) -> bool:
        return self in (Kind.HELLO, Kind.BUSY)

    @property
    def has_ack(self) -> bool:
        return self not in (Kind.HELLO, Kind.BUSY, Kind.ABORT, Kind.RESERVED)

    @property
    def has_map(self) -> bool:
        """Whether it carries the map of held segments."""
        return self in (Kind.ACK, Kind.NAK, Kind.ANSWER)


# What a short header can stand for: a kind, and its payload's size or None for "up to the flag".
# The sizes are those of one to three keystrokes and of a two-byte move, sealed with short tags.
ShortKinds = dict[int, tuple[Kind, int | None]]
SHORT_KINDS: ShortKinds = {
    1: (Kind.ACK, 0),
    2: (Kind.STREAM, 6),
    3: (Kind.STREAM, 7),
    4: (Kind.STREAM, 8),
    5: (Kind.MESSAGE, 6),
    6: (Kind.MESSAGE, None),
    7: (Kind.STREAM, None),
}
SHORT_ACKS = 8  # values of ack that a short header tells apart
_SHORT_BASE = 0xC0  # index 0 is the first byte of a control frame's full header
_SHORT_INDEXES = {form: index for index, form in SHORT_KINDS.items()}


@dataclass(frozen=True, slots=True)
class Frame:
    kind: Kind
    seq: int = 0  # of its first segment; 0 in a control frame
    ack: int = 0  # the next segment that its sender expects
    payload: bytes = b""


@dataclass(frozen=True, slots=True)
class Segment:
    """What one sequence number stands for. A frame may carry several."""

    kind: Kind
    data: bytes


@dataclass(frozen=True, slots=True)
class Hello:
    """The payload of HELLO and BUSY. Only `version` is known of a later version's."""

    nonce: bytes
    heard: bytes | None = None  # the peer's nonce, as proof that this hello is fresh
    version: int = VERSION


def crc_seed(sender: bytes, receiver: bytes) -> int:
    """Where the CRCs of one direction of one call start, given the two nonces."""
    return zlib.crc32(sender + receiver)


def encode(frame: Frame, seed: int) -> bytes:
    """A frame's bytes, before stuffing. A hello's CRC ignores the seed."""
    body = _build_header(frame.kind, frame.seq, frame.ack) + frame.payload
    return body + CRC.build(zlib.crc32(body, 0 if frame.kind.is_hello else seed))


def decode(data: bytes, seed: int | None) -> Frame | None:
    """The frame in `data`, or None if it is damaged. Without a seed only a hello can pass."""
    if not MIN_FRAME <= len(data) <= MIN_FRAME + MAX_PAYLOAD:
        return None
    body = data[:-CRC_SIZE]
    kind, seq, ack = _parse_header(body[:HEADER_SIZE])
    start = 0 if kind.is_hello else seed
    if start is None or zlib.crc32(body, start) != CRC.parse(data[-CRC_SIZE:]):
        return None
    return Frame(kind, seq, ack, body[HEADER_SIZE:])


def encode_short(frame: Frame, seed: int) -> bytes | None:
    """The frame with a one-byte header, if it has one. The CRC still covers the full header."""
    sized, unsized = (frame.kind, len(frame.payload)), (frame.kind, None)
    index = _SHORT_INDEXES.get(sized) or _SHORT_INDEXES.get(unsized)
    if index is None:
        return None
    header = SHORT_HEADER.build(_SHORT_BASE + index * SHORT_ACKS + frame.ack % SHORT_ACKS)
    return header + encode(frame, seed)[HEADER_SIZE:]


def decode_short(
    data: bytes, seed: int | None, seq: int, last_ack: int, kinds: ShortKinds
) -> Frame | None:
    """Undo `encode_short`, for a reader that expects segment `seq`. A wrong guess fails the CRC."""
    index, low_bits = divmod(SHORT_HEADER.parse(data) - _SHORT_BASE, SHORT_ACKS)
    kind, size = kinds[index]
    if size is not None and len(data) != 1 + size + CRC_SIZE:
        return None
    ack = (last_ack + (low_bits - last_ack) % SHORT_ACKS) % MODULUS
    return decode(_build_header(kind, seq, ack) + data[1:], seed)


def is_short(data: bytes) -> bool:
    """Whether a frame begins with a short header."""
    return bool(data) and data[0] >= _SHORT_BASE + SHORT_ACKS


def stated_size(header: int, kinds: ShortKinds) -> int | None:
    """The size of the payload, if this first byte is a short header that states it."""
    form = kinds.get((header - _SHORT_BASE) // SHORT_ACKS)
    return form[1] if form else None


def _build_header(kind: Kind, seq: int, ack: int) -> bytes:
    number = seq if kind.sequenced else kind - _CONTROL
    return HEADER.build((min(kind, _CONTROL) * MODULUS + number) * MODULUS + ack)


def _parse_header(data: bytes) -> tuple[Kind, int, int]:
    rest, ack = divmod(HEADER.parse(data), MODULUS)
    type_, number = divmod(rest, MODULUS)
    if type_ == _CONTROL:
        return Kind(min(_CONTROL + number, Kind.RESERVED)), 0, ack
    return Kind(type_), number, ack


def segments(kind: Kind, payload: bytes) -> list[Segment]:
    """Cut a payload into segments. Only the last one of a MESSAGE ends the message."""
    inner = Kind.FRAGMENT if kind is Kind.MESSAGE else kind
    return [
        Segment(inner if at + SEGMENT_SIZE < len(payload) else kind, payload[at:][:SEGMENT_SIZE])
        for at in range(0, len(payload), SEGMENT_SIZE)
    ]


def first_byte(frame: Frame) -> bytes:
    """The token of a POLL or an ANSWER, or the reason of an ABORT."""
    if not frame.payload:
        raise PeerError(f"{frame.kind.name} has no payload")
    return frame.payload[:1]


def encode_hello(hello: Hello) -> bytes:
    nonces = {"nonce": hello.nonce, "has_heard": hello.heard is not None, "heard": hello.heard}
    return HELLO_PREFIX.build({"version": hello.version}) + HELLO_NONCES.build(nonces)


def decode_hello(payload: bytes) -> Hello | None:
    """The hello in `payload`, or None. Bytes after it are for later releases."""
    try:
        version = HELLO_PREFIX.parse(payload).version
        if version > VERSION:
            return Hello(b"", version=version)
        nonces = HELLO_NONCES.parse(payload[HELLO_PREFIX.sizeof() :])
    except ConstructError:
        return None
    return Hello(nonces.nonce, nonces.heard, version)


def encode_held(offsets: Iterable[int]) -> bytes:
    """The map of segments held beyond a gap, each given as its distance from the frame's `ack`."""
    bits = sum(1 << offset for offset in offsets)
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")


def decode_held(payload: bytes) -> list[int]:
    """Undo `encode_held`. Bytes beyond the window are for later releases."""
    bits = int.from_bytes(payload[: WINDOW // 8], "little")
    return [offset for offset in range(1, bits.bit_length()) if bits >> offset & 1]
