"""Watches a call's outgoing data for the escape sequence."""

from collections.abc import Callable

from teled.emulator.clock import Clock, Timer
from teled.emulator.modem.console import Console
from teled.emulator.modem.profile import S

GUARD_UNIT_S = 0.02
_ROUNDING_S = 1e-9


class EscapeWatch:
    """Calls `on_escape` after S12 of silence, three S2 characters and S12 of silence again."""

    def __init__(self, clock: Clock, console: Console, on_escape: Callable[[], None]) -> None:
        self._clock, self._console = clock, console
        self._on_escape = on_escape
        self._timer = Timer(clock)
        self.reset()

    def reset(self) -> None:
        self._timer.stop()
        self._last_data_at = self._clock.now
        self._count = 0
        self._tail = b""

    def watch(self, data: bytes) -> None:
        console, now = self._console, self._clock.now
        registers, quiet_for = console.memory.profile.registers, now - self._last_data_at
        self._last_data_at = now
        self._timer.stop()
        character = console.editor.parity[registers[S.ESCAPE]]
        if character not in data or registers[S.ESCAPE] > 127:
            self._count = 0
            return
        guard, network = registers[S.GUARD_20MS] * GUARD_UNIT_S, console.model.network
        if network and network.guard_s is not None:
            guard = network.guard_s
        silent = quiet_for + _ROUNDING_S >= guard
        if not guard or "escapes_after_data" in console.wording.features:
            run = len(data) - len(data.rstrip(bytes([character])))
            self._count = min(3, run + self._count if run == len(data) else run)
        elif (silent or self._count) and data.count(character) == len(data):
            self._count = len(data) + (0 if silent else self._count)
        else:
            self._count = 0
        if self._count == 3:
            self._timer.after(guard, self._on_escape)

    def find_unguarded(self, data: bytes) -> tuple[int, bytes] | None:
        """Find +++AT, even across writes: where in `data` it ends, and its AT."""
        character = self._console.memory.profile.registers[S.ESCAPE]
        seen = self._tail + data
        start, self._tail = len(self._tail), seen[-4:]
        place = seen.upper().find(bytes([character] * 3) + b"AT")
        if place < 0 or character > 127:
            return None
        return place + 5 - start, seen[place + 3 : place + 5]
