"""Counts the rings of an incoming call and gathers its caller ID."""

import re

from teled.daemon.line.modem.events import Rang, RingStopped
from teled.daemon.line.modem.replies import Kind, ReplyLine

RING_GAP_S = 8.0  # rings come at most 6 s apart
MAX_CALLER_CHARS = 40
_WITHHELD = ("", "O", "P")  # out of area, private

# Where makers put the caller's number. In "RING/5550002" it is the number that was called.
_NUMBERS = (
    r"^(?:(?:DDN_)?NMBR|NBR) *=(.*)",
    r"(?:^CallerID|(?<!NO )CALLER(?:'S)? NUMBER): *(.*?)(?: *CALLER NAME:.*)?$",
    r'^\+CLIP: *"([^"]*)"',
    r"^FM:(\d+)",
    r"^RING: \S DN\d (\d+)",
    r"^RING(?:; *| +)(\+?\d[\d.]+)",  # one digit alone is the cadence of a distinctive ring
)
_NAME = r"^NAME *=(.*)|(?<!NO )CALLER NAME:(.*)"
_NUMBER_IN_HEX = r"^MESG *= *03[0-9A-F]{2}((?:3\d)+)$"  # from a Rockwell modem, in Canada


class Ringing:
    """One incoming call that nobody has answered yet."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget the call."""
        self.deadline: float | None = None
        self._count = 0
        self._number: str | None = None
        self._name: str | None = None
        self._reported: Rang | None = None

    def hear(self, reply: ReplyLine, now: float) -> None:
        """Take a ring or a line of caller ID, in either order."""
        self.deadline = now + RING_GAP_S
        if reply.kind is Kind.RING:
            self._count += 1
        if name := re.search(_NAME, reply.text):
            if (value := (name[1] or name[2] or "").strip()) not in _WITHHELD:
                self._name = value[:MAX_CALLER_CHARS]
            if name[1] is not None:
                return  # the rest of the line is the caller's own text
        for pattern in _NUMBERS:
            # A value with no digit is a reason for giving no number.
            if (number := re.search(pattern, reply.text)) and re.search(r"\d", number[1]):
                self._number = number[1].strip()[:MAX_CALLER_CHARS]
        if encoded := re.search(_NUMBER_IN_HEX, reply.text):
            self._number = self._number or encoded[1][1::2][:MAX_CALLER_CHARS]

    def news(self) -> list[Rang]:
        """Give an event if the count or the caller has changed since the last one."""
        rang = Rang(self._count, self._number, self._name)
        if not self._count or rang == self._reported:
            return []
        self._reported = rang
        return [rang]

    def expire(self) -> list[RingStopped]:
        """Note that the next ring did not come."""
        reported = self._reported
        self.clear()
        return [RingStopped()] if reported else []
