"""Who a caller is: a station by its key, a guest by a password or a code, or a door's user."""

import hmac
from collections.abc import Callable
from functools import partial
from hashlib import sha256

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall import codes, passwords
from teled.daemon.hall.admission import BLOCKED
from teled.daemon.hall.later import Later
from teled.daemon.hall.limits import Guesses, RateLimit
from teled.daemon.hall.play import abandonment
from teled.daemon.hall.room import Job, Room
from teled.daemon.hall.tables import Tables
from teled.daemon.store import names, origins
from teled.daemon.store.mail import KeptChat
from teled.daemon.store.users import User, UserKind
from teled.games.text import clean_line

ID_BYTES = 12
MAX_NAME = 20  # characters of a guest's
MAX_PASSWORD = 250  # characters
MAX_NAMES = 100_000  # that are kept
MAX_NEW_NAMES = 1000  # from one origin in a day
RETURN_S = 600.0  # for a guest with no password to come back after a break
SUFFIX = "#"  # begins what tells a name from another's that is alike

TOO_MANY_GUESSES = "too many wrong guesses: call again in ten minutes"


class Accounts:
    def __init__(self, room: Room, tables: Tables) -> None:
        self._room = room
        self._tables = tables
        self.guesses = Guesses()
        self._new_names = RateLimit(MAX_NEW_NAMES, 86_400)
        for user in room.store.users.passing():  # a restart is a break too
            self._expire_at(user.id, room.now + RETURN_S)

    def listed(self, offset: int, limit: int) -> list[schema.Account]:
        room = self._room
        return [
            schema.Account(
                each.id,
                each.name,
                each.kind,
                None if each.last_seen is None else room.date(each.last_seen),
                each.id in room.present,
            )
            for each in room.store.users.kept(offset, limit)
        ]

    # Stations and doors

    def vouched(self, user_id: str, kind: UserKind, name: str, origin: str | None) -> User:
        """The user that a key or a door has proved. A name that is another's gets a suffix."""
        room = self._room
        known = room.store.users.get(user_id)
        if known is None or known.kind == "distant":
            self._count_new_name(origin)
        name = clean_line(name).replace(SUFFIX, "")
        name = self._free_name(name if names.folded(name) else kind, user_id)
        return room.save_user(known or User(user_id, kind, name), kind=kind, name=name)

    def door_user(self, name: str) -> User:
        """Names that a board tells apart are different users here, however alike or long."""
        user_id = sha256(f"teled door {name.lower()}".encode()).digest()[:ID_BYTES].hex()
        return self.vouched(user_id, "door", clean_line(name)[:MAX_NAME], None)

    def _free_name(self, name: str, user_id: str) -> str:
        forms = (name, *(f"{name}{SUFFIX}{user_id[:digits]}" for digits in (4, 8)))
        for form in forms:
            if (holder := self._room.holder_of(form)) is None or holder.id == user_id:
                return form
        return f"{name}{SUFFIX}{user_id}"

    def _count_new_name(self, origin: str | None) -> None:
        source, now = origins.source(origin), self._room.now
        if (
            self._new_names.is_reached(source, now)
            or self._room.store.users.count_kept() >= MAX_NAMES
        ):
            raise ApiError("too_large", "there is no room here for another name")
        self._new_names.count(source, now)

    # Guests

    def guest_named(self, name: str) -> User | None:
        """The guest who holds this name, if one does. Raises ApiError if no guest may have it."""
        kept = self._room.store.users.named(name)
        if kept and kept.kind in ("guest", "passing"):
            return kept
        if self._room.holder_of(name):
            raise ApiError("not_authorized", "that name is taken: choose another")
        if SUFFIX in _checked_name(name):
            raise ApiError("invalid_params", f"a new name cannot have {SUFFIX} in it")
        return None

    def register(self, name: str, password: str, origin: str | None) -> Later[User]:
        """Keep a new name with this password. Raises ApiError."""
        later: Later[User] = Later()
        self._hash(password, later, partial(self._register, name, origin))
        return later

    def check_password(self, name: str, password: str, origin: str | None) -> Later[User]:
        """Check a kept name's password, or a held name's code. Raises ApiError."""
        later: Later[User] = Later()
        if (user := self.guest_named(name)) is None:
            raise ApiError("wrong_state", "that name is no longer held")
        source, now = origins.source(origin) or "", self._room.now
        is_usual = user.last_origin is not None and origins.source(user.last_origin) == source
        if not self.guesses.are_allowed(user.id, source, now, is_usual=is_usual):
            raise ApiError("too_large", TOO_MANY_GUESSES)
        self.guesses.count(user.id, source, now)

        def judge(is_right: object) -> None:
            current = self._room.store.users.get(user.id)
            if is_right is True and current and current.password == user.password:
                self.guesses.found_right(user.id, source, self._room.now)
                later.settle(current)
            else:
                later.settle(ApiError("not_authorized", "that is the wrong password"))

        if user.kind == "passing":
            judge(hmac.compare_digest(_code_hash(user.id, password), user.password or ""))
        else:
            work = partial(passwords.fits, user.password or "", password)
            self._room.jobs.append(Job(work, judge, is_search=False))
        return later

    def pass_through(self, name: str, code: str) -> User:
        """A new guest with no password. The code stands in for one after a break."""
        room = self._room
        if (holder := self.guest_named(name)) and holder.kind == "guest":
            raise ApiError("not_authorized", "somebody has just taken that name")
        if holder and holder.id in room.store.users.blocked():
            raise ApiError("not_authorized", BLOCKED)
        user_id = room.entropy(ID_BYTES).hex()
        name = self._free_name(_checked_name(name.partition(SUFFIX)[0]), user_id)
        user = room.save_user(User(user_id, "passing", name, _code_hash(user_id, code)))
        self._expire_at(user_id, room.now + RETURN_S)
        return user

    def set_password(self, user: User, password: str) -> Later[User]:
        """A guest with none keeps the name and its games from now on."""
        require_own_password(user)
        later: Later[User] = Later()

        def save(hashed: str) -> User:
            if (current := self._room.user(user.id)).kind == "passing":
                self._count_new_name(current.last_origin)
            return self._room.save_user(current, kind="guest", password=hashed)

        self._hash(password, later, save)
        return later

    def _register(self, name: str, origin: str | None, hashed: str) -> User:
        if self.guest_named(name):
            raise ApiError("not_authorized", "somebody has just taken that name")
        self._count_new_name(origin)
        user_id = self._room.entropy(ID_BYTES).hex()
        return self._room.save_user(User(user_id, "guest", _checked_name(name), hashed))

    def _hash(self, password: str, later: Later[User], save: Callable[[str], User]) -> None:
        if not 0 < len(password) <= MAX_PASSWORD:
            raise ApiError("invalid_params", f"a password has 1 to {MAX_PASSWORD} characters")

        def done(hashed: str | Exception) -> None:
            try:
                if isinstance(hashed, Exception):
                    raise ApiError("internal_error", "the password could not be kept") from hashed
                later.settle(save(hashed))
            except ApiError as error:
                later.settle(error)

        work = partial(passwords.hashed, password, self._room.entropy(passwords.SALT_BYTES))
        self._room.jobs.append(Job(work, done, is_search=False))

    # Guests with no password

    def note_departure(self, user: User) -> None:
        """One who has a game or chat to come back to keeps the name for a while."""
        store = self._room.store
        if user.kind == "passing":
            is_awaited = bool(store.games.open_ids(user.id) or store.mail.chat(user.id).unsent)
            self._expire_at(user.id, self._room.now + RETURN_S * is_awaited)

    def _expire_at(self, user_id: str, due: float) -> None:
        self._room.set_timer(("expire", user_id), due, partial(self._expire, user_id))

    def _expire(self, user_id: str) -> None:
        room = self._room
        if user_id in room.present or (user := room.user(user_id)).kind != "passing":
            return
        for table in self._tables.open_of(user_id):
            self._tables.submit(table, abandonment(table, table.seat_of(user_id)))
        is_blocked = user_id in room.store.users.blocked()  # the name is held for as long
        with room.store.transaction():
            room.store.mail.keep_chat(user_id, KeptChat())
            room.store.users.save(user, holds_name=is_blocked)
        if is_blocked:
            self._expire_at(user_id, room.now + RETURN_S)


def require_own_password(user: User) -> None:
    if user.kind not in ("guest", "passing"):
        raise ApiError("wrong_state", f"{user.name} is known without a password")


def _checked_name(name: str) -> str:
    name = clean_line(name)
    if not any(each.isalnum() for each in names.folded(name)):
        raise ApiError("invalid_params", "a name needs a letter or a digit")
    if len(name) > MAX_NAME:
        raise ApiError("invalid_params", f"a name has at most {MAX_NAME} characters")
    return name


def _code_hash(user_id: str, code: str) -> str:
    """A code is random and soon expires, so a quick hash is enough."""
    return sha256(f"{user_id} {codes.as_secret(code)}".encode(errors="replace")).hexdigest()
