"""A guest in the hall. The guest's session fetches the events, in which the guest is home."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import Room
from teled.daemon.hall.talk import MAX_CHAT_BYTES
from teled.daemon.hall.transcript import Transcript
from teled.daemon.line.io import Evict, Input, News
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.mail import KeptChat
from teled.daemon.store.users import User

MAX_EVENTS = 1024  # waiting for the session; it takes them all in the same step
SHOWN_CHAT = 4000  # characters of each side that a new screen is given
SURELY_SEEN_S = 15.0  # a modem takes some seconds to report that what it was sent went nowhere


class GuestPresence(Presence):
    """A terminal gives no receipts. So chat is kept until the guest has acted after it was shown,
    or the line has outlasted it. It may come twice, and is never lost.
    """

    def __init__(
        self, room: Room, user: User, status: schema.Status, tell_line: Callable[[Input], None]
    ) -> None:
        super().__init__(user, self._queue)
        self._room, self._status, self._tell_line = room, status, tell_line
        self.transcript = Transcript(SHOWN_CHAT)
        self._events: deque[schema.AnyEvent] = deque(maxlen=MAX_EVENTS)
        self._waiting: list[Callable[[bool], None]] = []
        self._unsent = room.store.mail.chat(user.id).unsent
        self._shown: deque[tuple[float, int]] = deque()  # when, and how many more of those bytes

    def _queue(self, event: schema.AnyEvent) -> None:
        self._events.append(event)
        self._tell_line(News())

    def take_events(self) -> list[schema.AnyEvent]:
        events = list(self._events)
        self._events.clear()
        return events

    def status(self) -> schema.Status:
        """The guest's screen is always in a call, with whoever the guest's partner is."""
        partner = self._room.user(self.partner or self._room.owner.id)
        return replace(self._status, peer=schema.Peer(partner.id, partner.name, partner.is_guest))

    def partner_changed(self) -> None:
        super().partner_changed()
        self.send(schema.StatusChanged(self.status()))

    def evict(self, why: str) -> None:
        self._tell_line(Evict(why))

    # Delivery

    def when_delivered(self, then: Callable[[bool], None]) -> None:
        self._waiting.append(then)
        self._tell_line(News())

    def note_shown(self, *, is_written: bool) -> None:
        """`is_written` says that all the events that were taken have been written to the line."""
        if self._events:
            return
        if is_written and (size := len(self._unsent) - sum(size for _, size in self._shown)):
            self._shown.append((self._room.now, size))
            self._room.set_timer(self, self._shown[0][0] + SURELY_SEEN_S, self._forget_older_chat)
        self._settle(is_delivered=True)

    def close(self, *, has_seen_all: bool) -> None:
        self._settle(is_delivered=False)
        self._room.set_timer(self, None, self.forget_shown_chat)
        if has_seen_all:
            self.forget_shown_chat()

    def _settle(self, *, is_delivered: bool) -> None:
        waiting, self._waiting = self._waiting, []
        for then in waiting:
            then(is_delivered)

    # Chat

    def show_kept_chat(self) -> None:
        super().take_chat(self._unsent.decode(errors="replace"))

    def take_chat(self, text: str, *, is_kept: bool = True) -> None:
        if is_kept:
            if len(self._unsent) + len(text.encode()) > MAX_CHAT_BYTES:
                self.forget_shown_chat()
            if len(unsent := self._unsent + text.encode()) > MAX_CHAT_BYTES:
                why = "nothing was queued: over 64 KiB of chat would be waiting"
                raise ApiError("too_large", why)
            self._room.store.mail.keep_chat(self.id, KeptChat(unsent))
            self._unsent = unsent
        super().take_chat(text)

    def forget_shown_chat(self, before: float = float("inf")) -> None:
        size = 0
        while self._shown and self._shown[0][0] <= before:
            size += self._shown.popleft()[1]
        if size:
            self._unsent = self._unsent[size:]
            with suppress(StorageFailed):  # then it comes twice
                self._room.store.mail.keep_chat(self.id, KeptChat(self._unsent))

    def _forget_older_chat(self) -> None:
        self.forget_shown_chat(self._room.now - SURELY_SEEN_S + 1)
        due = self._shown[0][0] + SURELY_SEEN_S if self._shown else None
        self._room.set_timer(self, due, self._forget_older_chat)
