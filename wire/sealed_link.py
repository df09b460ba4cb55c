"""A link that nobody on the line can read or alter. Its owner sees only plain text.

The link's own acknowledgements are outside the seal, so a relay could forge them. Nothing counts
as delivered until the peer has said so in a sealed receipt. docs/link.md specifies all of this.
"""

import math
from collections import deque
from collections.abc import Iterator

from teled.wire.events import (
    Aborted,
    Delivered,
    Ending,
    Established,
    Guessing,
    LinkEvent,
    Message,
    Sealed,
    SealFailed,
    SealFailure,
    Silent,
    Stream,
)
from teled.wire.handshake import Handshake, SealError, Stage
from teled.wire.link import (
    MAX_MESSAGE,
    MAX_MESSAGES_WAITING,
    MAX_STREAM_WAITING,
    Heard,
    Link,
    LinkFull,
    Stats,
)
from teled.wire.receipts import OwedReceipt
from teled.wire.records import MAX_TEXT, Receipt, RecordReader, seal_record
from teled.wire.seal import LONG_TAG, MESSAGES, Seal

SHORT_TAGS_BAUD = 9600  # a modem or a cable asks for short tags at this rate or below
RECORD_S = 1.0  # of the line; the peer shows none of a record until it has all of it
HANDSHAKE_S = 120.0  # from Established to Sealed
RECEIPT_S = 300.0  # for a receipt, from when the link says that all has arrived
HANDSHAKE_ROOM = 128  # bytes of the link's queue of messages that the handshake may take

# The reason in the ABORT by which an end tells its peer of a failure. The owner's are below these.
REASONS: dict[SealFailure, int] = {
    "forged": 0xF0,
    "wrong_secret": 0xF1,
    "peer_has_no_secret": 0xF2,
    "too_many_guesses": 0xF3,
}
_PEERS_FAILURES: dict[int, SealFailure] = {reason: why for why, reason in REASONS.items()}
_PEERS_FAILURES[REASONS["peer_has_no_secret"]] = "needs_secret"


class SealedLink:
    """One end of one call, used as a `Link` is. The owner answers `PeerKey` with `meet` or `abort`.

    Each end must send a message without waiting for `Sealed`, since that is what proves its key.
    `slow_tags` says that the line is a modem or a cable, and `called` is None on a cable.
    """

    def __init__(
        self,
        nonce: bytes,
        baud: int,
        now: float,
        seal: Seal,
        *,
        slow_tags: bool,
        called: bool | None,
    ) -> None:
        self._link = Link(nonce, baud, now, on_network=not slow_tags)
        self._seal = seal
        short_tags = slow_tags and baud <= SHORT_TAGS_BAUD
        self._handshake = Handshake(
            seal, nonce, self._link.send, short_tags=short_tags, called=called
        )
        self._records = RecordReader(seal)
        self._owed = OwedReceipt()
        self._unread: deque[LinkEvent] = deque()  # the link's events, while the owner decides
        self._now = now
        self._give_up_at = math.inf
        self._sealed = self._over = False

        self._unsealed: deque[bytes] = deque()  # messages that have not been given to the link
        self._message_sizes: deque[int] = deque()  # of those without a receipt, with their tags
        self._message_bytes = 0  # the sum of those sizes
        self._messages_sealed = self._messages_delivered = 0
        self._messages_unclaimed = 0  # read, and not yet counted in a receipt of their sender's
        self._awaited = (0, 0)  # the messages and text that need a receipt by `_give_up_at`
        self._text = bytearray()  # of the stream, not yet in a record
        self.stream_waiting = 0  # bytes without a receipt
        self.stream_delivered = 0
        self.stream_received = 0

    def meet(self, *, demands_secret: bool, may_guess: bool) -> None:
        """Go on with this peer. The secret is used if either end demands it."""
        if self._over:
            return
        try:
            self._handshake.meet(demands_secret=demands_secret, may_guess=may_guess)
        except SealError as error:
            self._link.abort(REASONS[error.why])
            self._unread = deque([SealFailed(error.why)])
        if self._handshake.by_secret:
            self._unread.appendleft(Guessing())

    def send(self, message: bytes) -> int:
        """Queue a message ahead of the waiting stream, and return its count for `Delivered`."""
        if not 1 <= len(message) <= MAX_MESSAGE:
            raise ValueError(f"a message has 1 to {MAX_MESSAGE} bytes, not {len(message)}")
        size = len(message) + LONG_TAG
        if self._message_bytes + size > MAX_MESSAGES_WAITING - HANDSHAKE_ROOM:
            raise LinkFull(f"over {MAX_MESSAGES_WAITING // 1024} KiB of messages would be waiting")
        self._unsealed.append(message)
        self._message_sizes.append(size)
        self._message_bytes += size
        return self._messages_delivered + len(self._message_sizes)

    def write(self, data: bytes) -> None:
        """Queue bytes of the stream."""
        if self.stream_waiting + len(data) > MAX_STREAM_WAITING:
            raise LinkFull(f"over {MAX_STREAM_WAITING // 1024} KiB of chat would be waiting")
        self._text += data
        self.stream_waiting += len(data)

    def flush(self) -> None:
        """Send any owed receipt or acknowledgement without its usual delay."""
        self._owed.hurry(self._now)
        self._link.flush()

    def abort(self, reason: int) -> None:
        """End the link and tell the peer why, without acknowledging anything more."""
        self._over = True
        self._link.abort(reason)

    def receive(self, data: bytes, now: float) -> list[LinkEvent]:
        """Take bytes from the line. None of them is acknowledged before the next `transmit`."""
        return self._read_all(self._link.receive(data, now), now)

    def tick(self, now: float) -> list[LinkEvent]:
        """Run the timers that are due."""
        overdue = [Silent()] if now >= self._give_up_at else []
        return self._read_all([*self._link.tick(now), *overdue], now)

    def transmit(self, now: float) -> bytes:
        """The bytes to write now. Text is sealed only when a frame is about to take it."""
        self._now = now
        output = b""
        while True:
            while self._may_send_message:
                tag_size = self._handshake.tag_size if self._messages_sealed else LONG_TAG
                self._link.send(
                    self._seal.encrypt(MESSAGES, self._unsealed.popleft(), b"", tag_size)
                )
                self._messages_sealed += 1
                self._owed.messages_sent += 1
            while now >= self._record_at:
                self._write_record(now)
            if not (data := self._link.transmit(now)):
                return output
            output += data

    @property
    def deadline(self) -> float | None:
        """When to call `tick` and `transmit`, if nothing happens before."""
        if self._over:
            return self._link.deadline
        if self._may_send_message or (self._unread and self._handshake.stage is not Stage.OWNER):
            return self._now
        link = self._link.deadline
        soonest = min(math.inf if link is None else link, self._record_at, self._give_up_at)
        return None if soonest == math.inf else soonest

    @property
    def drained(self) -> bool:
        """Whether the peer has sent a receipt for all that was given to `send` and `write`."""
        return not (self._message_sizes or self.stream_waiting)

    def quiet(self, now: float) -> bool:
        """Whether hanging up now would cut off nothing that the peer is owed."""
        return (self._over or self._owed.due == math.inf) and self._link.quiet(now)

    @property
    def heard(self) -> Heard:
        return self._link.heard

    @property
    def stats(self) -> Stats:
        return self._link.stats

    @property
    def _may_send_message(self) -> bool:
        return bool(self._unsealed) and self._handshake.stage is Stage.DONE and not self._over

    @property
    def _record_at(self) -> float:
        """When to seal the next record. None may overtake our first message."""
        if self._over or not (self._sealed and self._messages_sealed):
            return math.inf
        return max(self._now if self._text else self._owed.due, self._link.room_at)

    def _write_record(self, now: float) -> None:
        tag_size = self._handshake.tag_size
        if now >= self._owed.due or self._owed.messages_sent:
            self._link.write(seal_record(self._seal, self._owed.take(), tag_size))
            return
        size = min(int(RECORD_S / self._link.byte_time), MAX_TEXT)
        self._link.write(seal_record(self._seal, bytes(self._text[:size]), tag_size))
        del self._text[:size]

    def _read_all(self, arrived: list[LinkEvent], now: float) -> list[LinkEvent]:
        self._now = now
        if self._over:
            return []
        self._unread.extend(event for event in arrived if not isinstance(event, Delivered))
        events: list[LinkEvent] = []
        try:
            # Whether a guess was right is not looked at until the owner has had `Guessing`.
            while self._unread and not self._over and Guessing() not in events[-1:]:
                if self._handshake.stage is Stage.OWNER and not self._cannot_wait():
                    break
                for event in self._read(self._unread.popleft()):
                    events.append(event)
                    self._over = isinstance(event, Ending)
        except SealError as error:
            self.abort(REASONS[error.why])
            events.append(SealFailed(error.why))
        if Silent() in events[-1:]:
            self._link.abort(None)
        if self._sealed:
            self._time_receipts(now)
        return events

    def _time_receipts(self, now: float) -> None:
        """A relay that acknowledges what it withholds ends the call, as a cut line would."""
        messages, text = self._awaited
        if self._messages_delivered < messages or self.stream_delivered < text:
            return
        self._give_up_at = math.inf
        sent = self._messages_sealed, self.stream_delivered + self.stream_waiting - len(self._text)
        if self._link.drained and sent != (self._messages_delivered, self.stream_delivered):
            self._awaited, self._give_up_at = sent, now + RECEIPT_S

    def _cannot_wait(self) -> bool:
        """Before `meet`, the peer may have sent its share. Only an ending overtakes that."""
        others = [event for event in self._unread if not isinstance(event, Message | Stream)]
        if len(self._unread) - len(others) > 1:
            raise SealError("forged")
        if others:
            self._unread.remove(others[0])
            self._unread.appendleft(others[0])
        return bool(others)

    def _read(self, event: LinkEvent) -> Iterator[LinkEvent]:
        match event:
            case Established(peer_nonce):
                self._give_up_at = self._now + HANDSHAKE_S
                self._handshake.introduce(peer_nonce)
                yield event
            case Message(data) if self._handshake.stage is not Stage.DONE:
                yield from self._handshake.read(data)
            case Message(data):
                yield from self._read_message(data)
            case Stream(data):
                yield from self._read_stream(data)
            case Aborted(reason) if reason in _PEERS_FAILURES:
                yield SealFailed("forged" if self._sealed else _PEERS_FAILURES[reason])
            case _:
                yield event

    def _read_message(self, data: bytes) -> Iterator[LinkEvent]:
        by_secret = self._handshake.by_secret
        tag_size = self._handshake.tag_size if self._sealed else LONG_TAG
        message = self._seal.decrypt(MESSAGES, data, b"", tag_size)
        if not message or len(message) > MAX_MESSAGE:
            raise SealError("wrong_secret" if by_secret and not self._sealed else "forged")
        if not self._sealed:
            self._sealed = True
            yield Sealed(by_secret)
        self._give_up_at += 2 * len(data) * self._link.byte_time  # messages go ahead of receipts
        self._messages_unclaimed += 1
        self._owed.add(1, 0, len(data), self._link.byte_time, self._now)
        yield Message(message)

    def _read_stream(self, data: bytes) -> Iterator[LinkEvent]:
        if not self._sealed:
            raise SealError("forged")
        for record in self._records.read(data, self._handshake.tag_size):
            if isinstance(record, Stream):
                size = len(record.data)
                self.stream_received += size
                self._owed.add(0, size, size, self._link.byte_time, self._now)
                yield record
            else:
                yield from self._read_receipt(record)

    def _read_receipt(self, receipt: Receipt) -> Iterator[Delivered]:
        messages, text, claimed = receipt
        if (
            messages > self._messages_sealed - self._messages_delivered
            or text > self.stream_waiting - len(self._text)
            or claimed > self._messages_unclaimed
        ):
            raise SealError("forged")
        self._messages_unclaimed -= claimed
        self.stream_delivered += text
        self.stream_waiting -= text
        self._messages_delivered += messages
        self._message_bytes -= sum(self._message_sizes.popleft() for _ in range(messages))
        if messages:
            yield Delivered(self._messages_delivered)
