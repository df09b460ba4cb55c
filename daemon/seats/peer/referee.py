"""The games that this hall referees, and that the station at the other end plays or watches."""

import logging
from typing import Any

from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.later import Later
from teled.daemon.seats.peer import translate
from teled.daemon.seats.peer.sharing import Sharing
from teled.daemon.store.database import StorageFailed
from teled.daemon.table import actions
from teled.daemon.table.facts import Fact, Proposal
from teled.daemon.table.state import GameState, check_after
from teled.daemon.table.table import Table
from teled.wire import messages
from teled.wire.messages import CHECK_SIZE

NO_RECORD = "the other station has no record of it: an older store may have been put back there"
DAMAGED = "this station's copy is damaged and the opponent's differs; accepting takes theirs"
RESTORE_ADVICE = "if an older store was put back here, accepting takes the opponent's copy"

log = logging.getLogger(__name__)


class RefereeSide:
    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        self._tables, self._channel = sharing.hall.tables, sharing.channel
        self._peer = sharing.peer
        self._sent: dict[str, int] = {}  # how many facts the peer has of each game in play
        self._said_live: dict[str, bool] = {}
        self._judging: Fact | None = None  # the proposal that is being recorded
        self.unshared: set[str] = set()  # games that cannot go on in this call, or not yet
        self.unanswered: set[str] = set()  # those of them about which the peer is being asked
        self._wanted: dict[str, Later[Any] | None] = {}  # with the reply, if a player asked
        self._done_in = ""  # the game of the last proposal that was taken
        self.ticket = 0  # of the Start that is being carried out

    # Comparing, as a call begins

    def compare(self, holds: messages.Holds) -> None:
        game_id = holds.game.hex()
        table, is_second_try = self._own(game_id), game_id in self.unanswered
        self.unanswered.discard(game_id)
        self.unshared.add(game_id)
        if table is None:
            why = f"{self._peer.user.name} has game {game_id}, of which there is no record here"
            log.warning("%s", why)
            self._sharing.hall.room.owner.notify(f"{why}.")
            self._channel.send(messages.Dispute(holds.game, NO_RECORD))
        elif table.damaged:
            self._want(table, None)
        elif table.state.unreadable or not self._sharing.can_play(table):
            self._sharing.dispute(table, "one station lacks this game's rules for now")
        elif self._is_prefix(table, holds):
            # Facts that followed a new game's Opened may have crossed the Holds that answers it.
            self._catch_up(table, holds, 0 if is_second_try else self._sent.get(game_id, 0))
        elif is_second_try:
            self._sharing.dispute(table, "the two stations' copies differ")
        else:
            self._check_whole(table)

    def compare_again(self, holds: messages.Holds) -> None:
        """After the greeting, a Holds can only answer a game that was sent whole."""
        if table := self._own(holds.game.hex()):
            self.compare(holds)
            self.tell_attendance(self._tables.refresh(self._own(table.id) or table))

    def _is_prefix(self, table: Table, holds: messages.Holds) -> bool:
        facts = table.agreed.facts
        check = check_after(table.opening, facts[: holds.facts])
        return holds.facts <= len(facts) and check[:CHECK_SIZE] == holds.check

    def _catch_up(self, table: Table, holds: messages.Holds, on_the_way: int) -> None:
        self.unshared.discard(table.id)
        self._sent[table.id] = max(holds.facts, on_the_way)
        is_their_turn = table.state.turn == table.seat_of(self._peer.id)
        is_same_turn = holds.facts == len(table.agreed.facts) and table.opening.terms.is_timed
        spent_ms = max(table.spent_ms, holds.spent_ms * (is_their_turn and is_same_turn))
        self._send_facts(table)
        # The peer takes a game with this hall's owner to be live, unless it is told otherwise.
        self._said_live[table.id] = table.seat_of(self._sharing.hall.room.owner.id) is not None
        if table.opening.terms.is_timed and not (is_their_turn or table.state.result):
            self._send_attendance(table, live=self._said_live[table.id])
        if table.dispute or spent_ms != table.spent_ms:
            self._tables.update(table, replace(table, dispute=None, spent_ms=spent_ms))

    def offer_the_rest(self) -> None:
        """Send the unfinished games of which the peer has said nothing."""
        for table in self._tables.open_of(self._peer.id):
            if table.referee or table.id in self._sent or table.id in self.unshared:
                continue
            self.unshared.add(table.id)
            if self._sharing.can_play(table) and not table.state.unreadable:
                self._check_whole(table)

    def _check_whole(self, table: Table) -> None:
        """The peer answers with a Holds if it takes this copy, and otherwise with a Dispute."""
        try:
            self._sharing.send_whole(table, live=False)
            self.unanswered.add(table.id)
        except ApiError as error:
            self._sharing.dispute(table, error.message, actions.told_to_caller(error).message)

    def disputed(self, table: Table, why: str) -> None:
        self.unanswered.discard(table.id)
        self.unshared.add(table.id)
        if later := self._wanted.pop(table.id, None):
            later.settle(ApiError("wrong_state", f"the opponent says: {why}"))
        if table.seat_of(self._peer.id) is not None and not table.state.result:
            dispute = f"the opponent says: {why}; {RESTORE_ADVICE}"
            self._tables.update(table, replace(table, dispute=dispute))

    # Restoring from the peer's copy

    def restore(self, table: Table) -> Later[Any]:
        later: Later[Any] = Later()
        self._want(table, later)
        return later

    def _want(self, table: Table, later: Later[Any] | None) -> None:
        self._wanted[table.id] = later
        self.unanswered.add(table.id)
        self._channel.send(messages.Want(bytes.fromhex(table.id)))

    def is_wanted(self, game_id: str) -> bool:
        return game_id in self._wanted

    def take_copy(self, theirs: GameState) -> None:
        """Unless a player here asked for it, it must be the very game that was saved here."""
        hall, table = self._sharing.hall, self._own(theirs.opening.id)
        assert table
        later = self._wanted.pop(table.id)
        self.unanswered.discard(table.id)
        if later is None and theirs.check not in (
            hall.room.store.games.stored_hash(table),
            table.agreed.check,
        ):
            self._sharing.dispute(table, DAMAGED, "its copy is damaged, and had more than yours")
            return
        state = replace(theirs, opening=replace(table.opening, terms=theirs.opening.terms))
        restored = replace(table.with_facts(state, ()), damaged=False, dispute=None)
        self._check_whole(table := self._tables.update(table, restored, whole=True))
        log.warning("game %s is restored from the opponent's copy", table.id)
        if later:
            self._channel.when_delivered(
                lambda _: later.settle(
                    hall.play.view(hall.room.owner, self._own(table.id) or table)
                )
            )

    # Playing

    def is_sent(self, table: Table) -> bool:
        return table.id in self._sent

    def open(self, table: Table) -> None:
        """Send a game that has begun, or that the peer is to watch."""
        try:
            self._sharing.send_whole(table, live=table.live, ticket=self.ticket)
        except ApiError as error:
            self.unshared.add(table.id)
            self._peer.notify(f"That game cannot be sent: {actions.told_to_caller(error).message}.")
            return
        self.ticket = 0
        self._sent[table.id], self._said_live[table.id] = len(table.agreed.facts), table.live

    def close(self, game_id: str) -> None:
        """The peer no longer watches this game."""
        table = self._tables.get(game_id)
        if (
            table
            and not table.concerns(self._peer.id)
            and self._sent.pop(game_id, None) is not None
        ):
            self._channel.send(messages.Reset(bytes.fromhex(game_id)))

    def follow(self, before: Table, after: Table) -> None:
        if after.id in self._sent and after.id not in self.unshared:
            self._send_facts(after)
            self.tell_attendance(after)
        elif after.state.result and not before.state.result and after.dispute:
            last = Proposal(after.state.turns, after.agreed.facts[-1])
            self._sharing.send_fact(after, last, may_be_bare=False)

    def tell_attendance(self, table: Table) -> None:
        is_news = self._said_live.get(table.id, table.live) != table.live
        if is_news and self._peer.arrived_at is not None and not table.state.result:
            self._send_attendance(table, live=table.live)

    def _send_attendance(self, table: Table, *, live: bool) -> None:
        self._said_live[table.id] = live
        spent_ms = table.used_ms(self._sharing.hall.room.now) if table.opening.terms.is_timed else 0
        self._channel.send(messages.Attendance(bytes.fromhex(table.id), live, spent_ms))

    def _send_facts(self, table: Table) -> None:
        channel, facts, seat = self._channel, table.agreed.facts, table.seat_of(self._peer.id)
        if self._sent[table.id] < len(facts):
            for proposal in translate.numbered(facts)[self._sent[table.id] :]:
                fact, writer = proposal.fact, self._sharing.writer
                if fact == self._judging and fact.seat == seat:
                    self._judging, self._done_in = None, table.id
                    channel.send_done(for_move=fact.kind == "move")
                    continue
                message = writer.message(table.state, proposal, may_be_bare=fact.seat != seat)
                if isinstance(message, messages.BareMove) and channel.owes_done:
                    channel.owes_done = self._done_in != table.id  # a reply shows that it was taken
                channel.send(message)
        self._sent[table.id] = len(facts)
        if table.state.result and seat is not None:
            del self._sent[table.id]
            self._said_live.pop(table.id, None)

    def judge(self, game_id: str, message: messages.Fact | messages.BareMove) -> None:
        """Answer a proposal. Raises StorageFailed, so that the peer keeps it for the next call."""
        table = self._own(game_id)
        is_ending = isinstance(message, messages.Fact) and message.kind in ("abandon", "forfeit")
        try:
            if table is None or (game_id in self.unshared and not (is_ending and table.dispute)):
                raise ApiError("no_game", "that game is not being played here")
            proposal = translate.read_fact(table.state, message)
            self._judging = None if game_id in self.unshared else proposal.fact
            self._sharing.hall.play.judge(self._peer, table, proposal)
            if self._judging is not None or game_id in self.unshared:
                raise ApiError("stale_ply", "it was recorded in another form")
        except StorageFailed:
            raise
        except ApiError as error:
            is_move = isinstance(message, messages.BareMove) or message.kind == "move"
            if table and is_move and error.name not in ("no_game", "stale_ply"):
                self.unshared.add(game_id)
                refused = f"move {table.state.ply + 1} was refused"
                told = actions.told_to_caller(error).message
                self._sharing.dispute(table, f"{refused}: {error.message}", f"{refused}: {told}")
            self._channel.refuse(0, error)
        finally:
            self._judging = None

    def _own(self, game_id: str) -> Table | None:
        table = self._tables.get(game_id)
        is_shared = table and table.referee is None and table.seat_of(self._peer.id) is not None
        return table if is_shared else None
