"""A running modem: where to find it, and the faults that a test can cause."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import trio

from teled.emulator.live.connector import Connector
from teled.emulator.live.pty import Pty, PtySetup
from teled.emulator.modem.control import State
from teled.emulator.modem.transcript import Entry
from teled.emulator.network.person import Person, PersonState

T = TypeVar("T")
PLACES = ("path", "device", "rfc2217", "tcp", "ip232", "listening")  # attributes of a LiveModem
STATES = (*State, "ringing", "unplugged")
SIGNALS = ("dtr", "rts", "dcd", "cts", "ri")


class LivePerson:
    """A person who is ringing a modem, or who was."""

    def __init__(self, person: Person, modem: "LiveModem") -> None:
        self._person, self._modem = person, modem

    @property
    def state(self) -> str:
        return self._person.state.value

    @property
    def rings(self) -> int:
        return self._person.rings

    def hang_up(self) -> None:
        self._modem._do(self._person.hang_up)

    def wait_for(self, state: str, timeout: float = 30) -> None:
        """Return once the person has been in `state`. Raises TimeoutError."""
        _check_among(state, list(PersonState), "a caller has no state")
        if not self._modem._wait(lambda: state in self._person.states, timeout):
            raise TimeoutError(f"after {timeout} s the caller is {self.state}, not {state}")


class LiveModem:
    """Its methods may be called from any thread, and have taken effect when they return."""

    def __init__(
        self, connector: Connector, link: Path, setup: PtySetup, nursery: trio.Nursery
    ) -> None:
        self.number = connector.modem.number
        self.path = str(link)
        # Each is None unless the option of its name is given for this modem.
        self.rfc2217: str | None = None
        self.tcp: str | None = None
        self.ip232: str | None = None
        self.device: str | None = None
        self.listening: str | None = None  # the URL that makes it ring
        self._connector = connector
        self._modem = connector.modem
        self._setup = setup
        self._nursery = nursery
        self._thread = threading.current_thread()
        self._token = trio.lowlevel.current_trio_token()
        self._pty: Pty | None = None
        self._person: LivePerson | None = None

    def ring(self, caller: str = "O", name: str = "", rings: int | None = None) -> LivePerson:
        """Have a person call. `caller` is a number, P for withheld or O for out of area."""

        def start() -> LivePerson:
            person = self._connector.realtime.exchange.ring(self.number, caller, name, rings)
            self._person = LivePerson(person, self)
            return self._person

        return self._do(start)

    def transcript(self) -> list[Entry]:
        """The latest commands, replies and changes of the lines, the oldest first."""
        return self._do(lambda: list(self._modem.transcript))

    def sent(self) -> bytes:
        """The end of what the computer has sent in the latest call."""
        return self._do(lambda: bytes(self._modem.sent))

    def received(self) -> bytes:
        """The end of what has come from the far end in the latest call."""
        return self._do(lambda: bytes(self._modem.received))

    def wait_for(self, state: str | None = None, timeout: float = 30, **signals: bool) -> None:
        """Return once the modem has this state and these signals, as in `wait_for(dcd=True)`.

        Raises TimeoutError.
        """
        for name in signals:
            _check_among(name, SIGNALS, "a modem has no signal")
        wanted: dict[str, object] = dict(signals)
        if state is not None:
            wanted["state"] = _check_among(state, STATES, "a modem has no state")
        if not self._wait(lambda: wanted.items() <= self._status().items(), timeout):
            found = {name: value for name, value in self.state().items() if name in wanted}
            raise TimeoutError(f"after {timeout} s modem {self.number} has {found}, not {wanted}")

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
        """Remove the pty and its link, drop any other client, and cut the modem's power."""
        self._do(self._remove_pty)
        self._do(self._modem.unplug)

    def plug(self) -> None:
        """Bring the modem back, on a new pty under the same link."""
        self._do(self._make_pty)
        self._do(self._modem.plug)

    def state(self) -> dict[str, Any]:
        """What `modem.state` gives on the control socket."""
        return self._do(self._describe)

    def _status(self) -> dict[str, object]:
        modem = self._modem
        state = "ringing" if modem.ringing else modem.state.value
        signals = {name: getattr(modem, name) for name in SIGNALS}
        return {"state": state if modem.plugged else "unplugged", **signals}

    def _describe(self) -> dict[str, Any]:
        modem, person = self._modem, self._person
        return {
            "number": self.number,
            **self._status(),
            "peer": modem.peer,
            "baud": modem.line_baud,
            "faults": asdict(modem.faults),
            "model": modem.model.name,
            "person": person and {"state": person.state, "rings": person.rings},
            **{place: getattr(self, place) for place in PLACES},
        }

    def _make_pty(self) -> None:
        if self._pty is None:
            self._pty = Pty(self._connector, Path(self.path), self._setup)
            self._nursery.start_soon(self._pty.run)

    def _remove_pty(self) -> None:
        if self._pty is not None:
            pty, self._pty = self._pty, None
            self._connector.evict()
            pty.close()

    def _wait(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Block until `condition` has held, which is tried in the emulator's thread."""
        held, observers = threading.Event(), self._connector.realtime.observers

        def observe() -> None:
            if condition():
                held.set()

        self._do(lambda: observers.add(observe))
        try:
            return held.wait(timeout)
        finally:
            self._do(lambda: observers.remove(observe))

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


def _check_among(name: str, known: Sequence[str], complaint: str) -> str:
    if name not in known:
        raise ValueError(f"{complaint} {name!r}: choose from {', '.join(known)}")
    return name
