"""What can be wrong with a line, and the seeded damage that it does to bytes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from math import log, log1p
from random import Random
from typing import Any

LONGEST_S = 86_400


def _fault(default: float, most: float, meaning: str) -> Any:
    return field(default=default, metadata={"most": most, "meaning": meaning})


@dataclass(frozen=True)
class Faults:
    """A line's faults. Each applies to both directions; the default is a perfect line."""

    ber: float = _fault(0.0, 1, "Chance that a data bit is flipped.")
    burst: float = _fault(0.0, 1, "Chance that a burst of noise starts at a byte.")
    burst_length: int = _fault(8, 1024, "Bytes that a burst garbles.")
    drop: float = _fault(0.0, 1, "Chance that a byte is lost.")
    insert: float = _fault(0.0, 1, "Chance that a stray byte follows a byte.")
    delay: float = _fault(0.0, 10, "Seconds that a byte takes to cross, one way.")
    junk: int = _fault(0, 1024, "Random bytes after CONNECT and before NO CARRIER.")
    gap_every: float = _fault(0.0, LONGEST_S, "Mean seconds between carrier gaps; 0 for none.")
    gap_length: float = _fault(0.5, LONGEST_S, "Seconds that a carrier gap lasts.")
    lose_after: float = _fault(0.0, LONGEST_S, "Mean seconds until a carrier is lost; 0 for never.")
    no_dialtone: bool = _fault(False, 1, "The line is dead.")

    def __post_init__(self) -> None:
        for fault in _FIELDS:
            value, most = getattr(self, fault.name), fault.metadata["most"]
            kinds = (int, float) if fault.type is float else int
            if not isinstance(value, kinds) or not 0 <= value <= most:
                kind = "number" if fault.type is float else "whole number"
                raise ValueError(f"{fault.name} must be a {kind} from 0 to {most}, not {value!r}")

    def changed(self, /, **changes: Any) -> "Faults":
        """A copy with the named faults changed."""
        for name in changes:
            if name not in _NAMES:
                raise ValueError(f"there is no fault {name!r}: choose from {', '.join(_NAMES)}")
        return replace(self, **changes)

    def with_worse_of(self, other: "Faults") -> "Faults":
        """The faults of a call that crosses this line and the other."""
        if other == self:
            return self
        worse = {name: max(getattr(self, name), getattr(other, name)) for name in _NAMES}
        for rate, length in (("burst", "burst_length"), ("gap_every", "gap_length")):
            # A line that lacks the fault has no say in its length.
            sizes = [getattr(line, length) for line in (self, other) if getattr(line, rate)]
            worse[length] = max(sizes, default=worse[length])
        for mean in ("gap_every", "lose_after"):
            worse[mean] = min(filter(None, (getattr(self, mean), getattr(other, mean))), default=0)
        return Faults(**worse)


_FIELDS = fields(Faults)
_NAMES = [fault.name for fault in _FIELDS]
PERFECT = Faults()


class _Strikes:
    """Where one fault falls in a stream. It draws the gaps, so a clean stretch costs nothing."""

    def __init__(self, chance: float, seed: str) -> None:
        self.chance = chance
        self.random = Random(seed)
        self._next = self._gap()

    def _gap(self) -> float:
        if self.chance == 1:
            return 0
        return min(log(1 - self.random.random()) / log1p(-self.chance), 2.0**62) // 1

    def within(self, length: int) -> Iterator[int]:
        """The places struck among the stream's next `length`."""
        while self._next < length:
            yield int(self._next)
            self._next += 1 + self._gap()
        self._next -= length


class Noise:
    """Damages one direction of a stream, in the same way however the stream is cut up."""

    def __init__(self, faults: Faults, seed: str) -> None:
        def strikes(name: str) -> _Strikes | None:
            chance = getattr(faults, name)
            return _Strikes(chance, f"{seed}/{name}") if chance else None

        self._flips = strikes("ber")
        self._bursts = strikes("burst")
        self._drops = strikes("drop")
        self._inserts = strikes("insert")
        self._burst_length = faults.burst_length
        self._burst_left = b""  # the part of a burst that outlasted the last piece
        self._clean = not (self._flips or self._bursts or self._drops or self._inserts)

    def damage(self, data: bytes) -> bytes:
        if self._clean:
            return data
        damaged = bytearray(data)
        if self._bursts:
            self._garble(damaged, self._bursts)
        if self._flips:
            for bit in self._flips.within(8 * len(damaged)):
                damaged[bit >> 3] ^= 1 << (bit & 7)
        if self._drops:
            for gone, place in enumerate(self._drops.within(len(damaged))):
                del damaged[place - gone]
        if self._inserts:
            for added, place in enumerate(self._inserts.within(len(damaged)), 1):
                damaged.insert(place + added, self._inserts.random.getrandbits(8))
        return bytes(damaged)

    def _garble(self, data: bytearray, bursts: _Strikes) -> None:
        length = len(data)
        data[: len(self._burst_left)] = self._burst_left
        for place in bursts.within(length):
            data[place : place + self._burst_length] = bursts.random.randbytes(self._burst_length)
        self._burst_left = bytes(data[length:])
        del data[length:]
