"""Reads a game's journal: JSON lines, each with a checksum that covers all before it."""

import zlib
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, MsgspecError, Raw, Struct, field, json

from teled.daemon.api.schema import OfferKind, Options, Peer, Side
from teled.daemon.table.clock import MAX_LEFT_MS, TimeControl

EntryKind: TypeAlias = Literal[
    "agreed",  # without this a game was only proposed
    "moved",
    "resigned",  # home's resignation waited for `accepted`
    "accepted",
    "abandoned",
    "cleared",
    "offered",
    "consented",  # to an offer, whose asker then recorded `drawn` or `taken_back`
    "declined",
    "drawn",
    "taken_back",
    "clock_stopped",
    "timed_out",
]


class JournalOpening(Struct):
    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    game: str
    rules: Annotated[int, Meta(ge=0, le=1 << 32)]
    options: Options
    position: str
    first: Side
    peer: Peer
    name: str
    started: str
    clock: TimeControl | None = None


class Entry(Struct):
    """Each kind has only some of these fields."""

    kind: EntryKind = field(name="type")
    move: str = ""
    left_ms: Annotated[int, Meta(ge=0, le=MAX_LEFT_MS)] | None = None
    side: Side = "home"
    asker: Side = "home"
    offer: OfferKind = field(name="kind", default="draw")


class _JournalHeader(Struct):
    format: Literal["teled-journal"]
    version: Literal[1, 2]


class _JournalLine(Struct):
    entry: Raw
    crc: int


def decode(data: bytes) -> tuple[JournalOpening, list[Entry]] | None:
    """None if no game was agreed. A last line that a crash cut short is left out.

    Raises ValueError.
    """
    lines = data.splitlines(keepends=True)
    texts: list[Raw] = []
    crc: int | None = None  # until the header has been read
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if crc is None:
                json.decode(line, type=_JournalHeader)
                crc = 0
                continue
            stored = json.decode(line, type=_JournalLine)
            if (crc := zlib.crc32(stored.entry, crc)) != stored.crc:
                raise ValueError("the checksum is wrong, so a line was changed or removed")
            texts.append(stored.entry)
        except (ValueError, RecursionError, MsgspecError) as error:
            # A crash leaves a line without its end, or with blocks that were never written.
            if number < len(lines) or (line.endswith((b"\n", b"\r")) and b"\0" not in line):
                raise ValueError(f"line {number}: {error}") from error
    entries = [json.decode(text, type=Entry) for text in texts[1:]]
    if not entries or entries[0].kind != "agreed":
        return None
    return json.decode(texts[0], type=JournalOpening), entries
