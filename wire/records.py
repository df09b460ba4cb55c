"""The records into which the stream is cut to be sealed: text, and receipts for what has arrived.

Sealed bytes look random, so the link would escape one in 32 of them. A long record is therefore
written in base 248, with only the bytes that need no escape, which adds one in 170.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from construct import ConstructError, Sequence, Terminated, VarInt

from teled.wire.events import Stream
from teled.wire.handshake import SealError
from teled.wire.link.stuffing import ESCAPE, FLAG, LIGHT
from teled.wire.seal import STREAM, Seal

MAX_TEXT = 1024  # bytes in a record
HEADER = VarInt  # twice the size of the record's contents, plus 1 for a receipt
MAX_HEADER_SIZE = 2
RECEIPT = Sequence(VarInt, VarInt, VarInt, Terminated)
LONG_RECORD = 64  # sealed bytes, from which on they are written in base 248
DIGITS = bytes(byte for byte in range(256) if byte not in FLAG + ESCAPE + LIGHT.dropped)


class Receipt(NamedTuple):
    """What its sender has done since its last receipt."""

    messages_read: int
    text_read: int  # bytes
    messages_sent: int  # so that a relay cannot let text overtake them


def seal_record(seal: Seal, contents: bytes | Receipt, tag_size: int) -> bytes:
    text = contents if isinstance(contents, bytes) else RECEIPT.build([*contents, None])
    header = HEADER.build(2 * len(text) + isinstance(contents, Receipt))
    return header + _to_line(seal.encrypt(STREAM, text, header, tag_size))


class RecordReader:
    """Gathers the peer's stream, and gives out a record only once its tag has been checked."""

    def __init__(self, seal: Seal) -> None:
        self._seal = seal
        self._gathered = b""  # less than a record

    def read(self, data: bytes, tag_size: int) -> Iterator[Stream | Receipt]:
        """Raises SealError."""
        self._gathered += data
        while header := self._header():
            size, is_receipt = divmod(HEADER.parse(header), 2)
            if not 1 <= size <= MAX_TEXT:
                raise SealError("forged")
            end = len(header) + _line_size(size + tag_size)
            if len(self._gathered) < end:
                return
            line, self._gathered = self._gathered[len(header) : end], self._gathered[end:]
            text = self._seal.decrypt(STREAM, _from_line(line, size + tag_size), header, tag_size)
            if text is None:
                raise SealError("forged")
            yield _parse_receipt(text) if is_receipt else Stream(text)

    def _header(self) -> bytes:
        """The next record's header, or nothing if it has not all come."""
        for size, byte in enumerate(self._gathered[:MAX_HEADER_SIZE], 1):
            if byte < 0x80:
                return self._gathered[:size]
        if len(self._gathered) >= MAX_HEADER_SIZE:
            raise SealError("forged")
        return b""


def _parse_receipt(text: bytes) -> Receipt:
    try:
        return Receipt(*RECEIPT.parse(text)[:-1])
    except ConstructError:
        raise SealError("forged") from None


def _line_size(size: int) -> int:
    return size if size < LONG_RECORD else math.ceil(size * math.log(256, len(DIGITS)))


def _to_line(sealed: bytes) -> bytes:
    if len(sealed) < LONG_RECORD:
        return sealed
    number, line = int.from_bytes(sealed), bytearray()
    for _ in range(_line_size(len(sealed))):
        number, digit = divmod(number, len(DIGITS))
        line.append(DIGITS[digit])
    return bytes(line)


def _from_line(line: bytes, size: int) -> bytes:
    if size < LONG_RECORD:
        return line
    number = 0
    try:
        for byte in reversed(line):
            number = number * len(DIGITS) + DIGITS.index(byte)
        return number.to_bytes(size)
    except (ValueError, OverflowError):
        raise SealError("forged") from None
