"""A game's time control, and how it is written."""

import re

from msgspec import Struct

from teled.daemon.api.errors import ApiError

MAX_START_MS = 24 * 3_600_000
MAX_INCREMENT_MS = 600_000
MAX_LEFT_MS = 2**32 - 1
MAX_DAYS = 30
DAY_MS = 86_400_000

_NUMBER = r"\s*(\d{1,5}(?:\.\d{1,6})?|\.\d{1,6})\s*"


class TimeControl(Struct, frozen=True, omit_defaults=True):
    """Either the time that each side starts with and what each move adds, or days for each move."""

    start_ms: int = 0
    increment_ms: int = 0
    days: int = 0

    def __str__(self) -> str:
        if self.days:
            return f"{self.days}d"
        return f"{round(self.start_ms / 60_000, 6):.10g}+{self.increment_ms / 1000:g}"


def parse_time_control(text: str) -> TimeControl:
    """Read `5+3`, minutes for each side and seconds added for each move, or `3d`, days a move."""
    if (found := re.fullmatch(r"\s*([0-9]{1,2})[dD]\s*", text)) and 0 < int(found[1]) <= MAX_DAYS:
        return TimeControl(days=int(found[1]))
    if found := re.fullmatch(rf"{_NUMBER}(?:\+{_NUMBER})?", text, re.ASCII):
        start, increment = round(float(found[1]) * 60_000), round(float(found[2] or 0) * 1000)
        if 0 < start <= MAX_START_MS and increment <= MAX_INCREMENT_MS:
            return TimeControl(start, increment)
    raise ApiError(
        "bad_option",
        f"{text[:40]!r} is no clock: give the minutes (up to {MAX_START_MS // 60_000}) and the"
        f" seconds added for each move (up to {MAX_INCREMENT_MS // 1000}), as in 5+3,"
        f" or the days for each move (up to {MAX_DAYS}), as in 3d",
    )
