"""Telephone lines and the calls between them: ringing, handshake, carrier and its loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from teled.emulator.clock import Timer
from teled.emulator.faults import LONGEST_S, Faults
from teled.emulator.network.channel import Channel, check_baud

if TYPE_CHECKING:
    from teled.emulator.exchange import Exchange

SWITCHING_S = 1.0  # from the last digit to the first ring
HANDSHAKE_S = {300: 1.5, 2400: 2.5, 14400: 6.0}  # by the highest speed that it serves
SLOWEST_HANDSHAKE_S = 10.0
SHORTEST_GAP_INTERVAL_S = 0.001


class Subscriber(ABC):
    """Whatever is on the end of a telephone line."""

    def __init__(
        self, exchange: "Exchange", number: str, name: str, baud: int, faults: Faults
    ) -> None:
        self.number = number
        self.name = name
        self.baud = check_baud(baud)  # its top speed
        self.faults = faults
        self._exchange = exchange
        self._off_hook = False
        self._call: Call | None = None

    def set_faults(self, /, **changes: Any) -> None:
        """Change the named faults, on this line and on the whole of any call that it is in."""
        self.faults = self.faults.changed(**changes)
        if self._call:
            self._call.set_faults(self._call.faults.changed(**changes))

    def drop_carrier(self) -> None:
        """Break the call, if there is one. Bytes on their way are lost."""
        if self._call:
            self._call.drop()

    def interrupt_carrier(self, seconds: float) -> None:
        """Make a gap in the carrier. The call survives one that is shorter than both S10s."""
        if not isinstance(seconds, int | float) or not 0 <= seconds <= LONGEST_S:
            raise ValueError(f"seconds must be a number from 0 to {LONGEST_S}, not {seconds!r}")
        if self._call:
            self._call.interrupt(seconds)

    def _release(self) -> None:
        """Go on hook. A call that is only ringing here goes on ringing."""
        if self._off_hook:
            self._off_hook = False
            call, self._call = self._call, None
            if call:
                call.leave(self)

    def _ring(self, caller: "Subscriber", first: bool) -> None:  # noqa: B027
        """The line rings once."""

    def _ringback(self) -> None:  # noqa: B027
        """The far end rings once."""

    def _top_speed(self) -> int:
        return self.baud

    @abstractmethod
    def _unrung(self) -> None:
        """The caller gave up before an answer."""

    @abstractmethod
    def _carrier_times(self) -> tuple[float, float]:
        """Seconds that it needs to detect a carrier, and that it can do without one."""

    @abstractmethod
    def _connected(self, baud: int) -> None: ...

    @abstractmethod
    def _carrier_lost(self) -> None: ...

    @abstractmethod
    def _has_room(self) -> None: ...

    @abstractmethod
    def _receive_room(self) -> int: ...

    @abstractmethod
    def _receive(self, data: bytes) -> None: ...


class Call:
    """Joins two subscribers, from the first ring until both have hung up."""

    def __init__(self, exchange: "Exchange", caller: Subscriber, callee: Subscriber) -> None:
        self.caller, self.callee = caller, callee
        self.baud = 0  # until both ends train
        self.faults = caller.faults.with_worse_of(callee.faults)
        self.answered = False
        self.outgoing: dict[Subscriber, Channel] = {}  # by sender, once there is a carrier
        self._exchange = exchange
        self._seed = exchange._next_seed(caller.number)
        self._random = Random(self._seed)
        self._fault_changes = 0
        self._broken = False
        self._listening: set[Subscriber] = set()
        self._gap_ends = exchange.now
        self._setup, self._gaps, self._loss = Timer(exchange), Timer(exchange), Timer(exchange)
        self._grace = {caller: Timer(exchange), callee: Timer(exchange)}
        caller._call = callee._call = self
        self._setup.after(SWITCHING_S * exchange._haste, partial(self._ring, True))

    def other(self, end: Subscriber) -> Subscriber:
        return self.callee if end is self.caller else self.caller

    def junk(self, at_least: int) -> bytes:
        return self._random.randbytes(max(at_least, self.faults.junk))

    def pick_up(self) -> None:
        if not self.answered:
            self.answered = True
            self._setup.stop()

    def handshake(self, end: Subscriber) -> None:
        """One end listens for a carrier. Once both do, they train."""
        self._listening.add(end)
        if len(self._listening) == 2 and not self._broken:
            self.baud = min(end._top_speed() for end in self._listening)
            times = (seconds for top, seconds in HANDSHAKE_S.items() if self.baud <= top)
            detect = max(end._carrier_times()[0] for end in self._listening)
            seconds = next(times, SLOWEST_HANDSHAKE_S) + detect
            self._setup.after(seconds * self._exchange._haste, self._connect)

    def set_faults(self, faults: Faults) -> None:
        self.faults = faults
        self._fault_changes += 1
        for way, channel in enumerate(self.outgoing.values()):
            channel.deliver()
            channel.set_faults(faults, f"{self._seed}/{self._fault_changes}/{way}")
        if self.outgoing and not self._broken:
            self._after_about(self._loss, faults.lose_after, self.drop)
            if self._gap_ends <= self._exchange.now:
                self._await_gap()

    def leave(self, end: Subscriber) -> None:
        """One end has hung up. What it had already sent still arrives."""
        self._grace[end].stop()
        if self.outgoing:
            self.outgoing[self.other(end)].abandon()
        if self._break() and self.outgoing:
            self.outgoing[end].close(partial(self._fade, self.other(end)))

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
        now = self._exchange.now
        if not self.outgoing or self._broken or now + seconds <= self._gap_ends:
            return
        if self._gap_ends <= now:
            for end, grace in self._grace.items():
                self.outgoing[end].mute(True)
                grace.after(end._carrier_times()[1], partial(self._give_up, end))
        self._gap_ends = now + seconds
        self._gaps.at(self._gap_ends, self._end_gap)

    def _ring(self, first: bool) -> None:
        self._setup.after(self._exchange._ring_period, partial(self._ring, False))
        self.caller._ringback()
        self.callee._ring(self.caller, first)

    def _connect(self) -> None:
        exchange = self._exchange
        for sender in self._grace:
            self.outgoing[sender] = Channel(
                exchange,
                self.other(sender),
                baud=self.baud if exchange.paced else None,
                tick=exchange.tick,
                on_room=sender._has_room,
            )
        self.set_faults(self.faults)
        exchange._note(f"{self.caller.number} and {self.callee.number} connect at {self.baud} baud")
        self.callee._connected(self.baud)
        self.caller._connected(self.baud)

    def _break(self) -> bool:
        """End the path between the two. Return whether it was whole until now."""
        was_whole, self._broken = not self._broken, True
        for timer in (self._setup, self._gaps, self._loss):
            timer.stop()
        if was_whole and not self.answered:
            self.callee._call = None
            self.callee._unrung()
        return was_whole

    def _fade(self, end: Subscriber) -> None:
        """The carrier has gone for good, which `end` takes its S10 to believe."""
        if end._call is self and not self._grace[end].serial:
            seconds = end._carrier_times()[1] * self._exchange._haste
            self._grace[end].after(seconds, end._carrier_lost)

    def _give_up(self, end: Subscriber) -> None:
        """A gap has outlasted this end's S10. The other end's own is still running."""
        self._break()
        incoming = self.outgoing[self.other(end)]
        incoming.cut()
        incoming.close(partial(self._lose, end))

    def _lose(self, end: Subscriber) -> None:
        if end._call is self:
            end._carrier_lost()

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
