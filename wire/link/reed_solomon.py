"""Makes parity for bytes as they stand on the line, and mends such bytes with it.

Parity that is made after stuffing also mends an error that makes or breaks an escape. It can undo
one slip as well, which is a byte that the line dropped or inserted.
"""

import binascii
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import add, mod, sub, xor
from typing import Any, NamedTuple

from reedsolo import ReedSolomonError, RSCodec  # type: ignore[import-untyped]

from teled.wire.link.stuffing import LIGHT

BLOCK = 255  # bytes in a block, parity included, at most
STRENGTHS = (2, 4, 8, 12, 16, 24, 32, 48)  # bytes of parity in each block; they mend half as many
MAX_MENDED = 2048  # bytes; this bounds the work that junk can cause
MIN_BURST = 4  # wrong bytes in a row


class Faults(NamedTuple):
    """Counts of what has been mended. On the line they wrap round, at 256, 16 and 16."""

    errors: int = 0  # wrong bytes outside bursts
    slips: int = 0
    bursts: int = 0

    def plus(self, more: "Faults") -> "Faults":
        return Faults(*map(add, self, more))

    def since(self, earlier: "Faults") -> "Faults":
        """What lies between two running counts that came over the line."""
        return Faults(*map(mod, map(sub, self, earlier), (256, 16, 16)))


NO_FAULTS = Faults()


@dataclass(frozen=True, slots=True)
class Mended:
    line: bytes  # as it was sent
    count: int = 0  # bytes that were put right
    faults: Faults = NO_FAULTS  # the same, by kind


def crc16(data: bytes) -> int:
    """Whatever is mended must pass this before its CRC-32 is tried, so mending adds no risk."""
    return binascii.crc_hqx(data, 0xFFFF)


def blocks(size: int, strength: int) -> int:
    """How many blocks it takes to protect so many bytes."""
    return -(-size // (BLOCK - strength))


def parity(line: bytes, strength: int) -> bytes:
    """The blocks are interleaved, so that a burst is shared among them."""
    count = blocks(len(line), strength)
    result = bytearray(count * strength)
    for block in range(count):
        result[block::count] = _codec(strength).encode(line[block::count])[-strength:]
    return bytes(result)


def mend(line: bytes, its_parity: bytes, strength: int, check: int) -> Mended | None:
    """The damaged `line` put right, such that the `crc16` of its unstuffed bytes is `check`."""
    if not 0 < len(line) <= MAX_MENDED:
        return None
    corrected = _corrected(line, its_parity, strength)
    if corrected and crc16(LIGHT.unstuff(corrected)) == check:
        wrong = [len(run) for run in bytes(map(xor, line, corrected)).split(b"\0")]
        errors = sum(count for count in wrong if count < MIN_BURST)
        bursts = sum(count >= MIN_BURST for count in wrong)
        return Mended(corrected, sum(wrong), Faults(errors, 0, bursts))
    # All the bytes of a block XOR to zero, so after a slip this is the missing or extra one.
    odd = bytes([reduce(xor, line + its_parity)])
    for guess in _unslipped(LIGHT.unstuff(line), odd):
        if crc16(guess) == check and parity(sent := LIGHT.stuff(guess), strength) == its_parity:
            return Mended(sent, 1, Faults(slips=1))
    return None


def _corrected(line: bytes, its_parity: bytes, strength: int) -> bytes | None:
    result, count = bytearray(line), len(its_parity) // strength
    if blocks(len(line), strength) != count:
        return None
    try:
        for block in range(count):
            word = line[block::count] + its_parity[block::count]
            result[block::count] = _codec(strength).decode(word)[0]
    except ReedSolomonError:
        return None
    return bytes(result)


def _unslipped(data: bytes, odd: bytes) -> Iterator[bytes]:
    for place in range(len(data) + 1):
        yield data[:place] + odd + data[place:]
        if data.startswith(odd, place):
            yield data[:place] + data[place + 1 :]


@cache
def _codec(strength: int) -> Any:
    return RSCodec(strength)
