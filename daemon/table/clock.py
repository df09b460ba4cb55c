"""Times the side whose turn it is.

Each station times its own player, and sends the time left with each move. It times away too, but
only to show that clock, and to end the game if away's station never admits that it ran out.
"""

import math
import re

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.table.facts import MAX_INCREMENT_MS, MAX_START_MS, TimeControl
from teled.daemon.table.state import GameState

# How long away's station has to admit that its time is out. A link gives up on an undelivered
# message after 90 s, and its peer notices within 30 s more, so a bad line cannot use this up.
GRACE_S = 150.0

_NUMBER = r"\s*(\d{1,5}(?:\.\d{1,6})?|\.\d{1,6})\s*"


def parse_time_control(text: str) -> TimeControl:
    """Read `5+3`: minutes for each side, and seconds added for each move."""
    if found := re.fullmatch(rf"{_NUMBER}(?:\+{_NUMBER})?", text, re.ASCII):
        start, increment = round(float(found[1]) * 60_000), round(float(found[2] or 0) * 1000)
        if 0 < start <= MAX_START_MS and increment <= MAX_INCREMENT_MS:
            return TimeControl(start, increment)
    raise ApiError(
        "bad_option",
        f"{text[:40]!r} is no clock: give the minutes (up to {MAX_START_MS // 60_000}) and the"
        f" seconds added for each move (up to {MAX_INCREMENT_MS // 1000}), as in 5+3",
    )


class TurnTimer:
    """How long the present turn has lasted. Set `now` before each use."""

    def __init__(self) -> None:
        self.now = 0.0
        self._began: float | None = None
        self._paused_at = math.inf

    def start(self) -> None:
        """Start timing, unless it has begun."""
        self._began = self.now if self._began is None else self._began

    def pause(self) -> None:
        """Count no more of this turn."""
        self._paused_at = self.now

    def reset(self) -> None:
        self._began, self._paused_at = None, math.inf

    def left_ms(self, state: GameState, side: schema.Side) -> int:
        if self._began is None or not state.clock_runs or state.turn != side:
            return state.left_ms(side)
        used = min(self.now, self._paused_at) - self._began
        return max(state.left_ms(side) - int(used * 1000), 0)

    def view(self, state: GameState) -> schema.Clock:
        return schema.Clock(self.left_ms(state, "home") / 1000, self.left_ms(state, "away") / 1000)

    def deadline(self, state: GameState) -> float | None:
        """When the side to move loses on time."""
        side = state.turn
        if self._began is None or side is None or not state.clock_runs:
            return None
        if self._paused_at < math.inf:
            return None
        grace = 0 if side == "home" or state.opening.peer.guest else GRACE_S
        return self._began + state.left_ms(side) / 1000 + grace
