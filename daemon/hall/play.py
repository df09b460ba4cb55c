"""What a player does in a game: each method becomes a fact, which the rules must allow."""

from typing import TypeAlias

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.later import Later
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import Room
from teled.daemon.hall.seating import Seating
from teled.daemon.hall.tables import Tables, require_playable
from teled.daemon.store.games import only_match
from teled.daemon.table import actions
from teled.daemon.table.facts import Fact, Proposal
from teled.daemon.table.table import GRACE_A_MOVE_S, LEAST_GRACE_S, Table
from teled.daemon.table.view import view

CLAIM_S = 300.0  # how long an opponent must have been away, while the claimant waited

Action: TypeAlias = (
    methods.MakeMove
    | methods.Resign
    | methods.MakeOffer
    | methods.AcceptOffer
    | methods.DeclineOffer
    | methods.Claim
)


class Play:
    def __init__(self, room: Room, tables: Tables, seating: Seating) -> None:
        self._room = room
        self._tables = tables
        self._seating = seating
        self._reported = "", 0  # the game and the turns of the last report of a delivery
        tables.followers.append(self._report_delivery)

    def view(self, presence: Presence, table: Table) -> schema.Game:
        game = view(table, table.seat_of(presence.id), self._room.now)
        opponent = self._room.present.get(game.peer.id)
        return replace(game, peer=opponent.peer) if opponent and opponent.peer.sealed else game

    def shown(self, presence: Presence) -> schema.Game | None:
        """The game on its board."""
        table = self._seating.board(presence)
        return self.view(presence, table) if table else None

    def on_board(self, presence: Presence) -> Table:
        if table := self._seating.board(presence):
            return table
        raise ApiError("no_game", "there is no game on the board")

    def own(self, presence: Presence, prefix: str) -> Table:
        """One of the player's games, by the start of its id. An error names no other game."""
        if not (ids := self._room.store.games.ids_from(prefix, presence.id)):
            raise ApiError("no_game", f"you have no game whose id starts with {prefix[:40]}")
        return self._tables.matching(only_match(prefix, ids))

    def preview(self, presence: Presence, move: str) -> schema.Game:
        table = self.on_board(presence)
        state = actions.play(table.state, self._move(table, move))
        return self.view(presence, table.with_facts(state, ()))

    # A player in this hall

    def act(self, presence: Presence, action: Action) -> schema.Game | Later[schema.Game]:
        table = self._table_for(presence, action)
        seat = table.seat_of(presence.id)
        if seat is None:
            raise ApiError("wrong_state", "you are only watching this game")
        require_playable(table)
        if self._tables.has_run_out(table):  # and the store could not take that yet
            raise ApiError("no_game", "the game is over: time has run out")
        if table.opening.terms.is_timed and not (table.live or isinstance(action, methods.Claim)):
            raise ApiError("not_connected", "a timed game goes on only with both players at it")
        table = self._tables.submit(table, fact := self._fact(table, seat, action))
        if fact.kind in ("move", "offer"):
            return self.view(presence, table)
        return self.once_agreed(presence, table)

    def abandon(self, presence: Presence, prefix: str) -> schema.Game:
        is_owner = presence is self._room.owner
        table = self._tables.matching(prefix) if is_owner else self.own(presence, prefix)
        seat = table.seat_of(presence.id)
        if table.state.result:
            raise ApiError("wrong_state", "that game is already over")
        if table.live:
            raise ApiError("game_in_progress", "that game is being played: resign it instead")
        return self.view(presence, self._tables.submit(table, abandonment(table, seat)))

    def once_agreed(self, presence: Presence, table: Table) -> schema.Game | Later[schema.Game]:
        """The game, once a station at the other seat has what was just done."""
        station = self._room.here(table.referee or table.opponent_of(presence.id))
        if station is None or station.user.kind != "station" or presence is not self._room.owner:
            return self.view(presence, table)
        later: Later[schema.Game] = Later()

        def answer(is_delivered: bool) -> None:
            now = self._tables.get(table.id) or table
            asked = [each.fact for each in table.outbox]
            if not is_delivered and table.referee:
                why = "the call ended first: this is saved, and the next call delivers it"
                later.settle(ApiError("not_connected", why))
            elif asked and asked[-1].kind == "claim" and not now.state.result:
                later.settle(ApiError("wrong_state", "the opponent has not been away long enough"))
            elif asked and asked[-1] not in now.agreed.facts[len(table.agreed.facts) :]:
                lapsed = ApiError("no_offer", "the offer lapsed before it was answered")
                later.settle(self.view(presence, now) if now.state.result else lapsed)
            else:
                later.settle(self.view(presence, now if table.referee else table))

        (station.when_answered if table.referee else station.when_delivered)(answer)
        return later

    def _table_for(self, presence: Presence, action: Action) -> Table:
        table = self._seating.board(presence)
        if action.id is not None and not (table and table.id == action.id):
            named = self._room.store.games.ids_from(action.id, presence.id)
            table = self.own(presence, action.id) if named else None
            if table is None or (table.state.result and table.id != presence.board):
                raise ApiError("stale_ply", f"no game {action.id[:40]} is being played")
        if table is None and self._seating.partner(presence) is None:
            raise ApiError("not_connected", "there is no call")
        table = table or self.on_board(presence)
        if isinstance(action, methods.MakeMove) and action.ply not in (None, table.state.ply):
            why = f"the board has moved on: game {table.id}, ply {table.state.ply}"
            raise ApiError("stale_ply", why)
        return table

    def _fact(self, table: Table, seat: int, action: Action) -> Fact:
        offer = table.state.offer
        theirs = offer.kind if offer and offer.seat != seat else ""
        match action:
            case methods.MakeMove(move):
                if table.state.turn != seat:
                    raise ApiError("not_your_turn", "it is the opponent's turn")
                return self._move(table, move)
            case methods.MakeOffer(kind):
                return Fact("accept" if kind == theirs == "draw" else "offer", seat, kind)
            case methods.AcceptOffer():
                return Fact("accept", seat, theirs)
            case methods.DeclineOffer():
                return Fact("decline", seat, theirs)
            case methods.Claim():
                self._check_claim(table, seat)
                return Fact("claim", seat)
        return Fact("resign", seat)

    def _move(self, table: Table, move: str) -> Fact:
        is_timed = table.opening.terms.is_timed
        left_ms = table.left_ms(table.state.ply % 2, self._room.now) if is_timed else 0
        return actions.move_fact(table.state, move, max(left_ms, 1))

    def _check_claim(self, table: Table, seat: int) -> None:
        room, terms, players = self._room, table.opening.terms, table.opening.players
        if not terms.rated or (terms.clock and terms.clock.days):
            raise ApiError(
                "wrong_state", "only a rated game without a clock of days can be claimed"
            )
        if not table.state.both_have_moved:
            raise ApiError("wrong_state", "you have not both moved: abandon the game instead")
        rival = room.here(players[1 - seat].id)
        if table.live or (rival and rival.board == table.id and not table.referee):
            raise ApiError("wrong_state", "the opponent is here")
        if table.leaver == seat and players[seat].id == room.owner.id and not table.referee:
            raise ApiError("wrong_state", "it was you who ended the call")
        if table.referee:  # which knows how long the opponent has been away
            if room.here(table.referee) is None:
                raise ApiError("not_connected", "a claim needs a call to the game's referee")
            return
        claimant, opponent = room.here(players[seat].id), room.user(players[1 - seat].id)
        stopped_at = max(opponent.last_seen or 0, (claimant and claimant.arrived_at) or room.now)
        if (wait_s := stopped_at + CLAIM_S - room.now) > 0 or opponent.kind == "owner":
            why = f"the opponent may still come back: claim in {max(wait_s, 1):.0f} seconds"
            raise ApiError("wrong_state", why)

    # A player at a station, in a game that this hall referees

    def judge(self, station: Presence, table: Table, proposal: Proposal) -> None:
        """Record a proposed fact, or what it truly comes to. Raises ApiError."""
        fact, seat = proposal.fact, table.seat_of(station.id)
        if seat is None or fact.seat != seat or fact.kind == "lapse":
            raise ApiError("wrong_state", "that is not this player's to say")
        if fact.kind == "abandon":
            fact = abandonment(table, seat)
        elif fact.kind != "forfeit":
            require_playable(table)
        if actions.is_stale(table.state, proposal):
            raise ApiError("stale_ply", "the board has moved on")
        if fact.kind == "claim":
            self._check_claim(table, seat)
        elif fact.kind == "move" and fact.left_ms is not None and table.opening.terms.clock:
            table, fact = self._within_grace(table, fact)
        self._tables.submit(table, fact)

    def _within_grace(self, table: Table, move: Fact) -> tuple[Table, Fact]:
        """A station times its own player, but cannot be believed beyond the grace that it has."""
        clock, seat = table.opening.terms.clock, table.state.ply % 2
        assert clock
        assert move.left_ms is not None
        measured_ms = table.state.left_ms(seat) - table.used_ms(self._room.now) + clock.increment_ms
        grace = list(table.grace_s)
        believed_ms = max(min(move.left_ms, measured_ms + int(grace[seat] * 1000)), 1)
        delay_s = (believed_ms - measured_ms) / 1000
        grace[seat] = max(grace[seat] - max(delay_s - GRACE_A_MOVE_S, 0), LEAST_GRACE_S)
        return replace(table, grace_s=(grace[0], grace[1])), replace(move, left_ms=believed_ms)

    def _report_delivery(self, before: Table, after: Table) -> None:
        """Tell the owner when the opponent has the owner's latest move."""
        room, state, old = self._room, after.agreed, before.agreed
        seat, has_resumed = after.seat_of(room.owner.id), after.live > before.live
        opponent = room.present.get(after.referee or after.opponent_of(room.owner.id))
        has_moved = state.turns > old.turns and state.ply > old.ply
        if seat is None or opponent is None or room.owner.board != after.id:
            return
        is_answered = state.ply % 2 == seat  # a reply shows that the move before it arrived
        ply, turns = state.ply - is_answered, state.turns - is_answered
        if ply < 1 or not (has_moved or (has_resumed and not is_answered)):
            return
        self._reported = ("", 0) if has_resumed else self._reported

        def report(is_delivered: bool) -> None:
            if is_delivered and (self._reported[0] != after.id or self._reported[1] < turns):
                self._reported = after.id, turns
                room.owner.send(schema.GameDelivered(after.id, ply))

        if after.referee or is_answered:
            report(True)
        elif opponent.attends(after):
            opponent.when_delivered(report)


def abandonment(table: Table, seat: int | None) -> Fact:
    """Giving up a timed or rated game loses it, unless the opponent left or it cannot go on."""
    terms, state = table.opening.terms, table.state
    counts = (terms.clock or terms.rated) and state.both_have_moved
    is_excused = seat is None or table.leaver == 1 - seat or table.dispute or state.unreadable
    return Fact("forfeit" if counts and not is_excused else "abandon", seat)
