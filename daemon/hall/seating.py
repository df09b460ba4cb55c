"""Decides which game is on each person's board, and whom their chat is for.

Two callers at one table are partners. Any other caller's partner is the owner, who has one partner
at a time: the first to come, or with the computer playing for the owner, the latest.
"""

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import COMPUTER, Room
from teled.daemon.hall.tables import Tables
from teled.daemon.table.table import Table
from teled.daemon.table.view import GameEvent

MAX_WATCHERS = 500  # of one game


class Seating:
    def __init__(self, room: Room, tables: Tables) -> None:
        self._room = room
        self._tables = tables
        owner, games = room.owner, room.store.games
        for game_id in games.page(0, 1) + games.open_ids(owner.id)[-1:]:
            table = tables.get(game_id)
            if table and (table.concerns(owner.id) or room.settings.bot is not None):
                if not (table.cleared or table.state.unreadable):
                    self._put(owner, table)
                break

    def board(self, presence: Presence) -> Table | None:
        return self._tables.get(presence.board)

    def playing(self, presence: Presence) -> Table | None:
        """The game on its board, if it has a seat there and play is going on."""
        table = self.board(presence)
        return table if table and table.live and table.seat_of(presence.id) is not None else None

    def is_watching(self, presence: Presence) -> bool:
        table = self.board(presence)
        return table is not None and not table.concerns(presence.id)

    def host(self) -> Presence | None:
        """The station in whose hall the owner is a visitor."""
        partner = self._room.here(self._room.owner.partner)
        return partner if partner and partner.is_host else None

    def partner(self, presence: Presence) -> str | None:
        """The id of whom it talks to and plays, if that one is here."""
        room, partner = self._room, presence.partner
        if partner == COMPUTER.id or room.here(partner):
            return partner
        table = self.board(presence)
        waits = table is not None and table.state.result is None
        return None if presence is room.owner or waits else room.owner.id

    # Coming and going

    def arrive(self, presence: Presence) -> None:
        """Bring out the game that a caller most likely came for, and let all its games go on."""
        room, owner = self._room, self._room.owner
        tables = self._tables.open_of(presence.id)
        self.set_partner(presence, owner.id)
        viewers = [presence]
        table = self._likeliest(presence, tables)
        goes_on = owner.partner == presence.id and table and table.state.result is None
        if goes_on or room.settings.bot is not None or not self._has_company(owner):
            self.set_partner(owner, presence.id)
            if table is None or table.seat_of(owner.id) is not None:
                viewers.append(owner)
        self.show(table, *viewers)
        for each in tables:
            self._tables.refresh(self._tables.get(each.id) or each)
            if each.state.unreadable and presence.user.is_guest:
                presence.notify(f"Your game {each.id[:8]} cannot be read just now, and is kept.")

    def leave(self, presence: Presence) -> None:
        """The owner turns to a caller who is waiting, if there is one."""
        room, owner = self._room, self._room.owner
        self._put(presence, None)
        if owner.partner != presence.id:
            return
        if (table := self.board(owner)) and not table.serial:
            self.show(None, owner)
        for caller in reversed(room.everyone()):
            if caller is not owner and (caller.partner == owner.id or room.settings.bot):
                self.set_partner(owner, caller.id)
                table = self.board(caller)
                is_shared = table and (table.seat_of(owner.id) is not None or room.settings.bot)
                self.show(table if is_shared else None, owner)
                return

    def _has_company(self, presence: Presence) -> bool:
        partner = self._room.here(presence.partner)
        return partner is not None and partner.partner == presence.id

    def _likeliest(self, presence: Presence, tables: list[Table]) -> Table | None:
        room = self._room

        def worth(table: Table) -> tuple[bool, bool, bool, int]:
            opponent = table.opponent_of(presence.id)
            is_here = bool(table.referee or opponent == COMPUTER.id or room.here(opponent))
            is_turn = table.state.turn == table.seat_of(presence.id)
            is_timed = is_here and table.opening.terms.is_timed
            return is_timed, is_here or is_turn, is_here, table.serial

        unfinished = [each for each in tables if not (each.state.result or each.state.unreadable)]
        if unfinished:
            return max(unfinished, key=worth)
        last = self._tables.get(room.store.games.latest_id(presence.id, room.owner.id))
        return last if last and not (last.cleared or last.state.unreadable) else None

    # Boards

    def show(
        self, table: Table | None, *viewers: Presence, kind: GameEvent = schema.GameResumed
    ) -> Table | None:
        """Put a game on these boards, or clear them."""
        owner, everyone = self._room.owner, dict.fromkeys(viewers)
        if self._room.settings.bot is not None and any(v.id == owner.partner for v in viewers):
            everyone[owner] = None
        boards = {each: each.board for each in everyone}
        moved = [each for each in everyone if self._put(each, table)]
        if table is None:
            for each in moved:
                each.clear_board(boards[each] or "")
            return None
        after = self._tables.refresh(table)
        for each in moved:
            is_told = after.live != table.live and each.user.kind != "station"
            if not is_told:
                each.show(kind, after, self._room.now)
        return after

    def show_new(self, table: Table, eager: Presence | None = None) -> None:
        """Show a game that has begun. It comes onto no board at which another is going on."""
        room, owner = self._room, self._room.owner
        players = list(filter(None, (room.here(each.id) for each in table.opening.players)))
        opponent = table.referee or table.opponent_of(owner.id)
        is_busy = self._has_company(owner) or room.settings.bot is not None

        def is_free(player: Presence) -> bool:
            if player is owner and is_busy and owner.partner != opponent:
                return False
            other = self.playing(player)
            return other is None or other.id == table.id

        free = [each for each in players if each is eager or is_free(each)]
        self.show(table, *free, kind=schema.GameStarted)
        for player in players:
            if player.board != table.id and not room.is_computer(player.id):
                player.show(schema.GameStarted, table, room.now)
        for follow in self._tables.followers:
            follow(replace(table, live=False), table)

    def _put(self, presence: Presence, table: Table | None) -> bool:
        """Give whether its board has changed."""
        if table and table.seat_of(presence.id) is not None:
            self.set_partner(presence, table.referee or table.opponent_of(presence.id))
        game_id, lookers = table.id if table else None, self._tables.lookers
        if presence.board == game_id:
            return False
        if presence.board is not None:
            del lookers[presence.board][presence]
            if not lookers[presence.board]:
                del lookers[presence.board]
        presence.board = game_id
        if game_id is not None:
            lookers[game_id][presence] = None
        return True

    def set_partner(self, presence: Presence, partner: str) -> None:
        if presence.partner != partner and presence.id != partner:
            presence.partner, presence.unfinished_line = partner, ""
            presence.partner_changed()

    # What players ask for

    def turn_to(self, presence: Presence, table: Table) -> None:
        """As `show`, unless that would leave a clock of its own running unseen."""
        self.require_no_clock(presence, besides=table)
        if referee := self._room.here(table.referee):
            referee.ask(methods.OpenGame(table.id))
        self.show(table, presence)

    def require_no_clock(self, presence: Presence, besides: Table | None = None) -> None:
        table = self.playing(presence)
        if table is None or (besides and besides.id == table.id):
            return
        if table.opening.terms.is_timed and not self._room.is_computer(presence.id):
            why = f"{presence.user.name} is in a timed game, which must end first"
            raise ApiError("game_in_progress", why)

    def watch(self, presence: Presence, name: str) -> None:
        room = self._room
        player = room.here(room.named(name).id)
        table = self.playing(player) if player else None
        if table is None or table.referee:
            raise ApiError("no_game", f"{room.named(name).name} is not playing here now")
        if table.seat_of(presence.id) is None:
            if not all(room.user(each.id).watchable for each in table.opening.players):
                raise ApiError("declined", "the players of that game allow no watchers")
            if len(self.watchers(table)) >= MAX_WATCHERS:
                raise ApiError("too_large", f"a game has at most {MAX_WATCHERS} watchers")
        self.turn_to(presence, table)

    def allow_watchers(self, presence: Presence, *, allowed: bool) -> None:
        self._room.save_user(presence.user, watchable=allowed)
        for table in [] if allowed else self._tables.live_of(presence.id):
            for watcher in self.watchers(table):
                self.show(None, watcher)
                watcher.notify("The players of that game allow no watchers.")

    def watchers(self, table: Table) -> list[Presence]:
        lookers = self._tables.lookers.get(table.id, ())
        return [each for each in lookers if not table.concerns(each.id)]

    def reset(self, presence: Presence) -> None:
        """Clear a finished game from every board, or a watched one from the watcher's."""
        if (table := self.board(presence)) is None:
            raise ApiError("no_game", "there is no game on the board")
        if self.is_watching(presence):
            if referee := self._room.here(table.referee):
                referee.ask(methods.Watch())
            self.show(None, presence)
        elif table.state.result is None:
            raise ApiError("game_in_progress", "the game is not over: finish it or resign")
        else:
            self.clear(table)

    def clear(self, table: Table) -> None:
        self._tables.update(table, replace(table, cleared=True))
        self.show(None, *self._tables.lookers.get(table.id, ()))
