"""The reliable link: messages and a byte stream, exactly once and in order, over a noisy line."""

from teled.wire.link.endpoint import Link
from teled.wire.link.errors import LinkFull
from teled.wire.link.frames import MAX_MESSAGE, NONCE_SIZE
from teled.wire.link.sender import MAX_MESSAGES_WAITING, MAX_STREAM_WAITING
from teled.wire.link.stats import Heard, Stats

__all__ = [
    "MAX_MESSAGE",
    "MAX_MESSAGES_WAITING",
    "MAX_STREAM_WAITING",
    "NONCE_SIZE",
    "Heard",
    "Link",
    "LinkFull",
    "Stats",
]
