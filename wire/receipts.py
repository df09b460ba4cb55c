"""When to send a receipt. It waits for a pause, so as not to delay a move or a keystroke."""

import math

from teled.wire.records import Receipt

PAUSE_BYTES = 90  # byte times in which nothing has arrived
SHORTEST_PAUSE_S = 0.2
LONGEST_WAIT_S = 20.0
MOST_OWED = 4096  # bytes; the peer's queues hold all that has no receipt


class OwedReceipt:
    def __init__(self) -> None:
        self._messages = self._text = self._size = 0
        self._latest = math.inf
        self.due = math.inf
        self.messages_sent = 0  # since the last receipt

    def add(self, messages: int, text: int, size: int, byte_time: float, now: float) -> None:
        """So many messages and bytes of text have arrived, in `size` bytes."""
        self._messages += messages
        self._text += text
        self._size += size
        self._latest = min(self._latest, now + (LONGEST_WAIT_S if self._size < MOST_OWED else 0))
        self.due = min(now + max(PAUSE_BYTES * byte_time, SHORTEST_PAUSE_S), self._latest)

    def hurry(self, now: float) -> None:
        if self._size:
            self.due = self._latest = now

    def take(self) -> Receipt:
        receipt = Receipt(self._messages, self._text, self.messages_sent)
        self._messages = self._text = self._size = self.messages_sent = 0
        self.due = self._latest = math.inf
        return receipt
