"""Keeps what waits for a user: letters, and chat that has not arrived."""

from msgspec import Struct
from msgspec.structs import astuple

from teled.daemon.api.schema import Letter
from teled.daemon.store.database import Database


class KeptChat(Struct, frozen=True):
    """Where the chat with one user stands. A station's has a stream each way, counted in bytes."""

    unsent: bytes = b""  # UTF-8 that is not known to have arrived
    sent_stream: bytes = b""
    sent_count: int = 0  # before `unsent`
    read_stream: bytes = b""
    read_count: int = 0


class MailStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, recipient: str, sender: str, letter: Letter) -> None:
        self._database.run(
            "INSERT INTO letters VALUES (NULL, ?, ?, ?, ?, ?, 1)",
            *(recipient, sender, letter.sender, letter.sent, letter.text),
        )

    def letters(self, recipient: str, limit: int, offset: int = 0) -> dict[int, Letter]:
        """By their serials, the newest first."""
        rows = self._database.rows(
            "SELECT serial, sender_name, sent, text, new FROM letters WHERE recipient = ?"
            " ORDER BY serial DESC LIMIT ? OFFSET ?",
            *(recipient, limit, offset),
        )
        return {row[0]: Letter(row[1], row[2], row[3], bool(row[4])) for row in rows}

    def has(self, recipient: str, letter: Letter) -> bool:
        query = (
            "SELECT 1 FROM letters WHERE recipient = ? AND (sender_name, sent, text) = (?, ?, ?)"
        )
        return bool(self._database.value(query, recipient, letter.sender, letter.sent, letter.text))

    def counts(self, recipient: str, sender: str = "") -> tuple[int, int, int]:
        """How many letters a user has, how many are new, and how many of those are the sender's."""
        query = "SELECT count(*), total(new), total(new AND sender = ?) FROM letters"
        [(held, new, own)] = self._database.rows(f"{query} WHERE recipient = ?", sender, recipient)
        return held, int(new), int(own)

    def mark_read(self, recipient: str, oldest: int, newest: int) -> None:
        statement = "UPDATE letters SET new = 0 WHERE recipient = ? AND serial BETWEEN ? AND ?"
        self._database.run(statement, recipient, oldest, newest)

    def remove(self, serial: int) -> None:
        self._database.run("DELETE FROM letters WHERE serial = ?", serial)

    def remove_read(self, recipient: str) -> None:
        self._database.run("DELETE FROM letters WHERE recipient = ? AND NOT new", recipient)

    def chat(self, user: str) -> KeptChat:
        rows = self._database.rows("SELECT * FROM chats WHERE user = ?", user)
        return KeptChat(*rows[0][1:]) if rows else KeptChat()

    def keep_chat(self, user: str, chat: KeptChat) -> None:
        self._database.run("REPLACE INTO chats VALUES (?, ?, ?, ?, ?, ?)", user, *astuple(chat))
