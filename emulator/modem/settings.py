"""The commands that read and change a modem's settings, text settings and S registers."""

from teled.emulator.models.schema import slot_name
from teled.emulator.modem.console import Console
from teled.emulator.modem.profile import is_basic, register_of
from teled.emulator.modem.syntax import CommandError, Typed, commands_in, require


class SettingCommands:
    def __init__(self, console: Console) -> None:
        self._console, self._model, self._memory = console, console.model, console.memory
        self._register = 0  # the last that was named

    def setting(self, command: Typed) -> None:
        name, row = command.name, self._model.settings[command.name]
        if command.operator == "?":
            self._inform(name, ",".join(self._values(name)))
        elif command.operator == "=?":
            self._inform(name, ",".join(f"({setting.values.text})" for setting in row))
        elif is_basic(name):
            require(not command.operator and not command.text)
            self._change(name, str(command.number or 0))
        else:
            require(command.operator == "=")
            self._change(name, command.text)
        if name == self._model.power_on_setting:
            slot = self._memory.profile.settings[name]
            self._memory.power_on_slot = min(slot, len(self._memory.stored) - 1)
            self._memory.on_store()

    def text(self, command: Typed) -> None:
        if command.operator == "?":
            self._inform(command.name, self._memory.profile.texts[command.name])
        else:
            require(command.operator == "=")
            self._memory.profile.texts[command.name] = command.text

    def register(self, command: Typed) -> None:
        """Without a number, ? and = act on the last register that was named."""
        number = self._register if command.number is None else command.number
        register = register_of(self._model, number)
        if register is None:
            raise CommandError
        self._register, registers = number, self._memory.profile.registers
        if command.operator == "?":
            self._console.inform(str(registers[number]).zfill(self._model.framing.register_digits))
        elif command.operator == "=":
            value = _number(command.text or "0")
            require(value in register.values)
            registers[number] = value
            self._console.wording.refresh()
        else:
            require(self._model.syntax.style in ("v250", "vendor"))

    def modulation(self, command: Typed) -> None:
        """V.250 6.4.1: a carrier, then automode and the least and greatest rate each way."""
        name, profile, carriers = command.name, self._memory.profile, self._model.carriers
        require(name in self._model.settings)
        carrier, _, values = command.text.partition(",")
        if command.operator == "?":
            self._inform(name, ",".join([profile.carrier, *self._values(name)]))
        elif command.operator == "=?":
            names = ",".join(one for one in carriers if not one.isdigit())
            ranges = (f"({setting.values.text})" for setting in self._model.settings[name])
            self._inform(name, ",".join([f"({names})", *ranges]))
        else:
            require(command.operator == "=" and (not carrier or carrier in carriers))
            self._change(name, values, afresh=bool(carrier))
            profile.carrier = carrier or profile.carrier

    def assign(self, commands: str) -> None:
        """Carry out the settings that a command implies. They imply nothing in their turn."""
        for command in commands_in(f"AT{commands}", self._model, style="vendor"):
            if command.name in self._model.settings:
                self.setting(command)
            else:
                require(command.name == "S")
                self.register(command)

    def _values(self, name: str) -> list[str]:
        places = range(len(self._model.settings[name]))
        return [str(self._memory.profile.settings[slot_name(name, place)]) for place in places]

    def _change(self, name: str, text: str, afresh: bool = False) -> None:
        """An omitted value stays as it is (V.250 5.4.2.3), or if `afresh` is the factory's."""
        row, given = self._model.settings[name], text.split(",")
        require(len(given) <= len(row))
        changes = {slot_name(name, n): one.factory for n, one in enumerate(row)} if afresh else {}
        for place, value in enumerate(given):
            if value:
                require(_number(value) in row[place].values)
                changes[slot_name(name, place)] = int(value)
        self._memory.profile.settings |= changes
        self._console.wording.refresh()

    def _inform(self, name: str, text: str) -> None:
        """The fax and voice commands are older than V.250's rule that a reply repeats the name."""
        named = name.startswith(("+", "-")) and not name.startswith(("+F", "+V"))
        self._console.inform(f"{name}: {text}" if named else text)


def _number(text: str) -> int:
    require(text.isdigit())
    return int(text)
