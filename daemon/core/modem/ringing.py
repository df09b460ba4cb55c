"""Counts the rings of an incoming call and gathers its caller ID."""

from teled.daemon.core.modem.events import Rang, RingStopped
from teled.daemon.core.modem.replies import Kind, ReplyLine

RING_GAP_S = 8.0  # rings come at most 6 s apart
MAX_CALLER_CHARS = 40
_WITHHELD = ("", "O", "P")  # out of area, private


class Ringing:
    """One incoming call that nobody has answered yet."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget the call."""
        self.deadline: float | None = None
        self._count = 0
        self._caller: dict[str, str] = {}
        self._reported: Rang | None = None

    def hear(self, reply: ReplyLine, now: float) -> None:
        """Take a ring or a line of caller ID, in either order."""
        self.deadline = now + RING_GAP_S
        if reply.kind is Kind.RING:
            self._count += 1
            return
        field, _, value = (part.strip() for part in reply.text.partition("="))
        if value not in _WITHHELD:
            self._caller[field.removeprefix("DDN_")] = value[:MAX_CALLER_CHARS]

    def news(self) -> list[Rang]:
        """Give an event if the count or the caller has changed since the last one."""
        rang = Rang(self._count, self._caller.get("NMBR"), self._caller.get("NAME"))
        if not self._count or rang == self._reported:
            return []
        self._reported = rang
        return [rang]

    def expire(self) -> list[RingStopped]:
        """Note that the next ring did not come."""
        reported = self._reported
        self.clear()
        return [RingStopped()] if reported else []
