"""Keeps home's game and the peer's alike, during one call."""

from collections import deque

from teled.daemon.api import schema
from teled.daemon.core.effects import Discard
from teled.daemon.core.game import facts
from teled.daemon.core.game.facts import AnyFact
from teled.daemon.core.game.state import GameState, load
from teled.daemon.core.io import Log
from teled.daemon.core.session import translate
from teled.daemon.core.session.base import Context
from teled.wire import messages
from teled.wire.link import Link


class GameSync:
    """Records what the peer's messages say, and sends what home records. Raises LinkFull."""

    def __init__(self, context: Context, link: Link, peer: schema.Peer) -> None:
        self._context = context
        self._game = game = context.game
        self._link = link
        self._reader = translate.MessageReader()
        self._undelivered: deque[tuple[int, schema.GameDelivered]] = deque()
        self._proposal = game.meet(peer.id)  # from an earlier call, and never answered
        proposal_id = self._proposal.opening.id if self._proposal else ""
        self._send(translate.standing(game.state, proposal_id))

    @property
    def unfinished(self) -> bool:
        """A game is being played, or away may not know how it ended."""
        state = self._game.on_board
        playing = state is not None and state.result is None and state.dispute is None
        return playing or bool(self._undelivered)

    @property
    def awaits_answer(self) -> bool:
        """Home has resigned, and the peer has yet to accept."""
        state = self._game.on_board
        return state is not None and state.resigning and not (state.dispute or state.result)

    def compare(self, theirs: messages.Standing) -> None:
        """Take the peer's standing, and repeat what it lacks."""
        if self._proposal and self._proposal.opening.id == theirs.game.hex():
            self._game.start(load(self._proposal), proposed=True)
        elif self._proposal:
            self._context.perform(Discard(self._proposal.opening.id))
        before = self._game.state
        self.receive(theirs)
        state, peer_ply = self._game.state, self._reader.peer_ply
        if state and peer_ply is not None:
            self._repeat(state, peer_ply, delivered=theirs.ply >= state.ply)
        elif state and state is not before:
            self._context.out.append(Log("warning", f"the opponent no longer has game {state.id}"))
        self._send(messages.Settled())

    def _repeat(self, state: GameState, peer_ply: int, *, delivered: bool) -> None:
        moved_last = state.ply and state.side(state.ply - 1) == "home"
        if moved_last and delivered and self._game.on_board and not state.dispute:
            self._context.out.append(schema.GameDelivered(state.id, state.ply))
        for message in translate.repeats(state, peer_ply):
            count = self._send(message)
            if isinstance(message, messages.Move):
                peer_ply += 1
                self._undelivered.append((count, schema.GameDelivered(state.id, peer_ply)))

    def receive(self, message: messages.Message) -> None:
        if self._game.state:
            for fact in self._reader.read(self._game.state, message):
                state = self._game.record(fact)
                if translate.needs_answer(fact):
                    self.tell(state, fact)
        elif isinstance(message, messages.Move):
            raise messages.BadMessage("a move when there is no game")

    def tell(self, state: GameState, fact: AnyFact) -> None:
        count = self._send(translate.announcement(state, fact))
        if isinstance(fact, facts.Moved):
            self._undelivered.append((count, schema.GameDelivered(state.id, state.ply)))

    def delivered(self, count: int) -> None:
        """The peer has acknowledged, and so saved, this many of the call's messages."""
        while self._undelivered and self._undelivered[0][0] <= count:
            self._context.out.append(self._undelivered.popleft()[1])

    def _send(self, message: messages.Message) -> int:
        return self._link.send(messages.encode(message))
