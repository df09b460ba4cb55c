"""A session with another teled, from the first hello to the last goodbye."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.effects import Entropy, KeepChat, KeptChat, LoadChat
from teled.daemon.core.session.auth import Handshake, NotAuthorized, Parties, own_greeting
from teled.daemon.core.session.chat_stream import ChatStream
from teled.daemon.core.session.proposals import Proposals
from teled.daemon.core.session.sync import GameSync
from teled.daemon.line import endings
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Log
from teled.daemon.line.session import Carrier, Context, Stage
from teled.daemon.seats.peer.goodbye import Leaving
from teled.daemon.table.current import StorageFailed
from teled.daemon.table.facts import Fact
from teled.daemon.table.state import GameState
from teled.wire import events, messages
from teled.wire.greeting import Feature
from teled.wire.link import NONCE_SIZE, Heard, Link, LinkFull
from teled.wire.messages import BadMessage, Parting

HELLO_TIMEOUT_S = 20.0  # for the peer to show that it is teled
GREETING_TIMEOUT_S = 90.0  # from then until all is settled; 300 baud and heavy noise need 30
LISTENER_GREETING_TIMEOUT_S = 30.0  # the same, where other callers are turned away meanwhile
REFUSAL_S = 5.0  # the longest that a refused caller keeps the line
REFUSAL_BYTES = 100  # the time that this many bytes take is added to that
SHORT_MOVES_BELOW = 2400  # baud; on a faster line, two bytes are better spent on the check


class Awaiting(Enum):
    """What the peer must send next. A message that is out of place ends the call."""

    HELLO = auto()
    PROOF = auto()  # and the greeting before it
    STANDING = auto()
    REPEATS = auto()  # up to its Settled
    ACCEPT = auto()  # of a resignation that home has repeated
    PLAY = auto()
    GOODBYE = auto()  # home has refused the peer, and ignores all else


_IN_GAME = (Awaiting.REPEATS, Awaiting.ACCEPT, Awaiting.PLAY)


class WireSession:
    """A `Session` that speaks the wire protocol. It begins at the stage QUIET or SEEKING."""

    # Each of these is set when the greeting reaches the point that first needs it.
    _parties: Parties
    _chat: ChatStream
    _handshake: Handshake
    _sync: GameSync
    _proposals: Proposals

    def __init__(self, context: Context, carrier: Carrier, now: float) -> None:
        self._context = context
        self._carrier = carrier
        self._now = now
        self._nonce = context.perform(Entropy(NONCE_SIZE))
        self._link = Link(
            self._nonce, carrier.baud, now, newest_format=context.settings.link_format
        )
        self._unread: deque[events.LinkEvent] = deque()  # these wait only while the stage is READY
        self._awaiting = Awaiting.HELLO
        self._timeout: float | None = now + HELLO_TIMEOUT_S
        self._before_hello = b""  # the last bytes heard, in case they say that the line is busy
        self._leaving: Leaving | None = None
        self._aborted = False
        self.baud = carrier.baud
        self.stage = carrier.stage
        self.peer: schema.Peer | None = None
        self.games: tuple[str, ...] = ()
        self.clue: str | None = None
        self.ending: Ending | None = None
        self.over = False
        self.unfinished = False
        self.takes_offers = False
        self.speaks_wire = True
        self.active_at = now

    @property
    def stats(self) -> schema.LinkStats:
        stats = self._link.stats
        counts = {n: getattr(stats, n) for n in schema.LinkStats.__struct_fields__ if n != "queued"}
        return schema.LinkStats(**counts, queued=self._link.stream_waiting)

    @property
    def deadline(self) -> float | None:
        own = self._leaving.deadline if self._leaving else self._timeout
        times = (own, None if self.stage is Stage.QUIET else self._link.deadline)
        return earliest(times)

    def receive(self, data: bytes, now: float) -> None:
        self._read_all(self._link.receive(data, now), now)
        if self.stage is Stage.QUIET and self._link.heard is Heard.FRAMES:
            self.stage = Stage.SEEKING
        elif self.stage is Stage.SEEKING and not self._carrier.incoming:
            self._before_hello = self._before_hello[-len(endings.BUSY_LINE) :] + data
            if endings.BUSY_LINE in self._before_hello:
                self.drop(endings.BUSY)

    def advance(self, now: float) -> bytes:
        self._read_all(self._link.tick(now), now)
        if self.ending is None and self._timeout is not None and now >= self._timeout:
            medium, incoming = self._context.settings.medium, self._carrier.incoming
            self.drop(endings.no_opponent(self._link.heard, self.clue, medium, incoming=incoming))
        if self.stage is Stage.OPEN and not self.over and self._sync.all_delivered:
            self._context.game.note_all_delivered()
        if self.over or self.stage is Stage.QUIET:
            return b""
        if self._leaving:
            self._leaving.advance(now)
        data = self._link.transmit(now)
        if self._leaving and self._leaving.done(now):
            self.drop(endings.HANGUP)
        return data

    def open(self, now: float) -> None:
        self.stage, self._timeout = Stage.OPEN, None
        self._context.game.resume()
        self._chat.open()
        self.active_at = now
        self._read_all([], now)

    # What home does

    def chat(self, text: str, now: float) -> None:
        try:
            self._chat.write(text)
        except LinkFull as error:
            raise ApiError("too_large", f"nothing was queued: {error}") from error
        self.active_at = now

    def start(self, ticket: int, command: methods.StartGame, now: float) -> None:
        with self._sending(now):
            self._proposals.propose(ticket, command)
        self.active_at = now

    def tell(self, state: GameState, fact: Fact, now: float) -> None:
        """Before the peer's standing has come this sends nothing: settling repeats the fact."""
        if self._awaiting in _IN_GAME and state is self._context.game.state:
            with self._sending(now):
                self._sync.tell(state, fact)
            self.active_at = now

    @contextmanager
    def _sending(self, now: float) -> Iterator[None]:
        self._now = now
        try:
            yield
        except LinkFull:
            self._abort(endings.NOT_READING)

    def _send(self, message: messages.Message) -> None:
        self._link.send(messages.encode(message))

    # Ending

    def leave(self, ending: Ending, now: float, by: float | None = None) -> None:
        self._now = now
        if self.stage < Stage.GREETING:
            self.drop(ending)
        else:
            self._close(ending).hurry(by)

    def drop(self, ending: Ending) -> None:
        if self.over:
            return
        self.over = True
        self.ending = self.ending or ending
        if self.peer:
            self.unfinished = self._keep_chat(self.peer) or self._sync.unfinished
            self._proposals.end()
            self._context.game.end_call()

    def _keep_chat(self, peer: schema.Peer) -> bool:
        """Keep what the next call needs of the chat. Gives whether some is still to be sent."""
        kept, context = self._chat.leftovers(), self._context
        resumable = self._parties.features & Feature.RESUMED_CHAT
        if size := len(kept.unsent.encode()):
            fate = "the next call with this opponent will deliver them"
            if not resumable or self.ending in (endings.HANGUP, endings.SHUTDOWN):
                kept, fate = replace(kept, unsent=""), "they are dropped"
            context.out.append(
                Log("warning", f"{size} bytes of chat were not acknowledged: {fate}")
            )
        if resumable:
            context.perform(KeepChat(peer.id, kept))
        return bool(kept.unsent)

    def _close(self, ending: Ending) -> Leaving:
        if self._leaving is None:
            self.ending = self.ending or ending
            self._leaving = Leaving(self._link, ending.parting, self.baud, self._now)
            game = self._context.game
            # The goodbye waits behind any chat, and the peer must not time home meanwhile.
            # If home has consented to a take-back, the turn that it timed may be undone already.
            stopped = game.suspend()
            if stopped and game.state and not (game.state.consenting or self._aborted):
                with suppress(LinkFull):
                    self._sync.tell(game.state, stopped)
        return self._leaving

    def _abort(self, ending: Ending) -> None:
        self._aborted = True
        self._close(ending).cut(ending.parting)

    def _refuse(self, ending: Ending) -> None:
        self._awaiting = Awaiting.GOODBYE
        self._close(ending).hurry(self._now + REFUSAL_S + REFUSAL_BYTES * 10 / self.baud)

    # What away does

    def _read_all(self, happened: list[events.LinkEvent], now: float) -> None:
        self._now = now
        self._unread += happened
        while self._unread and self.stage is not Stage.READY:
            event = self._unread.popleft()
            try:
                if not (self.over or self._aborted):
                    self._read_event(event)
            except NotAuthorized as error:
                self._refuse(Ending("not_authorized", str(error), Parting.NOT_AUTHORIZED))
            except StorageFailed as error:  # so the message must not be acknowledged
                self._abort(Ending(error.name, error.message, Parting.STORAGE_FAILED))
            except BadMessage as error:
                why = f"the other end broke the protocol: it sent {error}"
                self._abort(Ending("protocol_error", why, Parting.PROTOCOL_ERROR))
            except LinkFull:
                self._abort(endings.NOT_READING)

    def _read_event(self, event: events.LinkEvent) -> None:
        match event:
            case events.Message(data):
                self._read_message(messages.decode(data))
            case events.Stream(data):
                self._read_chat(data)
            case events.Delivered(count) if self.peer:
                self._sync.delivered(count)
            case events.Established(peer_nonce):
                self._greet(peer_nonce)
            case events.Echoed() if self.stage < Stage.GREETING:
                self.clue = endings.ECHO
            case events.Incompatible(version) if self.stage < Stage.GREETING:
                self.clue = f"the other end speaks protocol version {version}: upgrade teled"
            case events.Restarted():
                self.drop(endings.RESTARTED)
            case events.Silent():
                self.drop(endings.SILENCE)
            case events.Aborted(reason):
                self.drop(endings.PARTINGS[Parting(reason)])
            case events.Violation(why):
                raise BadMessage(f"a bad frame ({why})")

    def _read_chat(self, data: bytes) -> None:
        if self._awaiting is Awaiting.PLAY:
            self._context.out.extend(self._chat.read(data))
            self.active_at = self._now
        elif self._awaiting is not Awaiting.GOODBYE:
            raise BadMessage("chat before the greeting was over")

    def _read_message(self, message: messages.Message) -> None:
        match self._awaiting, message:
            case _, messages.Goodbye(parting):
                first = self._leaving is None
                self._close(endings.PARTINGS[Parting(parting)]).answered(self._now, first=first)
            case Awaiting.GOODBYE, _:
                pass
            case Awaiting.PROOF, _:
                for answer in self._handshake.read(message):
                    self._send(answer)
                if parties := self._handshake.parties:
                    self._admit(parties)
            case Awaiting.STANDING, messages.Standing() as standing:
                self._awaiting = Awaiting.REPEATS
                self._sync.compare(standing)
            case Awaiting.REPEATS, messages.ResumeChat() as resume:
                self._chat.peer_resumes(resume)
            case Awaiting.REPEATS, messages.Settled():
                self._awaiting = Awaiting.ACCEPT
                self._sync.receive(message)
            case (
                Awaiting.PLAY,
                messages.TimeLeft(),
            ):  # the peer is leaving, once its chat is through
                self._sync.receive(message)
                self._close(endings.PARTINGS[Parting.HANGUP])
            case Awaiting.PLAY, messages.Start() as start:
                self._proposals.proposed(start)
            case Awaiting.PLAY, (messages.Agree() | messages.Refuse()) as reply:
                self._proposals.answered(reply)
            case awaiting, _ if awaiting in _IN_GAME and isinstance(message, messages.InGame):
                self._sync.receive(message)
            case _:
                raise BadMessage(f"{type(message).__name__} out of place")
        if self._awaiting is Awaiting.ACCEPT and not self._sync.awaits_answer:
            self._become_ready()
        self.active_at = self._now

    def _greet(self, peer_nonce: bytes) -> None:
        context, self._awaiting = self._context, Awaiting.PROOF
        self.stage, self.clue = Stage.GREETING, None
        listener = context.settings.medium == "listen"
        self._timeout = self._now + (
            LISTENER_GREETING_TIMEOUT_S if listener else GREETING_TIMEOUT_S
        )
        if why := context.check_caller(self._carrier, None):
            self._refuse(endings.kept_out(why))
            return
        own, short = own_greeting(context.settings), self._link.format > 1
        self._handshake = Handshake(context.perform, own, self._nonce, peer_nonce, short=short)
        self._send(self._handshake.first_message())

    def _admit(self, parties: Parties) -> None:
        context, link, peer = self._context, self._link, parties.peer
        if self._carrier.expected_peer not in (None, peer.id):
            self._refuse(endings.WRONG_PEER)
            return
        if why := context.check_caller(self._carrier, peer.id):
            self._refuse(endings.kept_out(why))
            return
        self._awaiting, self._parties = Awaiting.STANDING, parties
        short = link.format > 1 and self.baud < SHORT_MOVES_BELOW
        self._sync = GameSync(context, link, peer, short=short)
        self._proposals = Proposals(context, link, parties, self._carrier)
        resumable = parties.features & Feature.RESUMED_CHAT
        kept = context.perform(LoadChat(peer.id)) if resumable else None
        self._chat = ChatStream(link, kept or KeptChat(), parties.nonce, parties.peer_nonce)
        if resumption := self._chat.resumption():
            self._send(resumption)
        self.peer, self.games = peer, tuple(parties.games)
        self.takes_offers = bool(parties.features & Feature.OFFERS)

    def _become_ready(self) -> None:
        self._awaiting = Awaiting.PLAY
        if self.peer and self.ending is None:
            self.stage = Stage.READY
            self._context.out.append(
                Log("info", f"connected to {self.peer.name!r} ({self.peer.id})")
            )
