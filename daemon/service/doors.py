"""Takes the callers that `teled door` brings, on a Unix socket beside the API's.

A connection sends a KnownTerminal as one line of JSON. All that follows, both ways, is the
terminal's own bytes. The doors count as one more line, from when the first of them is used.
"""

import logging

import msgspec
import trio

from teled.daemon.line.io import KnownTerminal, PortOpened
from teled.daemon.line.settings import DOOR_PORT, LineSettings
from teled.daemon.service.lines import Lines
from teled.daemon.service.ports.listener import Acceptor
from teled.daemon.service.ports.tcp import TcpConnection
from teled.daemon.station.station import Station

MAX_DESCRIPTION_BYTES = 2048
DESCRIPTION_S = 10.0
BAUD = 115200  # as a status shows it

log = logging.getLogger(__name__)


class Doors:
    def __init__(self, station: Station, lines: Lines) -> None:
        self._station, self._lines = station, lines
        self._line: int | None = None

    async def serve(self, listener: trio.socket.SocketType) -> None:
        """Serve until cancelled."""
        await Acceptor(self._serve_one, self._lines.has_room).run(trio.SocketListener(listener))

    async def _serve_one(self, stream: trio.SocketStream, _: str) -> None:
        if (terminal := await _description(stream)) is None:
            return
        if self._line is None:
            name = self._station.owner.user.name
            settings = LineSettings(name=name, port=DOOR_PORT, baud=BAUD, direct=True, guests=True)
            self._line = self._station.add_line(settings)
        port = TcpConnection(DOOR_PORT, stream, is_accepted=True)
        await self._lines.serve(self._line, port, PortOpened(None, terminal))


async def _description(stream: trio.SocketStream) -> KnownTerminal | None:
    """It is read a byte at a time, so that no key behind it is taken."""
    line = b""
    try:
        with trio.move_on_after(DESCRIPTION_S):
            while len(line) < MAX_DESCRIPTION_BYTES and not line.endswith(b"\n"):
                if not (byte := await stream.receive_some(1)):
                    break
                line += byte
        return msgspec.json.decode(line, type=KnownTerminal) if line else None
    except (ValueError, msgspec.DecodeError, trio.BrokenResourceError) as error:
        log.warning("a door did not describe its caller: %s", error)
        return None
