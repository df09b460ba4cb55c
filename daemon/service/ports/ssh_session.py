"""A guest's ssh session as a port."""

from contextlib import suppress

import trio

from teled.daemon.line import io
from teled.daemon.service.ports.connection import Deliver, PortError
from teled.daemon.service.ports.tcp import TURN_BYTES
from teled.daemon.service.ssh import Terminal

CLOSED = "the caller's connection has closed"


class SshSession:
    """A byte stream with a window, and with no speed and no modem lines."""

    has_lines = False

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def described(self) -> io.KnownTerminal:
        terminal = self._terminal
        return io.KnownTerminal(
            name=terminal.user,
            is_sealed=True,
            speaks_ansi=terminal.term not in ("", "dumb", "unknown"),
            sends_lines=not terminal.term,
            size=terminal.size,
        )

    async def read(self, deliver: Deliver) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow_size, deliver)
            with suppress(trio.BrokenResourceError):
                while data := await self._terminal.receive_some(TURN_BYTES):
                    deliver(io.Received(data))
            nursery.cancel_scope.cancel()
        raise PortError(CLOSED)

    async def _follow_size(self, deliver: Deliver) -> None:
        while True:
            deliver(io.Resized(*await self._terminal.next_size()))

    def write_now(self, data: bytes) -> bytes:
        return data

    async def write(self, rest: bytes) -> None:
        try:
            await self._terminal.send_all(rest)
        except trio.BrokenResourceError:
            raise PortError(CLOSED) from None

    async def set_dtr(self, high: bool) -> None:
        """Do nothing."""

    async def set_baud(self, baud: int) -> None:
        """Do nothing."""

    async def aclose(self) -> None:
        await self._terminal.aclose()
