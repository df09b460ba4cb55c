"""A person who rings a modem, and hears whether it picks up and when it hangs up."""

from collections.abc import Callable
from enum import StrEnum

from teled.emulator.clock import Timer
from teled.emulator.faults import PERFECT
from teled.emulator.network.line import Line, Subscriber
from teled.emulator.network.switch import Route, Switch
from teled.emulator.network.terms import Progress, Terms

PATIENCE_RINGS, MOST_RINGS = 20, 1000


class PersonState(StrEnum):
    RINGING = "ringing"
    ANSWERED = "answered"
    HUNG_UP_ON = "hung_up_on"
    GAVE_UP = "gave_up"
    BUSY = "busy"


class Person(Subscriber):
    """Get one from `Exchange.ring`. A person sends no carrier."""

    def __init__(self, switch: Switch, number: str, caller: str, name: str, rings: int) -> None:
        self.state, self.rings = PersonState.RINGING, 0
        self.on_change: Callable[[], None] = lambda: None  # it must not call the person
        self._line = line = Line(caller, name, PERFECT)
        self._patience, self._timer = rings, Timer(switch)
        line.subscriber = self
        line.pick_up()
        if switch.route(line, [number]) is Route.BUSY:
            self.state = PersonState.BUSY
        elif line.call is None:  # the line is dead
            self.state = PersonState.GAVE_UP

    def hang_up(self) -> None:
        self._end(PersonState.GAVE_UP)

    def _end(self, state: PersonState) -> None:
        if self.state in (PersonState.RINGING, PersonState.ANSWERED):
            self.state = state
            self._timer.stop()
            self._line.hang_up()
            self.on_change()

    # As the line's subscriber

    def terms(self) -> Terms:
        return Terms(top_speed=0)

    def on_progress(self, progress: Progress) -> None:
        call = self._line.call
        if progress is Progress.RINGING and call:
            self.rings += 1
            if self.rings >= self._patience:  # just before the next ring
                self._timer.after(call.ring_period * 0.9, self.hang_up)
        elif progress is Progress.ANSWERED:
            self.state = PersonState.ANSWERED
            self._timer.stop()
        elif progress is Progress.FAR_END_GONE:
            self._end(PersonState.HUNG_UP_ON)
            return
        self.on_change()

    def on_carrier_lost(self) -> None:
        self._end(PersonState.HUNG_UP_ON)
