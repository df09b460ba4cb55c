"""Checks a call's games: each event needs a cause, and each cause its events.

A cause is a client's command or a message from the peer. The station's own rules turn it into
facts, and `step` turns those into events. A cause waits until the next recorded event, because a
station that is hanging up or cannot save may rightly ignore it.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, TypeAlias

from msgspec import convert
from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Side
from teled.daemon.core.session import reader, translate
from teled.daemon.replay.recording.encoder import saved_journal
from teled.daemon.replay.recording.format import (
    RecordedCommand,
    RecordedEvent,
    RecordedRefusal,
    Saved,
)
from teled.daemon.replay.recording.reader import RecordedLine, RecordingError
from teled.daemon.replay.verify.boards import compare_game
from teled.daemon.replay.verify.findings import Mismatch, Tally, show
from teled.daemon.replay.verify.sent import SentCheck
from teled.daemon.table import actions, facts
from teled.daemon.table.state import GameState, begin, load, load_without_rules, step
from teled.games import guard
from teled.games.protocol import GameError, UnknownGame
from teled.wire import messages

STARTED, MOVED, ENDED, DISPUTED = "game.started", "game.moved", "game.ended", "game.disputed"

# The events that need a cause.
_CAUSED = (STARTED, MOVED, DISPUTED, ENDED, "game.offered", "game.declined", "game.taken_back")
_NOBODY = schema.Peer("", "")  # a replay compares no names


@dataclass(frozen=True, slots=True)
class Proposal:
    """A start, with the id that its place in the call gives it."""

    id: str
    start: messages.Start
    sender: Side


@dataclass(frozen=True, slots=True)
class GuestCommand:
    """What a guest did."""

    command: RecordedCommand


Cause: TypeAlias = RecordedCommand | GuestCommand | messages.Message | Proposal


class GameCheck:
    """Raises Mismatch, or GameError or ApiError where the rules refuse what the station took."""

    def __init__(self, sent: SentCheck, tally: Tally) -> None:
        self.state: GameState | None = None
        self.proposal: Proposal | None = None  # home's latest
        self.rules: dict[str, int] = {}  # by home's greeting, for a recording that gives no others
        self._sent = sent
        self._tally = tally
        self._reader = reader.MessageReader()
        self._causes: deque[Cause] = deque()
        self._due: deque[tuple[str, GameState, Cause]] = deque()  # events, with their causes
        self._starting: int | None = None  # the ticket of a start that awaits its answer
        self._shown: dict[str, Any] = {}  # the game as clients last saw it
        self._unanswered: GameState | None = None  # a proposal from an earlier call
        self._claim: tuple[int, int] | None = None  # the peer's latest check, and its mask
        self._with_guest = False

    def load(self, saved: Saved) -> None:
        journal = saved_journal(saved, self.rules.get(saved.game, 1))
        if saved.proposal:
            self._unanswered = load(journal)
        else:
            self.state = self._sent.saved = load(journal)

    def stood(self, standing: messages.Standing) -> None:
        """Home has said where its game stands, and so whether it could read it."""
        saved = self._sent.saved
        if saved and standing.check == translate.NO_CHECK:
            self.state = self._sent.saved = load_without_rules(saved.journal, "not installed")
        elif saved and saved.unreadable:
            _require_rules(saved.opening)
            raise GameError(saved.unreadable)

    def meet_guest(self) -> None:
        """The call has connected to a guest, with whom there is nothing to settle."""
        self._with_guest = True
        self._resume()
        if self.state and self.state.resigning:  # the station accepts it for the guest
            self.add(messages.Accept(bytes.fromhex(self.state.id)))

    def _resume(self) -> None:
        if self.state:
            self.state = step(self.state, facts.Resumed())[0]

    def add(self, cause: Cause) -> None:
        self._causes.append(cause)

    def refused_later(self, refusal: RecordedRefusal) -> None:
        """A command of an earlier step came to nothing."""
        if refusal.ticket == self._starting:
            self._starting = None

    def refused(self, refusal: RecordedRefusal) -> None:
        """This step's command came to nothing. If the rules were blamed, they must agree."""
        command = self._causes.pop() if self._causes else None
        blamed = refusal.name in ("illegal_move", "not_your_turn")
        if not (blamed and self.state and isinstance(command, RecordedCommand)):
            return
        try:
            step(self.state, actions.fact_for(self.state, "home", methods.MakeMove(command.move)))
        except (ApiError, GameError):
            return
        raise Mismatch(f"{refusal.name}: {refusal.message}", f"{show(command.move)} is legal")

    def event(self, event: RecordedEvent) -> None:
        if event.game is None:
            return
        self._show(event.game)
        # Between calls, the board may hold a game with somebody else.
        if event.type in (ENDED, "game.suspended") and not self._showing_own:
            return
        if event.type == "game.resumed":
            self._resume()
        state = self._explain(event.type) if event.type in _CAUSED else self.state
        if state is None:
            raise Mismatch(event.type, "no game is on the board")
        compare_game(state, self._shown, event.game)
        # This comes after the boards, which tell a user more than two hashes do.
        claim, self._claim = self._claim, None
        if claim and claim[0] != (own := state.check() & claim[1]):
            raise Mismatch(f"the position's check {claim[0]:#x}, as on the line", f"{own:#x}")
        self._tally.games += event.type in (STARTED, "game.resumed")
        self._tally.moves += event.type == MOVED

    def replied(self, game: dict[str, Any]) -> None:
        repeats_an_event = game == {"ply": self._shown.get("ply")}
        self._show(game)
        if self.state and self._showing_own and not repeats_an_event:
            compare_game(self.state, self._shown, game)

    def end_step(self, line: RecordedLine, *, ending: bool) -> None:
        """A station that is `ending` its call may have stopped listening."""
        before = self.state
        self._advance(None)
        if self._due and not ending:
            raise Mismatch("no event", self._describe_due(), line)
        if self._due:
            self.state = before
            self._due.clear()
            self._causes.clear()

    @property
    def _showing_own(self) -> bool:
        return self.state is not None and self._shown.get("id") == self.state.id

    def _show(self, game: dict[str, Any]) -> None:
        if "id" in game:
            self._shown.clear()
        self._shown.update(game)

    def _explain(self, event: str) -> GameState:
        if event == ENDED and self.state and not self._due:
            self._time_out(self.state)
        self._advance(event)
        if not self._due:
            raise Mismatch(event, "no command or message that would cause it")
        if self._due[0][0] != event:
            raise Mismatch(event, self._describe_due())
        return self._due.popleft()[1]

    def _describe_due(self) -> str:
        event, _, cause = self._due[0]
        if isinstance(cause, RecordedCommand):
            return f"{event}, from the command {cause.do}"
        return f"{event}, from the opponent's {type(cause).__name__}"

    def _advance(self, coming: str | None) -> None:
        """Apply causes until one needs an event. `coming` is the recording's next, if known."""
        while self._causes and not self._due:
            cause = self._causes.popleft()
            if started := self._started(cause, coming):
                self.state = started
                self._apply(facts.Agreed(), cause)
            elif isinstance(cause, RecordedCommand):
                self._obey(cause, "home")
            elif isinstance(cause, GuestCommand):
                self._obey(cause.command, "away")
            elif self.state and not isinstance(cause, Proposal):
                self._read(self.state, cause, coming)

    def _started(self, cause: Cause, coming: str | None) -> GameState | None:
        match cause:
            case Proposal(game_id) if coming == STARTED and self._shown.get("id") == game_id:
                self._sent.owe(messages.Agree(bytes.fromhex(game_id)))
                return self._begin(cause)
            case messages.Agree(game) if self.proposal and self.proposal.id == game.hex():
                proposal, self.proposal = self.proposal, None
                return None if self._starting is None else self._begin(proposal)
            case messages.Standing(game) if self._unanswered and self._unanswered.id == game.hex():
                state, self._unanswered = self._unanswered, None
                self._causes.appendleft(cause)  # the standing may also say that home is behind
                return state
        return None

    def _begin(self, proposal: Proposal) -> GameState:
        start = proposal.start
        rules = convert(self._shown.get("rules_version", self.rules.get(start.name, 1)), int)
        opening = translate.proposed_opening(
            start, proposal.sender, proposal.id, rules, _NOBODY, ""
        )
        self._claim = start.check, ~0
        return _begin(opening)

    def _obey(self, command: RecordedCommand, side: Side) -> None:
        cause = command if side == "home" else GuestCommand(command)
        if command.do == "game.start" and self._with_guest:
            self.state = self._begin_with_guest(command)
            self._apply(facts.Agreed(), cause)
        elif command.do == "game.start":
            self._starting = command.ticket
            self._sent.starts.append(command)
        elif self.state and (fact := self._fact_for(self.state, command, side)):
            state = self._apply(fact, cause)
            if not self._with_guest:
                self._sent.owe_fact(state, fact)
            elif answer := actions.guest_answer(state, fact):
                self._apply(answer, cause)

    def _begin_with_guest(self, command: RecordedCommand) -> GameState:
        """The command's `first` is as home sees it, whichever side gave the command."""
        start = methods.StartGame(
            "", command.first, command.position, command.options, command.clock
        )
        rules = command.game.strip().lower(), convert(self._shown.get("rules_version", 1), int)
        game_id = convert(self._shown.get("id"), str)
        return _begin(actions.requested_opening(start, game_id, rules, _NOBODY, ""))

    def _fact_for(
        self, state: GameState, command: RecordedCommand, side: Side
    ) -> facts.Fact | None:
        if action := _action(command):
            fact = actions.fact_for(state, side, action)
            if isinstance(fact, facts.Moved) and state.opening.clock:  # its event gives its time
                clock = convert(self._shown.get("clock"), schema.Clock)
                fact = facts.Moved(fact.move, round(min(getattr(clock, side), 1e9) * 1000))
                reader.check_time(state, fact)
            return fact
        if command.do == "game.abandon" and command.id == state.id:
            return facts.Abandoned()
        return facts.Cleared() if command.do == "game.reset" else None

    def _time_out(self, state: GameState) -> None:
        """A loss on time needs no input: the station finds it before it takes the step's own."""
        result = self._shown.get("result")
        on_time = isinstance(result, dict) and result.get("reason") == "time"
        if not (on_time and state.clock_runs):
            return
        admitted = any(isinstance(cause, messages.OutOfTime) for cause in self._causes)
        if self._shown["result"].get("winner") == "home" and admitted:
            return
        fact = actions.time_out(state)
        self._sent.owe_fact(self._apply(fact, messages.OutOfTime(b"")), fact)

    def _read(self, state: GameState, message: messages.Message, coming: str | None) -> None:
        # A recording does not say if the journal was torn. Only a dispute shows that it wasn't.
        found = self._reader.read(replace(state, torn=coming not in (None, DISPUTED)), message)
        if isinstance(message, messages.Move) and found and coming == MOVED:
            found = [reader.moved(state, message)]  # whatever its check, to show how boards differ
            self._claim = message.check, message.CHECK_MASK
            if state.turn != "away" and self._reader.peer is None:
                raise Mismatch(MOVED, "a move that was made out of turn")
        for fact in found:
            state = self._apply(fact, message)
            if translate.needs_answer(fact):
                self._sent.owe_fact(state, fact)
        if isinstance(message, messages.Standing) and self._reader.peer:
            self._sent.repeat(state, self._reader.peer)
        elif isinstance(message, messages.Settled):
            self._resume()

    def _apply(self, fact: facts.AnyFact, cause: Cause) -> GameState:
        assert self.state
        self.state, events = step(self.state, fact)
        types = (str(kind.__struct_config__.tag) for kind in events if not self.state.unreadable)
        self._due += [(event, self.state, cause) for event in types if event in _CAUSED]
        return self.state


def _action(command: RecordedCommand) -> actions.Action | None:
    known: dict[str, actions.Action] = {
        "game.move": methods.MakeMove(command.move),
        "game.resign": methods.Resign(),
        "game.offer": methods.MakeOffer(command.kind),
        "game.accept": methods.AcceptOffer(),
        "game.decline": methods.DeclineOffer(),
    }
    return known.get(command.do)


def _begin(opening: facts.Opening) -> GameState:
    _require_rules(opening)
    state = begin(opening)
    return replace(state, opening=replace(opening, position=state.board.position()))


def _require_rules(opening: facts.Opening) -> None:
    """A game that is not installed is no fault of the call's, so this raises RecordingError."""
    try:
        guard.load(opening.game, opening.rules)
    except UnknownGame as error:
        raise RecordingError(f"it cannot be replayed here: {error}") from error
