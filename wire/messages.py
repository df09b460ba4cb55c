"""The messages that two stations exchange over a sealed link. docs/wire.md specifies them."""

import zlib
from enum import IntEnum
from typing import Any, TypeAlias, get_args

import msgspec
from construct import (
    Adapter,
    Bytes,
    ConstructError,
    Error,
    Flag,
    FocusedSeq,
    GreedyBytes,
    GreedyString,
    If,
    Int8ub,
    Int16ub,
    Int32ub,
    Int64sb,
    Mapping,
    PascalString,
    Prefixed,
    PrefixedArray,
    Rebuild,
    Sequence,
    Switch,
    Terminated,
    VarInt,
    this,
)
from msgspec import Struct

from teled.wire.kinds import FactKind

MAX_JSON = 256 << 10  # bytes, once inflated
GAME_ID_SIZE = 8
CHECK_SIZE = 4
FIRST_TAG = 0x80  # a message that begins with a lower byte is a BareMove
NO_SEAT = 2


class BadMessage(ValueError):
    """The peer sent bytes that are no message, or a message that is out of place."""


class Parting(IntEnum):
    """Why a station ends a call. An unknown value reads as HANGUP."""

    HANGUP = 0
    SHUTDOWN = 1
    IDLE = 2
    WRONG_PEER = 3
    STORAGE_FAILED = 4
    PROTOCOL_ERROR = 5
    KEPT_OUT = 6
    CALL_LIMIT = 7
    FULL = 8

    @classmethod
    def _missing_(cls, value: object) -> "Parting":
        return cls.HANGUP


class Greeting(Struct, frozen=True):
    """The first message. The end with the higher `rank` is the host, in whose hall games begin."""

    rank: int
    rules_check: bytes  # of its Rules, which it sends only if the peer's check differs
    holds: int  # how many Holds follow
    name: str


class Rules(Struct, frozen=True):
    """Each game that the sender can play, as a name and a version of its rules, in order."""

    games: tuple[tuple[str, int], ...]


class Holds(Struct, frozen=True):
    """How far the sender's copy of one of the peer's games has come."""

    game: bytes
    facts: int
    check: bytes
    spent_ms: int  # of the present turn


class ResumeChat(Struct, frozen=True):
    """The first `length` bytes of the sender's chat are from this place in an earlier stream."""

    stream: bytes
    offset: int
    length: int


class Synced(Struct, frozen=True):
    """The sender has sent all that the peer's Holds showed it to lack."""


class WireTerms(Struct, frozen=True):
    """What is played. `rules` is a place in the list of those that both ends have."""

    rules: int
    options: tuple[tuple[str, bool | int | str], ...]  # those that differ from the defaults
    position: str  # empty for the usual one
    clock: str  # as in 5+3 or 3d; empty for none
    rated: bool


class Start(Struct, frozen=True):
    """Asks the host for a game with the sender's partner. Opened or Refused answers it."""

    ticket: int
    sender_first: bool
    terms: WireTerms


class Opened(Struct, frozen=True):
    """A game, from its start. So many Facts follow at once. `seat` is the receiver's."""

    game: bytes
    ticket: int  # of the Start that it answers, or 0
    seat: int
    live: bool
    facts: int
    terms: WireTerms
    players: tuple[tuple[str, str, bool], ...]  # (id, name, guest); none if it is these two ends
    started: str  # empty for now


class Fact(Struct, frozen=True):
    """From a game's referee, something that happened. From its other station, a proposal."""

    game: bytes  # empty for the same game as the sender's last Fact or Opened
    kind: FactKind
    seat: int
    turns: int  # the moves and take-backs before it
    left_ms: int  # after a move in a timed game; otherwise 0
    data: bytes  # a move in its game's encoding, or any other fact's text


class BareMove(Struct, frozen=True):
    """A Fact that is a move with no clock, in the same game, by the seat whose turn it is."""

    data: bytes


class Done(Struct, frozen=True):
    """The oldest proposal that had no answer is now a fact."""


class Refused(Struct, frozen=True):
    """Answers a ticket, or with 0 the oldest proposal that had no answer."""

    ticket: int
    name: str  # of an error of the socket
    text: str


class Attendance(Struct, frozen=True):
    """The referee says whether play can go on, and how much of the present turn is spent."""

    game: bytes
    live: bool
    spent_ms: int


class Dispute(Struct, frozen=True):
    """The sender cannot make the two copies of this game agree."""

    game: bytes
    text: str


class Want(Struct, frozen=True):
    """The referee asks for the peer's copy, which comes as an Opened."""

    game: bytes


class Board(Struct, frozen=True):
    """The host has put this game on the visitor's board."""

    game: bytes


class Reset(Struct, frozen=True):
    """This game is off the board: it was finished and cleared, or is no longer watched."""

    game: bytes


class Request(Struct, frozen=True):
    """A method of the socket, for the receiver's hall. Response or Refused answers it."""

    ticket: int
    json: bytes


class Response(Struct, frozen=True):
    """A method's result, in which a Game is only its id."""

    ticket: int
    json: bytes


class Notice(Struct, frozen=True):
    """An event of the socket, for the receiver's owner."""

    json: bytes


class Post(Struct, frozen=True):
    """A letter for the receiver's owner. A Response says that it is saved."""

    ticket: int
    json: bytes


class Leaving(Struct, frozen=True):
    """Play stops. The sender's Goodbye will follow its chat."""

    parting: int


class Goodbye(Struct, frozen=True):
    """All that the sender had to say has arrived, and it is leaving."""

    parting: int


Message: TypeAlias = (
    Greeting
    | Rules
    | Holds
    | ResumeChat
    | Synced
    | Start
    | Opened
    | Fact
    | BareMove
    | Done
    | Refused
    | Attendance
    | Dispute
    | Want
    | Board
    | Reset
    | Request
    | Response
    | Notice
    | Post
    | Leaving
    | Goodbye
)


class _Deflated(Adapter):  # type: ignore[type-arg]
    """construct's own Compressed puts no bound on what it inflates."""

    def _encode(self, obj: bytes, context: Any, path: str) -> bytes:
        return zlib.compress(obj, 9, wbits=-15)

    def _decode(self, obj: bytes, context: Any, path: str) -> bytes:
        inflater = zlib.decompressobj(wbits=-15)
        text = inflater.decompress(obj, MAX_JSON)
        if not inflater.eof or inflater.unused_data:
            raise ValueError("it is cut short, or too long")
        return text


class _Terms(Adapter):  # type: ignore[type-arg]
    """All but the rules is left out of the usual terms, so that a game starts sooner."""

    USUAL = ((), "", "", False)

    def _encode(self, obj: Any, context: Any, path: str) -> Any:
        rules, *rest = obj
        return [rules, tuple(rest) != self.USUAL, rest]

    def _decode(self, obj: Any, context: Any, path: str) -> Any:
        rules, _, rest = obj
        return [rules, *(rest or self.USUAL)]


_SHORT_TEXT = PascalString(Int8ub, "utf8")
_OPTION_VALUE: Any = FocusedSeq(
    "value",
    "type" / Rebuild(Int8ub, lambda fields: (bool, int, str).index(type(fields.value))),
    "value" / Switch(this.type, {0: Flag, 1: Int64sb, 2: _SHORT_TEXT}, default=Error),
)
_OPTIONS = PrefixedArray(Int8ub, Sequence(_SHORT_TEXT, _OPTION_VALUE))
_MORE_TERMS = Sequence(_OPTIONS, PascalString(VarInt, "utf8"), _SHORT_TEXT, Flag)

# The forms that a field can have, by their names in docs/wire.md.
FORMS: dict[str, Any] = {
    "u8": Int8ub,
    "u16": Int16ub,
    "u32": Int32ub,
    "var": VarInt,
    "flag": Flag,
    "b4": Bytes(CHECK_SIZE),
    "b8": Bytes(GAME_ID_SIZE),
    "bytes": Prefixed(Int8ub, GreedyBytes),
    "text": _SHORT_TEXT,
    "rest": GreedyBytes,
    "words": GreedyString("utf8"),
    "json": _Deflated(GreedyBytes),
    "kind": Mapping(Int8ub, {kind: number for number, kind in enumerate(get_args(FactKind))}),
    "rules": PrefixedArray(Int8ub, Sequence(_SHORT_TEXT, Int8ub)),
    "terms": _Terms(Sequence(Int8ub, "has_more" / Flag, If(this.has_more, _MORE_TERMS))),
    "players": PrefixedArray(Int8ub, Sequence(_SHORT_TEXT, _SHORT_TEXT, Flag)),
}

# Each message's fields, in the order of its class. The tags count up from FIRST_TAG.
LAYOUTS: dict[type[Any], tuple[str, ...]] = {
    Greeting: ("u8", "b4", "u8", "words"),
    Rules: ("rules",),
    Holds: ("b8", "u16", "b4", "u32"),
    ResumeChat: ("b8", "var", "u32"),
    Synced: (),
    Start: ("u8", "flag", "terms"),
    Opened: ("b8", "u8", "u8", "flag", "var", "terms", "players", "words"),
    Fact: ("bytes", "kind", "u8", "var", "var", "rest"),
    Done: (),
    Refused: ("u8", "text", "words"),
    Attendance: ("b8", "flag", "u32"),
    Dispute: ("b8", "words"),
    Want: ("b8",),
    Board: ("b8",),
    Reset: ("b8",),
    Request: ("u8", "json"),
    Response: ("u8", "json"),
    Notice: ("json",),
    Post: ("u8", "json"),
    Leaving: ("u8",),
    Goodbye: ("u8",),
}
TAGS = {kind: tag for tag, kind in enumerate(LAYOUTS, FIRST_TAG)}
_KINDS = {tag: kind for kind, tag in TAGS.items()}
_BODIES = {
    kind: Sequence(*(FORMS[form] for form in forms), Terminated) for kind, forms in LAYOUTS.items()
}


def encode(message: Message) -> bytes:
    """A message as the link carries it. Raises BadMessage if a field does not fit."""
    if isinstance(message, BareMove):
        return message.data
    try:
        body = _BODIES[type(message)].build([*_fields(message), None])
    except ConstructError as error:
        raise BadMessage(f"a {type(message).__name__} that does not fit the wire") from error
    return bytes([TAGS[type(message)]]) + body


def _fields(message: Struct) -> list[object]:
    values = msgspec.structs.astuple(message)
    return [_fields(each) if isinstance(each, Struct) else each for each in values]


def decode(data: bytes) -> Message:
    """The reverse of `encode`. Raises BadMessage for an unknown tag or a wrong length."""
    if not data:
        raise BadMessage("an empty message")
    if data[0] < FIRST_TAG:
        return BareMove(data)
    if (kind := _KINDS.get(data[0])) is None:
        raise BadMessage(f"a message with the unknown tag {data[0]:#04x}")
    try:
        values = _BODIES[kind].parse(data[1:])[:-1]
        fields = zip(kind.__struct_fields__, map(_plain, values), strict=True)
        message: Message = kind(*(WireTerms(*v) if name == "terms" else v for name, v in fields))
    except (ConstructError, ValueError, zlib.error) as error:
        raise BadMessage(f"a malformed {kind.__name__}") from error
    return message


def _plain(value: Any) -> Any:
    if isinstance(value, int) and value.bit_length() > 63:  # a VarInt has no bound of its own
        raise ValueError("a number is too large")
    return tuple(map(_plain, value)) if isinstance(value, list) else value
