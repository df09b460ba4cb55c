"""The games that the station at the other end referees, of which this hall holds copies."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.seats.peer import translate
from teled.daemon.seats.peer.sharing import Sharing
from teled.daemon.store.users import User
from teled.daemon.table import actions
from teled.daemon.table.facts import Fact, Proposal
from teled.daemon.table.state import GameState, step
from teled.daemon.table.table import Table
from teled.wire import messages
from teled.wire.messages import CHECK_SIZE, NO_SEAT, BadMessage

MAX_COPIES = 100  # unfinished ones from one referee
_ABANDONING = ("abandon", "forfeit")
_GIVING_UP = ("resign", "time", *_ABANDONING)

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Sent:
    """A proposal that has had no answer. Once `is_void`, its answer changes nothing."""

    game_id: str
    proposal: Proposal
    is_void: bool = False
    waiting: list[Callable[[bool], None]] = field(default_factory=list)


class CopySide:
    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        self._hall, self._channel, self._peer = sharing.hall, sharing.channel, sharing.peer
        self._tables, self._owner = sharing.hall.tables, sharing.hall.room.owner
        self._sent: deque[_Sent] = deque()
        self._live: dict[str, bool] = {}  # each game that the referee is keeping up to date

    def is_live(self, table: Table) -> bool:
        return self._live.get(table.id, False)

    @property
    def is_unanswered(self) -> bool:
        return bool(self._sent)

    def own(self, game_id: str) -> Table | None:
        table = self._tables.get(game_id)
        return table if table and table.referee == self._peer.id else None

    # Comparing, as a call begins

    def listed(self) -> list[Table]:
        ids = self._hall.room.store.games.open_copies(self._owner.id, self._peer.id)
        tables = filter(None, map(self._tables.get, ids[:MAX_COPIES]))
        return [each for each in tables if each.damaged or not each.state.unreadable]

    def holds(self, table: Table) -> messages.Holds:
        """A damaged copy gives a check that fits nothing, so the referee sends the whole game."""
        check = bytes(CHECK_SIZE) if table.damaged else table.agreed.check[:CHECK_SIZE]
        spent_ms = table.spent_ms if table.opening.terms.is_timed and not table.outbox else 0
        return messages.Holds(bytes.fromhex(table.id), len(table.agreed.facts), check, spent_ms)

    def resume(self, table: Table) -> None:
        """The peer has this copy's Holds. Send what waited in the outbox."""
        self._live[table.id] = table.seat_of(self._peer.id) is not None
        # In a timed game, an offer and its answer end with the call.
        lapsing = ("offer", "accept", "decline") if table.opening.terms.is_timed else ()
        outbox = tuple(each for each in table.outbox if each.fact.kind not in lapsing)
        for proposal in () if table.damaged else outbox:
            self._send(table, proposal, may_be_bare=False)
        if table.dispute or outbox != table.outbox:
            self._tables.update(
                table, replace(table.with_facts(table.agreed, outbox), dispute=None)
            )

    def opened(self, opened: messages.Opened, theirs: GameState) -> Table | None:
        """Take a whole game from its referee."""
        room, table = self._hall.room, self._tables.get(theirs.opening.id)
        fresh = Table(agreed=theirs, state=theirs, referee=self._peer.id)
        is_watched = opened.seat == NO_SEAT
        if not (self._peer.is_host or self._peer.user.visited) or (
            is_watched and not self._peer.is_host
        ):
            self._channel.send(messages.Dispute(opened.game, "that station asked for no such game"))
            return None
        if table and table.serial and (table.referee != self._peer.id or is_watched):
            why = f"game {table.id} is saved with another referee, so a copy may be damaged"
            room.owner.notify(f"{self._peer.user.name}'s {why}.")
            self._channel.send(messages.Dispute(opened.game, why))
            return None
        self._live[fresh.id] = opened.live
        if is_watched:
            return self._hall.seating.show(self._tables.add(fresh, is_saved=False), self._owner)
        if table and table.serial:
            return self._reconcile(table, theirs)
        if len(room.store.games.open_copies(self._owner.id, self._peer.id)) >= MAX_COPIES:
            raise BadMessage(f"over {MAX_COPIES} unfinished games")
        opponent = theirs.opening.players[1 - opened.seat]
        if opponent.id != self._peer.id:
            room.save_user(User(opponent.id, "distant", opponent.name))
        table = self._tables.add(fresh)
        if not opened.live:
            self._confirm(table)
        if self._peer.arrived_at is not None:
            self._hall.seating.show_new(table, self._owner if opened.ticket else None)
        return self.own(table.id)

    def _reconcile(self, table: Table, theirs: GameState) -> Table:
        """Take the referee's copy, unless that would lose something of this one."""
        self.pause(table)
        theirs = replace(theirs, opening=replace(table.opening, terms=theirs.opening.terms))
        outbox = table.outbox if table.damaged else self._lacking(table, theirs)
        merged = replace(table.with_facts(theirs, outbox), damaged=False, dispute=None)
        ours, new = table.state, merged.state
        kept = (table.agreed if theirs.result else ours).moves  # an ending overtakes the outbox
        keeps_moves = new.moves[: len(kept)] == kept or (
            new.takebacks > ours.takebacks and table.is_open
        )
        gives_up_again = any(each.fact.kind in _GIVING_UP for each in merged.outbox)
        keeps_result = table.is_open or new.result == ours.result or gives_up_again
        is_same_game = ours.opening.terms == theirs.opening.terms
        if not table.damaged and not (keeps_moves and keeps_result and is_same_game):
            counts = f"{ours.ply} moves here and {theirs.ply} there"
            for_peer = (
                f"its copy has {ours.ply} moves, and differs from yours, which has {theirs.ply}"
            )
            return self._sharing.dispute(table, f"the two copies differ: {counts}", for_peer)
        if table.damaged:
            log.warning("game %s is restored from the referee's copy", table.id)
        return self._confirm(self._tables.update(table, merged, whole=True))

    def _lacking(self, table: Table, theirs: GameState) -> tuple[Proposal, ...]:
        """What the owner did that the referee's copy lacks: one move, and then giving up."""
        seat, ours, turns = table.seat_of(self._owner.id), table.state, theirs.turns
        own = [
            replace(each, seat=seat)
            for each in (*table.agreed.facts, *(p.fact for p in table.outbox))
            if each.seat == seat or each == Fact("abandon", None)  # as an imported game has it
        ]
        lacking = []
        if ours.moves[:-1] == theirs.moves and ours.ply and theirs.turn == seat:
            lacking.append(Proposal(turns, [each for each in own if each.kind == "move"][-1]))
        lacking += [Proposal(turns + len(lacking), each) for each in own if each.kind in _GIVING_UP]
        return tuple(lacking)

    def _confirm(self, table: Table) -> Table:
        self._channel.send(self.holds(table))
        self.resume(table)
        return self._tables.refresh(self.own(table.id) or table)

    def disputed(self, table: Table, why: str) -> None:
        self.pause(table)
        if table.state.result and table.state.result.reason == "abandoned":
            self._settle_alone(table)
        else:
            self._tables.update(table, replace(table, dispute=f"the referee says: {why}"))

    def _settle_alone(self, table: Table) -> None:
        """A disputed game is abandoned without the referee, which may not even have it."""
        for proposal in table.outbox:
            if proposal.fact.kind in _ABANDONING:
                self._send(table, proposal, may_be_bare=False)
        self.pause(table)
        self._tables.update(table, table.with_facts(table.state, ()))

    def pause(self, table: Table) -> None:
        """Stop play until the two copies have been compared. The outbox is kept."""
        self._live.pop(table.id, None)
        for sent in self._sent:
            sent.is_void |= sent.game_id == table.id

    # Playing

    def follow(self, before: Table, after: Table) -> None:
        added = after.outbox[len(before.outbox) :] if after.agreed is before.agreed else ()
        if added and after.dispute and after.state.result:
            self._settle_alone(after)
        elif after.id in self._live:
            for proposal in added:
                # With no take-back in the air, no move can cross this one.
                is_plain = len(after.outbox) == 1 and after.agreed.offer is None
                self._send(after, proposal, may_be_bare=is_plain)

    def _send(self, table: Table, proposal: Proposal, *, may_be_bare: bool) -> None:
        self._sharing.send_fact(table, proposal, may_be_bare=may_be_bare)
        self._sent.append(_Sent(table.id, proposal))

    def when_answered(self, then: Callable[[bool], None]) -> bool:
        """Have `then` wait for the answer to the last proposal. Give false if there is none."""
        if self._sent:
            self._sent[-1].waiting.append(then)
        return bool(self._sent)

    def answered(self, *, is_taken: bool) -> None:
        if not self._sent:
            raise BadMessage("an answer to no proposal")
        sent = self._sent[0]
        if (table := self.own(sent.game_id)) and not sent.is_void:
            outbox = tuple(each for each in table.outbox if each != sent.proposal)
            if is_taken:
                self._apply(table, sent.proposal)
            elif outbox != table.outbox:
                self._tables.update(table, table.with_facts(table.agreed, outbox))
        for then in self._sent.popleft().waiting:
            then(True)

    def told(self, table: Table, message: messages.Fact | messages.BareMove) -> None:
        """Take a fact from the referee."""
        if table.id not in self._live:
            if isinstance(message, messages.Fact) and message.kind in _ABANDONING and table.is_open:
                fact = translate.read_fact(table.agreed, message).fact
                self._tables.update(table, table.with_facts(step(table.agreed, fact), ()))
            return
        is_own_turn = table.agreed.turn == table.seat_of(self._owner.id)
        if isinstance(message, messages.BareMove) and is_own_turn and self._sent:
            self.answered(is_taken=True)  # a reply stands for the Done of the move before it
            table = self.own(table.id) or table
        try:
            proposal = translate.read_fact(table.agreed, message)
            self._check_author(table, proposal.fact)
        except ApiError as error:
            self._refuse(table, error)
        else:
            self._apply(table, proposal)

    def _check_author(self, table: Table, fact: Fact) -> None:
        """Only as a call begins can the referee know of something that the owner here forgot."""
        is_own = table.serial and fact.seat == table.seat_of(self._owner.id)
        could_be = table.outbox or fact.kind in ("time", "lapse") or self._peer.arrived_at is None
        if is_own and not could_be:
            raise ApiError("wrong_state", "the player here never did that")

    def _apply(self, table: Table, proposal: Proposal) -> None:
        try:
            agreed = actions.play(table.agreed, proposal.fact)
        except ApiError as error:
            self._refuse(table, error)
            return
        outbox = tuple(each for each in table.outbox if each != proposal)
        self._tables.update(table, table.with_facts(agreed, outbox))
        if agreed.result and table.serial:
            self._live.pop(table.id, None)

    def _refuse(self, table: Table, error: ApiError) -> None:
        self.pause(table)
        refused = f"what followed move {table.agreed.ply} was refused"
        told = actions.told_to_caller(error).message
        self._sharing.dispute(table, f"{refused}: {error.message}", f"{refused}: {told}")

    def attend(self, table: Table, attendance: messages.Attendance) -> None:
        if table.id not in self._live:
            return
        self._live[table.id] = attendance.live
        seat = table.seat_of(self._owner.id)
        table = self._tables.refresh(table, None if seat is None else 1 - seat)
        if table.opening.terms.is_timed and table.state.turn != seat and not table.outbox:
            self._tables.update(
                table, replace(table, spent_ms=attendance.spent_ms, running_since=None)
            )

    def close(self) -> None:
        while self._sent:
            for then in self._sent.popleft().waiting:
                then(False)
