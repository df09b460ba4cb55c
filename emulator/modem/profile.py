"""A modem's settings and S registers: their ranges, factory values and the wording of results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Setting(NamedTuple):
    factory: int
    allowed: Sequence[int]


SETTINGS = {
    "B": Setting(1, range(2)),
    "E": Setting(1, range(2)),
    "L": Setting(1, range(4)),
    "M": Setting(1, range(4)),
    "N": Setting(1, range(2)),
    "Q": Setting(0, range(2)),
    "V": Setting(1, range(2)),
    "W": Setting(0, range(3)),
    "X": Setting(4, range(5)),
    "Y": Setting(0, range(2)),
    "&C": Setting(1, range(2)),
    "&D": Setting(2, range(4)),
    "&G": Setting(0, range(3)),
    "&K": Setting(3, (0, 3, 4)),
    "&Q": Setting(5, range(10)),
    "&R": Setting(1, range(2)),
    "&S": Setting(0, range(2)),
    "&Y": Setting(0, range(2)),
    "%C": Setting(0, range(4)),
    "\\N": Setting(0, range(6)),
}

_PORT_SPEEDS = (0, 300, 1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200)

# Extended parameters (V.250 5.4.4), each a list of values.
PARAMETERS = {
    "+FCLASS": (Setting(0, (0,)),),
    "+VCID": (Setting(0, range(2)),),
    "+IPR": (Setting(0, _PORT_SPEEDS),),
    "+ICF": (Setting(3, range(7)), Setting(3, range(4))),
    "+IFC": (Setting(2, range(3)), Setting(2, range(3))),
    "+MR": (Setting(0, range(2)),),
    "+ER": (Setting(0, range(2)),),
    "+DR": (Setting(0, range(2)),),
}


class S(IntEnum):
    """The registers that mean something. The others only hold their value."""

    ANSWER_RINGS = 0
    RINGS = 1
    ESCAPE = 2
    CR = 3
    LF = 4
    ERASE = 5
    BLIND_DIAL_S = 6
    CARRIER_WAIT_S = 7
    COMMA_S = 8
    DETECT_100MS = 9
    LOSS_GRACE_100MS = 10
    TONE_MS = 11
    GUARD_20MS = 12
    DTR_10MS = 25


PROFILE_SLOTS, NUMBER_SLOTS, REGISTER_COUNT = 2, 4, 100
_BYTE, _ASCII = range(256), range(128)
PLAIN_REGISTER = Setting(0, _BYTE)
REGISTERS: dict[int, Setting] = {
    S.ANSWER_RINGS: Setting(0, _BYTE),
    S.RINGS: Setting(0, _BYTE),
    S.ESCAPE: Setting(43, _BYTE),
    S.CR: Setting(13, _ASCII),
    S.LF: Setting(10, _ASCII),
    S.ERASE: Setting(8, _ASCII),
    S.BLIND_DIAL_S: Setting(2, _BYTE),
    S.CARRIER_WAIT_S: Setting(50, range(1, 256)),  # V.250 6.3.10
    S.COMMA_S: Setting(2, _BYTE),
    S.DETECT_100MS: Setting(6, _BYTE),
    S.LOSS_GRACE_100MS: Setting(14, _BYTE),
    S.TONE_MS: Setting(95, _BYTE),
    S.GUARD_20MS: Setting(50, _BYTE),
    S.DTR_10MS: Setting(5, _BYTE),
}

# The first nine are V.250's and Hayes's; above them vendors disagree, and these are Rockwell's.
RESULT_CODES = {
    "OK": 0,
    "CONNECT": 1,
    "RING": 2,
    "NO CARRIER": 3,
    "ERROR": 4,
    "CONNECT 1200": 5,
    "NO DIALTONE": 6,
    "BUSY": 7,
    "NO ANSWER": 8,
    "CONNECT 600": 9,
    "CONNECT 2400": 10,
    "CONNECT 4800": 11,
    "CONNECT 9600": 12,
    "CONNECT 7200": 13,
    "CONNECT 12000": 14,
    "CONNECT 14400": 15,
    "CONNECT 19200": 16,
    "CONNECT 38400": 17,
    "CONNECT 57600": 18,
    "CONNECT 115200": 19,
    "DELAYED": 24,
    "BLACKLISTED": 32,
    "NO DIAL TONE": 6,
}

MODULATIONS = {300: "V21", 1200: "V22", 2400: "V22B", 9600: "V32", 14400: "V32B"}  # by top speed

# V.250 6.4.1: +MS names a carrier; then come automode, and the least and greatest rate each way.
CARRIERS = {name: top for top, name in MODULATIONS.items()} | {"B103": 300, "B212": 1200, "V34": 0}
MODULATION_VALUES = (Setting(1, range(2)), *[Setting(0, range(115201))] * 4)

_FACTORY_SETTINGS = {name: setting.factory for name, setting in SETTINGS.items()}
_FACTORY_PARAMETERS = {name: tuple(v.factory for v in row) for name, row in PARAMETERS.items()}
_FACTORY_PARAMETERS["+MS"] = tuple(value.factory for value in MODULATION_VALUES)
_FACTORY_REGISTERS = bytes(REGISTERS.get(n, PLAIN_REGISTER).factory for n in range(REGISTER_COUNT))


@dataclass
class Profile:
    """All that &W stores and Z restores. A new one holds the factory's values."""

    settings: dict[str, int] = field(default_factory=_FACTORY_SETTINGS.copy)
    parameters: dict[str, tuple[int, ...]] = field(default_factory=_FACTORY_PARAMETERS.copy)
    registers: bytearray = field(default_factory=lambda: bytearray(_FACTORY_REGISTERS))
    pulse: bool = False
    carrier: str = "V34"

    def copy(self) -> "Profile":
        values = self.settings.copy(), self.parameters.copy(), self.registers.copy()
        return Profile(*values, self.pulse, self.carrier)

    def top_speed(self, baud: int) -> int:
        """What +MS leaves of a modem's own top speed. A limit of 0 is none."""
        limits = CARRIERS[self.carrier], *self.parameters["+MS"][2::2]
        slowest = min(MODULATIONS)
        return min([baud, *(max(limit, slowest) for limit in limits if limit)])

    def result(self, words: str) -> bytes:
        """A result code as the computer gets it (V.250 6.2.5, 6.2.6)."""
        if self.settings["Q"]:
            return b""
        if self.settings["V"]:
            return self.information(words)
        nearest = "CONNECT" if words.startswith("CONNECT") else "NO CARRIER"
        code = RESULT_CODES.get(words.partition("/")[0], RESULT_CODES[nearest])
        return b"%d%c" % (code, self.registers[S.CR])

    def progress(self, words: str) -> bytes:
        """A report on a call's progress. It has no number, so V0 hides it."""
        return self.result(words) if self.settings["V"] else b""

    def reports(self, baud: int) -> list[str]:
        """What +MR, +ER and +DR ask to have said before CONNECT (V.250 6.4.3, 6.5.5, 6.6.3)."""
        modulation = next((name for top, name in MODULATIONS.items() if baud <= top), "V34")
        reports = {
            "+MR": (f"+MCR: {modulation}", f"+MRR: {baud}"),
            "+ER": ("+ER: NONE",),
            "+DR": ("+DR: NONE",),
        }
        return [line for name in reports if self.parameters[name][0] for line in reports[name]]

    def information(self, *lines: str) -> bytes:
        """Information text as the computer gets it (V.250 6.2.6)."""
        end = bytes(self.registers[S.CR : S.LF + 1])
        text = b"".join(line.encode("ascii", "replace") + end for line in lines)
        return end + text if self.settings["V"] else text

    def listing(self) -> list[str]:
        """The lines that &V shows."""
        settings = [f"{name}{value}" for name, value in self.settings.items()]
        registers = [f"S{number:02}:{self.registers[number]:03}" for number in REGISTERS]
        return [
            " ".join([*settings, "P" if self.pulse else "T"]),
            " ".join(registers[:7]),
            " ".join(registers[7:]),
        ]


class Memory:
    """A modem's active profile, and what it keeps while its power is off."""

    def __init__(self) -> None:
        self.profile = Profile()
        self.stored = [Profile() for _ in range(PROFILE_SLOTS)]
        self.numbers = [""] * NUMBER_SLOTS
        self.power_on_slot = 0

    def load(self, slot: int | None = None) -> None:
        self.profile = self.stored[self.power_on_slot if slot is None else slot].copy()
