"""Decides whether a caller may come in: blocks, floods of failed calls, and a full hall."""

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.limits import RateLimit
from teled.daemon.hall.room import Room
from teled.daemon.store import origins
from teled.daemon.store.store import Store

MAX_FAILED_CALLS = 100  # from one address or number in ten minutes
MAX_BLOCKED = 1000

# The caller is told these.
BLOCKED = "this line does not take your calls"
KICKED = "the owner has ended your call"
REPLACED = "you have called again from elsewhere"
TOO_MANY_CALLS = "too many failed calls from you: try again in ten minutes"
FULL = "this line is full: try again later"


class Admission:
    def __init__(self, room: Room) -> None:
        self._room = room
        self._failed = RateLimit(MAX_FAILED_CALLS)

    def is_blocked(self, origin: str | None, user_id: str | None = None) -> bool:
        entries = self._room.store.users.blocked()
        return any(origins.covers(entry, origin, user_id) for entry in entries)

    def refusal(self, origin: str | None, user_id: str | None = None) -> str | None:
        """Why a caller is refused, or None. Others' failures never keep out one who is known."""
        room = self._room
        if self.is_blocked(origin, user_id):
            return BLOCKED
        if len(room.present) > room.settings.max_callers and user_id not in room.present:
            return FULL
        is_known = user_id is not None and room.store.users.get(user_id) is not None
        if not is_known and self._failed.is_reached(origins.source(origin), room.now):
            return TOO_MANY_CALLS
        return None

    def note_failure(self, origin: str | None) -> None:
        self._failed.count(origins.source(origin), self._room.now)

    def set_blocked(self, who: str, *, blocked: bool) -> list[str]:
        """Anyone who is here and now blocked is hung up on."""
        entries = set_blocked(self._room.store, who, blocked=blocked)
        for presence in list(self._room.present.values()):
            if presence is not self._room.owner and self.is_blocked(presence.origin, presence.id):
                presence.evict(BLOCKED)
        return entries


def set_blocked(store: Store, who: str, *, blocked: bool) -> list[str]:
    """Add or remove an entry, and give the list. An address or a number comes before a name."""
    try:
        entry = origins.parse(who)
    except ValueError as error:
        if (user := store.users.named(who)) is None:
            raise ApiError("invalid_params", f"{error}, and nobody here has that name") from error
        entry = user.id
    if blocked and len(entries := store.users.blocked()) >= MAX_BLOCKED and entry not in entries:
        raise ApiError("too_large", f"{MAX_BLOCKED} callers are blocked: block a whole network")
    store.users.set_blocked(entry, blocked=blocked)
    return blocked_list(store)


def blocked_list(store: Store) -> list[str]:
    """A guest is listed by name, and a station by its id."""
    users = {entry: store.users.get(entry) for entry in store.users.blocked()}
    return [user.name if user and user.is_guest else e for e, user in users.items()]
