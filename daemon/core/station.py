"""A whole station, as a function from inputs to outputs."""

from msgspec import Struct

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.effects import Perform
from teled.daemon.core.session.chat import clean_chat
from teled.daemon.line.call import Call, IdleCall
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.io import Evict, Input, Output, Refusal, Reply, Request, Stop, Tick
from teled.daemon.line.session import Context
from teled.daemon.line.settings import Settings
from teled.daemon.table import facts
from teled.daemon.table.current import CurrentGame, IdleGame
from teled.daemon.table.state import GameState
from teled.wire.messages import CLEAR


class IdleState(Struct, frozen=True):
    """All of a station's state between calls. A station made from it carries on identically."""

    call: IdleCall = IdleCall()
    game: IdleGame = IdleGame()


class Station:
    """Does no I/O, reads no clock and draws no randomness. Its shell does all that for it."""

    def __init__(self, settings: Settings, perform: Perform, idle: IdleState) -> None:
        self._out: list[Output] = []
        self.game = CurrentGame(perform, self._out, idle.game)
        self._call = Call(Context(settings, self.game, perform, self._out), idle.call)

    def feed(self, item: Input, now: float) -> list[Output]:
        """Take one input. `now` is in seconds, and never goes back."""
        if fact := self.game.check_clock(now):
            self._tell(self.game.shown(), fact, now)
        while held := self._call.take_held():
            self._request(held, now)
        match item:
            case Tick():
                pass
            case Stop():
                self._call.stop(now)
            case Evict(why):
                self._call.evict(why, now)
            case Request():
                self._request(item, now)
            case _:
                self._call.feed(item, now)
        self._call.advance(now)
        outputs = self._out.copy()
        self._out.clear()
        return outputs

    @property
    def deadline(self) -> float | None:
        """When to feed a Tick, if nothing else comes first."""
        times = (self._call.deadline, self.game.deadline)
        return earliest(times)

    @property
    def engaged(self) -> bool:
        """A listener must tell another caller that it is busy, rather than make way."""
        return self._call.engaged

    @property
    def in_call(self) -> bool:
        """Between a CallBegan and its CallEnded."""
        return self._call.state.in_call

    @property
    def state(self) -> str:
        return self._call.state.public_name

    def status(self) -> schema.Status:
        return self._call.status()

    def idle_state(self) -> IdleState | None:
        """The station's state, if it is between calls with nothing half done."""
        call = self._call.idle_state()
        return None if call is None else IdleState(call, self.game.idle_state())

    def _request(self, request: Request, now: float) -> None:
        try:
            self._obey(request.ticket, request.command, now)
        except ApiError as error:
            self._out.append(Refusal(request.ticket, error.name, error.message))

    def _obey(self, ticket: int, command: methods.Command, now: float) -> None:
        """The one place where a command is dispatched."""
        call, game = self._call, self.game
        match command:
            case methods.Dial() | methods.Answer() | methods.ModemCommand():
                call.use_line(ticket, command, now)
            case methods.HangUp():
                call.hang_up(ticket, now)
            case methods.SendChat():
                session = call.connected_session()
                if text := clean_chat(command.text):
                    session.chat(text, now)
                    self._out.append(schema.ChatText("home", text))
                self._out.append(Reply(ticket, schema.Empty()))
            case methods.ClearChat():
                call.connected_session().chat(CLEAR, now)
                self._out += [schema.ChatCleared("home"), Reply(ticket, schema.Empty())]
            case methods.StartGame():
                call.connected_session().start(ticket, command, now)
            case methods.Abandon():
                state = game.abandon(command.id)
                call.forget(state.opening.peer.id, now)
                self._out.append(Reply(ticket, game.describe(state)))
                self._tell(state, facts.Abandoned(), now)
            case methods.ResetGame():
                state = game.clear()
                self._out.append(Reply(ticket, None))
                self._tell(state, facts.Cleared(), now)
            case methods.MakeOffer() if not call.connected_session().takes_offers:
                why = "the opponent's teled has no offers or take-backs: it needs an upgrade"
                raise ApiError("unsupported", why)
            case _:
                call.connected_session()
                fact = game.act("home", command, ticket)
                self._tell(game.shown(), fact, now)

    def _tell(self, state: GameState, fact: facts.Fact, now: float) -> None:
        if self._call.session:
            self._call.session.tell(state, fact, now)
