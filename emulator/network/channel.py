"""One direction of a line or a cable: bytes go in, and come out at the line's rate."""

from collections import deque
from collections.abc import Callable
from math import ceil

from teled.emulator.clock import Clock, Timer
from teled.emulator.faults import PERFECT, Faults, Noise
from teled.emulator.port import BUFFER_BYTES as BUFFER_BYTES

BITS_PER_BYTE = 10  # start, eight data, stop
BREAKS_IN_FLIGHT = 16
TICK_S = 0.01
LOWEST_BAUD, HIGHEST_BAUD = 50, 4_000_000
_ROUNDING = 1e-4  # of a byte or a tick, so that a timer never finds its byte not yet due


def check_baud(baud: int) -> int:
    if not isinstance(baud, int) or not LOWEST_BAUD <= baud <= HIGHEST_BAUD:
        raise ValueError(f"baud must be from {LOWEST_BAUD} to {HIGHEST_BAUD}, not {baud!r}")
    return baud


class Channel:
    """Wakes at most once a tick, and exactly when the last byte of a burst arrives.

    Ticks fall on one grid, so every channel on a clock shares the same wake-ups.
    `receive_room` says how many bytes `receive` can take now. When that grows, call `resume`.
    """

    def __init__(
        self,
        clock: Clock,
        receive: Callable[[bytes], None],
        receive_room: Callable[[], int],
        *,
        baud: int | None,
        tick: float,
        on_room: Callable[[], None] = lambda: None,
    ) -> None:
        self.free_at = clock.now  # when the last byte will have left the sender
        self._muted = False
        self._clock = clock
        self._receive, self._receive_room = receive, receive_room
        self._tick = tick
        self._on_room = on_room
        self._on_end: Callable[[], None] | None = None
        self._timer = Timer(clock)
        self._data = bytearray()
        self._arrived = 0  # bytes at the front of _data that wait only for the receiver
        # The rest of _data, in runs without a pause: (last byte's arrival, bytes, byte time).
        self._bursts: deque[tuple[float, int, float]] = deque()
        self._breaks: list[Timer] = []
        self._delay = 0.0
        self.set_baud(baud)
        self.set_faults(PERFECT, "")

    def __len__(self) -> int:
        return len(self._data)

    @property
    def room(self) -> int:
        room = self._capacity - len(self._data)
        return room if room > 0 else 0

    def set_baud(self, baud: int | None) -> None:
        """None is no pacing at all."""
        self._baud, self.byte_time = baud, BITS_PER_BYTE / baud if baud else 0.0
        in_flight = int(self._delay / self.byte_time) if baud else 0
        self._capacity = BUFFER_BYTES + in_flight

    def set_faults(self, faults: Faults, seed: str) -> None:
        self._delay = faults.delay
        self._noise = Noise(faults, seed)
        self.set_baud(self._baud)

    def send(self, data: bytes) -> None:
        now, bursts, count = self._clock.now, self._bursts, len(data)
        if not count:
            return
        joins = self.free_at > now
        self.free_at = (self.free_at if joins else now) + count * self.byte_time
        self._data += data
        end = self.free_at + self._delay
        if joins and bursts:
            last_end, last_count, byte_time = bursts[-1]
            if byte_time == self.byte_time and abs(end - last_end - count * byte_time) < 1e-7:
                bursts.pop()
                count += last_count
        bursts.append((end, count, self.byte_time))
        if end <= now:
            self.deliver()
        elif len(bursts) == 1:
            self._schedule()

    def send_break(self, on_break: Callable[[], None]) -> None:
        """Call `on_break` when all sent so far has arrived. It passes data that is held up."""

        def arrive() -> None:
            self.deliver()
            if not self._muted:
                on_break()

        self._breaks = [timer for timer in self._breaks if timer.serial]
        when = max(self.free_at, self._clock.now) + self._delay
        if when <= self._clock.now:
            arrive()
        elif len(self._breaks) < BREAKS_IN_FLIGHT:
            self._breaks.append(Timer(self._clock))
            self._breaks[-1].at(when, arrive)

    def deliver(self) -> None:
        """Hand over what has arrived, as far as the receiver has room."""
        self._count_arrivals()
        count = self._arrived and min(self._arrived, self._receive_room())
        if count > 0:
            data = bytes(self._data[:count])
            del self._data[:count]
            self._arrived -= count
            self._receive(self._noise.damage(data))
        self._on_room()
        if self._bursts:
            self._schedule()
            return
        self._timer.stop()
        if self._on_end and not self._data:
            on_end, self._on_end = self._on_end, None
            on_end()

    def resume(self) -> None:
        """The receiver has made room."""
        if self._arrived:
            self.deliver()

    def mute(self, muted: bool) -> None:
        """What arrives while the channel is muted is lost."""
        self.deliver()
        self._muted = muted

    def abandon(self) -> None:
        """The receiver has gone for good."""
        del self._data[: self._arrived]
        self._arrived, self._muted = 0, True
        self.deliver()

    def cut(self) -> None:
        """Lose all that has not arrived yet."""
        self._count_arrivals()
        del self._data[self._arrived :]
        self._bursts.clear()
        for timer in self._breaks:
            timer.stop()
        self.free_at = self._clock.now
        self.deliver()

    def close(self, on_end: Callable[[], None]) -> None:
        """Nothing more will be sent: call `on_end` once the rest is delivered."""
        self._on_end = on_end
        self.deliver()

    def _count_arrivals(self) -> None:
        now, bursts, new = self._clock.now, self._bursts, 0
        while bursts:
            end, count, byte_time = bursts[0]
            left = count if end > now else 0
            if left and byte_time:
                left = min(count, ceil((end - now) / byte_time - _ROUNDING))
            new += count - left
            if left:
                bursts[0] = (end, left, byte_time)
                break
            bursts.popleft()
        if self._muted:
            del self._data[self._arrived : self._arrived + new]
        else:
            self._arrived += new

    def _schedule(self) -> None:
        end, count, byte_time = self._bursts[0]
        when = end - (count - 1) * byte_time
        if self._tick:
            tick = ceil(when / self._tick - _ROUNDING) * self._tick
            if tick > when:
                when = tick if tick < end else end
        self._timer.at(when, self.deliver)
