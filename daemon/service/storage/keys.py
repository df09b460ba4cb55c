"""A station's private key and shared secret. Only proofs made from them leave this module."""

import codecs
import hmac
from collections.abc import Callable
from pathlib import Path
from unicodedata import normalize

import msgspec
from nacl.bindings import crypto_scalarmult, crypto_scalarmult_base
from nacl.exceptions import CryptoError

from teled.daemon.service.storage.disk import Disk
from teled.wire.greeting import KEY_SIZE
from teled.wire.messages import PROOF_SIZE

KEY_FILE = "station.json"
FORMAT = "teled-station"
VERSION = 1
MAX_SECRET = 4096  # bytes


class BadKeyFile(ValueError):
    """The key or the secret cannot be read."""


class _KeyFile(msgspec.Struct):
    format: str
    version: int
    private_key: bytes


class Keys:
    """Two stations derive a key of their own by X25519, so no token ever crosses the line."""

    def __init__(self, private_key: bytes, secret: bytes | None) -> None:
        self._private_key = private_key
        self._secret = secret
        self.public_key = crypto_scalarmult_base(private_key)
        self.has_secret = secret is not None

    def prove_key(self, peer_key: bytes, challenge: bytes) -> bytes:
        """Empty if the peer's key is one of the few with which no key can be shared."""
        try:
            return _sign(crypto_scalarmult(self._private_key, peer_key), challenge)
        except CryptoError:
            return b""

    def prove_secret(self, challenge: bytes) -> tuple[bytes, ...]:
        """A proof for each spelling of the secret, the normal form C first."""
        assert self._secret is not None
        return tuple(_sign(spelling, challenge) for spelling in _spellings(self._secret))

    def is_secret(self, typed: str) -> bool:
        """Whether a person has typed the secret."""
        assert self._secret is not None
        normal = _spellings(typed.strip().encode(errors="replace"))[0]
        return hmac.compare_digest(normal, _spellings(self._secret)[0])


def _spellings(secret: bytes) -> list[bytes]:
    """Systems write an accented letter as one character (NFC) or as two (NFD)."""
    try:
        text = secret.decode()
    except UnicodeDecodeError:
        return [secret]
    forms = (normalize("NFC", text), normalize("NFD", text), text)
    return [form.encode() for form in dict.fromkeys(forms)]


def _sign(key: bytes, challenge: bytes) -> bytes:
    return hmac.digest(key, challenge, "sha256")[:PROOF_SIZE]


def load_private_key(disk: Disk, entropy: Callable[[int], bytes], *, is_new: bool = True) -> bytes:
    """The station's key, made on first use. Raises BadKeyFile or OSError.

    An empty file is damage, unless the folder `is_new` and so has never been used.
    """
    try:
        data = disk.read(KEY_FILE, MAX_SECRET).removeprefix(codecs.BOM_UTF8)
    except FileNotFoundError:
        data = None
    if data is None or (is_new and not data):
        if data is not None:  # a crash came between making the file and writing it
            disk.remove(KEY_FILE)
        key = entropy(KEY_SIZE)
        disk.write(KEY_FILE, 0, msgspec.json.encode(_KeyFile(FORMAT, VERSION, key)) + b"\n")
        return key
    try:
        stored = msgspec.json.decode(data, type=_KeyFile)
        if (stored.format, stored.version, len(stored.private_key)) != (FORMAT, VERSION, KEY_SIZE):
            raise ValueError(f"it is not version {VERSION} of {FORMAT}")
    except (ValueError, msgspec.MsgspecError) as error:
        raise BadKeyFile(
            f"{disk.where(KEY_FILE)} is damaged ({error}): restore it,"
            " or remove it to become a new station that resumes no old game"
        ) from error
    return stored.private_key


def read_secret(path: Path) -> bytes:
    """The secret, alike however an editor saved it. Raises BadKeyFile."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SECRET + 1)
    except OSError as error:
        raise BadKeyFile(f"cannot read the secret file {path}: {error.strerror}") from error
    if len(data) > MAX_SECRET:
        raise BadKeyFile(f"the secret file {path} is longer than {MAX_SECRET} bytes")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    secret = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").strip()
    if not secret:
        raise BadKeyFile(f"the secret file {path} is empty")
    return secret
