"""`teled emulate`: Hayes modems on ptys, joined by a telephone exchange."""

import os
import signal
import textwrap
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.emulator.faults import Faults
from teled.emulator.personality import PERSONALITIES

if TYPE_CHECKING:
    from teled.emulator.exchange import Exchange
    from teled.emulator.live.emulator import Address, Emulator

DEFAULT_NUMBERS = ("5550001", "5550002")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FAULT_TYPES: dict[str, Any] = {fault.name: fault.type for fault in fields(Faults)}

EXAMPLES = f"""\b
Examples:
  teled emulate /tmp/modems
  teled emulate /tmp/modems --baud 300 --ber 1e-3 --seed 7
  teled emulate /tmp/modems 5550001 5550002,baud=1200,personality=chatty
  teled emulate /tmp/modems --rfc2217 5550001=2217 --book 5559000=localhost:2323
  teled emulate /tmp/modems --fast --run 'echo $TELED_PORTS'

\b
Personalities:
{textwrap.indent(textwrap.fill(", ".join(PERSONALITIES), 74, break_on_hyphens=False), "  ")}
"""


def _fault_options(command: Callable[..., None]) -> Callable[..., None]:
    for fault in reversed(fields(Faults)):
        kind: dict[str, Any] = {"type": fault.type, "metavar": "N"}
        command = click.option(
            f"--{fault.name.replace('_', '-')}",
            default=fault.default,
            show_default=bool(fault.default),
            help=fault.metadata["meaning"],
            **({"is_flag": True} if fault.type is bool else kind),
        )(command)
    return command


def _address_option(name: str, meaning: str) -> Callable[[Any], Any]:
    return click.option(name, multiple=True, metavar="NUMBER=[HOST:]PORT", help=meaning)


@click.command(epilog=EXAMPLES)
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("numbers", metavar="[NUMBER]...", nargs=-1)
@click.option("--baud", default=2400, show_default=True, metavar="N", help="The modems' top speed.")
@click.option("--fast", is_flag=True, help="Dial, ring and connect in milliseconds.")
@click.option("--unpaced", is_flag=True, help="Pass bytes at once, whatever the speed.")
@click.option("--personality", multiple=True, metavar="NAME", help="Behave as an odd modem does.")
@_fault_options
@click.option("--seed", default=0, metavar="N", help="The same seed gives the same faults.")
@_address_option("--rfc2217", "Serve that modem by RFC 2217 as well.")
@_address_option("--listen", "Ring that modem for each TCP connection.")
@_address_option("--book", "Send calls to that number over TCP.")
@click.option("--run", metavar="COMMAND", help="Run a shell command, then exit with its status.")
@click.option("--verbose", "-v", is_flag=True, help="Show calls and AT commands on standard error.")
def emulate(
    folder: Path,
    numbers: tuple[str, ...],
    baud: int,
    fast: bool,
    unpaced: bool,
    personality: tuple[str, ...],
    seed: int,
    rfc2217: tuple[str, ...],
    listen: tuple[str, ...],
    book: tuple[str, ...],
    run: str | None,
    verbose: bool,
    **faults: Any,
) -> None:
    """Emulate Hayes modems that can dial each other.

    Each NUMBER (by default 5550001 and 5550002) gets a pty, linked as DIR/NUMBER. After a NUMBER,
    ",KEY=VALUE" gives that modem a baud, name, personality or fault of its own.

    COMMAND finds the ptys in $TELED_PORTS and $TELED_PORT_<NUMBER>, and the control socket in
    $TELED_CONTROL.
    """
    from teled.emulator.exchange import Exchange
    from teled.emulator.live.emulator import Emulator, EmulatorError

    if str(folder).partition(",")[0].isdecimal() and not folder.is_dir():
        raise BadInput(f"DIR comes before the numbers; for a folder of that name, make {folder}")
    try:
        exchange = Exchange(
            baud=baud, fast=fast, paced=not unpaced, faults=Faults(**faults), seed=seed
        )
        for text in numbers or DEFAULT_NUMBERS:
            _add_modem(exchange, text, personality)
        emulator = Emulator(
            exchange,
            folder,
            rfc2217=_addresses("--rfc2217", rfc2217),
            listen=_addresses("--listen", listen),
            book=_addresses("--book", book),
        )
    except ValueError as error:
        raise BadInput(str(error)) from None
    if verbose:
        exchange.log = partial(_log, exchange)
    try:
        raise SystemExit(_serve(emulator, run))
    except EmulatorError as error:
        raise CommandFailed(str(error)) from None


def _log(exchange: "Exchange", message: str) -> None:
    with suppress(BrokenPipeError):  # the calls outlive a reader such as head
        click.echo(f"{exchange.now:9.3f}  {message}", err=True)


def _add_modem(exchange: "Exchange", text: str, personalities: Iterable[str]) -> None:
    number, *pairs = text.split(",")
    names = list(personalities)
    own: dict[str, Any] = {}
    faults = {}
    for pair in pairs:
        key, _, value = pair.partition("=")
        key = key.strip().lower().replace("-", "_")
        if key not in (known := ("baud", "name", "personality", *FAULT_TYPES)):
            raise ValueError(f"a modem has no option {key!r}: choose from {', '.join(known)}")
        try:
            if key == "personality":
                names.append(value)
            elif key in ("baud", "name"):
                own[key] = int(value) if key == "baud" else value
            elif FAULT_TYPES[key] is bool:
                faults[key] = click.BOOL(value or "yes")
            else:
                faults[key] = FAULT_TYPES[key](value)
        except (ValueError, click.BadParameter):
            raise ValueError(f"{value!r} is no value for {key}, in {text!r}") from None
    exchange.add(number, faults=exchange.faults.changed(**faults), personality=names, **own)


def _addresses(option: str, entries: Iterable[str]) -> "dict[str, Address]":
    addresses: dict[str, Address] = {}
    for entry in entries:
        number, _, address = entry.partition("=")
        host, _, port = address.rpartition(":")
        if not port.isdecimal():
            raise ValueError(f"{option} takes NUMBER=[HOST:]PORT, not {entry!r}")
        if number in addresses:
            raise ValueError(f"{option} names {number} twice")
        addresses[number] = (host.strip("[]"), int(port)) if host else int(port)
    return addresses


def _serve(emulator: "Emulator", command: str | None) -> int:
    import subprocess

    stop = threading.Event()
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda *_: stop.set())
    with emulator:
        modems = emulator.modems.values()
        places = [place for m in modems for place in (m.path, m.rfc2217, m.listening) if place]
        click.echo(f"ready: {' '.join(places)}", err=command is not None)
        if command is None or stop.is_set():
            emulator.on_stop(stop.set)
            stop.wait()
            return 0
        environment = {
            "TELED_PORTS": " ".join(modem.path for modem in modems),
            "TELED_CONTROL": str(emulator.control),
            **{f"TELED_PORT_{modem.number}": modem.path for modem in modems},
            **{f"TELED_RFC2217_{m.number}": m.rfc2217 for m in modems if m.rfc2217},
        }
        with subprocess.Popen(command, shell=True, env=os.environ | environment) as child:
            for number in STOP_SIGNALS:
                signal.signal(number, lambda received, _: _signal_tree(child.pid, received))
            if stop.is_set():  # it came while the command was starting
                _signal_tree(child.pid, signal.SIGTERM)
            status = child.wait()
        return status if status >= 0 else 128 - status  # as a shell reports a signal


def _signal_tree(pid: int, number: int) -> None:
    """Signal a process and its descendants. They share our process group, to keep the terminal."""
    children = []
    with suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    with suppress(OSError):
        os.kill(pid, number)
    for child in children:
        _signal_tree(int(child), number)
