"""The slow hash of a guest's password. Each function takes some tens of milliseconds."""

from typing import NamedTuple
from unicodedata import normalize

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id


class HashCost(NamedTuple):
    """Argon2id's. A daemon may have little memory."""

    passes: int = 5
    kibibytes: int = 7 << 10


COST = HashCost()
SALT_BYTES = 16


def hashed(password: str, salt: bytes) -> str:
    hasher = Argon2id(
        salt=salt, length=32, iterations=COST.passes, lanes=1, memory_cost=COST.kibibytes
    )
    return hasher.derive_phc_encoded(_spelt(password))


def fits(hashed: str, password: str) -> bool:
    try:
        Argon2id.verify_phc_encoded(_spelt(password), hashed)
    except InvalidKey:
        return False
    return True


def _spelt(password: str) -> bytes:
    """Systems write an accented letter as one character or as two."""
    return normalize("NFC", password).encode(errors="replace")
