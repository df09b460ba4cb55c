"""A deadline is a time in seconds, or None if nothing is due."""

from collections.abc import Iterable


def earliest(deadlines: Iterable[float | None]) -> float | None:
    """The first of these deadlines, or None if none is set."""
    first = None
    for time in deadlines:  # every step calls this many times, and `min` takes four times as long
        if time is not None and (first is None or time < first):
            first = time
    return first
