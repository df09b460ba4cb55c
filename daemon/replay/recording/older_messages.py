"""Reads the messages in a recording of version 1 or 2, which were those of the first wire."""

from typing import Any

from construct import (
    BitsInteger,
    BitStruct,
    Bytes,
    ConstructError,
    Enum,
    Flag,
    GreedyBytes,
    GreedyRange,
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
    this,
)

from teled.wire.messages import BadMessage

_GREETING_TAG, _SHORT_MOVE_TAG = 0x80, 0xC0  # below the first is a move too
_NAME_FIELD = 2  # of a greeting
_SMALL_LETTERS = 0x60

_ID = Bytes(8)
_BYTES = Prefixed(Int8ub, GreedyBytes)
_WORD = PascalString(Int8ub, "utf8")
_TEXT = GreedyString("utf8")
_OPTION = Sequence(_WORD, "type" / Int8ub, Switch(this.type, {0: Flag, 1: Int64sb, 2: _WORD}))
_START = {
    "name": _WORD,
    "sender_first": Flag,
    "check": Int32ub,
    "options": PrefixedArray(Int8ub, _OPTION),
    "position": _TEXT,
}
_OFFER = {"game": _ID, "kind": Mapping(Int8ub, {"draw": 0, "takeback": 1}), "ply": Int32ub}
_MOVE = {"check": Int16ub, "move": GreedyBytes}
_STANDING = {"game": _BYTES, "ply": Int32ub, "check": Int32ub, "proposal": _BYTES}
_SHORT_MOVE = BitStruct(BitsInteger(2), "check" / BitsInteger(4), "letters" / BitsInteger(5)[2])


def _named(words: str) -> Any:
    return Enum(Int8ub, **{word: number for number, word in enumerate(words.split())})


_OBJECTION = _named(
    "wrong_state game_in_progress unknown_game bad_position bad_option storage_failed"
)
_PARTING = _named(
    "hangup shutdown idle not_authorized wrong_peer storage_failed protocol_error kept_out"
    " call_limit"
)

# Each message's fields. The tags count up from the greeting's.
_LAYOUTS: dict[str, dict[str, Any]] = {
    "Greeting": {"fields": GreedyRange(Sequence(Int8ub, _BYTES))},
    "Proof": {"key": _BYTES, "secret": _BYTES},
    "Standing": _STANDING | {"takebacks": Optional(Int16ub)},
    "Settled": {},
    "Start": _START,
    "Agree": {"game": _ID},
    "Refuse": {"game": _ID, "objection": _OBJECTION, "text": _TEXT},
    **{name: {"game": _ID} for name in ("Resign", "Accept", "Abandon", "Reset")},
    "Dispute": {"game": _ID, "text": _TEXT},
    "Goodbye": {"parting": _PARTING},
    "ShortGreeting": {"digest": Bytes(8)},
    "SendGreeting": {},
    "ResumeChat": {"stream": Bytes(8), "offset": Int32ub},
    **dict.fromkeys(("Offer", "Consent", "Decline", "Grant"), _OFFER),
    "TimedStart": {"start_ms": Int32ub, "increment_ms": Int32ub, **_START},
    "TimedMove": {"left_ms": Int32ub, **_MOVE},
    "TimeLeft": {"game": _ID, "left_ms": Int32ub},
    "OutOfTime": {"game": _ID},
}
_NAMES = dict(enumerate(_LAYOUTS, _GREETING_TAG))


def decode(data: bytes) -> tuple[str, dict[str, Any]]:
    """A message's name and fields. Raises BadMessage."""
    try:
        if data[0] < _GREETING_TAG:
            return "Move", _parse(_MOVE, data)
        if data[0] >= _SHORT_MOVE_TAG:
            short = _SHORT_MOVE.parse(data)
            move = bytes(_SMALL_LETTERS | letter for letter in short.letters)
            return "Move", {"check": short.check, "move": move}
        name = _NAMES[data[0]]
        fields = _parse(_LAYOUTS[name], data[1:])
    except (ConstructError, LookupError, ValueError) as error:
        raise BadMessage("a malformed message") from error
    if name == "Greeting":
        fields = {"name": dict(fields["fields"]).get(_NAME_FIELD, b"").decode(errors="replace")}
    elif "options" in fields:
        fields["options"] = {option: value for option, _, value in fields["options"]}
    return name, fields


def _parse(layout: dict[str, Any], data: bytes) -> dict[str, Any]:
    parsed = Struct(**layout).parse(data)
    return {name: parsed[name] for name in layout}
