"""One direction of a call with error correction, as V.42 gives: noise costs time, and no data."""

from collections.abc import Callable

from teled.emulator.faults import PERFECT, Faults, Noise
from teled.emulator.network.channel import Channel

FRAME_BYTES, SMALLEST_FRAME_BYTES = 128, 8
OVERHEAD = bytes(6)  # a frame's address, control field, check and flag
MOST_TRIES = 12  # a frame gets through at the last, so that the delay has a bound


class CorrectedChannel(Channel):
    """The framing itself is free: V.42 saves as much by sending no start and stop bits."""

    _in_gap = False

    def set_faults(self, faults: Faults, seed: str) -> None:
        super().set_faults(PERFECT.changed(delay=faults.delay), seed)
        self._line_noise = Noise(faults, seed)

    def send(self, data: bytes) -> None:
        """Each damaged frame is sent again, half as long, after its rejection has come back."""
        size, tries = FRAME_BYTES, 1
        while data:
            frame = data[:size] + OVERHEAD
            if tries < MOST_TRIES and self._line_noise.damage(frame) != frame:
                wasted = (len(frame) + len(OVERHEAD)) * self.byte_time + 2 * self._delay
                self.free_at = max(self.free_at, self._clock.now) + wasted
                size, tries = max(size // 2, SMALLEST_FRAME_BYTES), tries + 1
            else:
                super().send(data[:size])
                data, size, tries = data[size:], min(size * 2, FRAME_BYTES), 1

    def mute(self, muted: bool) -> None:
        """What falls in a gap of the carrier arrives when the gap ends."""
        self.deliver()
        self._in_gap = muted
        self.deliver()

    def deliver(self) -> None:
        if not self._in_gap:
            super().deliver()

    def cut(self) -> None:
        if self._in_gap:  # it will never end now
            self._in_gap = False
            self.abandon()
        super().cut()

    def close(self, on_end: Callable[[], None]) -> None:
        if self._in_gap:
            self.cut()
        super().close(on_end)
