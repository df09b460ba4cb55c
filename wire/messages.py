"""The messages that two stations exchange over a link."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, Literal, TypeAlias

from construct import (
    BitsInteger,
    BitStruct,
    Bytes,
    Const,
    ConstructError,
    Error,
    Flag,
    GreedyBytes,
    GreedyString,
    Int8ub,
    Int16ub,
    Int32ub,
    Int64sb,
    Mapping,
    Optional,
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
DIGEST_SIZE = 8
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
    KEPT_OUT = 7
    CALL_LIMIT = 8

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
class ShortGreeting:
    """The digest of the sender's greeting, which is enough for a peer that has met it."""

    digest: bytes


@dataclass(frozen=True, slots=True)
class SendGreeting:
    """The sender does not know the peer's digest, and needs the whole greeting."""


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
    takebacks: int = 0


@dataclass(frozen=True, slots=True)
class ResumeChat:
    """The sender's chat in this call starts at this byte of a stream from an earlier one."""

    stream: bytes
    offset: int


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
class TimedStart(Start):
    """A proposal of a game with a clock."""

    start_ms: int
    increment_ms: int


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

    CHECK_MASK: ClassVar[int] = 0x7FFF  # a first byte below 0x80 marks a move, so it needs no tag

    check: int
    move: bytes


@dataclass(frozen=True, slots=True)
class ShortMove(Move):
    """A move of two small letters, packed into two bytes with a part of its check."""

    CHECK_MASK: ClassVar[int] = 0xF

    @staticmethod
    def fits(move: bytes) -> bool:
        return len(move) == 2 and all(byte & _LETTER_MASK == _LETTERS for byte in move)


@dataclass(frozen=True, slots=True)
class TimedMove(Move):
    """A move in a game with a clock, and the mover's time after it."""

    left_ms: int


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
class AboutOffer:
    """Each of these names an offer by its game, its kind and the ply at which it was made."""

    game: bytes
    kind: Literal["draw", "takeback"]
    ply: int


class Offer(AboutOffer):
    """The sender offers a draw, or asks to take its last move back."""


class Consent(AboutOffer):
    """The sender agrees to the peer's offer, and does nothing more until it hears the outcome."""


class Decline(AboutOffer):
    """The sender declines the peer's offer."""


class Grant(AboutOffer):
    """The sender has saved the draw or the take-back. Here `ply` is where the game then stood."""


@dataclass(frozen=True, slots=True)
class TimeLeft:
    """What the sender's clock showed when the last call ended during its turn."""

    game: bytes
    left_ms: int


@dataclass(frozen=True, slots=True)
class OutOfTime:
    """The sender's clock has run out."""

    game: bytes


@dataclass(frozen=True, slots=True)
class Goodbye:
    """All that the sender had to say has been acknowledged, and it is leaving."""

    parting: int


AboutGame: TypeAlias = (
    Resign | Accept | Abandon | Reset | Dispute | AboutOffer | TimeLeft | OutOfTime
)
InGame: TypeAlias = Move | AboutGame
Opener: TypeAlias = Greeting | ShortGreeting | SendGreeting | Proof
Message: TypeAlias = (
    Opener | Standing | ResumeChat | Settled | Start | Agree | Refuse | InGame | Goodbye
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
_SHORT_MOVE_TAG = 0xC0  # and every later one
_SHORT_MOVE = BitStruct(
    Const(0b11, BitsInteger(2)), "check" / BitsInteger(4), "letters" / BitsInteger(5)[2]
)
_LETTERS, _LETTER_MASK = 0x60, 0xE0  # the top three bits, which small letters share

_START = {
    "name": _SHORT_TEXT,
    "sender_first": Flag,
    "check": Int32ub,
    "options": PrefixedArray(Int8ub, _OPTION),
    "position": _TEXT,
}
_OFFER = {"game": _ID, "kind": Mapping(Int8ub, {"draw": 0, "takeback": 1}), "ply": Int32ub}

# Each message's tag, and its fields in the order that they cross the line.
_LAYOUTS: dict[type[Any], tuple[int, dict[str, Any]]] = {
    Proof: (0x81, {"key": _SHORT_BYTES, "secret": _SHORT_BYTES}),
    Standing: (
        0x82,
        {
            "game": _SHORT_BYTES,
            "ply": Int32ub,
            "check": Int32ub,
            "proposal": _SHORT_BYTES,
            "takebacks": Optional(Int16ub),  # left out when there are none
        },
    ),
    Settled: (0x83, {}),
    Start: (0x84, _START),
    Agree: (0x85, {"game": _ID}),
    Refuse: (0x86, {"game": _ID, "objection": Int8ub, "text": _TEXT}),
    Resign: (0x87, {"game": _ID}),
    Accept: (0x88, {"game": _ID}),
    Abandon: (0x89, {"game": _ID}),
    Reset: (0x8A, {"game": _ID}),
    Dispute: (0x8B, {"game": _ID, "text": _TEXT}),
    Goodbye: (0x8C, {"parting": Int8ub}),
    ShortGreeting: (0x8D, {"digest": Bytes(DIGEST_SIZE)}),
    SendGreeting: (0x8E, {}),
    ResumeChat: (0x8F, {"stream": Bytes(8), "offset": Int32ub}),
    Offer: (0x90, _OFFER),
    Consent: (0x91, _OFFER),
    Decline: (0x92, _OFFER),
    Grant: (0x93, _OFFER),
    TimedStart: (0x94, {"start_ms": Int32ub, "increment_ms": Int32ub, **_START}),
    TimedMove: (0x95, {"left_ms": Int32ub, "check": Int16ub, "move": GreedyBytes}),
    TimeLeft: (0x96, {"game": _ID, "left_ms": Int32ub}),
    OutOfTime: (0x97, {"game": _ID}),
}
_BODIES = {kind: Sequence(*body.values(), Terminated) for kind, (_, body) in _LAYOUTS.items()}
_KINDS = {tag: kind for kind, (tag, _) in _LAYOUTS.items()}


def encode(message: Message) -> bytes:
    """A message as the link carries it."""
    if isinstance(message, ShortMove):
        letters = [byte & ~_LETTER_MASK for byte in message.move]
        return _SHORT_MOVE.build({"check": message.check & message.CHECK_MASK, "letters": letters})
    if type(message) is Move:
        return _MOVE.build([message.check & message.CHECK_MASK, message.move])
    if isinstance(message, Greeting):
        return Int8ub.build(_GREETING_TAG) + message.build()
    tag, body = _LAYOUTS[type(message)]
    values = {name: getattr(message, name) for name in body}
    if isinstance(message, Start):
        values["options"] = [
            {"name": name, "type": _OPTION_TYPES.index(type(value)), "value": value}
            for name, value in message.options
        ]
    elif isinstance(message, Standing):
        values["takebacks"] = message.takebacks or None
    return Int8ub.build(tag) + _BODIES[type(message)].build([*values.values(), None])


def decode(data: bytes) -> Message:
    """The reverse of `encode`. Raises BadMessage for an unknown tag or a wrong length."""
    if not data:
        raise BadMessage("an empty message")
    tag, body = data[0], data[1:]
    try:
        if tag < _GREETING_TAG:
            return Move(*_MOVE.parse(data))
        if tag >= _SHORT_MOVE_TAG and len(data) == _SHORT_MOVE.sizeof():
            short = _SHORT_MOVE.parse(data)
            return ShortMove(short.check, bytes(_LETTERS | letter for letter in short.letters))
        if tag == _GREETING_TAG:
            return Greeting.parse(body)
        if tag in _KINDS:
            return _decode_body(_KINDS[tag], body)
    except (ConstructError, ValueError) as error:
        raise BadMessage(f"a malformed message with tag {tag:#04x}") from error
    raise BadMessage(f"a message with the unknown tag {tag:#04x}")


def _decode_body(kind: type[Any], body: bytes) -> Message:
    values = dict(zip(_LAYOUTS[kind][1], _BODIES[kind].parse(body)[:-1], strict=True))
    if issubclass(kind, Start):
        values["options"] = tuple((option.name, option.value) for option in values["options"])
    elif kind is Standing:
        values["takebacks"] = values["takebacks"] or 0
    message: Message = kind(**values)
    return message
