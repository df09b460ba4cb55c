"""The syntax of command lines (V.250 5.2 to 5.4): gathering one, and splitting it up."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LINE_LIMIT = 255  # characters between AT and the terminator

# Tables for bytes.translate that set the eighth bit: no parity, even, odd and mark.
NO_PARITY = bytes(range(256))
_EVEN = bytes(byte & 0x7F | (byte & 0x7F).bit_count() % 2 << 7 for byte in range(256))
_PARITIES = (NO_PARITY, _EVEN, bytes(b ^ 0x80 for b in _EVEN), bytes(b | 0x80 for b in NO_PARITY))
_PREFIXES = {text.translate(parity): parity for text in (b"AT", b"at") for parity in _PARITIES}
_REPEATS = {text.translate(parity) for text in (b"A/", b"a/") for parity in _PARITIES}


class CommandError(Exception):
    """The line ends in ERROR."""


class Command(NamedTuple):
    name: str  # "E", "&D", "S", "+GMI"
    number: int | None = None  # None in a bare ? or =, which use the last register named
    operator: str = ""  # "=", "?" or "=?"
    text: str = ""  # a dial string, or what follows "="


class LineEditor:
    """Gathers typed bytes into command lines."""

    def __init__(self) -> None:
        self.parity = NO_PARITY  # that of the last AT, which the replies copy
        self._previous = 0
        self._body: bytearray | None = None  # None until AT is seen
        self._excess = 0
        self._last = ""

    def reset(self) -> None:
        self._previous, self._body, self._excess = 0, None, 0

    def feed(self, byte: int, terminator: int, erase: int) -> str | None:
        """Return the line's body if this byte completes one."""
        body = self._body
        if body is None:
            pair, self._previous = bytes((self._previous, byte)), byte
            if pair in _PREFIXES:
                self._body, self.parity = bytearray(), _PREFIXES[pair]
            return self._last if pair in _REPEATS else None
        byte &= 0x7F  # 5.1
        if byte == terminator:
            self._last = body.decode() + " " * bool(self._excess)
            self.reset()
            return self._last
        if byte == erase:
            if self._excess:
                self._excess -= 1
            else:
                del body[-1:]
        elif 0x20 <= byte < 0x7F:  # 5.2.2: other control characters are ignored
            if len(body) < LINE_LIMIT:
                body.append(byte)
            else:
                self._excess += 1
        return None


_COMMAND = re.compile(
    r"""
      (?P<dial> D ) (?P<digits> [^;]* ;? )
    | &Z (?P<slot> \d* ) (?: (?P<asks> \? ) | = (?P<stored> .* ) )
    | (?P<extended> [+\#][A-Z][A-Z0-9!%\-./:_]* )
      (?: (?P<query> =\? | \? ) | (?P<sets> = ) (?P<values> [^;]* ) )? (?: ; | $ )
    | (?: S (?P<register> \d* ) )? (?: (?P<reads> \? ) | = (?P<value> \d* ) )
    | (?P<basic> [&%\\]?[A-Z] ) (?P<number> \d* )
    """,
    re.VERBOSE,
)


def commands_in(line: str) -> Iterator[Command]:
    """Yield commands from left to right, so those before a mistake still run."""
    if len(line) > LINE_LIMIT:
        raise CommandError
    line = line.replace(" ", "").upper()
    place = 0
    while place < len(line):
        found = _COMMAND.match(line, place)
        if found is None:
            raise CommandError
        place = found.end()
        yield _command(found)


def _command(found: re.Match[str]) -> Command:
    if found["dial"]:
        return Command("D", text=found["digits"])
    if found["slot"] is not None:
        return Command("&Z", int(found["slot"] or 0), found["asks"] or "=", found["stored"] or "")
    if found["extended"]:
        operator = found["query"] or found["sets"] or ""
        return Command(found["extended"], None, operator, found["values"] or "")
    if found["basic"]:
        return Command(found["basic"], int(found["number"] or 0))
    register = None if found["register"] is None else int(found["register"] or 0)
    return Command("S", register, found["reads"] or "=", found["value"] or "0")
