"""Between a game's terms and facts and the wire's messages."""

from collections.abc import Sequence
from hashlib import sha256
from typing import TypeAlias

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import StartGame
from teled.daemon.table import actions
from teled.daemon.table.facts import Fact, Player, Proposal, Terms
from teled.daemon.table.state import GameState
from teled.games import guard
from teled.games.text import clean_line
from teled.wire import messages
from teled.wire.messages import NO_SEAT, BadMessage, WireTerms

SharedRules: TypeAlias = Sequence[tuple[str, int]]  # (name, version), in order

MAX_FACT_TEXT = 16  # bytes, of any fact but a move


def wire_terms(terms: Terms, shared: SharedRules) -> WireTerms:
    with actions.as_api_errors():
        rules = guard.load(terms.game, terms.rules)
        defaults = rules.board().options
        is_usual = rules.board(None, terms.options).position() == terms.position
    return WireTerms(
        shared.index((terms.game, terms.rules)),
        tuple(pair for pair in terms.options.items() if pair not in defaults.items()),
        "" if is_usual else terms.position,
        str(terms.clock or ""),
        terms.rated,
    )


def start_method(terms: WireTerms, shared: SharedRules, *, first: bool = True) -> StartGame:
    if terms.rules >= len(shared):
        raise BadMessage("a game that the two ends do not share")
    name, options = shared[terms.rules][0], dict(terms.options)
    position, clock = terms.position or None, terms.clock or None
    return StartGame(name, "home" if first else "away", position, options, clock, rated=terms.rated)


def read_terms(terms: WireTerms, shared: SharedRules) -> Terms:
    """Raises ApiError if the rules here refuse them."""
    return actions.requested_terms(start_method(terms, shared), dict([shared[terms.rules]]))


def distant(referee: str, player: tuple[str, str, bool]) -> Player:
    """Somebody in the referee's hall. The id is made here, so that it can be no local user's."""
    their_id, name, is_guest = player
    own_id = sha256(f"teled distant {referee} {their_id}".encode()).hexdigest()[: len(referee)]
    return Player(referee if their_id == referee else own_id, clean_line(name), is_guest)


class FactWriter:
    """Writes one direction's facts. It remembers which game it last named."""

    def __init__(self) -> None:
        self.game = ""

    def message(
        self, state: GameState, proposal: Proposal, *, may_be_bare: bool
    ) -> messages.Fact | messages.BareMove:
        fact, game_id = proposal.fact, state.opening.id
        is_same, self.game = game_id == self.game, game_id
        data = fact.text.encode()
        if fact.kind == "move":
            with actions.as_api_errors():
                data = state.rules.encode(state.rules.parse(fact.text))
            fits = data[:1] != b"" and data[0] < messages.FIRST_TAG and fact.left_ms is None
            if may_be_bare and is_same and fits:
                return messages.BareMove(data)
        game = b"" if is_same else bytes.fromhex(game_id)
        seat = NO_SEAT if fact.seat is None else fact.seat
        return messages.Fact(game, fact.kind, seat, proposal.turns, fact.left_ms or 0, data)


def read_fact(state: GameState, message: messages.Fact | messages.BareMove) -> Proposal:
    """Raises ApiError if a move cannot be read."""
    if isinstance(message, messages.BareMove):
        return Proposal(state.turns, Fact("move", state.ply % 2, _move(state, message.data)))
    if message.seat > NO_SEAT or (message.kind != "move" and len(message.data) > MAX_FACT_TEXT):
        raise BadMessage("a malformed Fact")
    is_move = message.kind == "move"
    text = _move(state, message.data) if is_move else message.data.decode("ascii", "replace")
    seat = None if message.seat == NO_SEAT else message.seat
    if seat is None and message.kind not in ("resign", "abandon"):
        raise ApiError("wrong_state", "a fact has no seat")
    left_ms = message.left_ms if is_move and message.left_ms else None
    return Proposal(message.turns, Fact(message.kind, seat, text, left_ms))


def _move(state: GameState, data: bytes) -> str:
    with actions.as_api_errors():
        return state.rules.format(state.rules.decode(data))


def numbered(facts: Sequence[Fact]) -> list[Proposal]:
    """Each fact, with the moves and take-backs that came before it."""
    proposals, turns = [], 0
    for fact in facts:
        proposals.append(Proposal(turns, fact))
        turns += fact.kind == "move" or (fact.kind, fact.text) == ("accept", "takeback")
    return proposals
