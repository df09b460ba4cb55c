"""The state folder: it holds the store, and one daemon holds it at a time."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from teled.daemon.api import paths
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.older import files
from teled.daemon.store.store import Store
from teled.daemon.store.users import COMPUTER, User
from teled.daemon.system import has_posix

STORE_FILE = "teled.db"
LOCK_FILE = "lock"
KEY_BYTES = 32
LOCK_WAIT_S = 0.5  # a command may hold the lock for a moment

log = logging.getLogger(__name__)


class StateError(Exception):
    """The state folder cannot be used. The message is one line for people."""


class FolderInUse(StateError):
    """A daemon is running on it."""


@contextmanager
def holding(folder: Path, older: Path | None = None) -> Iterator[Store]:
    """Lock the folder and open its store, making either if need be. Raises StateError.

    A new store begins from the files of an earlier release: its own folder's, or those in `older`.
    """
    with ExitStack() as stack:
        with explained(folder):
            stack.enter_context(locked(folder))
            if not (folder / STORE_FILE).exists():
                _create(folder, older)
            store = stack.enter_context(closing(Store(str(folder.resolve() / STORE_FILE))))
        yield store


def open_to_read(folder: Path) -> Store:
    """It takes no lock. The files of an earlier release are read into memory. Raises StateError."""
    with explained(folder):
        if (folder / STORE_FILE).exists():
            return Store(str(folder / STORE_FILE), read_only=True)
        key = None
        with suppress(files.DamagedKey):  # the games can be shown without it
            key = files.read_key(folder)
        _fill(store := Store(":memory:"), folder, key)
        return store


def open_to_write(folder: Path) -> Store:
    """For a command's short change, whether or not a daemon runs. Raises StateError."""
    with explained(folder):
        if not (folder / STORE_FILE).exists():
            with holding(folder):
                pass
        return Store(str(folder / STORE_FILE))


def is_state_folder(path: Path) -> bool:
    with suppress(OSError):
        return os.access(path / STORE_FILE, os.R_OK) or (path / files.GAMES_FOLDER).is_dir()
    return False


def is_held(folder: Path) -> bool:
    """Whether a daemon is running on it, as far as this user can tell."""
    try:
        if (folder / LOCK_FILE).exists():
            with FileLock(folder / LOCK_FILE, timeout=0, mode=0o600):
                pass
    except OSError as error:
        return isinstance(error, Timeout)
    return False


def has_moved(folder: Path) -> bool:
    """Whether it has only the files from which the default store began."""
    default = paths.default_state_dir() / STORE_FILE
    with suppress(OSError, StorageFailed, files.DamagedKey):
        if not (folder / STORE_FILE).exists() and default.exists():
            with closing(Store(str(default), read_only=True)) as store:
                return bool(store.setting("private_key") == files.read_key(folder))
    return False


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Raises FolderInUse or OSError. Earlier releases take the same lock."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK_FILE, timeout=LOCK_WAIT_S, mode=0o600))
        except Timeout:
            raise FolderInUse(f"the state folder {folder} is in use by another teled") from None
        _give_to_the_folders_owner(folder / LOCK_FILE)
        yield


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn each failure into a StateError that names the place."""
    try:
        yield
    except OSError as error:
        raise StateError(f"cannot use {error.filename or folder}: {error.strerror}") from error
    except StorageFailed as error:
        raise StateError(f"{folder / STORE_FILE}: {error.message}") from error
    except files.DamagedKey as error:
        raise StateError(error) from error


@contextmanager
def replacing(path: Path) -> Iterator[str]:
    """Gives an empty, private file for SQLite to fill. It then appears whole, or not at all."""
    draft = path.with_name(f"{path.name}.new")
    remove_database(draft)
    draft.touch(mode=0o600, exist_ok=False)  # SQLite gives its other files the same mode
    try:
        yield str(draft)
        if path.name == STORE_FILE:
            _give_to_the_folders_owner(draft)
        for log_file in database_files(path)[1:]:
            log_file.unlink(missing_ok=True)
        draft.replace(path)
    finally:
        remove_database(draft)
    with suppress(OSError), ExitStack() as stack:  # not every system can sync a folder
        stack.callback(os.close, descriptor := os.open(path.parent, os.O_RDONLY))
        os.fsync(descriptor)


def _give_to_the_folders_owner(path: Path) -> None:
    """Or a service could not open what a command under sudo had made for it."""
    if sys.platform != "win32" and has_posix() and os.geteuid() == 0:
        with suppress(OSError):  # not every file system has owners
            folder = path.parent.stat()
            os.lchown(path, folder.st_uid, folder.st_gid)


def database_files(path: Path) -> list[Path]:
    """The file, and those that SQLite may keep beside it."""
    return [path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm", "-journal")]


def remove_database(path: Path) -> None:
    for file in database_files(path):
        file.unlink(missing_ok=True)


def _create(folder: Path, older: Path | None) -> None:
    if has_moved(folder):
        raise StateError(
            f"the games of {folder} have gone on in {paths.default_state_dir()}: use that folder"
        )
    if older is None or is_state_folder(folder) or not is_state_folder(older):
        _import(folder, folder)
        return
    try:
        with locked(older):
            if (older / STORE_FILE).exists():
                _take_over(older, folder)
            else:
                _import(older, folder)
    except FolderInUse as error:
        raise StateError(f"{error}: stop that one, so that its games can be brought over") from None
    log.info("the store in %s begins from %s", folder, older)


def _import(source: Path, folder: Path) -> None:
    key = files.read_key(source)
    with replacing(folder / STORE_FILE) as draft, closing(Store(draft)) as store:
        _fill(store, source, key)


def _take_over(older: Path, folder: Path) -> None:
    """The store is moved, since two of one station would drift apart."""
    with replacing(folder / STORE_FILE) as draft, closing(open_to_read(older)) as store:
        store.database.copy_to(draft)
    remove_database(older / STORE_FILE)


def _fill(store: Store, source: Path, key: bytes | None) -> None:
    from teled.wire.seal import public_key, station_id  # slow to import, and seldom needed

    key = key or os.urandom(KEY_BYTES)
    with store.transaction():
        store.set("private_key", key)
        store.users.save(COMPUTER, holds_name=False)
        files.copy_files(source, store, User(station_id(public_key(key)), "owner", "teled"))
