"""A modem's side of an incoming call: RING, RI, S1, caller ID and auto-answer."""

from datetime import UTC, datetime

from teled.emulator.clock import Timer
from teled.emulator.modem.console import Console
from teled.emulator.modem.profile import S
from teled.emulator.network.line import Call
from teled.emulator.network.switch import Switch

RINGS_FORGOTTEN_S = 8.0
RING_DUTY = 1 / 3  # two seconds in every six
WITHHELD = ("P", "O")  # in place of a number or a name: private, and out of area

# Bellcore's multiple data message: its type, and the types of its parameters.
_CALL_SETUP, _TIME, _NUMBER, _NO_NUMBER, _NAME, _NO_NAME = 0x80, 1, 2, 4, 7, 8


class Ringer:
    def __init__(self, switch: Switch, console: Console) -> None:
        self._switch, self._console = switch, console
        self._bell, self._forgetting = Timer(switch), Timer(switch)
        self._last_caller: tuple[float, str, str] | None = None  # time, number and name

    def ring(self, call: Call, first: bool) -> bool:
        """Report one ring. Return whether to answer it."""
        console, wording, now = self._console, self._console.wording, self._switch.now
        registers, network = console.memory.profile.registers, console.model.network
        if first:
            caller = call.caller
            shown = ("P", "P") if caller.withheld else (caller.number, caller.name)
            self._last_caller = now, *shown
        elif network and self._last_caller and now - self._last_caller[0] > network.rings_for_s:
            call.drop()
            return False
        rings = registers[S.RINGS] = min(255, registers[S.RINGS] + 1)
        barred = not console.port.dtr and "dtr_hangs_up" in wording.features
        answers = 0 < registers[S.ANSWER_RINGS] <= rings and not barred
        wording.note({"auto_answer": answers, "address": call.caller.address})
        console.ringing = True
        console.update_signals()
        self._bell.after(call.ring_period * RING_DUTY, self.silence)
        self._forgetting.after(RINGS_FORGOTTEN_S, self.forget)
        said = [b"".join(map(wording.result, wording.lines("ring")))]
        if first and "caller_id" in wording.features:
            caller_id = wording.information(*self.caller_id("raw_caller_id" in wording.features))
            said.insert(0 if console.personality.caller_id_first else 1, caller_id)
        if console.room() > 0:
            console.say(b"".join(said))
        return answers

    def silence(self) -> None:
        self._bell.stop()
        self._console.ringing = False
        self._console.update_signals()

    def forget(self) -> None:
        self._forgetting.stop()
        self._console.memory.profile.registers[S.RINGS] = 0

    def caller_id(self, raw: bool) -> list[str]:
        """The lines that name the last caller, if there has been one (V.253 9.2.3)."""
        if self._last_caller is None:
            return []
        rang_at, number, name = self._last_caller
        then = datetime.fromtimestamp(self._switch.epoch + rang_at, UTC)
        if raw:
            return [f"MESG = {_message(then, number, name).hex().upper()}"]
        when = {"date": f"{then:%m%d}", "time": f"{then:%H%M}"}
        return [
            line.format(**when, number=number, name=name)
            for line in self._console.personality.caller_id
            if name or "{name}" not in line
        ]


def _message(then: datetime, number: str, name: str) -> bytes:
    """Caller ID as the exchange sends it. The last byte brings the sum of all to 0."""
    parameters = {
        _TIME: f"{then:%m%d%H%M}",
        _NO_NUMBER if number in WITHHELD else _NUMBER: number,
        _NO_NAME if name in WITHHELD else _NAME: name[:64],
    }
    fields = ((kind, text.encode("ascii", "replace")) for kind, text in parameters.items() if text)
    body = b"".join(bytes([kind, len(text)]) + text for kind, text in fields)
    message = bytes([_CALL_SETUP, len(body)]) + body
    return message + bytes([-sum(message) % 256])
