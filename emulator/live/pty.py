"""Serves a modem on a pty. A pty has no DTR, so its last close, or speed B0, stands for a drop."""

import errno
import fcntl
import os
import re
import select
import struct
import termios
import tty
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import trio
from trio.lowlevel import checkpoint_if_cancelled

from teled.emulator.live.connector import HANDOVER_S, Connector
from teled.emulator.live.ioctls import server
from teled.emulator.live.ioctls.uart import Uart
from teled.emulator.live.opens import CLOSE, OPEN, WRITE, OpenWatcher
from teled.emulator.live.polling import Poller
from teled.emulator.live.realtime import Relay
from teled.emulator.network.channel import BUFFER_BYTES
from teled.emulator.port import Signals

LEFTOVER_BYTES = 128 * 1024  # more than any kernel keeps in a pty
CLOSING_WAIT_S = 30.0  # as Linux gives a serial port whose output has stalled
REOPEN_S = 0.005  # a client that closes and at once reopens does so within this
_INPUT_FLAGS, _OUTPUT_SPEED = 0, 5  # in the list from tcgetattr
_NEW_PTY_SPEED = termios.B38400
_BAUDS = {code: int(name[1:]) for name, code in vars(termios).items() if re.match(r"B\d", name)}


@dataclass(frozen=True)
class PtySetup:
    """What all the ptys of an emulator share."""

    watcher: OpenWatcher
    poller: Poller
    mode: int | None
    control_lines: bool


class Pty:
    """Exists from plug to unplug. A session lasts from the first open to the last close."""

    def __init__(self, connector: Connector, link: Path, setup: PtySetup) -> None:
        self._connector, self._modem = connector, connector.modem
        self._watcher, self._poller = setup.watcher, setup.poller
        self._life = trio.CancelScope()
        self._session: trio.CancelScope | None = None
        self._while_speed_holds = trio.CancelScope()
        self._relay: Relay | None = None  # while this holds the connector
        self._arrival, self._session_began = trio.Event(), trio.Event()
        self._clients = self._breaks = 0
        self._reopened = self._written_since_reopen = self._speed_was_set = False
        self._is_set_up = False  # whether a client has chosen a speed
        self._was_active = False  # whether a client has written or made an ioctl since a close
        self._typed = bytearray()  # read from the pty, and waiting for room in the modem
        self._uart = Uart(connector, self)
        self._ioctls = None
        with ExitStack() as stack:
            self._master, slave = os.openpty()
            stack.callback(_close, self._master)
            try:
                tty.setraw(slave)
                self._device = Path(os.ttyname(slave))
            finally:
                os.close(slave)
            os.set_blocking(self._master, False)
            self._events = select.poll()
            self._events.register(self._master, select.POLLIN)
            if setup.mode is not None:
                self._device.chmod(setup.mode)
            if setup.control_lines:
                self._ioctls = stack.enter_context(server.listen(self._device))
                stack.callback(trio.lowlevel.notify_closing, self._ioctls)
            stack.callback(self._watcher.remove, self._watcher.add(self._device, self._noticed))
            stack.enter_context(self._poller.polling(self))
            link.symlink_to(self._device)
            stack.callback(link.unlink, missing_ok=True)
            self._resources = stack.pop_all()

    def close(self) -> None:
        """Remove the pty, as unplugging a USB modem removes its device."""
        self._life.cancel()
        if self._relay:
            self._relay.discard_output()
        self._resources.close()

    async def run(self) -> None:
        with self._life:
            async with trio.open_nursery() as nursery:
                if self._ioctls:
                    nursery.start_soon(server.serve, self._ioctls, self._uart.answer)
                while True:
                    await self._arrival.wait()
                    async with self._connector.lock:
                        await checkpoint_if_cancelled()
                        self._breaks = self._modem.signals.breaks
                        with self._connector.held(self._master, self._take) as self._relay:
                            await self._serve_session(self._relay)
                        self._relay = None
                    await checkpoint_if_cancelled()
                    self._arrival = trio.Event()
                    self.check()
                    with trio.move_on_after(REOPEN_S):
                        await self._arrival.wait()
                    await checkpoint_if_cancelled()
                    if not self._arrival.is_set():
                        self._allow_parity()

    @property
    def needs_quick_polls(self) -> bool:
        if not self._watcher.works:
            return True
        return self._session is not None and (self._modem.heeds_dtr or not self._speed_was_set)

    def check(self) -> None:
        """Notice an open, a close or the speed B0. Only polling shows B0."""
        flags = self._flags()
        if self._session is None:
            if self._typed or flags & select.POLLIN or not flags & select.POLLHUP:
                self._arrival.set()
        elif flags & select.POLLHUP:
            self._clients = 0
            self._session.cancel()
        elif not self._speed_is_set():
            if self._speed_was_set:
                self._while_speed_holds.cancel()
        elif not self._speed_was_set:
            self._set_speed(True)

    async def catch_up(self) -> int:
        """For a client in an ioctl: give the modem what fits, and return how much is left."""
        await checkpoint_if_cancelled()
        self._watcher.poll()
        self.check()
        while self._session is None or self._session.cancel_called:
            with trio.move_on_after(HANDOVER_S) as waiting:
                await self._session_began.wait()
            await checkpoint_if_cancelled()
            if waiting.cancelled_caught and self._connector.lock.locked() and not self._relay:
                raise OSError(errno.EBUSY, "the modem has another client")
        self._follow_settings()
        with self._connector.realtime, suppress(OSError):
            del self._typed[: self._modem.write(bytes(self._typed))]
            while not self._typed and (room := self._modem.room) > 0:
                if not self._modem.write(os.read(self._master, room)):
                    break
        [unread] = struct.unpack("i", fcntl.ioctl(self._master, termios.FIONREAD, bytes(4)))
        return len(self._typed) + int(unread)

    def discard(self) -> None:
        """Throw away what the client has written and the modem has not taken."""
        self._read_leftovers()
        self._typed.clear()

    def _take(self) -> bytes:
        data = b""
        for item in self._modem.read_in_order():
            if not isinstance(item, Signals):
                data += item
                continue
            self._uart.notice(item)
            if item.breaks != self._breaks and not self._life.cancel_called:
                self._breaks = item.breaks
                if not termios.tcgetattr(self._master)[_INPUT_FLAGS] & termios.IGNBRK:
                    data += b"\0"  # as a serial port reads a BREAK
        self._poller.review(self)
        return data

    def _flags(self) -> int:
        return sum(flags for _, flags in self._events.poll(0))

    def _speed_is_set(self) -> bool:
        return bool(termios.tcgetattr(self._master)[_OUTPUT_SPEED] != termios.B0)

    def _set_speed(self, is_set: bool) -> None:
        self._speed_was_set = is_set
        with self._connector.realtime:
            self._modem.set_dtr(is_set, at_once=True)
        self._poller.review(self)

    def _follow_settings(self) -> None:
        """Give the modem the client's speed and flow control, which it has set by now."""
        input_flags, _, control_flags, _, _, speed, _ = termios.tcgetattr(self._master)
        if speed != termios.B0:
            self._is_set_up |= speed != _NEW_PTY_SPEED or bool(control_flags & termios.CLOCAL)
            if self._is_set_up:
                obeys = bool(control_flags & termios.CRTSCTS or input_flags & termios.IXON)
                self._modem.set_port_baud(_BAUDS.get(speed), flow_control=obeys)
            if not self._speed_was_set:
                self._set_speed(True)
        self._was_active = True
        self._allow_parity()

    def _allow_parity(self) -> None:
        """Let the next client set 7E1, by leaving it something else to change.

        A pty drops parity, and tcsetattr fails if it could change nothing. Serial programs set
        CLOCAL, a pty ignores it, and it can be cleared without a race over the other settings.
        Clearing it in the midst of a client's tcsetattr would cause that same failure.
        """
        with suppress(AttributeError, OSError):  # only Linux has the request
            fcntl.ioctl(self._master, termios.TIOCSSOFTCAR, bytes(4))

    def _noticed(self, events: list[int]) -> None:
        for event in events:
            if event & OPEN:
                if self._clients == 0:  # the last session may have ended, with its bytes unread
                    self._reopened, self._written_since_reopen = True, False
                    if self._session:
                        self._session.cancel()
                self._clients += 1
            elif event & CLOSE:
                self._clients = max(0, self._clients - 1)
                if not self._was_active:  # else `run` does it, unless the pty is opened at once
                    self._allow_parity()
                self._was_active = False
            elif event & WRITE:
                self._written_since_reopen = True
        if events != [WRITE]:
            self.check()

    async def _serve_session(self, relay: Relay) -> None:
        self._watcher.poll()  # the open that began this session must not look like the next one's
        self._reopened = False
        self._uart.reset()
        try:
            async with trio.open_nursery() as nursery:
                self._session = nursery.cancel_scope
                self._set_speed(self._speed_is_set())
                self._session_began.set()
                self._session_began = trio.Event()
                nursery.start_soon(relay.keep_flushing)
                await self._follow_client(relay)
                self._session.cancel()
        finally:
            self._session = None
        await checkpoint_if_cancelled()
        for_next_session = self._read_after_close()
        if relay.wrote:
            self._forget_unread()
        relay.discard_output()
        await _send_leftovers(relay, self._typed)
        self._typed += for_next_session

    def _read_after_close(self) -> bytes:
        """Read what the last client left, unless the next one's bytes are mixed with it.

        If the next one writes during the reading, return all that was read, for its session.
        """
        self._watcher.poll()
        if not self._flags() & select.POLLHUP and self._next_client_may_have_written():
            return b""
        start, self._written_since_reopen = len(self._typed), False
        self._read_leftovers()
        self._watcher.poll()
        mixed = bytes(self._typed[start:]) if self._written_since_reopen else b""
        del self._typed[len(self._typed) - len(mixed) :]
        return mixed

    def _next_client_may_have_written(self) -> bool:
        """Until inotify reports an open, that client is still in open() and cannot write."""
        self._watcher.poll()
        return self._written_since_reopen if self._reopened else not self._watcher.works

    async def _follow_client(self, relay: Relay) -> None:
        """Pass on the client's bytes until it closes. B0 drops DTR after what came before it."""
        while True:
            with trio.CancelScope() as self._while_speed_holds:
                await self._read_client(relay)
                return
            await checkpoint_if_cancelled()
            self._read_leftovers()
            await _send_leftovers(relay, self._typed)
            self._set_speed(False)

    async def _read_client(self, relay: Relay) -> None:
        # After each await the pty may be gone, and its descriptor's number in other use.
        while True:
            await relay.feed(self._typed)
            await checkpoint_if_cancelled()
            await trio.lowlevel.wait_readable(self._master)
            await checkpoint_if_cancelled()
            self._watcher.poll()  # these bytes may be the next client's
            await checkpoint_if_cancelled()
            try:
                self._typed += os.read(self._master, BUFFER_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return
            self._follow_settings()

    def _read_leftovers(self) -> None:
        typed = self._typed
        with suppress(OSError):
            while len(typed) < LEFTOVER_BYTES and (data := os.read(self._master, BUFFER_BYTES)):
                typed += data

    def _forget_unread(self) -> None:
        """A pty keeps what one client did not read for the next, which a serial port does not."""
        with suppress(OSError, termios.error):
            slave = os.open(self._device, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
            try:
                termios.tcflush(slave, termios.TCIFLUSH)
            finally:
                os.close(slave)


def _close(fd: int) -> None:
    trio.lowlevel.notify_closing(fd)
    os.close(fd)


async def _send_leftovers(relay: Relay, typed: bytearray) -> None:
    """Feed the modem for as long as it keeps taking bytes, and throw away the rest."""
    before = None
    while typed and len(typed) != before:
        before = len(typed)
        with trio.move_on_after(CLOSING_WAIT_S):
            await relay.feed(typed)
    typed.clear()
