"""Tries a port and its modem without dialling, and says what is wrong."""

import os
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal, TypeAlias

import trio
from msgspec import Struct

from teled.daemon.core import modem
from teled.daemon.core.io import (
    PortInput,
    PortLost,
    PortOpened,
    Received,
    SetBaud,
    SetDtr,
    Signals,
    Write,
)
from teled.daemon.core.modem.dialogue import BITS_PER_BYTE
from teled.daemon.service.ports import PortHeld, PortSettings, PortSupervisor, holders, locks
from teled.daemon.service.ports.address import parse_address
from teled.daemon.service.ports.device import DCD_POLL_S

REPLY_S = 0.3  # for the OK to a bare AT
DCD_S = 3 * DCD_POLL_S
MAX_EVENTS = 4096  # older ones are dropped
SPEEDS = (115200, 57600, 38400, 19200, 9600, 4800, 2400, 1200, 300)
_IDENTITY_COMMANDS = ("ATI3", "AT+GMM", "ATI0")

Verdict: TypeAlias = Literal["ok", "warning", "failed"]
Event: TypeAlias = PortInput | modem.DriverOutput


class Finding(Struct, frozen=True):
    """The verdict on one thing: port, locks, cable, modem, speed, init, identity or dcd."""

    check: str
    verdict: Verdict
    message: str


class PortGone(Exception):
    """The port would not open, or closed during the check."""


class Bench:
    """An open port, with a driver unless it is a cable, that a check runs step by step."""

    def __init__(self, settings: PortSettings, driver: modem.Driver | None) -> None:
        self.driver = driver
        self.supervisor = PortSupervisor(settings, self._deliver)
        self.dcd = False
        self.warnings: list[str] = []
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._changed = trio.Event()

    def _deliver(self, item: PortInput) -> None:
        if isinstance(item, Signals):
            self.dcd = item.dcd
        self._events.append(item)
        self.take(self.driver.feed(item, trio.current_time()) if self.driver else [])

    def take(self, outputs: list[modem.DriverOutput]) -> None:
        """Send the driver's writes to the port, and queue its events."""
        for output in outputs:
            if isinstance(output, Write | SetDtr | SetBaud):
                self.supervisor.put(output)
            elif isinstance(output, modem.Warned):
                self.warnings.append(output.message)
            else:
                self._events.append(output)
        self._changed.set()

    async def next(self, *kinds: type[Event]) -> Event:
        """Run until an event of one of these kinds."""
        while True:
            while self._events:
                event = self._events.popleft()
                if isinstance(event, kinds):
                    return event
                if isinstance(event, PortLost):
                    raise PortGone(event.message)
            self._changed = trio.Event()
            deadline = self.driver.deadline if self.driver else None
            with trio.move_on_at(float("inf") if deadline is None else deadline):
                await self._changed.wait()
            if self.driver:
                self.take(self.driver.tick(trio.current_time()))

    async def command(self, line: str) -> tuple[str, ...] | None:
        """Give a command's information, or None if it did not end in OK."""
        assert self.driver is not None
        self.take(self.driver.command(trio.current_time(), line))
        reply = await self.next(modem.Replied, modem.Failed)
        if isinstance(reply, modem.Failed):
            raise PortGone(f"{reply.message}: check its power and its cable")
        return reply.lines if isinstance(reply, modem.Replied) and reply.result == "OK" else None

    async def say_at(self, baud: int) -> bytes:
        """Send a bare AT without the driver, and give what comes back."""
        self._events.clear()
        self.supervisor.put(SetBaud(baud))
        self.supervisor.put(Write(b"AT\r"))
        heard = b""
        with trio.move_on_after(REPLY_S + len(b"AT\r\r\nOK\r\n") * BITS_PER_BYTE / baud):
            while b"OK\r" not in heard:
                event = await self.next(Received)
                assert isinstance(event, Received)
                heard = (heard + event.data)[-MAX_EVENTS:]
        return heard


@asynccontextmanager
async def running(bench: Bench) -> AsyncIterator[None]:
    """Keep a bench's port open. An error comes out as itself, not in a group."""
    try:
        async with trio.open_nursery() as nursery:
            await nursery.start(bench.supervisor.run)
            yield
            nursery.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        raise group.exceptions[0] from None


async def check(
    port: PortSettings,
    settings: modem.ModemSettings | None,
    report: Callable[[Finding], None],
) -> None:
    """Report each finding as it is made. Without `settings` the port is taken for a cable."""
    bench = Bench(port, modem.Driver(settings, port.baud, port.flow) if settings else None)
    address = parse_address(port.port)
    try:
        async with running(bench):
            if address and address.scheme == "listen":
                await _check_listener(bench, port, report)
                return
            await bench.next(PortOpened)
            report(Finding("port", "ok", f"{port.port} is open"))
            if address is None:
                report(_locks(port.port))
            if settings is None:
                report(await _cable(bench, port))
            else:
                await _check_modem(bench, port, settings, report)
    except PortHeld as error:
        report(Finding("locks", "failed", str(error)))
    except PortGone as error:
        report(Finding("port", "failed", str(error)))


async def _check_listener(
    bench: Bench, port: PortSettings, report: Callable[[Finding], None]
) -> None:
    event = await bench.next(PortLost)
    assert isinstance(event, PortLost)
    if not bench.supervisor.listening:
        raise PortGone(event.message)
    report(Finding("port", "ok", f"{port.port} is free to listen on"))


def _locks(name: str) -> Finding:
    device = Path(os.path.realpath(name))
    others = [pid for pid in holders.openers({str(device)}) if pid != os.getpid()]
    if others:
        return Finding(
            "locks",
            "warning",
            f"{holders.describe(others[0])} has the port open without a lock, and may take its "
            "bytes",
        )
    if device.name.startswith(("ttyACM", "ttyUSB")) and holders.is_running("ModemManager"):
        return Finding(
            "locks", "warning", "ModemManager is running, and probes USB modems when plugged in"
        )
    if not locks.lock_files(device)[0].exists():
        return Finding(
            "locks",
            "warning",
            f"no lock file can be made in {locks.LOCK_FOLDER}, so programs such as minicom will "
            "not see that the port is taken",
        )
    return Finding("locks", "ok", "no other program holds the port")


async def _cable(bench: Bench, port: PortSettings) -> Finding:
    heard = await bench.say_at(port.baud)
    if b"OK\r" in heard:
        return Finding("cable", "failed", "a modem answers on this port: leave out --direct")
    if b"AT\r" in heard:
        return Finding(
            "cable", "failed", "what is sent comes back: check for a loopback or a login prompt"
        )
    return Finding("cable", "ok", "the other end is sending" if heard else "nothing echoes")


async def _check_modem(
    bench: Bench,
    port: PortSettings,
    settings: modem.ModemSettings,
    report: Callable[[Finding], None],
) -> None:
    address = parse_address(port.port)
    plain_tcp = address is not None and address.scheme == "socket"
    state = await bench.next(modem.Ready, modem.Unready)
    if isinstance(state, modem.Unready):
        report(Finding("modem", "failed", state.message))
        if not plain_tcp:
            report(await _other_speed(bench))
        return
    if settings.hayes:
        report(Finding("modem", "ok", "it answers AT commands"))
        if not plain_tcp:
            report(Finding("speed", "ok", f"it takes {port.baud} baud"))
    else:
        report(Finding("modem", "warning", "with modem.hayes = false, only a call can test it"))
    for warning in bench.warnings:
        report(Finding("init", "warning", warning))
    if not settings.hayes:
        return
    if not bench.warnings:
        report(Finding("init", "ok", "it accepts every command of the set-up"))
    report(await _identity(bench))
    if plain_tcp or os.path.realpath(port.port).startswith("/dev/pts/"):  # noqa: ASYNC240
        report(Finding("dcd", "ok", "this kind of port has none, so NO CARRIER ends a call"))
    else:
        report(await _dcd(bench))


async def _other_speed(bench: Bench) -> Finding:
    bench.driver = None
    bench.supervisor.put(SetDtr(True))
    for baud in SPEEDS:
        if b"OK\r" in await bench.say_at(baud):
            return Finding("speed", "failed", f"it answers at {baud} baud: use --baud {baud}")
    return Finding("speed", "failed", f"it answers at no speed from {SPEEDS[-1]} to {SPEEDS[0]}")


async def _identity(bench: Bench) -> Finding:
    for command in _IDENTITY_COMMANDS:
        if lines := await bench.command(command):
            return Finding("identity", "ok", "; ".join(lines))
    return Finding("identity", "warning", "the modem does not say what it is")


async def _dcd(bench: Bench) -> Finding:
    """&C0 forces DCD on, which shows without a call whether the wire is there."""
    fallback = "so only NO CARRIER or silence will show a lost call"
    if await bench.command("AT&C0") is None:
        return Finding("dcd", "warning", "the modem rejects AT&C0, so DCD cannot be tested")
    rose = await _dcd_becomes(bench, True)
    await bench.command("AT&C1")
    if not rose:
        return Finding("dcd", "warning", f"DCD stays low, {fallback}: check the cable")
    if not await _dcd_becomes(bench, False):
        return Finding("dcd", "warning", f"DCD stays high, {fallback}: check the modem's switches")
    return Finding("dcd", "ok", "DCD follows the modem")


async def _dcd_becomes(bench: Bench, level: bool) -> bool:
    with trio.move_on_after(DCD_S):
        while bench.dcd != level:
            await bench.next(Signals)
    return bench.dcd == level
