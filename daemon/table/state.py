"""The state of one game, and the step from a state and a fact to the next state.

`step` is the only place that says what a fact does to a game. Whether a fact is allowed is for
`actions.play` to say, except for a move's legality, which only playing it can show.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Literal, cast

from msgspec import Struct, json
from msgspec.structs import replace

from teled.daemon.api.schema import OfferKind
from teled.daemon.table.boards import SharedBoard
from teled.daemon.table.clock import DAY_MS
from teled.daemon.table.facts import Fact, Opening
from teled.games import guard
from teled.games.protocol import Board, Game, GameError

CHECK_BYTES = 16

# The facts that end a game: whether their seat wins, and the reason that is shown.
_ENDINGS: dict[str, tuple[bool | None, str]] = {
    "resign": (False, "resignation"),
    "abandon": (None, "abandoned"),
    "forfeit": (False, "abandoned"),
    "time": (False, "time"),
    "claim": (True, "absence"),
}


class Verdict(Struct, frozen=True):
    """How a game ended."""

    winner: int | None
    reason: str
    row: tuple[str, ...] = ()
    abandoned_by: int | None = None


class SeatOffer(Struct, frozen=True):
    """An offer of a draw or a request for a take-back, and the ply at which it was made."""

    kind: OfferKind
    seat: int
    ply: int
    answer: Literal["accepted", "declined"] | None = None


class GameState(Struct, frozen=True):
    """A game at one moment. It never changes: `step` gives the next."""

    opening: Opening
    shared: SharedBoard | None  # None if the game is unreadable
    check: bytes  # a hash of the terms and the facts, which is alike at both stations
    facts: tuple[Fact, ...] = ()
    moves: tuple[str, ...] = ()
    times_ms: tuple[int, ...] = ()  # in a timed game, what the mover had left after each move
    turns: int = 0  # moves and take-backs so far; unlike the ply, it never repeats
    takebacks: int = 0
    offer: SeatOffer | None = None  # the one that stands, which is also the last of `offers`
    offers: tuple[SeatOffer, ...] = ()
    declined: frozenset[tuple[int, str]] = frozenset()  # (seat, kind), since that seat last moved
    level: float | None = None
    result: Verdict | None = None
    unreadable: str | None = None  # why the installed rules cannot follow the facts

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

    @property
    def turn(self) -> int | None:
        return None if self.result else self.ply % 2

    @property
    def both_have_moved(self) -> bool:
        return self.ply >= 2

    def last_move_of(self, seat: int) -> int | None:
        """The ply before that seat's last move, which is where a take-back leads."""
        ply = self.ply - (2 if self.ply % 2 == seat else 1)
        return ply if ply >= 0 else None

    def left_ms(self, seat: int) -> int:
        """A seat's time as its present or next turn begins."""
        clock = self.opening.terms.clock
        assert clock
        if self.result and self.result.reason == "time" and self.result.winner != seat:
            return 0
        if clock.days:
            return clock.days * DAY_MS
        ply = self.last_move_of(seat)
        return clock.start_ms if ply is None else self.times_ms[ply]


def begin(opening: Opening) -> GameState:
    """A game before its first fact. Raises GameError."""
    terms = opening.terms
    shared = SharedBoard(guard.load(terms.game, terms.rules), terms.position or None, terms.options)
    return GameState(opening, shared, _first_check(opening))


def load(opening: Opening, facts: Iterable[Fact]) -> GameState:
    """The state that these facts give. If the installed rules cannot follow, it is unreadable."""
    facts = tuple(facts)
    try:
        return _follow(begin(opening), facts)
    except GameError as error:
        return _follow(without_rules(opening, str(error)), facts)


def without_rules(opening: Opening, why: str) -> GameState:
    """A game that has no board, and so no result on the board."""
    return GameState(opening, None, _first_check(opening), unreadable=why)


def check_after(opening: Opening, facts: Iterable[Fact]) -> bytes:
    check = _first_check(opening)
    for fact in facts:
        check = _next_check(check, fact)
    return check


def step(state: GameState, fact: Fact) -> GameState:
    """The state after a fact. Raises GameError for an illegal move."""
    facts, check = (*state.facts, fact), _next_check(state.check, fact)
    return replace(_apply(state, fact), facts=facts, check=check)


def _follow(state: GameState, facts: tuple[Fact, ...]) -> GameState:
    for fact in facts:
        state = _apply(state, fact)
    return replace(state, facts=facts, check=check_after(state.opening, facts))


def _first_check(opening: Opening) -> bytes:
    terms = json.encode([opening.id, opening.terms], order="sorted")
    return blake2b(terms, digest_size=CHECK_BYTES).digest()


def _next_check(check: bytes, fact: Fact) -> bytes:
    return blake2b(check + json.encode(fact), digest_size=CHECK_BYTES).digest()


def _apply(state: GameState, fact: Fact) -> GameState:
    offer = state.offer
    match fact.kind:
        case "move":
            return _move(state, fact)
        case "offer" if offer and offer.kind == fact.text == "draw" and offer.seat != fact.seat:
            return _accept(state, offer)  # two offers of a draw have crossed
        case "offer":
            offer = SeatOffer(cast(OfferKind, fact.text), fact.seat or 0, state.ply)
            return replace(state, offer=offer, offers=(*state.offers, offer))
        case "accept" if offer:
            return _accept(state, offer)
        case "accept" if fact.seat is None:  # a record does not say who offered the draw
            return replace(state, result=Verdict(None, "agreement"))
        case "lapse":
            return replace(state, offer=None, declined=frozenset())
        case "decline" if offer:
            declined = state.declined | {(offer.seat, offer.kind)}
            return replace(_answer(state, offer, "declined"), declined=declined)
        case "level":
            return replace(state, level=min(float(fact.text), state.level or float("inf")))
        case kind if kind in _ENDINGS:
            return replace(state, offer=None, result=_verdict(fact))
    return replace(state, offer=None)


def _verdict(fact: Fact) -> Verdict:
    wins, reason = _ENDINGS[fact.kind]
    winner = None if wins is None or fact.seat is None else fact.seat ^ (not wins)
    return Verdict(winner, reason, abandoned_by=fact.seat if reason == "abandoned" else None)


def _move(state: GameState, fact: Fact) -> GameState:
    """A move ends every offer but the mover's own offer of a draw."""
    moves, mover, offer = (*state.moves, fact.text), state.ply % 2, state.offer
    outcome = state.shared.after(moves).outcome if state.shared else None
    keeps_offer = offer and (offer.seat, offer.kind) == (mover, "draw") and not outcome
    return replace(
        state,
        moves=moves,
        turns=state.turns + 1,
        times_ms=(*state.times_ms, fact.left_ms or 0) if state.opening.terms.is_timed else (),
        offer=offer if keeps_offer else None,
        declined=state.declined and frozenset(each for each in state.declined if each[0] != mover),
        result=outcome and Verdict(outcome.winner, outcome.reason, outcome.row),
    )


def _answer(
    state: GameState, offer: SeatOffer, answer: Literal["accepted", "declined"]
) -> GameState:
    return replace(state, offer=None, offers=(*state.offers[:-1], replace(offer, answer=answer)))


def _accept(state: GameState, offer: SeatOffer) -> GameState:
    state = _answer(state, offer, "accepted")
    if offer.kind == "draw":
        return replace(state, result=Verdict(None, "agreement"))
    ply = state.last_move_of(offer.seat) or 0
    return replace(
        state,
        moves=state.moves[:ply],
        times_ms=state.times_ms[:ply],
        turns=state.turns + 1,
        takebacks=state.takebacks + 1,
    )
