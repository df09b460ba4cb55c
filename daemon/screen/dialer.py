"""The CALL box: what is typed there becomes a dial, an answer or a modem command."""

import re
from dataclasses import dataclass

from teled.daemon.api.methods import Answer, Dial, Method, ModemCommand

LONGEST = 255  # characters

# Tab steps through these. The raw ones are for modems that do not speak Hayes.
MODES = ("Number, or AT command:", "Raw dial command:", "Raw answer command:", "Raw modem command:")

_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+")
# What may stand before the D or A on a command line, as in ATM0S7=60&D2DT5550002.
_SETTINGS = r"(?:[&\\%]?[BCE-Z]\d*(?:=\d+)?|[&\\%][AD]\d*|\s)*"
_DIALS = re.compile(rf"AT{_SETTINGS}D.*", re.IGNORECASE)
_ANSWERS = re.compile(rf"AT{_SETTINGS}A", re.IGNORECASE)


@dataclass
class Dialer:
    text: str = ""
    mode: int = 0
    previous: str = ""

    def takes(self, key: str) -> bool:
        return len(key) == 1 or key in ("enter", "tab", "backspace", "esc", "up")

    def press(self, key: str) -> Method | None:
        """Edit the line. Enter gives the command that it stands for."""
        if key == "enter" and (text := self.text.strip()):
            self.previous, self.text = text, ""
            raw = (Dial(command=text), Answer(command=text), ModemCommand(text))
            return raw[self.mode - 1] if self.mode else _guess(text)
        if key == "tab":
            self.mode = (self.mode + 1) % len(MODES)
        edits = {"backspace": self.text[:-1], "esc": "", "up": self.previous}
        self.text = (self.text + key)[:LONGEST] if len(key) == 1 else edits.get(key, self.text)
        return None


def _guess(text: str) -> Method:
    # atari.example:23 is a host, and ATDTbbs.example:23 a command.
    is_host = _HOST_AND_PORT.fullmatch(text) and not text.upper().startswith("ATD")
    if is_host or not text.upper().startswith("AT"):
        return Dial(number=text)
    if _DIALS.fullmatch(text):
        return Dial(command=text)
    return Answer(command=text) if _ANSWERS.fullmatch(text) else ModemCommand(text)
