"""A plain TCP connection as a port, and making one for socket://."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import trio

from teled.daemon.line.io import Received
from teled.daemon.service.ports.address import Address
from teled.daemon.service.ports.connection import READ_BYTES, Deliver, PortError

CONNECT_S = 10.0
TURN_BYTES = 256  # of one caller's at a time, so that a paste holds up no other caller
SSH_BANNER = b"SSH-"  # how an ssh client's first bytes begin
UNREAD_BYTES = 1 << 16
# A server that says no more than this and closes this soon is giving its reason.
REFUSAL_BYTES, REFUSAL_S = 256, 5.0

# A peer that vanishes without closing is given up after half a minute, idle or not.
_TCP_OPTIONS = {
    "TCP_NODELAY": 1,
    "TCP_KEEPIDLE": 15,  # s
    "TCP_KEEPINTVL": 5,  # s
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": 30_000,  # ms
}


class TcpConnection:
    """A byte stream with no speed and no modem lines. A listener closes those it accepted."""

    has_lines = False

    def __init__(
        self,
        name: str,
        stream: trio.SocketStream,
        *,
        is_accepted: bool = False,
    ) -> None:
        self._name = name
        self._stream = stream
        self._is_accepted = is_accepted
        self._opened = trio.current_time()
        self._first_bytes = b""
        self.ssh_bytes = b""  # all that was read, if the caller proved to be an ssh client
        with suppress(OSError):  # the peer may be gone already, which the first read will show
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in _TCP_OPTIONS.items():
                if hasattr(socket, option):
                    stream.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)

    def _gone(self) -> PortError:
        if self._is_accepted:  # on a listener, this is how every call ends
            return PortError("the caller's connection has closed")
        advice = self._refusal() or "check the other end and the network"
        return PortError(f"the connection on {self._name} has closed: {advice}")

    def _refusal(self) -> str | None:
        # A write may have failed before the words were read.
        with suppress(OSError), _borrowed(self._stream) as sock:
            self._first_bytes += sock.recv(REFUSAL_BYTES)
        brief = len(self._first_bytes) < REFUSAL_BYTES
        lines = re.findall(rb"[A-Za-z][ -~]{3,}(?=[\r\n])", self._first_bytes)
        if lines and brief and trio.current_time() - self._opened < REFUSAL_S:
            return f'the server said "{lines[-1].decode()}"'
        return None

    async def _receive(self) -> bytes:
        with suppress(trio.BrokenResourceError):
            if data := await self._stream.receive_some(
                TURN_BYTES if self._is_accepted else READ_BYTES
            ):
                self._first_bytes += data[: max(0, REFUSAL_BYTES - len(self._first_bytes))]
                return bytes(data)
        raise self._gone()

    async def read(self, deliver: Deliver) -> None:
        while True:
            earlier, data = self._first_bytes, await self._receive()
            if self._is_accepted and self._first_bytes.startswith(SSH_BANNER):
                self.ssh_bytes = earlier + data
                raise PortError("the caller speaks ssh")
            deliver(Received(data))

    def write_now(self, data: bytes) -> bytes:
        try:
            with _borrowed(self._stream) as sock:
                return data[sock.send(data) :]
        except BlockingIOError:
            return data
        except OSError:
            raise self._gone() from None

    async def write(self, rest: bytes) -> None:
        try:
            await self._stream.send_all(rest)
        except trio.BrokenResourceError:
            raise self._gone() from None

    async def set_dtr(self, high: bool) -> None:
        """Do nothing: a modem's driver goes on to hang up by the escape."""

    async def set_baud(self, baud: int) -> None:
        """Do nothing."""

    async def aclose(self) -> None:
        with self._stream.socket, suppress(OSError), _borrowed(self._stream) as sock:
            sock.recv(UNREAD_BYTES)  # or closing would reset the connection


@contextmanager
def _borrowed(stream: trio.SocketStream) -> Iterator[socket.socket]:
    """The stream's socket, for a send or a read that must not wait. trio's own has none."""
    own = stream.socket
    if own.fileno() < 0:
        raise OSError("the socket is closed")
    sock = socket.socket(own.family, own.type, own.proto, own.fileno())
    try:
        yield sock
    finally:
        sock.detach()


async def connect(name: str, address: Address) -> trio.SocketStream:
    """Make a TCP connection."""
    cause = "no answer"
    with trio.move_on_after(CONNECT_S):
        try:
            return await trio.open_tcp_stream(address.host, address.port)
        except socket.gaierror:
            raise unknown_host(name, address) from None
        except OSError as error:
            cause = root_cause(error)
    raise PortError(
        f"cannot connect to {name} ({cause}): check that the other end is listening, "
        "and that no firewall is in the way"
    )


def unknown_host(name: str, address: Address) -> PortError:
    return PortError(f"cannot find the host {address.host}: check its spelling in {name}")


def root_cause(error: BaseException) -> str:
    """Dig out the reason, which trio wraps when it has tried several addresses."""
    while not (isinstance(error, OSError) and error.errno):
        inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
        if inner is None:
            return str(error)
        error = inner
    return os.strerror(error.errno).lower()
