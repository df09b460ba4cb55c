"""Serves a modem on a pty. A pty has no DTR, so its last close, or speed B0, stands for a drop."""

import os
import select
import termios
import tty
from contextlib import suppress
from pathlib import Path

import trio
from trio.lowlevel import checkpoint_if_cancelled

from teled.emulator.live.connector import Connector
from teled.emulator.live.opens import CLOSE, OPEN, WRITE, OpenWatcher
from teled.emulator.live.realtime import Relay
from teled.emulator.network.channel import BUFFER_BYTES

LEFTOVER_BYTES = 128 * 1024  # more than any kernel keeps in a pty
CLOSING_WAIT_S = 30.0  # as Linux gives a serial port whose output has stalled
_OUTPUT_SPEED = 5  # in the list from tcgetattr


class Pty:
    """Exists from plug to unplug. A session lasts from the first open to the last close."""

    def __init__(self, connector: Connector, link: Path, watcher: OpenWatcher) -> None:
        self._connector = connector
        self._link = link
        self._watcher = watcher
        self._master, slave = os.openpty()
        try:
            tty.setraw(slave)
            self._device = Path(os.ttyname(slave))
        finally:
            os.close(slave)
        os.set_blocking(self._master, False)
        self._poller = select.poll()
        self._poller.register(self._master, select.POLLIN)
        self._life = trio.CancelScope()
        self._session: trio.CancelScope | None = None
        self._while_dtr_holds = trio.CancelScope()
        self._relay: Relay | None = None
        self._arrival = trio.Event()
        self._clients = 0
        self._reopened = self._written_since_reopen = False
        self._watch = watcher.add(self._device, self._noticed)
        try:
            link.symlink_to(self._device)
        except OSError:
            os.close(self._master)
            raise

    def close(self) -> None:
        """Remove the pty, as unplugging a USB modem removes its device."""
        self._life.cancel()
        if self._relay:
            self._relay.discard_output()
        self._watcher.remove(self._watch)
        self._link.unlink(missing_ok=True)
        trio.lowlevel.notify_closing(self._master)
        os.close(self._master)

    async def run(self) -> None:
        with self._life:
            while True:
                await self._arrival.wait()
                async with self._connector.lock:
                    await checkpoint_if_cancelled()
                    with self._connector.held(
                        self._master, self._connector.modem.read
                    ) as self._relay:
                        await self._serve_session(self._relay)
                await checkpoint_if_cancelled()
                self._arrival = trio.Event()
                self.check()

    def check(self) -> None:
        """Notice an open, a close or the speed B0. Only polling shows B0."""
        flags = self._flags()
        if self._session is None:
            if flags & select.POLLIN or not flags & select.POLLHUP:
                self._arrival.set()
        elif flags & select.POLLHUP:
            self._clients = 0
            self._session.cancel()
        elif self._speed_is_set() != self._connector.modem.dtr:
            self._while_dtr_holds.cancel()

    def _flags(self) -> int:
        return sum(flags for _, flags in self._poller.poll(0))

    def _speed_is_set(self) -> bool:
        return bool(termios.tcgetattr(self._master)[_OUTPUT_SPEED] != termios.B0)

    def _set_dtr(self, high: bool) -> None:
        with self._connector.realtime:
            self._connector.modem.set_dtr(high, at_once=True)

    def _noticed(self, events: list[int]) -> None:
        for event in events:
            if event & OPEN:
                if self._clients == 0 and self._session:
                    self._reopened, self._written_since_reopen = True, False
                    self._session.cancel()
                self._clients += 1
            elif event & CLOSE:
                self._clients = max(0, self._clients - 1)
            elif event & WRITE:
                self._written_since_reopen = True
        if events != [WRITE]:
            self.check()

    async def _serve_session(self, relay: Relay) -> None:
        self._watcher.poll()  # the open that began this session must not look like the next one's
        self._reopened = False
        typed = bytearray()
        try:
            async with trio.open_nursery() as nursery:
                self._session = nursery.cancel_scope
                nursery.start_soon(relay.keep_flushing)
                await self._follow_client(relay, typed)
                self._session.cancel()
        finally:
            self._session = None
        await checkpoint_if_cancelled()
        self._watcher.poll()
        # What the last client left is still sent, unless the next one's bytes are mixed with it.
        if self._flags() & select.POLLHUP or (self._reopened and not self._written_since_reopen):
            self._read_leftovers(typed)
        if relay.wrote:
            self._forget_unread()
        relay.discard_output()
        await _send_leftovers(relay, typed)

    async def _follow_client(self, relay: Relay, typed: bytearray) -> None:
        """Pass on the client's bytes and its changes of DTR, in their order, until it closes."""
        while True:
            await checkpoint_if_cancelled()
            self._set_dtr(self._speed_is_set())
            with trio.CancelScope() as self._while_dtr_holds:
                await self._read_client(relay, typed)
                return
            await checkpoint_if_cancelled()
            if self._connector.modem.dtr:
                self._read_leftovers(typed)
                await _send_leftovers(relay, typed)
                self._set_dtr(False)

    async def _read_client(self, relay: Relay, typed: bytearray) -> None:
        # After each await the pty may be gone, and its descriptor's number in other use.
        while True:
            await relay.feed(typed)
            await checkpoint_if_cancelled()
            await trio.lowlevel.wait_readable(self._master)
            await checkpoint_if_cancelled()
            self._watcher.poll()  # these bytes may be the next client's
            await checkpoint_if_cancelled()
            try:
                typed += os.read(self._master, BUFFER_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return
            if not self._connector.modem.dtr:
                self._set_dtr(self._speed_is_set())

    def _read_leftovers(self, typed: bytearray) -> None:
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


async def _send_leftovers(relay: Relay, typed: bytearray) -> None:
    """Feed the modem for as long as it keeps taking bytes, and throw away the rest."""
    before = None
    while typed and len(typed) != before:
        before = len(typed)
        with trio.move_on_after(CLOSING_WAIT_S):
            await relay.feed(typed)
    typed.clear()
