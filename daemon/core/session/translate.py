"""Between a game's facts and the wire's messages. A call and its replay both use these rules.

A new call settles the last one with no rules of its own. Each end says where its last game stands,
then repeats whatever it has said that the other may lack. A repeat is read like a new message.
"""

from collections.abc import Iterator

from teled.daemon.api.schema import Peer, Side
from teled.daemon.core.game import facts
from teled.daemon.core.game.facts import AnyFact, Opening
from teled.daemon.core.game.state import OTHER, GameState, step
from teled.daemon.core.session.chat import clean_line
from teled.games.protocol import GameError
from teled.wire import messages

# Turns alternate, so an end lags by one ply, or by two if it lost its own move to a torn entry.
MAX_LAG = 2
NO_CHECK = 0  # in a standing: the sender has the game, and cannot read it for now

# The message that tells the peer of each fact. Settling repeats them in this order.
_ANNOUNCEMENTS: dict[AnyFact, type[messages.AboutGame]] = {
    facts.Resigned("home"): messages.Resign,
    facts.Resigned("away"): messages.Accept,
    facts.Abandoned(): messages.Abandon,
    facts.Cleared(): messages.Reset,
}

# What home sends


def start_message(state: GameState, *, usual_position: bool) -> messages.Start:
    """Only options that differ from their defaults are sent: an older peer may lack the others."""
    opening, defaults = state.opening, state.rules.board().options
    options = tuple(pair for pair in opening.options.items() if pair not in defaults.items())
    position = "" if usual_position else opening.position
    return messages.Start(opening.game, opening.first == "home", state.check(), options, position)


def move_message(state: GameState, ply: int) -> messages.Move:
    """The move that led to that ply."""
    move = state.rules.encode(state.rules.parse(state.moves[ply - 1]))
    return messages.Move(state.check(ply) & messages.MOVE_CHECK_MASK, move)


def announcement(state: GameState, fact: AnyFact) -> messages.Message:
    """The message for a fact that home has recorded, which led to this state."""
    game_id = bytes.fromhex(state.id)
    match fact:
        case facts.Moved():
            return move_message(state, state.ply)
        case facts.Disputed(reason):
            return messages.Dispute(game_id, clean_line(reason))
    return _ANNOUNCEMENTS[fact](game_id)  # type: ignore[call-arg]


def needs_answer(fact: AnyFact) -> bool:
    """Whether home announces this fact, although a message from the peer gave rise to it."""
    return fact == facts.Resigned("away") or (isinstance(fact, facts.Disputed) and fact.tell_peer)


def standing(state: GameState | None, proposal: str) -> messages.Standing:
    if state is None:
        return messages.Standing(b"", 0, 0, bytes.fromhex(proposal))
    check = NO_CHECK if state.unreadable else state.check()
    return messages.Standing(bytes.fromhex(state.id), state.ply, check, bytes.fromhex(proposal))


def repeats(state: GameState, peer_ply: int) -> Iterator[messages.Message]:
    """All that a peer whose game stands at that ply may lack."""
    if not (state.dispute or state.unreadable):
        yield from (move_message(state, ply) for ply in range(peer_ply + 1, state.ply + 1))
    yield from (announcement(state, fact) for fact in _ANNOUNCEMENTS if fact in state.entries)


# What home receives


def proposed_opening(
    start: messages.Start, sender: Side, game_id: str, rules: int, peer: Peer, name: str
) -> Opening:
    """The game that a start proposes. `name` is home's."""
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
    )


def moved(state: GameState, message: messages.Move) -> facts.Moved:
    """The move in a message, whether or not it is legal. Raises GameError."""
    return facts.Moved(state.rules.format(state.rules.decode(message.move)))


class MessageReader:
    """Turns one call's messages from the peer into facts about the game that home has."""

    def __init__(self) -> None:
        self.peer_ply: int | None = None  # from the peer's standing, until it has settled

    def read(self, state: GameState, message: messages.Message) -> list[AnyFact]:
        match message:
            case messages.Standing():
                return self._standing(state, message)
            case _ if state.unreadable:
                return []  # the peer will repeat it in every call, until home can read it
            case messages.Settled():
                return self._settled(state)
            case messages.Move() if not state.dispute:
                return self._move(state, message)
            case _ if isinstance(message, messages.AboutGame) and message.game.hex() == state.id:
                return self._about_game(state, message)
        return []

    def _standing(self, state: GameState, theirs: messages.Standing) -> list[AnyFact]:
        if state.id not in (theirs.game.hex(), theirs.proposal.hex()):
            return [] if state.result or state.unreadable else [facts.Abandoned()]
        agreed = state.id == theirs.game.hex()
        ply = self.peer_ply = theirs.ply if agreed else 0
        if state.unreadable:
            return []
        if agreed and theirs.check == NO_CHECK:
            self.peer_ply = state.ply  # there is no use in repeating moves to it
            why = "the opponent cannot read this game for now: its rules may not be installed"
            return [] if state.result else [facts.Disputed(why, tell_peer=False)]
        if ply < state.ply - MAX_LAG:
            why = f"the two ends are at plies {ply} and {state.ply}"
        elif agreed and ply <= state.ply and theirs.check != state.check(ply):
            why = f"the boards differ at ply {ply}"
        else:
            return []
        self.peer_ply = state.ply
        return self._dispute(state, why)

    def _settled(self, state: GameState) -> list[AnyFact]:
        found = []
        if self.peer_ply is not None and self.peer_ply > state.ply:
            why = f"the two ends are at plies {state.ply} and {self.peer_ply}"
            found = self._dispute(state, why)
        self.peer_ply = None
        return found

    def _move(self, state: GameState, message: messages.Move) -> list[AnyFact]:
        try:
            if state.side(state.ply) != "away" and not self._restoring(state):
                raise GameError("it was made out of turn")
            fact = moved(state, message)
            if step(state, fact)[0].check() & messages.MOVE_CHECK_MASK != message.check:
                raise GameError(f"the boards differ after {fact.move}")
        except GameError as error:
            return self._dispute(state, f"move {state.ply + 1} was refused: {error}")
        return [fact]

    def _about_game(self, state: GameState, message: messages.AboutGame) -> list[AnyFact]:
        match message:
            case messages.Resign() if state.verdict is None:
                return [facts.Resigned("away")]
            case messages.Accept() if state.verdict is None:
                if state.resigning or self._restoring(state):
                    return [facts.Accepted()]
                return self._dispute(state, "a resignation was accepted that nobody made")
            case messages.Abandon() if state.result is None:
                return [facts.Abandoned()]
            case messages.Reset() if state.result and not state.cleared:
                return [facts.Cleared()]
            case messages.Dispute(_, text) if state.dispute is None:
                return [facts.Disputed(f"the opponent says: {clean_line(text)}", tell_peer=False)]
        return []

    def _restoring(self, state: GameState) -> bool:
        """Home lost its last entry, so the peer may tell it of something that it did itself."""
        return state.torn and self.peer_ply is not None

    def _dispute(self, state: GameState, reason: str) -> list[AnyFact]:
        # A game that is over here is not disputed while settling, or every call would do so anew.
        over = state.result is not None and self.peer_ply is not None
        return [] if state.dispute or over else [facts.Disputed(reason)]
