"""A person who rings a modem, and hears whether it picks up and when it hangs up."""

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
        self.rings = 0
        self.states = [PersonState.RINGING]  # all that the person has been in
        self._line = line = Line(caller, name, PERFECT)
        self._patience, self._timer = rings, Timer(switch)
        line.subscriber = self
        line.pick_up()
        if switch.route(line, [number]) is Route.BUSY:
            self.states = [PersonState.BUSY]
        elif line.call is None:  # the line is dead
            self.states = [PersonState.GAVE_UP]

    @property
    def state(self) -> PersonState:
        return self.states[-1]

    def hang_up(self) -> None:
        self._end(PersonState.GAVE_UP)

    def _end(self, state: PersonState) -> None:
        if self.state in (PersonState.RINGING, PersonState.ANSWERED):
            self.states.append(state)
            self._timer.stop()
            self._line.hang_up()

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
            self.states.append(PersonState.ANSWERED)
            self._timer.stop()
        elif progress is Progress.FAR_END_GONE:
            self._end(PersonState.HUNG_UP_ON)

    def on_carrier_lost(self) -> None:
        self._end(PersonState.HUNG_UP_ON)
