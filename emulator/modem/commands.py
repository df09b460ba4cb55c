"""What each AT command does."""

from collections.abc import Callable, Iterator

from teled.emulator.modem.console import Console
from teled.emulator.modem.control import COMMAND_STATES, CallControl
from teled.emulator.modem.profile import (
    CARRIERS,
    MODULATION_VALUES,
    NUMBER_SLOTS,
    PARAMETERS,
    PLAIN_REGISTER,
    PROFILE_SLOTS,
    REGISTER_COUNT,
    REGISTERS,
    SETTINGS,
    Profile,
    S,
    Setting,
)
from teled.emulator.modem.syntax import Command, CommandError, commands_in

MAKER, MODEL, REVISION = "teled", "teled Hayes modem emulator", "1"
ALIASES = {"#CID": "+VCID"}  # Rockwell's older name
IDENTITY = {
    "+GMI": MAKER,
    "+GMM": MODEL,
    "+GMR": REVISION,
    "+GSN": "{number}",
    "+GCAP": "+GCAP: +FCLASS,+MS",
}
# I0 is a product code, I1 a ROM checksum and I2 its verdict. Modems fill the rest as they like.
INFORMATION = ("{baud}", "255", "OK", MODEL, MAKER, "{number}", MODEL, MODEL, MODEL, MODEL)


class Interpreter:
    """Runs command lines, and gives each its result."""

    def __init__(self, console: Console, control: CallControl) -> None:
        self._console, self._control, self._memory = console, control, console.memory
        self._register = 0  # the last that was named
        self._last_dialed = ""
        self._rest: Iterator[Command] = iter(())

    def run(self, line: str) -> None:
        self._rest = commands_in(line)
        self.resume()

    def resume(self) -> None:
        """Go on with the line. A command that takes time stops it, and resumes or ends it later."""
        try:
            for command in self._rest:
                self._execute(command)
                if self._control.state not in COMMAND_STATES:
                    return
        except CommandError:
            self._console.report("ERROR")
        else:
            self._console.report("OK")

    def _execute(self, command: Command) -> None:
        if command.name in self._console.personality.rejects:
            raise CommandError
        command = command._replace(name=ALIASES.get(command.name, command.name))
        if command.name not in COMMANDS:
            raise CommandError
        COMMANDS[command.name](self, command)
        self._console.update_signals()

    def _describe(self, template: str) -> None:
        self._console.inform(template.format(baud=self._control.baud, number=self._console.number))

    def _setting(self, command: Command) -> None:
        value = _checked(command.number, SETTINGS[command.name])
        self._memory.profile.settings[command.name] = value
        if command.name == "&Y":
            self._memory.power_on_slot = value

    def _dial_method(self, command: Command) -> None:
        _below(1, command.number)
        self._memory.profile.pulse = command.name == "P"

    def _s_register(self, command: Command) -> None:
        if command.number is not None:
            self._register = _below(REGISTER_COUNT, command.number)
        registers, number = self._memory.profile.registers, self._register
        if command.operator == "?":
            self._console.inform(f"{registers[number]:03}")
        elif command.operator == "=":
            registers[number] = _checked(int(command.text), REGISTERS.get(number, PLAIN_REGISTER))

    def _parameter(self, command: Command) -> None:
        name, row = command.name, PARAMETERS[command.name]
        parameters = self._memory.profile.parameters
        # The fax and voice commands are older than V.250's rule that a reply repeats the name.
        prefix = "" if name in ("+FCLASS", "+VCID") else f"{name}: "
        if command.operator == "?":
            self._console.inform(prefix + ",".join(map(str, parameters[name])))
        elif command.operator == "=?":
            ranges = ",".join(f"({','.join(map(str, value.allowed))})" for value in row)
            self._console.inform("0" if name == "+FCLASS" else prefix + ranges)
        elif command.operator:
            parameters[name] = _changed(parameters[name], command.text, row)
        else:
            raise CommandError

    def _modulation(self, command: Command) -> None:
        profile, row = self._memory.profile, self._memory.profile.parameters["+MS"]
        carrier, _, values = command.text.partition(",")
        if command.operator == "?":
            self._console.inform("+MS: " + ",".join(map(str, (profile.carrier, *row))))
        elif command.operator == "=?":
            ranges = (f"(0-{value.allowed[-1]})" for value in MODULATION_VALUES)
            self._console.inform(f"+MS: ({','.join(CARRIERS)}),{','.join(ranges)}")
        elif command.operator and (not carrier or carrier in CARRIERS):
            # A new carrier starts the other values afresh.
            old = (Profile() if carrier else profile).parameters["+MS"]
            profile.parameters["+MS"] = _changed(old, values, MODULATION_VALUES)
            profile.carrier = carrier or profile.carrier
        else:
            raise CommandError

    def _identify(self, command: Command) -> None:
        if not command.operator:
            self._describe(IDENTITY[command.name])
        elif command.operator != "=?":
            raise CommandError

    def _information(self, command: Command) -> None:
        self._describe(INFORMATION[_below(len(INFORMATION), command.number)])

    def _answer(self, command: Command) -> None:
        _below(1, command.number)
        self._control.answer()

    def _dial(self, command: Command) -> None:
        text = command.text
        method = text[:1] if text.startswith(("T", "P")) else ""
        rest = text.removeprefix(method)
        more = ";" if text.endswith(";") else ""
        if rest.removesuffix(";") == "L":
            text = method + self._last_dialed + more
        elif rest.startswith("S=") or rest.removesuffix(";") == "S":
            slot = rest[2:].removesuffix(";") or "0"
            stored = self._memory.numbers[
                _below(NUMBER_SLOTS, int(slot) if slot.isdigit() else None)
            ]
            text = method + stored + more
        self._control.dial(text, then=self.resume)
        self._last_dialed = text.removesuffix(";").lstrip("TP") or self._last_dialed

    def _hook(self, command: Command) -> None:
        if _below(2, command.number):
            self._control.pick_up()
        else:
            self._control.hang_up(then=self.resume)

    def _online(self, command: Command) -> None:
        _below(2, command.number)
        self._control.return_online()

    def _reset(self, command: Command) -> None:
        self._memory.load(_below(PROFILE_SLOTS, command.number))
        if self._console.personality.ok_twice:
            self._console.report("OK")
        self._control.hang_up(then=self.resume)

    def _factory(self, command: Command) -> None:
        _below(PROFILE_SLOTS, command.number)
        self._memory.profile = Profile()

    def _store_profile(self, command: Command) -> None:
        stored = self._memory.profile.copy()
        stored.registers[S.RINGS] = 0
        self._memory.stored[_below(PROFILE_SLOTS, command.number)] = stored

    def _store_number(self, command: Command) -> None:
        slot = _below(NUMBER_SLOTS, command.number)
        if command.operator == "?":
            self._console.inform(self._memory.numbers[slot])
        else:
            self._memory.numbers[slot] = command.text

    def _view(self, command: Command) -> None:
        _below(1, command.number)
        self._console.inform("ACTIVE PROFILE:", *self._memory.profile.listing())
        for slot, profile in enumerate(self._memory.stored):
            self._console.inform(f"STORED PROFILE {slot}:", *profile.listing())
        numbers = (f"{slot}={text}" for slot, text in enumerate(self._memory.numbers))
        self._console.inform("TELEPHONE NUMBERS:", *numbers)


COMMANDS: dict[str, Callable[[Interpreter, Command], None]] = {
    "A": Interpreter._answer,
    "D": Interpreter._dial,
    "H": Interpreter._hook,
    "I": Interpreter._information,
    "O": Interpreter._online,
    "P": Interpreter._dial_method,
    "S": Interpreter._s_register,
    "T": Interpreter._dial_method,
    "Z": Interpreter._reset,
    "&F": Interpreter._factory,
    "&V": Interpreter._view,
    "&W": Interpreter._store_profile,
    "&Z": Interpreter._store_number,
    "+MS": Interpreter._modulation,
    **dict.fromkeys(SETTINGS, Interpreter._setting),
    **dict.fromkeys(PARAMETERS, Interpreter._parameter),
    **dict.fromkeys(IDENTITY, Interpreter._identify),
}


def _changed(old: tuple[int, ...], text: str, row: tuple[Setting, ...]) -> tuple[int, ...]:
    values, given = list(old), text.split(",")
    if len(given) > len(row):
        raise CommandError
    for place, value in enumerate(given):
        if value:  # 5.4.2.3: an omitted value stays as it is
            values[place] = _checked(int(value) if value.isdigit() else None, row[place])
    return tuple(values)


def _checked(value: int | None, setting: Setting) -> int:
    if value is None or value not in setting.allowed:
        raise CommandError
    return value


def _below(limit: int, value: int | None) -> int:
    return _checked(value, Setting(0, range(limit)))
