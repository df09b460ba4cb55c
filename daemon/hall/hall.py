"""The hall as its seats see it: people enter, give methods, and leave."""

import logging
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.hall import admission
from teled.daemon.hall.accounts import Accounts
from teled.daemon.hall.call_log import CallLog
from teled.daemon.hall.challenges import Challenges
from teled.daemon.hall.computer import Computer
from teled.daemon.hall.later import Later
from teled.daemon.hall.play import Action, Play
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import COMPUTER, HallSettings, Room
from teled.daemon.hall.seating import Seating
from teled.daemon.hall.tables import Tables
from teled.daemon.hall.talk import Talk
from teled.daemon.hall.transcript import CLEAR
from teled.daemon.store import origins
from teled.daemon.store.scores import ALL_GAMES
from teled.daemon.store.store import Store
from teled.daemon.table.actions import as_api_errors
from teled.daemon.table.table import Table
from teled.games import catalog
from teled.games.text import clean_chat, clean_line

MAX_WELCOME = 1000  # characters
DAY_S = 86_400

# Who ended a call: the caller, this hall's owner, or the line by failing.
Cause: TypeAlias = Literal["caller", "host", "line"]

# When the owner is a visitor in another station's hall, these are carried out there.
IN_THE_HOSTS_HALL = (
    *(methods.StartGame, methods.Rematch, methods.ListChallenges, methods.Withdraw),
    *(methods.AcceptChallenge, methods.DeclineChallenge, methods.Watch, methods.AllowWatchers),
    *(methods.ListPresent, methods.ListScores, methods.SetLevel, methods.AskForHint),
    *(methods.Tell, methods.Shout, methods.Ignore, methods.SendMail),
)

log = logging.getLogger(__name__)


class Hall:
    """The owner is always present. Call `room.advance` with the time before anything else."""

    def __init__(
        self,
        store: Store,
        settings: HallSettings,
        owner: Presence,
        entropy: Callable[[int], bytes],
        now: float,
    ) -> None:
        self.room = room = Room(store, settings, owner, entropy, now)
        owner.arrived_at, owner.ignored = now, store.users.ignored_by(owner.id)
        room.attempt("hosts", self._save_hosts)
        self.tables = tables = Tables(room)
        self.seating = seating = Seating(room, tables)
        self.calls = CallLog(room)
        tables.followers.append(self.calls.follow)
        self.play = Play(room, tables, seating)
        self.talk = Talk(room, seating, self.calls)
        self.accounts = Accounts(room, tables)
        self.admission = admission.Admission(room)
        self._challenges = Challenges(room, tables, seating, self.play)
        self._computer = Computer(room, tables, seating, self.talk)

    def _save_hosts(self) -> None:
        for user in (self.room.owner.user, COMPUTER):
            if self.room.store.users.get(user.id) != user:
                self.room.save_user(user)

    # Coming and going

    def enter(self, presence: Presence) -> None:
        """It takes the place of the same user's earlier call. Nobody sees it until `arrive`."""
        room = self.room
        presence.ignored = room.store.users.ignored_by(presence.id)
        if earlier := room.present.get(presence.id):
            self.leave(earlier, "replaced", "line")
            earlier.evict(admission.REPLACED)
        room.present[presence.id] = presence
        self.calls.begin(presence)

    def arrive(self, presence: Presence) -> None:
        room = self.room
        presence.arrived_at = room.now
        self._note_visit(presence)
        if not presence.is_host and (welcome := room.store.setting("welcome")):
            for line in welcome.split("\n"):
                presence.notify(line)
        self.seating.arrive(presence)
        self._challenges.remind(presence)
        self._computer.greet(presence)

    def stop_play(self, presence: Presence, cause: Cause) -> None:
        """Its call is ending. What it had already sent may still come."""
        presence.arrived_at = None
        for table in self.tables.live_of(presence.id):
            self.tables.refresh(table, self._leaver(table, presence, cause))

    def leave(self, presence: Presence, reason: str, cause: Cause) -> None:
        room = self.room
        if room.present.get(presence.id) is not presence:
            return
        self.stop_play(presence, cause)
        del room.present[presence.id]
        self.calls.end(presence, reason)
        self._note_visit(presence)
        room.attempt(("seating", presence.id), lambda: self.seating.leave(presence))
        room.attempt(("left", presence.id), lambda: self._tidy_up(presence))

    def play_the_computer(self) -> None:
        """Make the computer the owner's partner, and bring out their last game."""
        owner = self.room.owner
        self.seating.set_partner(owner, COMPUTER.id)
        table = self.tables.get(self.room.store.games.latest_id(owner.id, COMPUTER.id))
        self.seating.show(table if table and not (table.cleared or table.damaged) else None, owner)

    def _note_visit(self, presence: Presence) -> None:
        room = self.room

        def save() -> None:
            room.save_user(room.user(presence.id), last_seen=room.now, last_origin=presence.origin)

        room.attempt(("visit", presence.id), save)

    def _tidy_up(self, presence: Presence) -> None:
        if presence.id not in self.room.present:
            self._challenges.withdraw(presence, has_left=True)
            self.accounts.note_departure(presence.user)

    def _leaver(self, table: Table, presence: Presence, cause: Cause) -> int | None:
        """Between two stations, neither can tell whose fault a broken line is."""
        room = self.room
        own = table.seat_of(room.owner.id)
        theirs = table.seat_of(presence.id) if own is None else 1 - own
        if cause == "host" and own is not None:
            return own
        is_unclear = presence.user.kind == "station" and own is not None and not room.settings.bot
        return None if cause == "line" and is_unclear else theirs

    # Methods

    def do(self, presence: Presence, method: Method) -> Any:
        """Give the method's result, or a Later that will have it. Raises ApiError."""
        if isinstance(method, methods.AcceptOffer | methods.DeclineOffer):
            method = self._answer_meant(presence, method)
            if isinstance(method, methods.DeclineChallenge):  # which leaves no game to give
                declined = self.do(presence, method)
                return declined.giving(None) if isinstance(declined, Later) else None
        if host := self._hall_for(presence, method):
            return host.ask(method)
        for group in (self._in_a_game, self._looking, self._meeting, self._talking, self._owners):
            if (result := group(presence, method)) is not NotImplemented:
                return result
        raise ApiError("wrong_state", "a caller cannot do that")

    def _answer_meant(
        self, presence: Presence, method: methods.AcceptOffer | methods.DeclineOffer
    ) -> Method:
        """With no offer to answer, a yes or a no is for a challenge."""
        table = self.seating.board(presence)
        offer = table.state.offer if table and not table.state.result else None
        has_offer = table and offer and table.seat_of(presence.id) == 1 - offer.seat
        if (
            has_offer
            or method.id
            or not (presence.is_invited or self._challenges.waiting_for(presence))
        ):
            return method
        accepts = isinstance(method, methods.AcceptOffer)
        return methods.AcceptChallenge() if accepts else methods.DeclineChallenge()

    def _hall_for(self, presence: Presence, method: Method) -> Presence | None:
        """The station whose hall must carry out the owner's method, if this one cannot."""
        if presence is not self.room.owner or not isinstance(method, IN_THE_HOSTS_HALL):
            return None
        if isinstance(method, methods.AcceptChallenge | methods.DeclineChallenge):
            if self._challenges.waiting_for(presence):
                return None
            if presence.is_invited:
                return self.room.here(presence.partner)
        return self.seating.host()

    def _in_a_game(self, presence: Presence, method: Method) -> object:
        play, seating = self.play, self.seating
        match method:
            case methods.AcceptOffer(id) if (later := self._restore(presence, id)) is not None:
                return later
            case _ if isinstance(method, Action):
                return play.act(presence, method)
            case methods.Abandon(id):
                return play.abandon(presence, id)
            case methods.ResetGame():
                seating.reset(presence)
                return None
            case methods.OpenGame(id):
                seating.turn_to(presence, play.own(presence, id))
                return play.shown(presence)
            case methods.Watch(str(name)):
                seating.watch(presence, name)
                return play.shown(presence)
            case methods.Watch():
                if seating.is_watching(presence):
                    seating.reset(presence)
                return None
            case methods.AllowWatchers(allowed):
                seating.allow_watchers(presence, allowed=allowed)
            case methods.AskForHint():
                self._computer.hint(presence, play.on_board(presence))
            case methods.SetLevel(level):
                if level is not None:
                    self._computer.set_level(presence, level)
                return self._computer.level(presence.id)
            case _:
                return NotImplemented
        return schema.Empty()

    def _restore(self, presence: Presence, game_id: str | None) -> Later[Any] | None:
        """In a disputed game, accepting takes the other station's copy in place of this one."""
        table = self.tables.get(game_id or presence.board)
        if table and table.dispute and not table.referee and table.seat_of(presence.id) is not None:
            station = self.room.here(table.opponent_of(presence.id))
            if station and station.user.kind == "station":
                return station.restore(table)
        return None

    def _looking(self, presence: Presence, method: Method) -> object:
        room = self.room
        match method:
            case methods.GetChat():
                return presence.transcript.view()
            case methods.GetGame():
                return self.play.shown(presence)
            case methods.PreviewMove(move):
                return self.play.preview(presence, move)
            case methods.GetLegalMoves():
                state = self.play.on_board(presence).state
                with as_api_errors():
                    moves = () if state.result else state.board.legal_moves()
                    return list(map(state.rules.format, moves))
            case methods.DrawBoard():
                with as_api_errors():
                    return schema.Diagram(self.play.on_board(presence).state.board.diagram())
            case methods.ListGames(limit, offset, unfinished=True):
                ids = room.store.games.open_ids(presence.id)[offset : offset + limit]
                tables = filter(None, map(self.tables.peek, ids))
                return [self.play.view(presence, each) for each in tables if not each.state.result]
            case methods.GetTally(peer):
                return room.store.scores.tally(presence.id, peer)
            case methods.ListPresent(limit):
                return [self._describe(each, presence) for each in room.everyone()[:limit]]
            case methods.ListScores(game, today, limit):
                with as_api_errors():
                    name = catalog.resolve(game, catalog.names()) if game else ALL_GAMES
                since = room.now - room.now % DAY_S if today else None
                return room.store.scores.standings(name, since, limit, presence.id)
        return NotImplemented

    def _meeting(self, presence: Presence, method: Method) -> object:
        challenges = self._challenges
        match method:
            case methods.AskForGame():
                challenges.ask(presence, method)
            case methods.StartGame():
                return challenges.start(presence, method)
            case methods.Rematch():
                challenges.rematch(presence)
            case methods.ListChallenges():
                return challenges.listed(presence)
            case methods.AcceptChallenge(name):
                return challenges.accept(presence, name)
            case methods.DeclineChallenge(name):
                challenges.decline(presence, name)
            case methods.Withdraw():
                challenges.withdraw(presence)
            case _:
                return NotImplemented
        return schema.Empty()

    def _talking(self, presence: Presence, method: Method) -> object:
        talk = self.talk
        match method:
            case methods.SendChat(text):
                talk.chat(presence, clean_chat(text))
            case methods.ClearChat():
                talk.chat(presence, CLEAR)
            case methods.Tell(name, text):
                return talk.tell(presence, name, text)
            case methods.Shout(text):
                talk.shout(presence, text)
            case methods.Ignore(name, ignored):
                talk.ignore(presence, name, ignored=ignored)
            case methods.SendMail(name, text):
                talk.send_letter(presence, *talk.addressed(name, text))
            case methods.ListMail(limit, offset):
                return talk.letters(presence, limit, offset)
            case methods.CountMail():
                return self.room.store.mail.counts(presence.id)[1]
            case methods.ClearMail():
                self.room.store.mail.remove_read(presence.id)
            case _:
                return NotImplemented
        return schema.Empty()

    def _owners(self, presence: Presence, method: Method) -> object:
        room, store = self.room, self.room.store
        match method if presence is room.owner else None:
            case methods.ListGames(limit, offset):
                tables = filter(None, map(self.tables.peek, store.games.page(offset, limit)))
                return [self.play.view(presence, each) for each in tables]
            case methods.GetSavedGame(id):
                return self.play.view(presence, self.tables.matching(id))
            case methods.ListCalls(limit):
                return store.calls.newest(limit)
            case methods.GetStoreFile():
                return store.database.path
            case methods.ListBlocked():
                return admission.blocked_list(store)
            case methods.Block(who) | methods.Unblock(who):
                return self.admission.set_blocked(who, blocked=isinstance(method, methods.Block))
            case methods.ListUsers(limit, offset):
                return self.accounts.listed(offset, limit)
            case methods.SetPassword(name, password):
                return self.accounts.set_password(room.named(name), password).giving(schema.Empty())
            case methods.SetWelcome(text):
                return self._welcome(text)
            case methods.Kick(name):
                self._caller(name).evict(admission.KICKED)
            case methods.ClearCalls():
                store.calls.clear()
            case methods.ForgetKey(address):
                origins.forget(store, address)
            case _:
                return NotImplemented
        return schema.Empty()

    def _caller(self, name: str) -> Presence:
        user = self.room.named(name)
        if user.kind == "owner" or user.id not in self.room.present:
            raise ApiError("not_connected", f"{user.name} is not on a line")
        return self.room.present[user.id]

    def _welcome(self, text: str | None) -> str:
        if text is not None and len(text) > MAX_WELCOME:
            raise ApiError("too_large", f"a welcome has at most {MAX_WELCOME} characters")
        if text is not None:
            self.room.store.set(
                "welcome", "\n".join(filter(None, map(clean_line, text.split("\n"))))
            )
        return str(self.room.store.setting("welcome") or "")

    def _describe(self, presence: Presence, asker: Presence) -> schema.Person:
        origin = presence.origin if asker is self.room.owner else None
        person = schema.Person(presence.user.name, presence.user.is_guest, origin, None)
        if (table := self.seating.playing(presence)) is None:
            return person
        terms, opponent = table.opening.terms, self.room.user(table.opponent_of(presence.id))
        title = catalog.title(table.state.rules, terms.options)
        return replace(person, game=table.id, playing=f"{title} with {opponent.name}")
