"""A modem's side of an incoming call: RING, RI, S1, caller ID and auto-answer."""

from datetime import UTC, datetime

from teled.emulator.clock import Timer
from teled.emulator.modem.console import Console
from teled.emulator.modem.profile import S
from teled.emulator.network.line import Line
from teled.emulator.network.switch import Switch

RINGS_FORGOTTEN_S = 8.0
RING_DUTY = 1 / 3  # two seconds in every six


class Ringer:
    def __init__(self, switch: Switch, console: Console) -> None:
        self._switch, self._console = switch, console
        self._bell, self._forgetting = Timer(switch), Timer(switch)

    def ring(self, caller: Line, first: bool) -> bool:
        """Report one ring. Return whether to answer it."""
        console, profile = self._console, self._console.memory.profile
        rings = profile.registers[S.RINGS] = min(255, profile.registers[S.RINGS] + 1)
        console.ringing = True
        console.update_signals()
        self._bell.after(self._switch.timing.ring_period * RING_DUTY, self.silence)
        self._forgetting.after(RINGS_FORGOTTEN_S, self.forget)
        said = [profile.result("RING")]
        if first and profile.parameters["+VCID"][0]:
            said.insert(0 if console.personality.caller_id_first else 1, self._caller_id(caller))
        if console.room() > 0:
            console.say(b"".join(said))
        barred = not console.port.dtr and console.dtr_mode >= 2
        return 0 < profile.registers[S.ANSWER_RINGS] <= rings and not barred

    def silence(self) -> None:
        self._bell.stop()
        self._console.ringing = False
        self._console.update_signals()

    def forget(self) -> None:
        self._forgetting.stop()
        self._console.memory.profile.registers[S.RINGS] = 0

    def _caller_id(self, caller: Line) -> bytes:
        now = datetime.fromtimestamp(self._switch.epoch + self._switch.now, UTC)
        when = {"date": f"{now:%m%d}", "time": f"{now:%H%M}"}
        form = self._console.personality.caller_id
        lines = (line.format(**when, number=caller.number, name=caller.name) for line in form)
        return self._console.memory.profile.information(*lines)
