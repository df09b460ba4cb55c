"""Turns the peer's messages into facts about a game. A call and its replay both use these rules."""

from teled.daemon.core.session.chat import clean_line
from teled.daemon.core.session.translate import NO_CHECK, PeerPosition
from teled.daemon.table import actions, facts
from teled.daemon.table.facts import AnyFact
from teled.daemon.table.state import GameState, step
from teled.games.guard import BrokenGame
from teled.games.protocol import GameError
from teled.wire import messages

# Turns alternate, so an end lags by one ply, or by two if it lost its own move to a torn entry.
MAX_LAG = 2


def moved(state: GameState, message: messages.Move) -> facts.Moved:
    """The move in a message, whether or not it is legal. Raises GameError."""
    left_ms = message.left_ms if isinstance(message, messages.TimedMove) else None
    return facts.Moved(state.rules.format(state.rules.decode(message.move)), left_ms)


class MessageReader:
    """Reads one call's messages. Each gives the facts to record, which may be none."""

    def __init__(self) -> None:
        # Each of these is set from the peer's standing until its Settled, if both have the game.
        self.peer: PeerPosition | None = None
        self._to_reach: tuple[int, int] | None = None  # its take-backs and ply, if it is ahead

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
            case _ if not isinstance(message, messages.AboutGame) or message.game.hex() != state.id:
                return []
            case messages.AboutOffer():
                return [] if state.verdict or state.dispute else self._about_offer(state, message)
        return self._about_game(state, message)

    # Settling

    def _standing(self, state: GameState, theirs: messages.Standing) -> list[AnyFact]:
        if state.id not in (theirs.game.hex(), theirs.proposal.hex()):
            return [] if state.result or state.unreadable else [facts.Abandoned()]
        self.peer = PeerPosition(state.ply)  # until shown otherwise, no move is repeated
        if state.unreadable:
            return []
        if state.id != theirs.game.hex():
            return self._compare(state, 0, None, 0)
        if theirs.check == NO_CHECK:
            why = "the opponent cannot read this game for now: its rules may not be installed"
            return [] if state.result else [facts.Disputed(why)]
        return self._compare(state, theirs.ply, theirs.check, theirs.takebacks)

    def _compare(
        self, state: GameState, ply: int, check: int | None, takebacks: int
    ) -> list[AnyFact]:
        if (takebacks, ply) > (state.takebacks, state.ply):
            self._to_reach = takebacks, ply  # the peer is ahead, and compares the boards
            return []
        if lacks_takeback := takebacks < state.takebacks:
            if takebacks < state.takebacks - 1:
                return self._dispute(state, "the two ends differ by several take-backs")
            ply = [fact.ply for fact in state.entries if isinstance(fact, facts.TakenBack)][-1]
        if ply < state.ply - MAX_LAG:
            return self._dispute(state, f"the two ends are at plies {ply} and {state.ply}")
        if not lacks_takeback and check not in (None, state.check(ply)):
            return self._dispute(state, f"the boards differ at ply {ply}")
        self.peer = PeerPosition(ply, lacks_takeback)
        return []

    def _settled(self, state: GameState) -> list[AnyFact]:
        found = []
        if self._to_reach and self._to_reach > (state.takebacks, state.ply):
            why = f"the two ends are at plies {state.ply} and {self._to_reach[1]}"
            found = self._dispute(state, why)
        self.peer = self._to_reach = None
        return found

    def _restoring(self, state: GameState) -> bool:
        """Home lost its last entry, so the peer may tell it of something that it did itself."""
        return state.torn and self.peer is not None

    def _dispute(self, state: GameState, reason: str, for_peer: str = "") -> list[AnyFact]:
        # A game that is over here is not disputed while settling, or every call would do so anew.
        over = state.result is not None and self.peer is not None
        return [] if state.dispute or over else [facts.Disputed(reason, for_peer or reason)]

    # Playing

    def _move(self, state: GameState, message: messages.Move) -> list[AnyFact]:
        refused = f"move {state.ply + 1} was refused"
        try:
            if state.side(state.ply) != "away" and not self._restoring(state):
                raise GameError("it was made out of turn")
            fact = moved(state, message)
            check_time(state, fact)
            if step(state, fact)[0].check() & message.CHECK_MASK != message.check:
                raise GameError(f"the boards differ after {fact.move}")
        except BrokenGame as error:  # its details are the owner's alone
            return self._dispute(state, f"{refused}: {error}", f"{refused}: the game has a bug")
        except GameError as error:
            return self._dispute(state, f"{refused}: {error}")
        return [fact]

    def _about_game(self, state: GameState, message: messages.Message) -> list[AnyFact]:
        timed = state.opening.clock is not None and state.verdict is None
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
                return [facts.Disputed(f"the opponent says: {clean_line(text)}")]
            case messages.OutOfTime() if timed:
                return [facts.TimedOut("away")]
            case messages.TimeLeft(_, left_ms) if timed and state.turn == "away":
                if self.peer and self.peer.lacks_takeback:
                    return []  # it is about a turn that has been undone
                return [facts.ClockStopped(left_ms)] if left_ms < state.left_ms("away") else []
        return []

    def _about_offer(self, state: GameState, message: messages.AboutOffer) -> list[AnyFact]:
        if isinstance(message, messages.Grant):
            return self._granted(state, message)
        if state.result or state.resigning or self.peer:
            return []
        if isinstance(message, messages.Offer):
            return _offered(state, message)
        own = state.offers.open.get("home")
        if own is None or (own.kind, own.ply) != (message.kind, message.ply):
            return []  # it lapsed while the answer was on its way
        if isinstance(message, messages.Consent):
            return [actions.grant(state, "home")]
        return [facts.Declined("home", own.kind, own.ply)]

    def _granted(self, state: GameState, message: messages.Grant) -> list[AnyFact]:
        offer = state.offers.open.get("away")
        fact: AnyFact = facts.Drawn("away")
        if message.kind == "takeback":
            fact = facts.TakenBack("away", message.ply)
        if offer and offer.consented and fact == actions.grant(state, "away"):
            return [fact]
        if self._restoring(state) and message.ply <= state.ply:
            return [fact]
        return self._dispute(state, "an offer was granted to which nobody had agreed")


def _offered(state: GameState, message: messages.AboutOffer) -> list[AnyFact]:
    kind, ply = message.kind, message.ply
    if ply != state.ply or actions.offer_obstacle(state, "away", kind):
        return []  # home's move crossed it, or the rules forbid it
    offered, own = facts.Offered("away", kind), state.offers.open.get("home")
    if own and own.kind == kind == "draw":
        return [offered, facts.Consented("away")]
    if own and state.opening.first == "home":  # of two that cross, the first player's stands
        return [offered, facts.Declined("away", kind, ply)]
    return [offered]


def check_time(state: GameState, fact: facts.Moved) -> None:
    """Raise GameError unless the mover's clock could show this time after this move."""
    clock = state.opening.clock
    if (clock is None) != (fact.left_ms is None):
        raise GameError("the two ends differ on whether there is a clock")
    if clock and fact.left_ms is not None:
        most = state.left_ms(state.side(state.ply)) + clock.increment_ms
        if not min(clock.increment_ms, most - 1) < fact.left_ms <= most:
            raise GameError("its clock shows a time that cannot be")
