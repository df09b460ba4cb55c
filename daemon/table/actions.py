"""What a player may do to a game: a command gives a fact to record, or an ApiError."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import OfferKind, Peer, Side
from teled.daemon.table import facts
from teled.daemon.table.clock import parse_time_control
from teled.daemon.table.facts import Fact, Opening
from teled.daemon.table.offers import MAX_TAKEBACKS
from teled.daemon.table.state import OTHER, GameState
from teled.games import guard, protocol

Action: TypeAlias = (
    methods.MakeMove
    | methods.Resign
    | methods.MakeOffer
    | methods.AcceptOffer
    | methods.DeclineOffer
)

_ERROR_NAMES = {
    protocol.UnknownGame: "unknown_game",
    protocol.BadNotation: "bad_notation",
    protocol.BadPosition: "bad_position",
    protocol.BadOption: "bad_option",
    guard.BrokenGame: "internal_error",
}


@contextmanager
def as_api_errors() -> Iterator[None]:
    """Turn a game's refusal into the ApiError of the same meaning."""
    try:
        yield
    except protocol.GameError as error:
        names = (name for kind, name in _ERROR_NAMES.items() if isinstance(error, kind))
        raise ApiError(next(names, "illegal_move"), str(error)) from error


def requested_opening(
    command: methods.StartGame, game_id: str, rules: tuple[str, int], peer: Peer, name: str
) -> Opening:
    """The game that a command asks for. `rules` are its name and version, and `name` is home's."""
    return Opening(
        id=game_id,
        game=rules[0],
        rules=rules[1],
        options=command.options or {},
        position=command.position or "",
        first=command.first,
        peer=peer,
        name=name,
        started="",
        clock=None if command.clock is None else parse_time_control(command.clock),
    )


def require_unfinished(state: GameState) -> None:
    if state.result:
        raise ApiError("no_game", "the game is over")


def move_fact(state: GameState, text: str, left_ms: int) -> facts.Moved:
    """A move made with this much time left. Whether it is legal is for `step` to find."""
    clock = state.opening.clock
    after = min(left_ms + clock.increment_ms, facts.MAX_LEFT_MS) if clock else None
    with as_api_errors():
        return facts.Moved(state.rules.format(state.rules.parse(text)), after)


def fact_for(state: GameState, side: Side, action: Action, left_ms: int = 0) -> Fact:
    """What it means for a side to do this now, with that much time on its clock."""
    ply = action.ply if isinstance(action, methods.MakeMove) else None
    if action.id not in (None, state.id) or ply not in (None, state.ply):
        raise ApiError("stale_ply", f"the board has moved on: game {state.id}, ply {state.ply}")
    require_unfinished(state)
    if state.dispute:
        advice = "the next call checks it again, or you can abandon it"
        raise ApiError("wrong_state", f"the game is disputed ({state.dispute}): {advice}")
    if state.resigning:
        raise ApiError("wrong_state", "home has resigned, and awaits the opponent's answer")
    if state.consenting:
        raise ApiError("wrong_state", "home has accepted an offer, and awaits the outcome")
    match action:
        case methods.MakeMove(move):
            if state.turn != side:
                raise ApiError("not_your_turn", "it is the opponent's turn")
            return move_fact(state, move, left_ms)
        case methods.Resign():
            return facts.Resigned(side)
        case methods.MakeOffer(kind):
            return _offer(state, side, kind)
    if (offer := state.offers.open.get(OTHER[side])) is None:
        raise ApiError("no_offer", "the opponent has no offer standing")
    if isinstance(action, methods.AcceptOffer):
        return _accept(state, side)
    return facts.Declined(OTHER[side], offer.kind, offer.ply)


def _offer(state: GameState, side: Side, kind: OfferKind) -> Fact:
    theirs = state.offers.open.get(OTHER[side])
    if theirs and theirs.kind == kind == "draw":
        return _accept(state, side)
    if theirs:
        raise ApiError("wrong_state", "the opponent's offer stands: accept or decline it first")
    if why := offer_obstacle(state, side, kind):
        raise ApiError("wrong_state", why)
    return facts.Offered(side, kind)


def _accept(state: GameState, side: Side) -> Fact:
    """The asker decides. So home can only consent, while away's acceptance is final here."""
    return facts.Consented("away") if side == "home" else grant(state, "home")


def offer_obstacle(state: GameState, side: Side, kind: OfferKind) -> str | None:
    """Why a side may not make this offer now, if it may not."""
    if side in state.offers.open:
        return "an offer already stands"
    if (side, kind) in state.offers.declined:
        return "that was declined: move before asking again"
    if kind == "takeback" and state.last_move_of(side) is None:
        return "there is no move to take back"
    if kind == "takeback" and state.takebacks >= MAX_TAKEBACKS:
        return f"a game has at most {MAX_TAKEBACKS} take-backs"
    return None


def grant(state: GameState, asker: Side) -> facts.Drawn | facts.TakenBack:
    """The outcome of that side's open offer, to which the other side has agreed."""
    if state.offers.open[asker].kind == "draw":
        return facts.Drawn(asker)
    return facts.TakenBack(asker, state.last_move_of(asker) or 0)


def guest_answer(state: GameState, fact: Fact) -> Fact | None:
    """What follows at once from a fact of home's when away is a guest, who has no station."""
    if fact == facts.Resigned("home"):
        return facts.Accepted()
    return grant(state, "away") if isinstance(fact, facts.Consented) else None


def time_out(state: GameState) -> facts.TimedOut:
    """What home records when it finds that the side to move has run out of time."""
    side = state.side(state.ply)
    return facts.TimedOut(side, claimed=side == "away")
