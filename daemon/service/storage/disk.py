"""A private folder whose writes survive a power cut."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol


class Disk(Protocol):
    """Files by name. Each method raises OSError."""

    def names(self) -> list[str]: ...

    def where(self, name: str) -> str:
        """The file as a message should call it."""

    def read(self, name: str, limit: int) -> bytes:
        """Up to `limit` bytes from the start."""

    def write(self, name: str, offset: int, data: bytes) -> None:
        """Durably replace all from `offset` on, or leave nothing there. Offset 0 creates."""

    def remove(self, name: str) -> None: ...


class Folder:
    """A Disk in a real directory. `check` raises OSError when it must not be listed or changed."""

    def __init__(
        self, path: Path, *, create: bool = True, check: Callable[[], None] = lambda: None
    ) -> None:
        if create:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            _sync_directory(path.parent)
        self._path = path
        self._check = check

    def names(self) -> list[str]:
        self._check()
        return os.listdir(self._path)  # noqa: PTH208 - a Path for each of many names costs memory

    def where(self, name: str) -> str:
        return str(self._path / name)

    def read(self, name: str, limit: int) -> bytes:
        with (self._path / name).open("rb") as file:
            return file.read(min(limit, os.fstat(file.fileno()).st_size))

    def write(self, name: str, offset: int, data: bytes) -> None:
        self._check()
        create = os.O_CREAT | os.O_EXCL if offset == 0 else 0
        descriptor = os.open(self._path / name, os.O_WRONLY | create, 0o600)
        try:
            size = os.fstat(descriptor).st_size
            if size < offset:
                raise OSError(errno.ESTALE, "another program shortened the file")
            if size > offset:
                os.ftruncate(descriptor, offset)
            written = 0
            while written < len(data):
                written += os.pwrite(descriptor, data[written:], offset + written)
            os.fsync(descriptor)
            if create:
                _sync_directory(self._path)
        except OSError:
            # What was refused must not come back after a restart.
            with suppress(OSError):
                if create:
                    self.remove(name)
                elif os.fstat(descriptor).st_size > offset:
                    os.ftruncate(descriptor, offset)
            raise
        finally:
            os.close(descriptor)

    def remove(self, name: str) -> None:
        self._check()
        (self._path / name).unlink()

    def replace(self, name: str, data: bytes) -> None:
        """Durably give a file new contents. A crash leaves either the old ones or the new."""
        draft = f"{name}.new"
        with suppress(FileNotFoundError):
            self.remove(draft)
        self.write(draft, 0, data)
        if os.geteuid() == 0:  # under sudo, the file must stay readable by the folder's daemon
            owner = self._path.stat()
            os.chown(self._path / draft, owner.st_uid, owner.st_gid, follow_symlinks=False)
        (self._path / draft).replace(self._path / name)
        _sync_directory(self._path)


def _sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
