"""The messages by which two ends agree a call's keys: an introduction each, and then a share each.

An end makes its share with the secret if it demands the secret. If only its peer turns out to, it
sends a second share, made with the secret. So two ends that have met wait for nothing.

Making a share with the secret counts as a guess, whether or not the peer goes on. The time that it
takes depends a little on the secret, so nobody may be allowed to measure it often.
"""

from collections.abc import Callable, Iterator
from enum import Enum, IntEnum, auto

from construct import Bytes, ConstructError, Flag, Int8ub, Sequence, Terminated

from teled.wire.events import Guessing, PeerKey, SealFailure
from teled.wire.seal import KEY_SIZE, LONG_TAG, SHORT_TAG, Seal

INTRODUCTION = Sequence(Int8ub, Bytes(KEY_SIZE), Terminated)  # flags, public key
SHARE = Sequence(Flag, Bytes(KEY_SIZE), Terminated)  # whether it is made with the secret, share


class Bit(IntEnum):
    """Of an introduction's flags. An end on a cable neither called nor answered."""

    CALLED = 1
    ANSWERED = 2
    SHORT_TAGS = 4
    HAS_SECRET = 8


class Stage(Enum):
    INTRODUCTION = auto()  # waiting for the peer's
    OWNER = auto()  # waiting for `meet`
    SHARE = auto()  # waiting for the peer's
    DONE = auto()  # there are keys, which the first sealed message will confirm


class SealError(Exception):
    """The call cannot be sealed, or can no longer be trusted."""

    def __init__(self, why: SealFailure) -> None:
        self.why = why


class Handshake:
    """Its methods raise SealError."""

    def __init__(
        self,
        seal: Seal,
        nonce: bytes,
        send: Callable[[bytes], object],
        *,
        short_tags: bool,
        called: bool | None,
    ) -> None:
        self._seal = seal
        self._nonce = nonce
        self._send = send
        role = {True: Bit.CALLED, False: Bit.ANSWERED, None: 0}[called]
        self._flags = role | (Bit.SHORT_TAGS if short_tags else 0)
        self._peer_nonce = self._peer_key = self._key = b""
        self._peer_flags = 0
        self._may_guess = False
        self._skipped_share = False
        self.stage = Stage.INTRODUCTION
        self.by_secret = False

    @property
    def tag_size(self) -> int:
        """Of all that follows the first sealed message."""
        return SHORT_TAG if self._flags & self._peer_flags & Bit.SHORT_TAGS else LONG_TAG

    def introduce(self, peer_nonce: bytes) -> None:
        self._peer_nonce, self._key = peer_nonce, self._seal.own_key()
        self._flags |= Bit.HAS_SECRET if self._seal.has_secret() else 0
        self._send(INTRODUCTION.build([self._flags, self._key, None]))

    def meet(self, *, demands_secret: bool, may_guess: bool) -> None:
        if self.stage is not Stage.OWNER:
            raise ValueError("meet() answers PeerKey, once")
        if demands_secret and not self._flags & Bit.HAS_SECRET:
            raise ValueError("an end that has no secret cannot demand one")
        self.stage, self._may_guess = Stage.SHARE, may_guess
        if self._peer_key == self._key:  # a relay has joined this station to itself
            raise SealError("forged")
        self._send_share(with_secret=demands_secret)

    def read(self, message: bytes) -> Iterator[PeerKey | Guessing]:
        try:
            if self.stage is Stage.INTRODUCTION:
                yield self._read_introduction(*INTRODUCTION.parse(message)[:2])
            else:
                yield from self._read_share(*SHARE.parse(message)[:2])
        except ConstructError:
            raise SealError("forged") from None

    def _read_introduction(self, flags: int, key: bytes) -> PeerKey:
        if flags & self._flags & (Bit.CALLED | Bit.ANSWERED):  # a relay has joined two calls
            raise SealError("forged")
        self._peer_flags, self._peer_key = flags, key
        self.stage = Stage.OWNER
        return PeerKey(key)

    def _read_share(self, with_secret: bool, share: bytes) -> Iterator[Guessing]:
        if self.by_secret and not with_secret:
            if self._skipped_share:
                raise SealError("forged")
            self._skipped_share = True
            return
        if with_secret and not self.by_secret:
            self._send_share(with_secret=True)
            yield Guessing()
        if not self._seal.finish(share):
            raise SealError("forged")
        self.stage = Stage.DONE

    def _send_share(self, *, with_secret: bool) -> None:
        if with_secret and not self._flags & Bit.HAS_SECRET:  # as the peer was told
            raise SealError("forged")
        if with_secret and not self._peer_flags & Bit.HAS_SECRET:
            raise SealError("peer_has_no_secret")
        if with_secret and not self._may_guess:
            raise SealError("too_many_guesses")
        self.by_secret = with_secret
        ours = self._nonce + INTRODUCTION.build([self._flags, self._key, None])
        theirs = self._peer_nonce + INTRODUCTION.build([self._peer_flags, self._peer_key, None])
        said = b"".join(sorted([ours, theirs]))
        share = self._seal.start(self._peer_key, said, ours < theirs, with_secret)
        if share is None:
            raise SealError("forged")
        self._send(SHARE.build([with_secret, share, None]))
