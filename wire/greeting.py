"""The greeting: what each end says of itself, as fields that a later version can add to."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag

from construct import (
    GreedyBytes,
    GreedyRange,
    Int8ub,
    Prefixed,
    Sequence,
    Terminated,
)

KEY_SIZE = 32  # an X25519 public key
MAX_NAME = 64  # bytes of UTF-8


class Feature(IntFlag):
    """What a station announces. Unknown bits are ignored."""

    SECRET = 1  # it holds a secret, and talks only to a peer that proves the same one
    OFFERS = 2  # it reads Offer, Consent, Decline and Grant, and a Standing's count of take-backs
    CLOCKS = 4  # it reads TimedStart, TimedMove, TimeLeft and OutOfTime
    RESUMED_CHAT = 8  # it reads ResumeChat
    NORMAL_SECRET = 16  # it proves its secret in Unicode's normal form C


class Tag(IntEnum):
    FEATURES = 1
    NAME = 2
    KEY = 3
    GAME = 4  # once for each game


FIELDS = Sequence(GreedyRange(Sequence(Int8ub, Prefixed(Int8ub, GreedyBytes))), Terminated)
GAME = Sequence(Int8ub, GreedyBytes)  # rules version, name


@dataclass(frozen=True, slots=True)
class Greeting:
    """The first message of a call."""

    name: str = ""
    key: bytes | None = None  # without one a station is a stranger on every call
    games: tuple[tuple[str, int], ...] = ()  # (name, rules version)
    features: int = 0

    def build(self) -> bytes:
        """The greeting's fields as bytes."""
        fields = [(Tag.NAME, self.name.encode())]
        if self.features:
            fields.append((Tag.FEATURES, Int8ub.build(self.features)))
        if self.key is not None:
            fields.append((Tag.KEY, self.key))
        fields += [(Tag.GAME, GAME.build([rules, name.encode()])) for name, rules in self.games]
        return FIELDS.build([fields, None])

    @classmethod
    def parse(cls, data: bytes) -> "Greeting":
        """The reverse of `build`, skipping unknown tags. Raises ConstructError or ValueError."""
        fields = FIELDS.parse(data)[0]
        single = dict(fields)
        key = single.get(Tag.KEY)
        if key is not None and len(key) != KEY_SIZE:
            raise ValueError(f"a key of {len(key)} bytes")
        games = [GAME.parse(value) for tag, value in fields if tag == Tag.GAME]
        return cls(
            name=single.get(Tag.NAME, b"")[:MAX_NAME].decode(errors="ignore"),
            key=key,
            games=tuple((name.decode(), rules) for rules, name in games),
            features=Int8ub.parse(single.get(Tag.FEATURES, b"\0")),
        )
