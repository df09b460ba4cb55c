"""A station in the hall. It is sent facts, where a guest is shown games."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.hall.hall import Hall
from teled.daemon.hall.later import Later
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.transcript import CLEAR
from teled.daemon.seats.peer.channel import Channel
from teled.daemon.seats.peer.chat import ChatStreams
from teled.daemon.seats.peer.club import Club
from teled.daemon.seats.peer.games import SharedGames
from teled.daemon.seats.peer.sharing import Sharing
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.users import User
from teled.daemon.table.table import Table
from teled.daemon.table.view import GameEvent
from teled.games import catalog
from teled.games.text import clean_chat
from teled.wire import messages
from teled.wire.messages import CHECK_SIZE, BadMessage


class PeerPresence(Presence):
    """It is made as soon as the peer names its key, and enters the hall once it has greeted."""

    chat: ChatStreams  # set as it enters

    def __init__(
        self, hall: Hall, user: User, channel: Channel, evict: Callable[[str], None]
    ) -> None:
        super().__init__(user, self._send_notice)
        self._hall, self._channel, self._evict = hall, channel, evict
        self._sharing = Sharing(hall, self, channel)
        self._games = SharedGames(self._sharing)
        self._club = Club(self._sharing, self._games)
        pairs = ((name, version) for name, versions in self.rules.items() for version in versions)
        self._own_rules = messages.Rules(tuple(sorted(pairs)))
        self._listed: list[messages.Holds] = []
        self._holds_due = 0  # of the peer's
        self._early_holds: list[messages.Holds] = []  # they wait for its Rules
        self._has_rules = self._is_synced = self._peer_is_synced = False
        self._last_complaint = ""

    @property
    def _rules_check(self) -> bytes:
        return sha256(messages.encode(self._own_rules)).digest()[:CHECK_SIZE]

    @property
    def is_ready(self) -> bool:
        """Whether the two ends have compared all their games."""
        games, is_settled = self._games, self._is_synced and self._peer_is_synced
        return is_settled and not (games.referee.unanswered or games.copies.is_unanswered)

    @property
    def is_unfinished(self) -> bool:
        """Whether a game is being played, or the other end may lack something."""
        is_owed = self._games.copies.is_unanswered or self._channel.has_undelivered_fact
        return bool(self._hall.tables.live_of(self.id) or self.chat.unsent) or is_owed

    @property
    def games(self) -> tuple[str, ...]:
        return catalog.in_order(self.rules)

    # The start of a call

    def greet(self, rank: int) -> None:
        copies, name = self._games.copies, self._hall.room.owner.user.name
        self._listed = list(map(copies.holds, copies.listed()))
        self._channel.send(messages.Greeting(rank, self._rules_check, len(self._listed), name))
        for holds in self._listed:
            self._channel.send(holds)

    def greeted(self, greeting: messages.Greeting) -> None:
        copies = self._games.copies
        now_held = [copies.holds(each).check for each in copies.listed()]
        if now_held != [each.check for each in self._listed]:
            raise BadMessage("a greeting while its last call was still changing a game")
        self._holds_due = greeting.holds
        if resumption := self.chat.resumption():
            self._channel.send(resumption)
        if greeting.rules_check == self._rules_check:
            self._take_rules(self._own_rules)
        else:
            self._channel.send(self._own_rules)

    def _take_rules(self, theirs: messages.Rules) -> None:
        shared = [each for each in self._own_rules.games if each in theirs.games]
        self._sharing.rules, self._has_rules = shared, True
        self.rules = {name: tuple(v for n, v in shared if n == name) for name, _ in shared}
        for table in self._games.copies.listed():
            if table.damaged or self._sharing.can_play(table):
                self._games.copies.resume(table)
        self._sync()

    def _sync(self) -> None:
        if self._has_rules and len(self._early_holds) == self._holds_due:
            for holds in self._early_holds:
                self._games.referee.compare(holds)
            self._games.referee.offer_the_rest()
            self._is_synced = True
            self._channel.send(messages.Synced())

    def open(self) -> None:
        referee = self._games.referee
        referee.offer_the_rest()
        self._hall.arrive(self)
        for table in self._hall.tables.open_of(self.id):
            referee.tell_attendance(table)
        self._club.post_letters()
        self._channel.wake()

    def close(self) -> None:
        self._games.copies.close()
        self._channel.close()

    # What the peer sends

    def read(self, message: messages.Message) -> None:
        """Raises BadMessage or StorageFailed."""
        match message:
            case messages.Holds() if len(self._early_holds) < self._holds_due:
                self._early_holds.append(message)
                self._sync()
            case messages.ResumeChat() if not self._peer_is_synced:
                self.chat.peer_resumes(message)
            case messages.Rules() if not self._has_rules:
                self._take_rules(message)
            case _ if not self._is_synced:
                raise BadMessage(f"{type(message).__name__} before the greeting was over")
            case messages.Synced() if not self._peer_is_synced:
                self._peer_is_synced = True
            case messages.Response(ticket, json):
                self._channel.answered(ticket, json)
            case messages.Refused(ticket) if ticket:
                self._channel.answered(ticket, message)
            case messages.Start() | messages.Request() | messages.Post() | messages.Notice():
                self._club.read(message)
            case _:
                self._games.read(message)

    def read_chat(self, data: bytes) -> None:
        with self.chat.reading(data) as text:
            try:
                if cleaned := CLEAR.join(map(clean_chat, text.split(CLEAR))):
                    self._hall.talk.chat(self, cleaned)
                self._last_complaint = ""
            except StorageFailed:
                raise
            except ApiError as error:
                if error.name != self._last_complaint:
                    self._last_complaint = error.name
                    self.notify(f"Your chat was not passed on: {error.message}.")

    # What the hall does

    def _send_notice(self, event: schema.Event) -> None:
        if self._is_synced:
            self._club.send_notice(event)

    def attends(self, table: Table) -> bool:
        return self.arrived_at is not None and self._games.attends(table)

    def follow(self, before: Table, after: Table, now: float) -> None:
        if self._has_rules:
            self._games.follow(before, after)

    def show(self, kind: GameEvent, table: Table, now: float) -> None:
        referee = self._games.referee
        if table.referee or table.id in referee.unshared:
            return
        room = self._hall.room
        is_new = kind is schema.GameStarted or not (
            referee.is_sent(table) or table.concerns(self.id)
        )
        if is_new:
            referee.open(table)
        # The peer finds by itself a new game, or one with this hall's owner, if it has no other.
        is_obvious = is_new or table.concerns(room.owner.id)
        is_shown = self.board == table.id and table.is_open and not self.is_host
        if is_shown and (not is_obvious or len(room.store.games.open_ids(self.id)) > 1):
            self._channel.send(messages.Board(bytes.fromhex(table.id)))

    def clear_board(self, game_id: str) -> None:
        self._games.referee.close(game_id)

    def show_chat(self, event: schema.ChatText | schema.ChatCleared) -> None:
        """A station shows its own player's chat by itself."""

    def take_chat(self, text: str, *, is_kept: bool = True) -> None:
        self.chat.write(text)
        self._channel.has_play = True
        self._channel.wake()

    def take_letter(self, letter: schema.Letter) -> None:
        self._club.post_letters()

    def when_delivered(self, then: Callable[[bool], None]) -> None:
        self._channel.when_delivered(then)

    def when_answered(self, then: Callable[[bool], None]) -> None:
        if not self._games.copies.when_answered(then):
            self.when_delivered(then)

    def ask(self, method: Method) -> Later[Any]:
        return self._club.ask(method)

    def restore(self, table: Table) -> Later[Any]:
        return self._games.referee.restore(table)

    def evict(self, why: str) -> None:
        self._evict(why)
