"""Keeps those who have been in the hall, what they have proved, and who is kept out."""

from typing import Literal, TypeAlias

from msgspec import Struct

from teled.daemon.store import names
from teled.daemon.store.database import Database

UserKind: TypeAlias = Literal[
    "owner",
    "computer",
    "station",  # known by its key
    "guest",  # known by a password
    "passing",  # a guest with no password
    "door",  # vouched for by a bulletin board
    "distant",  # an opponent in another station's hall
]


class User(Struct, frozen=True):
    id: str  # 24 hexadecimal digits
    kind: UserKind
    name: str
    password: str | None = None  # a slow hash of it, or of a passing guest's code
    level: float | None = None  # at which the computer plays against this user
    watchable: bool = True
    last_seen: float | None = None
    last_origin: str | None = None
    visited: bool = False  # this station has asked to play in that station's hall

    @property
    def is_guest(self) -> bool:
        return self.kind in ("guest", "passing", "door")


COMPUTER = User("0" * 24, "computer", "Computer")

_COLUMNS = ", ".join(User.__struct_fields__)


class UserStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, user: User, *, holds_name: bool = True) -> None:
        """Without `holds_name`, the name is only shown, and is free for another."""
        forms = (names.folded(user.name), names.shape(user.name)) if holds_name else (None, None)
        values = (*(getattr(user, field) for field in User.__struct_fields__), *forms)
        columns = f"{_COLUMNS}, folded, shape"
        marks = ", ".join(f"?{place}" for place in range(1, len(values) + 1))
        self._database.run(
            f"INSERT INTO users ({columns}) VALUES ({marks})"
            f" ON CONFLICT (id) DO UPDATE SET ({columns}) = ({marks})",
            *values,
        )

    def get(self, user_id: str) -> User | None:
        return next(iter(self._select("id = ?", user_id)), None)

    def owner(self) -> User:
        return self._select("kind = 'owner'", index="users_owner")[0]

    def named(self, name: str) -> User | None:
        """Who holds this name, or one that looks like it."""
        found = self._select("folded = ? OR shape = ?", names.folded(name), names.shape(name))
        return min(found, key=lambda user: user.name.casefold() != name.casefold(), default=None)

    def kept(self, offset: int, limit: int) -> list[User]:
        kinds = "kind IN ('station', 'guest', 'door')"
        return self._select(
            f"{kinds} ORDER BY folded LIMIT ? OFFSET ?", limit, min(offset, 1 << 62)
        )

    def count_kept(self) -> int:
        return int(self._database.value("SELECT value FROM settings WHERE name = 'names'"))

    def passing(self) -> list[User]:
        """The guests with no password whose names are not yet free again."""
        return self._select("kind = 'passing' AND folded IS NOT NULL", index="users_passing")

    def _select(self, condition: str, *values: object, index: str = "") -> list[User]:
        table = f"users INDEXED BY {index}" if index else "users"
        rows = self._database.rows(f"SELECT {_COLUMNS} FROM {table} WHERE {condition}", *values)
        return [User(*row) for row in rows]

    # Stations

    def proofs(self, station: str) -> list[bytes]:
        """The fingerprints of the secrets that a station has proved."""
        return self._database.column("SELECT secret FROM proofs WHERE user = ?", station)

    def add_proof(self, station: str, fingerprint: bytes) -> None:
        self._database.run("REPLACE INTO proofs VALUES (?, ?)", station, fingerprint)

    def origins_of_proofs(self, fingerprint: bytes) -> list[str]:
        """Where those who have proved this secret last called from, guests included."""
        return self._database.column(
            "SELECT DISTINCT last_origin FROM proofs CROSS JOIN users ON id = user"
            " WHERE secret = ? AND last_origin IS NOT NULL",
            fingerprint,
        )

    def addresses(self) -> list[str]:
        return self._database.column("SELECT address FROM addresses")

    def station_at(self, address: str) -> str | None:
        found: str | None = self._database.value(
            "SELECT station FROM addresses WHERE address = ?", address
        )
        return found

    def set_station_at(self, address: str, station: str | None) -> None:
        if station is None:
            self._database.run("DELETE FROM addresses WHERE address = ?", address)
        else:
            self._database.run("REPLACE INTO addresses VALUES (?, ?)", address, station)

    # Keeping others out

    def ignored_by(self, user: str) -> set[str]:
        return set(self._database.column("SELECT other FROM ignores WHERE user = ?", user))

    def set_ignored(self, user: str, other: str, *, ignored: bool) -> None:
        if ignored:
            self._database.run("REPLACE INTO ignores VALUES (?, ?)", user, other)
        else:
            self._database.run("DELETE FROM ignores WHERE user = ? AND other = ?", user, other)

    def blocked(self) -> list[str]:
        return self._database.column("SELECT entry FROM blocks ORDER BY rowid")

    def set_blocked(self, entry: str, *, blocked: bool) -> None:
        """A station that is blocked must prove the secret again once it is let in."""
        with self._database.transaction():
            if blocked:
                self._database.run("INSERT OR IGNORE INTO blocks VALUES (?)", entry)
                self._database.run("DELETE FROM proofs WHERE user = ?", entry)
            else:
                self._database.run("DELETE FROM blocks WHERE entry = ?", entry)
