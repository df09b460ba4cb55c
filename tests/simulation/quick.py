"""Quick stand-ins for the two things that are slow on purpose. They keep nothing secret."""

from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from unittest.mock import patch

from teled.daemon.hall import passwords
from teled.wire import seal


class Exchange:
    """As with SPAKE2, two ends get one key only from one password and each other's shares."""

    def __init__(self, side, password, entropy_f):
        self._password, self._share = password, side + entropy_f(seal.KEY_SIZE)

    def start(self):
        return self._share

    def finish(self, theirs):
        return sha256(self._password + b"".join(sorted([self._share, theirs]))).digest()


@contextmanager
def quick_arithmetic():
    with (
        patch.object(seal, "SPAKE2_A", partial(Exchange, b"A")),
        patch.object(seal, "SPAKE2_B", partial(Exchange, b"B")),
        patch.object(passwords, "COST", passwords.HashCost(passes=1, kibibytes=8)),
    ):
        yield
