"""A supervisor under test, and things to put at the other end of it."""

import os
import socket
import tty
from contextlib import asynccontextmanager

import trio

from teled.daemon.line.io import PortLost, Received
from teled.daemon.service.ports import PortSettings, PortSupervisor


class Kept:
    """A running supervisor and what it delivers."""

    def __init__(self, port, baud, flow, direct=False):
        self._send, self._receive = trio.open_memory_channel(float("inf"))
        self.supervisor = PortSupervisor(
            PortSettings(str(port), baud, flow, direct),
            self._send.send_nowait,
        )
        self.put = self.supervisor.put
        self.next = self._receive.receive

    @property
    def waiting(self):
        return self._receive.statistics().current_buffer_used

    async def lost(self):
        item = await self.next()
        assert isinstance(item, PortLost), item
        return item.message

    async def read(self, length):
        data = b""
        while len(data) < length:
            item = await self.next()
            assert isinstance(item, Received), item
            data += item.data
        return data


@asynccontextmanager
async def keeping(port, baud=2400, flow="none", direct=False):
    kept = Kept(port, baud, flow, direct)
    async with trio.open_nursery() as nursery:
        await nursery.start(kept.supervisor.run)
        yield kept
        nursery.cancel_scope.cancel()


class Pty:
    """The far side of a pty, whose near side is linked at `link`."""

    def __init__(self, link):
        self.link = link
        self.fd = None
        self.plug()

    def plug(self):
        self.fd, self.near = os.openpty()
        tty.setraw(self.near)
        os.set_blocking(self.fd, False)
        self.link.symlink_to(os.ttyname(self.near))

    def unplug(self):
        if self.fd is not None:
            self.link.unlink()
            os.close(self.fd)
            os.close(self.near)
            self.fd = None

    async def read(self, length):
        data = b""
        while len(data) < length:
            await trio.lowlevel.wait_readable(self.fd)
            data += os.read(self.fd, length - len(data))
        return data


async def until(condition):
    """Poll for what gives no event. The suite's time limit ends a wait in vain."""
    while not condition():  # noqa: ASYNC110
        await trio.sleep(0.005)


def reserve_port():
    """Give a socket that keeps a loopback port from other tests, yet lets this one listen on it."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation
