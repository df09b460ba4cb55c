"""A modem's side of an outgoing call: dial tone, digits, and the busy signal."""

from functools import partial
from typing import TYPE_CHECKING

from teled.emulator.modem.dial_string import dialing_time, numbers_in
from teled.emulator.modem.profile import S
from teled.emulator.modem.syntax import LINE_LIMIT

if TYPE_CHECKING:
    from teled.emulator.modem.modem import Modem

DIAL_TONE_S = 0.5
BUSY_DETECT_S = 2.0
DETECTS_DIAL_TONE, DETECTS_BUSY = (2, 4), (3, 4)  # values of X


class Dialer:
    def __init__(self, modem: "Modem") -> None:
        self._modem = modem
        self.dialed = ""  # since going off hook

    def dial(self, text: str) -> None:
        modem = self._modem
        profile, haste = modem.profile, modem._exchange._haste
        listens = profile.settings["X"] in DETECTS_DIAL_TONE
        blind_wait = profile.registers[S.BLIND_DIAL_S]
        if self._line_is_dead() and (listens or "W" in text):
            no_dialtone = partial(modem._fail, modem.personality.no_dialtone)
            modem._step.after(blind_wait * haste, no_dialtone)
            return
        seconds = 0 if self.dialed else DIAL_TONE_S if listens else blind_wait
        seconds += dialing_time(text, profile)
        self.dialed = (self.dialed + text)[:LINE_LIMIT]
        modem._step.after(seconds * haste, self._pause if text.endswith(";") else self._finish)

    def _line_is_dead(self) -> bool:
        """There is no dial tone either for a modem that picked up an incoming call."""
        modem = self._modem
        return modem.faults.no_dialtone or (modem._call is not None and modem._call.callee is modem)

    def _route(self) -> bool:
        """Ring the number, if it is whole and is not ringing yet. Return whether it is busy."""
        modem = self._modem
        if modem._call or self._line_is_dead():
            return False
        return modem._exchange._route(modem, numbers_in(self.dialed))

    def _pause(self) -> None:
        self._route()
        self._modem._await_more_digits()

    def _finish(self) -> None:
        modem = self._modem
        if modem.personality.dial_result:
            modem._fail(modem.personality.dial_result)
        elif self._route() and modem.profile.settings["X"] in DETECTS_BUSY:
            modem._step.after(BUSY_DETECT_S * modem._exchange._haste, partial(modem._fail, "BUSY"))
        else:
            modem._await_carrier("NO ANSWER" if "@" in self.dialed else "NO CARRIER")
