r"""A telephone exchange with any number of modems, on virtual time.

Apart from loading a model's file, it does no I/O and reads no clock. Each call on a modem acts
at `exchange.now`; `advance` moves that on, and `deadline` says when it next needs to.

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

import re
from collections.abc import Callable, Collection, Sequence

from teled.emulator.faults import PERFECT, Faults
from teled.emulator.models.file import ModelSource, load_model
from teled.emulator.modem.dial_string import check_number, split_host
from teled.emulator.modem.modem import Modem
from teled.emulator.modem.ringing import WITHHELD
from teled.emulator.network.channel import TICK_S, check_baud
from teled.emulator.network.line import Line
from teled.emulator.network.person import MOST_RINGS, PATIENCE_RINGS, Person
from teled.emulator.network.switch import Switch
from teled.emulator.network.terms import Timing
from teled.emulator.network.trunk import Trunk
from teled.emulator.personality import PLAIN, Personality, personality_named

RING_PERIOD_S = 6.0
FAST_RING_PERIOD_S = 0.5
FAST_FACTOR = 0.002  # what is left of the delays of dialling, handshake and hanging up
CALLER_NAME = "TELED EMULATOR"
NAME_LIMIT = 255


class Exchange(Switch):
    """`baud`, `faults`, `model` and `personality` are the defaults for the modems that are added.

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
        model: ModelSource = "plain",
        seed: int = 0,
        tick: float = TICK_S,
        now: float = 0.0,
    ) -> None:
        haste, ring_period = (FAST_FACTOR, FAST_RING_PERIOD_S) if fast else (1.0, RING_PERIOD_S)
        super().__init__(Timing(haste, ring_period, paced, tick), seed, now)
        self.baud = check_baud(baud)
        self.faults = faults
        self.modems: dict[str, Modem] = {}
        self._personality, self._model = personality, load_model(model)

    def add(
        self,
        number: str,
        *,
        baud: int | None = None,
        faults: Faults | None = None,
        personality: Personality | str | Sequence[str] | None = None,
        model: ModelSource | None = None,
        name: str = CALLER_NAME,
        init: str = "",
    ) -> Modem:
        """Install a line and a modem on it, with DTR high. `baud` is the modem's top speed.

        `model` is one of `teled.emulator.models.MODEL_NAMES`, or the path of a model file.
        `init` is commands, such as "S0=1", whose settings it has stored as its profiles.
        """
        number = self.check_vacant(number)
        _check_name(name)
        personality = personality or self._personality
        if not isinstance(personality, Personality):
            names = personality if isinstance(personality, str) else ",".join(personality)
            personality = personality_named(names)
        line = Line(number, name, faults or self.faults)
        baud = self.baud if baud is None else check_baud(baud)
        modem = Modem(self, line, baud, load_model(model or self._model), personality, init)
        self.modems[number], self._directory[number] = modem, lambda: line
        return modem

    def alias(self, alias: str, number: str) -> None:
        """Make `alias` reach `number`. It is a telephone number, HOST (any port) or HOST:PORT."""
        number = self._existing(number, self._directory)
        is_address = re.fullmatch(r"(\d{1,3}\.){3}\d{1,3}(:\d+)?", alias)
        if not is_address and re.fullmatch(r"[\d*#(). -]+", alias):
            self._directory[self.check_vacant(alias)] = self._directory[number]
            return
        host = split_host(alias)
        if host is None:
            raise ValueError(f"{alias!r} is not a telephone number, HOST or HOST:PORT")
        if host in self._hosts:
            raise ValueError(f"the alias {alias} is given twice")
        self._hosts[host] = number
        if is_address and number in self.modems:
            self.modems[number].line.address = host[0]

    def ring(
        self, number: str, caller: str = "O", name: str = "", rings: int | None = None
    ) -> Person:
        """A person rings a modem. `caller` is a number, P (withheld) or O (out of area)."""
        rings = PATIENCE_RINGS if rings is None else rings
        if type(rings) is not int or not 0 < rings <= MOST_RINGS:
            raise ValueError(f"rings must be a whole number from 1 to {MOST_RINGS}, not {rings!r}")
        caller = str(caller).upper()
        caller = caller if caller in WITHHELD else check_number(caller)
        return Person(self, self._existing(number, self.modems), caller, _check_name(name), rings)

    def add_outside(self, number: str, make_trunk: Callable[[], Trunk]) -> None:
        """Give each call to `number` a new trunk of its own."""
        self._directory[self.check_vacant(number)] = lambda: make_trunk().line

    def check_vacant(self, number: str) -> str:
        """Return `number` without punctuation, or raise ValueError if it cannot be given out."""
        number = check_number(number)
        if number in self._directory:
            raise ValueError(f"the number {number} is given twice")
        return number

    def _existing(self, number: str, among: Collection[str]) -> str:
        number = check_number(number)
        if number not in among:
            raise ValueError(f"there is no modem {number}: choose from {', '.join(self.modems)}")
        return number


def _check_name(name: str) -> str:
    if not (isinstance(name, str) and name.isascii() and name.isprintable()):
        raise ValueError(f"a name for caller ID must be printable ASCII, not {name!r}")
    if len(name) > NAME_LIMIT:
        raise ValueError(f"a name for caller ID may have {NAME_LIMIT} characters at most")
    return name
