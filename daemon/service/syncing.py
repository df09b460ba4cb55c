"""Makes the store's writes durable in groups, off the event loop.

SQLite is left to write its log without waiting for the disk, and a thread syncs that file. Nothing
leaves the daemon until all that was written before it has been synced. So what anyone has been told
is saved survives a power cut, as under SQLite's full sync, and many callers share each wait.
"""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

import trio

from teled.daemon.store.folder import StateError
from teled.daemon.store.store import Store


class Syncer:
    def __init__(self, store: Store, path: Path) -> None:
        store.database.run("PRAGMA synchronous = NORMAL")
        self._connection = store.database.connection
        self._path, self._identity = path, path.stat()
        self._log = path.with_name(f"{path.name}-wal")
        self._synced = self._connection.total_changes
        # It holds at most what one sync's wait gives rise to.
        self._held: deque[Callable[[], None]] = deque()
        self._wanted = trio.Event()

    @property
    def _is_behind(self) -> bool:
        return bool(self._held) or self._synced != self._connection.total_changes

    def once_saved(self, act: Callable[[], None]) -> None:
        """Do something as soon as all that has been written is on the disk, and in order."""
        if self._is_behind:
            self._held.append(act)
            self._wanted.set()
        else:
            act()

    async def saved(self) -> None:
        if self._is_behind:
            done = trio.Event()
            self.once_saved(done.set)
            await done.wait()

    async def run(self) -> None:
        """Run until cancelled. Raises StateError if what is written can no longer be kept."""
        try:
            while True:
                await self._wanted.wait()
                self._wanted = trio.Event()
                changes, ready = self._connection.total_changes, len(self._held)
                if changes != self._synced:
                    await trio.to_thread.run_sync(self._sync)
                self._release(changes, ready)
        except trio.Cancelled:
            if self._is_behind:
                self._sync()
                self._release(self._connection.total_changes, len(self._held))
            raise

    def _release(self, changes: int, count: int) -> None:
        self._synced = changes
        for _ in range(count):
            self._held.popleft()()

    def _sync(self) -> None:
        try:
            with self._log.open("rb+", buffering=0) as log:  # SQLite has no lock on it to lose
                os.fsync(log.fileno())
            is_same = os.path.samestat(self._path.stat(), self._identity)
        except FileNotFoundError:
            is_same = False
        except OSError as error:
            raise StateError(f"stopped: cannot sync {self._path}: {error.strerror}") from error
        if not is_same:
            raise StateError(f"stopped: {self._path} was removed or replaced while in use")
