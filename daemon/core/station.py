"""A whole station, as a function from inputs to outputs."""

from msgspec import Struct

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.call.cable import Cable
from teled.daemon.core.call.line import IdleCall
from teled.daemon.core.call.phone import Phone
from teled.daemon.core.effects import Perform
from teled.daemon.core.game.current import CurrentGame, IdleGame
from teled.daemon.core.io import Input, Output, Refusal, Reply, Request, Stop, Tick
from teled.daemon.core.settings import Settings
from teled.wire import messages


class IdleState(Struct, frozen=True):
    """All of a station's state between calls. One made from it carries on identically."""

    line: IdleCall = IdleCall()
    table: IdleGame = IdleGame()


class Station:
    """Does no I/O, reads no clock and draws no randomness: it is told, or it asks."""

    def __init__(self, settings: Settings, perform: Perform, rest: IdleState) -> None:
        self._out: list[Output] = []
        self.game = CurrentGame(perform, self._out, rest.table)
        kind = Cable if settings.direct else Phone
        self._line = kind(settings, self.game, perform, self._out, rest.line)

    def feed(self, item: Input, now: float) -> list[Output]:
        """Take one input. `now` is in seconds, and never goes back."""
        match item:
            case Tick():
                pass
            case Stop():
                self._line.stop(now)
            case Request(ticket, command):
                try:
                    self._obey(ticket, command, now)
                except ApiError as error:
                    self._out.append(Refusal(ticket, error.name, error.message))
            case _:
                self._line.feed(item, now)
        self._line.advance(now)
        outputs = self._out.copy()
        self._out.clear()
        return outputs

    @property
    def deadline(self) -> float | None:
        """When to feed a Tick, if nothing else comes first."""
        return self._line.deadline

    @property
    def in_call(self) -> bool:
        """Between a CallBegan and its CallEnded."""
        return self._line.in_call

    @property
    def state(self) -> str:
        return self._line.state

    def status(self) -> schema.Status:
        return self._line.status()

    def rest(self) -> IdleState | None:
        """The station's state, if it is between calls with nothing half done."""
        line = self._line.rest()
        return None if line is None else IdleState(line, self.game.rest())

    def _obey(self, ticket: int, command: methods.Command, now: float) -> None:
        line, session = self._line, self._line.session
        match command:
            case methods.Dial() | methods.Answer():
                line.connect(ticket, command, now)
            case methods.HangUp():
                line.hang_up(ticket, now)
            case methods.ModemCommand():
                line.command(ticket, command.command, now)
            case methods.Abandon():
                match = self.game.abandon(command.id)
                line.forget(match.opening.peer.id)
                self._out.append(Reply(ticket, self.game.describe(match)))
                if session:
                    session.tell(messages.Abandon(bytes.fromhex(match.id)))
            case methods.ResetGame():
                match = self.game.reset()
                self._out.append(Reply(ticket, None))
                if session:
                    session.tell(messages.Reset(bytes.fromhex(match.id)))
            case _ if session and line.state == "connected":
                session.command(ticket, command, now)
            case _:
                raise ApiError("not_connected", f"there is no call: the state is {line.state}")
