"""One end of a link. It joins the hello exchange, the sender, the receiver and their timers.

It does no I/O. Its owner feeds it bytes and the time, and after every call pulls `transmit` and
looks at `deadline`. docs/link.md specifies what crosses the line.
"""

from collections.abc import Iterator

from teled.wire.events import Aborted, Delivered, Ending, LinkEvent, Silent, Violation
from teled.wire.link import frames, framing
from teled.wire.link.encoder import Encoder
from teled.wire.link.errors import PeerError
from teled.wire.link.frames import NONCE_SIZE, OVERHEAD, Frame, Kind
from teled.wire.link.hello import HelloExchange
from teled.wire.link.noise import Noise
from teled.wire.link.pacing import ACK_DELAY_BYTES, JITTER_S, LEAD_S, PROMPT_PAYLOAD, Flight, Pacer
from teled.wire.link.receiver import Receiver
from teled.wire.link.reed_solomon import NO_FAULTS
from teled.wire.link.replies import NEVER, Replies
from teled.wire.link.sender import Sender
from teled.wire.link.stats import Heard, Monitor, Stats
from teled.wire.link.stuffing import FLAG
from teled.wire.link.timers import Timers

ABORT_COPIES = 3


class Link:
    """One end of one call. `nonce` must be fresh, and `baud` is the best guess at the rate."""

    def __init__(self, nonce: bytes, baud: int, now: float, *, on_network: bool = False) -> None:
        if len(nonce) != NONCE_SIZE:
            raise ValueError(f"a nonce has {NONCE_SIZE} bytes, not {len(nonce)}")
        self._hellos = HelloExchange(nonce, now)
        self._decoder = framing.Decoder(self._hellos.incoming)
        self._noise = Noise()
        self._receiver = Receiver()
        self._sender = Sender(self._noise)
        self._pacer = Pacer(baud, now)
        self._encoder = Encoder(self._noise, self._pacer)
        self._replies = Replies()
        self._timers = Timers(now, on_network=on_network)
        self._monitor = Monitor()
        self._now = now
        self._over = False
        self._closing = False  # the owner is waiting for `quiet`
        self._aborts: list[Frame] = []

        self._may_nak = False  # one NAK for each good frame, or two ends could trade them for ever
        self._data_next = False  # data alternates with our replies, so a peer cannot starve it
        self._byte_at = now  # when the last byte came in
        self._peer_faults = NO_FAULTS  # the running counts that the peer last reported
        self._sizes = (0, 0)  # of the peer's last frame and the one before

    def send(self, message: bytes) -> int:
        """Queue a message ahead of the waiting stream, and return its count for `Delivered`."""
        return self._sender.send(message)

    def write(self, data: bytes) -> None:
        """Queue bytes of the stream."""
        self._sender.write(data)

    def flush(self) -> None:
        """Send any owed acknowledgement without its usual delay."""
        self._closing = True
        if self._replies.due != NEVER:
            self._replies.acknowledge_by(self._now)

    def abort(self, reason: int | None) -> None:
        """End the link without acknowledging anything more, and tell the peer any reason."""
        self._over = self._closing = True
        if self._hellos.established and reason is not None:
            self._aborts = [Frame(Kind.ABORT, payload=bytes([reason]))] * ABORT_COPIES

    def receive(self, data: bytes, now: float) -> list[LinkEvent]:
        """Take bytes from the line. None of them is acknowledged before the next `transmit`."""
        self._now = now
        if not data:
            return []
        self._byte_at = now
        self._monitor.listen(data)
        self._pacer.read(len(data), now)
        events: list[LinkEvent] = []
        for item in self._decoder.feed(data):
            if self._over:
                break
            try:
                for event in self._read(item, now):
                    events.append(event)
            except PeerError as error:
                events.append(Violation(str(error)))
            self._over = bool(events) and isinstance(events[-1], Ending)
        return events

    def tick(self, now: float) -> list[LinkEvent]:
        """Run the timers that are due."""
        self._now = now
        if self._over or not self._hellos.established:
            return []
        if now >= self._timers.give_up_at(self._sender.unacknowledged):
            self._over = True
            return [Silent()]
        if now >= self._poll_at():
            if self._sender.unacknowledged and not self._timers.timeouts:
                self._sender.probe(noisy=self._encoder.damaged_lately(now))
            self._timers.timeouts += 1
            self._replies.poll_owed = True
        return []

    def transmit(self, now: float) -> bytes:
        """The bytes to write now. A frame is built only once the line is free to take it."""
        self._now = now
        output = b""
        while now >= max(self._send_at(), self._pacer.free_at):
            output += self._put_next(now)
        return output

    @property
    def deadline(self) -> float | None:
        """When to call `tick` and `transmit`, if nothing happens before."""
        times = [max(self._send_at(), self._pacer.free_at)]
        if self._hellos.established and not self._over:
            times += [self._poll_at(), self._timers.give_up_at(self._sender.unacknowledged)]
        if (self._closing or self._over) and self._pacer.idle_at > self._now:
            times.append(self._pacer.idle_at)
        return None if min(times) == NEVER else min(times)

    @property
    def room_at(self) -> float:
        """When a frame will next be built that has room for more than is waiting."""
        return self._pacer.free_at if self._sender.unsent < self._pacer.payload_limit else NEVER

    @property
    def byte_time(self) -> float:
        """The seconds that a byte takes, as far as the link can tell."""
        return self._pacer.byte_time

    @property
    def drained(self) -> bool:
        """Whether the peer has acknowledged all that was given to `send` and `write`."""
        return self._sender.drained

    @property
    def stream_delivered(self) -> int:
        """How many bytes of our stream the peer has acknowledged."""
        return self._sender.stream_delivered

    @property
    def stream_waiting(self) -> int:
        """How many bytes of our stream are queued or in flight."""
        return self._sender.stream_written - self._sender.stream_delivered

    @property
    def stream_received(self) -> int:
        """How many bytes of the peer's stream have been handed over."""
        return self._receiver.stream_received

    def quiet(self, now: float) -> bool:
        """Whether hanging up now would cut off nothing that the peer is owed."""
        owed = self._aborts if self._over else self._replies.due != NEVER or self._sender.ready
        return not owed and now >= self._pacer.idle_at

    @property
    def heard(self) -> Heard:
        return self._monitor.heard

    @property
    def stats(self) -> Stats:
        return Stats(
            bytes_sent=self._pacer.written,
            bytes_received=self._monitor.bytes_received,
            frames_sent=self._monitor.frames_sent,
            frames_received=self._monitor.frames_received,
            bad_frames=self._monitor.bad_frames,
            resends=self._sender.resends,
            rtt=self._timers.rtt,
            mended=self._monitor.mended,
        )

    def _read(self, item: framing.Decoded | framing.Damaged, now: float) -> Iterator[LinkEvent]:
        if isinstance(item, framing.Damaged):
            self._sizes = (len(item.data) + len(FLAG), self._sizes[0])
            self._read_damage(now)
            return
        frame = item.frame
        if not item.late:
            self._sizes = (item.size, self._sizes[0])
        self._monitor.frames_received += 1
        self._read_mending(item, now)
        if frame.kind.is_hello:
            yield from self._read_hello(frame, now)
            return
        if not self._hellos.established:
            self._replies.acknowledge_by(now)
            yield from self._hellos.establish()
        self._timers.heard(now)
        self._may_nak = True
        if frame.kind is Kind.ABORT:
            yield Aborted(frames.first_byte(frame)[0])
        elif frame.kind.has_ack and not item.late:
            yield from self._read_acknowledgement(frame, now)
        if frame.kind is Kind.POLL:
            self._encoder.poll_was_protected = item.strength > 0
            self._replies.owe_report(Kind.ANSWER, now, frames.first_byte(frame))
        elif frame.kind is Kind.REPAIR:
            # If the repaired frame comes next, it replaces this with an ACK.
            self._replies.owe_report(Kind.NAK, now)
        elif frame.kind.sequenced:
            yield from self._read_data(item, now)

    def _read_mending(self, item: framing.Decoded, now: float) -> None:
        if item.strength or item.late:
            self._noise.heard(len(item.frame.payload), item.faults)
        if item.mended:
            self._monitor.mended += 1
            self._encoder.damage(now)
        if item.reported and not item.frame.kind.is_hello:
            self._noise.peer_mended(item.reported.since(self._peer_faults))
            self._peer_faults = item.reported

    def _read_damage(self, now: float) -> None:
        if self._hellos.established:
            self._monitor.bad_frames += 1
            self._encoder.damage(now)
        else:
            self._encoder.heard_junk = True
        if self._may_nak:
            self._may_nak = False
            self._replies.owe_report(Kind.NAK, now)

    def _read_hello(self, frame: Frame, now: float) -> Iterator[LinkEvent]:
        hello = frames.decode_hello(frame.payload)
        if hello is None:
            return
        was_established = self._hellos.established
        if not was_established:
            self._pacer.time_hello(len(frame.payload) + OVERHEAD)
        yield from self._hellos.hear(frame.kind, hello, now)
        self._decoder.contexts = [self._hellos.incoming]
        if self._hellos.established and not was_established:
            self._timers.heard(now)
        if self._hellos.needs_only_a_frame(hello):
            self._replies.acknowledge_by(now)

    def _read_acknowledgement(self, frame: Frame, now: float) -> Iterator[LinkEvent]:
        sender = self._sender
        payload, poll = frame.payload, None
        if frame.kind is Kind.ANSWER:
            payload, poll = payload[1:], self._replies.polls.pop(frames.first_byte(frame), None)
        held = frames.decode_held(payload) if frame.kind.has_map else None
        arrived, delivered = sender.arrived, sender.delivered
        flight = sender.acknowledge(frame.ack, held, poll)
        if flight and frame.kind is not Kind.NAK and (poll is flight or not self._timers.timeouts):
            self._pacer.arrived(flight, *self._sizes, now)
            self._timers.answered(flight, self._pacer.idle_at, now)
        if frame.kind is Kind.NAK:
            self._encoder.damage(now)
            sender.resend_after_nak(left_by=now - self._pacer.path + LEAD_S)
        if sender.arrived > arrived:
            self._timers.advanced(now)
        if sender.delivered > delivered:
            yield Delivered(sender.delivered)

    def _read_data(self, item: framing.Decoded, now: float) -> Iterator[LinkEvent]:
        frame, receiver = item.frame, self._receiver
        expected, received = frame.seq == receiver.ack and not receiver.held, receiver.received
        yield from receiver.accept(frame)
        item.context.seq = receiver.ack
        if item.mended and receiver.received > received:
            self._encoder.faults = self._encoder.faults.plus(item.faults)
        if not expected:
            self._encoder.resend(now)
        # The peer's pacer goes by a frame's size on the line, to which parity adds.
        size = item.size - OVERHEAD if item.strength else len(frame.payload)
        if receiver.held or item.late:
            self._replies.owe_report(Kind.ACK, now)
        elif expected and size < PROMPT_PAYLOAD:
            self._replies.acknowledge_by(now + ACK_DELAY_BYTES * self._pacer.byte_time)
        else:
            self._replies.acknowledge_by(now)

    def _poll_at(self) -> float:
        if self._replies.poll_owed or self._sender.ready:
            return NEVER  # what is about to be sent will be acknowledged
        if not self._sender.unacknowledged:
            return self._timers.keepalive_at
        byte_time = self._pacer.byte_time
        overdue = self._timers.resend_at((ACK_DELAY_BYTES + OVERHEAD) * byte_time)
        # While bytes are coming in, the answer may be in this frame of the peer's or in the next.
        patience = 2 * (self._pacer.longest_payload + OVERHEAD) * byte_time
        return min(max(overdue, self._byte_at + 2 * byte_time + JITTER_S), overdue + patience)

    def _send_at(self) -> float:
        """When there is next a frame to send, whether or not the line is free then."""
        if self._over:
            return self._now if self._aborts else NEVER
        if self._hellos.established and (self._replies.poll_owed or self._sender.ready):
            return self._now
        return min(self._hellos.due, self._replies.due)

    def _put_next(self, now: float) -> bytes:
        if self._over:
            return self._put(self._aborts.pop(), now)[0]
        hello_due = self._hellos.due <= now
        urgent = hello_due or self._replies.report is not None
        if self._hellos.established and self._sender.ready and (self._data_next or not urgent):
            data, flight, strength = self._put(self._data_frame(), now)
            self._sender.sent(flight, data, strength)
            self._timers.asked(flight.left)
            return data
        self._data_next = True
        ack, held = self._receiver.ack, self._receiver.held
        frame = self._hellos.frame() if hello_due else self._replies.take(ack, held)
        data, flight, _ = self._put(frame, now)
        if hello_due:
            self._hellos.sent(flight.left)
        elif frame.kind is Kind.POLL:
            self._replies.polls[frame.payload] = flight
            self._timers.asked(flight.left)
        return data

    def _data_frame(self) -> Frame:
        self._data_next = False
        self._replies.data_sent()
        if not self._sender.unacknowledged:
            self._timers.advanced(self._now)
        resends = self._sender.resends
        frame = self._sender.take(self._pacer.payload_limit, self._receiver.ack)
        if self._sender.resends > resends:
            self._encoder.resend(self._now)
        return frame

    def _put(self, frame: Frame, now: float) -> tuple[bytes, Flight, int]:
        """The frame's bytes, their flight, and the strength of their parity."""
        if frame.kind.is_hello:
            data, strength = self._encoder.hello(frame, self._hellos.outgoing), 0
        else:
            data, strength = self._encoder.frame(
                frame,
                self._hellos.outgoing,
                now,
                in_flight=self._sender.in_flight,
                lone=not self._sender.unsent,
                timeouts=self._timers.timeouts,
            )
        self._monitor.frames_sent += 1
        return data, self._pacer.write(len(data), now), strength
