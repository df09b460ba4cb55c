"""Two real daemons on emulated modems, in a folder that goes when they do."""

import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from teled.daemon.api.schema import Status, StatusChanged
from teled.daemon.cli.failure import CommandFailed
from teled.daemon.client import Client, Disconnected
from teled.emulator.exchange import Exchange
from teled.emulator.live.emulator import Emulator

HOME_NUMBER, AWAY_NUMBER = "5550001", "5550002"
START_TIMEOUT_S = 60.0
START_POLL_S = 0.02
STOP_TIMEOUT_S = 6.0


@dataclass(frozen=True, slots=True)
class DemoClients:
    """A client of each daemon. Away answers by itself."""

    home: Client
    away: Client

    async def connect(self) -> Status:
        """Have home call away, and wait until both ends are ready to play."""
        await self.away.subscribe()
        status = await self.home.dial(AWAY_NUMBER)
        async for event in self.away.events():
            if isinstance(event, StatusChanged) and event.status.state == "connected":
                break
        return status


@asynccontextmanager
async def open_daemons(
    names: tuple[str, str], *, fast: bool, record: Path | None, log: Callable[[str], None]
) -> AsyncIterator[DemoClients]:
    """`log` gets the exchange's reports, from the emulator's thread."""
    exchange = Exchange(fast=fast)
    exchange.log = log
    flags = {
        HOME_NUMBER: ["--name", names[0], *(["--record", str(record)] if record else [])],
        AWAY_NUMBER: ["--name", names[1], "--auto-answer"],
    }
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="teled-demo-")))
        for number in flags:
            exchange.add(number)
        stack.enter_context(Emulator(exchange, folder / "modems"))
        daemons = [await stack.enter_async_context(_daemon(folder, n, flags[n])) for n in flags]
        clients = [await stack.enter_async_context(await each.client()) for each in daemons]
        yield DemoClients(*clients)


@dataclass(frozen=True, slots=True)
class _Daemon:
    process: trio.Process
    socket: Path
    log: Path

    async def client(self) -> Client:
        with trio.move_on_after(START_TIMEOUT_S):
            while self.process.poll() is None:
                with suppress(Disconnected):
                    async with Client(self.socket) as probe:
                        await probe.status()  # it listens a moment before it is sure to start
                    return Client(self.socket)
                await trio.sleep(START_POLL_S)
        said = (await trio.Path(self.log).read_text()).strip().rpartition("\n")[2]
        raise CommandFailed(f"a daemon did not start: {said.removeprefix('Error: ')}")


@asynccontextmanager
async def _daemon(folder: Path, number: str, flags: Sequence[str]) -> AsyncIterator[_Daemon]:
    port = folder / "modems" / number
    socket, state, log = (folder / f"{number}.{kind}" for kind in ("sock", "state", "log"))
    places = ["--port", port, "--socket", socket, "--state-dir", state, "--config", os.devnull]
    with log.open("wb") as output:
        process = await trio.lowlevel.open_process(
            [sys.executable, "-m", "teled.daemon.cli", *map(str, places), *flags],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # so that Control-C stops them in order, through us
        )
    try:
        yield _Daemon(process, socket, log)
    finally:
        process.terminate()
        with trio.move_on_after(STOP_TIMEOUT_S, shield=True):
            await process.wait()
        process.kill()
