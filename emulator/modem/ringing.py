"""A modem's side of an incoming call: RING, RI, S1, caller ID and auto-answer."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from teled.emulator.clock import Timer
from teled.emulator.modem.profile import S
from teled.emulator.network.line import Subscriber

if TYPE_CHECKING:
    from teled.emulator.modem.modem import Modem

RINGS_FORGOTTEN_S = 8.0
RING_DUTY = 1 / 3  # two seconds in every six


class Ringer:
    def __init__(self, modem: "Modem") -> None:
        self.sounding = False
        self._modem = modem
        self._bell, self._memory = Timer(modem._exchange), Timer(modem._exchange)

    def ring(self, caller: Subscriber, first: bool) -> None:
        modem = self._modem
        profile, registers = modem.profile, modem.profile.registers
        registers[S.RINGS] = min(255, registers[S.RINGS] + 1)
        self.sounding = True
        modem._update_signals()
        self._bell.after(modem._exchange._ring_period * RING_DUTY, self.silence)
        self._memory.after(RINGS_FORGOTTEN_S, self.forget)
        said = [profile.result("RING")]
        if first and profile.parameters["+VCID"][0]:
            said.insert(0 if modem.personality.caller_id_first else 1, self._caller_id(caller))
        if modem._reply_room() > 0:
            modem._say(b"".join(said))
        barred = not modem.dtr and modem._dtr_mode >= 2
        if 0 < registers[S.ANSWER_RINGS] <= registers[S.RINGS] and not barred:
            modem._answer()

    def silence(self) -> None:
        self.sounding = False
        self._bell.stop()
        self._modem._update_signals()

    def forget(self) -> None:
        self._memory.stop()
        self._modem.profile.registers[S.RINGS] = 0

    def _caller_id(self, caller: Subscriber) -> bytes:
        modem, exchange = self._modem, self._modem._exchange
        time = datetime.fromtimestamp(exchange.epoch + exchange.now, UTC)
        lines = (
            line.format(
                date=f"{time:%m%d}", time=f"{time:%H%M}", number=caller.number, name=caller.name
            )
            for line in modem.personality.caller_id
        )
        return modem.profile.information(*lines)
