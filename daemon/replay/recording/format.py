"""The frozen part of the recording format: all that the ordinary replay and the dump read.

Nothing here may name a struct of the core or the API, since those change between releases.
"""

import re
from typing import Annotated, Any, Literal, TypeAlias
from urllib.parse import quote_from_bytes, unquote_to_bytes

from msgspec import Meta, Struct

VERSION = 2  # it added kinds of line and fields, and the link's second format
SUFFIX = ".jsonl"

Side: TypeAlias = Literal["home", "away"]
Options: TypeAlias = dict[str, bool | int | str]

# A line of one of these kinds is an input. It begins a step, which lasts until the next.
INPUTS = frozenset({"in", "dcd", "port", "tick", "command", "stop", "evict"})

_LEGIBLE = bytes(range(0x20, 0x7F)).translate(None, b'%"\\') + b"\r\n"
_PIECES = re.compile(r"(?s).{1,4096}[^%]{0,2}")  # a piece never ends inside an escape


def spell(data: bytes) -> str:
    """Bytes as text: printable ASCII, CR and LF stand for themselves, and the rest are %XX."""
    return quote_from_bytes(data, _LEGIBLE)


def unspell(text: str) -> bytes:
    """The reverse of `spell`."""
    # unquote_to_bytes makes an object of each escape, so a long line is taken in pieces.
    return b"".join(unquote_to_bytes(piece[0]) for piece in _PIECES.finditer(text))


class Header(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The first line."""

    teled: Literal["recording"]
    version: int
    release: str
    started: str  # ISO 8601, UTC
    name: str
    port: str
    baud: int
    direct: bool
    station: Any = None  # for the exact replay of the same release alone
    inexact: str | None = None  # why there is no `station`


class Saved(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A game that an earlier call left with this peer."""

    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    game: str
    rules: int | None = None  # if absent, the version in home's greeting
    options: Options
    start: str
    first: Side
    moves: tuple[str, ...] = ()
    proposal: bool = False  # home never heard whether the peer agreed to play it
    resigned: tuple[Side, ...] = ()
    accepted: bool = False  # the peer took home's resignation as the result
    abandoned: bool = False
    cleared: bool = False
    # A game that has had a clock or an offer has these in place of `moves` and all that follows.
    clock: Any = None  # as in the journal's opening
    entries: tuple[Any, ...] = ()  # as in the journal


class SavedChat(Struct, frozen=True):
    """What an earlier call left of the chat with this peer."""

    unsent: str  # home's, which is sent again
    stream: str  # away's, in hexadecimal
    count: int  # the bytes of that stream that home has read


class RecordedCommand(Struct, frozen=True):
    """A client's request, with those of its parameters that reach the line."""

    ticket: int
    do: str
    text: str = ""
    move: str = ""
    id: str | None = None
    game: str = ""
    first: Side = "home"
    position: str | None = None
    options: Options | None = None
    clock: str | None = None
    kind: Literal["draw", "takeback"] = "draw"


class RecordedReply(Struct, frozen=True):
    """A request succeeded."""

    ticket: int
    game: dict[str, Any] | None = None


class RecordedRefusal(Struct, frozen=True):
    """A request failed."""

    ticket: int
    name: str
    message: str


class RecordedStatus(Struct, frozen=True):
    """A status event always has `state`, and has `peer` when that changes."""

    state: str
    peer: dict[str, Any] | None = None


class RecordedEvent(Struct, frozen=True):
    """An event. A game is whole if it has an `id`, and otherwise just what has changed."""

    type: str
    game: dict[str, Any] | None = None
    side: Side = "home"
    text: str = ""
    id: str = ""
    ply: int = 0
    status: RecordedStatus | None = None
    reason: str | None = None


# What each kind of line holds. A line of any other kind is passed on unchecked.
KINDS: dict[str, Any] = {
    "in": str,
    "out": str,
    "call": Literal["began", "ended"],
    "saved": Saved,
    "saved_chat": SavedChat,
    "command": RecordedCommand,
    "guest": RecordedCommand,
    "reply": RecordedReply,
    "refusal": RecordedRefusal,
    "event": RecordedEvent,
}
