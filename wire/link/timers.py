"""When to ask a peer that has not answered, and when to give it up."""

from teled.wire.link.pacing import JITTER_S, Flight

FIRST_TIMEOUT_S = 1.0  # until a round trip has been timed
LONGEST_BACKOFF_S = 2.0  # noise is not congestion, so waiting longer would help nobody
KEEPALIVE_S = 10.0  # of hearing nothing, before the first POLL
NETWORK_KEEPALIVE_S = 20.0  # a network loses no POLL, and a host may have hundreds of calls
KEEPALIVE_REPEAT_S = 2.0
SILENCE_S = 30.0  # of hearing nothing, before the peer is given up
STALL_S = 90.0  # of frames from the peer that acknowledge nothing new


class Timers:
    def __init__(self, now: float, *, on_network: bool) -> None:
        self._keepalive_s = NETWORK_KEEPALIVE_S if on_network else KEEPALIVE_S
        self.rtt: float | None = None  # smoothed; from a frame's leaving the wire to its answer
        self.timeouts = 0  # since the last answer
        self._deviation = 0.0
        self._heard = now  # the last undamaged frame
        self._asked = now  # when the last frame that wants an answer left the wire
        self._advanced = now  # when a segment last arrived, or was sent with none in flight

    def heard(self, now: float) -> None:
        self._heard = now

    def asked(self, left: float) -> None:
        self._asked = left

    def advanced(self, now: float) -> None:
        self._advanced = now
        self.timeouts = 0

    def answered(self, flight: Flight, idle_at: float, now: float) -> None:
        """Time a round trip as RFC 6298 section 2 does."""
        self.timeouts = 0
        self._asked = min(self._asked, idle_at)  # the line may have proved faster than was thought
        sample = max(0.0, now - flight.left)
        if self.rtt is None:
            self.rtt, self._deviation = sample, sample / 4
        else:
            self._deviation += (abs(sample - self.rtt) - self._deviation) / 4
            self.rtt += (sample - self.rtt) / 8

    def resend_at(self, reply_time: float) -> float:
        """When an acknowledgement is overdue, if the peer may take `reply_time` to give one."""
        usual = FIRST_TIMEOUT_S if self.rtt is None else self.rtt + 4 * self._deviation
        timeout = usual + reply_time + JITTER_S
        # The second timeout is as short as the first: under noise one more loss is likely enough.
        doublings = min(max(self.timeouts - 1, 0), 8)
        return self._asked + max(timeout, min(timeout * (1 << doublings), LONGEST_BACKOFF_S))

    @property
    def keepalive_at(self) -> float:
        return max(self._heard + self._keepalive_s, self._asked + KEEPALIVE_REPEAT_S)

    def give_up_at(self, unacknowledged: bool) -> float:
        silent = self._heard + SILENCE_S
        return min(silent, self._advanced + STALL_S) if unacknowledged else silent
