"""A session with another teled, from the first hello to the last goodbye.

It runs the sealed link, and passes the plain text to and from its seat, which knows what it means.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct

from teled.daemon.api import schema
from teled.daemon.line import endings
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Log, Output
from teled.daemon.line.session import Carrier, Stage
from teled.daemon.line.settings import LineSettings
from teled.daemon.seats.peer.goodbye import Leaving
from teled.daemon.seats.peer.seat import PeerSeat
from teled.wire import events, messages
from teled.wire.link import MAX_STREAM_WAITING, Heard, LinkFull
from teled.wire.messages import BadMessage, Parting
from teled.wire.seal import Seal
from teled.wire.sealed_link import REASONS, SealedLink

HELLO_TIMEOUT_S = 20.0  # for the peer to show that it is teled
GREETING_TIMEOUT_S = 120.0  # from then until the games are compared; heavy noise at 300 needs 60
NETWORK_GREETING_TIMEOUT_S = 30.0

_PARTING_TAGS = (messages.TAGS[messages.Leaving], messages.TAGS[messages.Goodbye])


class WireStart(Struct, frozen=True, tag=True):
    """A teled is at the other end.

    `so_far` has the times at which its frames came, and with no bytes those at which home greeted.
    """

    carrier: Carrier
    nonce: bytes
    so_far: tuple[tuple[float, bytes], ...] = ()


class WireSession:
    """A `Session` that speaks the wire protocol. It begins at the stage QUIET or SEEKING.

    It is also its own `Reception`.
    """

    successor = None
    is_private = has_unread_keys = is_answering = False

    def __init__(
        self,
        settings: LineSettings,
        emit: Callable[[Output], None],
        seat: PeerSeat,
        seal: Seal,
        start: WireStart,
        now: float,
    ) -> None:
        self._settings, self._emit, self._seat = settings, emit, seat
        self._carrier = carrier = start.carrier
        self._now = now
        self._nonce, self._peer_nonce = start.nonce, b""
        medium = settings.medium
        self._on_network = medium in ("listen", "socket")
        called = None if medium == "cable" else medium != "listen" and not carrier.incoming
        self._link = SealedLink(
            self._nonce,
            carrier.baud,
            start.so_far[0][0] if start.so_far else now,
            seal,
            slow_tags=not self._on_network,
            called=called,
        )
        self._unread: deque[events.LinkEvent] = deque()  # these wait only while the stage is READY
        self._early_chat = b""  # from a peer that was ready first
        self._timeout: float | None = now + HELLO_TIMEOUT_S
        self._before_hello = b""  # the last bytes heard, in case they say that the line is busy
        self._leaving: Leaving | None = None
        self._has_met = self._aborted = False
        self._delivered = self._reported = (0, 0)  # messages and bytes of chat
        self.baud = carrier.baud
        self.stage = carrier.stage
        self.peer: schema.Peer | None = None
        self.games: tuple[str, ...] = ()
        self.clue: str | None = None
        self.ending: Ending | None = None
        self.over = False
        self.unfinished = False
        self.speaks_wire = True
        self.active_at = now
        for then, data in start.so_far:  # the link learns the line's pace from these
            if data:
                self.receive(data, then)
            else:
                self._link.transmit(then)

    @property
    def session(self) -> "WireSession":
        return self

    @property
    def stats(self) -> schema.LinkStats:
        stats = self._link.stats
        counts = {n: getattr(stats, n) for n in schema.LinkStats.__struct_fields__ if n != "queued"}
        return schema.LinkStats(**counts, queued=self._link.stream_waiting)

    @property
    def deadline(self) -> float | None:
        own = self._leaving.deadline if self._leaving else self._timeout
        return earliest((own, None if self.stage is Stage.QUIET else self._link.deadline))

    def receive(self, data: bytes, now: float) -> None:
        self._read_all(self._link.receive(data, now), now)
        if self.stage is Stage.QUIET and self._link.heard is Heard.FRAMES:
            self.stage = Stage.SEEKING
        elif self.stage is Stage.SEEKING and not self._carrier.incoming:
            self._before_hello = self._before_hello[-len(endings.BUSY_LINE) :] + data
            if endings.BUSY_LINE in self._before_hello:
                self.drop(endings.BUSY)

    def resize(self, columns: int, rows: int) -> None:
        """A teled has no window."""

    def advance(self, now: float) -> bytes:
        self._read_all(self._link.tick(now), now)
        if self.ending is None and self._timeout is not None and now >= self._timeout:
            medium, incoming = self._settings.medium, self._carrier.incoming
            self.drop(endings.no_opponent(self._link.heard, self.clue, medium, incoming=incoming))
        if self.over or self.stage is Stage.QUIET:
            return b""
        if self._leaving:
            self._leaving.advance(now)
        data = self._link.transmit(now)
        if self._leaving and self._leaving.done(now):
            self.drop(endings.HANGUP)
        return data

    def open(self, now: float) -> None:
        self.stage, self._timeout, self.active_at = Stage.OPEN, None, now
        self._fail(self._seat.open())
        if self._early_chat:
            self._unread.appendleft(events.Stream(self._early_chat))
        self._read_all([], now)

    def hear_news(self, now: float) -> None:
        if self.over or self._aborted or not self._has_met:
            return
        outgoing, self._now = self._seat.outgoing(self.stage is Stage.OPEN), now
        try:
            for message in outgoing.messages:
                self._link.send(message)
            self._link.write(outgoing.chat)
        except LinkFull:
            self._fail(endings.NOT_READING)
        self.active_at = now if outgoing.is_play else self.active_at

    def warn(self, text: str, now: float) -> None:
        self._seat.warn(text)

    # Ending

    def leave(self, ending: Ending, now: float, by: float | None = None) -> None:
        self._now = now
        if self.stage < Stage.GREETING:
            self.drop(ending)
        elif self.peer is None:
            self._fail(ending)
        else:
            is_first = self._leaving is None
            self._close(ending).hurry(by)
            if is_first and self._link.stream_waiting:  # or the peer would go on timing home
                with suppress(LinkFull):
                    self._link.send(messages.encode(messages.Leaving(ending.parting)))

    def drop(self, ending: Ending) -> None:
        if not self.over:
            self.over, self.ending = True, self.ending or ending
            self.unfinished = self._has_met and self._seat.leave(self.ending)

    def _close(self, ending: Ending) -> Leaving:
        if self._leaving is None:
            self.ending = self.ending or ending
            self._leaving = Leaving(self._link, ending.parting, self.baud, self._now)
            if self._has_met:
                self._seat.stop_play(ending)
                self.hear_news(self._now)
        return self._leaving

    def _fail(self, ending: Ending | None, reason: int | None = None) -> None:
        """With an ending, tell the peer at once, and give no receipt for anything more."""
        if ending and not self._aborted:
            self._aborted = True
            self._close(ending).cut(ending.parting if reason is None else reason)

    # What the peer does

    def _read_all(self, happened: list[events.LinkEvent], now: float) -> None:
        self._now = now
        self._unread += happened
        while self._unread and self.stage is not Stage.READY:
            event = self._unread.popleft()
            if not (self.over or self._aborted):
                self._read_event(event)
        self._delivered = self._delivered[0], self._link.stream_delivered
        if self._delivered != self._reported and not self.over:
            self._reported = self._delivered
            self._fail(self._seat.delivered(*self._delivered))

    def _read_event(self, event: events.LinkEvent) -> None:
        match event:
            case events.Message(data):
                self._read_message(data)
            case events.Stream(data):
                self._read_chat(data)
            case events.Delivered(count):
                self._delivered = count, self._delivered[1]
            case events.Restarted():
                self.drop(endings.RESTARTED)
            case events.Silent():
                self.drop(endings.SILENCE)
            case events.Aborted(reason):
                self.drop(endings.PARTINGS[Parting(reason)])
            case events.Violation(why):
                self._fail(endings.broke_protocol(f"a bad frame ({why})"))
            case _:
                self._read_opening(event)

    def _read_opening(self, event: events.LinkEvent) -> None:
        match event:
            case events.Established(peer_nonce):
                self.stage, self.clue, self._peer_nonce = Stage.GREETING, None, peer_nonce
                limit_s = NETWORK_GREETING_TIMEOUT_S if self._on_network else GREETING_TIMEOUT_S
                self._timeout = self._now + limit_s
            case events.PeerKey(key):
                meeting = self._seat.meet(key, self._carrier, self._nonce, self._peer_nonce)
                self._fail(meeting.refusal)
                self._has_met = meeting.refusal is None
                self._link.meet(demands_secret=meeting.demands_secret, may_guess=meeting.may_guess)
            case events.Guessing() if not self._seat.guessing():
                self._fail(endings.SEAL_FAILURES["too_many_guesses"], REASONS["too_many_guesses"])
            case events.Sealed(by_secret):
                self._seat.sealed(by_secret)
            case events.SealFailed(why):
                self._aborted = True
                self._close(endings.SEAL_FAILURES[why]).await_abort()
            case events.Echoed() if self.stage < Stage.GREETING:
                self.clue = endings.ECHO
            case events.Incompatible(version) if self.stage < Stage.GREETING:
                self.clue = endings.other_version(version)

    def _read_chat(self, data: bytes) -> None:
        self.active_at = self._now
        if self.stage is Stage.OPEN:
            self._fail(self._seat.read_chat(data))
        else:
            self._early_chat += data
            if len(self._early_chat) > MAX_STREAM_WAITING:
                self._fail(endings.broke_protocol("too much chat before the greeting was over"))

    def _read_message(self, data: bytes) -> None:
        self.active_at = self._now
        if data[0] in _PARTING_TAGS:
            self._read_parting(data)
            return
        reading = self._seat.read(data)
        self._fail(reading.refusal)
        if reading.is_awaited:
            self._link.flush()
        if reading.peer and self.ending is None:
            self.peer, self.games, self.stage = reading.peer, reading.games, Stage.READY
            self._emit(Log("info", f"connected to {self.peer.name!r} ({self.peer.id})"))

    def _read_parting(self, data: bytes) -> None:
        try:
            message = messages.decode(data)
        except BadMessage as error:
            self._fail(endings.broke_protocol(str(error)))
            return
        assert isinstance(message, messages.Leaving | messages.Goodbye)
        is_first = self._leaving is None
        leaving = self._close(endings.PARTINGS[Parting(message.parting)])
        if isinstance(message, messages.Goodbye):
            leaving.answered(self._now, first=is_first)
