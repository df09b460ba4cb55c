"""The values that both ends of a call work out for themselves, and must get alike."""

import zlib
from hashlib import sha256

from construct import Int32ub

from teled.wire.messages import DIGEST_SIZE, GAME_ID_SIZE


def game_id(proposer_nonce: bytes, other_nonce: bytes, serial: int) -> str:
    """The id of a station's `serial`th proposal in a call. No peer can choose it."""
    text = b"teled game" + proposer_nonce + other_nonce + Int32ub.build(serial)
    return sha256(text).digest()[:GAME_ID_SIZE].hex()


def position_check(game: str, ply: int, digest: bytes, takebacks: int = 0) -> int:
    """A check on a game's id, its ply, its board and its take-backs. A move has the low bits."""
    count = Int32ub.build(takebacks) if takebacks else b""
    return zlib.crc32(bytes.fromhex(game) + Int32ub.build(ply) + digest + count)


def greeting_digest(greeting: bytes) -> bytes:
    """What stands for a Greeting message between stations that have met."""
    return sha256(b"teled greeting" + greeting).digest()[:DIGEST_SIZE]


def challenge(prover_nonce: bytes, verifier_nonce: bytes) -> bytes:
    """What a proof signs. The order of the nonces stops one from being reflected."""
    return b"teled proof" + prover_nonce + verifier_nonce
