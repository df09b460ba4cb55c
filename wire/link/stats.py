"""Counts what crosses the line, and classifies the bytes of a caller that sends no hello."""

from dataclasses import dataclass
from enum import Enum

TEXT_SHARE = 0.85  # of printable bytes; random ones come to 0.38
_PRINTABLE = bytes(range(0x20, 0x7F)) + b"\a\b\t\n\f\r\x1b"


class Heard(Enum):
    NOTHING = "nothing"
    TEXT = "text"  # some other program, such as a login prompt
    NOISE = "noise"  # the wrong speed, or a bad line
    FRAMES = "frames"


@dataclass(frozen=True, slots=True)
class Stats:
    bytes_sent: int
    bytes_received: int
    frames_sent: int
    frames_received: int
    bad_frames: int  # junk before the link is established is not counted
    resends: int  # frames
    rtt: float | None  # seconds from a frame's leaving the wire to its acknowledgement
    mended: int  # frames that came in damaged and were put right; they are not `bad_frames`


@dataclass(slots=True)
class Monitor:
    bytes_received: int = 0
    frames_sent: int = 0
    frames_received: int = 0
    bad_frames: int = 0
    mended: int = 0
    _unprintable: int = 0

    def listen(self, data: bytes) -> None:
        self.bytes_received += len(data)
        self._unprintable += len(data.translate(None, _PRINTABLE))

    @property
    def heard(self) -> Heard:
        if self.frames_received:
            return Heard.FRAMES
        if not self.bytes_received:
            return Heard.NOTHING
        printable = 1 - self._unprintable / self.bytes_received
        return Heard.TEXT if printable >= TEXT_SHARE else Heard.NOISE
