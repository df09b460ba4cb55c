"""Runs an emulator until a signal comes, or for as long as the command of --run takes."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import click

from teled.daemon.system import stop_signals
from teled.emulator.live.emulator import Emulator
from teled.emulator.live.modem import PLACES

# TELED_<NAME>_<NUMBER> holds this attribute of the modem.
VARIABLES = {
    "PORT": "path",
    "RFC2217": "rfc2217",
    "TCP": "tcp",
    "IP232": "ip232",
    "LISTEN": "listening",
}


def serve(emulator: Emulator, command: str | None) -> int:
    """Return the exit status."""
    stop = threading.Event()
    for number in stop_signals():
        signal.signal(number, lambda *_: stop.set())
    with emulator:
        modems = emulator.modems.values()
        places = dict.fromkeys(getattr(modem, place) for modem in modems for place in PLACES)
        click.echo(f"ready: {' '.join(filter(None, places))}", err=command is not None)
        if command is None or stop.is_set():
            emulator.on_stop(stop.set)
            stop.wait()
            return 0
        environment = {
            "TELED_PORTS": " ".join(modem.path for modem in modems),
            "TELED_CONTROL": str(emulator.control),
            **{
                f"TELED_{name}_{modem.number}": getattr(modem, place)
                for modem in modems
                for name, place in VARIABLES.items()
                if getattr(modem, place)
            },
        }
        with subprocess.Popen(command, shell=True, env=os.environ | environment) as child:
            for number in stop_signals():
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
