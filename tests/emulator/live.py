"""Drives running modems through real descriptors."""

import os
import select
import subprocess
import sys
from contextlib import contextmanager

from tests.support.processes import eventually

PATIENCE_S = 60  # only a failing test waits this long
COMMAND = [sys.executable, "-c", "from teled.daemon.cli.main import main; main()", "emulate"]


@contextmanager
def emulating(*arguments):
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().startswith(b"ready")
            yield process
        finally:
            process.kill()


def becomes(modem, **facts):
    eventually(lambda: facts.items() <= modem.state().items())


class Client:
    """Anything with a descriptor: a pty's path, or a connected socket."""

    def __init__(self, target):
        is_path = isinstance(target, str | os.PathLike)
        self.fd = os.open(target, os.O_RDWR | os.O_NOCTTY) if is_path else target.detach()
        os.set_blocking(self.fd, True)
        self._unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def send(self, data):
        while data:
            data = data[os.write(self.fd, data) :]

    def read(self):
        assert select.select([self.fd], [], [], PATIENCE_S)[0], f"silent after {self._unread!r}"
        return os.read(self.fd, 65536)

    def expect(self, end):
        """Return all that comes up to and including `end`."""
        while end not in self._unread:
            data = self.read()
            assert data, f"closed after {self._unread!r}"
            self._unread += data
        before, _, self._unread = self._unread.partition(end)
        return before + end

    def command(self, line, result=b"OK"):
        self.send(line + b"\r")
        return self.expect(result) + self.expect(b"\r\n")


def connect(caller, callee):
    """Make a call from a client of 5550001 to a client of 5550002."""
    callee.command(b"ATS0=1")
    caller.command(b"ATDT5550002", b"CONNECT")
    callee.expect(b"CONNECT")
    callee.expect(b"\r\n")
