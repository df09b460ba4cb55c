"""The rules of play that hold in every game: which terms can be played, and which facts allowed."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import StartGame
from teled.daemon.table.clock import MAX_LEFT_MS, parse_time_control
from teled.daemon.table.facts import Fact, Proposal, Terms
from teled.daemon.table.state import GameState, step
from teled.games import catalog, guard, protocol
from teled.games.players import parse_level

MAX_TAKEBACKS = 1000  # in one game
MAX_FACTS = 60_000  # in one game; after that it can only be ended

_ERROR_NAMES = {
    protocol.UnknownGame: "unknown_game",
    protocol.BadNotation: "bad_notation",
    protocol.BadPosition: "bad_position",
    protocol.BadOption: "bad_option",
    guard.BrokenGame: "internal_error",
}
_FOR_CALLERS = {
    "storage_failed": "that could not be saved, so nothing was done: the disk may be full",
    "internal_error": "the game has a bug",
}

log = logging.getLogger(__name__)


@contextmanager
def as_api_errors() -> Iterator[None]:
    """Turn a game's refusal into the ApiError of the same meaning."""
    try:
        yield
    except protocol.GameError as error:
        names = (name for kind, name in _ERROR_NAMES.items() if isinstance(error, kind))
        raise ApiError(next(names, "illegal_move"), str(error)) from error


def told_to_caller(error: ApiError) -> ApiError:
    """The details of some errors, such as paths, are for the owner's log alone."""
    if error.name not in _FOR_CALLERS:
        return error
    log.warning("%s", error.message)
    return ApiError(error.name, _FOR_CALLERS[error.name])


def requested_terms(command: StartGame, shared_rules: Mapping[str, int]) -> Terms:
    """What a command asks for. `shared_rules` has the newest version that both players have."""
    with as_api_errors():
        name = catalog.resolve(command.game, catalog.names())
        if name not in shared_rules:
            why = f"the opponent lacks {name}, or has other rules for it"
            raise ApiError("unknown_game", f"{why} (you both have: {', '.join(shared_rules)})")
        if command.rated and command.position:
            raise ApiError("bad_position", "a rated game starts from the usual position")
        rules = guard.load(name, shared_rules[name])
        chosen = catalog.rated_options(rules, command.options) if command.rated else command.options
        board = rules.board(command.position or None, chosen)
        clock = None if command.clock is None else parse_time_control(command.clock)
        options, position = dict(board.options), board.position()
    return Terms(name, shared_rules[name], options, position, clock, command.rated)


def move_fact(state: GameState, text: str, left_ms: int) -> Fact:
    """A move made with this much time left. Whether it is legal is for `play` to find."""
    terms, after = state.opening.terms, None
    if terms.clock and terms.is_timed:
        after = min(left_ms + terms.clock.increment_ms, MAX_LEFT_MS)
    with as_api_errors():
        return Fact("move", state.ply % 2, state.rules.format(state.rules.parse(text)), after)


def is_stale(state: GameState, proposal: Proposal) -> bool:
    """Whether a move or a take-back has come between, and changed what the proposal would mean."""
    fact = proposal.fact
    depends_on_turn = fact.kind in ("move", "offer") or fact.text == "takeback"
    return depends_on_turn and proposal.turns != state.turns


def play(state: GameState, fact: Fact) -> GameState:
    """The state after a fact that the rules allow. Raises ApiError."""
    if state.result:
        raise ApiError("no_game", "the game is over")
    if fact.kind in ("move", "offer", "level") and len(state.facts) >= MAX_FACTS:
        raise ApiError("too_large", "the game is too long to go on: resign or abandon it")
    with as_api_errors():
        _check(state, fact)
        return step(state, fact)


def _check(state: GameState, fact: Fact) -> None:
    offer = state.offer
    match fact.kind:
        case "move" if fact.seat != state.turn:
            raise ApiError("not_your_turn", "it is the opponent's turn")
        case "move":
            _check_time(state, fact)
        case "offer" if why := _offer_obstacle(state, fact):
            raise ApiError("wrong_state", why)
        case "accept" | "decline":
            if offer is None or offer.seat == fact.seat or offer.kind != fact.text:
                raise ApiError("no_offer", "the opponent has no offer standing")
        case "level":
            parse_level(fact.text)


def _check_time(state: GameState, fact: Fact) -> None:
    terms = state.opening.terms
    if terms.is_timed != (fact.left_ms is not None):
        raise ApiError("wrong_state", "the two ends differ on whether there is a clock")
    if terms.clock and fact.left_ms is not None:
        most = state.left_ms(state.ply % 2) + terms.clock.increment_ms
        if not 0 < fact.left_ms <= most:
            raise ApiError("wrong_state", "the mover's clock shows a time that cannot be")


def _offer_obstacle(state: GameState, fact: Fact) -> str | None:
    seat, kind, standing = fact.seat or 0, fact.text, state.offer
    if kind not in ("draw", "takeback"):
        return "there is no such offer"
    if standing and standing.seat == seat:
        return "an offer already stands"
    if standing:
        agrees = standing.kind == kind == "draw"
        return None if agrees else "the opponent's offer stands: accept or decline it first"
    if (seat, kind) in state.declined:
        return "that was declined: move before asking again"
    if kind == "draw":
        return None
    ply = state.last_move_of(seat)
    if ply is None or ply < catalog.fixed_plies(state.board):
        return "there is no move to take back"
    if state.takebacks >= MAX_TAKEBACKS:
        return f"a game has at most {MAX_TAKEBACKS} take-backs"
    return None
