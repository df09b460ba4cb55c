"""Keeps a port open: opens it, moves bytes both ways, and opens it again when it is lost."""

import trio

from teled.daemon.line.io import Disconnect, PortInput, PortLost, PortOpened, PortOutput, Reconnect
from teled.daemon.service.ports.address import parse_address
from teled.daemon.service.ports.connection import (
    Deliver,
    PortConnection,
    PortError,
    PortHeld,
    PortSettings,
)
from teled.daemon.service.ports.rfc2217 import open_rfc2217
from teled.daemon.service.ports.tcp import TcpConnection, connect
from teled.daemon.service.ports.write_queue import WriteQueue

FIRST_RETRY_S = 0.1
LAST_RETRY_S = 2.0
STEADY_S = 5.0  # a port that stayed open this long starts its back-off afresh
START_S = 1.0  # the longest that a slow connection holds up the daemon's start


class PortSupervisor:
    """One port, for as long as `run` runs. `deliver` gets all that happens to it."""

    def __init__(self, settings: PortSettings, deliver: Deliver) -> None:
        self.has_lines = False  # as the latest connection had
        self._settings = settings
        self._deliver = deliver
        self._address = parse_address(settings.port)
        self._queue: WriteQueue | None = None
        self._tried = trio.Event()
        self._last_message: str | None = None
        self._reconnect: trio.Event | None = None  # exists from a Disconnect until its Reconnect

    def put(self, output: PortOutput) -> None:
        """Send in order, without blocking. Output for a closed port is dropped.

        A port that stalls until its write queue is full is reported lost and opened again.
        """
        match output:
            case Disconnect():
                self._disconnect()
            case Reconnect():
                if self._reconnect is not None:
                    self._reconnect.set()
                self._reconnect = self._last_message = None  # so that a failure is reported
            case _ if self._queue is not None:
                self._queue.put(output)

    def _disconnect(self) -> None:
        if self._address is None:
            return  # a device has no connection to close
        self._reconnect = self._reconnect or trio.Event()
        if self._queue is not None:
            self._queue.while_working.cancel()
            self._queue = None

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Run until cancelled. Raises PortHeld if another process has the port at the start."""
        held = None
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._report_start, task_status)
            try:
                await self._reopen_for_ever()
            except PortHeld as error:
                held = error
                nursery.cancel_scope.cancel()
        if held is not None:
            raise held  # outside the nursery, which would wrap it in a group

    async def _report_start(self, task_status: trio.TaskStatus[None]) -> None:
        with trio.move_on_after(START_S if self._address else float("inf")):
            await self._tried.wait()
        task_status.started()

    async def _reopen_for_ever(self) -> None:
        delay = FIRST_RETRY_S
        while True:
            while self._reconnect is not None:
                await self._reconnect.wait()
                delay = FIRST_RETRY_S
            try:
                connection = await self._open()
            except PortError as error:
                if isinstance(error, PortHeld) and not self._tried.is_set():
                    raise
                self._report_lost(str(error))
            else:
                opened_at = trio.current_time()
                failure = await self._serve(connection)
                if failure is None:  # the station asked for it, and may have asked to reconnect
                    continue
                self._report_lost(str(failure))
                if trio.current_time() - opened_at >= STEADY_S:
                    delay = FIRST_RETRY_S
            await trio.sleep(delay)
            delay = min(2 * delay, LAST_RETRY_S)

    async def _open(self) -> PortConnection:
        name = self._settings.port
        if self._address is None:
            from teled.daemon.service.ports.device import open_device  # which needs POSIX

            return await open_device(self._settings)
        if self._address.scheme == "rfc2217":
            return await open_rfc2217(self._settings, self._address)
        return TcpConnection(name, await connect(name, self._address))

    def _report_lost(self, message: str) -> None:
        if message != self._last_message:
            self._last_message = message
            self._deliver(PortLost(message))
        self._tried.set()

    async def _serve(self, connection: PortConnection) -> PortError | None:
        """Use a connection until it fails, or until a Disconnect, for which this gives None."""

        def deliver(item: PortInput) -> None:
            if self._queue is queue:  # a read may end just after a Disconnect
                self._deliver(item)

        queue = self._queue = WriteQueue(self._settings.port, connection)
        self.has_lines = connection.has_lines
        try:
            if self._reconnect is not None:  # the Disconnect came while it was connecting
                return None
            self._last_message = None
            self._deliver(PortOpened())
            self._tried.set()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(queue.run)
                try:
                    with queue.while_working:
                        await connection.read(deliver)
                except PortError as error:
                    queue.fail(error)
                finally:
                    self._queue = None
                    queue.finish()
        finally:
            self._queue = None
            await connection.aclose()
        return queue.failure
