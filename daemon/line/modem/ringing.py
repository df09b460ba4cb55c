"""Counts the rings of an incoming call and gathers its caller ID."""

import re

from teled.daemon.line.modem.events import Rang, RingStopped
from teled.daemon.line.modem.replies import Kind, ReplyLine

RING_GAP_S = 8.0  # rings come at most 6 s apart
MAX_CALLER_CHARS = 40
# The reasons for giving no number, as V.253 spells them: private, and out of area.
_WITHHELD = {"P": r"P|PRIVA(TE|CY)|WITHHELD|ANONYMOUS", "O": r"O|OUT.OF.AREA|UNAVAILABLE"}

# Where makers put the caller's number. In "RING/5550002" it is the number that was called.
_NUMBERS = (
    r"^(?:(?:DDN_)?NMBR|NBR) *=(.*)",
    r"(?:^CallerID|CALLER(?:'S)? NUMBER): *(.*?)(?: *(?:REASON FOR NO )?CALLER NAME:.*)?$",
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
        self.number: str | None = None
        self._name: str | None = None
        self._reported: Rang | None = None

    @property
    def caller_id_may_follow(self) -> bool:
        """Caller ID usually comes between the first ring and the second."""
        return self._count == 1 and self.number is None

    def hear(self, reply: ReplyLine, now: float) -> None:
        """Take a ring or a line of caller ID, in either order."""
        self.deadline = now + RING_GAP_S
        if reply.kind is Kind.RING:
            self._count += 1
        if name := re.search(_NAME, reply.text):
            if (value := (name[1] or name[2] or "").strip()) and not _reason_withheld(value):
                self._name = value[:MAX_CALLER_CHARS]
            if name[1] is not None:
                return  # the rest of the line is the caller's own text
        for pattern in _NUMBERS:
            if number := re.search(pattern, reply.text):
                value = number[1].strip()[:MAX_CALLER_CHARS]
                origin = value if re.search(r"\d", value) else _reason_withheld(value)
                self.number = origin or self.number
        if encoded := re.search(_NUMBER_IN_HEX, reply.text):
            self.number = self.number or encoded[1][1::2][:MAX_CALLER_CHARS]

    def news(self) -> list[Rang]:
        """Give an event if the count or the caller has changed since the last one."""
        rang = Rang(self._count, self.number, self._name)
        if not self._count or rang == self._reported:
            return []
        self._reported = rang
        return [rang]

    def expire(self) -> list[RingStopped]:
        """Note that the next ring did not come."""
        reported = self._reported
        self.clear()
        return [RingStopped()] if reported else []


def _reason_withheld(value: str) -> str | None:
    reasons = (letter for letter, words in _WITHHELD.items() if re.fullmatch(words, value, re.I))
    return next(reasons, None)
