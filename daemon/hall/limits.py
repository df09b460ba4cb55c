"""Counts failures and floods, in memory. Ordinary use comes near none of these limits."""

from collections import deque
from collections.abc import Hashable

WINDOW_S = 600.0
MAX_KEYS = 4096  # remembered for each limit; the one heard from longest ago is forgotten


class RateLimit:
    """At most `limit` things in `seconds`, for each key. A key of None is never counted."""

    def __init__(self, limit: int, seconds: float = WINDOW_S) -> None:
        self._limit = limit
        self._seconds = seconds
        self._times: dict[Hashable, deque[float]] = {}

    def is_reached(self, key: Hashable, now: float) -> bool:
        times = self._times.get(key)
        return bool(times and len(times) == self._limit and now - times[0] < self._seconds)

    def count(self, key: Hashable, now: float) -> None:
        if key is None:
            return
        self._times[key] = self._times.pop(key, deque(maxlen=self._limit))
        self._times[key].append(now)
        if len(self._times) > MAX_KEYS:
            del self._times[next(iter(self._times))]

    def forgive(self, key: Hashable) -> None:
        """Take back the last thing that was counted."""
        if times := self._times.get(key):
            times.pop()


class Guesses:
    """Slows guesses at a target, which is a user's password or a line's secret.

    A guess counts as wrong from when it is made until it is found right, so that many at once gain
    nothing. Callers with no caller ID count as one origin.
    """

    def __init__(self) -> None:
        self._from_one = RateLimit(10)  # at one target from one origin
        self._from_all = RateLimit(20)  # at one target, from origins that have never been right
        self._at_all = RateLimit(200)  # from one origin, at any target
        self._been_right = RateLimit(1, float("inf"))

    def are_allowed(self, target: str, origin: str, now: float, *, is_usual: bool = False) -> bool:
        """`is_usual` says that the target's owner last called from this origin."""
        is_trusted = is_usual or self._been_right.is_reached((target, origin), now)
        if self._from_one.is_reached((target, origin), now):
            return False
        crowded = self._from_all.is_reached(target, now) or self._at_all.is_reached(origin, now)
        return is_trusted or not crowded

    def count(self, target: str, origin: str, now: float) -> None:
        self._from_one.count((target, origin), now)
        self._from_all.count(target, now)
        self._at_all.count(origin, now)

    def found_right(self, target: str, origin: str, now: float) -> None:
        self._from_one.forgive((target, origin))
        self._from_all.forgive(target)
        self._at_all.forgive(origin)
        self._been_right.count((target, origin), now)
