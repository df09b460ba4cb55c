"""The frozen part of the recording format: all that the ordinary replay and the dump read.

Nothing here may name a struct of the line or the API, since those change between releases.
"""

import re
from typing import Any, Literal, TypeAlias
from urllib.parse import quote_from_bytes, unquote_to_bytes

from msgspec import Struct, convert

VERSION = 3
FIRST_SEALED = 3  # in earlier versions the frames hold plain text
SUFFIX = ".jsonl"
NEWS = "guest.news"  # this method is called so often that it is noted only when there is some

Side: TypeAlias = Literal["home", "away"]
Fields: TypeAlias = dict[str, Any]

OTHER: dict[str, Side] = {"home": "away", "away": "home"}

# Each fact that ends a game off the board: the reason that is shown, and whether its side wins.
ENDINGS: dict[str, tuple[str, bool | None]] = {
    "resign": ("resignation", False),
    "time": ("time", False),
    "forfeit": ("abandoned", False),
    "claim": ("absence", True),
    "abandon": ("abandoned", None),
    "accept": ("agreement", None),
    "offer": ("agreement", None),  # two offers of a draw crossed
}

_LEGIBLE = bytes(range(0x20, 0x7F)).translate(None, b'%"\\') + b"\r\n"
_PIECES = re.compile(r"(?s).{1,4096}[^%]{0,2}")  # a piece never ends inside an escape


def spell(data: bytes) -> str:
    """Bytes as text: printable ASCII, CR and LF stand for themselves, and the rest are %XX."""
    return quote_from_bytes(data, _LEGIBLE)


def unspell(text: str) -> bytes:
    """The reverse of `spell`."""
    # unquote_to_bytes makes an object of each escape, so a long line is taken in pieces.
    return b"".join(unquote_to_bytes(piece[0]) for piece in _PIECES.finditer(text))


def changed_game(before: Fields, changes: Fields) -> Fields:
    """A game is written whole if it has an `id`, and otherwise as its changes from the last."""
    if "id" in changes:
        return changes
    grown = {}
    match changes.get("last"), before | changes:
        case {"move": move, "side": str(side)}, {"moves": [*moves]} as game:
            grown["moves"] = [*moves, move]
            if isinstance(clock := game.get("clock"), dict) and isinstance(game.get("times"), list):
                grown["times"] = [*game["times"], clock.get(side)]
    return before | grown | changes


class Header(Struct, frozen=True, kw_only=True):
    """The first line."""

    teled: Literal["recording"]
    version: int
    release: str
    started: str  # ISO 8601, UTC
    name: str
    port: str
    baud: int
    direct: bool
    station: Any = None  # the line's settings, for the exact replay of the same release alone


class State(Struct, frozen=True, omit_defaults=True):
    """The exact replay starts here, from `call` and `start`, which are not frozen."""

    call: Any
    start: Any = None
    guest: bool = False  # the port's bytes are a terminal's from here on
    heard: str = ""  # the frames that crossed before the caller was known to be a teled
    sent: str = ""


class Asked(Struct, frozen=True, array_like=True):
    """A session called a method of a seat or of its seal. Bytes are in base 64."""

    method: str
    arguments: list[Any]
    result: Any = None
    error: tuple[str, str] | None = None  # its name and its message

    def plain_text(self) -> tuple[Literal["in", "out"], Literal["message", "chat"], bytes] | None:
        """What was sealed or opened, unless it was a receipt. Raises ValidationError."""
        if self.method not in ("seal.encrypt", "seal.decrypt") or self.result is None:
            return None
        is_stream, given, header, _ = convert(self.arguments, tuple[int, bytes, bytes, int])
        if header and header[0] % 2:
            return None
        kind: Literal["message", "chat"] = "chat" if is_stream else "message"
        if self.method == "seal.encrypt":
            return "out", kind, given
        return "in", kind, convert(self.result, bytes)


class RecordedEvent(Struct, frozen=True):
    type: str
    game: Fields | None = None
    fact: tuple[str, Side | None] | None = None  # one of ENDINGS, and whose it was
    side: Side = "home"
    text: str = ""
    status: Fields | None = None  # `state`, and what else has changed


class RecordedCommand(Struct, frozen=True):
    """A client's request or, before version 3, a guest's."""

    ticket: int
    do: str
    text: str = ""


class RecordedReply(Struct, frozen=True):
    ticket: int
    game: Fields | None = None  # before version 3


class SavedChat(Struct, frozen=True):
    """Before version 3: how many bytes of which of the peer's streams earlier calls had read."""

    stream: str  # hexadecimal
    count: int


# What each kind of line holds. A line of any other kind is passed on unchecked.
KINDS: dict[str, Any] = {
    "in": str,
    "out": str,
    "call": Literal["began", "ended"],
    "command": RecordedCommand,
    "reply": RecordedReply,
    "refusal": RecordedReply,
    "event": RecordedEvent,
    "state": State,
    "seat": Asked,
    "guest": RecordedCommand,
    "saved": Fields,
    "saved_chat": SavedChat,
}
