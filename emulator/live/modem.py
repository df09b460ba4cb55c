"""A running modem: where to find it, and the faults that a test can cause."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import trio

from teled.emulator.live.connector import Connector
from teled.emulator.live.opens import OpenWatcher
from teled.emulator.live.pty import Pty

T = TypeVar("T")


class LiveModem:
    """Its methods may be called from any thread, and have taken effect when they return."""

    def __init__(
        self, connector: Connector, link: Path, watcher: OpenWatcher, nursery: trio.Nursery
    ) -> None:
        self.number = connector.modem.number
        self.path = str(link)
        self.rfc2217: str | None = None  # the URL, if it is served so
        self.listening: str | None = None  # the socket:// URL that makes it ring, if any
        self._connector = connector
        self._modem = connector.modem
        self._watcher = watcher
        self._nursery = nursery
        self._thread = threading.current_thread()
        self._token = trio.lowlevel.current_trio_token()
        self._pty: Pty | None = None

    def set_faults(self, /, **changes: Any) -> None:
        """Change the named faults, on this line and on the whole of any call that it is in."""
        self._do(lambda: self._modem.set_faults(**changes))

    def drop_carrier(self) -> None:
        """Break the call, if there is one."""
        self._do(self._modem.drop_carrier)

    def interrupt_carrier(self, seconds: float) -> None:
        """Make a gap in the carrier. The call survives one that is shorter than both S10s."""
        self._do(lambda: self._modem.interrupt_carrier(seconds))

    def unplug(self) -> None:
        """Remove the pty and its link, drop any RFC 2217 client, and cut the modem's power."""
        self._do(self._remove_pty)
        self._do(self._modem.unplug)

    def plug(self) -> None:
        """Bring the modem back, on a new pty under the same link."""
        self._do(self._make_pty)
        self._do(self._modem.plug)

    def state(self) -> dict[str, Any]:
        """What `modem.state` gives on the control socket."""
        return self._do(self._describe)

    def check_pty(self) -> None:
        if self._pty:
            self._pty.check()

    def _describe(self) -> dict[str, Any]:
        modem = self._modem
        state = "ringing" if modem.ringing else modem.state.value
        return {
            "number": self.number,
            "state": state if modem.plugged else "unplugged",
            "peer": modem.peer,
            "baud": modem.line_baud,
            "dtr": modem.dtr,
            "dcd": modem.dcd,
            "ri": modem.ri,
            "faults": asdict(modem.faults),
            "path": self.path,
            "rfc2217": self.rfc2217,
            "listening": self.listening,
        }

    def _make_pty(self) -> None:
        if self._pty is None:
            self._pty = Pty(self._connector, Path(self.path), self._watcher)
            self._nursery.start_soon(self._pty.run)

    def _remove_pty(self) -> None:
        if self._pty is not None:
            pty, self._pty = self._pty, None
            self._connector.evict()
            pty.close()

    def _do(self, action: Callable[[], T]) -> T:
        # Not trio.from_thread, which refuses a caller that runs a trio loop of its own.
        outcome: Future[T] = Future()

        def act() -> None:
            try:
                with self._connector.realtime:
                    result = action()
            except Exception as error:
                outcome.set_exception(error)
            else:
                outcome.set_result(result)

        if threading.current_thread() is self._thread:
            act()
        else:
            try:
                self._token.run_sync_soon(act)
            except trio.RunFinishedError:
                raise RuntimeError(f"the emulator of modem {self.number} has stopped") from None
        return outcome.result()
