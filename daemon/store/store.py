"""The store's parts, on one database, and the station's own settings."""

from typing import Any

from teled.daemon.store.calls import CallStore
from teled.daemon.store.database import Database
from teled.daemon.store.games import GameStore
from teled.daemon.store.mail import MailStore
from teled.daemon.store.scores import ScoreStore
from teled.daemon.store.users import UserStore


class Store:
    def __init__(self, path: str, *, read_only: bool = False) -> None:
        self.database = database = Database(path, read_only=read_only)
        self.transaction = database.transaction
        self.games = GameStore(database)
        self.scores = ScoreStore(database)
        self.users = UserStore(database)
        self.mail = MailStore(database)
        self.calls = CallStore(database)

    def close(self) -> None:
        self.database.connection.close()

    def setting(self, name: str) -> Any:
        """The station's `private_key`, its `welcome` or its `code`; None if it is unset."""
        return self.database.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: str | bytes) -> None:
        self.database.run("REPLACE INTO settings VALUES (?, ?)", name, value)
