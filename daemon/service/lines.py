"""Joins each of a station's lines to its port."""

import logging
from functools import partial

import trio

from teled.daemon.api.errors import ApiError
from teled.daemon.line import io
from teled.daemon.line.states import CallState
from teled.daemon.service import ssh
from teled.daemon.service.ports import PortHeld, PortSettings, PortSupervisor
from teled.daemon.service.ports.address import Address, parse_address
from teled.daemon.service.ports.connection import PortConnection, PortError
from teled.daemon.service.ports.listener import Acceptor, bind
from teled.daemon.service.ports.ssh_session import SshSession
from teled.daemon.service.ports.supervisor import LAST_RETRY_S
from teled.daemon.service.ports.tcp import TcpConnection
from teled.daemon.service.ports.write_queue import WriteQueue
from teled.daemon.service.runner import Runner
from teled.daemon.station.connection import Connection
from teled.daemon.store import origins

IDLE_CONNECTION_S = 600.0  # a caller that stays connected outside any call is then closed
LAST_ANSWER_S = 0.5  # for the reply to the last line of a guest whose input has ended
SPARE_CONNECTIONS = 64  # with twice `max_callers`, the most that are open at once

log = logging.getLogger(__name__)


class Lines:
    def __init__(self, runner: Runner, gateway: ssh.Gateway) -> None:
        self.gateway = gateway
        self._runner, self._station = runner, runner.station
        self._sources: dict[Connection, str | None] = {}  # of each listener's open connections
        self._ssh_ends: set[trio.Event] = set()  # one for each ssh caller who got in

    async def run(self, number: int, task_status: trio.TaskStatus[None]) -> None:
        """Run a line until cancelled. Raises PortHeld if another process has its port at first."""
        [first] = self._station.lines[number - 1]
        settings = first.settings
        address = parse_address(settings.port)
        if address and address.scheme == "listen":
            await self._listen(first, address, task_status)
            return
        port = PortSettings(settings.port, settings.baud, settings.flow, settings.direct)
        supervisor = PortSupervisor(port, partial(self._runner.feed, first))
        self._runner.attach(first, supervisor.put)
        await supervisor.run(task_status)

    async def _listen(
        self, first: Connection, address: Address, task_status: trio.TaskStatus[None]
    ) -> None:
        name, listeners, has_started = first.settings.port, None, False
        while listeners is None:
            try:
                listeners = await bind(name, address)
                lost = io.PortLost(f"nobody has connected to {name} yet", listening=True)
            except PortError as error:
                if isinstance(error, PortHeld) and not has_started:
                    raise
                lost = io.PortLost(str(error))
            self._runner.feed(first, lost)
            if not has_started:
                has_started = True
                task_status.started()
            await trio.sleep(0 if listeners else LAST_RETRY_S)
        acceptor = Acceptor(partial(self._serve_tcp, first.line, name), self._admits)
        async with trio.open_nursery() as nursery:
            for listener in listeners:
                nursery.start_soon(acceptor.run, listener)

    def _admits(self, address: str) -> bool:
        if not (has_room := self.has_room(address)):
            self._runner.step(partial(self._station.hall.calls.note_failure, address, "busy"))
        return has_room

    def has_room(self, address: str) -> bool:
        """Those who have not yet said who they are crowd out only others from the same place."""
        room, source = self._station.hall.room, origins.source(address)
        most = room.settings.max_callers
        if len(room.present) + len(self._sources) <= most:
            return True
        unknown = sum(
            place == source and not each.presence and each.call.state is not CallState.IDLE
            for each, place in self._sources.items()
        )
        is_flooded = len(self._sources) >= 2 * most + SPARE_CONNECTIONS
        return len(room.present) - 1 + unknown < most and not is_flooded

    async def _serve_tcp(
        self, line: int, name: str, stream: trio.SocketStream, origin: str
    ) -> None:
        port = TcpConnection(name, stream, is_accepted=True)
        connection = await self.serve(line, port, io.PortOpened(origin))
        if port.ssh_bytes and connection.settings.ssh:
            await self._serve_ssh(connection, stream, port.ssh_bytes, origin)

    async def _serve_ssh(
        self, first: Connection, stream: trio.SocketStream, first_bytes: bytes, origin: str
    ) -> None:
        """`first` is the connection that heard the banner. It holds the place until the login."""

        def check(code: str) -> bool:
            why = "a wrong code or secret"
            try:
                if self._runner.step(partial(first.guest_seat.is_secret, code, origin)):
                    return True
            except ApiError as error:
                why = error.message
            log.warning("refused a caller by ssh from %s: %s", origin, why)
            return False

        async def run(terminal: ssh.Terminal) -> None:
            del self._sources[first]
            self._ssh_ends.add(ended)
            session = SshSession(terminal)
            await self.serve(first.line, session, io.PortOpened(origin, session.described()))

        self._sources[first], ended = origins.source(origin), trio.Event()
        try:
            asks = check if first.settings.has_secret else None
            await ssh.serve(stream, first_bytes, self.gateway, asks, run)
        finally:
            self._sources.pop(first, None)
            self._ssh_ends.discard(ended)
            ended.set()

    async def ssh_closed(self) -> None:
        """Wait until the last words of each ssh session have left its thread."""
        for ended in list(self._ssh_ends):
            await ended.wait()

    async def serve(self, line: int, port: PortConnection, opened: io.PortOpened) -> Connection:
        """Carry one caller's connection until either end closes it."""
        runner, connection = self._runner, self._station.connect(line)
        queue = WriteQueue(connection.settings.port, port)

        def put(output: io.PortOutput) -> None:
            if isinstance(output, io.Disconnect):
                queue.while_working.cancel()
            else:
                queue.put(output)

        runner.attach(connection, put)
        self._sources[connection] = origins.source(opened.origin)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(queue.run)
                try:
                    with queue.while_working:
                        async with trio.open_nursery() as watching:
                            watching.start_soon(self._close_when_idle, connection, queue)
                            runner.feed(connection, opened)
                            await self._read(connection, port, queue)
                finally:
                    queue.finish()
        finally:
            del self._sources[connection]
        why = str(queue.failure or "this end closed the connection")
        runner.feed(connection, io.PortLost(why, listening=True))
        runner.step(partial(self._station.disconnect, connection))
        return connection

    async def _read(self, connection: Connection, port: PortConnection, queue: WriteQueue) -> None:
        try:
            await port.read(partial(self._runner.feed, connection))
        except PortError as error:
            while connection.call.is_answering:  # the caller may have closed only its own half
                await self._runner.until(lambda: not connection.call.is_answering)
                await trio.sleep(LAST_ANSWER_S)
            queue.fail(error)

    async def _close_when_idle(self, connection: Connection, queue: WriteQueue) -> None:
        while True:
            await trio.sleep(IDLE_CONNECTION_S)
            if not connection.call.state.in_call:
                queue.while_working.cancel()
