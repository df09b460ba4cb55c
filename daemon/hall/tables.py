"""Holds the tables. Every change to a game is saved here, and only then shown to anyone."""

import logging
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import COMPUTER, Room
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.games import only_match
from teled.daemon.table import actions
from teled.daemon.table import state as states
from teled.daemon.table.clock import DAY_MS
from teled.daemon.table.facts import Fact, Proposal
from teled.daemon.table.table import Table

RESTING_TABLES = 256  # kept in memory, besides those that are live
CLOCK_SAVE_S = 2.0  # a crash gives a running clock no more time back than this

log = logging.getLogger(__name__)


class Tables:
    """Each of `followers` is called after a change, with the table as it was and as it is."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._live: dict[str, Table] = {}
        self._resting: OrderedDict[str, Table] = OrderedDict()
        self.lookers: defaultdict[str, dict[Presence, None]] = defaultdict(dict)  # by game
        self.followers: list[Callable[[Table, Table], None]] = []
        self._watch_days()

    # Finding

    def get(self, game_id: str | None) -> Table | None:
        if game_id is None:
            return None
        if table := self._live.get(game_id) or self._resting.get(game_id):
            return table
        if table := self._room.store.games.get(game_id):
            if table.damaged:
                log.error("the saved copy of game %s is damaged", game_id)
            self._keep(table)
        return table

    def peek(self, game_id: str) -> Table | None:
        """As `get`, for a list of games that should not crowd out those in use."""
        kept = self._live.get(game_id) or self._resting.get(game_id)
        return kept or self._room.store.games.get(game_id)

    def matching(self, prefix: str) -> Table:
        """The one game whose id starts so. Raises no_game."""
        games = self._room.store.games
        table = self._live.get(prefix) or self.get(only_match(prefix, games.ids_from(prefix)))
        assert table
        return table

    def open_of(self, user_id: str) -> list[Table]:
        """The games in which play depends on this user: its own, and those that it referees."""
        games = self._room.store.games
        ids = (*games.open_ids(user_id), *games.open_copies(self._room.owner.id, user_id))
        return list(filter(None, map(self.get, dict.fromkeys(ids))))

    def live_of(self, user_id: str) -> list[Table]:
        return [each for each in self._live.values() if each.concerns(user_id)]

    def _player_ids(self, table: Table) -> tuple[str, str]:
        return table.opening.players[0].id, table.opening.players[1].id

    def _keep(self, table: Table) -> None:
        self._resting.pop(table.id, None)
        self._live.pop(table.id, None)
        (self._live if table.live else self._resting)[table.id] = table
        if len(self._resting) > RESTING_TABLES:
            self._resting.popitem(last=False)

    # Changing

    def add(self, table: Table, *, is_saved: bool = True) -> Table:
        """Take in a game, and tell nobody. One that is only watched from afar is not saved."""
        if is_saved:
            table = self._with_clock(table)
            with self._room.store.transaction():
                table = self._count(self._room.store.games.add(table, self._days_due(table)))
            self._watch_days()
            log.info("game %s of %s began", table.id, table.opening.terms.game)
        self._keep(table := self._with_presence(table))
        self._start_clock(table)
        return table

    def submit(self, table: Table, fact: Fact) -> Table:
        """Record what a player here did. In a copy, it goes to the outbox. Raises ApiError."""
        if table.damaged:  # it can only be abandoned, and nothing else is left of it then
            state = actions.play(states.load(table.opening, ()), fact)
            return self.update(
                table, replace(table.with_facts(state, ()), damaged=False), whole=True
            )
        state = actions.play(table.state, fact)
        if table.referee is None:
            return self.update(table, table.with_facts(state, ()))
        outbox = (*table.outbox, Proposal(table.state.turns, fact))
        return self.update(table, table.with_facts(table.agreed, outbox))

    def update(self, before: Table, after: Table, *, whole: bool = False) -> Table:
        """Save a change and show it. `whole` says that the earlier facts have changed too."""
        after = self._with_presence(after)
        if after.serial:
            games, due = self._room.store.games, self._days_due(after)
            with self._room.store.transaction():
                if whole:
                    games.rewrite(after, due)
                else:
                    games.save(after, len(before.agreed.facts), due)
                after = self._count(after)
        return self._show(before, after)

    def refresh(self, table: Table, leaver: int | None = None) -> Table:
        """Somebody has come or gone, which may start or stop play. A full disk cannot stop that."""
        after = self._with_presence(table)
        if after.live == table.live:
            return table
        after = replace(after, leaver=None if after.live else leaver)
        terms, offer = table.opening.terms, table.state.offer
        if not (terms.is_timed or terms.rated or terms.clock):
            return self._show(table, after)
        saved = after
        if terms.is_timed and offer and table.referee is None:
            lapsed = states.step(table.agreed, Fact("lapse", offer.seat))
            saved = after.with_facts(lapsed, ())
        try:
            return self.update(table, saved)
        except StorageFailed as error:
            log.error("%s", error.message)
            return self._show(table, after)

    def _count(self, table: Table) -> Table:
        if table.is_open or table.counted:
            return table
        self._room.store.scores.count(table, self._room.now)
        return replace(table, counted=True)

    def _show(self, before: Table, after: Table) -> Table:
        room = self._room
        self._keep(after)
        concerned = (*self._player_ids(after), after.referee or "")
        players = filter(None, map(room.present.get, concerned))
        for presence in {**dict.fromkeys(players), **self.lookers.get(after.id, {})}:
            presence.follow(before, after, room.now)
        if (result := after.state.result) and result != before.state.result:
            winner = (
                "nobody" if result.winner is None else after.opening.players[result.winner].name
            )
            log.info("game %s: %s won (%s)", after.id, winner, result.reason)
        if after.dispute and after.dispute != before.dispute:
            log.warning("game %s waits: %s", after.id, after.dispute)
        self._start_clock(after)
        if after.opening.terms.clock and after.opening.terms.clock.days:
            self._watch_days()
        for follow in self.followers:
            follow(before, after)
        return self.get(after.id) or after

    # Who is there

    def _with_presence(self, table: Table) -> Table:
        return self._with_clock(replace(table, live=self._can_go_on(table)))

    def _can_go_on(self, table: Table) -> bool:
        if table.state.result or table.state.unreadable or table.dispute:
            return False
        room = self._room
        needed = [table.referee] if table.referee else self._player_ids(table)
        # A stopped clock starts again only when both players are looking at it.
        must_look = table.opening.terms.is_timed and table.state.both_have_moved and not table.live
        for user_id in needed:
            presence = room.present.get(user_id)
            if user_id != COMPUTER.id and not (presence and presence.attends(table)):
                return False
            is_looking = room.is_computer(user_id) or (presence and presence.board == table.id)
            if must_look and not (is_looking or table.referee):
                return False
        return True

    # Clocks

    def _with_clock(self, table: Table) -> Table:
        """Stop a clock that should not run, and start one of days."""
        is_timed = table.opening.terms.is_timed
        runs = table.clock_counts and (table.live or not is_timed)
        if not runs and table.running_since is not None:
            return replace(table, spent_ms=self._surely_spent_ms(table), running_since=None)
        if runs and not is_timed and table.running_since is None:
            return replace(table, running_since=self._room.now)
        return table

    def _start_clock(self, table: Table) -> None:
        """A guest's turn is timed once it has been drawn. A station has its grace instead."""
        self._set_flag(table)
        is_due = table.opening.terms.is_timed and table.live and table.clock_counts
        if not is_due or table.running_since is not None:
            return

        def start(is_delivered: bool) -> None:
            now = self._live.get(table.id)
            is_same_turn = is_delivered and now and now.state.turns == table.state.turns
            if now and is_same_turn and now.clock_counts and now.running_since is None:
                self._keep(now := replace(now, running_since=self._room.now))
                self._set_flag(now)

        mover = self._room.present.get(self._mover(table))
        if mover and mover.user.is_guest:
            mover.when_delivered(start)
        else:
            start(True)

    def _mover(self, table: Table) -> str:
        return self._player_ids(table)[table.state.ply % 2]

    def _grace_s(self, table: Table) -> float:
        """How far behind this hall may be in hearing from the seat to move."""
        clock, mover = table.opening.terms.clock, self._mover(table)
        if table.referee or self._room.user(mover).kind != "station" or clock is None:
            return 0.0
        return clock.days * DAY_MS / 1000 or table.grace_s[table.state.ply % 2]

    def _surely_spent_ms(self, table: Table) -> int:
        used_ms = table.used_ms(self._room.now) - int(self._grace_s(table) * 1000)
        return max(table.spent_ms, used_ms)

    def _due(self, table: Table) -> float | None:
        """When the seat to move loses on time, if that is for this hall to say."""
        is_ours = table.referee is None or self._mover(table) == self._room.owner.id
        if table.running_since is None or not is_ours:
            return None
        left_ms = table.state.left_ms(table.state.ply % 2) - table.spent_ms
        return table.running_since + left_ms / 1000 + self._grace_s(table)

    def _days_due(self, table: Table) -> float | None:
        """The computer moves when its opponent next calls, if a restart kept it from moving."""
        is_exempt = table.opening.terms.is_timed or self._room.is_computer(self._mover(table))
        return None if is_exempt else self._due(table)

    def _set_flag(self, table: Table) -> None:
        room = self._room
        if table.opening.terms.is_timed:
            room.set_timer(("flag", table.id), self._due(table), partial(self._time_out, table.id))
            if table.running_since is not None and not room.has_timer("clocks"):
                room.set_timer("clocks", room.now + CLOCK_SAVE_S, self._save_clocks)

    def _watch_days(self) -> None:
        due, game_id = self._room.store.games.next_due() or (None, "")
        self._room.set_timer("days", due, partial(self._time_out, game_id))

    def _time_out(self, game_id: str) -> None:
        if (table := self.get(game_id)) is None:
            return
        if self.has_run_out(table):
            self.submit(table, Fact("time", table.state.turn))
        else:
            self.update(table, table)  # which stops its clock, or saves when it is truly due

    def has_run_out(self, table: Table) -> bool:
        due = self._due(table)
        return table.clock_counts and due is not None and due <= self._room.now

    def _save_clocks(self) -> None:
        room = self._room
        running = [each for each in self._live.values() if each.running_since is not None]
        timed = [each for each in running if each.opening.terms.is_timed and each.serial]
        with room.store.transaction():
            for table in timed:
                room.store.games.save_time(table, self._surely_spent_ms(table))
        room.set_timer("clocks", room.now + CLOCK_SAVE_S if timed else None, self._save_clocks)


def require_playable(table: Table) -> None:
    """Raise ApiError if nothing can be done in this game but abandoning it."""
    if table.state.result:
        raise ApiError("no_game", "the game is over")
    if why := table.state.unreadable or table.dispute:
        advice = "the next call checks it again, or you can abandon it"
        raise ApiError("wrong_state", f"the game cannot go on ({why}): {advice}")
    if table.is_waiting:
        raise ApiError("wrong_state", "the other station has yet to answer what home did last")
