"""Splits a command line into commands, as V.250 5.3 and 5.4 say or as a firmware does it."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from teled.emulator.models.schema import Model
from teled.emulator.modem.editor import LINE_LIMIT


class CommandError(Exception):
    """The command gives ERROR."""


def require(allowed: object) -> None:
    if not allowed:
        raise CommandError


class Typed(NamedTuple):
    """One command as it was typed."""

    name: str  # "E", "&D", "S", "+GMI"
    number: int | None = None
    operator: str = ""  # "=", "?" or "=?"
    text: str = ""  # a dial string, or what follows "="


def commands_in(line: str, model: Model, style: str | None = None) -> Iterator[Typed]:
    """Yield commands from left to right, so those before a mistake still run."""
    if line[:2].upper() != "AT" or len(line) - 2 > LINE_LIMIT:
        raise CommandError
    yield from _STYLES[style or model.syntax.style](line[2:], model)


def _matches(pattern: re.Pattern[str], line: str) -> Iterator[Typed]:
    """Each command has the groups `name`, `number`, `operator` and `text`, with any suffix."""
    place = 0
    while place < len(line):
        found = pattern.match(line, place)
        if found is None:
            raise CommandError
        place = found.end()
        parts = {key.rstrip("_"): part for key, part in found.groupdict().items() if part}
        name = parts.get("name", "S").replace(" ", "").upper()
        number = int(parts["number"]) if "number" in parts else None
        yield Typed(name, number, parts.get("operator", ""), parts.get("text", ""))


def _pattern(*forms: str) -> re.Pattern[str]:
    """Join the forms that a command may take. Underscores keep their groups' names apart."""
    named = (re.sub(r"<(\w+)>", rf"?P<\1{'_' * n}>", form) for n, form in enumerate(forms))
    return re.compile(f" *(?:{'|'.join(named)}) *", re.IGNORECASE)


def _standard(values: str, end: str) -> Callable[[str, Model], Iterator[Typed]]:
    pattern = _pattern(
        r"(<name>D)(<text>[^;]*;?)",
        r"(<name>&Z)(<number>\d*)(<operator>[?=])(<text>(?:(?<==).*)?)",
        r"(<name>[+#][A-Z][A-Z0-9!%\-./:_]*|-[A-Z]{3,4}(?=[=?]))"
        rf"(<operator>=\?|[?=]|)(<text>(?:(?<==){values})?)(?:{end})",
        r"(?:S(<number>\d*))?(<operator>[?=])(<text>(?:(?<==)\d*)?)",
        r"(<name>[&%\\-]?[A-Z])(<number>\d*)",
    )
    return lambda line, model: _matches(pattern, line.replace(" ", "").upper())


# Any character is a command. So the D of #CID=1 dials.
_ANY_CHARACTER = _pattern(
    r"(<name>D)(<text>.*)",
    r"(<name>& *Z)(<number>\d*) *(<operator>[?=])(<text>.*)",
    r"(<name>S)(<number>\d*) *(<operator>[?=]?) *(<text>(?:(?<=[= ])\d+)?)",
    r"(<name>(?:[&%\\:-] *)?.)(<number>\d*)",
)

# A command is a letter. Some take the rest of the line, and the others all up to the next letter.
_LETTERS = _pattern(
    r"(<name>D) *(<text>.*)",
    r"(<name>[+$][^=]*)(<operator>=?)(<text>.*)",
    r"(<name>[ACPTW]) *(<number>\d+$)?(<text>.*)",
    r"(<name>S)(<number>\d+)(<operator>[?=])(<text>[^A-Z&%+ ]*)",
    r"(<name>[&%]?.) *(<number>\d*)(<text>[^A-Z&%+ ]*)",
)


def _words(line: str, model: Model, alone: bool) -> Iterator[Typed]:
    """A command is the longest name that the model knows. If `alone`, one fills the line."""
    names = {*model.commands, *model.settings, *model.texts, *model.information}
    while line := line if alone else line.lstrip():
        name = max((name for name in names if line.upper().startswith(name)), key=len, default="")
        command = model.commands.get(name)
        if command and command.does == "dial":
            form = r"()()(.*)"
        elif name in model.texts or (command and command.does == "store_number"):
            form = r"(\d?)(\?|=)((?:(?<==).*)?)"
        elif command and command.does == "register":
            form = r"(\d+)(\?|=(?=\d))((?:(?<==)\d+)?)"
        elif name in model.settings:
            form = r"(?=[\d?])(\d?)((?<!\d)\?|)()" if alone else r"(\d?)((?<!\d)\?|)()"
        else:
            form = r"(\d?)()()" if command and command.values else "()()()"
        found = name and re.match(form, line[len(name) :])
        if not found:
            raise CommandError
        line = line[len(name) + found.end() :]
        if alone and line and name not in model.syntax.last_on_line:
            raise CommandError
        yield Typed(name, int(found[1]) if found[1] else None, found[2], found[3])


_STYLES: dict[str, Callable[[str, Model], Iterator[Typed]]] = {
    "v250": _standard("[^;]*", ";|$"),
    "vendor": _standard(r"[^;&%\\#+]*", r";|$|(?=[&%\\#+])"),
    "any-character": lambda line, model: _matches(_ANY_CHARACTER, line.strip()),
    "letters": lambda line, model: _matches(_LETTERS, line.strip()),
    "words": partial(_words, alone=False),
    "one-word": partial(_words, alone=True),
}
