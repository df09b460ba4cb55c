"""Telephone lines and the calls between them: ringing, handshake, carrier and its loss."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from teled.emulator.clock import Clock, Timer
from teled.emulator.faults import LONGEST_S, Faults
from teled.emulator.network.channel import BUFFER_BYTES, Channel
from teled.emulator.network.corrected import CorrectedChannel
from teled.emulator.network.terms import Progress, Terms, Timing

SWITCHING_S = 1.0  # from the last digit to the first ring
HANDSHAKE_S = {300: 1.5, 2400: 2.5, 14400: 6.0}  # by the highest speed that it serves
SLOWEST_HANDSHAKE_S = 10.0
SHORTEST_GAP_INTERVAL_S = 0.001


class Subscriber:
    """The equipment on the end of a line. It overrides the events that concern it."""

    def terms(self) -> Terms:
        raise NotImplementedError

    def receive_room(self) -> int:
        return BUFFER_BYTES

    def receive(self, data: bytes) -> None: ...
    def on_ring(self, call: "Call", first: bool) -> None: ...
    def on_progress(self, progress: Progress) -> None: ...
    def on_connect(self, call: "Call") -> None: ...
    def on_carrier_lost(self) -> None: ...
    def on_room(self) -> None: ...
    def on_break(self) -> None: ...


class Line:
    """One telephone line: its hook, its faults and the call that it is in."""

    subscriber: Subscriber  # sets itself here

    def __init__(self, number: str, name: str, faults: Faults) -> None:
        self.number, self.name, self.faults = number, name, faults
        self.address = "192.0.2.1"  # what a network modem gives for it; an alias changes it
        self.withheld = False  # its present call was dialled with *67
        self.off_hook = False
        self.call: Call | None = None
        self.sending: Channel | None = None  # there is a carrier exactly when this is set

    @property
    def busy(self) -> bool:
        return self.off_hook or self.call is not None

    def set_faults(self, /, **changes: Any) -> None:
        """Change the named faults, on this line and on the whole of any call that it is in."""
        self.faults = self.faults.changed(**changes)
        if self.call:
            self.call.set_faults(self.call.faults.changed(**changes))

    def drop_carrier(self) -> None:
        """Break the call, if there is one. Bytes on their way are lost."""
        if self.call:
            self.call.drop()

    def interrupt_carrier(self, seconds: float) -> None:
        """Make a gap in the carrier. The call survives one that is shorter than both S10s."""
        if not isinstance(seconds, int | float) or not 0 <= seconds <= LONGEST_S:
            raise ValueError(f"seconds must be a number from 0 to {LONGEST_S}, not {seconds!r}")
        if self.call:
            self.call.interrupt(seconds)

    def pick_up(self) -> None:
        self.off_hook = True
        if self.call:
            self.call.pick_up()

    def hang_up(self) -> None:
        """Go on hook. A call that is only ringing here goes on ringing."""
        if self.off_hook:
            call, self.call, self.sending, self.off_hook = self.call, None, None, False
            if call:
                call.leave(self)

    def send_break(self) -> None:
        if self.call and self.sending is not None:
            self.sending.send_break(self.call.other(self).subscriber.on_break)

    def resume(self) -> None:
        """The subscriber has made room for more data."""
        if self.call and self.sending is not None:
            self.call.outgoing[self.call.other(self)].resume()


class Call:
    """Joins two lines, from the first ring until both have hung up."""

    def __init__(self, clock: Clock, timing: Timing, seed: str, caller: Line, callee: Line) -> None:
        self.caller, self.callee = caller, callee
        self.baud = 0  # until both ends train
        self.faults = caller.faults.with_worse_of(callee.faults)
        self.answered = self.corrected = self.compressed = False
        # Between two network modems the caller connects at once, while the other is ringing.
        ours, theirs = caller.subscriber.terms(), callee.subscriber.terms()
        self._connects_early = bool(ours.ring_period and theirs.ring_period)
        self.ring_period = min(timing.ring_period, theirs.ring_period or timing.ring_period)
        self.outgoing: dict[Line, Channel] = {}  # by sender, once there is a carrier
        self._clock, self._timing, self._seed = clock, timing, seed
        self._random = Random(self._seed)
        self._fault_changes = 0
        self._broken = False
        self._listening: set[Line] = set()
        self._gap_ends = clock.now
        self._setup, self._gaps, self._loss = Timer(clock), Timer(clock), Timer(clock)
        self._grace = {caller: Timer(clock), callee: Timer(clock)}
        caller.call = callee.call = self
        self._setup.after(SWITCHING_S * timing.haste * ours.trains, partial(self._ring, True))

    def other(self, end: Line) -> Line:
        return self.callee if end is self.caller else self.caller

    def junk(self, at_least: int) -> bytes:
        return self._random.randbytes(max(at_least, 0 if self.corrected else self.faults.junk))

    def pick_up(self) -> None:
        if not self.answered:
            self.answered = True
            self._setup.stop()
            self.caller.subscriber.on_progress(Progress.ANSWERED)

    def handshake(self, end: Line) -> None:
        """One end listens for a carrier. Once both do, they train."""
        self._listening.add(end)
        if self._broken:
            return
        if self.outgoing:
            self._setup.after(0, partial(end.subscriber.on_connect, self))
        elif self._connects_early and end is self.caller:
            self._agree()
            self._open_channels()
            end.subscriber.on_connect(self)
        elif len(self._listening) == 2:
            terms = self._agree()
            times = (seconds for top, seconds in HANDSHAKE_S.items() if self.baud <= top)
            seconds = next(times, SLOWEST_HANDSHAKE_S) + max(one.detect_s for one in terms)
            seconds *= self._timing.haste * any(one.trains for one in terms)
            refused = not self.corrected and any(one.needs_correction for one in terms)
            self._setup.after(seconds, self.drop if refused else self._connect)

    def set_faults(self, faults: Faults) -> None:
        self.faults = faults
        self._fault_changes += 1
        for way, channel in enumerate(self.outgoing.values()):
            channel.deliver()
            channel.set_faults(faults, f"{self._seed}/{self._fault_changes}/{way}")
        if self.outgoing and not self._broken:
            self._after_about(self._loss, faults.lose_after, self.drop)
            if self._gap_ends <= self._clock.now:
                self._await_gap()

    def leave(self, end: Line) -> None:
        """One end has hung up. What it had already sent still arrives."""
        self._grace[end].stop()
        if self.outgoing:
            self.outgoing[self.other(end)].abandon()
        if self._break():
            if self.outgoing:
                self.outgoing[end].close(partial(self._fade, self.other(end)))
            elif self.answered:
                self.other(end).subscriber.on_progress(Progress.FAR_END_GONE)

    def drop(self) -> None:
        if not self._break():
            return
        for sender, channel in self.outgoing.items():
            channel.cut()
            channel.close(partial(self._fade, self.other(sender)))
        if not self.outgoing:
            for end in self._grace:
                self._fade(end)

    def interrupt(self, seconds: float) -> None:
        now = self._clock.now
        if not self.outgoing or self._broken or now + seconds <= self._gap_ends:
            return
        if self._gap_ends <= now:
            for end, grace in self._grace.items():
                self.outgoing[end].mute(True)
                grace.after(end.subscriber.terms().grace_s, partial(self._give_up, end))
        self._gap_ends = now + seconds
        self._gaps.at(self._gap_ends, self._end_gap)

    def _ring(self, first: bool) -> None:
        self._setup.after(self.ring_period, partial(self._ring, False))
        self.caller.subscriber.on_progress(Progress.RINGING)
        self.callee.subscriber.on_ring(self, first)

    def _agree(self) -> list[Terms]:
        terms = [end.subscriber.terms() for end in (self.caller, self.callee)]
        self.baud = min(one.top_speed for one in terms)
        self.corrected = all(one.corrects for one in terms)
        self.compressed = self.corrected and all(one.compresses for one in terms)
        return terms

    def _open_channels(self) -> None:
        for sender in self._grace:
            far = self.other(sender).subscriber
            self.outgoing[sender] = (CorrectedChannel if self.corrected else Channel)(
                self._clock,
                far.receive,
                far.receive_room,
                baud=self.baud if self._timing.paced else None,
                tick=self._timing.tick,
                on_room=sender.subscriber.on_room,
            )
        self.set_faults(self.faults)

    def _connect(self) -> None:
        self._open_channels()
        self.callee.subscriber.on_connect(self)
        self.caller.subscriber.on_connect(self)

    def _break(self) -> bool:
        """End the path between the two. Return whether it was whole until now."""
        was_whole, self._broken = not self._broken, True
        for timer in (self._setup, self._gaps, self._loss):
            timer.stop()
        if was_whole and not self.answered:
            self.callee.call = None
            if self.outgoing:
                self.outgoing[self.caller].abandon()
            self.callee.subscriber.on_progress(Progress.CALLER_GONE)
        return was_whole

    def _fade(self, end: Line) -> None:
        """The carrier has gone for good. `end` reports that once its S10 has passed."""
        if end.call is self and not self._grace[end].serial:
            seconds = end.subscriber.terms().notice_s * self._timing.haste
            self._grace[end].after(seconds, end.subscriber.on_carrier_lost)

    def _give_up(self, end: Line) -> None:
        """A gap has outlasted this end's S10. The other end's own is still running."""
        self._break()
        incoming = self.outgoing[self.other(end)]
        incoming.cut()
        incoming.close(partial(self._lose, end))

    def _lose(self, end: Line) -> None:
        if end.call is self:
            end.subscriber.on_carrier_lost()

    def _after_about(self, timer: Timer, mean: float, action: Callable[[], None]) -> None:
        if mean:
            timer.after(max(SHORTEST_GAP_INTERVAL_S, self._random.expovariate(1) * mean), action)
        else:
            timer.stop()

    def _await_gap(self) -> None:
        self._after_about(self._gaps, self.faults.gap_every, self._random_gap)

    def _random_gap(self) -> None:
        self._await_gap()
        self.interrupt(self.faults.gap_length)

    def _end_gap(self) -> None:
        for end, grace in self._grace.items():
            grace.stop()
            self.outgoing[end].mute(False)
        self._await_gap()
