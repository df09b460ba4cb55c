"""Finds out what a terminal can do, by asking it where its cursor is.

The first question shows whether it speaks ANSI at all. If it answers, three more show its character
set and its size.
"""

from enum import Enum, auto

from msgspec import Struct

from teled.daemon.seats.guest.terminal.charsets import ASCII, CP437, UTF8
from teled.daemon.seats.guest.terminal.keys import CursorReport

QUESTION = b"\x1b[6n"

# These five bytes take two cells in UTF-8, five in CP437, and three in Latin-1 or seven bits.
_SAMPLE = "é─".encode()
_CHARSETS = {3: UTF8, 6: CP437}  # by the cursor's column after the sample
# This takes up room in UTF-8 and in CP437. A terminal that obeys it as "ESC [ m" has neither, or
# looks at bytes before it has whole characters. minicom does that, and so garbles each UTF-8
# character that reaches it in two pieces.
_EIGHT_BIT_CONTROL = b"\x9bm"
_TO_THE_CORNER = b"\x1b[K\x1b[s\x1b[255B\x1b[255C"
_BACK_AND_ERASE = b"\x1b[u\r\x1b[K"
_NARROWEST = 20  # a terminal that reports fewer columns did not go to its corner


class _Topic(Enum):
    """What a later question is about."""

    CONTROL = auto()
    SAMPLE = auto()
    SIZE = auto()


class Probe(Struct):
    """What the answers have shown so far."""

    speaks_ansi: bool = False
    size: tuple[int, int] | None = None
    charset: str | None = None  # until the terminal has shown it
    unanswered: tuple[_Topic, ...] | None = None  # once the later questions are asked
    shows_eight_bits: bool = False

    def ask_more(self, *, seven_bits: bool) -> bytes:
        """The later questions, if they are due. The cursor must be on an empty line."""
        if not self.speaks_ansi or self.unanswered is not None:
            return b""
        tests = {
            _Topic.CONTROL: b"" if seven_bits else _EIGHT_BIT_CONTROL,
            _Topic.SAMPLE: b"" if seven_bits else _SAMPLE,
            _Topic.SIZE: _TO_THE_CORNER,
        }
        self.unanswered = tuple(tests)
        return b"".join(b"\r" + test + QUESTION for test in tests.values()) + _BACK_AND_ERASE

    def hear(self, report: CursorReport) -> None:
        if not self.speaks_ansi:
            self.speaks_ansi = True
        elif self.unanswered:
            self._learn(self.unanswered[0], report)
            self.unanswered = self.unanswered[1:]

    def _learn(self, topic: _Topic, report: CursorReport) -> None:
        if topic is _Topic.CONTROL:
            self.shows_eight_bits = report.column > 1
        elif topic is _Topic.SAMPLE:
            self.charset = _CHARSETS.get(report.column, ASCII) if self.shows_eight_bits else ASCII
        elif report.column >= _NARROWEST:
            self.size = report.column, report.row
