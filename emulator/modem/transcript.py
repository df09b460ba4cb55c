"""A bounded record of a modem's commands, replies and line changes, and its last call's data."""

import re
from collections import deque
from typing import Literal, NamedTuple

from teled.emulator.network.switch import Switch

ENTRIES_KEPT = 1000
DATA_KEPT_BYTES = 64 * 1024  # each way
Kind = Literal["command", "reply", "line"]
_MARKS = {"command": ">", "reply": "<", "line": "*"}


class Entry(NamedTuple):
    time: float
    kind: Kind
    text: str  # printable ASCII

    def __str__(self) -> str:
        return f"{self.time:8.3f} {_MARKS[self.kind]} {self.text}"


class Transcript:
    def __init__(self, switch: Switch, number: str) -> None:
        self.entries: deque[Entry] = deque(maxlen=ENTRIES_KEPT)
        self.sent, self.received = bytearray(), bytearray()
        self._switch, self._number = switch, number

    def add(self, kind: Kind, text: str) -> None:
        """Commands and replies go to the exchange's log too."""
        for line in re.findall("[ -~]+", text):
            self.entries.append(Entry(self._switch.now, kind, line))
            if kind != "line":
                self._switch.note(f"{self._number} {_MARKS[kind]} {line}")

    @staticmethod
    def keep(kept: bytearray, data: bytes) -> None:
        """Add to `sent` or `received`."""
        kept += data
        del kept[:-DATA_KEPT_BYTES]

    def begin_call(self) -> None:
        self.sent.clear()
        self.received.clear()

    def signal(self, name: str, on: bool) -> None:
        self.entries.append(Entry(self._switch.now, "line", f"{name} {'on' if on else 'off'}"))
