"""Saves and finds games, and the challenges that may become games."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import MsgspecError, Struct, convert, json
from msgspec.structs import astuple, replace

from teled.daemon.api.errors import ApiError
from teled.daemon.store.database import Database
from teled.daemon.table import state as states
from teled.daemon.table.facts import Fact, Opening, Player, Proposal, Terms
from teled.daemon.table.table import Table, shown

DAMAGED = "its saved copy is damaged"
MATCHES_NAMED = 5
PAGE = 100  # games that are read at a time

_COLUMNS = (
    "serial, id, first, second, opening, outbox, hash, referee, cleared, dispute, leaver, spent_ms,"
    " running_since, EXISTS (SELECT 1 FROM results WHERE results.serial = games.serial)"
)
_OPENING, _OUTBOX = json.Decoder(Opening), json.Decoder(tuple[Proposal, ...])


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
            update = "UPDATE games SET opening = ? WHERE serial = ?"
            self._database.run(update, json.encode(table.opening), table.serial)
            self.save(table, 0, due)

    def save(self, table: Table, saved_facts: int, due: float | None) -> None:
        """Save a table, of which so many facts are stored already. A damaged one keeps its hash."""
        days = table.opening.terms.clock and not table.opening.terms.is_timed
        with self._database.transaction():
            for number, fact in enumerate(table.agreed.facts[saved_facts:], saved_facts):
                insert = "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)"
                self._database.run(insert, table.serial, number, *astuple(fact))
            self._database.run(
                "UPDATE games SET outbox = ?, hash = coalesce(?, hash), open = ?, cleared = ?,"
                " dispute = ?, leaver = ?, spent_ms = ?, running_since = ?, due = ?"
                " WHERE serial = ?",
                json.encode(table.outbox),
                None if table.damaged else table.agreed.check,
                *(table.is_open, table.cleared, table.dispute, table.leaver, table.spent_ms),
                *(table.running_since if days else None, due, table.serial),
            )

    def save_time(self, table: Table, spent_ms: int) -> None:
        self._database.run("UPDATE games SET spent_ms = ? WHERE serial = ?", spent_ms, table.serial)

    def stored_hash(self, table: Table) -> object:
        return self._database.value("SELECT hash FROM games WHERE serial = ?", table.serial)

    def get(self, game_id: str) -> Table | None:
        return next(iter(self._select("WHERE id = ?", game_id)), None)

    def ids_from(self, prefix: str) -> list[str]:
        """A few of the ids that start with `prefix`."""
        query = "SELECT id FROM games WHERE id >= ?1 AND id < ?1 || 'g' LIMIT ?2"
        return self._database.column(query, prefix, MATCHES_NAMED) if prefix else []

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
            "SELECT id, serial FROM games WHERE open AND first = ?1 AND referee = ?2 UNION ALL"
            " SELECT id, serial FROM games WHERE open AND second = ?1 AND referee = ?2"
            " ORDER BY serial",
            *(owner, referee),
        )

    def latest_id(self, one: str, other: str) -> str | None:
        found: str | None = self._database.value(
            "SELECT id FROM games WHERE (first = ?1 AND second = ?2)"
            " OR (first = ?2 AND second = ?1) ORDER BY serial DESC LIMIT 1",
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

    def _table(self, serial: int, game_id: str, first: str, second: str, *rest: Any) -> Table:
        opening_json, outbox_json, stored_hash, referee, cleared, dispute, leaver = rest[:7]
        spent_ms, running_since, counted = rest[7:]
        query = "SELECT kind, seat, text, left_ms FROM facts WHERE game = ? ORDER BY number"
        rows = self._database.rows(query, serial)
        players = Player(first, "?"), Player(second, "?")
        opening, facts = Opening(game_id, Terms("?", 1, {}, ""), players, ""), []
        outbox: tuple[Proposal, ...] = ()
        try:
            stored = _OPENING.decode(opening_json)
            one, other = (replace(p, id=q.id) for p, q in zip(stored.players, players, strict=True))
            opening = replace(stored, id=game_id, players=(one, other))
            facts = [Fact(*row) for row in convert(rows, list[tuple[Any, Any, str, Any]])]
            outbox = _OUTBOX.decode(outbox_json)
            damaged = states.check_after(opening, facts) != stored_hash
        except (MsgspecError, ValueError, TypeError):
            damaged = True
        if damaged:
            unreadable = states.without_rules(opening, DAMAGED)
            agreed = replace(unreadable, check=states.check_after(opening, facts))
        else:
            agreed = states.load(opening, facts)
        return Table(
            agreed=agreed,
            state=shown(agreed, outbox),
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


def only_match(prefix: str, ids: Iterable[str]) -> str:
    """The one id among those that start with `prefix`. Raises ApiError."""
    matches = list(dict.fromkeys(ids))  # both ends of one game may be on this machine
    if len(matches) > 1:
        listed = ", ".join(matches[:MATCHES_NAMED])
        raise ApiError("no_game", f"the ids of several games start with {prefix}, such as {listed}")
    if not matches:
        raise ApiError("no_game", f"no saved game has an id that starts with {prefix[:40]}")
    return matches[0]
