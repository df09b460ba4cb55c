"""One call, from the first hello to the last goodbye: who is there, their chat and their games."""

from collections.abc import Callable
from enum import Enum, auto

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.call import endings
from teled.daemon.core.call.endings import Ending
from teled.daemon.core.effects import Entropy, Perform
from teled.daemon.core.game.current import CurrentGame, StorageFailed
from teled.daemon.core.io import Log, Output, Reply
from teled.daemon.core.session.auth import Handshake, NotAuthorized, Parties, own_greeting
from teled.daemon.core.session.chat import ChatReader, clean_chat
from teled.daemon.core.session.goodbye import Farewell
from teled.daemon.core.session.proposals import Starts
from teled.daemon.core.session.sync import Referee
from teled.daemon.core.settings import Settings
from teled.wire import events, messages
from teled.wire.greeting import Greeting
from teled.wire.link import NONCE_SIZE, Heard, Link, LinkFull
from teled.wire.messages import BadMessage, Parting

HELLO_TIMEOUT_S = 20.0  # for the peer to show that it is teled
GREETING_TIMEOUT_S = 90.0  # from then until all is settled; 300 baud and heavy noise need 30
STRAY_BYTES = 300

InCall = (
    methods.SendChat | methods.ClearChat | methods.StartGame | methods.MakeMove | methods.Resign
)


class Phase(Enum):
    """What is awaited from the peer. A message that belongs to another phase ends the call."""

    HELLO = auto()
    GREETING = auto()
    PROOF = auto()
    STANDING = auto()
    REPEATS = auto()
    ACCEPT = auto()
    PLAY = auto()
    GOODBYE = auto()  # it is not to be trusted, and all else is ignored


class Session:
    """Everything above the modem. With `passive`, it says nothing until it is greeted."""

    def __init__(
        self,
        settings: Settings,
        table: CurrentGame,
        perform: Perform,
        out: list[Output],
        now: float,
        *,
        baud: int,
        on_connect: Callable[[], None],
        expected_peer: str | None = None,
        passive: bool = False,
    ) -> None:
        self._settings = settings
        self._table = table
        self._perform = perform
        self._out = out
        self._now = now
        self._on_connect = on_connect
        self._expected_peer = expected_peer
        self._nonce = perform(Entropy(NONCE_SIZE))
        self._link = Link(self._nonce, baud, now)
        self._phase = Phase.HELLO
        self._timeout: float | None = now + HELLO_TIMEOUT_S
        self._chat = ChatReader("away")
        self._farewell: Farewell | None = None
        self._deaf = False
        self.baud = baud
        self.passive = passive
        self.parties: Parties | None = None
        self.clue: str | None = None  # why nobody greets, where the line has shown it
        self.connected = False  # it has been, at any rate
        self.ending: Ending | None = None
        self.mid_game = False  # when it ended
        self.over = False

    # Each of these is set on entering the phase that first needs it.
    _peer_nonce: bytes
    _handshake: Handshake
    _referee: Referee
    _starts: Starts

    @property
    def greeted(self) -> bool:
        return self._phase is not Phase.HELLO

    @property
    def babbled(self) -> bool:
        """Its time ran out while the other end said more than a late goodbye could account for."""
        timed_out = self.ending is not None and self.ending.reason == "no_opponent"
        return timed_out and self._link.stats.bytes_received > (STRAY_BYTES if self.passive else 0)

    @property
    def stats(self) -> schema.LinkStats:
        stats = self._link.stats
        return schema.LinkStats(*(getattr(stats, n) for n in schema.LinkStats.__struct_fields__))

    @property
    def deadline(self) -> float | None:
        own = self._farewell.deadline if self._farewell else self._timeout
        times = (own, None if self.passive else self._link.deadline)
        return min((time for time in times if time is not None), default=None)

    def receive(self, data: bytes, now: float) -> None:
        self._now = now
        self._handle_all(self._link.receive(data, now))
        if self._link.heard is Heard.FRAMES:
            self.passive = False

    def advance(self, now: float) -> bytes:
        """Run the timers that are due, and give the bytes to send."""
        self._now = now
        self._handle_all(self._link.tick(now))
        if self.ending is None and self._timeout is not None and now >= self._timeout:
            if self.connected:
                self.leave(endings.IDLE, Parting.IDLE, now)
            else:
                self.drop(endings.no_opponent(self._link.heard, self.clue))
        if self.over or self.passive:
            return b""
        if self._farewell:
            self._farewell.advance(now)
        data = self._link.transmit(now)
        if self._farewell and self._farewell.done(now):
            self.drop(endings.HANGUP)
        return data

    # Ending

    def leave(self, ending: Ending, parting: Parting, now: float, by: float | None = None) -> None:
        """End in good order, giving up at the time `by` if that comes first."""
        if not self.greeted:
            self.drop(ending)
        elif by is not None:
            self._close(ending, parting, now).hurry(by)
        else:
            self._close(ending, parting, now)

    def drop(self, ending: Ending) -> None:
        """End now. If the call was already ending, the first cause stands."""
        if self.over:
            return
        self.over = self._deaf = True
        self.ending = self.ending or ending
        if self.parties:
            self.mid_game = self._referee.mid_game
            self._starts.end()
            self._referee.end()

    def _close(self, ending: Ending, parting: Parting, now: float) -> Farewell:
        if self._farewell is None:
            self.ending = self.ending or ending
            self._farewell = Farewell(self._link, parting, self.baud, now)
            self._table.suspend()
        return self._farewell

    def _abort(self, ending: Ending, parting: Parting) -> None:
        self._deaf = True
        self._close(ending, parting, self._now).cut(parting)

    def _reject(self, ending: Ending, parting: Parting) -> None:
        self._phase = Phase.GOODBYE
        self._close(ending, parting, self._now)

    # Home

    def command(self, ticket: int, command: InCall, now: float) -> None:
        """Carry out a command in a connected call; raises ApiError."""
        self._now = now
        match command:
            case methods.SendChat():
                if text := clean_chat(command.text):
                    self._type(text, schema.ChatText("home", text))
                self._out.append(Reply(ticket, schema.Empty()))
            case methods.ClearChat():
                self._type(messages.CLEAR, schema.ChatCleared("home"))
                self._out.append(Reply(ticket, schema.Empty()))
            case methods.StartGame():
                self._starts.propose(ticket, command)
            case methods.MakeMove():
                self._out.append(Reply(ticket, self._referee.move(command)))
            case methods.Resign():
                self._referee.resign(ticket, command)
        self._stay_awake()

    def tell(self, message: messages.AboutGame) -> None:
        """Pass on what home did at the table. If it is too early, settling will."""
        match = self._table.match
        settling = self._phase in (Phase.REPEATS, Phase.ACCEPT, Phase.PLAY)
        if settling and match and match.id == message.game.hex():
            self._send(message)

    def _type(self, text: str, event: schema.AnyEvent) -> None:
        try:
            self._link.write(text.encode())
        except LinkFull as error:
            raise ApiError("too_large", f"nothing was queued: {error}") from error
        self._out.append(event)

    def _send(self, message: messages.Message) -> int:
        try:
            return self._link.send(messages.encode(message))
        except LinkFull:
            why = "the other end is not taking what is sent to it"
            self._abort(Ending("protocol_error", why), Parting.PROTOCOL_ERROR)
            return 0

    def _stay_awake(self) -> None:
        if self.connected:
            idle = self._settings.idle_timeout
            self._timeout = None if idle is None else self._now + idle

    # Away

    def _handle_all(self, happened: list[events.LinkEvent]) -> None:
        for event in happened:
            if self._deaf:
                return
            try:
                self._handle(event)
            except NotAuthorized as error:
                self._reject(Ending("not_authorized", str(error)), Parting.NOT_AUTHORIZED)
            except StorageFailed as error:  # so the message must not be acknowledged
                self._abort(Ending(error.name, error.message), Parting.STORAGE_FAILED)
            except BadMessage as error:
                why = f"the other end broke the protocol: it sent {error}"
                self._abort(Ending("protocol_error", why), Parting.PROTOCOL_ERROR)

    def _handle(self, event: events.LinkEvent) -> None:
        match event:
            case events.Message(data):
                self._read(messages.decode(data))
            case events.Stream(data):
                self._read_chat(data)
            case events.Delivered(count) if self.parties:
                self._referee.delivered(count)
            case events.Established(peer_nonce):
                self._peer_nonce, self._phase = peer_nonce, Phase.GREETING
                self._timeout = self._now + GREETING_TIMEOUT_S
                self.clue = None
                self._send(own_greeting(self._settings))
            case events.Echoed():
                self._suspect(endings.ECHO)
            case events.Incompatible(version):
                self._suspect(f"the other end speaks protocol version {version}: upgrade teled")
            case events.Restarted():
                self.drop(endings.RESTARTED)
            case events.Silent():
                self.drop(endings.SILENCE)
            case events.Aborted(reason):
                self.drop(endings.PARTINGS[Parting(reason)])
            case events.Violation(why):
                raise BadMessage(f"a bad frame ({why})")

    def _suspect(self, clue: str) -> None:
        if not self.greeted:
            self.clue = clue

    def _read_chat(self, data: bytes) -> None:
        if self._phase is Phase.PLAY:
            self._out.extend(self._chat.read(data))
            self._stay_awake()
        elif self._phase is not Phase.GOODBYE:
            raise BadMessage("chat before the greeting was over")

    def _read(self, message: messages.Message) -> None:
        match self._phase, message:
            case _, messages.Goodbye(parting):
                ending = endings.PARTINGS[Parting(parting)]
                self._close(ending, Parting.HANGUP, self._now).answered(self._now)
            case Phase.GOODBYE, _:
                pass
            case Phase.GREETING, Greeting() as theirs:
                own = own_greeting(self._settings)
                self._handshake = Handshake(
                    self._perform, own, self._nonce, theirs, self._peer_nonce
                )
                self._phase = Phase.PROOF
                self._send(self._handshake.proof())
            case Phase.PROOF, messages.Proof() as proof:
                self._admit(self._handshake.verify(proof))
            case Phase.STANDING, messages.Standing() as standing:
                self._phase = Phase.REPEATS
                self._referee.compare(standing)
            case Phase.REPEATS, messages.Settled():
                self._phase = Phase.ACCEPT
            case Phase.PLAY, messages.Start() as start:
                self._starts.proposed(start)
            case Phase.PLAY, (messages.Agree() | messages.Refuse()) as answer:
                self._starts.answered(answer)
            case ((Phase.REPEATS | Phase.ACCEPT | Phase.PLAY), _) if isinstance(
                message, messages.Move | messages.AboutGame
            ):
                self._referee.receive(message)
            case _:
                raise BadMessage(f"{type(message).__name__} out of place")
        if self._phase is Phase.ACCEPT and self._referee.settle():
            self._connect()
        self._stay_awake()

    def _admit(self, parties: Parties) -> None:
        if self._expected_peer not in (None, parties.peer.id):
            self._reject(endings.WRONG_PEER, Parting.WRONG_PEER)
            return
        self._phase = Phase.STANDING
        self._referee = Referee(parties.peer, self._table, self._perform, self._out, self._send)
        self._starts = Starts(parties, self._table, self._perform, self._out, self._send)
        self.parties = parties

    def _connect(self) -> None:
        assert self.parties
        self._phase = Phase.PLAY
        if self.ending is None:
            self.connected = True
            peer = self.parties.peer
            self._out.append(Log("info", f"connected to {peer.name!r} ({peer.id})"))
            self._on_connect()
            self._table.resume()
