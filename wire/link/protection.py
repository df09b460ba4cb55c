"""Protected frames, which carry their own parity. On the line, before the flag:

stuffed(frame, fault counts, CRC-16)   stuffed(parity)   one byte that names the strength
"""

import re
from dataclasses import dataclass

from construct import Int8ub, Int16ub, Struct

from teled.wire.link import reed_solomon
from teled.wire.link.frames import MIN_FRAME
from teled.wire.link.reed_solomon import BLOCK, NO_FAULTS, STRENGTHS, Faults, Mended, crc16
from teled.wire.link.stuffing import ESCAPE, FLAG, LIGHT

COUNTS = Struct("errors" / Int8ub, "slips_and_bursts" / Int8ub)
CHECK = Int16ub  # high byte first, so the CRC-16 of a whole body is 0
TRAILER_SIZE = COUNTS.sizeof() + CHECK.sizeof()
# These differ from each other in four bits, so one wrong bit does no harm.
STRENGTH_BYTES = dict(zip(STRENGTHS, b"\x82\x9f\xa5\xb8\xcc\xd1\xeb\xf6", strict=True))


def _one_bit_from(byte: int) -> bytes:
    return bytes(byte ^ 1 << bit for bit in range(8))


_STRENGTHS = {byte: strength for strength, byte in STRENGTH_BYTES.items()}
_NEAR_STRENGTHS = {near: _STRENGTHS[byte] for byte in _STRENGTHS for near in _one_bit_from(byte)}
NEAR_FLAGS = _one_bit_from(FLAG[0])
# Where a protected frame may have ended with a flag that has one wrong bit.
DAMAGED_FLAG = re.compile(b"(?<=[%b])[%b]" % (bytes(_STRENGTHS), re.escape(NEAR_FLAGS)))


@dataclass(frozen=True, slots=True)
class Contents:
    """What a protected frame held. Its CRC-16 is right, and its CRC-32 is still to be checked."""

    frame: bytes
    strength: int
    reported: Faults  # its sender's running counts
    mended: int  # bytes that were put right in this frame
    faults: Faults  # the same, by kind


def line_size(size: int, strength: int) -> int:
    """What a frame of `size` bytes grows to, leaving out escapes."""
    body = size + TRAILER_SIZE
    return body + strength * reed_solomon.blocks(body, strength) + 1


def protect(frame: bytes, strength: int, faults: Faults) -> bytes:
    """The bytes on the line for a frame. `faults` are the running counts to report."""
    errors, slips, bursts = faults.since(NO_FAULTS)
    data = frame + COUNTS.build({"errors": errors, "slips_and_bursts": slips * 16 + bursts})
    body = LIGHT.stuff(data + CHECK.build(crc16(data)))
    # The body's last byte decides whether the first byte of parity needs an escape.
    parity = LIGHT.stuff(body[-1:] + reed_solomon.parity(body, strength))[1:]
    return body + parity + bytes([STRENGTH_BYTES[strength]])


def read(run: bytes) -> Contents | None:
    """The contents of a protected frame that needs no mending. This is cheap."""
    run = run.translate(None, LIGHT.dropped)
    if not run or not (strength := _STRENGTHS.get(run[-1])):
        return None
    return _open(Mended(_split(run, strength)[0]), strength)


def mend(run: bytes, flags: int = 0) -> Contents | None:
    """The contents, if the parity is enough. `flags` counts damaged flags that were cut off."""
    if not run or not (strength := _STRENGTHS.get(run[-1]) or _NEAR_STRENGTHS.get(run[-1])):
        return None
    body, parity = _split(run, strength)
    if not body:
        return None
    if mended := reed_solomon.mend(body, parity, strength, 0):
        outside = flags + (run[-1] not in _STRENGTHS)
        faults = mended.faults.plus(Faults(errors=outside))
        return _open(Mended(mended.line, mended.count + outside, faults), strength)
    # A slip or a spoilt escape in the parity leaves the body whole, but seems to move its end.
    whole = (Mended(run[: len(body) + shift], 1) for shift in (-1, 1))
    return next(filter(None, (_open(each, strength) for each in whole)), None)


def _split(run: bytes, strength: int) -> tuple[bytes, bytes]:
    """The stuffed body and the unstuffed parity, found from the end, or else two empty values."""
    end, count = len(run) - 1, 0
    while end > count * (BLOCK - strength):
        count += 1
        for _ in range(strength):
            end -= 2 if run[end - 2 : end - 1] == ESCAPE else 1
    parity = LIGHT.unescape(run[end:-1])
    if end < MIN_FRAME + TRAILER_SIZE or len(parity) != count * strength:
        return b"", b""
    return run[:end], parity


def _open(body: Mended, strength: int) -> Contents | None:
    data = LIGHT.unstuff(body.line)
    if len(data) < MIN_FRAME + TRAILER_SIZE or crc16(data):
        return None
    counts = COUNTS.parse(data[-TRAILER_SIZE:])
    reported = Faults(counts.errors, *divmod(counts.slips_and_bursts, 16))
    return Contents(data[:-TRAILER_SIZE], strength, reported, body.count, body.faults)
