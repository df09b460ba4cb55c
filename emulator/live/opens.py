"""Tells when a pty is opened, written to and closed, through Linux's inotify.

Polling cannot see a client close a pty and open it again at once.
"""

import ctypes
import os
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import trio

WRITE, CLOSE, OPEN = 0x02, 0x18, 0x20  # IN_MODIFY, IN_CLOSE, IN_OPEN
_EVENT = struct.Struct("iIII")  # watch, mask, cookie, length of the name
_READ_BYTES = 65536


class OpenWatcher:
    """Where there is no inotify, or its quota is spent, this reports nothing."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._listeners: dict[int, Callable[[list[int]], None]] = {}
        self._fd = -1
        if hasattr(self._libc, "inotify_init1"):
            self._fd = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    @property
    def works(self) -> bool:
        return self._fd >= 0 and -1 not in self._listeners

    def close(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)

    def add(self, device: Path, listener: Callable[[list[int]], None]) -> int:
        """Have `listener` called with each batch of events. Return a handle for `remove`."""
        if self._fd < 0:
            return -1
        # inotify merges like events that are adjacent. The folder's own come between them,
        # so that two opens still count as two.
        self._libc.inotify_add_watch(self._fd, bytes(device.parent), OPEN | CLOSE)
        handle: int = self._libc.inotify_add_watch(self._fd, bytes(device), OPEN | CLOSE | WRITE)
        self._listeners[handle] = listener
        return handle

    def remove(self, handle: int) -> None:
        if self._listeners.pop(handle, None):
            self._libc.inotify_rm_watch(self._fd, handle)

    def poll(self) -> None:
        """Report all that has happened so far."""
        if self._fd < 0:
            return
        batches: dict[int, list[int]] = {}
        with suppress(BlockingIOError):
            data, place = os.read(self._fd, _READ_BYTES), 0
            while place < len(data):
                handle, mask, _, length = _EVENT.unpack_from(data, place)
                place += _EVENT.size + length
                batches.setdefault(handle, []).append(mask)
        for handle, events in batches.items():
            if handle in self._listeners:
                self._listeners[handle](events)

    async def run(self) -> None:
        while self._fd >= 0:
            await trio.lowlevel.wait_readable(self._fd)
            self.poll()
