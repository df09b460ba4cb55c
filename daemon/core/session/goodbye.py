"""Ends a link so that neither end loses what it had queued, and does so in bounded time."""

from teled.wire import messages
from teled.wire.link import Link
from teled.wire.messages import Parting

LONGEST_S = 60.0  # for a long paste to drain
PATIENCE_S = 4.0  # a peer that is silent for this long is given up
PATIENCE_BYTES = 180  # the time that this many bytes take is added to that


class Goodbye:
    """Each end drains its queues, says goodbye and waits for the other's."""

    def __init__(self, link: Link, parting: Parting, baud: int, now: float) -> None:
        self._link = link
        self._parting = parting
        self._patience = PATIENCE_S + PATIENCE_BYTES * 10 / baud
        self._limit = now + LONGEST_S
        self._frames = link.stats.frames_received
        self._heard_at = now
        self._said = False
        self._answered = False
        self._cut = False

    @property
    def deadline(self) -> float | None:
        return None if self._cut else min(self._limit, self._heard_at + self._patience)

    def hurry(self, by: float | None) -> None:
        """Give up on whatever is undelivered at that time."""
        self._limit = self._limit if by is None else min(self._limit, by)

    def answered(self, now: float) -> None:
        """The peer said goodbye. It will not wait long for what is still queued here."""
        self._answered = True
        self.hurry(now + self._patience)

    def cut(self, parting: Parting) -> None:
        """Tell the peer at once, and acknowledge nothing more."""
        self._cut = True
        self._link.abort(parting)

    def advance(self, now: float) -> None:
        """Take the next step. Call this before pulling from the link."""
        link = self._link
        if link.stats.frames_received != self._frames:
            self._frames, self._heard_at = link.stats.frames_received, now
        if self.deadline is not None and now >= self.deadline:
            self.cut(self._parting)
        elif link.drained and not (self._said or self._cut):
            self._said = True
            link.send(messages.encode(messages.Goodbye(self._parting)))
        link.flush()

    def done(self, now: float) -> bool:
        agreed = self._said and self._answered and self._link.drained
        return (agreed or self._cut) and self._link.quiet(now)
