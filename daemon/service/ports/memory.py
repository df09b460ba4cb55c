"""Two ports joined in memory, for two stations in one process."""

import math

import trio

from teled.daemon.line.io import PortOpened, PortOutput, Received, Write
from teled.daemon.service.ports.connection import Deliver


class MemoryPort:
    """One end of a cable that never fails. A link's window bounds what waits in it."""

    def __init__(
        self, sending: trio.MemorySendChannel[bytes], receiving: trio.MemoryReceiveChannel[bytes]
    ) -> None:
        self._sending = sending
        self._receiving = receiving

    def put(self, output: PortOutput) -> None:
        if isinstance(output, Write):
            self._sending.send_nowait(output.data)

    async def run(
        self, deliver: Deliver, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        deliver(PortOpened())
        task_status.started()
        async for data in self._receiving:
            deliver(Received(data))


def joined_ports() -> tuple[MemoryPort, MemoryPort]:
    to_one, from_other = trio.open_memory_channel[bytes](math.inf)
    to_other, from_one = trio.open_memory_channel[bytes](math.inf)
    return MemoryPort(to_other, from_other), MemoryPort(to_one, from_one)
