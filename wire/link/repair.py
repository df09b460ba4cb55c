"""REPAIR frames: parity that is sent after a long frame was damaged, in place of a second copy.

So a clean line can carry long frames with no parity, and the first noise still costs little.
"""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise

from construct import ConstructError, GreedyBytes, Int8ub, Int16ub, Struct

from teled.wire.link import reed_solomon
from teled.wire.link.frames import OVERHEAD
from teled.wire.link.reed_solomon import STRENGTHS, Mended, blocks, crc16
from teled.wire.link.stuffing import FLAG, LIGHT

# `size` counts the damaged frame's bytes between its flags, and `check` is their CRC-16, unstuffed.
REPAIR = Struct("size" / Int16ub, "check" / Int16ub, "strength" / Int8ub, "parity" / GreedyBytes)

MIN_PAYLOAD = 128  # bytes; a shorter frame is as well sent again
MIN_PARITY = 64  # bytes, which mend a burst of 32
MIN_STRENGTH = 16
KEPT_RUNS = 4
TRIES = 4  # how often each damaged byte may be worked on, which bounds the work a peer can cause


def strength_for(payload: int, strength: int) -> int:
    """The strength with which to repair a frame that had `strength` itself, or 0 to resend it."""
    if payload < MIN_PAYLOAD:
        return 0
    enough = (
        each
        for each in STRENGTHS
        if each >= MIN_STRENGTH and each * blocks(payload + OVERHEAD, each) >= MIN_PARITY
    )
    chosen = next(enough, STRENGTHS[-1])
    return chosen if chosen >= 2 * strength else 0


def build(line: bytes, strength: int) -> bytes:
    """The payload of a REPAIR for the frame that stood between two flags as `line`."""
    check, parity = crc16(LIGHT.unstuff(line)), reed_solomon.parity(line, strength)
    return REPAIR.build({"size": len(line), "check": check, "strength": strength, "parity": parity})


class DamagedRuns:
    """The last few runs of bytes that were no frame, kept for a REPAIR."""

    def __init__(self) -> None:
        self._runs: deque[bytes] = deque(maxlen=KEPT_RUNS)
        self._allowed = 0  # bytes that may yet be worked on

    def add(self, run: bytes) -> None:
        self._runs.append(run)
        self._allowed = min(self._allowed + TRIES * len(run), TRIES * sum(map(len, self._runs)))

    def repair(self, payload: bytes) -> Mended | None:
        try:
            given = REPAIR.parse(payload)
        except ConstructError:
            return None
        size, strength = given.size, given.strength
        if strength not in STRENGTHS or len(given.parity) != strength * blocks(size, strength):
            return None
        for line in self._candidates(size):
            if self._allowed < size:
                break
            self._allowed -= size
            if mended := reed_solomon.mend(line, given.parity, strength, given.check):
                return mended
        return None

    def _candidates(self, size: int) -> Iterator[bytes]:
        """Noise may have cut the frame with a false flag, or joined it to a neighbour."""
        runs = list(self._runs)
        halves = (one + FLAG + other for one, other in pairwise(runs))
        yield from (run for run in (*reversed(runs), *halves) if abs(len(run) - size) <= 1)
        for run in reversed(runs):
            if len(run) > size + 1:
                yield from (run[:size], run[-size:])
