"""A computer on a real serial port, at the other end of a null-modem cable.

The cable crosses the lines. Our DTR is the computer's DCD, and its DTR is our DSR and DCD.
"""

import errno
import logging
import os
import termios
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import serial
import trio

from teled.emulator.live.connector import Connector
from teled.emulator.live.polling import QUICK_S, Poller
from teled.emulator.live.realtime import Relay
from teled.emulator.network.channel import BUFFER_BYTES, check_baud
from teled.emulator.port import Signals

REOPEN_S = 1.0
STALLED_S = 1.0  # output that has not moved for this long no longer holds up a change of DCD
FAULTS = (OSError, termios.error)  # pyserial raises either, depending on the call

logger = logging.getLogger("teled.emulator")


@dataclass(frozen=True)
class DeviceSettings:
    path: str
    baud: int | None = None  # None for the modem's own
    rtscts: bool = False
    invert_dcd: bool = False

    @classmethod
    def parse(cls, text: str) -> "DeviceSettings":
        """Read "PATH[,baud=N][,rtscts][,invert-dcd]"."""
        path, *options = text.split(",")
        settings: dict[str, Any] = {}
        for option in options:
            name, _, value = option.strip().lower().replace("-", "_").partition("=")
            if name == "baud" and value.isdecimal():
                settings[name] = check_baud(int(value))
            elif name in ("rtscts", "invert_dcd") and not value:
                settings[name] = True
            else:
                raise ValueError(
                    f"a device has no option {option!r}: use baud=N, rtscts or invert-dcd"
                )
        if not path or "\0" in path:
            raise ValueError(f"{text!r} is not the path of a serial device")
        return cls(path, **settings)


def open_device(settings: DeviceSettings, modem_baud: int) -> serial.Serial:
    """Raises OSError, with the cause in `strerror`. A USB adapter can take seconds."""
    port = serial.Serial(
        baudrate=settings.baud or modem_baud,
        rtscts=settings.rtscts,
        exclusive=True,
        inter_byte_timeout=0,  # VMIN=1, or an idle port reads as end of file
    )
    port.port, port.dtr = settings.path, settings.invert_dcd
    try:
        port.open()
    except (*FAULTS, ValueError) as error:
        code = error.args[0] if isinstance(error.args[0], int) else 0
        raise OSError(code, _CAUSES.get(code) or os.strerror(code)) from None
    return port


_CAUSES = {
    0: "it is not a serial port that has this speed",
    errno.EAGAIN: "another program is using it",
    errno.EACCES: "no permission: join the group that owns it, which is usually dialout",
}


async def serve_device(
    connector: Connector, poller: Poller, settings: DeviceSettings, port: serial.Serial
) -> None:
    """Serve `port`, and open it again whenever it has gone."""
    while True:
        try:
            async with connector.lock:
                await _Session(connector, poller, settings, port).run()
        finally:
            with trio.move_on_after(STALLED_S, shield=True):
                await trio.to_thread.run_sync(_close, port, settings, abandon_on_cancel=True)
        logger.warning("%s is disconnected; waiting for it to come back", settings.path)
        port = await _reopen(connector, settings)
        logger.warning("%s is back", settings.path)


async def _reopen(connector: Connector, settings: DeviceSettings) -> serial.Serial:
    while True:
        await trio.sleep(REOPEN_S)
        if connector.modem.plugged and os.access(settings.path, os.F_OK):
            with suppress(OSError):
                return await trio.to_thread.run_sync(open_device, settings, connector.modem.baud)


def _close(port: serial.Serial, settings: DeviceSettings) -> None:
    with suppress(*FAULTS):
        port.dtr = settings.invert_dcd
        port.reset_output_buffer()  # or close waits 30 s for stalled output
    with suppress(*FAULTS):
        port.close()


class _Session:
    """Lasts from the opening of a device until it, or the modem, is unplugged."""

    def __init__(
        self, connector: Connector, poller: Poller, settings: DeviceSettings, port: serial.Serial
    ) -> None:
        self._connector, self._modem = connector, connector.modem
        self._poller = poller
        self._invert_dcd = settings.invert_dcd
        self._port = port
        self._output: deque[bytes | Signals] = deque()  # one read of the modem at most
        self._shown = Signals(breaks=self._modem.signals.breaks)
        self._signals_due = trio.Event()
        self._has_dtr = False  # a three-wire cable has none, so it counts once it has been high

    async def run(self) -> None:
        with (
            self._connector.held(self._port.fileno(), self._take) as relay,
            self._poller.polling(self),
        ):
            with self._connector.realtime:
                self._modem.set_dtr(True)
                self._modem.set_port_baud(self._port.baudrate)
            self.check()
            async with trio.open_nursery() as nursery:
                nursery.start_soon(relay.keep_flushing)
                nursery.start_soon(self._drive_signals, relay)
                await self._read(relay)
                nursery.cancel_scope.cancel()

    @property
    def needs_quick_polls(self) -> bool:
        return self._modem.heeds_dtr

    def check(self) -> None:
        with suppress(*FAULTS):  # a pty has no lines, and reading notices an unplug
            high = self._port.dsr or self._port.cd
            self._has_dtr |= high
            if self._has_dtr and high != self._modem.dtr:
                with self._connector.realtime:
                    self._modem.set_dtr(high)

    async def _read(self, relay: Relay) -> None:
        while True:
            await trio.lowlevel.wait_readable(self._port.fileno())
            try:
                data = os.read(self._port.fileno(), BUFFER_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return
            if not data:  # how an unplugged USB adapter reads
                return
            if not self._modem.dtr:
                self.check()
            await relay.feed(bytearray(data))

    def _take(self) -> bytes:
        """The bytes up to the next change of DCD or BREAK, which the rest must wait for."""
        self._poller.review(self)
        output, data = self._output, b""
        for _ in range(2):  # what is left of the last read, and then a new one
            if not output:
                output.extend(self._modem.read_in_order())
            while output:
                if not isinstance(item := output[0], Signals):
                    data += item
                elif (item.dcd, item.breaks) != (self._shown.dcd, self._shown.breaks):
                    if not data:  # so all before it has been written
                        self._signals_due.set()
                    return data
                output.popleft()
        return data

    async def _drive_signals(self, relay: Relay) -> None:
        while True:
            await self._signals_due.wait()
            signals = self._output[0]
            assert isinstance(signals, Signals)
            with suppress(*FAULTS):
                await self._drain()
                await trio.to_thread.run_sync(self._show, signals, abandon_on_cancel=True)
            self._shown, self._signals_due = signals, trio.Event()
            with self._connector.realtime:
                relay.flush()

    async def _drain(self) -> None:
        """Wait while the output moves. tcdrain cannot be cancelled."""
        before = None
        with trio.CancelScope() as waiting:
            while left := self._port.out_waiting:
                if left != before:
                    before, waiting.deadline = left, trio.current_time() + STALLED_S
                await trio.sleep(QUICK_S)

    def _show(self, signals: Signals) -> None:
        if signals.breaks != self._shown.breaks:
            self._port.send_break()
        self._port.dtr = signals.dcd != self._invert_dcd
