"""Carries out one of the owner's methods on a store whose daemon is not running."""

from collections.abc import Callable
from typing import Any

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.hall.hall import Hall
from teled.daemon.hall.later import Later
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import HallSettings
from teled.daemon.store.store import Store


def do_while_closed(
    store: Store, method: Method, entropy: Callable[[int], bytes], now: float
) -> Any:
    """Time does not pass in this hall, so no clock or timer runs. Raises ApiError."""
    owner = Presence(store.users.owner(), lambda event: None)
    with store.database.discarding():  # what a hall tidies up as it opens is for the daemon to do
        hall = Hall(store, HallSettings(name=owner.user.name), owner, entropy, now)
    hall.room.jobs.clear()
    result = hall.do(owner, method)
    if not isinstance(result, Later):
        return result
    outcomes: list[Any] = []
    result.then(outcomes.append)
    for job in hall.room.jobs:
        job.done(job.work())
    if isinstance(outcomes[0], ApiError):
        raise outcomes[0]
    return outcomes[0]
