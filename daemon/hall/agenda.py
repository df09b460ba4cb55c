"""Keeps many deadlines, so that finding the next costs the same however many there are."""

import heapq
from collections.abc import Hashable
from itertools import count
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)

SPARE_ENTRIES = 64  # that may be out of date, besides one for each key


class Agenda(Generic[K]):
    """A key has one time at most. Keys with the same time come in the order of their setting."""

    def __init__(self) -> None:
        self._entries: dict[K, tuple[float, int, K]] = {}
        self._heap: list[tuple[float, int, K]] = []  # those, and some that are out of date
        self._numbers = count()

    def __contains__(self, key: K) -> bool:
        return key in self._entries

    def set(self, key: K, due: float | None) -> None:
        """With no `due`, the key is taken off."""
        if due is None:
            self._entries.pop(key, None)
        elif key not in self._entries or self._entries[key][0] != due:
            self._entries[key] = entry = due, next(self._numbers), key
            heapq.heappush(self._heap, entry)
        if len(self._heap) > 2 * len(self._entries) + SPARE_ENTRIES:
            self._heap = sorted(self._entries.values())

    @property
    def deadline(self) -> float | None:
        heap = self._heap
        while heap and self._entries.get(heap[0][2]) is not heap[0]:
            heapq.heappop(heap)
        return heap[0][0] if heap else None

    def take_due(self, now: float) -> K | None:
        """Take off the first key, if its time has come."""
        if (due := self.deadline) is None or due > now:
            return None
        _, _, key = heapq.heappop(self._heap)
        del self._entries[key]
        return key
