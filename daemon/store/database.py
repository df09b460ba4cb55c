"""The connection to SQLite: its schema, its transactions and its failures."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from teled.daemon.api.errors import ApiError

VERSION = 1
BUSY_S = 5.0  # how long a write waits for another process's


class StorageFailed(ApiError):
    """The disk failed, so what needed it has not happened."""

    def __init__(self, why: object) -> None:
        super().__init__("storage_failed", f"the store cannot be used: {why}")
        self.why = why


class Database:
    """`path` may be ":memory:". An empty database is given its tables."""

    def __init__(self, path: str, *, read_only: bool = False) -> None:
        self.path = path
        name = f"file:{quote(path, '', errors='surrogateescape')}?mode=ro" if read_only else path
        try:
            self.connection = sqlite3.connect(name, BUSY_S, isolation_level=None, uri=read_only)
        except sqlite3.Error as error:
            raise StorageFailed(error) from error
        self._undos: list[Callable[[], None]] = []
        # A damaged row must cost no more than that row.
        self.connection.text_factory = lambda data: data.decode(errors="replace")
        try:
            self._set_up(read_only=read_only)
        except StorageFailed:
            self.connection.close()
            raise

    def _set_up(self, *, read_only: bool) -> None:
        version = self.value("PRAGMA user_version")
        if version > VERSION:
            raise StorageFailed(f"its version is {version}, which needs a later teled")
        if read_only:
            return
        self.run("PRAGMA journal_mode = WAL")
        self.run("PRAGMA synchronous = FULL")
        if version == 0:
            schema = files(__package__).joinpath("schema.sql").read_text("utf-8")
            try:
                self.connection.executescript(f"BEGIN; {schema} COMMIT;")
            except sqlite3.Error as error:
                raise StorageFailed(error) from error

    def run(self, statement: str, *values: object) -> int:
        """Give the id of the last row that was inserted."""
        try:
            return self.connection.execute(statement, values).lastrowid or 0
        except sqlite3.Error as error:
            raise StorageFailed(error) from error

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self.connection.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise StorageFailed(error) from error

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        return next(iter(self.column(query, *values)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All the writes within are saved, or none is. An inner one joins the outer."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
            self._undos.clear()
        finally:
            if self.connection.in_transaction:
                self.connection.rollback()
            while self._undos:
                self._undos.pop()()

    def if_rolled_back(self, undo: Callable[[], None]) -> None:
        """Keep memory in step with a transaction that somebody else began."""
        if self.connection.in_transaction:
            self._undos.append(undo)

    @contextmanager
    def discarding(self) -> Iterator[None]:
        """None of the writes within is saved."""
        self.run("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self.connection.rollback()

    def copy_to(self, path: str) -> None:
        """Write all of it, as it is at one moment, to a file that needs no other beside it."""
        try:
            with closing(sqlite3.connect(path)) as copy:
                self.connection.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error as error:
            raise StorageFailed(error) from error
