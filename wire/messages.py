"""The messages that two stations exchange over a link."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, TypeAlias

from construct import (
    Bytes,
    ConstructError,
    Error,
    Flag,
    GreedyBytes,
    GreedyString,
    Int8ub,
    Int16ub,
    Int32ub,
    Int64sb,
    PascalString,
    Prefixed,
    PrefixedArray,
    Sequence,
    Struct,
    Switch,
    Terminated,
    this,
)

from teled.wire.greeting import Greeting

GAME_ID_SIZE = 8
PROOF_SIZE = 16
MOVE_CHECK_MASK = 0x7FFF  # a first byte below 0x80 marks a move, which therefore needs no tag
CLEAR = "\f"  # in the chat stream: wipe what this side has typed


class BadMessage(ValueError):
    """The peer sent bytes that are no message."""


class Parting(IntEnum):
    """Why a station ends a call. An unknown value reads as HANGUP."""

    HANGUP = 0
    SHUTDOWN = 1
    IDLE = 2
    NOT_AUTHORIZED = 3
    WRONG_PEER = 4
    STORAGE_FAILED = 5
    PROTOCOL_ERROR = 6

    @classmethod
    def _missing_(cls, value: object) -> "Parting":
        return cls.HANGUP


class Objection(IntEnum):
    """Why a station will not start a game. An unknown value reads as WRONG_STATE."""

    WRONG_STATE = 0
    GAME_IN_PROGRESS = 1
    UNKNOWN_GAME = 2
    BAD_POSITION = 3
    BAD_OPTION = 4
    STORAGE_FAILED = 5

    @classmethod
    def _missing_(cls, value: object) -> "Objection":
        return cls.WRONG_STATE


@dataclass(frozen=True, slots=True)
class Proof:
    """The answer to the peer's nonce. A proof that the greetings do not call for is empty."""

    key: bytes
    secret: bytes


@dataclass(frozen=True, slots=True)
class Standing:
    """Where the sender's last game with this peer stands. An absent id is empty."""

    game: bytes
    ply: int
    check: int
    proposal: bytes  # a later start of the sender's, to which it never heard an answer


@dataclass(frozen=True, slots=True)
class Settled:
    """The sender has repeated all that the peer's standing may lack."""


@dataclass(frozen=True, slots=True)
class Start:
    """A proposal, answered by Agree or Refuse."""

    name: str
    sender_first: bool
    check: int  # of the opening position
    options: tuple[tuple[str, bool | int | str], ...]
    position: str  # empty for the game's usual one


@dataclass(frozen=True, slots=True)
class Agree:
    """The proposed game is saved and has begun."""

    game: bytes


@dataclass(frozen=True, slots=True)
class Refuse:
    """The proposed game will not be played."""

    game: bytes
    objection: int
    text: str


@dataclass(frozen=True, slots=True)
class Move:
    """A move in its game's encoding, with a check on the game, the ply and the new position."""

    check: int
    move: bytes


@dataclass(frozen=True, slots=True)
class Resign:
    """The sender gives up, unless a move on its way has already ended the game."""

    game: bytes


@dataclass(frozen=True, slots=True)
class Accept:
    """The sender has saved the peer's resignation as the result."""

    game: bytes


@dataclass(frozen=True, slots=True)
class Abandon:
    """The sender will not play this game on."""

    game: bytes


@dataclass(frozen=True, slots=True)
class Reset:
    """The sender cleared this finished game from its board."""

    game: bytes


@dataclass(frozen=True, slots=True)
class Dispute:
    """The sender cannot make the peer's account of this game agree with its own."""

    game: bytes
    text: str


@dataclass(frozen=True, slots=True)
class Goodbye:
    """All that the sender had to say has been acknowledged, and it is leaving."""

    parting: int


AboutGame: TypeAlias = Resign | Accept | Abandon | Reset | Dispute
InGame: TypeAlias = Move | AboutGame
Message: TypeAlias = (
    Greeting | Proof | Standing | Settled | Start | Agree | Refuse | InGame | Goodbye
)

_ID = Bytes(GAME_ID_SIZE)
_SHORT_BYTES = Prefixed(Int8ub, GreedyBytes)
_SHORT_TEXT = PascalString(Int8ub, "utf8")
_TEXT = GreedyString("utf8")
_OPTION_TYPES = (bool, int, str)
_OPTION = Struct(
    "name" / _SHORT_TEXT,
    "type" / Int8ub,
    "value" / Switch(this.type, {0: Flag, 1: Int64sb, 2: _SHORT_TEXT}, default=Error),
)

_GREETING_TAG = 0x80
_MOVE = Sequence(Int16ub, GreedyBytes)

# Tag, then the layout of each of the message's fields in order.
_LAYOUTS: dict[type[Any], tuple[int, tuple[Any, ...]]] = {
    Proof: (0x81, (_SHORT_BYTES, _SHORT_BYTES)),
    Standing: (0x82, (_SHORT_BYTES, Int32ub, Int32ub, _SHORT_BYTES)),
    Settled: (0x83, ()),
    Start: (0x84, (_SHORT_TEXT, Flag, Int32ub, PrefixedArray(Int8ub, _OPTION), _TEXT)),
    Agree: (0x85, (_ID,)),
    Refuse: (0x86, (_ID, Int8ub, _TEXT)),
    Resign: (0x87, (_ID,)),
    Accept: (0x88, (_ID,)),
    Abandon: (0x89, (_ID,)),
    Reset: (0x8A, (_ID,)),
    Dispute: (0x8B, (_ID, _TEXT)),
    Goodbye: (0x8C, (Int8ub,)),
}
_BODIES = {kind: Sequence(*layout, Terminated) for kind, (_, layout) in _LAYOUTS.items()}
_KINDS = {tag: kind for kind, (tag, _) in _LAYOUTS.items()}


def encode(message: Message) -> bytes:
    """A message as the link carries it."""
    if isinstance(message, Move):
        return _MOVE.build([message.check & MOVE_CHECK_MASK, message.move])
    if isinstance(message, Greeting):
        return Int8ub.build(_GREETING_TAG) + message.build()
    values = {field.name: getattr(message, field.name) for field in fields(message)}
    if isinstance(message, Start):
        values["options"] = [
            {"name": name, "type": _OPTION_TYPES.index(type(value)), "value": value}
            for name, value in message.options
        ]
    tag, _ = _LAYOUTS[type(message)]
    return Int8ub.build(tag) + _BODIES[type(message)].build([*values.values(), None])


def decode(data: bytes) -> Message:
    """The reverse of `encode`. Raises BadMessage for an unknown tag or a wrong length."""
    if not data:
        raise BadMessage("an empty message")
    tag, body = data[0], data[1:]
    try:
        if tag < _GREETING_TAG:
            return Move(*_MOVE.parse(data))
        if tag == _GREETING_TAG:
            return Greeting.parse(body)
        if tag in _KINDS:
            return _decode_body(_KINDS[tag], body)
    except (ConstructError, ValueError) as error:
        raise BadMessage(f"a malformed message with tag {tag:#04x}") from error
    raise BadMessage(f"a message with the unknown tag {tag:#04x}")


def _decode_body(kind: type[Any], body: bytes) -> Message:
    values = dict(zip(kind.__match_args__, _BODIES[kind].parse(body)[:-1], strict=True))
    if kind is Start:
        values["options"] = tuple((option.name, option.value) for option in values["options"])
    message: Message = kind(**values)
    return message
