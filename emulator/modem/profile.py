"""A modem's settings and S registers, and what it keeps of them while its power is off."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import msgspec

from teled.emulator.models.schema import Model, Register, slot_name
from teled.emulator.modem.editor import LINE_LIMIT

SLOWEST_CARRIER = 300
_ANY_BYTE = Register()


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
    HANG_UP_S = 38


def register_of(model: Model, number: int) -> Register | None:
    """The register that commands know by this number, if there is one."""
    unlisted = _ANY_BYTE if number < 256 and number in model.syntax.other_registers else None
    register = model.registers.get(f"S{number}", unlisted)
    return register if register and register.values else None


def is_basic(name: str) -> bool:
    """Whether a setting's value follows its name (&K3), as against an equals sign (+IFC=2)."""
    return name[0] not in "+#" and not (name[0] == "-" and len(name) > 2)


@dataclass
class Profile:
    """All that &W stores and Z restores."""

    settings: dict[str, int]  # by `slot_name`
    texts: dict[str, str]
    registers: bytearray
    pulse: bool = False
    carrier: str = ""  # as +MS names it

    @classmethod
    def factory(cls, model: Model) -> "Profile":
        settings = {
            slot_name(name, place): setting.factory
            for name, row in model.settings.items()
            for place, setting in enumerate(row)
        }
        registers = bytearray(256)
        registers[S.ESCAPE : S.ERASE + 1] = b"+\r\n\b"  # for a model that lists none of these
        for name, register in model.registers.items():
            if register.factory is not None:
                registers[int(name[1:])] = register.factory
        return cls(settings, dict(model.texts), registers, carrier=next(iter(model.carriers), ""))

    def copy(self) -> "Profile":
        values = self.settings.copy(), self.texts.copy(), self.registers.copy()
        return Profile(*values, self.pulse, self.carrier)

    def top_speed(self, model: Model, baud: int) -> int:
        """What the model and its settings leave of a modem's top speed. A limit of 0 is none."""
        settings = self.settings
        limits = [model.top_baud, model.carriers.get(self.carrier, 0)]
        limits += settings.get("+MS.3", 0), settings.get("+MS.5", 0)  # the greatest rates
        for name, speeds in model.speed_limits.items():
            limits += speeds[settings.get(name, 0) :][:1]
        return min([baud, *(max(limit, SLOWEST_CARRIER) for limit in limits if limit)])

    def listing(self, model: Model) -> list[str]:
        """The settings and the registers, as lines for a person to read."""
        settings = [f"{name}{self.settings[name]}" for name in model.settings if is_basic(name)]
        numbers = sorted(int(name[1:]) for name, one in model.registers.items() if one.values)
        registers = [f"S{number:02}:{self.registers[number]:03}" for number in numbers]
        rows = (" ".join(registers[start : start + 7]) for start in range(0, len(registers), 7))
        return [" ".join([*settings, "P" if self.pulse else "T"]), *rows]


class _SavedProfile(msgspec.Struct):
    """Only what differs from the factory's profile."""

    settings: dict[str, int]
    texts: dict[str, str]
    registers: dict[str, int]
    pulse: bool
    carrier: str


class _Saved(msgspec.Struct):
    version: Literal[1]
    model: str
    profiles: list[_SavedProfile]
    numbers: list[str]
    power_on_slot: int


class Memory:
    """A modem's active profile, its stored profiles and its stored numbers."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.factory = Profile.factory(model)
        self.profile = self.factory.copy()
        self.stored = [self.factory] * model.profiles  # replaced, and never changed in place
        self.numbers = [""] * model.numbers
        self.power_on_slot = 0
        self.on_store: Callable[[], None] = lambda: None

    def load(self, slot: int | None = None) -> None:
        self.profile = self.stored[self.power_on_slot if slot is None else slot].copy()

    def save(self) -> dict[str, Any]:
        profiles = [self._differences(profile) for profile in self.stored]
        saved = _Saved(1, self._model.name, profiles, self.numbers, self.power_on_slot)
        return dict(msgspec.to_builtins(saved))

    def restore(self, data: object) -> None:
        """Take back what `save` gave. Raises ValueError, and then changes nothing."""
        try:
            saved = msgspec.convert(data, _Saved)
        except msgspec.ValidationError as error:
            raise ValueError(f"this is not a modem's saved memory: {error}") from None
        if saved.model != self._model.name:
            raise ValueError(f"it was saved by the model {saved.model!r}, not {self._model.name!r}")
        sizes = len(saved.profiles), len(saved.numbers)
        _require(sizes == (len(self.stored), len(self.numbers)), "this many profiles or numbers")
        _require(0 <= saved.power_on_slot < len(self.stored), f"profile {saved.power_on_slot}")
        _require(all(map(_can_be_typed, saved.numbers)), "one of the stored numbers")
        self.stored = [self._restored(profile) for profile in saved.profiles]
        self.numbers, self.power_on_slot = saved.numbers, saved.power_on_slot

    def _differences(self, profile: Profile) -> _SavedProfile:
        factory = self.factory
        pairs = enumerate(zip(profile.registers, factory.registers, strict=True))
        return _SavedProfile(
            dict(sorted(profile.settings.items() - factory.settings.items())),
            dict(sorted(profile.texts.items() - factory.texts.items())),
            {str(number): value for number, (value, usual) in pairs if value != usual},
            profile.pulse,
            profile.carrier,
        )

    def _restored(self, saved: _SavedProfile) -> Profile:
        model, profile = self._model, self.factory.copy()
        allowed = {
            slot_name(name, place): setting.values
            for name, row in model.settings.items()
            for place, setting in enumerate(row)
        }
        for name, value in saved.settings.items():
            _require(value in allowed.get(name, ()), f"{value} for {name!r}")
        for name, text in saved.texts.items():
            _require(name in model.texts and _can_be_typed(text), f"the text for {name!r}")
        for name, value in saved.registers.items():
            register = register_of(model, int(name)) if name.isdecimal() else None
            _require(register is not None and value in register.values, f"{value} for S{name}")
            profile.registers[int(name)] = value
        _require(saved.carrier in (*model.carriers, profile.carrier), repr(saved.carrier))
        profile.settings |= saved.settings
        profile.texts |= saved.texts
        profile.pulse, profile.carrier = saved.pulse, saved.carrier
        return profile


def _can_be_typed(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text) <= LINE_LIMIT


def _require(fits: bool, what: str) -> None:
    if not fits:
        raise ValueError(f"this model of modem cannot store {what}")
