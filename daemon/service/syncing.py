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

from teled.daemon.store.store import Store


class Syncer:
    def __init__(self, store: Store, path: Path) -> None:
        store.database.run("PRAGMA synchronous = NORMAL")
        self._connection = store.database.connection
        self._log = path.with_name(f"{path.name}-wal")
        self._synced = self._connection.total_changes
        self._held: deque[Callable[[], None]] = (
            deque()
        )  # at most what one sync's wait gives rise to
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
        """Run until cancelled. Raises OSError if the disk cannot sync."""
        try:
            while True:
                await self._wanted.wait()
                self._wanted = trio.Event()
                changes, ready = self._connection.total_changes, len(self._held)
                if changes != self._synced:
                    await trio.to_thread.run_sync(self._sync)
                self._release(changes, ready)
        except trio.Cancelled:
            self._sync()
            self._release(self._connection.total_changes, len(self._held))
            raise

    def _release(self, changes: int, count: int) -> None:
        self._synced = changes
        for _ in range(count):
            self._held.popleft()()

    def _sync(self) -> None:
        with self._log.open("rb+", buffering=0) as log:  # SQLite has no lock on it to lose
            os.fsync(log.fileno())
