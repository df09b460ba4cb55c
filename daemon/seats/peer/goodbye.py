"""Ends a link so that neither end loses what it had queued, for as long as chat gets through."""

from teled.wire import messages
from teled.wire.link import MAX_STREAM_WAITING
from teled.wire.messages import Parting
from teled.wire.sealed_link import SealedLink

STALLED_S = 60.0  # a peer is given up if less than PROGRESS_BYTES of chat get through in this time
PROGRESS_BYTES = 64
LONGEST_BYTES = 4 * MAX_STREAM_WAITING  # leaving lasts at most STALLED_S plus their time
PATIENCE_S = 4.0  # a peer that is silent for this long is given up
PATIENCE_BYTES = 180  # the time that this many bytes take is added to that


class Leaving:
    """Each end drains its queues, says goodbye and waits for the other's."""

    def __init__(self, link: SealedLink, parting: Parting, baud: int, now: float) -> None:
        self._link = link
        self._parting = parting
        self._patience = PATIENCE_S + PATIENCE_BYTES * 10 / baud
        self._limit = now + STALLED_S + LONGEST_BYTES * 10 / baud
        self._progress, self._progress_at = self._chat_moved(), now
        self._frames = link.stats.frames_received
        self._heard_at = now
        self._said = False
        self._answered = False
        self._cut = False

    @property
    def deadline(self) -> float | None:
        stalled = min(self._heard_at + self._patience, self._progress_at + STALLED_S)
        return None if self._cut else min(self._limit, stalled)

    def hurry(self, by: float | None) -> None:
        """Give up on whatever is undelivered at that time."""
        self._limit = self._limit if by is None else min(self._limit, by)

    def answered(self, now: float, *, first: bool) -> None:
        """The peer said goodbye. If it was the `first` to leave, it is not kept waiting long."""
        self._answered = True
        self.hurry(now + self._patience if first else None)

    def cut(self, reason: int) -> None:
        """Tell the peer at once, and acknowledge nothing more."""
        self._cut = True
        self._link.abort(reason)

    def await_abort(self) -> None:
        """The link has ended itself, and has only its ABORT left to send."""
        self._cut = True

    def advance(self, now: float) -> None:
        """Take the next step. Call this before pulling from the link."""
        link = self._link
        if link.stats.frames_received != self._frames:
            self._frames, self._heard_at = link.stats.frames_received, now
        if self._chat_moved() >= self._progress + PROGRESS_BYTES:
            self._progress, self._progress_at = self._chat_moved(), now
        if self.deadline is not None and now >= self.deadline:
            self.cut(self._parting)
        elif link.drained and not (self._said or self._cut):
            self._said = True
            link.send(messages.encode(messages.Goodbye(self._parting)))
        link.flush()

    def done(self, now: float) -> bool:
        agreed = self._said and self._answered and self._link.drained
        return (agreed or self._cut) and self._link.quiet(now)

    def _chat_moved(self) -> int:
        """The bytes of chat that have got through in this call, both ways together."""
        return self._link.stream_delivered + self._link.stream_received
