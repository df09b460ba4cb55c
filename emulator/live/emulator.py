"""Runs an exchange in a thread of its own, with a pty for each modem and a control socket."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Self

import trio

from teled.emulator.exchange import Exchange
from teled.emulator.live.addresses import Address, Endpoint, by_number, shared_ports, url_of
from teled.emulator.live.calls import OutgoingCalls, call_in
from teled.emulator.live.clients import PROTOCOLS, serve_client
from teled.emulator.live.connector import Connector
from teled.emulator.live.control import Control
from teled.emulator.live.device import DeviceSettings, open_device, serve_device
from teled.emulator.live.ioctls.intercept import CannotIntercept, intercept
from teled.emulator.live.ioctls.uart import HANDLERS
from teled.emulator.live.memory import keep_memory
from teled.emulator.live.modem import LiveModem
from teled.emulator.live.opens import OpenWatcher
from teled.emulator.live.polling import Poller
from teled.emulator.live.pty import PtySetup
from teled.emulator.live.realtime import RealTime
from teled.emulator.modem.dial_string import check_number

SOCKET_PATH_BYTES = 103  # the longest socket path that every Unix accepts

_Handler = Callable[[trio.SocketStream], Awaitable[None]]


class EmulatorError(Exception):
    """The emulator could not start. The message says why."""


class BadSetting(EmulatorError, ValueError):
    """It could not start because of an alias or a stored file, which another try will not mend."""


class Emulator:
    """A context manager. While it runs, the exchange is touched only through `modems`.

    `folder` gets the links and control.sock; without it a temporary one is used. Each keyword is
    the option of `teled emulate` that has its name, and the mappings are by telephone number.
    """

    def __init__(
        self,
        exchange: Exchange,
        folder: Path | str | None = None,
        *,
        rfc2217: Mapping[str, Address] | None = None,
        tcp: Mapping[str, Address] | None = None,
        ip232: Mapping[str, Address] | None = None,
        device: Mapping[str, Path | str] | None = None,
        listen: Mapping[str, Address] | None = None,
        book: Mapping[str, Address] | None = None,
        alias: Mapping[str, str] | None = None,
        dial_hosts: bool = False,
        busy_text: str | None = None,
        control_lines: bool = False,
        mode: int | None = None,
        state_dir: Path | str | None = None,
    ) -> None:
        self.modems: dict[str, LiveModem] = {}
        self._exchange = exchange
        self._folder = None if folder is None else Path(folder).absolute()
        self._state_dir = None if state_dir is None else Path(state_dir).absolute()
        self._served = {
            option: by_number(given, telnet_allowed=False)
            for option, given in {"rfc2217": rfc2217, "tcp": tcp, "ip232": ip232}.items()
        }
        self._devices = {
            check_number(number): DeviceSettings.parse(str(text))
            for number, text in (device or {}).items()
        }
        self._shared_ports = shared_ports(listen)
        self._book = by_number(book, telnet_allowed=True)
        self._aliases = dict(alias or {})
        self._dial_hosts, self._busy_text = dial_hosts, busy_text
        self._control_lines, self._mode = control_lines, mode
        self._check_options()
        self._stop: Future[Callable[[], None]] = Future()
        self._finished: Future[None] = Future()

    def __enter__(self) -> Self:
        if self._control_lines:
            try:
                intercept(HANDLERS.keys())
            except (CannotIntercept, OSError) as error:
                raise EmulatorError(
                    f"no control lines for programs: {error}; use RFC 2217"
                ) from None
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
                except ValueError as error:
                    failure = BadSetting(str(error))
                except OSError as error:
                    place = error.filename2 or error.filename or "the emulator's ports"
                    failure = EmulatorError(f"cannot make {place}: {error.strerror or error}")
                else:
                    token = trio.lowlevel.current_trio_token()
                    self._stop.set_result(partial(token.run_sync_soon, nursery.cancel_scope.cancel))
                    return
                nursery.cancel_scope.cancel()
        raise failure

    def _check_options(self) -> None:
        exchange = self._exchange
        ringing = (numbers for _, numbers in self._shared_ports)
        for number in chain(*self._served.values(), self._devices, *ringing):
            if number not in exchange.modems:
                known = ", ".join(exchange.modems)
                raise ValueError(f"there is no modem {number}: choose from {known}")
        for number in self._book:
            exchange.check_vacant(number)
        if self._mode is not None and self._mode & ~0o666:
            raise ValueError(f"mode must be octal, as in 660 or 0o666, not {self._mode:o}")

    async def _start(self, cleanup: ExitStack, nursery: trio.Nursery) -> None:
        exchange = self._exchange
        exchange.epoch = time.time() + time.localtime().tm_gmtoff - exchange.now
        realtime = RealTime(exchange)
        folder = self._folder or self._make_folder(cleanup)
        self.control = folder / "control.sock"
        control = _claim_folder(cleanup, self.control)
        self._add_numbers(OutgoingCalls(realtime, nursery))
        watcher, poller = cleanup.enter_context(closing(OpenWatcher())), Poller()
        setup = PtySetup(watcher, poller, self._mode, self._control_lines)
        listen = partial(_listen, cleanup, nursery)
        for number, modem in exchange.modems.items():
            link = folder / number
            if link.is_symlink() and str(link.readlink()).startswith(("/dev/pts/", "/dev/ttys")):
                link.unlink()  # a killed emulator left it
            if self._state_dir:
                keep_memory(modem, self._state_dir)
            connector = Connector(realtime, modem)
            live = self.modems[number] = LiveModem(connector, link, setup, nursery)
            cleanup.callback(live.unplug)
            live.plug()
            for option, (scheme, protocol) in PROTOCOLS.items():
                if address := self._served[option].get(number):
                    url = await listen(scheme, address, partial(serve_client, connector, protocol))
                    setattr(live, option, url)
            if settings := self._devices.get(number):
                live.device = settings.path
                try:
                    port = cleanup.enter_context(open_device(settings, modem.baud))
                except OSError as error:
                    raise EmulatorError(f"cannot open {settings.path}: {error.strerror}") from None
                nursery.start_soon(serve_device, connector, poller, settings, port)
        for address, numbers in self._shared_ports:
            modems = [exchange.modems[number] for number in numbers]
            handler = partial(call_in, realtime, modems, address.telnet, self._busy_text)
            url = await listen("telnet" if address.telnet else "socket", address, handler)
            for number in numbers:
                self.modems[number].listening = url
        nursery.start_soon(trio.serve_listeners, Control(self.modems).serve, [control])
        for task in (realtime.run, watcher.run, poller.run):
            nursery.start_soon(task)

    def _make_folder(self, cleanup: ExitStack) -> Path:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="teled-")))
        if self._mode is not None:
            folder.chmod(0o711)  # so that other users can follow the links
        return folder

    def _add_numbers(self, calls: OutgoingCalls) -> None:
        exchange = self._exchange
        for number, address in self._book.items():
            exchange.add_outside(number, partial(calls.to_book_entry, number, address))
        for alias, number in self._aliases.items():
            exchange.alias(alias, number)
        if self._dial_hosts:
            exchange.dial_host = calls.to_host


async def _listen(
    cleanup: ExitStack, nursery: trio.Nursery, scheme: str, address: Endpoint, handler: _Handler
) -> str:
    """Serve each connection to `address`, and return its URL."""
    try:
        listeners = await trio.open_tcp_listeners(address.port, host=address.host)
    except OSError as error:
        raise EmulatorError(f"cannot listen on {address}: {error.strerror or error}") from None
    for listener in listeners:
        cleanup.enter_context(listener.socket)
    nursery.start_soon(trio.serve_listeners, handler, listeners)
    return url_of(scheme, listeners[0])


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
