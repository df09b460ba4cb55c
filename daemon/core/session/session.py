"""A session with another teled, from the first hello to the last goodbye."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.effects import Entropy
from teled.daemon.core.game.current import StorageFailed
from teled.daemon.core.game.facts import Fact
from teled.daemon.core.game.state import GameState
from teled.daemon.core.io import Log
from teled.daemon.core.session import endings
from teled.daemon.core.session.auth import Handshake, NotAuthorized, Parties, own_greeting
from teled.daemon.core.session.base import Context, Stage
from teled.daemon.core.session.chat import ChatReader
from teled.daemon.core.session.endings import Ending
from teled.daemon.core.session.goodbye import Goodbye
from teled.daemon.core.session.proposals import Proposals
from teled.daemon.core.session.sync import GameSync
from teled.wire import events, messages
from teled.wire.greeting import Greeting
from teled.wire.link import NONCE_SIZE, Heard, Link, LinkFull
from teled.wire.messages import BadMessage, Parting

HELLO_TIMEOUT_S = 20.0  # for the peer to show that it is teled
GREETING_TIMEOUT_S = 90.0  # from then until all is settled; 300 baud and heavy noise need 30


class Awaiting(Enum):
    """What the peer must send next. A message that is out of place ends the call."""

    HELLO = auto()
    GREETING = auto()
    PROOF = auto()
    STANDING = auto()
    REPEATS = auto()  # up to its Settled
    ACCEPT = auto()  # of a resignation that home has repeated
    PLAY = auto()
    GOODBYE = auto()  # home has refused the peer, and ignores all else


_IN_GAME = (Awaiting.REPEATS, Awaiting.ACCEPT, Awaiting.PLAY)


class WireSession:
    """A `Session` that speaks the wire protocol. It begins at the stage QUIET or SEEKING."""

    # Each of these is set when the greeting reaches the point that first needs it.
    _peer_nonce: bytes
    _handshake: Handshake
    _sync: GameSync
    _proposals: Proposals

    def __init__(
        self, context: Context, now: float, baud: int, stage: Stage, expected_peer: str | None
    ) -> None:
        self._context = context
        self._now = now
        self._expected_peer = expected_peer
        self._nonce = context.perform(Entropy(NONCE_SIZE))
        self._link = Link(self._nonce, baud, now)
        self._unread: deque[events.LinkEvent] = deque()  # these wait only while the stage is READY
        self._awaiting = Awaiting.HELLO
        self._timeout: float | None = now + HELLO_TIMEOUT_S
        self._chat = ChatReader("away")
        self._goodbye: Goodbye | None = None
        self._aborted = False
        self.baud = baud
        self.stage = stage
        self.peer: schema.Peer | None = None
        self.games: tuple[str, ...] = ()
        self.clue: str | None = None
        self.ending: Ending | None = None
        self.over = False
        self.unfinished = False

    @property
    def stats(self) -> schema.LinkStats:
        stats = self._link.stats
        return schema.LinkStats(*(getattr(stats, n) for n in schema.LinkStats.__struct_fields__))

    @property
    def deadline(self) -> float | None:
        own = self._goodbye.deadline if self._goodbye else self._timeout
        times = (own, None if self.stage is Stage.QUIET else self._link.deadline)
        return min((time for time in times if time is not None), default=None)

    def receive(self, data: bytes, now: float) -> None:
        self._read_all(self._link.receive(data, now), now)
        if self.stage is Stage.QUIET and self._link.heard is Heard.FRAMES:
            self.stage = Stage.SEEKING

    def advance(self, now: float) -> bytes:
        self._read_all(self._link.tick(now), now)
        if self.ending is None and self._timeout is not None and now >= self._timeout:
            if self.stage is Stage.OPEN:
                self.leave(endings.IDLE, now)
            else:
                self.drop(endings.no_opponent(self._link.heard, self.clue))
        if self.over or self.stage is Stage.QUIET:
            return b""
        if self._goodbye:
            self._goodbye.advance(now)
        data = self._link.transmit(now)
        if self._goodbye and self._goodbye.done(now):
            self.drop(endings.HANGUP)
        return data

    def open(self, now: float) -> None:
        self.stage = Stage.OPEN
        self._context.game.resume()
        self._restart_idle_timer(now)
        self._read_all([], now)

    # What home does

    def chat(self, text: str, now: float) -> None:
        try:
            self._link.write(text.encode())
        except LinkFull as error:
            raise ApiError("too_large", f"nothing was queued: {error}") from error
        self._restart_idle_timer(now)

    def start(self, ticket: int, command: methods.StartGame, now: float) -> None:
        with self._sending(now):
            self._proposals.propose(ticket, command)
        self._restart_idle_timer(now)

    def tell(self, state: GameState, fact: Fact, now: float) -> None:
        """Before the peer's standing has come this sends nothing: settling repeats the fact."""
        if self._awaiting in _IN_GAME and state is self._context.game.state:
            with self._sending(now):
                self._sync.tell(state, fact)
            self._restart_idle_timer(now)

    @contextmanager
    def _sending(self, now: float) -> Iterator[None]:
        self._now = now
        try:
            yield
        except LinkFull:
            self._abort(endings.NOT_READING)

    def _send(self, message: messages.Message) -> None:
        self._link.send(messages.encode(message))

    def _restart_idle_timer(self, now: float) -> None:
        if self.stage is Stage.OPEN:
            idle = self._context.settings.idle_timeout
            self._timeout = None if idle is None else now + idle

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
            self.unfinished = self._sync.unfinished
            self._proposals.end()
            self._context.game.part()

    def _close(self, ending: Ending) -> Goodbye:
        if self._goodbye is None:
            self.ending = self.ending or ending
            self._goodbye = Goodbye(self._link, ending.parting, self.baud, self._now)
            self._context.game.suspend()
        return self._goodbye

    def _abort(self, ending: Ending) -> None:
        self._aborted = True
        self._close(ending).cut(ending.parting)

    def _refuse(self, ending: Ending) -> None:
        self._awaiting = Awaiting.GOODBYE
        self._close(ending)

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
                self._peer_nonce, self._awaiting = peer_nonce, Awaiting.GREETING
                self.stage, self.clue = Stage.GREETING, None
                self._timeout = self._now + GREETING_TIMEOUT_S
                self._send(own_greeting(self._context.settings))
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
            self._restart_idle_timer(self._now)
        elif self._awaiting is not Awaiting.GOODBYE:
            raise BadMessage("chat before the greeting was over")

    def _read_message(self, message: messages.Message) -> None:
        match self._awaiting, message:
            case _, messages.Goodbye(parting):
                self._close(endings.PARTINGS[Parting(parting)]).answered(self._now)
            case Awaiting.GOODBYE, _:
                pass
            case Awaiting.GREETING, Greeting() as theirs:
                own, perform = own_greeting(self._context.settings), self._context.perform
                self._handshake = Handshake(perform, own, self._nonce, theirs, self._peer_nonce)
                self._awaiting = Awaiting.PROOF
                self._send(self._handshake.proof())
            case Awaiting.PROOF, messages.Proof() as proof:
                self._admit(self._handshake.verify(proof))
            case Awaiting.STANDING, messages.Standing() as standing:
                self._awaiting = Awaiting.REPEATS
                self._sync.compare(standing)
            case Awaiting.REPEATS, messages.Settled():
                self._awaiting = Awaiting.ACCEPT
                self._sync.receive(message)
            case Awaiting.PLAY, messages.Start() as start:
                self._proposals.proposed(start)
            case Awaiting.PLAY, (messages.Agree() | messages.Refuse()) as answer:
                self._proposals.answered(answer)
            case awaiting, _ if awaiting in _IN_GAME and isinstance(message, messages.InGame):
                self._sync.receive(message)
            case _:
                raise BadMessage(f"{type(message).__name__} out of place")
        if self._awaiting is Awaiting.ACCEPT and not self._sync.awaits_answer:
            self._become_ready()
        self._restart_idle_timer(self._now)

    def _admit(self, parties: Parties) -> None:
        if self._expected_peer not in (None, parties.peer.id):
            self._refuse(endings.WRONG_PEER)
            return
        self._awaiting = Awaiting.STANDING
        self._sync = GameSync(self._context, self._link, parties.peer)
        self._proposals = Proposals(self._context, self._link, parties)
        self.peer, self.games = parties.peer, tuple(parties.games)

    def _become_ready(self) -> None:
        self._awaiting = Awaiting.PLAY
        if self.peer and self.ending is None:
            self.stage = Stage.READY
            self._context.out.append(
                Log("info", f"connected to {self.peer.name!r} ({self.peer.id})")
            )
