"""A listen:// port: it gives the line to one caller at a time, and lets no idle one keep it.

Every connection is accepted at once, so that none waits in the kernel behind dead ones. While
the station is in a call, a new caller is told that the line is busy. Otherwise the connection
that has the line is closed to make room, though not for a caller that has closed its own end.
"""

import errno
import fcntl
import math
import select
import socket
import struct
import termios
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import trio

from teled.daemon.line.endings import BUSY_LINE
from teled.daemon.service.ports import holders, locks
from teled.daemon.service.ports.address import Address
from teled.daemon.service.ports.connection import READ_BYTES, PortError
from teled.daemon.service.ports.tcp import TcpConnection, root_cause, unknown_host

MAX_WAITING = 16  # connections
MAX_CLOSING = 64  # connections that are given CLOSE_S; any more are closed at once
ACCEPT_RETRY_S = 0.1
POLL_S = 0.02  # only while a caller waits
BUSY_AFTER_S = 0.5  # a friend who reconnects may get here before the old connection's end does
GREETING_S = 1.0  # a new connection that has sent something gets this long to begin a call
HALF_CLOSED_S = 0.5  # a script that has sent all its input waits this long for livelier callers
CLOSE_S = 1.0  # for the other end to read our last bytes, which a reset could destroy

_CLOSED = select.POLLHUP | select.POLLERR | getattr(select, "POLLRDHUP", 0)


@dataclass(frozen=True, slots=True, eq=False)
class _Caller:
    stream: trio.SocketStream
    address: str
    arrived: float

    def has(self, events: int) -> bool:
        poller = select.poll()
        poller.register(self.stream.socket, events)
        return bool(poller.poll(0))

    @property
    def has_gone(self) -> bool:
        """It has closed, and left nothing to read."""
        if not self.has(_CLOSED):
            return False
        [unread] = struct.unpack("i", fcntl.ioctl(self.stream.socket, termios.FIONREAD, bytes(4)))
        return not unread or self.has(select.POLLERR)

    @property
    def is_ready(self) -> bool:
        return not self.has(_CLOSED) or trio.current_time() - self.arrived >= HALF_CLOSED_S


class Listener:
    """`engaged` says whether the station is really in a call."""

    def __init__(self, name: str, address: Address, engaged: Callable[[], bool]) -> None:
        self._name = name
        self._address = address
        self._engaged = engaged
        self._waiting: list[_Caller] = []  # the oldest first
        self._arrival = trio.lowlevel.ParkingLot()
        self._current: TcpConnection | None = None
        self._closing = 0
        self._nursery: trio.Nursery | None = None

    @property
    def bound(self) -> bool:
        return self._nursery is not None

    async def bind(self, nursery: trio.Nursery) -> None:
        """Start listening, until `nursery` is cancelled."""
        name, address = self._name, self._address
        try:
            listeners = await trio.open_tcp_listeners(address.port, host=address.host)
        except socket.gaierror:
            raise unknown_host(name, address) from None
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                holder = await trio.to_thread.run_sync(holders.listener, address.port)
                raise locks.held(name, holder) from None
            raise PortError(
                f"cannot listen on {name} ({root_cause(error)}): check that the address is this "
                "machine's, and that the port is above 1023"
            ) from None
        self._nursery = nursery
        nursery.start_soon(self._make_room)
        for listener in listeners:
            nursery.start_soon(self._accept, listener)

    async def next_caller(self) -> tuple[TcpConnection, str]:
        """Wait for a connection, and give it with the address that it comes from."""
        self._current = None
        await self._wait_for_caller()
        # An open connection comes first, then one that has sent something, and then the newest.
        chosen = max(
            reversed(self._waiting),
            key=lambda each: (not each.has(_CLOSED), each.has(select.POLLIN)),
        )
        while (caller := self._waiting.pop(0)) is not chosen:
            self._turn_away(caller)
        self._current = TcpConnection(self._name, chosen.stream, close=self._close)
        return self._current, chosen.address

    async def _accept(self, listener: trio.SocketListener) -> None:
        async with listener:
            while True:
                try:
                    sock, (address, *_) = await listener.socket.accept()
                except OSError:  # out of descriptors
                    await trio.sleep(ACCEPT_RETRY_S)
                    continue
                if len(self._waiting) >= MAX_WAITING:
                    self._drop(lambda each: each.has(_CLOSED))
                if len(self._waiting) >= MAX_WAITING:
                    oldest_silent = min(self._waiting, key=lambda each: each.has(select.POLLIN))
                    self._waiting.remove(oldest_silent)
                    self._turn_away(oldest_silent)
                self._waiting.append(_Caller(trio.SocketStream(sock), address, trio.current_time()))
                self._arrival.unpark_all()

    async def _make_room(self) -> None:
        """While callers wait, free the line for them or tell them that it is busy."""
        try:
            while True:
                await self._wait_for_caller()
                now, current = trio.current_time(), self._current
                is_wanted = not all(each.has(_CLOSED) for each in self._waiting)
                if current and (self._engaged() or not is_wanted):
                    while self._waiting and now - self._waiting[0].arrived >= BUSY_AFTER_S:
                        self._turn_away(self._waiting.pop(0))
                elif current and not (current.has_spoken() and now - current.opened < GREETING_S):
                    current.give_way()
                await trio.sleep(POLL_S)
        finally:
            for caller in self._waiting:
                caller.stream.socket.close()

    async def _wait_for_caller(self) -> None:
        while True:
            self._drop(lambda each: each.has_gone)
            if any(each.is_ready for each in self._waiting):
                return
            with trio.move_on_after(POLL_S if self._waiting else math.inf):
                await self._arrival.park()

    def _drop(self, unwanted: Callable[[_Caller], bool]) -> None:
        for caller in list(filter(unwanted, self._waiting)):
            self._waiting.remove(caller)
            caller.stream.socket.close()

    def _turn_away(self, caller: _Caller) -> None:
        with suppress(PortError):
            TcpConnection(self._name, caller.stream).write_now(BUSY_LINE)
        self._close(caller.stream)

    def _close(self, stream: trio.SocketStream) -> None:
        if self._nursery is None or self._closing >= MAX_CLOSING:
            stream.socket.close()
            return
        with suppress(OSError):
            stream.socket.shutdown(socket.SHUT_WR)
        self._closing += 1
        self._nursery.start_soon(self._drain, stream)

    async def _drain(self, stream: trio.SocketStream) -> None:
        try:
            with trio.move_on_after(CLOSE_S), suppress(trio.BrokenResourceError):
                while await stream.receive_some(READ_BYTES):
                    pass
        finally:
            self._closing -= 1
            stream.socket.close()
