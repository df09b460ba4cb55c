"""Watches a call's data for the modem's NO CARRIER message.

The modem says it in the same stream as the far end's bytes, and a person at the far end can type
the same words. Two things tell them apart: a modem sends the whole message at the port's speed,
and where DCD works it falls as well. A paste on a port without DCD passes both tests, so the driver
then asks the modem.
"""

import re

from msgspec import Struct

from teled.daemon.line.modem.settings import ResultWords

MESSAGE_BYTES = 25  # as in CR LF "NO CARRIER (00:00:05)" CR LF
MESSAGE_DELAY_S = 0.75  # a message may take this much longer than its bytes do; typing takes more
HOLD_S = 0.05  # with two bytes' time, how long the start of a message waits for its next byte
DCD_WAIT_S = 1.0  # a serial device's DCD is read twice a second

_NEW_LINE = [rb"\r", rb"\n"]
# Wi-Fi modems add the call's length or the connection's number. No frame holds a raw CR, so no
# teled sends this.
_NO_CARRIER = [*(bytes([letter]) for letter in b"NO CARRIER"), rb"[ \d:.()]{0,32}", *_NEW_LINE]


class SavedWatch(Struct, frozen=True, array_like=True):
    """A CarrierWatch's fields of the same names."""

    line_feed_due: bool
    tail: bytes
    times: list[float]
    held: bytes
    awaiting_dcd: bool
    deadline: float | None


class CarrierWatch:
    """Passes data on at once. Only letters that may begin the message wait, and not for long."""

    def __init__(
        self, words: ResultWords, byte_time: float, *, bare: bool, line_feed_due: bool
    ) -> None:
        messages = [_NEW_LINE + _NO_CARRIER, *([_NO_CARRIER] if bare else [])]
        for word in words.no_carrier:
            letters = [b"(?i:%s)" % re.escape(letter.encode()) for letter in word.strip()]
            messages.append([*letters, rb"\r"])
        self._whole = re.compile(b"|".join(b"".join(parts) for parts in messages))
        self._start = re.compile(b"(?:%s)\\Z" % b"|".join(map(_any_start_of, messages)))
        self._byte_time = byte_time
        self._line_feed_due = line_feed_due  # the LF that ends CONNECT is no data
        self._tail = b""  # the latest bytes, if they may begin a message
        self._times: list[float] = []  # when each of those came
        self._held = b""  # those not passed on yet
        self._awaiting_dcd = False
        self.deadline: float | None = None  # when to call `release`

    def saved(self) -> SavedWatch:
        tail, times, held = self._tail, self._times, self._held
        return SavedWatch(self._line_feed_due, tail, times, held, self._awaiting_dcd, self.deadline)

    def restore(self, saved: SavedWatch) -> None:
        self._line_feed_due, self._awaiting_dcd = saved.line_feed_due, saved.awaiting_dcd
        self._tail, self._times, self._held = saved.tail, saved.times, saved.held
        self.deadline = saved.deadline

    def feed(self, data: bytes, now: float, *, dcd_high: bool) -> tuple[bytes, bytes | None]:
        """Give the far end's bytes and, if the carrier seems gone, the message and all after it.

        `dcd_high` says that DCD rose for this call and has not fallen.
        """
        if data and self._line_feed_due:
            self._line_feed_due = False
            data = data.removeprefix(b"\n")
        self._held += data
        if self._awaiting_dcd:
            return b"", None
        too_old = now - MESSAGE_DELAY_S - MESSAGE_BYTES * self._byte_time
        times = [time for time in self._times if time >= too_old]
        recent = self._tail[len(self._tail) - len(times) :] + data
        self._tail, self._times, self.deadline = b"", [], None
        if message := self._whole.search(recent):
            passed = self._pass_all_but(len(recent) - message.start())
            if not dcd_high:
                return passed, self._held
            self._awaiting_dcd, self.deadline = True, now + DCD_WAIT_S
            return passed, None
        if start := self._start.search(recent):
            self._tail = start[0]
            self._times = (times + [now] * len(data))[start.start() :]
        passed = self._pass_all_but(len(self._tail) if self._tail.strip() else 0)
        if self._held:
            self.deadline = now + HOLD_S + 2 * self._byte_time
        return passed, None

    def release(self) -> bytes:
        """Give the bytes that were held back: they came from the far end after all."""
        self._awaiting_dcd, self.deadline = False, None
        return self._pass_all_but(0)

    def _pass_all_but(self, length: int) -> bytes:
        cut = max(0, len(self._held) - length)
        passed, self._held = self._held[:cut], self._held[cut:]
        return passed


def _any_start_of(parts: list[bytes]) -> bytes:
    """Give a pattern for the first of these patterns, or the first two, and so on."""
    return b"(?:".join(parts) + b")?" * (len(parts) - 1)
