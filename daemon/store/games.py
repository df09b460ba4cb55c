"""Saves and finds games, and the challenges that may become games."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from zlib import crc32

from msgspec import MsgspecError, Struct, json
from msgspec.structs import astuple, replace

from teled.daemon.api.errors import ApiError
from teled.daemon.store.database import Database, StorageFailed
from teled.daemon.table import state as states
from teled.daemon.table.facts import Fact, Opening, Player, Proposal, Terms
from teled.daemon.table.table import Table, shown

DAMAGED = "its saved copy is damaged"
MATCHES_NAMED = 5
PAGE = 100  # games that are read at a time

_COLUMNS = (
    "serial, id, first, second, open, referee, hash, CAST(opening AS BLOB), opening_crc,"
    " CAST(outbox AS BLOB), outbox_crc, progress_crc,"
    " EXISTS (SELECT 1 FROM results WHERE results.serial = games.serial),"
    " cleared, dispute, leaver, spent_ms, running_since"
)
_NO_PROGRESS = 0, None, None, 0, None
_OPENING, _OUTBOX = json.Decoder(Opening), json.Decoder(tuple[Proposal, ...])

log = logging.getLogger(__name__)


class OpenChallenge(Struct, frozen=True):
    """The players are given by their ids. With no target it is a seek, which is not stored."""

    sender: str
    target: str | None
    terms: Terms
    sender_first: bool


class GameStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, table: Table, due: float | None = None) -> Table:
        """Give the table with its serial. `due` is when its clock of days runs out."""
        first, second = table.opening.players
        with self._database.transaction():
            serial = self._database.run(
                "INSERT INTO games (id, first, second, referee, opening, outbox, hash, open,"
                " cleared, spent_ms) VALUES (?, ?, ?, ?, '', '', '', 1, 0, 0)",
                *(table.id, first.id, second.id, table.referee),
            )
            self.rewrite(table := replace(table, serial=serial), due)
        return table

    def rewrite(self, table: Table, due: float | None) -> None:
        """Put this opening and these facts in place of all that is stored of the game."""
        with self._database.transaction():
            self._database.run("DELETE FROM facts WHERE game = ?", table.serial)
            update = "UPDATE games SET opening = ?, opening_crc = ? WHERE serial = ?"
            opening = json.encode(table.opening)
            self._database.run(update, opening, crc32(opening), table.serial)
            self.save(table, 0, due)

    def save(self, table: Table, saved_facts: int, due: float | None) -> None:
        """Save a table, of which so many facts are stored already. A damaged one keeps its hash."""
        outbox = json.encode(table.outbox)
        with self._database.transaction():
            for number, fact in enumerate(table.agreed.facts[saved_facts:], saved_facts):
                insert = "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)"
                self._database.run(insert, table.serial, number, *astuple(fact))
            self._database.run(
                "UPDATE games SET outbox = ?, outbox_crc = ?, hash = coalesce(?, hash), open = ?,"
                " due = ? WHERE serial = ?",
                *(outbox, crc32(outbox), None if table.damaged else table.agreed.check),
                *(table.is_open, due, table.serial),
            )
            self.save_time(table, table.spent_ms)

    def save_time(self, table: Table, spent_ms: int) -> None:
        is_days = table.running_since is not None and not table.opening.terms.is_timed
        since = float(table.running_since or 0) if is_days else None
        progress = int(table.cleared), table.dispute, table.leaver, spent_ms, since
        self._database.run(
            "UPDATE games SET cleared = ?, dispute = ?, leaver = ?, spent_ms = ?,"
            " running_since = ?, progress_crc = ? WHERE serial = ?",
            *(*progress, crc32(json.encode(progress)), table.serial),
        )

    def stored_hash(self, table: Table) -> object:
        return self._database.value("SELECT hash FROM games WHERE serial = ?", table.serial)

    def get(self, game_id: str) -> Table | None:
        return next(iter(self._select("WHERE id = ?", game_id)), None)

    def ids_from(self, prefix: str, player: str | None = None) -> list[str]:
        """A few of the ids that start with `prefix`, among all games or among one player's."""
        query = (
            "SELECT id FROM games WHERE id >= ?1 AND id < ?1 || 'g'"
            " AND (?2 IS NULL OR ?2 IN (first, second)) LIMIT ?3"
        )
        return self._database.column(query, prefix, player, MATCHES_NAMED) if prefix else []

    def page(self, offset: int, limit: int) -> list[str]:
        """Ids, the newest first. No game is ever removed, so the serials have no gaps."""
        return self._database.column(
            "SELECT id FROM games WHERE serial <= (SELECT max(serial) FROM games) - ?"
            " ORDER BY serial DESC LIMIT ?",
            *(min(offset, 1 << 62), limit),
        )

    def every(self, *, newest_first: bool = True) -> Iterator[Table]:
        after, order, serial = ("<", "DESC", 1 << 62) if newest_first else (">", "", 0)
        clauses = f"WHERE serial {after} ? ORDER BY serial {order} LIMIT ?"
        while tables := self._select(clauses, serial, PAGE):
            yield from tables
            serial = tables[-1].serial

    def open_ids(self, user: str) -> list[str]:
        """The user's games that have not ended, the oldest first."""
        return self._database.column(
            "SELECT id, serial FROM games WHERE open AND first = ?1 UNION ALL"
            " SELECT id, serial FROM games WHERE open AND second = ?1 ORDER BY serial",
            user,
        )

    def open_copies(self, owner: str, referee: str) -> list[str]:
        """The owner's games that have not ended, and that this station referees."""
        return self._database.column(
            "SELECT id FROM games INDEXED BY games_open_by_referee"
            " WHERE open AND referee = ?2 AND ?1 IN (first, second) ORDER BY serial",
            *(owner, referee),
        )

    def latest_id(self, one: str, other: str) -> str | None:
        found: str | None = self._database.value(
            "SELECT id FROM games WHERE serial IN ("
            " (SELECT max(serial) FROM games WHERE first = ?1 AND second = ?2),"
            " (SELECT max(serial) FROM games WHERE first = ?2 AND second = ?1)"
            ") ORDER BY serial DESC",
            *(one, other),
        )
        return found

    def next_due(self) -> tuple[float, str] | None:
        """The time at which the next clock of days runs out, and its game."""
        query = "SELECT due, id FROM games WHERE due IS NOT NULL ORDER BY due LIMIT 1"
        return next(iter(self._database.rows(query)), None)

    def _select(self, clauses: str, *values: object) -> list[Table]:
        rows = self._database.rows(f"SELECT {_COLUMNS} FROM games {clauses}", *values)
        return [self._table(*row) for row in rows]

    def _table(self, serial: int, *row: Any) -> Table:
        """Damage to one part of a game's row costs only that part."""
        if not serial:  # which would mean a game that is not saved
            serial = self._database.value("SELECT max(serial) + 1 FROM games")
            self._database.run("UPDATE games SET serial = ? WHERE serial = 0", serial)
        index, (referee, stored_hash, opening_json, opening_crc) = row[:4], row[4:8]
        (outbox_json, outbox_crc, progress_crc, counted), progress = row[8:12], row[12:]
        opening = _opening(opening_json, None if crc32(opening_json) == opening_crc else index[:3])
        facts, damaged = self._facts(serial)
        check = states.check_after(opening, facts)
        if damaged := damaged or check != stored_hash:
            agreed = replace(states.without_rules(opening, DAMAGED), check=check)
        else:
            agreed = states.load(opening, facts)
        is_open = index[3] if agreed.unreadable else agreed.result is None
        if index != (true := (opening.id, *(each.id for each in opening.players), is_open)):
            with suppress(StorageFailed):  # the store may be open only for reading
                update = (
                    "UPDATE games SET (id, first, second, open) = (?, ?, ?, ?) WHERE serial = ?"
                )
                self._database.run(update, *true, serial)
        if crc32(outbox_json) != outbox_crc:
            log.error("what was still to be sent in game %s is damaged: do it again", opening.id)
            outbox_json = b"[]"
        if crc32(json.encode(progress)) != progress_crc:
            log.error("the time spent on this turn of game %s is damaged: it is 0", opening.id)
            progress = _NO_PROGRESS
        cleared, dispute, leaver, spent_ms, running_since = progress
        return Table(
            agreed=agreed,
            state=shown(agreed, outbox := _OUTBOX.decode(outbox_json)),
            referee=referee,
            outbox=outbox,
            serial=serial,
            cleared=bool(cleared),
            dispute=dispute,
            damaged=damaged,
            counted=bool(counted),
            leaver=leaver,
            spent_ms=spent_ms,
            running_since=running_since,
        )

    def _facts(self, serial: int) -> tuple[list[Fact], bool]:
        """A game's facts, and whether their numbers show damage."""
        query = "SELECT number, kind, seat, text, left_ms FROM facts WHERE game = ? ORDER BY number"
        rows = self._database.rows(query, serial)
        return [Fact(*row[1:]) for row in rows], any(n != row[0] for n, row in enumerate(rows))

    # Challenges

    def add_challenge(self, challenge: OpenChallenge) -> None:
        """It takes the place of the sender's earlier one to the same player."""
        sender, target, terms, first = astuple(challenge)
        statement = "REPLACE INTO challenges VALUES (?, ?, ?, ?)"
        self._database.run(statement, sender, target, json.encode(terms), first)

    def remove_challenge(self, challenge: OpenChallenge) -> None:
        statement = "DELETE FROM challenges WHERE sender = ? AND target = ?"
        self._database.run(statement, challenge.sender, challenge.target)

    def challenges(self, user: str) -> list[OpenChallenge]:
        """Those from the user and to the user, the oldest first."""
        query = "SELECT * FROM challenges WHERE sender = ?1 OR target = ?1 ORDER BY rowid"
        return [
            OpenChallenge(sender, target, json.decode(terms, type=Terms), bool(first))
            for sender, target, terms, first in self._database.rows(query, user)
        ]


def _opening(stored: bytes, ids: tuple[str, str, str] | None) -> Opening:
    """If what is stored is damaged, the `ids` of the game and its players are given beside it."""
    if ids is None:
        return _OPENING.decode(stored)
    try:
        opening = _OPENING.decode(stored)
    except (MsgspecError, ValueError):
        opening = Opening("", Terms("?", 1, {}, ""), (Player("", "?"), Player("", "?")), "")
    one, other = opening.players
    return replace(opening, id=ids[0], players=(replace(one, id=ids[1]), replace(other, id=ids[2])))


def only_match(prefix: str, ids: Iterable[str]) -> str:
    """The one id among those that start with `prefix`. Raises ApiError."""
    matches = list(dict.fromkeys(ids))  # both ends of one game may be on this machine
    if len(matches) > 1:
        listed = ", ".join(matches[:MATCHES_NAMED])
        raise ApiError("no_game", f"the ids of several games start with {prefix}, such as {listed}")
    if not matches:
        raise ApiError("no_game", f"no saved game has an id that starts with {prefix[:40]}")
    return matches[0]
