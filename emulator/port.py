"""The connector that a computer plugs into, on a modem or at the end of a cable."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

BUFFER_BYTES = 4096
SIGNAL_CHANGES_KEPT = 16


class Signals(NamedTuple):
    dcd: bool = False
    ri: bool = False
    cts: bool = True
    breaks: int = 0  # how many BREAKs have arrived so far


class Port(ABC):
    """Every call acts at the present time of the exchange or cable that owns the port."""

    def __init__(self) -> None:
        self.plugged = True
        self.dtr = True
        self.signals = Signals()
        # Called when there may be output, a new signal or more room. It must not call the port.
        self.on_change: Callable[[], None] = lambda: None
        self._output = bytearray()
        self._changes: deque[tuple[int, Signals]] = deque(maxlen=SIGNAL_CHANGES_KEPT)

    @property
    def dcd(self) -> bool:
        return self.signals.dcd

    @property
    def ri(self) -> bool:
        return self.signals.ri

    @property
    def cts(self) -> bool:
        return self.signals.cts

    @property
    @abstractmethod
    def room(self) -> int:
        """How many bytes `write` would take now."""

    @abstractmethod
    def write(self, data: bytes) -> int:
        """Take bytes from the computer and, as `os.write` does, return how many fitted."""

    @abstractmethod
    def send_break(self) -> None:
        """Send a BREAK to the far end, after the data that has been written."""

    def read(self) -> bytes:
        """All that is waiting for the computer. Bytes left unread hold up the far end."""
        self._changes.clear()
        data = b""
        while self._output:
            data += self._output
            self._output.clear()
            self._drained()
        return data

    def read_in_order(self) -> list[bytes | Signals]:
        """Like `read`, with each change of the signals in its place among the bytes."""
        changes = list(self._changes)
        data = self.read()
        items: list[bytes | Signals] = []
        start = 0
        for place, signals in changes:
            items += data[start:place], signals
            start = place
        items += data[start:], self.signals
        return [item for item in items if item != b""]

    # The device's side

    def changed(self) -> None:
        self.on_change()

    def emit(self, data: bytes) -> None:
        self._output += data
        self.on_change()

    def output_room(self) -> int:
        return BUFFER_BYTES - len(self._output)

    def signal(self, signals: Signals) -> None:
        if signals != self.signals:
            self.signals = signals
            self._changes.append((len(self._output), signals))
            self.on_change()

    def signal_break(self) -> None:
        self.signal(self.signals._replace(breaks=self.signals.breaks + 1))

    @abstractmethod
    def _drained(self) -> None:
        """The computer has read the output, so what was held up can go on."""
