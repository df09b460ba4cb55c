"""A deadline is a time in seconds, or None if nothing is due."""

from collections.abc import Iterable


def earliest(deadlines: Iterable[float | None]) -> float | None:
    """The first of these deadlines, or None if none is set."""
    return min((time for time in deadlines if time is not None), default=None)
