"""The game on the board, in a call or between calls. A fact is saved before it takes effect."""

from msgspec import Struct
from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Side
from teled.daemon.core import effects
from teled.daemon.core.game import actions, facts
from teled.daemon.core.game.actions import Action, as_api_errors
from teled.daemon.core.game.facts import AnyFact, Fact, Journal, Opening
from teled.daemon.core.game.state import EventKind, GameState, begin, load, step
from teled.daemon.core.io import Log, Output, Refusal, Reply
from teled.games import guard


class StorageFailed(ApiError):
    """The disk failed, so what needed it has not happened."""

    def __init__(self, message: str) -> None:
        super().__init__("storage_failed", message)


class IdleGame(Struct, frozen=True):
    """What the board holds between calls."""

    journal: Journal | None = None
    dispute: str | None = None


class CurrentGame:
    """Holds one game, saves each fact about it and tells clients. Every kind of session uses it."""

    def __init__(self, perform: effects.Perform, out: list[Output], idle: IdleGame) -> None:
        self._perform = perform
        self._out = out
        # The last game with the present or the last peer. It may be cleared or unreadable.
        self.state = replace(load(idle.journal), dispute=idle.dispute) if idle.journal else None
        self._live = False  # its peer is on the line
        self._before_call: schema.Game | None = None  # what was on the board when this call began
        self._displaced: GameState | None = None  # another peer's suspended game, during this call
        self._waiting: int | None = None  # the ticket of a command that needs away's answer

    def idle_state(self) -> IdleGame:
        return IdleGame(self.state.journal, self.state.dispute) if self.state else IdleGame()

    # Looking

    @property
    def on_board(self) -> GameState | None:
        state = self.state
        return None if state is None or state.cleared or state.unreadable else state

    def shown(self) -> GameState:
        """The game on the board; raises no_game."""
        if (state := self.on_board) is None:
            raise ApiError("no_game", "there is no game on the board")
        return state

    def view(self) -> schema.Game | None:
        return self.describe(state) if (state := self.on_board) else None

    def describe(self, state: GameState) -> schema.Game:
        return state.view(live=self._live and self._is_current(state))

    def awaits_home(self, after: str | None) -> bool:
        """Home can move, or a game other than `after` has a result."""
        if (state := self.on_board) is None:
            return False
        if state.result:
            return state.id != after
        return self._live and not (state.dispute or state.resigning) and state.turn == "home"

    def legal_moves(self) -> list[str]:
        state = self.shown()
        with as_api_errors():
            return [] if state.result else list(map(state.rules.format, state.board.legal_moves()))

    def diagram(self) -> str:
        with as_api_errors():
            return self.shown().board.diagram()

    def preview(self, text: str) -> schema.Game:
        actions.require_unfinished(state := self.shown())
        with as_api_errors():
            return self.describe(step(state, actions.move_fact(state, text))[0])

    def find(self, game_id: str) -> GameState:
        for state in (self.state, self._displaced):
            if state and state.id == game_id:
                return state
        if journal := self._perform(effects.LoadGame(game_id)):
            return load(journal)
        raise ApiError("no_game", f"no saved game has the id {game_id[:40]!r}")

    def _is_current(self, state: GameState) -> bool:
        return self.state is not None and self.state.id == state.id

    # The course of a call

    def meet(self, peer: str) -> Journal | None:
        """Bring out the last game with a peer. Gives a later proposal that it never answered."""
        latest = self._perform(effects.LoadLatest(peer))
        if isinstance(latest, str):  # if home claimed to have no game, the peer would abandon it
            raise StorageFailed(f"the saved games could not be read: {latest}")
        last, proposal = latest
        previous, before = self.state, self.view()
        self.state, self._before_call = load(last) if last else None, before
        if before and not (self.on_board and self.on_board.id == before.id):
            self._displaced = previous if before.suspended else None
            self._out.append(schema.GameReset())
        if self.state and self.state.unreadable:
            self._out.append(Log("warning", f"game {self.state.id}: {self.state.unreadable}"))
        return proposal

    def resume(self) -> None:
        """Both ends agree on where the game stands, so play may go on."""
        self._live = True
        if (game := self.view()) and game != self._before_call:  # a finished game may be no news
            self._out.append(schema.GameResumed(game))

    def suspend(self) -> None:
        """The call is ending, so play stops."""
        was_live, self._live = self._live, False
        if was_live and (game := self.view()) and game.suspended:
            self._out.append(schema.GameSuspended(game))

    def part(self) -> None:
        """The call is over. If it left the board empty, show the game that it displaced."""
        if self._waiting is not None:
            message = "the call ended: the resignation is saved, and the next call will deliver it"
            self._out.append(Refusal(self._waiting, "not_connected", message))
            self._waiting = None
        self.suspend()
        displaced, self._displaced = self._displaced, None
        if displaced and self.on_board is None:
            self.state = displaced
            self._out.append(schema.GameSuspended(self.describe(displaced)))

    # Starting a game

    def prepare(self, opening: Opening) -> GameState:
        """A new game that is not yet saved, with its options and position written out in full."""
        if self.on_board and self.on_board.result is None:
            raise ApiError("game_in_progress", "a game is in progress: finish it or resign")
        guard.load(opening.game, opening.rules)  # this fails only in a replay that lacks the game
        with as_api_errors():
            state = begin(opening)
            options, position = dict(state.board.options), state.board.position()
        started = self._perform(effects.Date())
        name = state.rules.name
        whole = replace(opening, game=name, options=options, position=position, started=started)
        return replace(state, opening=whole)

    def propose(self, state: GameState) -> None:
        """Save a prepared game to which away has yet to agree."""
        self._save(effects.Create(state.journal))

    def start(self, state: GameState, *, proposed: bool) -> schema.Game:
        """Put a prepared game on the board. `proposed` says that its journal exists."""
        agreed, events = step(state, fact := facts.Agreed())
        self._save(effects.Append(state.id, fact) if proposed else effects.Create(agreed.journal))
        self.state = agreed
        self._announce(agreed, events)
        self._out.append(Log("info", f"game {state.id} of {state.opening.game} began"))
        return self.describe(agreed)

    # Playing

    def act(self, side: Side, action: Action, ticket: int | None = None) -> Fact:
        """Record what a player does. A ticket is answered once both ends agree on the outcome."""
        fact = actions.fact_for(self.shown(), side, action)
        with as_api_errors():
            state = self.record(fact)
        if ticket is not None and state.resigning:
            self._waiting = ticket
        elif ticket is not None:
            self._out.append(Reply(ticket, self.describe(state)))
        return fact

    def clear(self) -> GameState:
        if self.shown().result is None:
            raise ApiError("game_in_progress", "the game is not over: finish it or resign")
        return self.record(facts.Cleared())

    def abandon(self, game_id: str) -> GameState:
        state = self.find(game_id)
        if state.result:
            raise ApiError("wrong_state", "that game is already over")
        if not self.describe(state).suspended:
            raise ApiError("game_in_progress", "that game is being played: resign it instead")
        state = self.record(facts.Abandoned(), state)
        if self._displaced and self._displaced.id == game_id:
            self._displaced = None
        return state

    def record(self, fact: AnyFact, state: GameState | None = None) -> GameState:
        """Save a fact about a game, by default the current one, and announce what it changed."""
        before = state or self.state
        assert before
        after, events = step(before, fact)
        if isinstance(fact, Fact):
            self._save(effects.Append(before.id, fact))
        if current := self._is_current(before):
            self.state = after
            self._announce(after, [] if after.unreadable else events)
        if isinstance(fact, facts.Disputed):
            self._out.append(Log("warning", f"game {after.id} is disputed: {fact.reason}"))
        if (result := after.result) and result != before.result:
            winner = result.winner or "nobody"
            self._out.append(Log("info", f"game {after.id}: {winner} won ({result.reason})"))
        if current:
            self._answer_waiting(after)
        return after

    def _save(self, change: effects.Create | effects.Append) -> None:
        if why := self._perform(change):
            raise StorageFailed(f"the game could not be saved: {why}")

    def _announce(self, state: GameState, events: list[EventKind]) -> None:
        for kind in events:
            if kind is schema.GameReset:
                self._out.append(schema.GameReset())
            elif kind is schema.GameDisputed:
                self._out.append(schema.GameDisputed(self.describe(state), state.dispute or ""))
            else:
                self._out.append(kind(self.describe(state)))  # type: ignore[call-arg, arg-type]

    def _answer_waiting(self, state: GameState) -> None:
        if self._waiting is None or not (state.result or state.dispute):
            return
        ticket, self._waiting = self._waiting, None
        if state.result:
            self._out.append(Reply(ticket, self.describe(state)))
        else:
            self._out.append(Refusal(ticket, "wrong_state", f"disputed: {state.dispute}"))
