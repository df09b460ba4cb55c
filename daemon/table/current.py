"""The game on the board, in a call or between calls. A fact is saved before it takes effect."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Side
from teled.daemon.core import effects
from teled.daemon.table import actions, facts
from teled.daemon.table.actions import Action, as_api_errors
from teled.daemon.table.clock import TurnTimer
from teled.daemon.table.facts import AnyFact, Fact, Journal, Opening
from teled.daemon.table.state import EventKind, GameState, begin, load, step
from teled.daemon.line.io import Log, Output, Refusal, Reply
from teled.games import guard

SAVE_RETRY_S = 5.0  # when a loss on time could not be saved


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
        self._declining: list[int] = []  # tickets of declines that away has yet to receive
        self._timer = TurnTimer()
        self._retry_at = 0.0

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

    def view(self, now: float | None = None) -> schema.Game | None:
        """The game on the board. Its clock is as at `now`, or else as at the last input."""
        self._timer.now = max(self._timer.now, now or 0)
        return self.describe(state) if (state := self.on_board) else None

    def describe(self, state: GameState) -> schema.Game:
        live = self._live and self._is_current(state)
        game = state.view(live=live)
        return replace(game, clock=self._timer.view(state)) if live and game.clock else game

    def awaits_home(self, after: str | None) -> bool:
        """Home can move, or a game other than `after` has a result."""
        if (state := self.on_board) is None:
            return False
        if state.result:
            return state.id != after
        held_up = state.dispute or state.resigning or state.consenting
        return self._live and not held_up and state.turn == "home"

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
            fact = actions.move_fact(state, text, self._left_ms(state, state.side(state.ply)))
            return step(state, fact)[0].view(live=self._live)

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

    def load_for_peer(self, peer: str) -> Journal | None:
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
            self._out.append(
                Log(
                    "warning",
                    f"game {self.state.id} cannot be read for now: {self.state.unreadable}",
                )
            )
        return proposal

    def resume(self) -> None:
        """Both ends agree on where the game stands, so play may go on."""
        self._live = True
        if self.state:
            self._new_turn(step(self.state, facts.Resumed())[0])
        if (game := self.view()) and game != self._before_call:  # a finished game may be no news
            self._out.append(schema.GameResumed(game))

    def suspend(self) -> Fact | None:
        """The call is ending, so play stops. Gives the fact if that stopped a clock."""
        state, stopped = self.on_board, None
        if self._live and state and state.clock_runs and self._is_timed_here(state):
            with suppress(StorageFailed):  # then this turn's time is given back
                self.record(fact := facts.ClockStopped(self._left_ms(state, state.side(state.ply))))
                stopped = fact
        self._timer.reset()
        was_live, self._live = self._live, False
        if was_live and (game := self.view()) and game.suspended:
            self._out.append(schema.GameSuspended(game))
        return stopped

    def end_call(self) -> None:
        """The call is over. If it left the board empty, show the game that it displaced."""
        if self._waiting is not None:
            message = "the call ended before the opponent confirmed it: the next call will show"
            if self.state and self.state.resigning:
                message = "the call ended: the resignation is saved, and the next call delivers it"
            self._out.append(Refusal(self._waiting, "not_connected", message))
            self._waiting = None
        self.suspend()
        self.note_all_delivered()
        displaced, self._displaced = self._displaced, None
        if displaced and self.on_board is None:
            self.state = displaced
            self._out.append(schema.GameSuspended(self.describe(displaced)))

    def note_all_delivered(self) -> None:
        """Away has received every fact that home has told it, so its turn may be timed."""
        if (state := self.state) is None:
            return
        if self._live:
            self._timer.start()
        self._out += [Reply(ticket, self.describe(state)) for ticket in self._declining]
        self._declining.clear()

    # The clock

    @property
    def deadline(self) -> float | None:
        """When to call `check_clock`."""
        due = self._timer.deadline(self.state) if self._live and self.state else None
        return None if due is None else max(due, self._retry_at)

    def check_clock(self, now: float) -> Fact | None:
        """Take the time, before every input. Gives the fact if a side has lost on time."""
        self._timer.now = now
        if (due := self.deadline) is None or now < due:
            return None
        fact = actions.time_out(self.shown())
        try:
            self.record(fact)
        except StorageFailed as error:
            self._retry_at = now + SAVE_RETRY_S
            self._out.append(Log("warning", error.message))
            return None
        return fact

    def _left_ms(self, state: GameState, side: Side) -> int:
        return self._timer.left_ms(state, side) if state.opening.clock else 0

    def _is_timed_here(self, state: GameState) -> bool:
        """Whether this station's measure of the present turn is the one that counts."""
        return state.turn == "home" or state.opening.peer.guest

    def _new_turn(self, state: GameState) -> None:
        self.state = state
        self._timer.reset()
        if self._live and state.turn == "home":
            self._timer.start()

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
        self._new_turn(agreed)
        self._announce(agreed, events)
        self._out.append(Log("info", f"game {state.id} of {state.opening.game} began"))
        return self.describe(agreed)

    # Playing

    def act(self, side: Side, action: Action, ticket: int | None = None) -> Fact:
        """Record what a player does. A ticket is answered once both ends agree on the outcome."""
        state = self.shown()
        fact = actions.fact_for(state, side, action, left_ms := self._left_ms(state, side))
        if isinstance(fact, facts.Moved) and state.opening.clock and not left_ms:
            raise ApiError("no_game", "the time has run out")
        with as_api_errors():
            state = self.record(fact)
        if ticket is not None and (state.resigning or state.consenting):
            self._waiting = ticket
        elif ticket is not None and isinstance(fact, facts.Declined):
            self._declining.append(ticket)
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
            if isinstance(fact, facts.Moved | facts.TakenBack):
                self._new_turn(after)
            if after.consenting and after.turn == "home":
                self._timer.pause()  # home cannot move, and the outcome will end this turn
            self._announce(after, [] if after.unreadable else events)
        if isinstance(fact, facts.Disputed):
            self._out.append(Log("warning", f"game {after.id} is disputed: {fact.reason}"))
        if (result := after.result) and result != before.result:
            winner = result.winner or "nobody"
            self._out.append(Log("info", f"game {after.id}: {winner} won ({result.reason})"))
        if current:
            self._answer_waiting(before, after, fact)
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

    def _answer_waiting(self, before: GameState, after: GameState, fact: AnyFact) -> None:
        undecided = (after.resigning or after.consenting) and not (after.result or after.dispute)
        if self._waiting is None or undecided:
            return
        ticket, self._waiting = self._waiting, None
        if after.dispute and not after.result:
            self._out.append(Refusal(ticket, "wrong_state", f"disputed: {after.dispute}"))
        elif before.resigning or isinstance(fact, facts.Drawn | facts.TakenBack):
            self._out.append(Reply(ticket, self.describe(after)))
        else:
            self._out.append(Refusal(ticket, "no_offer", "the offer lapsed before it was accepted"))
