r"""A telephone exchange with any number of modems, on virtual time.

It does no I/O and reads no clock. Each call on a modem acts at `exchange.now`; `advance` moves
that on, and `deadline` says when it next needs to.

>>> exchange = Exchange(baud=300, seed=1)
>>> caller, callee = exchange.add("5550001"), exchange.add("5550002")
>>> _ = callee.write(b"ATS0=1\r"), caller.write(b"ATE0DT5550002\r")
>>> while not caller.dcd and exchange.deadline is not None:
...     exchange.advance(exchange.deadline)
>>> caller.read(), callee.read()
(b'ATE0DT5550002\r\r\nCONNECT 300\r\n', b'ATS0=1\r\r\nOK\r\n\r\nRING\r\n\r\nCONNECT 300\r\n')
>>> caller.write(b"hello")
5
>>> exchange.advance(exchange.now + 0.12)
>>> callee.read()
b'hel'
"""

from collections.abc import Callable, Sequence

from teled.emulator.faults import PERFECT, Faults
from teled.emulator.modem.dial_string import check_number
from teled.emulator.modem.modem import Modem
from teled.emulator.network.channel import TICK_S, check_baud
from teled.emulator.network.line import Line, Timing
from teled.emulator.network.switch import Switch
from teled.emulator.network.trunk import Trunk
from teled.emulator.personality import PLAIN, Personality, personality_named

RING_PERIOD_S = 6.0
FAST_RING_PERIOD_S = 0.5
FAST_FACTOR = 0.002  # what is left of the delays of dialling, handshake and hanging up
CALLER_NAME = "TELED EMULATOR"


class Exchange(Switch):
    """`baud`, `faults` and `personality` are the defaults for the modems that are added.

    `fast` cuts the delays of making a call to milliseconds. Without `paced`, bytes cross at once.
    Bytes are handed over once a `tick` (seconds), and at the very time that a burst ends.
    """

    def __init__(
        self,
        *,
        baud: int = 2400,
        fast: bool = False,
        paced: bool = True,
        faults: Faults = PERFECT,
        personality: Personality | str | Sequence[str] = PLAIN,
        seed: int = 0,
        tick: float = TICK_S,
        now: float = 0.0,
    ) -> None:
        haste, ring_period = (FAST_FACTOR, FAST_RING_PERIOD_S) if fast else (1.0, RING_PERIOD_S)
        super().__init__(Timing(haste, ring_period, paced, tick), seed, now)
        self.baud = check_baud(baud)
        self.faults = faults
        self.modems: dict[str, Modem] = {}
        self._personality = personality

    def add(
        self,
        number: str,
        *,
        baud: int | None = None,
        faults: Faults | None = None,
        personality: Personality | str | Sequence[str] | None = None,
        name: str = CALLER_NAME,
    ) -> Modem:
        """Install a line and a modem on it, with DTR high. `baud` is the modem's top speed."""
        number = self.check_vacant(number)
        if not (name.isascii() and name.isprintable()):
            raise ValueError(f"a name for caller ID must be printable ASCII, not {name!r}")
        personality = personality or self._personality
        if not isinstance(personality, Personality):
            names = personality if isinstance(personality, str) else ",".join(personality)
            personality = personality_named(names)
        line = Line(number, name, faults or self.faults)
        modem = Modem(self, line, self.baud if baud is None else check_baud(baud), personality)
        self.modems[number], self._directory[number] = modem, lambda: line
        return modem

    def add_outside(self, number: str, make_trunk: Callable[[], Trunk]) -> None:
        """Give each call to `number` a new trunk of its own."""
        self._directory[self.check_vacant(number)] = lambda: make_trunk().line

    def check_vacant(self, number: str) -> str:
        """Return `number` without punctuation, or raise ValueError if it cannot be given out."""
        number = check_number(number)
        if number in self._directory:
            raise ValueError(f"the number {number} is given twice")
        return number

    _note, _add_outside, _vacant = Switch.note, add_outside, check_vacant
