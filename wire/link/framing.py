"""Turns frames into the bytes on the line and back. The link, the tap and the dump all use this.

A frame is plain, or short for a clean line, or protected for a noisy one. This module reads and
writes all three, and `encoder` chooses among them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from teled.wire.link import frames, protection
from teled.wire.link.frames import CRC_SIZE, SHORT_KINDS, Frame, Kind, ShortKinds
from teled.wire.link.reed_solomon import NO_FAULTS, Faults
from teled.wire.link.repair import DamagedRuns
from teled.wire.link.stuffing import FLAG, FULL, LIGHT, STARTS_A_PAIR, Stuffing

MAX_RUN = 4096  # bytes kept between two flags; more than any frame with every byte escaped
MAX_DAMAGED_FLAGS = 4  # that are looked for in one run


@dataclass(slots=True)
class Context:
    """What framing must know about one direction of one call."""

    seed: int | None = None  # of the CRCs; without it only a hello can be read
    # The reader's numbers, from which it fills in what a short header leaves out.
    seq: int = 0  # the next segment that it expects; the decoder's owner keeps this up to date
    ack: int = 0  # of the last frame read
    # Only the tap changes these, to read a recording of protocol version 1.
    stuffing: Stuffing = LIGHT
    short_kinds: ShortKinds = field(default_factory=SHORT_KINDS.copy)


@dataclass(frozen=True, slots=True)
class Decoded:
    frame: Frame
    context: Context  # the one under which its CRC is right
    size: int  # bytes on the line
    short: bool = False
    strength: int = 0  # of its own parity
    reported: Faults | None = None  # its sender's running counts, which a protected frame carries
    mended: int = 0  # bytes
    faults: Faults = NO_FAULTS  # the same, by kind
    late: bool = False  # a REPAIR brought it, so its `ack` is stale


@dataclass(frozen=True, slots=True)
class Damaged:
    """Bytes before a flag that are no frame of this call."""

    data: bytes


def plain(frame: Frame, context: Context) -> bytes:
    stuffing = FULL if frame.kind.is_hello else LIGHT
    return stuffing.stuff(frames.encode(frame, context.seed or 0)) + FLAG


def short(frame: Frame, context: Context, *, omit_flag: bool) -> bytes | None:
    """None if the frame has no short form. The flag is omitted only where the reader needs none."""
    data = frames.encode_short(frame, context.seed or 0)
    if data is None:
        return None
    line = LIGHT.stuff(data)
    if (
        omit_flag
        and frames.stated_size(data[0], SHORT_KINDS) is not None
        and line[-1] not in STARTS_A_PAIR
    ):
        return line
    return line + FLAG


def protected(frame: Frame, context: Context, strength: int, faults: Faults) -> bytes:
    return protection.protect(frames.encode(frame, context.seed or 0), strength, faults) + FLAG


class Decoder:
    """Reads one direction, with the same result however its bytes are split between reads.

    It tries `contexts` in order. Its owner may change them between one frame and the next.
    """

    def __init__(self, context: Context) -> None:
        self.contexts = [context]
        self._run = b""  # since the last flag or frame
        self._damaged = b""  # the last run, if it was no frame
        self._kept = DamagedRuns()

    def feed(self, data: bytes) -> Iterator[Decoded | Damaged]:
        pieces = data.split(FLAG)
        for place, piece in enumerate(pieces, 1):
            self._run += piece
            while self._run and (found := self._take_sized()):
                yield from self._accept(found)
            self._run = self._run[:MAX_RUN]
            if place < len(pieces):
                run, self._run = self._run, b""
                if run.strip(LIGHT.dropped):
                    yield from self._decode(run)

    def _accept(self, found: Decoded) -> Iterator[Decoded]:
        self._damaged = b""
        frame, context = found.frame, found.context
        if frame.kind.has_ack:
            context.ack = frame.ack
        yield found
        if frame.kind is Kind.REPAIR and (mended := self._kept.repair(frame.payload)):
            # The frame is plain, or else protected and now in no need of its own parity.
            inner = protection.read(mended.line)
            data = inner.frame if inner else LIGHT.unstuff(mended.line)
            if (late := frames.decode(data, context.seed)) and late.kind.sequenced:
                yield Decoded(
                    late, context, 0, mended=mended.count, faults=mended.faults, late=True
                )

    def _take_sized(self) -> Decoded | None:
        """A short frame whose header states its size is complete without a flag."""
        header = _first_bytes(1).match(self._run)
        first = LIGHT.unstuff(header[0])[0] if header else 0
        for context in self.contexts:
            size = frames.stated_size(first, context.short_kinds)
            whole = size is not None and _first_bytes(1 + size + CRC_SIZE).match(self._run)
            if whole and (found := self._read_short(whole[0], whole.end())):
                self._run = self._run[whole.end() :]
                return found
        return None

    def _decode(self, run: bytes) -> Iterator[Decoded | Damaged]:
        size = len(run) + len(FLAG)
        found = (
            self._read_protected(protection.read(run), size)
            or self._read_plain(run, size)
            or self._read_short(run, size)
        )
        if found:
            yield from self._accept(found)
            return
        rest = run
        for found, after in self._mend(run):
            rest = after
            yield from self._accept(found)
        if rest:
            self._damaged = rest
            self._kept.add(rest)
            yield Damaged(LIGHT.unstuff(rest))

    def _mend(self, run: bytes) -> Iterator[tuple[Decoded, bytes]]:
        """Each protected frame that can be recovered from a run, and what is left after it."""
        # Noise may have made a flag inside the frame, which is then one more wrong byte.
        for whole in (run, self._damaged and self._damaged + FLAG + run):
            if found := self._mended(whole):
                yield found, b""
                return
        # Or it may have spoilt a flag, which joins a frame to its neighbour.
        start = 0
        for flag in islice(protection.DAMAGED_FLAG.finditer(run), MAX_DAMAGED_FLAGS):
            if found := self._mended(run[start : flag.start()], flags=1):
                start = flag.end()
                yield found, run[start:]
        opening = not start and run[0] in protection.NEAR_FLAGS
        if (start or opening) and (found := self._mended(run[start + opening :], flags=opening)):
            yield found, b""

    def _mended(self, run: bytes, flags: int = 0) -> Decoded | None:
        return self._read_protected(protection.mend(run, flags), len(run) + len(FLAG))

    def _read_protected(self, contents: protection.Contents | None, size: int) -> Decoded | None:
        if contents is None:
            return None
        for context in self.contexts:
            if frame := frames.decode(contents.frame, context.seed):
                return Decoded(
                    frame,
                    context,
                    size,
                    strength=contents.strength,
                    reported=contents.reported,
                    mended=contents.mended,
                    faults=contents.faults,
                )
        return None

    def _read_plain(self, run: bytes, size: int) -> Decoded | None:
        for context in self.contexts:
            data = context.stuffing.unstuff(run)
            if not frames.is_short(data) and (frame := frames.decode(data, context.seed)):
                return Decoded(frame, context, size)
        return None

    def _read_short(self, run: bytes, size: int) -> Decoded | None:
        data = LIGHT.unstuff(run)
        for context in self.contexts if frames.is_short(data) else ():
            kinds = context.short_kinds
            if frame := frames.decode_short(data, context.seed, context.seq, context.ack, kinds):
                return Decoded(frame, context, size, short=True)
        return None


@cache
def _first_bytes(count: int) -> re.Pattern[bytes]:
    """Matches as much of the line as unstuffs to `count` bytes."""
    dropped = re.escape(LIGHT.dropped)
    return re.compile(rb"(?:[%b]*+(?:\x7d[%b]*+.|[^\x7d])){%d}" % (dropped, dropped, count), re.S)
