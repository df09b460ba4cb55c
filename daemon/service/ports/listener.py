"""A listen:// port: it accepts connections, and turns away those for which there is no room."""

import errno
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

from teled.daemon.line.endings import BUSY_LINE
from teled.daemon.service.ports.address import Address
from teled.daemon.service.ports.connection import READ_BYTES, PortError, PortHeld
from teled.daemon.service.ports.tcp import root_cause, unknown_host
from teled.daemon.system import has_posix

MAX_CLOSING = 64  # connections that are given CLOSE_S; any more are closed at once
ACCEPT_RETRY_S = 0.1
CLOSE_S = 1.0  # for the other end to read our last bytes, which a reset could destroy


async def bind(name: str, address: Address) -> list[trio.SocketListener]:
    """Raises PortError."""
    try:
        return await trio.open_tcp_listeners(address.port, host=address.host)
    except socket.gaierror:
        raise unknown_host(name, address) from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise await _held(name, address) from None
        raise PortError(
            f"cannot listen on {name} ({root_cause(error)}): check that the address is this "
            "machine's, and that the port is above 1023"
        ) from None


async def _held(name: str, address: Address) -> PortHeld:
    if not has_posix():
        return PortHeld(f"{name} is in use by another program")
    from teled.daemon.service.ports import holders, locks

    return locks.held(name, await trio.to_thread.run_sync(holders.listener, address.port))


class Acceptor:
    """Serves each connection in a task of its own, and closes it afterwards.

    `has_room` is given a caller's address.
    """

    def __init__(
        self,
        serve: Callable[[trio.SocketStream, str], Awaitable[None]],
        has_room: Callable[[str], bool],
    ) -> None:
        self._serve = serve
        self._has_room = has_room
        self._closing = 0

    async def run(self, listener: trio.SocketListener) -> None:
        async with listener, trio.open_nursery() as nursery:
            while True:
                try:
                    sock, peer = await listener.socket.accept()
                except OSError:  # out of descriptors
                    await trio.sleep(ACCEPT_RETRY_S)
                else:
                    address = peer[0] if isinstance(peer, tuple) else ""  # a Unix socket has none
                    nursery.start_soon(self._take, trio.SocketStream(sock), address)

    async def _take(self, stream: trio.SocketStream, address: str) -> None:
        with stream.socket:
            if self._has_room(address):
                await self._serve(stream, address)
            else:
                with suppress(trio.BrokenResourceError):
                    await stream.send_all(BUSY_LINE)
            if self._closing < MAX_CLOSING:
                await self._drain(stream)

    async def _drain(self, stream: trio.SocketStream) -> None:
        self._closing += 1
        try:
            with (
                trio.move_on_after(CLOSE_S),
                suppress(OSError, trio.BrokenResourceError, trio.ClosedResourceError),
            ):
                stream.socket.shutdown(socket.SHUT_WR)
                while await stream.receive_some(READ_BYTES):
                    pass
        finally:
            self._closing -= 1
