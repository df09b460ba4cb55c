"""Checks and parses the command lines that a user gives for the modem."""

import re

from teled.daemon.api.errors import ApiError

MAX_COMMAND_CHARS = 255

_COMMAND = re.compile(r"([+#$][A-Z]+)([^;]*)|(D)(.*)|S0*(\d+)=(\d*)|S\d+|([&%\\]?[A-Z])(\d*)")
# With one of these changed, the modem and the driver would no longer agree on what a line is.
_FRAMING_REGISTERS = {"S3": "13", "S4": "10", "S5": "8"}


def raw_command(command: str) -> str:
    """Give a user's command line back, if it is safe to send."""
    if fault := command_fault(command):
        raise ApiError("bad_number", f"a modem command {fault}")
    return command.strip()


def command_fault(command: str) -> str | None:
    """Say why `command` cannot be sent, as the end of a sentence about it."""
    if not (command.isascii() and command.isprintable()):
        return "must be one line of printable ASCII"
    if not command.strip():
        return "must not be empty"
    if len(command) > MAX_COMMAND_CHARS:
        return f"must have at most {MAX_COMMAND_CHARS} characters"
    found = hayes_commands(command)
    for register, value in _FRAMING_REGISTERS.items():
        if found.get(register, value) != value:
            return f"must not change {register}, which the modem's lines are read by"
    return None


def hayes_commands(line: str) -> dict[str, str]:
    """Map each command of a line to its value: "ATX3 s7=09" gives {"X": "3", "S7": "9"}."""
    _, _, body = line.upper().replace(" ", "").partition("AT")
    found = {}
    for match in _COMMAND.finditer(body):
        if match[5]:
            found[f"S{match[5]}"] = str(int(match[6] or 0))
        elif match[7]:
            found[match[7]] = str(int(match[8] or 0))
        elif name := match[1] or match[3]:
            found[name] = match[2] or match[4] or ""
    return found
