"""Drives running modems through real descriptors."""

import json
import os
import random
import select
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from teled.emulator.exchange import Exchange
from tests.emulator.virtual import NO_CARRIER
from tests.support.processes import eventually

PATIENCE_S = 60  # only a failing test waits this long
COMMAND = [sys.executable, "-c", "from teled.daemon.cli.main import main; main()", "emulate"]
EVERY_BYTE = bytes(range(256))
CONTENT = bytes(range(256)) + b"+++ATH\r" + NO_CARRIER + random.Random(0).randbytes(2000)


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


def lines(modem):
    return [entry.text for entry in modem.transcript() if entry.kind == "line"]


class Client:
    """A pty's path, a connected socket or a descriptor."""

    def __init__(self, target):
        if isinstance(target, str | os.PathLike):
            target = os.open(target, os.O_RDWR | os.O_NOCTTY)
        self.fd = target if isinstance(target, int) else target.detach()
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


@contextmanager
def running(*command, on=None, **options):
    """Run a program, with `on` as its standard input and output."""
    ends = {"stdin": on.fd, "stdout": on.fd} if on else {"stdin": subprocess.DEVNULL}
    with subprocess.Popen(command, **ends, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def reach(url):
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    return Client(socket.create_connection((parts.hostname, parts.port)))


def exchange(modems=1, **options):
    made = Exchange(fast=True, **options)
    for count in range(modems):
        made.add(str(5550001 + count))
    return made


def converse(folder, text):
    """Send `text`, half-close, and return the replies, which must be strict JSON."""
    with socket.socket(socket.AF_UNIX) as control:
        control.connect(str(folder / "control.sock"))
        control.sendall(text)
        control.shutdown(socket.SHUT_WR)
        with control.makefile() as replies:
            return [json.loads(line, parse_constant=int) for line in replies]


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).encode()
