"""Ports that are plain TCP connections: socket:// calls out, and listen:// waits."""

import errno
import os
import socket
from contextlib import suppress

import trio

from teled.daemon.core.io import Received
from teled.daemon.service.ports import holders, locks
from teled.daemon.service.ports.address import Address
from teled.daemon.service.ports.connection import READ_BYTES, Deliver, PortError

CONNECT_S = 10.0
ACCEPT_RETRY_S = 0.1
HANDOVER_S = 0.5  # a friend who reconnects may get here before the end of the old connection does
SILENT_S = 30.0  # a call is never this quiet, so such a connection gives way to a new one

# A peer that vanishes without closing is given up after half a minute, idle or not.
_TCP_OPTIONS = {
    "TCP_NODELAY": 1,
    "TCP_KEEPIDLE": 15,  # s
    "TCP_KEEPINTVL": 5,  # s
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": 30_000,  # ms
}


class TcpConnection:
    """A byte stream with no speed and no modem lines. With `obeys_dtr`, a drop closes it."""

    def __init__(self, name: str, stream: trio.SocketStream, *, obeys_dtr: bool = False) -> None:
        self._obeys_dtr = obeys_dtr
        self._name = name
        self._stream = stream
        self._heard_at = trio.current_time()
        with suppress(OSError):  # the peer may be gone already, which the first read will show
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in _TCP_OPTIONS.items():
                if hasattr(socket, option):
                    stream.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)

    def _gone(self) -> PortError:
        return PortError(
            f"the connection on {self._name} has closed: check the other end and the network"
        )

    async def _receive(self) -> bytes:
        with suppress(trio.BrokenResourceError):
            if data := await self._stream.receive_some(READ_BYTES):
                self._heard_at = trio.current_time()
                return bytes(data)
        raise self._gone()

    def end_if_silent(self) -> None:
        """Make `read` fail, unless the other end has been heard lately."""
        if trio.current_time() - self._heard_at >= SILENT_S:
            self._end()

    def _end(self) -> None:
        with suppress(OSError):
            self._stream.socket.shutdown(socket.SHUT_RDWR)

    async def read(self, deliver: Deliver) -> None:
        while True:
            deliver(Received(await self._receive()))

    def write_now(self, data: bytes) -> bytes:
        try:
            return data[os.write(self._stream.socket.fileno(), data) :]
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
        """A modem's connection stays up, and the driver goes on to hang up by the escape."""
        if self._obeys_dtr and not high:
            self._end()

    async def set_baud(self, baud: int) -> None:
        """Do nothing."""

    async def aclose(self) -> None:
        self._stream.socket.close()


async def connect(name: str, address: Address) -> trio.SocketStream:
    """Make a TCP connection."""
    cause = "no answer"
    with trio.move_on_after(CONNECT_S):
        try:
            return await trio.open_tcp_stream(address.host, address.port)
        except socket.gaierror:
            raise _unknown_host(name, address) from None
        except OSError as error:
            cause = _cause(error)
    raise PortError(
        f"cannot connect to {name} ({cause}): check that the other end is listening, "
        "and that no firewall is in the way"
    )


class Listener:
    """Waits for one caller at a time, and turns away those who come during its call."""

    def __init__(self, name: str, address: Address) -> None:
        self._name = name
        self._address = address
        self._hand_over, self._callers = trio.open_memory_channel[trio.SocketStream](0)
        self._latest: TcpConnection | None = None
        self.bound = False

    async def bind(self, nursery: trio.Nursery) -> None:
        """Start listening, until `nursery` is cancelled."""
        name, address = self._name, self._address
        try:
            listeners = await trio.open_tcp_listeners(address.port, host=address.host)
        except socket.gaierror:
            raise _unknown_host(name, address) from None
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                holder = await trio.to_thread.run_sync(holders.listener, address.port)
                raise locks.held(name, holder) from None
            raise PortError(
                f"cannot listen on {name} ({_cause(error)}): check that the address is this "
                "machine's, and that the port is above 1023"
            ) from None
        self.bound = True
        for listener in listeners:
            nursery.start_soon(self._accept, listener)

    async def next_caller(self, *, obeys_dtr: bool) -> TcpConnection:
        """Wait for a connection."""
        stream = await self._callers.receive()
        self._latest = TcpConnection(self._name, stream, obeys_dtr=obeys_dtr)
        return self._latest

    async def _accept(self, listener: trio.SocketListener) -> None:
        async with listener:
            while True:
                try:
                    stream = await listener.accept()
                except OSError:  # out of descriptors
                    await trio.sleep(ACCEPT_RETRY_S)
                    continue
                if self._latest is not None:
                    self._latest.end_if_silent()
                taken = False
                try:
                    with trio.move_on_after(HANDOVER_S):
                        await self._hand_over.send(stream)
                        taken = True
                finally:
                    if not taken:
                        stream.socket.close()


def _unknown_host(name: str, address: Address) -> PortError:
    return PortError(f"cannot find the host {address.host}: check its spelling in {name}")


def _cause(error: BaseException) -> str:
    """Dig out the reason, which trio wraps when it has tried several addresses."""
    while not (isinstance(error, OSError) and error.errno):
        inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
        if inner is None:
            return str(error)
        error = inner
    return os.strerror(error.errno).lower()
