"""Every saved game, one journal file each."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from teled.daemon.api.schema import Game
from teled.daemon.core.game.facts import Fact, Journal
from teled.daemon.core.game.state import GameState, load
from teled.daemon.service.storage import journal as journal_file
from teled.daemon.service.storage.disk import Disk
from teled.daemon.service.storage.journal import Damaged, End, Torn

MAX_GAMES = 100_000  # so that a caller who starts and resigns for ever cannot fill the disk
OPEN_FILES = 8  # games whose ends are remembered; a call writes to three at most

# The serial number orders the games, and the peer's id finds its last one without reading any.
_NAME = re.compile(r"(?P<serial>\d{6,})-(?P<peer>[0-9a-f]+)-(?P<id>[0-9a-f]+)\.jsonl")

log = logging.getLogger(__name__)


class Archive:
    """Reads and writes journals. A damaged one is reported, passed over and left as it is."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._ends: dict[str, tuple[str, End]] = {}  # by game id: its file, and where that stops
        names = self._names()
        self._count = len(names)
        self._serial = int(names[0].partition("-")[0]) if names else 0

    def create(self, journal: Journal) -> str | None:
        """Begin a game's file. Gives the reason if that fails."""
        if self._count >= MAX_GAMES:
            with suppress(OSError):
                self._count = len(self._names())
        if self._count >= MAX_GAMES:
            return f"{MAX_GAMES} games are saved: move some out of {self._disk.where('')}"
        opening = journal.opening
        self._serial += 1
        name = f"{self._serial:06}-{opening.peer.id}-{opening.id}.jsonl"
        lines, crc = journal_file.encode((opening, *journal.entries), 0)
        why = self._write(opening.id, name, 0, journal_file.HEADER + lines, crc)
        self._count += why is None
        return why

    def append(self, game_id: str, entry: Fact) -> str | None:
        """Add to a game's file. Gives the reason if that fails."""
        try:
            for name in [] if game_id in self._ends else self._names(id=game_id):
                self._load(name)
        except OSError as error:
            return self._report(error)
        if game_id not in self._ends:
            return f"its journal in {self._disk.where('')} is missing or damaged"
        name, end = self._ends[game_id]
        line, crc = journal_file.encode([entry], end.crc)
        return self._write(game_id, name, end.size, line if end.newline else b"\n" + line, crc)

    def discard(self, game_id: str) -> None:
        self._ends.pop(game_id, None)
        with suppress(OSError):  # it is only a proposal, and the next call will try again
            for name in self._names(id=game_id):
                self._disk.remove(name)
                self._count -= 1

    def game(self, game_id: str) -> Journal | None:
        """One agreed game."""
        return next((state.journal for state in self._agreed(id=game_id)), None)

    def newest(self) -> Journal | None:
        """The last agreed game with anyone."""
        return next((state.journal for state in self._agreed()), None)

    def latest(self, peer: str) -> tuple[Journal | None, Journal | None] | str:
        """The last agreed game with a peer and any later proposal, or why they cannot be read."""
        proposal = None
        try:
            for name in self._names(peer=peer):
                if (journal := self._load(name)) and journal.agreed:
                    return journal, proposal
                proposal = proposal or journal
        except OSError as error:
            return self._report(error)
        return None, proposal

    def views(self, offset: int, limit: int) -> list[Game]:
        """Agreed games, the newest first. This changes nothing, so a thread may call it."""
        states = islice(self._agreed(), offset, offset + limit)
        return [state.view(live=False) for state in states]

    def _names(self, **wanted: str) -> list[str]:
        """File names, the newest first, whose parts are as wanted."""
        found = (
            name
            for name in self._disk.names()
            if all(value in name for value in wanted.values())
            and (parts := _NAME.fullmatch(name))
            and all(parts[key] == value for key, value in wanted.items())
        )
        return sorted(found, key=lambda name: int(name.partition("-")[0]), reverse=True)

    def _agreed(self, **wanted: str) -> Iterator[GameState]:
        """Agreed games, for reading only. What cannot be read just now is reported and left out."""
        names = []
        try:
            names = self._names(**wanted)
        except OSError as error:
            self._report(error)
        for name in names:
            try:
                if (read := self._read(name)) and read[0].journal.agreed:
                    yield read[0]
            except OSError as error:
                self._report(error)

    def _load(self, name: str) -> Journal | None:
        """Read a journal that may be added to."""
        if (read := self._read(name)) is None:
            return None
        state, end = read
        self._remember(state.id, name, end)
        if state.torn:
            log.warning("%s: dropping a half-written last entry", self._disk.where(name))
        return state.journal

    def _read(self, name: str) -> tuple[GameState, End] | None:
        try:
            journal, end = journal_file.decode(self._disk.read(name, journal_file.MAX_BYTES + 1))
            if not name.endswith(f"-{journal.opening.peer.id}-{journal.opening.id}.jsonl"):
                raise Damaged("it holds another game than its name says")
            return load(journal), end
        except (Torn, FileNotFoundError):
            return None
        except Damaged as error:
            log.error("%s is damaged, and is left as it is: %s", self._disk.where(name), error)
            return None

    def _write(self, game_id: str, name: str, offset: int, data: bytes, crc: int) -> str | None:
        try:
            self._disk.write(name, offset, data)
        except OSError as error:
            return self._report(error, name)
        self._remember(game_id, name, End(offset + len(data), crc))
        return None

    def _report(self, error: OSError, name: str = "") -> str:
        why = error.strerror or str(error)
        log.error("cannot use %s: %s", error.filename or self._disk.where(name), why)
        return why

    def _remember(self, game_id: str, name: str, end: End) -> None:
        self._ends.pop(game_id, None)
        self._ends[game_id] = name, end
        if len(self._ends) > OPEN_FILES:
            del self._ends[next(iter(self._ends))]
