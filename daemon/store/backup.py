"""Copies a store to a file, and puts such a copy back. Each function raises StateError."""

import shutil
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from teled.daemon.store import folder as folders
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.folder import STORE_FILE, StateError
from teled.daemon.store.store import Store


def back_up(folder: Path, file: Path) -> None:
    """The copy is of one moment, even while a daemon writes. It replaces only an earlier backup."""
    with folders.explained(folder):
        if file.name == STORE_FILE and file.with_name(folders.LOCK_FILE).exists():
            raise StateError(f"{file} is a station's store: `teled restore` replaces one")
        if file.exists() and (not file.is_file() or file.stat().st_size):
            _checked(file, "is in the way: it is not a backup", is_thorough=False).close()
        with closing(folders.open_to_read(folder)) as store:
            _copy(store, file)


def restore(folder: Path, file: Path) -> Path | None:
    """Gives the file that now has the store which was replaced, if there was one."""
    with (
        folders.explained(folder),
        closing(_checked(file, "is not a sound backup", is_thorough=True)) as backup,
        folders.locked(folder),
    ):
        kept = _keep(folder / STORE_FILE) if (folder / STORE_FILE).exists() else None
        _copy(backup, folder / STORE_FILE)
    return kept


def folder_of(file: Path, candidates: list[Path], usual: Path) -> Path:
    """Where a backup belongs: with its own station, or else in place of the one ruined store."""
    with closing(_checked(file, "is not a sound backup", is_thorough=False)) as backup:
        key = backup.setting("private_key")
    keys = {folder: _key(folder) for folder in candidates if (folder / STORE_FILE).exists()}
    for wanted in (key, None):
        if len(found := [folder for folder in keys if keys[folder] == wanted]) == 1:
            return found[0]
    if usual in keys and len(keys) > 1:
        listed = ", ".join(map(str, keys))
        raise StateError(f"say with --state-dir which store it is to replace: {listed}")
    return usual


def _key(folder: Path) -> object:
    with suppress(StateError, StorageFailed), closing(folders.open_to_read(folder)) as store:
        return store.setting("private_key")
    return None


def _copy(store: Store, file: Path) -> None:
    try:
        with folders.replacing(file) as draft:
            store.database.copy_to(draft)
    except OSError as error:
        raise StateError(f"cannot write {file}: {error.strerror}") from error
    except StorageFailed as error:
        raise StateError(f"{file} was not written: {error.message}") from error


def _checked(file: Path, complaint: str, *, is_thorough: bool) -> Store:
    if not file.is_file():
        raise StateError(f"{file} {complaint}: {'not a' if file.exists() else 'no such'} file")
    store = None
    try:
        store = Store(str(file), read_only=True)
        if is_thorough and store.database.value("PRAGMA integrity_check") != "ok":
            raise StorageFailed("it is damaged")
        key = store.setting("private_key")
        if not isinstance(key, bytes) or len(key) != folders.KEY_BYTES:
            raise StorageFailed("it has no station's key")
    except StorageFailed as error:
        if store:
            store.close()
        raise StateError(f"{file} {complaint} ({error.why})") from error
    return store


def _keep(path: Path) -> Path:
    """The bytes are copied as they are, since this store may be too damaged for SQLite."""
    names = (path.with_name(f"replaced-{number}.db") for number in count(1))
    kept = next(name for name in names if not name.exists())
    for old, new in zip(folders.database_files(path), folders.database_files(kept), strict=True):
        if old == path or (old.name.endswith("-wal") and old.exists() and old.stat().st_size):
            shutil.copy(old, new)
    return kept
