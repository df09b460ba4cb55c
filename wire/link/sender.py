"""The sending half of selective repeat: what waits, what is in flight and what was lost."""

from collections import deque
from dataclasses import dataclass
from itertools import islice

from teled.wire.link import repair
from teled.wire.link.errors import LinkFull, PeerError
from teled.wire.link.frames import (
    MAX_SEALED_MESSAGE,
    MODULUS,
    SEGMENT_SIZE,
    WINDOW,
    Frame,
    Kind,
    segments,
)
from teled.wire.link.noise import Noise
from teled.wire.link.pacing import Flight
from teled.wire.link.stuffing import FLAG

MAX_STREAM_WAITING = 64 * 1024  # bytes
MAX_MESSAGES_WAITING = 64 * 1024  # bytes
MESSAGE_RESERVE = 4  # sequence numbers that the stream leaves free, so that a move finds one
WHOLE_MESSAGE = 40  # bytes that go in one frame however slow the line, as a key and a share must
FIRST_FLIGHT_LIMIT = 192  # stream bytes in flight on an untried line, which may be far slower


@dataclass(frozen=True, slots=True, eq=False)
class _Form:
    """How a segment last went over the line."""

    payload: int = 0  # bytes, in the whole frame
    strength: int = 0  # of the parity that it had
    line: bytes = b""  # the frame between its flags, if a REPAIR is worth trying


@dataclass(slots=True)
class _Slot:
    """A segment that has its number and is not yet covered by the peer's `ack`."""

    kind: Kind
    data: bytes
    first: Flight | None = None  # the earliest copy that may yet arrive
    last: Flight | None = None  # the latest copy; None while one is to be sent
    held: bool = False  # the peer has it, behind a gap
    form: _Form = _Form()


class Sender:
    def __init__(self, noise: Noise) -> None:
        self._messages: deque[bytes] = deque()
        self._message_bytes = 0
        self._stream = bytearray()
        self._slots: deque[_Slot] = deque()  # at most WINDOW
        self._in_last_frame: list[_Slot] = []  # those in the frame that `take` last returned
        self._repair_strength = 0  # of that frame, if it is a REPAIR
        self._flight_limit = FIRST_FLIGHT_LIMIT
        self._noise = noise
        self._passed = 0  # segments that the peer's `ack` has covered
        self._queued = 0  # messages
        self.delivered = 0  # messages
        self.stream_written = 0  # bytes
        self.stream_delivered = 0  # bytes
        self.arrived = 0  # segments that the peer has, in order or not
        self.resends = 0  # frames

    @property
    def unacknowledged(self) -> bool:
        return bool(self._slots)

    @property
    def in_flight(self) -> int:
        """Segments that have numbers which the peer's `ack` has not passed."""
        return len(self._slots)

    @property
    def unsent(self) -> int:
        """Bytes that wait for their first sending."""
        return self._message_bytes + len(self._stream)

    @property
    def drained(self) -> bool:
        return not (self._slots or self.unsent)

    @property
    def ready(self) -> bool:
        """Whether `take` has a frame to give."""
        return self._room() > 0 or (self.unacknowledged and self._first_lost() is not None)

    def send(self, message: bytes) -> int:
        if not 1 <= len(message) <= MAX_SEALED_MESSAGE:
            raise ValueError(f"a message has 1 to {MAX_SEALED_MESSAGE} bytes, not {len(message)}")
        if self._message_bytes + len(message) > MAX_MESSAGES_WAITING:
            raise LinkFull(f"over {MAX_MESSAGES_WAITING // 1024} KiB of messages would be waiting")
        self._messages.append(message)
        self._message_bytes += len(message)
        self._queued += 1
        return self._queued

    def write(self, data: bytes) -> None:
        if len(self._stream) + len(data) > MAX_STREAM_WAITING:
            raise LinkFull(f"over {MAX_STREAM_WAITING // 1024} KiB of chat would be waiting")
        self._stream += data
        self.stream_written += len(data)

    def take(self, longest: int, ack: int) -> Frame:
        """The next frame, when `ready`: a repair or a resend, else a message, else the stream."""
        index, self._repair_strength = self._first_lost(), 0
        if index is not None and (form := self._slots[index].form).line:
            self.resends += 1
            self._in_last_frame = [slot for slot in self._slots if slot.form is form]
            self._repair_strength = repair.strength_for(form.payload, form.strength)
            return Frame(Kind.REPAIR, 0, ack, repair.build(form.line, self._repair_strength))
        if index is None:
            index = len(self._slots)
            longest = max(longest, WHOLE_MESSAGE) if self._messages else longest
            limit = self._noise.best_payload(min(longest, self._room()))
            self._number(limit)
        else:
            missing = sum(len(slot.data) for slot in self._run_from(index, longest))
            limit = self._noise.best_payload(missing)
            self.resends += 1
        self._in_last_frame = self._run_from(index, limit)
        payload = b"".join(slot.data for slot in self._in_last_frame)
        return Frame(self._in_last_frame[-1].kind, (self._passed + index) % MODULUS, ack, payload)

    def sent(self, flight: Flight, line: bytes, strength: int) -> None:
        """The frame from `take` has been written as `line`, with parity of this strength."""
        payload = sum(len(slot.data) for slot in self._in_last_frame)
        if self._repair_strength:
            form = _Form(payload, self._repair_strength)
        else:
            repairable = self._noise.is_worth_repairing(payload, strength)
            form = _Form(payload, strength, line.strip(FLAG) if repairable else b"")
        for slot in self._in_last_frame:
            slot.first, slot.last, slot.form = slot.first or flight, flight, form

    def acknowledge(self, ack: int, held: list[int] | None, poll: Flight | None) -> Flight | None:
        """Apply the peer's report, and return the flight that prompted it, if that is certain.

        `held` is None where the frame had no room for a map, and `poll` is the POLL it answers.
        """
        count = (ack - self._passed) % MODULUS
        if count + max(held or [-1]) >= len(self._slots):
            raise PeerError("a segment that was never sent is acknowledged")
        passed = [self._slots.popleft() for _ in range(count)]
        self._passed += count
        self.delivered += sum(slot.kind is Kind.MESSAGE for slot in passed)
        self.stream_delivered += sum(len(slot.data) for slot in passed if slot.kind is Kind.STREAM)
        arrivals = self._mark_arrived(passed + [self._slots[offset] for offset in held or ()])
        if poll:
            arrivals[poll] = True
        if not arrivals:
            return None
        newest = max(arrivals, key=lambda flight: flight.end)
        self._lose_before(newest, len(self._slots) if held is not None else 1)
        return newest if arrivals[newest] else None

    def resend_after_nak(self, left_by: float) -> None:
        """The peer heard damage. Resend the oldest frame in flight if it can have been that."""
        flights = [slot.last for slot in self._slots if slot.last and not slot.held]
        oldest = min(flights, key=lambda flight: flight.end, default=None)
        if oldest and oldest.left <= left_by:
            self._lose([slot for slot in self._slots if slot.last is oldest])

    def probe(self, *, noisy: bool) -> None:
        """Nothing came back in time. Resend one segment, as the rest may merely be slow."""
        if noisy and self._slots[0].last:
            self._lose([self._slots[0]])
        self._slots[0].last, self._slots[0].form = None, _Form()
        self._slots[0].held = False  # whatever the peer has said, it still asks for this one

    def _mark_arrived(self, slots: list[_Slot]) -> dict[Flight, bool]:
        """Give the earliest flight that may have brought each slot, and whether it surely did."""
        arrivals: dict[Flight, bool] = {}
        likeliest: dict[Flight, int] = {}  # the bytes of payload that each brought
        for slot in slots:
            if not slot.held and slot.first:
                certain = slot.last in (slot.first, None)
                arrivals[slot.first] = arrivals.get(slot.first, False) or certain
                flight = slot.last or slot.first
                likeliest[flight] = likeliest.get(flight, 0) + len(slot.data)
                self.arrived += 1
                self._flight_limit += len(slot.data)
            slot.held = True
        self._noise.arrived(list(likeliest.values()))
        return arrivals

    def _lose_before(self, arrived: Flight, reported: int) -> None:
        """A line never reorders, so what was sent before `arrived` and is still missing is lost."""
        lost = []
        for slot in islice(self._slots, reported):
            if slot.held or not slot.first or slot.first.end >= arrived.end:
                continue
            if slot.last and slot.last.end < arrived.end:
                lost.append(slot)
                slot.last = None
            slot.first = slot.last
        self._lose(lost)

    def _lose(self, slots: list[_Slot]) -> None:
        for slot in slots:
            slot.last = None
        for form in dict.fromkeys(slot.form for slot in slots):
            self._noise.lost(form.payload, form.strength)

    def _first_lost(self) -> int | None:
        lost = (at for at, slot in enumerate(self._slots) if not (slot.last or slot.held))
        return next(lost, None)

    def _room(self) -> int:
        """How many waiting bytes may be given numbers now."""
        free = WINDOW - len(self._slots)
        if self._messages:
            return min(len(self._messages[0]), free * SEGMENT_SIZE)
        if not self._stream or sum(len(slot.data) for slot in self._slots) >= self._flight_limit:
            return 0
        return min(len(self._stream), (free - MESSAGE_RESERVE) * SEGMENT_SIZE)

    def _number(self, size: int) -> None:
        if self._messages:
            message = self._messages.popleft()
            kind, payload = Kind.MESSAGE, message[:size]
            self._message_bytes -= size
            if size < len(message):
                kind = Kind.FRAGMENT
                self._messages.appendleft(message[size:])
        else:
            kind, payload = Kind.STREAM, bytes(self._stream[:size])
            del self._stream[:size]
        self._slots.extend(_Slot(each.kind, each.data) for each in segments(kind, payload))

    def _run_from(self, index: int, limit: int) -> list[_Slot]:
        """As many unsent slots as one frame can carry, such that the peer cuts it the same way."""
        run = [self._slots[index]]
        for slot in islice(self._slots, index + 1, None):
            before = run[-1]
            joins = (
                len(before.data) == SEGMENT_SIZE
                and before.kind is (Kind.STREAM if slot.kind is Kind.STREAM else Kind.FRAGMENT)
                and len(run) * SEGMENT_SIZE + len(slot.data) <= limit
            )
            if slot.last or slot.held or slot.form.line or not joins:
                break
            run.append(slot)
        return run
