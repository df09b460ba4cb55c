"""A serial device or a pty. pyserial sets it up, and trio waits on its descriptor."""

import errno
import grp
import os
import stat
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import serial
import trio

from teled.daemon.line.io import Received, Signals
from teled.daemon.service.ports import holders, locks
from teled.daemon.service.ports.connection import READ_BYTES, Deliver, PortError, PortSettings

DCD_POLL_S = 0.5  # NO CARRIER usually arrives first, and a faster poll shows in idle CPU time
DRAIN_POLL_S = 0.01
DRAIN_S = 1.0  # output that flow control has stopped must not hold up a hang-up
CLOSE_S = 0.2

# Which of these pyserial raises for one fault depends on the call. Its own is an OSError.
_FAULTS = (OSError, termios.error)
_ISPEED, _OSPEED = 4, 5


async def open_device(settings: PortSettings) -> "Device":
    """Lock and open a device, in a thread because a USB adapter can take seconds."""
    return await trio.to_thread.run_sync(Device, settings)


class Device:
    """An open, locked terminal device."""

    def __init__(self, settings: PortSettings) -> None:
        self._name = name = settings.port
        path = Path(os.path.realpath(name))
        with ExitStack() as stack:
            try:
                if not stat.S_ISCHR(path.stat().st_mode):
                    raise PortError(_not_a_terminal(name))
                stack.enter_context(locks.uucp_lock(name, path))
                # Locked before pyserial opens it, which would disturb the holder's settings.
                self._fd = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
                stack.callback(os.close, self._fd)
                if not os.isatty(self._fd):
                    raise PortError(_not_a_terminal(name))
                locks.flock(name, self._fd)
                self._serial = stack.enter_context(
                    serial.Serial(
                        str(path),
                        settings.baud,
                        rtscts=settings.flow == "rtscts",
                        xonxoff=settings.flow == "xonxoff",
                        inter_byte_timeout=0,  # VMIN=1, or an idle port reads as end of file
                    )
                )
            except (*_FAULTS, ValueError) as error:
                raise _refusal(name, path, error) from None
            self._resources = stack.pop_all()
        try:
            self.has_lines = self._serial.cd is not None
        except _FAULTS:
            self.has_lines = False

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS:
            raise self._gone() from None

    def _gone(self) -> PortError:
        return PortError(f"{self._name} has gone: check that the modem or cable is plugged in")

    async def read(self, deliver: Deliver) -> None:
        dcd = False
        poll_at = trio.current_time() if self.has_lines else float("inf")
        while True:
            with trio.move_on_at(poll_at):
                await trio.lowlevel.wait_readable(self._fd)
            # Bytes first: a modem hands over all of a call's data before it drops DCD.
            if data := self._read_now():
                deliver(Received(data))
            if trio.current_time() >= poll_at:
                poll_at = trio.current_time() + DCD_POLL_S
                with self._in_use():
                    was, dcd = dcd, self._serial.cd
                if dcd != was:
                    deliver(Signals(dcd))

    def _read_now(self) -> bytes:
        with self._in_use():
            try:
                data = os.read(self._fd, READ_BYTES)
            except BlockingIOError:
                return b""
        if not data:  # how an unplugged USB modem reads, for ever
            raise self._gone()
        return data

    def write_now(self, data: bytes) -> bytes:
        with self._in_use(), suppress(BlockingIOError):
            return data[os.write(self._fd, data) :]
        return data

    async def write(self, rest: bytes) -> None:
        while rest:
            await trio.lowlevel.wait_writable(self._fd)
            rest = self.write_now(rest)

    async def set_dtr(self, high: bool) -> None:
        with self._in_use():
            if self.has_lines:
                await self._drain()
                await self._set("dtr", high)
            elif high:
                await self._set("baudrate", self._serial.baudrate)  # back from B0
            else:
                self._set_speed_zero()

    def _set_speed_zero(self) -> None:
        """Hang up in POSIX's way, which is all that the far side of a pty can see."""
        attributes = termios.tcgetattr(self._fd)
        attributes[_ISPEED] = attributes[_OSPEED] = termios.B0
        termios.tcsetattr(self._fd, termios.TCSANOW, attributes)

    async def _drain(self) -> None:
        with trio.move_on_after(DRAIN_S):
            while self._serial.out_waiting:  # noqa: ASYNC110 (tcdrain cannot be cancelled)
                await trio.sleep(DRAIN_POLL_S)

    async def set_baud(self, baud: int) -> None:
        with self._in_use():
            await self._set("baudrate", baud)

    async def _set(self, setting: str, value: int) -> None:
        """On USB this waits for the device, and for seconds if it has hung."""
        await trio.to_thread.run_sync(setattr, self._serial, setting, value, abandon_on_cancel=True)

    async def aclose(self) -> None:
        closed = threading.Event()
        with trio.move_on_after(CLOSE_S, shield=True):
            await trio.to_thread.run_sync(self._close, closed, abandon_on_cancel=True)
        if not closed.is_set():  # unless cancelled, wait: reopening would meet our own locks
            await trio.to_thread.run_sync(closed.wait, abandon_on_cancel=True)

    def _close(self, closed: threading.Event) -> None:
        with ExitStack() as last, suppress(*_FAULTS), self._resources:
            last.callback(closed.set)
            if self.has_lines:
                self._serial.reset_output_buffer()  # or close waits 30 s for stalled output
                self._serial.dtr = False


def _not_a_terminal(name: str) -> str:
    return f"{name} is not a serial port: check the path; USB modems are under /dev/serial/by-id"


def _refusal(name: str, path: Path, error: Exception) -> PortError:
    code = error.args[0] if error.args else None
    if code in (errno.ENOENT, errno.ENOTDIR, errno.ENODEV, errno.ENXIO):
        return PortError(
            f"{name} does not exist: check the path, and that the modem or cable is plugged in"
        )
    if code in (errno.EACCES, errno.EPERM):
        return PortError(f"no permission to open {name}: {_access_advice(path)}")
    if code == errno.EBUSY:
        return locks.held(name, next(iter(holders.openers({str(path)})), None))
    cause = os.strerror(code) if isinstance(code, int) else error
    return PortError(f"cannot open {name} ({cause}): check that it is a working serial port")


def _access_advice(path: Path) -> str:
    if sys.platform != "linux":
        return f"check its owner, group and mode with `ls -l {path}`"
    group = "dialout"
    with suppress(OSError, KeyError):
        if gid := path.stat().st_gid:  # nobody should be told to join root's group
            group = grp.getgrgid(gid).gr_name
    return f"join the {group} group with `sudo usermod -aG {group} $USER`, and log in again"
