"""Turns a terminal's bytes into keys, named as `teled.daemon.screen` names them.

The codes are those of xterm, the VT100 and the Linux console, of SyncTERM (its CTerm manual,
"Sequences sent by SyncTERM"), and of DOS terminal programs (Paul Wheaton's BANSI.TXT), which in
their "doorway mode" send NUL and the PC's scan code.
"""

import codecs
import re
from typing import NamedTuple, TypeAlias

from teled.games.text import is_printable

NUL, LF, CR, ESC = b"\0\n\r\x1b"
MAX_SEQUENCE_BYTES = 16
# Each of these pauses is longer by the time that GAP_BYTES take on the line.
PADDING_S = 0.15  # a NUL this soon after CR belongs to it
FIRST_BYTE_S = 0.5  # after ESC or NUL, either of which may also come alone
SEQUENCE_S = 5.0  # within a sequence that has surely begun
GAP_BYTES = 3


class CursorReport(NamedTuple):
    """A terminal's answer to `ESC [ 6 n`. Both count from 1."""

    row: int
    column: int


Key: TypeAlias = str | CursorReport  # a string is a character, or a key's name

_CONTROLS = {0x08: "backspace", 0x7F: "backspace", 0x09: "tab"}
_CONTROLS = {code: f"ctrl {chr(code + 0x60)}" for code in range(1, 27)} | _CONTROLS
_CODES = {  # what follows ESC
    "up": "[A OA",
    "down": "[B OB",
    "right": "[C OC",
    "left": "[D OD",
    "home": "[H OH [1~ [7~",
    "end": "[F OF [K OK [4~ [8~",
    "page up": "[V [5~",
    "page down": "[U [6~",
    "backspace": "[3~",
    "enter": "OM",
    "f1": "OP [11~ [[A",
    "f2": "OQ [12~ [[B",
    "f3": "OR Ow [13~ [[C",
    "f4": "OS Ox [14~ [[D",
    "f5": "[15~ [[E",
    "f6": "[17~",
    "f7": "[18~",
    "f8": "[19~",
    "f9": "[20~",
    "f10": "[21~",
}
_SEQUENCES = {code.encode(): key for key, codes in _CODES.items() for code in codes.split()}
_SCAN_CODES = {58 + number: f"f{number}" for number in range(1, 11)} | {
    71: "home",
    72: "up",
    73: "page up",
    75: "left",
    77: "right",
    79: "end",
    80: "down",
    81: "page down",
    83: "backspace",
}
_UNFINISHED = re.compile(rb"O|\[\[|\[[ -?]*")
_REPORT = re.compile(rb"\[(\d+);(\d+)R")


class KeyDecoder:
    """Takes one byte at a time. `byte_time` is the line's, in seconds."""

    def __init__(self, byte_time: float, charset: str) -> None:
        self.doorway = False  # NUL begins a key; otherwise it is padding
        self._line_s = GAP_BYTES * byte_time
        self._previous, self._previous_at = NUL, 0.0
        self._sequence: bytes | None = None  # what has followed an ESC
        self._scan_code_due = False
        self.set_charset(charset)

    def set_charset(self, charset: str) -> None:
        self._text = codecs.getincrementaldecoder(charset)(errors="ignore")

    def reset(self) -> None:
        """Forget a key that is not yet whole."""
        self._sequence = None
        self._text.reset()

    @property
    def deadline(self) -> float | None:
        """When to call `expire`."""
        if self._sequence is None:
            return None
        return self._previous_at + self._line_s + (SEQUENCE_S if self._sequence else FIRST_BYTE_S)

    def expire(self, now: float) -> list[Key]:
        """An ESC that nothing follows is the Esc key."""
        if (due := self.deadline) is None or now < due:
            return []
        sequence, self._sequence = self._sequence, None
        return [] if sequence else ["esc"]

    def feed(self, byte: int, now: float) -> list[Key]:
        keys = self.expire(now)
        pause = now - self._previous_at - self._line_s
        if bytes([byte]) == b"[" and self._previous == ESC and pause < SEQUENCE_S:
            self._sequence = b""  # too late to hold Esc back, but the rest is still no text
        if self._sequence == b"" and byte not in b"[O":
            keys.append("esc")
            self._sequence = None
        if self._sequence is not None and 0x20 <= byte < 0x7F:
            keys += self._continue(self._sequence + bytes([byte]))
        else:
            self._sequence = None
            keys += self._single(byte, pause)
        if (self._previous, byte) != (CR, NUL):  # some clients send CR NUL LF
            self._previous = byte
        self._previous_at = now
        return keys

    def _continue(self, sequence: bytes) -> list[Key]:
        if _UNFINISHED.fullmatch(sequence) and len(sequence) < MAX_SEQUENCE_BYTES:
            self._sequence = sequence
            return []
        self._sequence = None
        if report := _REPORT.fullmatch(sequence):
            return [CursorReport(int(report[1]), int(report[2]))]
        return [_SEQUENCES[sequence]] if sequence in _SEQUENCES else []

    def _single(self, byte: int, pause: float) -> list[Key]:
        scan_code_due, self._scan_code_due = self._scan_code_due, False
        if scan_code_due and pause < FIRST_BYTE_S and byte in _SCAN_CODES:
            return [_SCAN_CODES[byte]]
        if byte == NUL:
            self._scan_code_due = self.doorway and not (self._previous == CR and pause < PADDING_S)
            return []
        if byte == ESC:
            self._sequence = b""
            return []
        if byte in (CR, LF):
            self._text.reset()
            return [] if (self._previous, byte) == (CR, LF) else ["enter"]
        if byte in _CONTROLS:
            return [_CONTROLS[byte]]
        return [each for each in self._text.decode(bytes([byte])) if is_printable(each)]
