"""The journal file format: JSON lines, each with a checksum that covers all before it."""

import codecs
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from teled.daemon.table.facts import Fact, Journal, Opening

FORMAT = "teled-journal"
VERSION = 2  # which added offers and clocks; a file of version 1 is read and added to as well
MAX_BYTES = 16 << 20


class Damaged(ValueError):
    """A journal cannot be trusted. The message says where and why."""


class Torn(Damaged):
    """The journal's first write was cut short, so the game was never announced."""


class TooNew(Damaged):
    """A later release wrote the journal, and can go on with it."""


class _Header(msgspec.Struct):
    format: str
    version: int


class _JournalLine(msgspec.Struct):
    entry: msgspec.Raw
    crc: int


_ENTRIES: msgspec.json.Decoder[Opening | Fact] = msgspec.json.Decoder(Opening | Fact)
HEADER = msgspec.json.encode(_Header(FORMAT, VERSION)) + b"\n"


@dataclass(frozen=True, slots=True)
class End:
    """Where a file's good part stops, and so how the next entry is added."""

    size: int
    crc: int
    newline: bool = True  # the good part ends with one


def encode(entries: Iterable[Opening | Fact], crc: int) -> tuple[bytes, int]:
    """Lines for entries that follow the checksum `crc`, and the last line's checksum."""
    lines = b""
    for entry in entries:
        text = msgspec.json.encode(entry)
        crc = zlib.crc32(text, crc)
        lines += msgspec.json.encode(_JournalLine(msgspec.Raw(text), crc)) + b"\n"
    return lines, crc


def decode(data: bytes) -> tuple[Journal, End]:
    """Read a file, dropping a torn last entry; raises Damaged."""
    if len(data) > MAX_BYTES:
        raise Damaged(f"it is larger than {MAX_BYTES} bytes")
    offset = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    entries: list[Opening | Fact] = []
    end: End | None = None
    torn = False
    for number, line in enumerate(data[offset:].splitlines(keepends=True), 1):
        offset += len(line)
        if not line.strip():
            continue
        whole = line.endswith((b"\n", b"\r"))
        try:
            crc = _read_header(line) if end is None else _read_entry(line, end.crc, entries)
        except TooNew:
            raise
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            # A crash leaves a line without its end, or with blocks that were never written.
            torn = offset == len(data) and (not whole or b"\0" in line)
            if not torn:
                raise Damaged(f"line {number}: {error}") from error
        else:
            end = End(offset, crc, whole)
    if end is None or not entries:
        raise Torn("it ends before its first entry")
    opening, *rest = entries
    facts = tuple(entry for entry in rest if not isinstance(entry, Opening))
    if not isinstance(opening, Opening) or len(facts) != len(rest):
        raise Damaged("it must have one opening, as its first entry")
    return Journal(opening, facts, torn), end


def _read_header(line: bytes) -> int:
    header = msgspec.json.decode(line, type=_Header)
    if header.format != FORMAT:
        raise ValueError("this is no journal")
    if header.version < 1:
        raise ValueError(f"there is no format version {header.version}")
    if header.version > VERSION:
        raise TooNew(f"a journal of format version {header.version} needs a later teled")
    return 0


def _read_entry(line: bytes, crc: int, entries: list[Opening | Fact]) -> int:
    wrapper = msgspec.json.decode(line, type=_JournalLine)
    if zlib.crc32(wrapper.entry, crc) != wrapper.crc:
        raise ValueError("the checksum is wrong, so a line was changed or removed")
    try:
        entries.append(_ENTRIES.decode(wrapper.entry))
    except msgspec.ValidationError as error:  # the checksum shows that teled wrote it so
        raise TooNew("a journal has an entry that needs a later teled") from error
    return wrapper.crc
