"""A modem's side of an outgoing call: dial tone, digits, and the busy signal."""

from collections.abc import Callable
from functools import partial

from teled.emulator.clock import Timer
from teled.emulator.modem.console import Console
from teled.emulator.modem.dial_string import dialing_time, numbers_in
from teled.emulator.modem.profile import S
from teled.emulator.modem.syntax import LINE_LIMIT
from teled.emulator.network.line import Line
from teled.emulator.network.switch import Switch

DIAL_TONE_S = 0.5
BUSY_DETECT_S = 2.0
DETECTS_DIAL_TONE, DETECTS_BUSY = (2, 4), (3, 4)  # values of X


class Dialer:
    def __init__(
        self, switch: Switch, line: Line, console: Console, fail: Callable[[str], None]
    ) -> None:
        self.dialed = ""  # since going off hook
        self._switch, self._line, self._console, self._fail = switch, line, console, fail
        self._timer = Timer(switch)

    def dial(self, text: str, then: Callable[[], None]) -> None:
        """Call `then` after the last digit, or `fail` with the result if no call can be made."""
        profile = self._console.memory.profile
        listens = profile.settings["X"] in DETECTS_DIAL_TONE
        blind_wait = profile.registers[S.BLIND_DIAL_S]
        if self._line_is_dead() and (listens or "W" in text):
            self._after(blind_wait, partial(self._fail, self._console.personality.no_dialtone))
            return
        seconds = 0 if self.dialed else DIAL_TONE_S if listens else blind_wait
        self.dialed = (self.dialed + text)[:LINE_LIMIT]
        self._after(seconds + dialing_time(text, profile), partial(self._finish, text, then))

    def stop(self) -> None:
        self.dialed = ""
        self._timer.stop()

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        self._timer.after(seconds * self._switch.timing.haste, action)

    def _line_is_dead(self) -> bool:
        """There is no dial tone either for a modem that picked up an incoming call."""
        line = self._line
        return line.faults.no_dialtone or (line.call is not None and line.call.callee is line)

    def _finish(self, text: str, then: Callable[[], None]) -> None:
        last = not text.endswith(";")
        if last and (words := self._console.personality.dial_result):
            self._fail(words)
            return
        free = not (self._line.call or self._line_is_dead())
        busy = free and self._switch.route(self._line, numbers_in(self.dialed))
        if last and busy and self._console.memory.profile.settings["X"] in DETECTS_BUSY:
            self._after(BUSY_DETECT_S, partial(self._fail, "BUSY"))
        else:
            then()
