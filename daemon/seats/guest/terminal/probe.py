"""Finds out what a terminal can do, by asking it where its cursor is.

The first question shows whether it speaks ANSI at all. If it answers, three more show its character
set and its size.

A client that sends whole lines, as telnet does until told otherwise, holds the first answer back
and sends it in front of the next line. If that line ends in CR LF the client is telnet, and if it
ends in LF it is a program such as netcat.
"""

from enum import Enum, auto

from teled.daemon.seats.guest.terminal.charsets import ASCII, CP437, UTF8
from teled.daemon.seats.guest.terminal.keys import CursorReport
from teled.daemon.screen.layout import SMALLEST

QUESTION = b"\x1b[6n"
ANSWER_S = 1.0  # with ANSWER_BYTES, how long the first answer is waited for
ANSWER_BYTES = 16
HELD_LINE_S = 0.2  # with HELD_LINE_BYTES, how soon after a held answer its line has ended
HELD_LINE_BYTES = 40
SAME_READ_S = 1e-6  # an answer in good time was held only if its line came with it

# These five bytes take two cells in UTF-8, five in CP437, and three in Latin-1 or seven bits.
_SAMPLE = "é─".encode()
_CHARSETS = {3: UTF8, 6: CP437}  # by the cursor's column after the sample
# This takes up room in UTF-8 and in CP437. A terminal that obeys it as "ESC [ m" has neither, or
# looks at bytes before it has whole characters. minicom does that, and so garbles each UTF-8
# character that reaches it in two pieces.
_EIGHT_BIT_CONTROL = b"\x9bm"
_TO_THE_CORNER = b"\x1b[s\x1b[255B\x1b[255C"
_BACK_AND_ERASE = b"\x1b[u\r\x1b[K"
_NARROWEST = 20  # a terminal that reports fewer columns did not go to its corner


class _Topic(Enum):
    """What a later question is about."""

    CONTROL = auto()
    SAMPLE = auto()
    SIZE = auto()


class Probe:
    """What the answers have shown so far."""

    def __init__(self, byte_time: float) -> None:
        self.speaks_ansi = False
        self.is_large_enough = True
        self.charset: str | None = None  # until the terminal has shown it
        self.awaited_until = 0.0  # the time up to which an answer to the first question is prompt
        self.held_until = 0.0  # a line that ends before this time was held back with the answer
        self._byte_time = byte_time
        self._unanswered: list[_Topic] | None = None  # once the later questions are asked
        self._shows_eight_bits = False

    def ask(self, sent_at: float) -> bytes:
        self.awaited_until = sent_at + ANSWER_S + ANSWER_BYTES * self._byte_time
        return QUESTION

    def ask_more(self, *, seven_bits: bool) -> bytes:
        """The later questions, if they are due. The cursor must be on an empty line."""
        if not self.speaks_ansi or self._unanswered is not None:
            return b""
        tests = {
            _Topic.CONTROL: b"" if seven_bits else _EIGHT_BIT_CONTROL,
            _Topic.SAMPLE: b"" if seven_bits else _SAMPLE,
            _Topic.SIZE: _TO_THE_CORNER,
        }
        self._unanswered = list(tests)
        return b"".join(b"\r" + test + QUESTION for test in tests.values()) + _BACK_AND_ERASE

    def hear(self, report: CursorReport, now: float) -> None:
        if not self.speaks_ansi:
            self.speaks_ansi = True
            line_s = HELD_LINE_S + HELD_LINE_BYTES * self._byte_time
            self.held_until = now + (line_s if now >= self.awaited_until else SAME_READ_S)
        elif self._unanswered:
            self._learn(self._unanswered.pop(0), report)

    def _learn(self, topic: _Topic, report: CursorReport) -> None:
        if topic is _Topic.CONTROL:
            self._shows_eight_bits = report.column > 1
        elif topic is _Topic.SAMPLE:
            self.charset = _CHARSETS.get(report.column, ASCII) if self._shows_eight_bits else ASCII
        elif report.column >= _NARROWEST:
            self.is_large_enough = report.column >= SMALLEST[0] and report.row >= SMALLEST[1]
