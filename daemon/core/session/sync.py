"""Keeps home's game and the peer's alike, during one call."""

from collections import deque

from teled.daemon.api import schema
from teled.daemon.core.effects import Discard
from teled.daemon.core.session import translate
from teled.daemon.core.session.reader import MessageReader
from teled.daemon.line.io import Log
from teled.daemon.line.session import Context
from teled.daemon.table import facts
from teled.daemon.table.facts import AnyFact
from teled.daemon.table.state import GameState, load
from teled.wire import messages
from teled.wire.link import Link


class GameSync:
    """Records what the peer's messages say, and sends what home records. Raises LinkFull."""

    def __init__(self, context: Context, link: Link, peer: schema.Peer, *, short: bool) -> None:
        """With `short`, moves are sent in their short form where they have one."""
        self._short = short
        self._told_result = 0  # the count of the last message that told of a draw or a loss on time
        self._sent = self._delivered = 0  # counts of the call's messages
        self._context = context
        self._game = game = context.game
        self._link = link
        self._reader = MessageReader()
        self._undelivered: deque[tuple[int, schema.GameDelivered]] = deque()
        self._proposal = game.load_for_peer(peer.id)  # from an earlier call, and never answered
        proposal_id = self._proposal.opening.id if self._proposal else ""
        self._send(translate.standing(game.state, proposal_id))

    @property
    def unfinished(self) -> bool:
        """A game is being played, or away may not know how it ended."""
        state = self._game.on_board
        playing = state is not None and state.result is None and state.dispute is None
        return playing or bool(self._undelivered) or self._told_result > self._delivered

    @property
    def all_delivered(self) -> bool:
        return self._delivered >= self._sent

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
        state, peer = self._game.state, self._reader.peer
        if state and peer:
            self._repeat(state, peer, theirs)
        elif state and state is not before:
            self._context.out.append(Log("warning", f"the opponent no longer has game {state.id}"))
        self._send(messages.Settled())

    def _repeat(
        self, state: GameState, peer: translate.PeerPosition, theirs: messages.Standing
    ) -> None:
        same = (theirs.game.hex(), theirs.takebacks) == (state.id, state.takebacks)
        delivered = same and theirs.ply >= state.ply
        moved_last = state.ply and state.side(state.ply - 1) == "home"
        if moved_last and delivered and self._game.on_board and not state.dispute:
            self._context.out.append(schema.GameDelivered(state.id, state.ply))
        plies = iter(range(peer.ply + 1, state.ply + 1))
        for message in translate.repeats(state, peer):
            count = self._send(message)
            if isinstance(message, messages.Move):
                self._undelivered.append((count, schema.GameDelivered(state.id, next(plies))))

    def receive(self, message: messages.Message) -> None:
        if self._game.state:
            for fact in self._reader.read(self._game.state, message):
                state = self._game.record(fact)
                if translate.needs_answer(fact):
                    self.tell(state, fact)
        elif isinstance(message, messages.Move):
            raise messages.BadMessage("a move when there is no game")

    def tell(self, state: GameState, fact: AnyFact) -> None:
        count = self._send(translate.announcement(state, fact, short=self._short))
        if isinstance(fact, facts.Moved):
            self._undelivered.append((count, schema.GameDelivered(state.id, state.ply)))
        elif isinstance(fact, facts.Drawn | facts.TimedOut):
            self._told_result = count

    def delivered(self, count: int) -> None:
        """The peer has acknowledged, and so saved, this many of the call's messages."""
        self._delivered = count
        while self._undelivered and self._undelivered[0][0] <= count:
            self._context.out.append(self._undelivered.popleft()[1])

    def _send(self, message: messages.Message) -> int:
        self._sent = self._link.send(messages.encode(message))
        return self._sent
