"""Watches a call's data for the modem's own word that the carrier is gone."""

import re

from teled.daemon.core.modem.settings import ResultWords

# A frame never holds a raw CR, so no teled can send one of these marks by accident. Some Wi-Fi
# modems put the call's length in brackets after the words.
_HAYES_MARKS = (b"\r\nNO CARRIER\r\n", b"\r\nNO CARRIER (")


class CarrierWatch:
    """Passes data on at once, except for an ending that could be the start of a mark."""

    def __init__(self, words: ResultWords, *, line_feed_due: bool) -> None:
        marks = [*_HAYES_MARKS, *(word.strip().encode() + b"\r" for word in words.no_carrier)]
        starts = {mark[:length] for mark in marks for length in range(1, len(mark))}
        self._mark = re.compile(b"|".join(map(re.escape, marks)), re.I)
        self._start = re.compile(b"(%s)\\Z" % b"|".join(map(re.escape, sorted(starts))), re.I)
        self._longest = max(map(len, marks))
        self._held = b""
        self._line_feed_due = line_feed_due

    def feed(self, data: bytes) -> tuple[bytes, bytes | None]:
        """Give the far end's bytes and, if the carrier is gone, what the modem said next."""
        if data and self._line_feed_due:
            self._line_feed_due = False
            data = data.removeprefix(b"\n")
        data = self._held + data
        if mark := self._mark.search(data):
            return data[: mark.start()], data[mark.end() :]
        start = self._start.search(data, max(0, len(data) - self._longest))
        cut = start.start() if start else len(data)
        self._held = data[cut:]
        return data[:cut], None
