"""Guests' kept names, each with a slow hash of its password, and the recent wrong guesses."""

import logging
from collections import deque
from collections.abc import Callable
from hashlib import sha256
from typing import Annotated, NamedTuple
from unicodedata import normalize

import msgspec
from nacl.bindings import crypto_pwhash_ALG_ARGON2ID13, crypto_pwhash_str_alg
from nacl.bindings import crypto_pwhash_str_verify as verify_hash
from nacl.exceptions import InvalidkeyError

from teled.daemon.seats.guest.effects import Admitted, Hidden, Refused
from teled.daemon.service.storage.disk import Disk

FORMAT = "teled-guest"
VERSION = 1
MAX_GUESTS = 1000
MAX_FILE_BYTES = 4096

GUESSES_S = 600.0  # how long a wrong guess counts
MAX_GUESSES_FROM_ONE_ORIGIN = 10
MAX_GUESSES_AT_ONE_TARGET = 20  # a name's password, or the secret
MAX_GUESSES = 1024  # from all callers

_SECRET = ""  # the target that no name can be
# A file's own costs are obeyed, so they are bounded too: under 100 MiB and 100 passes.
_HASH = r"\A\$argon2id\$v=19\$m=\d{1,5},t=\d{1,2},p=1\$[A-Za-z0-9+/$]{1,80}\Z"

log = logging.getLogger(__name__)


class HashCost(NamedTuple):
    """Argon2id's. The daemon waits for the hash, and may have little memory."""

    passes: int = 5
    memory: int = 7 << 20  # bytes


class _GuestFile(msgspec.Struct):
    format: str
    version: int
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{24}\Z")]
    name: Annotated[str, msgspec.Meta(max_length=80)]
    hash: Annotated[str, msgspec.Meta(pattern=_HASH)]


class _Guess(NamedTuple):
    at: float
    target: str
    origin: str | None


class Guests:
    """One file for each kept name. With no disk, no name is kept."""

    def __init__(self, disk: Disk | None = None, cost: HashCost | None = None) -> None:
        self._disk = disk
        self._cost = cost or HashCost()
        self._wrong: deque[_Guess] = deque()

    def check_secret(
        self, is_secret: Callable[[str], bool], typed: Hidden, origin: str | None, now: float
    ) -> Refused | None:
        return self._judge(_Guess(now, _SECRET, origin), lambda: is_secret(typed.reveal()))

    def sign_in(
        self, name: str, password: Hidden, new_id: str, origin: str | None, now: float
    ) -> Admitted | Refused:
        file_name = _file_name(name)
        typed = normalize("NFC", password.reveal()).encode()
        try:
            kept = self._read(file_name)
        except (OSError, ValueError, RecursionError) as error:
            assert self._disk
            log.error("cannot read %s, the guest %r: %s", self._disk.where(file_name), name, error)
            return "unreadable"
        if kept:
            refused = self._judge(_Guess(now, file_name, origin), lambda: _fits(kept.hash, typed))
            return refused or Admitted(kept.id, kept.name, "known")
        if not typed:
            return Admitted(new_id, name, "not_kept")
        is_kept = self._keep(file_name, new_id, name, typed)
        return Admitted(new_id, name, "newly_kept" if is_kept else "no_room")

    def _judge(self, guess: _Guess, is_right: Callable[[], bool]) -> Refused | None:
        wrong = self._wrong
        while wrong and wrong[0].at <= guess.at - GUESSES_S:
            wrong.popleft()
        if (
            len(wrong) >= MAX_GUESSES
            or sum(each.origin == guess.origin for each in wrong) >= MAX_GUESSES_FROM_ONE_ORIGIN
            or sum(each.target == guess.target for each in wrong) >= MAX_GUESSES_AT_ONE_TARGET
        ):
            return "too_many_guesses"
        if is_right():
            return None
        wrong.append(guess)
        return "wrong"

    def _read(self, file_name: str) -> _GuestFile | None:
        if self._disk is None:
            return None
        try:
            data = self._disk.read(file_name, MAX_FILE_BYTES)
        except FileNotFoundError:
            return None
        if b"}" not in data:  # the power failed while the name was being kept
            self._disk.remove(file_name)
            return None
        return decode(data)

    def _keep(self, file_name: str, new_id: str, name: str, password: bytes) -> bool:
        if self._disk is None:
            return False
        try:
            if len(self._disk.names()) >= MAX_GUESTS:
                log.warning("the guest %r is not kept: %d are already", name, MAX_GUESTS)
                return False
            hashed = crypto_pwhash_str_alg(password, *self._cost, crypto_pwhash_ALG_ARGON2ID13)
            stored = _GuestFile(FORMAT, VERSION, new_id, name, hashed.decode())
            self._disk.write(file_name, 0, msgspec.json.encode(stored) + b"\n")
        except (OSError, RuntimeError) as error:  # the second is a hash that got no memory
            log.error("the guest %r is not kept: %s", name, error)
            return False
        return True


def decode(data: bytes) -> _GuestFile:
    """Read a guest's file. Raises ValueError or RecursionError."""
    try:
        stored = msgspec.json.decode(data.decode("utf-8-sig"), type=_GuestFile)
    except msgspec.MsgspecError as error:
        raise ValueError(str(error)) from error
    if (stored.format, stored.version) != (FORMAT, VERSION):
        raise ValueError(f"it is not version {VERSION} of {FORMAT}")
    return stored


def _file_name(name: str) -> str:
    """The same in any letter case. A name is a stranger's text, so none of it is used."""
    return sha256(normalize("NFKC", name).casefold().encode()).hexdigest()[:32] + ".json"


def _fits(hashed: str, password: bytes) -> bool:
    try:
        return verify_hash(hashed.encode(), password)
    except InvalidkeyError:
        return False
