"""What may be sent to a modem: dial strings and raw command lines."""

import re

from teled.daemon.api.errors import ApiError

MAX_COMMAND_CHARS = 255
MAX_NUMBER_CHARS = 200

_PUNCTUATION = re.compile(r"[ ()\[\]./-]")
_NOT_DIALABLE = re.compile(r"[^0-9*#A-DTPW,@!]", re.I | re.A)  # V.250 6.3.1, less ";"
_STORED_NUMBER = re.compile(r"L|S=[0-9]{1,2}", re.I | re.A)
_HOST_AND_PORT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*:([0-9]{1,5})")
_COMMAND = re.compile(r"([+#$][A-Z]+)([^;]*)|(D)(.*)|S0*(\d+)=(\d*)|S\d+|([&%\\]?[A-Z])(\d*)")
# With one of these changed, the modem and the driver would no longer agree on what a line is.
_FRAMING_REGISTERS = {"S3": "13", "S4": "10", "S5": "8"}


def dial_string(number: str) -> str:
    """Give what follows the dial prefix for a number as a person writes it."""
    if len(number) > MAX_NUMBER_CHARS:
        raise ApiError("bad_number", f"a number has at most {MAX_NUMBER_CHARS} characters")
    number = number.strip(" ")
    if address := _HOST_AND_PORT.fullmatch(number):
        if not 0 < int(address[1]) < 65536:
            raise ApiError("bad_number", f"cannot dial {number}: a TCP port is 1 to 65535")
        return number
    digits = _PUNCTUATION.sub("", number)
    if _STORED_NUMBER.fullmatch(digits):
        return digits.upper()
    if stray := _NOT_DIALABLE.search(digits.removeprefix("+")):
        raise ApiError(
            "bad_number",
            f"cannot dial {stray[0]!a} in {number!a}: "
            "use digits, * # A-D, the modifiers T P W , @ ! or host:port",
        )
    if not re.search(r"[0-9*#]", digits):
        raise ApiError("bad_number", f"the number {number!a} has no digits")
    return digits.upper()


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
