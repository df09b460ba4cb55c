"""The state of one game, and the step from a state and a fact to the next state.

`step` is the only place that says what a fact does to a game, and which events it causes. A call,
a saved journal and a replay all go through it.
"""

from typing import Any, TypeAlias

from msgspec import UNSET, Struct
from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.api.schema import Side
from teled.daemon.table import facts
from teled.daemon.table.boards import SharedBoard
from teled.daemon.table.facts import AnyFact, Fact, Journal, Opening
from teled.daemon.table.offers import Offers
from teled.games import guard
from teled.games.protocol import Board, Game, GameError, IllegalMove, Outcome, Report
from teled.wire.digests import position_check

OTHER: dict[Side, Side] = {"home": "away", "away": "home"}

EventKind: TypeAlias = type[schema.Event]


class GameState(Struct, frozen=True):
    """A game between home and away at one moment. It never changes: `step` gives the next."""

    opening: Opening
    shared: SharedBoard | None  # None if the game is unreadable
    entries: tuple[Fact, ...] = ()
    moves: tuple[str, ...] = ()
    outcome: Outcome | None = None  # on the board
    resigned: frozenset[Side] = frozenset()
    accepted: bool = False
    abandoned: bool = False
    cleared: bool = False
    offers: Offers = Offers()
    drawn: bool = False
    takebacks: int = 0
    times_ms: tuple[int, ...] = ()  # with a clock, what the mover had left after each move
    stopped_at_ms: int | None = None  # what the side to move had left when a call last ended
    timed_out: Side | None = None
    torn: bool = False  # as in Journal
    dispute: str | None = None
    unreadable: str | None = None  # why the installed rules cannot follow the journal

    @property
    def id(self) -> str:
        return self.opening.id

    @property
    def journal(self) -> Journal:
        return Journal(self.opening, self.entries, self.torn)

    @property
    def rules(self) -> Game[Any]:
        return self._readable().rules

    @property
    def board(self) -> Board[Any]:
        """Read it at once, and do not change it: other states of this game use it too."""
        return self._readable().after(self.moves)

    def _readable(self) -> SharedBoard:
        if self.shared is None:
            raise GameError(self.unreadable)
        return self.shared

    @property
    def ply(self) -> int:
        return len(self.moves)

    def side(self, ply: int) -> Side:
        """Who moves when `ply` moves have been made."""
        return OTHER[self.opening.first] if ply % 2 else self.opening.first

    @property
    def turn(self) -> Side | None:
        return None if self.result else self.side(self.ply)

    @property
    def verdict(self) -> schema.Result | None:
        """The result that nothing can overturn. One on the board beats a resignation."""
        if outcome := self.outcome:
            winner = None if outcome.winner is None else self.side(outcome.winner)
            return schema.Result(winner, outcome.reason, outcome.row or UNSET)
        if self.timed_out:
            return schema.Result(OTHER[self.timed_out], "time")
        if self.drawn:
            return schema.Result(None, "agreement")
        if "away" in self.resigned:
            return schema.Result(None if "home" in self.resigned else "home", "resignation")
        return schema.Result("away", "resignation") if self.accepted else None

    @property
    def result(self) -> schema.Result | None:
        """The verdict, or else `abandoned`. A verdict that arrives later still replaces that."""
        return self.verdict or (schema.Result(None, "abandoned") if self.abandoned else None)

    @property
    def resigning(self) -> bool:
        """Home has resigned, and awaits away's answer."""
        return "home" in self.resigned and self.verdict is None

    @property
    def consenting(self) -> bool:
        """Home has agreed to away's offer, and awaits the outcome."""
        offer = self.offers.open.get("away")
        return offer is not None and offer.consented and self.result is None

    @property
    def clock_runs(self) -> bool:
        """Whether the side to move is timed, during a call."""
        stopped = self.unreadable or self.dispute or self.resigning
        return bool(self.opening.clock) and not (stopped or self.result)

    def last_move_of(self, side: Side) -> int | None:
        """The ply before that side's last move, which is where a take-back leads."""
        ply = self.ply - (1 if self.side(self.ply - 1) == side else 2)
        return ply if ply >= 0 else None

    def left_ms(self, side: Side) -> int:
        """A side's time, not counting a turn that is running in this call."""
        assert self.opening.clock
        if side == self.timed_out:
            return 0
        if side == self.side(self.ply) and self.stopped_at_ms is not None:
            return self.stopped_at_ms
        ply = self.last_move_of(side)
        return self.opening.clock.start_ms if ply is None else self.times_ms[ply]

    def check(self, ply: int | None = None) -> int:
        """What the peer's board must give too, now or at an earlier ply."""
        moves = self.moves if ply is None else self.moves[:ply]
        digest = self._readable().after(moves).digest()
        return position_check(self.id, len(moves), digest, self.takebacks)

    def view(self, *, live: bool) -> schema.Game:
        """The game as clients see it. `live` says that its peer is on the line."""
        opening, result = self.opening, self.result
        board = self.board if self.shared else None
        first, second = board.captures if board else (0, 0)
        home, away = (first, second) if opening.first == "home" else (second, first)
        obstacle = self.unreadable or self.dispute
        suspended = result is None and (not live or obstacle is not None)
        return schema.Game(
            id=self.id,
            game=opening.game,
            options=opening.options,
            start=opening.position,
            peer=opening.peer,
            suspended=suspended,
            first=opening.first,
            ply=self.ply,
            turn=None if result else self.side(self.ply),
            moves=self.moves,
            position=board.position() if board else "",
            captures=schema.Captures(home, away),
            last=self._last_move(board.report() if board else Report()) if self.moves else None,
            result=result,
            name=opening.name,
            started=opening.started,
            disputed=self.dispute,
            unreadable=self.unreadable,
            rules_version=opening.rules,
            offer=None if result or suspended else self._offer(),
            offers=self.offers.history,
            takebacks=self.takebacks,
            clock=self._clock() if opening.clock else None,
            time_control=str(opening.clock) if opening.clock else None,
            times=tuple(time / 1000 for time in self.times_ms),
        )

    def _offer(self) -> schema.Offer | None:
        """If two have crossed, this is away's, which home can answer."""
        side = min(self.offers.open, default=None)
        return schema.Offer(self.offers.open[side].kind, side) if side else None

    def _clock(self) -> schema.Clock:
        return schema.Clock(self.left_ms("home") / 1000, self.left_ms("away") / 1000)

    def _last_move(self, report: Report) -> schema.LastMove:
        removed = tuple(schema.Removed(square, piece) for square, piece in report.removed)
        return schema.LastMove(self.side(self.ply - 1), self.moves[-1], removed, report.beam)


def begin(opening: Opening) -> GameState:
    """A game before its first fact. An empty position is the usual one. Raises GameError."""
    rules = guard.load(opening.game, opening.rules)
    shared = SharedBoard(rules, opening.position or None, opening.options)
    return GameState(opening, shared)


def load(journal: Journal) -> GameState:
    """The state that a journal gives. If the installed rules cannot follow it, it is unreadable."""
    try:
        return _follow(begin(journal.opening), journal)
    except GameError as error:
        return load_without_rules(journal, str(error))


def load_without_rules(journal: Journal, why: str) -> GameState:
    """All that a journal says by itself: the moves, but no board and no result on the board."""
    return _follow(GameState(journal.opening, None, unreadable=why), journal)


def _follow(state: GameState, journal: Journal) -> GameState:
    for fact in journal.entries:
        state = _apply(state, fact)
    return replace(state, entries=journal.entries, torn=journal.torn)


def step(state: GameState, fact: AnyFact) -> tuple[GameState, list[EventKind]]:
    """The state after a fact, and the events that tell clients of it. Raises GameError."""
    after = _apply(state, fact)
    if isinstance(fact, Fact):
        after = replace(after, entries=(*state.entries, fact), torn=False)
    if state.cleared and not isinstance(fact, facts.Disputed):
        return after, []
    events = [_EVENTS[type(fact)]] if type(fact) in _EVENTS else []
    return after, [*events, schema.GameEnded] if after.result != state.result else events


_EVENTS: dict[type[AnyFact], EventKind] = {
    facts.Agreed: schema.GameStarted,
    facts.Moved: schema.GameMoved,
    facts.Cleared: schema.GameReset,
    facts.Disputed: schema.GameDisputed,
    facts.Offered: schema.GameOffered,
    facts.Declined: schema.GameDeclined,
    facts.TakenBack: schema.GameTakenBack,
}


def _apply(state: GameState, fact: AnyFact) -> GameState:
    match fact:
        case facts.Moved():
            return _move(state, fact)
        case facts.Agreed():
            return state
        case facts.Resigned(side):
            return replace(state, resigned=state.resigned | {side})
        case facts.Accepted():
            return replace(state, accepted=True)
        case facts.Abandoned():
            return replace(state, abandoned=True)
        case facts.Cleared():
            return replace(state, cleared=True)
        case facts.Disputed(reason):
            return replace(state, dispute=reason)
        case facts.ClockStopped(left_ms):
            return replace(state, stopped_at_ms=left_ms)
        case facts.TimedOut(side, _):
            return replace(state, timed_out=side)
        case _:
            return _apply_offer(replace(state, offers=state.offers.after(fact, state.ply)), fact)


def _move(state: GameState, fact: facts.Moved) -> GameState:
    if state.verdict and state.shared:
        raise IllegalMove("the game is over")
    moves = (*state.moves, fact.move)
    return replace(
        state,
        moves=moves,
        outcome=state.shared.after(moves).outcome if state.shared else None,
        offers=state.offers.after_move(state.side(state.ply)),
        times_ms=(*state.times_ms, fact.left_ms or 0) if state.opening.clock else (),
        stopped_at_ms=None,
    )


def _apply_offer(state: GameState, fact: facts.OfferFact | facts.Resumed) -> GameState:
    """What a granted offer does to the game itself."""
    if isinstance(fact, facts.TakenBack):
        return replace(
            state,
            moves=state.moves[: fact.ply],
            takebacks=state.takebacks + 1,
            times_ms=state.times_ms[: fact.ply],
            stopped_at_ms=None,
        )
    return replace(state, drawn=True) if isinstance(fact, facts.Drawn) else state
