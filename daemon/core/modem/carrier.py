"""Watches a call's data for the modem's NO CARRIER message."""

import re

from teled.daemon.core.modem.settings import ResultWords

# No frame holds a raw CR, so no teled sends these. Some Wi-Fi modems add the call's length.
_HAYES_MESSAGES = (b"\r\nNO CARRIER\r\n", b"\r\nNO CARRIER (")


class CarrierWatch:
    """Passes data on at once, except for last bytes that could begin that message."""

    def __init__(self, words: ResultWords, *, line_feed_due: bool) -> None:
        messages = [*_HAYES_MESSAGES, *(word.strip().encode() + b"\r" for word in words.no_carrier)]
        starts = {text[:length] for text in messages for length in range(1, len(text))}
        self._message = re.compile(b"|".join(map(re.escape, messages)), re.I)
        self._start = re.compile(b"(%s)\\Z" % b"|".join(map(re.escape, sorted(starts))), re.I)
        self._longest = max(map(len, messages))
        self._held = b""
        self._line_feed_due = line_feed_due

    def feed(self, data: bytes) -> tuple[bytes, bytes | None]:
        """Give the far end's bytes and, if the carrier is gone, what the modem said next."""
        if data and self._line_feed_due:
            self._line_feed_due = False
            data = data.removeprefix(b"\n")
        data = self._held + data
        if message := self._message.search(data):
            return data[: message.start()], data[message.end() :]
        start = self._start.search(data, max(0, len(data) - self._longest))
        cut = start.start() if start else len(data)
        self._held = data[cut:]
        return data[:cut], None
