"""Sends a call's data so that our own modem can take none of it for a command.

There are two dangers. The escape would put the modem in command state, so it is broken up by a byte
that the far end ignores. And a modem that has just lost its carrier is in command state already,
where it obeys `AT` and `A/`. So the second byte of such a pair waits until NO CARRIER would have
been heard. A frame holds neither `+++` nor such a pair, and goes out as it is.
"""

import re

from msgspec import Struct

from teled.daemon.line.modem.carrier import MESSAGE_BYTES
from teled.daemon.line.modem.dialogue import Dialogue, Procedure

MAX_WAITING_BYTES = 1 << 16  # more is dropped
NOTICE_S = 0.05  # with NOTICE_BYTES, how long after a loss the first letter of NO CARRIER is here
NOTICE_BYTES = 4
MAX_FINISH_S = 2.0  # what still waits after this long in a hang-up is dropped

_USUAL_ESCAPE = b"+++"  # some modems cannot be given another
_NUL, _XON, _XON_WITH_PARITY = b"\x00", b"\x11", b"\x91"
_SECOND_OF_PAIR = re.compile(rb"(?<=[Aa])[Tt/]")


class SavedSender(Struct, frozen=True, array_like=True):
    """A DataSender's fields of the same names, when nothing waits."""

    sent_text: bool
    latest: bytes
    pair_safe_at: float | None


class DataSender:
    """The outgoing data of one call."""

    def __init__(self, modem: Dialogue) -> None:
        self._modem = modem
        # A frame can hold any other escape, so that needs a filler which a frame's reader drops.
        filler = _XON_WITH_PARITY if modem.flow == "xonxoff" else _XON
        self._fillers = {modem.settings.escape.encode(): filler, _USUAL_ESCAPE: _NUL}
        self._fillers.pop(b"", None)
        self.sent_text = False  # no frame holds a raw CR, so a terminal is at the far end
        self._latest = b""  # the last bytes accepted, since an escape can span two sends
        self._waiting = b""
        self._pair_safe_at: float | None = None  # set while the last byte written is an A

    @property
    def deadline(self) -> float | None:
        """When to call `flush`."""
        second_is_next = _SECOND_OF_PAIR.search(b"A" + self._waiting[:1])
        return self._pair_safe_at if second_is_next else None

    def saved(self) -> SavedSender | None:
        """None while data waits. Of what was sent, it holds only what may begin an escape."""
        others = len(self._latest.rstrip(b"".join(self._fillers)))
        saved = SavedSender(self.sent_text, self._latest[others:], self._pair_safe_at)
        return None if self._waiting else saved

    def restore(self, saved: SavedSender) -> None:
        self.sent_text, self._latest = saved.sent_text, saved.latest
        self._pair_safe_at = saved.pair_safe_at

    def add(self, data: bytes) -> None:
        """Queue data for `flush`."""
        self.sent_text |= b"\r" in data
        text = self._latest + data[: max(0, MAX_WAITING_BYTES - len(self._waiting))]
        old = len(self._latest)
        for escape, filler in self._fillers.items():
            start = max(0, old - len(escape) + 1)
            while (found := text.find(escape, start)) >= 0:
                last = found + len(escape) - 1
                text = text[:last] + filler + text[last:]
                start = last + 1 + (len(escape) == 1)
        self._waiting += text[old:]
        self._latest = text[-max(map(len, self._fillers)) :]

    def flush(self) -> None:
        """Write as much as is safe now."""
        modem = self._modem
        if not self._waiting or modem.now < (self.deadline or 0):
            return
        pair = _SECOND_OF_PAIR.search(self._waiting)
        cut = pair.start() if pair else len(self._waiting)
        data, self._waiting = self._waiting[:cut], self._waiting[cut:]
        modem.write(data)
        notice = NOTICE_S + modem.wire_time(NOTICE_BYTES)
        self._pair_safe_at = modem.after_sending(notice) if data[-1] in b"Aa" else None

    def finish(self) -> Procedure[None]:
        """Write what still waits before a hang-up, unless the modem says that the call is over."""
        limit = self._modem.now + MAX_FINISH_S
        while (due := self.deadline) is not None and due <= limit:
            if (yield from self._modem.result(due + self._modem.wire_time(MESSAGE_BYTES))):
                return
            self.flush()
