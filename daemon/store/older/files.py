"""Copies a folder's files into a new store. A damaged file is named in the log, and passed over."""

import codecs
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, MsgspecError, Struct, json
from msgspec.structs import replace

from teled.daemon.api.schema import PastCall, Peer
from teled.daemon.store import origins
from teled.daemon.store.older import journal
from teled.daemon.store.older.games import table_of
from teled.daemon.store.store import Store
from teled.daemon.store.users import COMPUTER, User
from teled.daemon.table.facts import Player

KEY_FILE = "station.json"
GAMES_FOLDER = "games"
SOLO_OPPONENT_FOLDER = "computer"
MAX_BYTES = 16 << 20  # of a file

_JOURNAL_NAME = re.compile(r"([0-9]{6,})-([0-9a-f]+)-([0-9a-f]+)\.jsonl")
_CALLS_HEADER = re.compile(rb'\s*{\s*"format"')
# A hash's own costs are obeyed, so they are bounded: under 100 MiB and 100 passes.
_HASH = r"\A\$argon2id\$v=19\$m=\d{1,5},t=\d{1,2},p=1\$[A-Za-z0-9+/$]{1,80}\Z"
_FAULTS = (OSError, ValueError, RecursionError, MsgspecError)

StructT = TypeVar("StructT", bound=Struct)

log = logging.getLogger(__name__)


class DamagedKey(Exception):
    """The message is one line for people."""


class _File(Struct):
    version: Literal[1]


class _KeyFile(_File):
    private_key: Annotated[bytes, Meta(min_length=32, max_length=32)]


class _GuestFile(_File):
    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{24}\Z")]
    name: Annotated[str, Meta(max_length=80)]
    hash: Annotated[str, Meta(pattern=_HASH)]


class _BlockedFile(_File):
    blocked: list[str] = []


class _LevelFile(_File):
    level: Literal[1, 2, 3]


def read_key(folder: Path) -> bytes | None:
    """None if the folder has none. Raises DamagedKey."""
    path = folder / KEY_FILE
    try:
        is_unused = path.stat().st_size == 0 and not (folder / GAMES_FOLDER).exists()
        return None if is_unused else _decode(path, _KeyFile).private_key
    except (FileNotFoundError, NotADirectoryError):
        return None
    except _FAULTS as error:
        advice = "restore it, or remove it to become a new station that resumes no old game"
        raise DamagedKey(f"{path} cannot be read ({_cause(error)}): {advice}") from error


def copy_files(folder: Path, store: Store, owner: User) -> None:
    """Guests come first, so that their names stay theirs."""
    for path in _listed(folder / "guests"):
        with _passing_over(path):
            guest = _decode(path, _GuestFile)
            store.users.save(User(guest.id, "guest", guest.name, guest.hash))
    with _passing_over(path := folder / "blocked.json"):
        for entry in _decode(path, _BlockedFile).blocked:
            store.users.set_blocked(origins.parse(entry), blocked=True)
    with _passing_over(path := folder / "level.json"):
        owner = replace(owner, level=_decode(path, _LevelFile).level)
    with _passing_over(path := folder / "calls.jsonl"):
        _copy_calls(path, store)
    is_solo = (folder / SOLO_OPPONENT_FOLDER).is_dir()
    names = (_JOURNAL_NAME.fullmatch(path.name) for path in _listed(folder / GAMES_FOLDER))
    for name in sorted(filter(None, names), key=lambda name: int(name[1])):
        with _passing_over(path := folder / GAMES_FOLDER / name[0]):
            if game := journal.decode(_contents(path)):
                _copy_game(*game, store, owner, is_solo=is_solo)
                owner = replace(owner, name=game[0].name)
    store.users.save(owner, holds_name=False)


def _copy_game(
    old: journal.JournalOpening,
    entries: list[journal.Entry],
    store: Store,
    owner: User,
    *,
    is_solo: bool,
) -> None:
    if store.games.ids_from(old.id) or old.peer.id == owner.id:
        raise ValueError("another file has the same game, or its two players are one")
    is_computer = is_solo and old.peer.name == COMPUTER.name and not old.peer.guest
    away = COMPUTER if is_computer else _user(store, old.peer, old.started)
    referee = away.id if away.kind == "station" and away.id < owner.id else None
    players = Player(owner.id, old.name), Player(away.id, old.peer.name, old.peer.guest)
    table = store.games.add(table_of(old, entries, players, referee))
    store.scores.count(table, _seconds(old.started) or 0.0)


def _copy_calls(path: Path, store: Store) -> None:
    for number, line in enumerate(_contents(path).splitlines(), 1):
        if not line.strip() or _CALLS_HEADER.match(line):
            continue
        with _passing_over(f"line {number} of {path}"):
            call = json.decode(line, type=PastCall)
            serial = store.calls.begin(call.started, call.peer, call.origin)
            store.calls.note_length(serial, call.seconds, call.reason)
            store.calls.note_chat(serial, call.chat)
            for game in call.games:
                store.calls.note_game(serial, game)
            if call.peer and store.users.get(call.peer.id):
                _user(store, call.peer, call.started)


def _user(store: Store, peer: Peer, seen: str) -> User:
    """A guest who is not known by now had no password, and holds no name."""
    if (user := store.users.get(peer.id)) is None:
        is_taken = not peer.guest and store.users.named(peer.name)
        name = f"{peer.name}#{peer.id[:8]}" if is_taken else peer.name
        user = User(peer.id, "passing" if peer.guest else "station", name, visited=not peer.guest)
    user = replace(user, last_seen=max(user.last_seen or 0, _seconds(seen) or 0) or None)
    store.users.save(user, holds_name=user.kind in ("guest", "station"))
    return user


def _seconds(date: str) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(date).timestamp()
    return None


def _listed(folder: Path) -> list[Path]:
    """Raises OSError: the import happens once, so it must not leave out a whole folder."""
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES} bytes")
    return data.removeprefix(codecs.BOM_UTF8)


def _decode(path: Path, kind: type[StructT]) -> StructT:
    return json.decode(_contents(path), type=kind)


@contextmanager
def _passing_over(what: Path | str) -> Iterator[None]:
    """A file that may not be read is not damaged, so that stops the import instead."""
    try:
        yield
    except FileNotFoundError:
        pass
    except PermissionError:
        raise
    except _FAULTS as error:
        log.error("%s is damaged, and is left out: %s", what, _cause(error))


def _cause(error: Exception) -> object:
    return getattr(error, "strerror", error)
