"""Saves a station's games, one journal file each, and loads those that it will play on.

A reason that a method gives may be sent to a caller, so it never holds a path. The log has that.
"""

import logging
from contextlib import suppress
from typing import NamedTuple

from teled.daemon.api.schema import Game
from teled.daemon.service.storage import journal as journal_file
from teled.daemon.service.storage import saved
from teled.daemon.service.storage.disk import Disk
from teled.daemon.service.storage.journal import Damaged, End, TooNew
from teled.daemon.table.facts import Agreed, Fact, Journal

MAX_GAMES = 100_000  # so that callers cannot fill the disk
OPEN_JOURNALS = 8  # kept in memory; a call writes to three at most

log = logging.getLogger(__name__)


class _OpenJournal(NamedTuple):
    """A file as this daemon last read or wrote it."""

    name: str
    data: bytes
    end: End


class Archive:
    """Reads and writes journals. A damaged one is reported, passed over and left as it is."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._open: dict[str, _OpenJournal] = {}  # by game id, the least recently used first
        self._count = self._serial = 0
        self._survey()
        self.saved = saved.SavedGames(disk)

    def create(self, journal: Journal) -> str | None:
        """Begin a game's file. Gives the reason if that fails."""
        if self._count >= MAX_GAMES:
            with suppress(OSError):
                self._survey()
        if self._count >= MAX_GAMES:
            log.error("%s is full: move some games out of it", self._disk.where(""))
            return f"{MAX_GAMES} games are saved: move some out of the state folder"
        self._serial += 1
        name = saved.file_name(self._serial, journal)
        lines, crc = journal_file.encode((journal.opening, *journal.entries), 0)
        why = self._write(name, b"", journal_file.HEADER + lines, crc)
        self._count += why is None
        self.saved.mark_changed()
        return why

    def append(self, game_id: str, entry: Fact) -> str | None:
        """Add to a game's file. Gives the reason if that fails."""
        try:
            for name in [] if game_id in self._open else self._names_of(game_id):
                self._load(name)
            if game_id not in self._open:
                return "its journal is missing or damaged: see the daemon's log"
            if not self._bring_up_to_date(game_id):
                return "another program changed its journal: hang up and call again to reload it"
        except OSError as error:
            return saved.report(self._disk, "", error)
        except TooNew as error:
            return str(error)
        name, data, end = self._open[game_id]
        line, crc = journal_file.encode([entry], end.crc)
        why = self._write(name, data[: end.size], line if end.newline else b"\n" + line, crc)
        if isinstance(entry, Agreed):
            self.saved.mark_changed()
        return why

    def restore_lost_entries(self, unfinished: str | None) -> None:
        """Write again what an older copy of the folder lacks, as the next move would.

        Of the files that are missing, only that of the `unfinished` game comes back: the owner may
        have moved the others away.
        """
        for game_id, journal in list(self._open.items()):
            try:
                if game_id != unfinished:
                    self._disk.read(journal.name, 0)
                if not self._bring_up_to_date(game_id) and game_id != unfinished:
                    del self._open[game_id]  # so that the change is reported once
            except FileNotFoundError:
                continue
            except OSError as error:
                saved.report(self._disk, journal.name, error)

    def discard(self, game_id: str) -> None:
        self._open.pop(game_id, None)
        with suppress(OSError):  # it is only a proposal, and the next call will try again
            for name in self._names_of(game_id):
                self._disk.remove(name)
                self._count -= 1

    def game(self, game_id: str) -> Journal | None:
        """One agreed game."""
        journals = self.saved.journals(game_id) if game_id else ()
        return next((each for each in journals if each.opening.id == game_id), None)

    def newest(self) -> Journal | None:
        """The last agreed game with anyone."""
        return next(self.saved.journals(), None)

    def latest(self, peer: str) -> tuple[Journal | None, Journal | None] | str:
        """The last agreed game with a peer and any later proposal, or why they cannot be read."""
        proposal = None
        try:
            for name in self._survey():
                if peer not in name or saved.peer_of(name) != peer:
                    continue
                if saved.id_of(name) in self._open:
                    self._bring_up_to_date(saved.id_of(name))
                if (journal := self._load(name)) and journal.agreed:
                    return journal, proposal
                proposal = proposal or journal
        except OSError as error:
            return saved.report(self._disk, "", error)
        except TooNew as error:
            return str(error)
        return None, proposal

    def views(self, offset: int, limit: int) -> list[Game]:
        """Agreed games, the newest first."""
        return self.saved.page(offset, limit)

    def count(self, peer: str) -> int:
        """How many games with a peer are saved; 0 if the folder cannot be read."""
        with suppress(OSError):
            return len(saved.journal_names(self._disk, f"-{peer}-"))
        return 0

    def _survey(self) -> list[str]:
        """Every journal's name, the newest first. Files may have been added or moved away."""
        names = saved.journal_names(self._disk)
        self._count = len(names)
        self._serial = max([self._serial, *map(saved.serial_of, names[:1])])
        return names

    def _names_of(self, game_id: str) -> list[str]:
        return saved.journal_names(self._disk, f"-{game_id}.")

    def _load(self, name: str) -> Journal | None:
        """Read a journal that may be added to. Raises OSError or TooNew, which may pass."""
        try:
            journal, end, data = saved.read_journal(self._disk, name)
        except Damaged as error:
            saved.report(self._disk, name, error)
            if isinstance(error, TooNew):
                raise
            return None
        self._remember(_OpenJournal(name, data, end))
        if journal.torn:
            log.warning("%s: dropping a half-written last entry", self._disk.where(name))
        return journal

    def _bring_up_to_date(self, game_id: str) -> bool:
        """Whether an open journal is on disk as it was left. Raises OSError.

        A restored backup has an older copy or none. The entries that it lacks are written again,
        since both players were told that they are saved.
        """
        name, data, end = self._open[game_id]
        try:
            found = self._disk.read(name, journal_file.MAX_BYTES + 1)
        except FileNotFoundError:
            found = None
        good = data[: end.size]
        if found in (data, good):
            return True
        if not good.startswith(found or b""):
            log.error("%s was changed by another program", self._disk.where(name))
            return False
        if found == b"":
            self._disk.remove(name)
        kept = len(found or b"")
        self._disk.write(name, kept, good[kept:])
        log.warning("%s had lost entries, which are written again", self._disk.where(name))
        return True

    def _write(self, name: str, kept: bytes, added: bytes, crc: int) -> str | None:
        try:
            self._disk.write(name, len(kept), added)
        except OSError as error:
            return saved.report(self._disk, name, error)
        self._remember(_OpenJournal(name, kept + added, End(len(kept) + len(added), crc)))
        return None

    def _remember(self, journal: _OpenJournal) -> None:
        game_id = saved.id_of(journal.name)
        self._open.pop(game_id, None)
        self._open[game_id] = journal
        if len(self._open) > OPEN_JOURNALS:
            del self._open[next(iter(self._open))]
