"""Decides whether a caller may come in. It does no I/O and reads no clock."""

from collections import deque
from collections.abc import Callable, Iterable

from teled.daemon.service import who

MAX_CALLS, CALLS_S = 30, 600.0  # from one address or number
DAY_S = 86_400.0
MAX_SAVED_GAMES = 10_000  # with one station, which is a tenth of the archive
MAX_CALLERS = 1024  # remembered for each limit; the one heard from longest ago is forgotten

# The caller is told these.
BLOCKED = "this line does not take your calls"
TOO_MANY_CALLS = "too many calls from you: try again in ten minutes"
TOO_MANY_GAMES = "too many games with you today: try again tomorrow"
TOO_MANY_SAVED = "too many games with you are saved here: ask the owner to move some away"


class _RateLimit:
    """Counts what each caller did in the last `seconds`."""

    def __init__(self, limit: int, seconds: float) -> None:
        self._limit = limit
        self._seconds = seconds
        self._times: dict[str, deque[float]] = {}

    def is_reached(self, caller: str | None, now: float) -> bool:
        times = self._times.get(caller or "", deque())
        return len(times) == self._limit and now - times[0] < self._seconds

    def count(self, caller: str | None, now: float) -> None:
        if caller is None:
            return
        self._times[caller] = self._times.pop(caller, deque(maxlen=self._limit))
        self._times[caller].append(now)
        if len(self._times) > MAX_CALLERS:
            del self._times[next(iter(self._times))]

    def forgive(self, caller: str | None) -> None:
        """Take back the last thing that was counted."""
        if times := self._times.get(caller or ""):
            times.pop()


class Admission:
    """The limits that span calls. A station id costs nothing to make, so origins count too.

    `game_limit` is the new games a day from one caller; with 0 neither they nor the saved ones
    are limited. `count_saved` gives the number of games that are saved with a station.

    A `public` line has guests or a bot. On any other, the owner's own scripts may call and play
    without end, so only calls that are not admitted and games that home does not play are counted.
    """

    def __init__(
        self, game_limit: int, count_saved: Callable[[str], int], *, public: bool = True
    ) -> None:
        self._public = public
        self._unplayed: tuple[str | None, ...] = ()  # who the latest game was counted against
        self._calls = _RateLimit(MAX_CALLS, CALLS_S)
        self._games = _RateLimit(game_limit, DAY_S) if game_limit else None
        self._count_saved = count_saved
        self._admitted: str | None = None  # the station in the present call

    def refusal(
        self, origin: str | None, station: str | None, blocked: Iterable[str], now: float
    ) -> str | None:
        """Why the caller is refused, or None.

        The station asks as a call begins, with no `station`; again when the caller has proved who
        it is; and then before each game that the caller starts.
        """
        if any(who.covers(entry, origin, station) for entry in blocked):
            return BLOCKED
        if station is None:
            self._admitted = None
            return self._new_call(who.source(origin), now)
        if station == self._admitted:
            return self._new_game(who.source(origin), station, now)
        self._admitted = station
        if not self._public:
            self._calls.forgive(who.source(origin))
        return None

    def home_moved(self) -> None:
        callers, self._unplayed = self._unplayed, ()
        if self._games and not self._public:
            for caller in callers:
                self._games.forgive(caller)

    def _new_call(self, source: str | None, now: float) -> str | None:
        if self._calls.is_reached(source, now):
            return TOO_MANY_CALLS
        self._calls.count(source, now)
        return None

    def _new_game(self, source: str | None, station: str, now: float) -> str | None:
        if self._games is None:
            return None
        if self._games.is_reached(source, now) or self._games.is_reached(station, now):
            return TOO_MANY_GAMES
        if self._public and self._count_saved(station) >= MAX_SAVED_GAMES:
            return TOO_MANY_SAVED
        self._games.count(source, now)
        self._games.count(station, now)
        self._unplayed = source, station
        return None
