"""A store's disk, which can fill up or lose its power at any write."""

import sqlite3

WRITES = ("INSERT", "UPDATE", "REPLACE", "DELETE", "COMMIT")


class PowerCut(BaseException):
    """Unwinds a station that no longer exists. Nothing in teled may catch it."""


class Disk:
    """Stands in for a store's connection to SQLite.

    While it is `full`, every write fails; with `fails_late`, one in a transaction fails only at the
    commit, as on a real disk. `cut_after` is how many more writes there is power for. The last of
    them is the last thing that happens, so `on_cut` is called before anyone can be told of it.
    """

    def __init__(self, connection, on_cut):
        self._connection, self._on_cut = connection, on_cut
        self.full = self.fails_late = self.is_off = False
        self.cut_after = None
        self._on_commit = []

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def execute(self, statement, values=()):
        if self.is_off:
            raise PowerCut
        if not statement.startswith(WRITES):
            return self._connection.execute(statement, values)
        is_buffered = self.fails_late and self.in_transaction and statement != "COMMIT"
        if self.full and not is_buffered:
            raise sqlite3.OperationalError("database or disk is full")
        if self.cut_after == 0:
            self._cut(is_saved=False)
        cursor = self._connection.execute(statement, values)
        while self._on_commit and not self.in_transaction:
            self._on_commit.pop(0)()
        if self.cut_after is not None:
            self.cut_after -= 1
            if self.cut_after == 0:
                self._cut(is_saved=not self.in_transaction)
        return cursor

    def _cut(self, *, is_saved):
        self.rollback()
        self.cut_after, self.is_off = None, True
        self._on_cut()
        if not is_saved:
            raise PowerCut

    def rollback(self):
        self._on_commit.clear()
        self._connection.rollback()

    def once_saved(self, act):
        """Call `act` when the present transaction is committed, or at once if there is none."""
        self._on_commit.append(act) if self.in_transaction else act()

    @property
    def games(self):
        """The id and the facts of each stored game."""
        facts = "SELECT kind, seat, text, left_ms FROM facts WHERE game = ? ORDER BY number"
        return {
            game_id: self._connection.execute(facts, (serial,)).fetchall()
            for serial, game_id in self._connection.execute("SELECT serial, id FROM games")
        }
