"""The control frames that an end owes its peer: acknowledgements, and POLLs of its own."""

import math

from teled.wire.link.frames import Frame, Kind, encode_held
from teled.wire.link.pacing import Flight

NEVER = math.inf


class Replies:
    def __init__(self) -> None:
        self.due = NEVER  # when the peer must have an acknowledgement, in a frame of any kind
        self.report: Frame | None = None  # an acknowledgement that needs a frame of its own
        self.poll_owed = False
        self.polls: dict[bytes, Flight] = {}  # that were sent, by their one-byte tokens
        self._token = 0

    def acknowledge_by(self, time: float) -> None:
        self.due = min(self.due, time)

    def owe_report(self, kind: Kind, now: float, token: bytes = b"") -> None:
        """A later report replaces an earlier one, but only an ANSWER replaces an ANSWER."""
        if self.report is None or self.report.kind is not Kind.ANSWER or kind is Kind.ANSWER:
            self.report = Frame(kind, payload=token)
        self.acknowledge_by(now)

    def data_sent(self) -> None:
        """A numbered frame has carried our `ack`."""
        if self.report is None:
            self.due = NEVER

    def take(self, ack: int, held: list[int]) -> Frame:
        """The next control frame: a report, else a POLL, else a plain ACK."""
        report, self.report, self.due = self.report, None, NEVER
        if report is None and self.poll_owed:
            self.poll_owed = False
            self._token = (self._token + 1) % 256
            return Frame(Kind.POLL, ack=ack, payload=bytes([self._token]))
        report = report or Frame(Kind.ACK)
        return Frame(report.kind, 0, ack, report.payload + encode_held(held))
