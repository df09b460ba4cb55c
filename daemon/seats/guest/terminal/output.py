"""Holds the bytes for a terminal, and lets them go no faster than the line carries them.

Bytes that have been written cannot be taken back. So only a moment's worth is ever written ahead,
and whatever draws a screen asks `is_idle` first.
"""

from teled.daemon.line.modem.sending import NOTICE_BYTES, NOTICE_S

AHEAD_S = 0.03  # how much is left on the line when the next piece is written
PIECE_S = 0.04
MIN_PIECE_BYTES = 4
MAX_WAITING_BYTES = 128 << 10  # more is dropped
MAX_PAUSE_S = 10.0  # line noise can be an XOFF, which no XON will follow


class PacedOutput:
    def __init__(self, baud: int, now: float, *, through_modem: bool) -> None:
        self.byte_time = 10 / baud
        self.piece_bytes = max(MIN_PIECE_BYTES, int(PIECE_S / self.byte_time))
        self.clear_at = now  # when all that was taken will have left
        self._waiting = bytearray()
        self._paused_until = now
        self._paused_s = 0.0  # in all, up to `_paused_until`
        # The modem's driver pauses within each "at", so that it cannot be taken for a command.
        self._pause_in_at = NOTICE_S + NOTICE_BYTES * self.byte_time if through_modem else 0.0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def ready_at(self) -> float:
        """When the line will take another piece."""
        return max(self.clear_at - AHEAD_S, self._paused_until)

    def is_idle(self, now: float) -> bool:
        return not self._waiting and now >= self.ready_at

    def put(self, data: bytes) -> None:
        self._waiting += data[: MAX_WAITING_BYTES - len(self._waiting)]

    def discard(self) -> None:
        self._waiting.clear()

    def pause(self, now: float, *, paused: bool) -> None:
        """Obey an XOFF or an XON."""
        ahead_s = MAX_PAUSE_S if paused else 0.0
        self._paused_s, self._paused_until = self.paused_for(now) + ahead_s, now + ahead_s

    def paused_for(self, now: float) -> float:
        """Seconds for which XOFF has held the output so far."""
        return self._paused_s - max(0.0, self._paused_until - now)

    def take(self, now: float) -> bytes:
        """The bytes to write now."""
        piece = b""
        while self._waiting and now >= self.ready_at:
            more = bytes(self._waiting[: self.piece_bytes])
            del self._waiting[: self.piece_bytes]
            seconds = len(more) * self.byte_time + more.lower().count(b"at") * self._pause_in_at
            self.clear_at = max(self.clear_at, now) + seconds
            piece += more
        return piece
