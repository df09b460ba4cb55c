"""A line's code or secret."""

import hmac
from unicodedata import normalize

from teled.daemon.hall import codes
from teled.wire.seal import derive_key


def spelt(text: str) -> bytes:
    """A secret in its one spelling, however it was typed or saved."""
    return normalize("NFC", codes.as_secret(text.strip())).encode(errors="replace")


class Secret:
    """Its `fingerprint` stands for it in the store, and tells nothing without the station's key."""

    def __init__(self, value: bytes, private_key: bytes) -> None:
        self._value = value
        self.fingerprint = derive_key(private_key, b"teled fingerprint" + value)

    def is_typed(self, text: str) -> bool:
        return hmac.compare_digest(spelt(text), self._value)
