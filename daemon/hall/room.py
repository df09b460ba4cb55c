"""What every part of the hall shares: the store, the time, those present, timers and jobs."""

import logging
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.agenda import Agenda
from teled.daemon.hall.presence import Presence
from teled.daemon.store import names, users
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.store import Store
from teled.daemon.store.users import User
from teled.games.protocol import quote

COMPUTER = users.COMPUTER
RETRY_S = 2.0  # after a timer's work could not be saved
QUIET_S = 60.0  # between two lines of the log about that

log = logging.getLogger(__name__)


class HallSettings(Struct, frozen=True, kw_only=True):
    name: str  # the owner's
    bot: float | None = None  # the level at which the computer plays for the owner
    max_callers: int = 500
    game_limit: int = 500  # new games a day from one caller; 0 is any number
    call_log: bool = True


@dataclass(frozen=True, slots=True)
class Job:
    """Slow work for the shell. `done` is given the result of `work()`, or what it raised."""

    work: Callable[[], Any]  # it can be pickled
    done: Callable[[Any], None]
    is_search: bool = True  # it can take seconds, so it must not hold up a password's hash


class Room:
    """`now` is in seconds since 1970, and `entropy` gives so many unpredictable bytes."""

    def __init__(
        self,
        store: Store,
        settings: HallSettings,
        owner: Presence,
        entropy: Callable[[int], bytes],
        now: float,
    ) -> None:
        self.store = store
        self.settings = settings
        self.owner = owner
        self.entropy = entropy
        self.now = now
        self.present = {owner.id: owner}  # by id, in the order of their coming
        self.jobs: deque[Job] = deque()
        self._due: Agenda[Hashable] = Agenda()
        self._work: dict[Hashable, Callable[[], None]] = {}
        self._quiet_until = now

    def date(self, time: float | None = None) -> str:
        return (
            f"{datetime.fromtimestamp(self.now if time is None else time, UTC):%Y-%m-%dT%H:%M:%SZ}"
        )

    # Users

    def here(self, user_id: str | None) -> Presence | None:
        """The user's presence, once it has wholly arrived."""
        presence = self.present.get(user_id or "")
        return presence if presence and presence.arrived_at is not None else None

    def everyone(self) -> list[Presence]:
        return [each for each in self.present.values() if each.arrived_at is not None]

    def user(self, user_id: str) -> User:
        if presence := self.present.get(user_id):
            return presence.user
        known = COMPUTER if user_id == COMPUTER.id else self.store.users.get(user_id)
        return known or User(user_id, "distant", "?")

    def holder_of(self, name: str) -> User | None:
        """Who has this name, or one that looks like it."""
        for user in (self.owner.user, COMPUTER):
            if any(form(name) == form(user.name) for form in (names.folded, names.shape)):
                return user
        return self.store.users.named(name)

    def named(self, name: str) -> User:
        """As `holder_of`, but raises unknown_user."""
        if user := self.holder_of(name):
            return user
        raise ApiError("unknown_user", f"nobody here is called {quote(name)}")

    def save_user(self, user: User, **changes: Any) -> User:
        user = replace(user, **changes)
        self.store.users.save(user, holds_name=user.kind not in ("owner", "computer", "distant"))
        if presence := self.present.get(user.id):
            presence.user = user
        return user

    def is_computer(self, user_id: str) -> bool:
        """Whether the computer plays this user's seats."""
        return user_id == COMPUTER.id or (
            user_id == self.owner.id and self.settings.bot is not None
        )

    # Timers

    @property
    def deadline(self) -> float | None:
        return self._due.deadline

    def set_timer(self, key: Hashable, due: float | None, work: Callable[[], None]) -> None:
        """It takes the place of any other with this key. With no `due`, it only cancels that."""
        self._due.set(key, due)
        if due is None:
            self._work.pop(key, None)
        else:
            self._work[key] = work

    def has_timer(self, key: Hashable) -> bool:
        return key in self._due

    def advance(self, now: float) -> None:
        """Take the time, and run the timers that are due."""
        self.now = max(self.now, now)
        while (key := self._due.take_due(self.now)) is not None:
            self.attempt(key, self._work.pop(key))

    def attempt(self, key: Hashable, work: Callable[[], None]) -> None:
        """Do work that nobody waits for, and try it again later if the store fails."""
        try:
            work()
        except StorageFailed as error:
            if self.now >= self._quiet_until:
                self._quiet_until = self.now + QUIET_S
                log.error("%s", error.message)
            self.set_timer(key, self.now + RETRY_S, work)
