"""Between a game's facts and the wire's messages. A call and its replay both use these rules.

A new call settles the last one with no rules of its own. Each end says where its last game stands,
then repeats whatever it has said that the other may lack. A repeat is read like a new message.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from teled.daemon.api.schema import Peer, Side
from teled.daemon.core.session.chat import clean_line
from teled.daemon.table import facts
from teled.daemon.table.facts import AnyFact, Opening, TimeControl
from teled.daemon.table.state import OTHER, GameState
from teled.wire import messages

NO_CHECK = 0  # in a standing: the sender has the game, and cannot read it for now


@dataclass(frozen=True, slots=True)
class PeerPosition:
    """Where home's repeats must start, by the peer's standing."""

    ply: int  # after the take-back, if the peer lacks one
    lacks_takeback: bool = False


# What home sends


def start_message(state: GameState, *, usual_position: bool) -> messages.Start:
    """Only options that differ from their defaults are sent: an older peer may lack the others."""
    opening, defaults = state.opening, state.rules.board().options
    options = tuple(pair for pair in opening.options.items() if pair not in defaults.items())
    position = "" if usual_position else opening.position
    fields = opening.game, opening.first == "home", state.check(), options, position
    if clock := opening.clock:
        return messages.TimedStart(*fields, clock.start_ms, clock.increment_ms)
    return messages.Start(*fields)


def move_message(state: GameState, ply: int, *, short: bool = False) -> messages.Move:
    """The move that led to that ply. The move that ends a game always has its whole check."""
    move = state.rules.encode(state.rules.parse(state.moves[ply - 1]))
    check = state.check(ply) & messages.Move.CHECK_MASK
    if state.opening.clock:
        return messages.TimedMove(check, move, state.times_ms[ply - 1])
    if short and messages.ShortMove.fits(move) and not (state.outcome and ply == state.ply):
        return messages.ShortMove(check & messages.ShortMove.CHECK_MASK, move)
    return messages.Move(check, move)


_PLAIN_ANNOUNCEMENTS: dict[AnyFact, Callable[[bytes], messages.Message]] = {
    facts.Resigned("home"): messages.Resign,
    facts.Resigned("away"): messages.Accept,
    facts.TimedOut("home"): messages.OutOfTime,
    facts.TimedOut("away", claimed=True): lambda game: messages.Dispute(
        game, "your time ran out, and your station never said so"
    ),
    facts.Abandoned(): messages.Abandon,
    facts.Cleared(): messages.Reset,
}


def announcement(state: GameState, fact: AnyFact, *, short: bool = False) -> messages.Message:
    """The message for a fact that home has recorded, which led to this state."""
    game_id = bytes.fromhex(state.id)
    match fact:
        case facts.Moved():
            return move_message(state, state.ply, short=short)
        case facts.Disputed(_, for_peer):
            return messages.Dispute(game_id, clean_line(for_peer or ""))
        case facts.Offered(_, kind):
            return messages.Offer(game_id, kind, state.ply)
        case facts.Consented(asker):
            offer = state.offers.open[asker]
            return messages.Consent(game_id, offer.kind, offer.ply)
        case facts.Declined(_, kind, ply):
            return messages.Decline(game_id, kind, ply)
        case facts.Drawn():
            return messages.Grant(game_id, "draw", state.ply)
        case facts.TakenBack(_, ply):
            return messages.Grant(game_id, "takeback", ply)
        case facts.ClockStopped(left_ms):
            return messages.TimeLeft(game_id, left_ms)
    return _PLAIN_ANNOUNCEMENTS[fact](game_id)


def needs_answer(fact: AnyFact) -> bool:
    """Whether home announces this fact, although a message from the peer gave rise to it."""
    match fact:
        case facts.Disputed(_, for_peer):
            return for_peer is not None
        case facts.Resigned() | facts.Consented() | facts.Declined("away"):
            return True
    return isinstance(fact, facts.Drawn | facts.TakenBack) and fact.asker == "home"


def standing(state: GameState | None, proposal: str) -> messages.Standing:
    if state is None:
        return messages.Standing(b"", 0, 0, bytes.fromhex(proposal))
    check = NO_CHECK if state.unreadable else state.check()
    game_id, proposal_id = bytes.fromhex(state.id), bytes.fromhex(proposal)
    return messages.Standing(game_id, state.ply, check, proposal_id, state.takebacks)


def repeats(state: GameState, peer: PeerPosition) -> Iterator[messages.Message]:
    """All that a peer may lack, in an order in which it makes sense."""
    if peer.lacks_takeback:
        yield messages.Grant(bytes.fromhex(state.id), "takeback", peer.ply)
    yield from (move_message(state, ply) for ply in range(peer.ply + 1, state.ply + 1))
    if state.drawn:
        yield announcement(state, facts.Drawn("home"))
    elif state.stopped_at_ms is not None and state.turn == "home":
        yield announcement(state, facts.ClockStopped(state.stopped_at_ms))
    yield from (announcement(state, fact) for fact in _PLAIN_ANNOUNCEMENTS if fact in state.entries)


# What home receives


def proposed_opening(
    start: messages.Start, sender: Side, game_id: str, rules: int, peer: Peer, name: str
) -> Opening:
    """The game that a start proposes. `name` is home's."""
    clock = None
    if isinstance(start, messages.TimedStart):
        clock = TimeControl(start.start_ms, start.increment_ms)
    return Opening(
        id=game_id,
        game=start.name,
        rules=rules,
        options=dict(start.options),
        position=start.position,
        first=sender if start.sender_first else OTHER[sender],
        peer=peer,
        name=name,
        started="",
        clock=clock,
    )
