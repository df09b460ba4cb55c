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

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from teled.emulator.clock import Clock
from teled.emulator.faults import PERFECT, Faults
from teled.emulator.modem.dial_string import check_number
from teled.emulator.modem.modem import Modem
from teled.emulator.network.channel import TICK_S, check_baud
from teled.emulator.network.line import Call, Subscriber
from teled.emulator.personality import PLAIN, Personality, personality_named

RING_PERIOD_S = 6.0
FAST_RING_PERIOD_S = 0.5
FAST_FACTOR = 0.002  # what is left of the delays of dialling, handshake and hanging up
CALLER_NAME = "TELED EMULATOR"


class Exchange(Clock):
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
        super().__init__(now)
        self.baud = check_baud(baud)
        self.paced = paced
        self.faults = faults
        self.tick = tick
        self.modems: dict[str, Modem] = {}
        self.epoch = 0.0  # the local time at which `now` was 0, in Unix seconds, for caller ID
        self.log: Callable[[str], None] | None = None  # told of calls and of the AT dialogue
        self._personality = personality
        self._seed = seed
        self._haste = FAST_FACTOR if fast else 1.0
        self._ring_period = FAST_RING_PERIOD_S if fast else RING_PERIOD_S
        self._outside: dict[str, Callable[[], Subscriber]] = {}
        self._calls_made: Counter[str] = Counter()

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
        number = self._vacant(number)
        if not (name.isascii() and name.isprintable()):
            raise ValueError(f"a name for caller ID must be printable ASCII, not {name!r}")
        personality = personality or self._personality
        if not isinstance(personality, Personality):
            names = personality if isinstance(personality, str) else ",".join(personality)
            personality = personality_named(names)
        baud = self.baud if baud is None else baud
        modem = Modem(self, number, name, baud, faults or self.faults, personality)
        self.modems[number] = modem
        return modem

    def _note(self, message: str) -> None:
        if self.log:
            self.log(message)

    def _add_outside(self, number: str, make_line: Callable[[], Subscriber]) -> None:
        """Give each call to `number` a new line of its own."""
        self._outside[self._vacant(number)] = make_line

    def _vacant(self, number: str) -> str:
        number = check_number(number)
        if number in self.modems or number in self._outside:
            raise ValueError(f"the number {number} is given twice")
        return number

    def _route(self, caller: Subscriber, numbers: Iterable[str]) -> bool:
        """Ring the first of `numbers` that exists. Return whether the caller hears a busy tone."""
        number = next((n for n in numbers if n in self.modems or n in self._outside), None)
        if number is None:
            self._note(f"{caller.number} has dialled no number that exists")
            return False
        callee = self.modems.get(number) or self._outside[number]()
        busy = callee._off_hook or callee._call is not None
        self._note(f"{caller.number} dials {number}{', which is busy' if busy else ''}")
        if not busy and not callee.faults.no_dialtone:
            Call(self, caller, callee)
        return busy

    def _next_seed(self, number: str) -> str:
        """A call's faults depend on who makes it, and not on what other lines are doing."""
        self._calls_made[number] += 1
        return f"{self._seed}/{number}/{self._calls_made[number]}"
