"""Runs command lines, by the commands, settings and replies that a modem's model lists."""

import re
from collections.abc import Callable, Iterator

from teled.emulator.models.schema import Action, Event, reply_key
from teled.emulator.modem.console import Console
from teled.emulator.modem.control import COMMAND_STATES, CallControl, State
from teled.emulator.modem.profile import S
from teled.emulator.modem.settings import SettingCommands
from teled.emulator.modem.syntax import CommandError, Typed, commands_in, require

WAIT_FOR_SPACE = "{space}"  # in an information text
_STORED_NUMBER = re.compile(r"([\d*#TPW,@!()-]*)S(?:=(\d+).*|=?;?)")  # V.250 6.3.1.8


class Interpreter:
    def __init__(self, console: Console, control: CallControl) -> None:
        self._console, self._control = console, control
        self._model, self._memory, self._wording = console.model, console.memory, console.wording
        self._settings = SettingCommands(console)
        self._last_dialed = ""
        self._listening = False
        self._rest: Iterator[Typed] = iter(())  # of the line that is being run
        self._result: Event | None = None  # what that line will end with
        self.next_page: str | None = None  # information that waits for a space to be typed

    def run(self, line: str) -> None:
        """`line` begins with its AT. A reply that the model lists replaces the modem's own."""
        console = self._console
        replies = self._model.replies
        reply = replies.get(reply_key(line[2:])) if replies and line[:2].upper() == "AT" else None
        if reply is None:
            console.say(self._wording.framed(self._model.framing.after_line))
            self._start(line)
            return
        if "ERROR" not in re.findall("[^\r\n]+", reply)[-1:]:
            console.silenced = True
            self._start(line)
            console.silenced, self.next_page = False, None
        console.say(self._wording.literal(reply))

    def store_as_profiles(self, commands: str) -> None:
        """Run `commands` and store what they set. Raises ValueError if they do anything else."""
        if commands.isascii() and commands.isprintable():
            self._start(commands if commands[:2].upper() == "AT" else f"AT{commands}")
        if self._result != "ok" or self._control.state is not State.IDLE or self.next_page:
            self._control.go_idle()
            problem = f"the model {self._model.name} does not take {commands!r} as settings"
            hint = "; an init string from tcpser needs --model tcpser"
            raise ValueError(problem if self._model.syntax.ignores_unknown else problem + hint)
        self._memory.stored = [self._memory.profile.copy()] * len(self._memory.stored)

    def resume(self) -> None:
        """Go on with the line. A command that takes time stops it, and resumes or ends it later."""
        try:
            while command := next(self._rest, None):
                self._run_one(command)
                if self._control.state not in COMMAND_STATES or self.next_page is not None:
                    return
        except CommandError:
            self._result = "error"
        self._console.update_signals()
        if self._result:
            self._console.report(self._result)

    def turn_page(self) -> None:
        text, self.next_page = self.next_page or "", None
        self._show(text)
        if self.next_page is None:
            self.resume()

    def _start(self, line: str) -> None:
        self._rest, self._result = commands_in(line, self._model), "ok"
        self.resume()

    def _end_line(self, result: Event | None) -> None:
        self._rest, self._result = iter(()), result

    def _run_one(self, command: Typed) -> None:
        syntax = self._model.syntax
        if command.name in syntax.last_on_line:
            self._rest = iter(())
        if command.name in syntax.clear_errors:
            self._result = "ok"
        try:
            self._execute(command)
        except CommandError:
            if not syntax.clear_errors:
                raise
            self._result = "error"  # and the line goes on

    def _execute(self, command: Typed) -> None:
        model = self._model
        if command.name in self._console.personality.rejects:
            raise CommandError
        name = model.aliases.get(command.name, command.name)
        command = command._replace(name=name)
        numbered = f"{name}{command.number or 0}"
        bare = name + command.operator if command.number is None else numbered
        text = model.information.get(
            bare, None if command.operator else model.information.get(numbered)
        )
        if text is not None:
            self._control.note_facts()
            self._show(self._wording.fill(text))
        elif entry := model.commands.get(bare) or model.commands.get(name):
            named_whole = bare != name and bare in model.commands
            if entry.does != "register" and not named_whole:
                require(command.number is None or command.number in entry.values)
            _ACTIONS[entry.does](self, command)
        elif name in model.settings:
            self._settings.setting(command)
        elif name in model.texts:
            self._settings.text(command)
        else:
            is_test = command.operator == "=?" and name in model.information  # V.250 5.4.3.2
            require(is_test or model.syntax.ignores_unknown)
        if not command.operator and (implied := model.implies.get(numbered)):
            self._settings.assign(implied)

    def _show(self, text: str) -> None:
        page, waits, rest = text.partition(WAIT_FOR_SPACE)
        self._console.inform(*page.splitlines())
        self.next_page = rest if waits else None

    def _answer(self, command: Typed) -> None:
        if command.number:
            self._listen(command)
        elif not self._control.answer():
            self._end_line("nothing_to_answer")

    def _listen(self, command: Typed) -> None:
        """A listener keeps the settings of its time until 0 closes it. Calls come without one."""
        if not (command.number and self._listening):
            self._listening = bool(command.number)
            settings = self._memory.profile.settings.items()
            self._wording.note(
                {f"listen:{name}": value if command.number else "" for name, value in settings}
            )

    def _dial(self, command: Typed) -> None:
        text = command.text
        more = ";" if text.endswith(";") else ""
        if text[:1].upper() == "L" and self._redials(text):
            text = self._last_dialed + more
        elif found := not self._model.network and _STORED_NUMBER.fullmatch(text):
            text = found[1] + self._stored_number(int(found[2] or 0)) + more
        self._control.dial(text, then=self.resume)
        self._last_dialed = text.removesuffix(";") or self._last_dialed

    def _redials(self, text: str) -> bool:
        """L counts only straight after D. On a network it may also begin a host's name."""
        known = "L" in self._model.syntax.dial_modifiers
        return known and not (len(text) > 1 if self._model.network else re.search("[.:]", text))

    def _dial_stored(self, command: Typed) -> None:
        self._control.dial(self._stored_number(command.number or 0), then=self.resume)

    def _stored_number(self, slot: int) -> str:
        require(slot < len(self._memory.numbers))
        return self._memory.numbers[slot]

    def _hook(self, command: Typed) -> None:
        if command.number:
            self._control.pick_up()
            return
        self._control.note_facts()
        if self._wording.lines("hung_up"):
            self._end_line("hung_up")

        def then() -> None:
            self._console.report("on_hook")
            self.resume()

        if self._control.hang_up(then, by_command=True):
            self._console.report("on_hook")

    def _end_call(self, command: Typed) -> None:
        require(self._control.state is not State.IDLE)
        self._hook(command)

    def _reset(self, command: Typed) -> None:
        require((command.number or 0) < len(self._memory.stored))
        self._console.load_profile(command.number or 0)
        if self._console.personality.ok_twice:
            self._console.report("ok")
        self._control.hang_up(then=self.resume, by_command=True)

    def _factory(self, command: Typed) -> None:
        self._memory.profile = self._memory.factory.copy()
        self._wording.refresh()

    def _dial_method(self, pulse: bool) -> None:
        self._memory.profile.pulse = pulse

    def _store_profile(self, command: Typed) -> None:
        require((command.number or 0) < len(self._memory.stored))
        stored = self._memory.stored[command.number or 0] = self._memory.profile.copy()
        stored.registers[S.RINGS] = self._memory.factory.registers[S.RINGS]
        self._memory.on_store()

    def _store_number(self, command: Typed) -> None:
        number = self._stored_number(command.number or 0)
        if command.operator == "?":
            self._console.inform(number)
        else:
            require(command.operator == "=")
            self._memory.numbers[command.number or 0] = command.text
            self._memory.on_store()

    def _view(self, command: Typed) -> None:
        inform, memory = self._console.inform, self._memory
        inform("ACTIVE PROFILE:", *memory.profile.listing(self._model))
        for slot, profile in enumerate(memory.stored):
            inform(f"STORED PROFILE {slot}:", *profile.listing(self._model))
        inform("TELEPHONE NUMBERS:", *(f"{n}={text}" for n, text in enumerate(memory.numbers)))

    def _repeat_caller_id(self, command: Typed) -> None:
        if command.operator == "=?":
            self._console.inform("(0,1)")
            return
        require(command.operator != "?" and command.text in ("", "0", "1"))
        if lines := self._control.ringer.caller_id(raw=command.text == "1"):
            self._console.inform(*lines)


_ACTIONS: dict[Action, Callable[[Interpreter, Typed], None]] = {
    "answer": Interpreter._answer,
    "listen": Interpreter._listen,
    "dial": Interpreter._dial,
    "dial_stored": Interpreter._dial_stored,
    "hook": Interpreter._hook,
    "end_call": Interpreter._end_call,
    "online": lambda self, command: self._control.return_online(),
    "pulse": lambda self, command: self._dial_method(pulse=True),
    "tone": lambda self, command: self._dial_method(pulse=False),
    "register": lambda self, command: self._settings.register(command),
    "reset": Interpreter._reset,
    "factory": Interpreter._factory,
    "store_profile": Interpreter._store_profile,
    "store_number": Interpreter._store_number,
    "view": Interpreter._view,
    "modulation": lambda self, command: self._settings.modulation(command),
    "repeat_caller_id": Interpreter._repeat_caller_id,
    "nothing": lambda self, command: None,
}
