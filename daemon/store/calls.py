"""The log of calls. A call is in it from its start, so a crash cannot lose it."""

from msgspec import json

from teled.daemon.api.schema import PastCall, Peer, PlayedGame
from teled.daemon.store.database import Database
from teled.games.text import apply_backspaces

CUT_SHORT = "crash"  # the reason of a call that was up when its daemon died


class CallStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, started: str, peer: Peer | None, origin: str | None) -> int:
        """Give the call's serial."""
        statement = "INSERT INTO calls VALUES (NULL, ?, 0, ?, ?, NULL)"
        return self._database.run(statement, started, json.encode(peer), origin)

    def note_length(self, call: int, seconds: float, reason: str | None = None) -> None:
        """With a reason, the call has ended."""
        statement = "UPDATE calls SET seconds = ?, reason = ? WHERE serial = ?"
        self._database.run(statement, round(seconds, 1), reason, call)

    def note_game(self, call: int, game: PlayedGame) -> None:
        self._database.run(
            "INSERT INTO call_games VALUES (?1, ?2, ?3)"
            " ON CONFLICT (call, id) DO UPDATE SET played = ?3",
            *(call, game.id, json.encode(game)),
        )

    def note_chat(self, call: int, text: str) -> None:
        self._database.run("INSERT INTO call_chat VALUES (?, ?)", call, text)

    def end_those_cut_short(self) -> None:
        self._database.run("UPDATE calls SET reason = ? WHERE reason IS NULL", CUT_SHORT)

    def newest(self, limit: int, *, daemon_runs: bool = True) -> list[PastCall]:
        """The calls that have ended. With no daemon running, that is all of them."""
        rows = self._database.rows(
            "SELECT * FROM calls WHERE reason IS NOT NULL OR NOT ? ORDER BY serial DESC LIMIT ?",
            *(daemon_runs, limit),
        )
        return [
            PastCall(
                started=started,
                seconds=seconds,
                peer=json.decode(peer, type=Peer | None),
                origin=origin,
                reason=reason or CUT_SHORT,
                games=self._games(serial),
                chat=self._chat(serial),
            )
            for serial, started, seconds, peer, origin, reason in rows
        ]

    def clear(self) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM calls WHERE reason IS NOT NULL")
            for table in ("call_games", "call_chat"):
                self._database.run(
                    f"DELETE FROM {table} WHERE call NOT IN (SELECT serial FROM calls)"
                )

    def _games(self, call: int) -> tuple[PlayedGame, ...]:
        query = "SELECT played FROM call_games WHERE call = ? ORDER BY rowid"
        return tuple(
            json.decode(each, type=PlayedGame) for each in self._database.column(query, call)
        )

    def _chat(self, call: int) -> str:
        query = "SELECT text FROM call_chat WHERE call = ? ORDER BY rowid"
        return apply_backspaces("", "".join(self._database.column(query, call)))
