"""A serial port on another machine, with its speed, DTR and DCD, as ser2net serves it."""

from contextlib import suppress

import trio

from teled.daemon.line.io import Received, Signals
from teled.daemon.service.ports import telnet
from teled.daemon.service.ports.address import Address
from teled.daemon.service.ports.connection import Deliver, PortError, PortSettings
from teled.daemon.service.ports.tcp import TcpConnection, connect

NEGOTIATE_S = 5.0


async def open_rfc2217(settings: PortSettings, address: Address) -> "RemotePort":
    """Connect, agree on RFC 2217 and set the port up."""
    port = RemotePort(settings.port, await connect(settings.port, address))
    try:
        await port.negotiate(settings)
    except BaseException:
        await port.aclose()
        raise
    return port


class RemotePort(TcpConnection):
    """A TCP connection that speaks Telnet."""

    has_lines = True

    def __init__(self, name: str, stream: trio.SocketStream) -> None:
        super().__init__(name, stream)
        self._telnet = telnet.TelnetClient()
        self._early: list[Signals] = []
        self._agreed = False
        self._sending = trio.StrictFIFOLock()  # the reader's answers must not split a write

    async def negotiate(self, settings: PortSettings) -> None:
        """Wait for the server's consent, and send the settings."""
        with trio.move_on_after(NEGOTIATE_S):
            while self._telnet.com_port is None:
                await self._send(self._telnet.take_output())
                # Like opening a device, this discards stale input.
                for item in self._telnet.feed(await self._receive()):
                    if not isinstance(item, Received):
                        self._early = [item]
        if not self._telnet.com_port:
            raise PortError(
                f"{self._name} does not speak RFC 2217: turn that on in the server, "
                "or use socket:// for a plain connection"
            )
        self._agreed = True
        await self._send(self._telnet.take_output() + telnet.set_up(settings.baud, settings.flow))

    async def read(self, deliver: Deliver) -> None:
        for signals in self._early:
            deliver(signals)
        while True:
            for item in self._telnet.feed(await self._receive()):
                deliver(item)
            if answers := self._telnet.take_output():
                await self._send(answers)

    async def _send(self, commands: bytes) -> None:
        async with self._sending:
            await super().write(commands)

    def write_now(self, data: bytes) -> bytes:
        """Leave all to `write`, since a part written here could end inside an escape."""
        return telnet.escape(data)

    async def write(self, rest: bytes) -> None:
        await self._send(rest)

    async def set_dtr(self, high: bool) -> None:
        await self._send(telnet.set_dtr(high))

    async def set_baud(self, baud: int) -> None:
        await self._send(telnet.set_baud(baud))

    async def aclose(self) -> None:
        if self._agreed:
            with suppress(PortError):
                super().write_now(telnet.set_dtr(False))
        await super().aclose()
