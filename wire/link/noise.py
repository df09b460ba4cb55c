"""Estimates a line's noise, and from that the best size and the best parity for a frame.

A line may have scattered errors, each in one byte, and also one other kind of trouble: slips,
bursts or breaks. Each calls for different frames, and a lost frame does not say which it met. So
the estimate is a probability for each line in a table of possible ones. Bayes' rule updates it from
what arrived, what was lost and what the peer had to mend, and each choice is the one that costs
least on average.
"""

import math
from enum import Enum
from functools import cache
from itertools import compress
from operator import mul
from typing import NamedTuple

from teled.wire.link import protection, repair
from teled.wire.link.frames import OVERHEAD, SEGMENT_SIZE
from teled.wire.link.reed_solomon import NO_FAULTS, STRENGTHS, Faults, blocks


class Trouble(Enum):
    SLIP = "a dropped or inserted byte; any parity mends one in a frame"
    BURST = "several wrong bytes in a row"
    LONG_BURST = "as many as only the parity of a long frame can mend"
    BREAK = "damage that no parity mends"


class Line(NamedTuple):
    """One possible line. Rates are for each byte."""

    error_rate: float
    trouble: Trouble
    trouble_rate: float


BURST_BYTES = {Trouble.BURST: 8, Trouble.LONG_BURST: 32}
CHANCE_OF_MENDING = 0.96  # a slip or a burst that is within the parity's power; it may hit a flag

# How likely each rate, and each kind of trouble, is on a line that has not been tried.
ERROR_RATES = {
    0: 0.75,
    2e-4: 0.05,
    7e-4: 0.08,
    2e-3: 0.04,
    4e-3: 0.02,
    8e-3: 0.03,
    0.016: 0.01,
    0.035: 0.008,
    0.075: 0.008,
    0.14: 0.004,
}
TROUBLE_RATES = {2e-4: 0.35, 6e-4: 0.3, 1.5e-3: 0.2, 4e-3: 0.11, 0.012: 0.04}
TROUBLE_CHANCES = {
    Trouble.BURST: 0.08,
    Trouble.SLIP: 0.04,
    Trouble.LONG_BURST: 0.03,
    Trouble.BREAK: 0.01,
}
STRAY_RATE = 1e-6  # of the kinds of trouble that a line is not supposed to have
MEMORY_BYTES = 80_000  # a line is expected to change its nature about once in so many bytes

# From 224 on, a whole number of blocks holds each of these with ordinary parity.
PAYLOADS = (896, 672, 448, 224, 160, 128, 96, 64, 32, 16, 8)
# Two slips in one frame are beyond mending, so the longest frames wait for a run without loss.
CAUTIOUS_PAYLOAD, CAUTIOUS_BYTES = 448, 3000
REPAIR_OVERHEAD = 40  # bytes: its fields, its own parity, and some waiting
# Frames without parity cannot show that parity would help, so after so many losses it is tried.
TRIAL_LOSSES, TRIAL_STRENGTH = 6, 8
LONG_PAYLOAD = 128  # until there is noise, nothing shorter is cut or protected

_TROUBLES = {
    (trouble, rate): TROUBLE_CHANCES[trouble] * TROUBLE_RATES[rate]
    for trouble in Trouble
    for rate in TROUBLE_RATES
}
_TROUBLES[Trouble.BREAK, 0] = 1 - sum(_TROUBLES.values())
_LINES = [Line(error_rate, *trouble) for error_rate in ERROR_RATES for trouble in _TROUBLES]
_PRIOR = [ERROR_RATES[line.error_rate] * _TROUBLES[line[1:]] for line in _LINES]
_HAS_TROUBLE = [
    [line.trouble is trouble and line.trouble_rate > 0 for line in _LINES] for trouble in Trouble
]


class Noise:
    """The estimate for the direction in which we send."""

    def __init__(self) -> None:
        self._weights = _PRIOR
        self._seen = False  # any noise at all
        self._mended = NO_FAULTS  # by the peer, in frames not yet known to have arrived
        self._clean = 0  # bytes that arrived unharmed and are not yet in the weights, to save time
        self._plain_losses = 0  # since a protected frame last met noise
        self._since_loss = 0  # bytes that have arrived

    def peer_mended(self, faults: Faults) -> None:
        self._mended = self._mended.plus(faults)

    def arrived(self, payloads: list[int]) -> None:
        """Frames with payloads of these sizes have reached the peer."""
        if payloads:
            self._since_loss += sum(payloads)
            mended, self._mended = self._mended, NO_FAULTS
            self._count(sum(payloads) + OVERHEAD * len(payloads), mended)

    def lost(self, payload: int, strength: int) -> None:
        self._seen, self._since_loss = True, 0
        self._plain_losses = 0 if strength else self._plain_losses + 1
        self._catch_up()
        chances = [1 - chance for chance in _survival(_rounded(payload), strength)]
        self._update(chances, payload + OVERHEAD)

    def heard(self, payload: int, faults: Faults) -> None:
        """A protected frame came in. Most lines are about as noisy in both directions."""
        self._count(payload + OVERHEAD, faults)

    def best_payload(self, most: int) -> int:
        """The size of frame that moves data fastest, when `most` bytes could go in one."""
        if most <= PAYLOADS[-1] or (most < LONG_PAYLOAD and not self._seen):
            return most
        if self._since_loss < CAUTIOUS_BYTES:
            most = min(most, CAUTIOUS_PAYLOAD)
        weights = self._hopeful_weights()
        best, least = most, math.inf  # line bytes for each byte of payload
        for payload in (most, *(size for size in PAYLOADS if size < most)):
            cost, _ = self._cheapest(weights, payload, 0, below=least * payload)
            if cost / payload < least:
                best, least = payload, cost / payload
        return best

    def best_strength(self, payload: int, penalty: float) -> int:
        """The parity for a frame whose loss would waste `penalty` byte times beyond its own."""
        if payload < LONG_PAYLOAD and not self._seen:
            return 0
        _, best = self._cheapest(self._hopeful_weights(), payload, penalty)
        trial = self._plain_losses >= TRIAL_LOSSES and payload >= SEGMENT_SIZE
        return best or (TRIAL_STRENGTH if trial else 0)

    def is_worth_repairing(self, payload: int, strength: int) -> bool:
        """Whether a REPAIR should be tried if this frame is lost."""
        if not repair.strength_for(payload, strength):
            return False
        resending, repairing = self._costs(self._hopeful_weights(), payload, strength, 0)
        return not strength or repairing < resending  # a plain frame's REPAIR also shows the noise

    def _hopeful_weights(self) -> list[float]:
        """The weights, as if the likeliest kind of trouble were the only one.

        Frames that suit every kind fairly well would never show which kind the line has.
        """
        self._catch_up()
        if not self._seen:
            return self._weights
        weights = self._weights
        shares = [sum(compress(weights, lines)) for lines in _HAS_TROUBLE]
        likeliest, scale = _HAS_TROUBLE[shares.index(max(shares))], sum(shares) / max(shares)
        return [
            weight * (scale * kept if line.trouble_rate else 1)
            for weight, kept, line in zip(weights, likeliest, _LINES, strict=True)
        ]

    def _cheapest(
        self, weights: list[float], payload: int, penalty: float, below: float = math.inf
    ) -> tuple[float, int]:
        """The fewest byte times in which to expect a frame across, and the strength for that."""
        best = (math.inf, 0)
        for strength in (0, *STRENGTHS):
            size = _line_size(payload, strength)
            if size >= min(below, best[0]):
                break
            best = min(best, (min(self._costs(weights, payload, strength, penalty)), strength))
        return best

    def _costs(
        self, weights: list[float], payload: int, strength: int, penalty: float
    ) -> tuple[float, float]:
        """The byte times to expect if a lost frame is resent, and if a REPAIR is tried first."""
        size, at_once = _line_size(payload, strength), _mean_survival(weights, payload, strength)
        resending = (size + (1 - at_once) * penalty) / at_once
        if not (second := repair.strength_for(payload, strength)):
            return resending, math.inf
        after_loss = penalty + second * blocks(size, second) + REPAIR_OVERHEAD
        in_the_end = max(at_once, _mean_survival(weights, payload, second))
        return resending, (size + (1 - at_once) * after_loss) / in_the_end

    def _count(self, size: int, faults: Faults) -> None:
        if any(faults):
            self._seen, self._plain_losses = True, 0
            self._catch_up()
            self._update(_chances(size, faults), size)
        else:
            self._clean += size

    def _catch_up(self) -> None:
        if size := self._clean:
            self._clean = 0
            self._update(_chances(size, NO_FAULTS), min(size, PAYLOADS[0]))

    def _update(self, chances: list[float], size: int) -> None:
        weights = list(map(mul, self._weights, chances))
        if total := sum(weights):  # it is 0 only for a report that no line could explain
            changed = 1 - math.exp(-size / MEMORY_BYTES)
            kept = (1 - changed) / total
            self._weights = [
                kept * weight + changed * prior
                for weight, prior in zip(weights, _PRIOR, strict=True)
            ]


def _mean_survival(weights: list[float], payload: int, strength: int) -> float:
    total: float = sum(map(mul, weights, _survival(_rounded(payload), strength)))
    return max(total, 1e-9)


def _rounded(payload: int) -> int:
    """Keeps the cache of `_survival` small."""
    return payload + -payload % (4 if payload < 64 else 16)


def _line_size(payload: int, strength: int) -> int:
    size = payload + OVERHEAD
    return protection.line_size(size, strength) if strength else size


def _chances(size: int, faults: Faults) -> list[float]:
    """For each line, the relative chance that `size` bytes arrive with so many faults."""
    errors, slips, bursts = faults
    by_error = [rate**errors * (1 - rate) ** max(size - errors, 0) for rate in ERROR_RATES]
    by_trouble = [
        (rate if trouble is Trouble.SLIP else STRAY_RATE) ** slips
        * (rate if trouble in BURST_BYTES else STRAY_RATE) ** bursts
        * (1 - rate) ** size
        for trouble, rate in _TROUBLES
    ]
    return [one * other for one in by_error for other in by_trouble]


@cache
def _survival(payload: int, strength: int) -> list[float]:
    """For each line, the chance that such a frame is read."""
    size = _line_size(payload, strength)
    if not strength:
        return _chances(size, NO_FAULTS)
    count = blocks(payload + OVERHEAD + protection.TRAILER_SIZE, strength)
    length = size // count
    # A few errors cannot be mended: most of all those that make or break an escape in the parity.
    weak_bytes = 0.3 + 0.04 * strength * count + 0.001 * size

    @cache
    def errors_fit(rate: float, room: int) -> float:
        """The chance that no block has more than `room` scattered errors."""
        block = sum(
            math.comb(length, errors) * rate**errors * (1 - rate) ** (length - errors)
            for errors in range(room + 1)
        )
        return float(block**count * (1 - rate) ** weak_bytes)

    def chance(line: Line) -> float:
        # For no faults, one, two and so on: how many errors a block could still take.
        rooms = [strength // 2]
        if line.trouble is Trouble.SLIP:
            rooms.append(0)
        elif line.trouble in BURST_BYTES:
            rooms = list(range(strength // 2, -1, -BURST_BYTES[line.trouble] // count))
        mean = line.trouble_rate * size
        return math.exp(-mean) * sum(
            (CHANCE_OF_MENDING * mean) ** faults
            / math.factorial(faults)
            * errors_fit(line.error_rate, room)
            for faults, room in enumerate(rooms)
        )

    return [chance(line) for line in _LINES]
