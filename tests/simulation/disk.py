"""A disk in memory, which can fill up or lose power in the middle of a write."""

import errno
import os


class PowerCut(BaseException):
    """Ends a station where it stands: nothing that it was about to say is said."""


class MemoryDisk:
    def __init__(self):
        self.files = {}
        self.full = False
        self.cut_after = None  # the share of the next write that reaches the disk

    def names(self):
        return list(self.files)

    def where(self, name):
        return name

    def read(self, name, limit):
        if name not in self.files:
            raise FileNotFoundError(name)
        return self.files[name][:limit]

    def write(self, name, offset, data):
        if self.full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        assert (name in self.files) == (offset > 0)
        share, self.cut_after = self.cut_after, None
        kept = data if share is None else data[: round(share * len(data))]
        self.files[name] = self.files.get(name, b"")[:offset] + kept
        if share is not None:
            raise PowerCut

    def remove(self, name):
        del self.files[name]
