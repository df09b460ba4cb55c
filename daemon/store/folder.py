"""The state folder: it holds the store, and one daemon holds it at a time."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from teled.daemon.store.database import StorageFailed
from teled.daemon.store.store import Store

STORE_FILE = "teled.db"
LOCK_FILE = "lock"
KEY_BYTES = 32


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
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / LOCK_FILE, timeout=0, mode=0o600))
            if not (folder / STORE_FILE).exists():
                _create(folder)
            store = stack.enter_context(closing(Store(str(folder / STORE_FILE))))
        except Timeout:
            raise FolderInUse(f"the state folder {folder} is in use by another teled") from None
        except OSError as error:
            raise StateError(f"cannot use the state folder {folder}: {error.strerror}") from error
        except StorageFailed as error:
            raise StateError(f"{folder / STORE_FILE}: {error.message}") from error
        yield store


def _create(folder: Path) -> None:
    """A store appears whole or not at all."""
    draft = folder / f"{STORE_FILE}.new"
    for stale in folder.glob(f"{draft.name}*"):
        stale.unlink()
    draft.touch(mode=0o600)  # SQLite gives its other files the same mode
    with closing(Store(str(draft))) as store, store.transaction():
        store.set("private_key", os.urandom(KEY_BYTES))
    draft.replace(folder / STORE_FILE)
