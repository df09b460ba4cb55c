"""Finds and lists saved games. Nothing here writes, so it needs no daemon and no lock."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Game
from teled.daemon.service.storage import journal as journal_file
from teled.daemon.service.storage.disk import Disk
from teled.daemon.service.storage.journal import Damaged, End, Torn
from teled.daemon.table.facts import Journal
from teled.daemon.table.state import load

MATCHES_NAMED = 5

# The serial number orders the games, and the two ids find a game without reading any file.
_NAME = re.compile(r"\d{6,}-[0-9a-f]+-[0-9a-f]+\.jsonl")

log = logging.getLogger(__name__)


def file_name(serial: int, journal: Journal) -> str:
    return f"{serial:06}-{journal.opening.peer.id}-{journal.opening.id}.jsonl"


def serial_of(name: str) -> int:
    return int(name.partition("-")[0])


def peer_of(name: str) -> str:
    return name.split("-")[1]


def id_of(name: str) -> str:
    return name.rpartition("-")[2].removesuffix(".jsonl")


def journal_names(disk: Disk, containing: str = "") -> list[str]:
    """The names of journal files, the newest first. Raises OSError."""
    names = (name for name in disk.names() if containing in name and _NAME.fullmatch(name))
    return sorted(names, key=serial_of, reverse=True)


def read_journal(disk: Disk, name: str) -> tuple[Journal, End, bytes]:
    """A journal, where its good part ends, and the whole file. Raises OSError or Damaged."""
    data = disk.read(name, journal_file.MAX_BYTES + 1)
    journal, end = journal_file.decode(data)
    if (peer_of(name), id_of(name)) != (journal.opening.peer.id, journal.opening.id):
        raise Damaged("it holds another game than its name says")
    return journal, end, data


def report(disk: Disk, name: str, error: OSError | Damaged) -> str:
    """Log a file's fault. Gives the cause without the path, since it may be sent to a caller."""
    if isinstance(error, OSError):
        why = error.strerror or type(error).__name__
        log.error("cannot use %s: %s", error.filename or disk.where(name), why)
        return why
    if not isinstance(error, Torn):
        fault = "cannot be read" if isinstance(error, journal_file.TooNew) else "is damaged"
        log.error("%s %s, and is left as it is: %s", disk.where(name), fault, error)
    return str(error)


def only_match(prefix: str, games: Iterable[Game]) -> Game:
    """The one game among those whose ids start with `prefix`. Raises ApiError."""
    matches: dict[str, Game] = {}  # both ends of one game may be on this machine
    for game in islice(games, MATCHES_NAMED):
        matches.setdefault(game.id, game)
    if len(matches) > 1:
        listed = ", ".join(matches)
        raise ApiError("no_game", f"the ids of several games start with {prefix}, such as {listed}")
    if not matches:
        raise ApiError("no_game", f"no saved game has an id that starts with {prefix[:40]}")
    return matches.popitem()[1]


def _describe(journal: Journal) -> Game:
    return load(journal).view(live=False)


class SavedGames:
    """The agreed games in a folder. A file that cannot be read is logged and left out."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        # A listing in progress: the names that are known to hold games, and those not yet read.
        self._listed: list[str] = []
        self._unread: Iterator[str] = iter(())
        self._has_game: set[str] = set()  # from earlier listings, so that skipping reads nothing
        self._outdated = True

    def mark_changed(self) -> None:
        """A game was agreed, so the next page must look at the folder again."""
        self._outdated = True

    def journals(self, prefix: str = "") -> Iterator[Journal]:
        """Those whose ids start with `prefix`, the newest first."""
        names = (name for name in self._names(prefix) if id_of(name).startswith(prefix))
        return filter(None, map(self._agreed, names))

    def games(self, prefix: str = "") -> Iterator[Game]:
        return map(_describe, self.journals(prefix))

    def page(self, offset: int, limit: int, pause: Callable[[], None] = lambda: None) -> list[Game]:
        """A part of `games()`. One thread at a time may call this, and `pause` may end it.

        The first page looks at the folder, and later ones go on from there. So paging through
        all games reads each file once.
        """
        if offset == 0 or self._outdated:
            self._outdated = False
            self._has_game.update(self._listed)
            names = self._names()
            self._has_game.intersection_update(names)
            self._listed, self._unread = [], iter(names)
        games: list[Game] = []
        while len(games) < limit:
            pause()
            place = offset + len(games)
            if place < len(self._listed):
                if journal := self._agreed(self._listed[place]):
                    games.append(_describe(journal))
                else:
                    self._has_game.discard(self._listed.pop(place))
            elif (name := next(self._unread, "")) == "":
                break
            elif len(self._listed) < offset:
                if name in self._has_game or self._agreed(name):
                    self._listed.append(name)
            elif journal := self._agreed(name):
                self._listed.append(name)
                games.append(_describe(journal))
        return games

    def _names(self, containing: str = "") -> list[str]:
        try:
            return journal_names(self._disk, containing)
        except OSError as error:
            report(self._disk, "", error)
            return []

    def _agreed(self, name: str) -> Journal | None:
        try:
            journal, _, _ = read_journal(self._disk, name)
        except FileNotFoundError:
            return None
        except (OSError, Damaged) as error:
            report(self._disk, name, error)
            return None
        return journal if journal.agreed else None
