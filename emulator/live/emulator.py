"""Runs an exchange in a thread of its own, with a pty for each modem and a control socket."""

import os
import re
import socket
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Self

import trio

from teled.emulator.exchange import Exchange
from teled.emulator.live import network
from teled.emulator.live.connector import Connector
from teled.emulator.live.control import Control
from teled.emulator.live.modem import LiveModem
from teled.emulator.live.opens import OpenWatcher
from teled.emulator.live.realtime import RealTime
from teled.emulator.modem.dial_string import check_number

PTY_POLL_S = 0.02  # a shorter drop to B0 can be missed
SOCKET_PATH_BYTES = 103  # the longest socket path that every Unix accepts
LOOPBACK = "127.0.0.1"

Address = int | tuple[str, int]  # a port on loopback, or a host and a port; port 0 is any free one
_Handler = Callable[[trio.SocketStream], Awaitable[None]]


class EmulatorError(Exception):
    """The emulator could not start. The message says why."""


class Emulator:
    """A context manager. While it runs, the exchange is touched only through `modems`.

    `folder` gets the links and control.sock; without it a temporary one is used. `rfc2217`,
    `listen` and `book` map telephone numbers to addresses.
    """

    def __init__(
        self,
        exchange: Exchange,
        folder: Path | str | None = None,
        *,
        rfc2217: Mapping[str, Address] | None = None,
        listen: Mapping[str, Address] | None = None,
        book: Mapping[str, Address] | None = None,
    ) -> None:
        self.modems: dict[str, LiveModem] = {}
        self._exchange = exchange
        self._folder = None if folder is None else Path(folder).absolute()
        self._rfc2217, self._listen, self._book = map(_addresses, (rfc2217, listen, book))
        for number in (*self._rfc2217, *self._listen):
            if number not in exchange.modems:
                known = ", ".join(exchange.modems)
                raise ValueError(f"there is no modem {number}: choose from {known}")
        for number in self._book:
            exchange.check_vacant(number)
        self._stop: Future[Callable[[], None]] = Future()
        self._finished: Future[None] = Future()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, name="teled emulator", daemon=True).start()
        self._stop.result()
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(trio.RunFinishedError):
            self._stop.result()()
        self._finished.result()

    def on_stop(self, action: Callable[[], None]) -> None:
        """Call `action` when the emulator's thread ends, as it does after an error."""
        self._finished.add_done_callback(lambda _: action())

    def _run(self) -> None:
        try:
            trio.run(self._serve)
        except BaseException as error:
            (self._finished if self._stop.done() else self._stop).set_exception(error)
        else:
            self._finished.set_result(None)

    async def _serve(self) -> None:
        with ExitStack() as cleanup:
            async with trio.open_nursery() as nursery:
                try:
                    await self._start(cleanup, nursery)
                except EmulatorError as error:
                    failure = error
                except OSError as error:
                    place = error.filename2 or error.filename or "the emulator's ports"
                    failure = EmulatorError(f"cannot make {place}: {error.strerror or error}")
                else:
                    token = trio.lowlevel.current_trio_token()
                    self._stop.set_result(partial(token.run_sync_soon, nursery.cancel_scope.cancel))
                    return
                nursery.cancel_scope.cancel()
        raise failure

    async def _start(self, cleanup: ExitStack, nursery: trio.Nursery) -> None:
        exchange = self._exchange
        exchange.epoch = time.time() + time.localtime().tm_gmtoff - exchange.now
        realtime = RealTime(exchange)
        given = self._folder or cleanup.enter_context(tempfile.TemporaryDirectory(prefix="teled-"))
        folder = Path(given)
        self.control = folder / "control.sock"
        control = _claim_folder(cleanup, self.control)
        watcher = cleanup.enter_context(closing(OpenWatcher()))
        for number, modem in exchange.modems.items():
            link = folder / number
            if link.is_symlink() and str(link.readlink()).startswith(("/dev/pts/", "/dev/ttys")):
                link.unlink()  # a killed emulator left it
            connector = Connector(realtime, modem)
            live = self.modems[number] = LiveModem(connector, link, watcher, nursery)
            cleanup.callback(live.unplug)
            live.plug()
            if number in self._rfc2217:
                handler: _Handler = partial(network.serve_rfc2217, connector)
                listener = await _listen(cleanup, nursery, self._rfc2217[number], handler)
                live.rfc2217 = network.url_of("rfc2217", listener)
            if number in self._listen:
                handler = partial(network.call_in, realtime, number)
                listener = await _listen(cleanup, nursery, self._listen[number], handler)
                live.listening = network.url_of("socket", listener)
        for number, address in self._book.items():
            exchange.add_outside(number, network.book_entry(realtime, nursery, number, address))
        nursery.start_soon(trio.serve_listeners, Control(self.modems).serve, [control])
        for task in (realtime.run, watcher.run, self._poll_ptys):
            nursery.start_soon(task)

    async def _poll_ptys(self) -> None:
        while True:
            await trio.sleep(PTY_POLL_S)
            for modem in self.modems.values():
                modem.check_pty()


def _addresses(given: Mapping[str, Address] | None) -> dict[str, tuple[str, int]]:
    addresses = {}
    for number, address in (given or {}).items():
        host, port = (LOOPBACK, address) if isinstance(address, int) else address
        if not (re.fullmatch(r"[\w.:%-]+", host, re.ASCII) and 0 <= port < 65536):
            raise ValueError(f"{host!r}, port {port}, is not a network address")
        addresses[check_number(number)] = host, port
    return addresses


async def _listen(
    cleanup: ExitStack, nursery: trio.Nursery, address: tuple[str, int], handler: _Handler
) -> trio.SocketListener:
    host, port = address
    try:
        listeners = await trio.open_tcp_listeners(port, host=host)
    except OSError as error:
        raise EmulatorError(f"cannot listen on {host}:{port}: {error.strerror or error}") from None
    for listener in listeners:
        cleanup.enter_context(listener.socket)
    nursery.start_soon(trio.serve_listeners, handler, listeners)
    return listeners[0]


def _claim_folder(cleanup: ExitStack, path: Path) -> trio.SocketListener:
    """Listen at `path`, unless another emulator does: that one owns the folder's links."""
    path.parent.mkdir(parents=True, exist_ok=True)
    address = str(path)
    if len(bytes(path)) > SOCKET_PATH_BYTES:
        folder_fd = os.open(path.parent, os.O_RDONLY)
        cleanup.callback(os.close, folder_fd)
        address = f"/proc/self/fd/{folder_fd}/{path.name}"
    listening = cleanup.enter_context(socket.socket(socket.AF_UNIX))
    try:
        if path.is_socket():
            with socket.socket(socket.AF_UNIX) as probe, suppress(ConnectionRefusedError):
                probe.connect(address)
                raise EmulatorError(f"another emulator is using {path.parent}")
            path.unlink()
        listening.bind(address)
    except OSError as error:
        raise EmulatorError(f"cannot make {path}: {error.strerror or error}") from None
    cleanup.callback(path.unlink, missing_ok=True)
    path.chmod(0o600)
    listening.listen()
    return trio.SocketListener(trio.socket.from_stdlib_socket(listening))
