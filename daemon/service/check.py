"""Tries a port and its modem without dialling, and says what is wrong."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

import trio
from msgspec import Struct

from teled.daemon.line import modem
from teled.daemon.line.io import PortOpened, SetBaud, SetDtr, Signals
from teled.daemon.line.modem import setup
from teled.daemon.line.modem.dialogue import BITS_PER_BYTE
from teled.daemon.line.modem.families import GENERIC, Family
from teled.daemon.line.modem.recovery import ANOTHER_TELED, WRONG_FLOW
from teled.daemon.service.check_bench import Bench, PortGone, running
from teled.daemon.service.check_report import describe_modem
from teled.daemon.service.ports import PortHeld, PortSettings, holders, locks
from teled.daemon.service.ports.address import Address, parse_address
from teled.daemon.service.ports.connection import PortError
from teled.daemon.service.ports.device import DCD_POLL_S
from teled.daemon.service.ports.listener import bind

REPLY_S = 0.3  # for the OK to a bare AT
DCD_S = 3 * DCD_POLL_S
SPEEDS = (115200, 57600, 38400, 19200, 9600, 4800, 2400, 1200, 300)

# What the set-up's commands are for, by how they begin.
_PURPOSES = {
    "results": ("E", "V", "Q", "R", "X"),
    "auto-answer off": ("S0=",),
    "the escape": ("S2=", "S12="),
    "DCD and DTR": ("&C", "&D"),
    "time limits": ("S7=", "S38="),
    "flow control": ("&K", "&H", "&I", "&R"),
    "speed": ("W", "&B"),
    "data mode": ("+FCLASS",),
    "caller ID": ("+VCID", "#CID"),
}

Verdict: TypeAlias = Literal["ok", "warning", "failed"]


class Finding(Struct, frozen=True):
    """The verdict on one thing, such as the port or the speed. docs/modems.md lists them."""

    check: str
    verdict: Verdict
    message: str


async def check(
    port: PortSettings,
    settings: modem.ModemSettings | None,
    report: Callable[[Finding], None],
    model_file: Path | None = None,
) -> None:
    """Report each finding as it is made. Without `settings` the port is taken for a cable."""
    bench = Bench(port, None)
    address = parse_address(port.port)
    if address and address.scheme == "listen":
        report(await _check_listener(port.port, address))
        return
    try:
        async with running(bench):
            await bench.next(PortOpened)
            report(Finding("port", "ok", f"{port.port} is open"))
            if address is None:
                report(_locks(port.port))
            if settings is None:
                report(await _cable(bench, port))
                return
            # The modem is described first, while it has its own settings and not the driver's.
            model = await describe_modem(bench, port.baud) if model_file else None
            ready = await _check_modem(bench, port, settings, report)
            if model_file and ready:
                bench.driver = None
                report(_write_model(model_file, model or await describe_modem(bench, port.baud)))
    except PortHeld as error:
        report(Finding("locks", "failed", str(error)))
    except PortGone as error:
        report(Finding("port", "failed", str(error)))


async def _check_listener(name: str, address: Address) -> Finding:
    try:
        for listener in await bind(name, address):
            await listener.aclose()
    except PortError as error:
        return Finding("locks" if isinstance(error, PortHeld) else "port", "failed", str(error))
    return Finding("port", "ok", f"{name} is free to listen on")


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


def _write_model(path: Path, model: str | None) -> Finding:
    if model is None:
        return Finding("report", "failed", "the modem stopped answering, so nothing was written")
    try:
        path.write_text(model, encoding="ascii")
    except OSError as error:
        return Finding("report", "failed", f"cannot write {path}: {error.strerror}")
    return Finding("report", "ok", f"wrote {path}: try it with `teled emulate DIR --model {path}`")


async def _say_at(bench: Bench, baud: int) -> bytes:
    """Send a bare AT at a speed, and give what comes back."""
    bench.supervisor.put(SetBaud(baud))
    patience = REPLY_S + len(b"AT\r\r\nOK\r\n") * BITS_PER_BYTE / baud
    return await bench.say("AT", rb"OK\r|(?s:.){32}", patience)


async def _cable(bench: Bench, port: PortSettings) -> Finding:
    heard = await _say_at(bench, port.baud)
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
) -> bool:
    """Set the modem up as the daemon would. Gives whether it became ready."""
    address = parse_address(port.port)
    plain_tcp = address is not None and address.scheme == "socket"
    driver = bench.driver = modem.Driver(settings, port.baud, port.flow)
    bench.take(driver.feed(PortOpened(), trio.current_time()))
    state = await bench.next(modem.Ready, modem.Unready)
    if isinstance(state, modem.Unready):
        report(Finding("modem", "failed", state.message))
        if not plain_tcp and not state.message.startswith((ANOTHER_TELED, WRONG_FLOW)):
            report(await _other_speed(bench))
        return False
    family = driver.family
    if settings.hayes:
        report(Finding("modem", "ok", "it answers AT commands"))
        if not plain_tcp:
            report(Finding("speed", "ok", f"it takes {port.baud} baud"))
        report(_family(family, settings))
        report(Finding("setup", "ok", _changes(family, settings, port.flow, driver.rejected)))
    else:
        report(Finding("modem", "warning", "with modem.hayes = false, only a call can test it"))
    for warning in bench.warnings:
        report(Finding("init", "warning", warning))
    if not settings.hayes:
        return True
    if not bench.warnings:
        report(Finding("init", "ok", "it accepts every command that teled needs"))
    report(await _identity(bench, family))
    if not bench.supervisor.has_lines:
        report(Finding("dcd", "ok", "this kind of port has none, so NO CARRIER ends a call"))
    elif "&C1" not in family.usual:
        report(Finding("dcd", "ok", "only a call can test it on this modem, and none is needed"))
    else:
        report(await _dcd(bench))
    return True


def _family(family: Family, settings: modem.ModemSettings) -> Finding:
    message = f"{family.name}: {family.description}"
    if settings.family.lower() != "auto":
        return Finding("family", "ok", f"{message}, as modem.family says")
    if family is GENERIC:
        advice = "so the set-up is cautious; modem.family can name a closer one"
        return Finding("family", "warning", f"{message}, {advice}")
    return Finding("family", "ok", message)


def _changes(
    family: Family, settings: modem.ModemSettings, flow: str, rejected: frozenset[str]
) -> str:
    commands = [
        *setup.settings_for(family, settings, flow),
        *filter(None, [family.data_mode]),
        *[c for c in setup.caller_id_commands(family, settings) if c not in rejected][:1],
    ]
    changes = []
    for purpose, starts in _PURPOSES.items():
        if some := [c for c in commands if c.startswith(starts) and c not in rejected]:
            changes.append(f"{purpose} ({' '.join(some)})")
    return f"teled sets {', '.join(changes)}, and stores nothing"


async def _other_speed(bench: Bench) -> Finding:
    bench.driver = None
    bench.supervisor.put(SetDtr(True))
    for baud in SPEEDS:
        if b"OK\r" in await _say_at(bench, baud):
            return Finding("speed", "failed", f"it answers at {baud} baud: use --baud {baud}")
    return Finding("speed", "failed", f"it answers at no speed from {SPEEDS[-1]} to {SPEEDS[0]}")


async def _identity(bench: Bench, family: Family) -> Finding:
    # A Wi-Fi modem names itself in ATI's first line, and its network in the rest and in ATI3.
    wifi = family.network or family is GENERIC
    for command in ("ATI",) if wifi else ("ATI3", "AT+GMM", "ATI0"):
        if lines := await bench.command(command):
            return Finding("identity", "ok", lines[0] if wifi else "; ".join(lines))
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
