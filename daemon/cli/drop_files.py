"""Reads the DOOR32.SYS or DOOR.SYS in which a BBS describes its caller.

Line 14 of DOOR.SYS can be a password, and in a damaged file any line can be line 14. So no message
quotes a line.
"""

import re
from pathlib import Path
from typing import NamedTuple

from teled.daemon.line.io import KnownTerminal

MAX_BYTES = 16 << 10
FAST_BAUD = 19_200  # from here up, a board's figure is as a rule made up for a network
USUAL_ROWS = 24


class BadDropFile(Exception):
    """The message is one line for people."""


class _Form(NamedTuple):
    """The numbers of the lines that matter."""

    title: str
    baud: int
    real_name: int
    alias: int
    minutes: int
    graphics: int
    is_ansi: dict[str, bool]  # by what that line may say
    rows: int | None = None


# Emulations 2 to 4 are Avatar, RIP and Max Graphics, whose terminals all show ANSI.
_DOOR32 = _Form("DOOR32.SYS", 3, 6, 7, 9, 10, {"0": False} | dict.fromkeys("1234", True))
_DOOR = _Form(
    "DOOR.SYS", 2, 10, 36, 19, 20, {"GR": True, "RIP": True, "NG": False, "7E": False}, 21
)


def read(path: Path) -> KnownTerminal:
    """The file's name may be in any letter case, or be left off. Raises BadDropFile."""
    try:
        path = _found(path)
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadDropFile(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise BadDropFile(f"{path} is no drop file: it is over {MAX_BYTES} bytes long")
    lines = [line.decode("cp437").strip(" \t\0\x1a") for line in data.splitlines()]
    is_older = path.name.upper() == _DOOR.title or "COM" in "".join(lines[:1]).upper()
    return _caller(path, lines, _DOOR if is_older else _DOOR32)


def _found(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        return path
    folder = path if path.is_dir() else path.parent
    names = (_DOOR32.title, _DOOR.title) if path.is_dir() else (path.name.upper(),)
    found = [each for name in names for each in folder.iterdir() if each.name.upper() == name]
    return found[0] if found else folder / names[0] if path.is_dir() else path


def _caller(path: Path, lines: list[str], form: _Form) -> KnownTerminal:
    def text(number: int) -> str:
        return lines[number - 1] if number <= len(lines) else ""

    def fault(number: int, what: str) -> BadDropFile:
        if number > len(lines):
            what += f", but the file has only {len(lines)} lines"
        return BadDropFile(f"{path}, line {number}: in a {form.title} this is {what}")

    def count(number: int, what: str) -> int:
        if not re.fullmatch("[-+]?[0-9]{1,10}", text(number)):
            raise fault(number, f"{what}, as a whole number")
        return max(int(text(number)), 0)

    baud = count(form.baud, "the baud rate")
    if not (name := text(form.alias) or text(form.real_name)):
        raise fault(form.real_name, "the caller's name")
    minutes = count(form.minutes, "the minutes left")
    if (is_ansi := form.is_ansi.get(text(form.graphics).upper())) is None:
        raise fault(form.graphics, f"the kind of terminal, one of {', '.join(form.is_ansi)}")
    rows = count(form.rows, "the number of rows") if form.rows else 0
    return KnownTerminal(
        name=name,
        is_vouched_for=True,
        speaks_ansi=is_ansi,
        charset="cp437" if is_ansi else "ascii",
        size=(0, USUAL_ROWS if rows == USUAL_ROWS - 1 else rows),  # a page leaves a row for "More?"
        baud=baud if 0 < baud < FAST_BAUD else None,
        seconds_left=60 * minutes,
    )
