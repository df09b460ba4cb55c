"""All the cryptography of a call: agreeing its keys, and sealing with them.

The password of a SPAKE2 exchange is made from the X25519 result of the two stations' keys, what
they have said so far, and perhaps the secret. So only the holder of a key can pose as it, a call
tests one guess at the secret, and a key that is stolen later opens no earlier call.
"""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from spake2 import SPAKE2_A, SPAKE2_B, SPAKEError  # type: ignore[import-untyped]
from spake2.ed25519_basic import NotOnCurve  # type: ignore[import-untyped]

KEY_SIZE = 32  # bytes, of a private key, a public key and a SPAKE2 share
STATION_ID_SIZE = 12
LONG_TAG, SHORT_TAG = 16, 4  # bytes. CCM, unlike GCM, is as strong with a short tag as its size
COUNTER_SIZE = 12  # bytes
MESSAGES, STREAM = range(2)  # the channels, each with its own key and counter in each direction


def public_key(private_key: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw()


def station_id(key: bytes) -> str:
    """The name by which a station's public key is known."""
    return sha256(b"teled station" + key).digest()[:STATION_ID_SIZE].hex()


def derive_key(key: bytes, purpose: bytes) -> bytes:
    """A key for one purpose, which tells nothing of `key` or of any other purpose's."""
    return HKDF(SHA256(), KEY_SIZE, salt=None, info=purpose).derive(key)


@dataclass(slots=True)
class _Cipher:
    """One channel in one direction."""

    key: bytes
    count: int = 0

    def next_nonce(self) -> bytes:
        self.count += 1
        return (self.count - 1).to_bytes(COUNTER_SIZE)


class Seal:
    """Holds every secret of a call, for one call at a time.

    A recording logs what its methods take and give, so they must never take or give a secret.
    """

    def __init__(
        self, private_key: bytes, secret: bytes | None, entropy: Callable[[int], bytes]
    ) -> None:
        self._private_key = private_key
        self._secret = secret
        self._entropy = entropy
        self._exchange: SPAKE2_A | SPAKE2_B | None = None
        self._sides = (b"A", b"B")  # ours and the peer's
        self._sending: list[_Cipher] = []  # by channel
        self._receiving: list[_Cipher] = []

    def own_key(self) -> bytes:
        """This station's public key."""
        return public_key(self._private_key)

    def has_secret(self) -> bool:
        return self._secret is not None

    def start(self, peer_key: bytes, said: bytes, is_a: bool, with_secret: bool) -> bytes | None:
        """Forget any earlier keys and give our share, or None if the peer's key is unusable."""
        self._exchange, self._sending, self._receiving = None, [], []
        own = X25519PrivateKey.from_private_bytes(self._private_key)
        try:
            password = own.exchange(X25519PublicKey.from_public_bytes(peer_key))
        except ValueError:
            return None
        if with_secret:
            assert self._secret is not None
            password += b"\x01" + self._secret
        password = derive_key(password, b"teled password" + said)
        self._sides = (b"A", b"B") if is_a else (b"B", b"A")
        self._exchange = (SPAKE2_A if is_a else SPAKE2_B)(password, entropy_f=self._entropy)
        return bytes(self._exchange.start().removeprefix(self._sides[0]))

    def finish(self, peer_share: bytes) -> bool:
        """Make the keys. False if the share is malformed, which says nothing of the password."""
        exchange, self._exchange = self._exchange, None
        assert exchange is not None
        try:
            key = exchange.finish(self._sides[1] + peer_share)
        except (SPAKEError, NotOnCurve, ValueError):
            return False
        self._sending, self._receiving = (
            [
                _Cipher(derive_key(key, b"teled %b %b" % (use, side)))
                for use in (b"messages", b"stream")
            ]
            for side in self._sides
        )
        return True

    def encrypt(self, channel: int, text: bytes, header: bytes, tag_size: int) -> bytes:
        """The channel's next text, with a tag that also covers `header`."""
        cipher = self._sending[channel]
        return AESCCM(cipher.key, tag_size).encrypt(cipher.next_nonce(), text, header)

    def decrypt(self, channel: int, sealed: bytes, header: bytes, tag_size: int) -> bytes | None:
        """The channel's next text, or None if this is not it."""
        cipher = self._receiving[channel]
        try:
            return AESCCM(cipher.key, tag_size).decrypt(cipher.next_nonce(), sealed, header)
        except InvalidTag:
            return None
