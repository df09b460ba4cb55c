"""Turns a number or an address, as a person writes it, into a modem's dial command."""

import re

from teled.daemon.api.errors import ApiError
from teled.daemon.line.modem.families import Family
from teled.daemon.line.modem.settings import ModemSettings

MAX_NUMBER_CHARS = 200

_PUNCTUATION = re.compile(r"[ ()\[\]./-]")
_NOT_DIALABLE = re.compile(r"[^0-9*#A-DTPW,@!]", re.I | re.A)  # V.250 6.3.1, less ";"
_STORED_NUMBER = re.compile(r"L|S=([0-9]{1,2})", re.I | re.A)
_ADDRESS = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)(?::([0-9]{1,5}))?")
# Four groups, as in an IPv4 address. A number that is written with dots has more, or a longer
# group, or begins with over 255.
_PLAIN_QUAD = r"(?:[1-9][0-9]?|1[0-9]{2}|2[0-4][0-9]|25[0-5])(?:\.[0-9]{1,3}){3}"
_PADDED_QUAD = r"0[0-9]{0,2}(?:\.[012]?[0-9]{1,2}){3}"
_DOTTED_QUAD = re.compile(rf"(?<![0-9.])(?:{_PLAIN_QUAD}|{_PADDED_QUAD})(?!\.?[0-9])")


def dial_command(number: str, settings: ModemSettings, family: Family) -> str:
    """Give the command line that calls `number`. Raises ApiError."""
    if len(number) > MAX_NUMBER_CHARS:
        raise ApiError("bad_number", f"a number has at most {MAX_NUMBER_CHARS} characters")
    number, prefix = number.strip(" "), settings.dial_prefix
    if (quad := _DOTTED_QUAD.match(number)) and re.search(r"\b0[0-9]", quad[0]):
        # Even as an address it is unclear: some firmwares read 010 as octal.
        raise ApiError(
            "bad_number",
            f"{number!a} is ambiguous: write an address without leading zeros, "
            "or a phone number without dots",
        )
    if stored := _STORED_NUMBER.fullmatch(_PUNCTUATION.sub("", number)):
        target = _stored_number(stored, family)
        prefix = re.sub(r"(?i)(?<=D) *[TP]$", "", prefix) if settings.hayes else prefix
    elif _is_address(number, family):
        target = _address(number, family)
        if not (settings.hayes and prefix[-1].isalpha()):
            target = target.lstrip()  # the user's prefix ends the modifiers in its own way
    else:
        target = _digits(number)
    return prefix + target + settings.dial_suffix


def _stored_number(stored: re.Match[str], family: Family) -> str:
    form = family.stored_number if stored[1] else family.last_number
    if form is None:
        raise ApiError(
            "bad_number", f"{family.description} cannot dial {stored[0]}: give the address itself"
        )
    return form.format(stored[1])


def _is_address(number: str, family: Family) -> bool:
    if not (address := _ADDRESS.fullmatch(number)):
        return False
    host, parts = address[1], address[1].split(".")
    if address[2] or (_DOTTED_QUAD.fullmatch(host) and all(int(part) < 256 for part in parts)):
        return True
    # A name such as "pc1" is also a string of tones and modifiers, which a phone line takes it for.
    return bool(re.search("[A-Za-z]", host)) and (family.address is not None or len(parts) > 1)


def _address(address: str, family: Family) -> str:
    _, _, port = address.partition(":")
    if port and not 0 < int(port) < 65536:
        raise ApiError("bad_number", f"cannot dial {address}: a TCP port is 1 to 65535")
    if family.address is None:
        raise ApiError(
            "bad_number",
            f"{address} is a network address, and this modem ({family.name}) would dial its "
            'digits as a phone number; if it does reach a network, set modem.family = "generic"',
        )
    return family.address.format(address)


def _digits(number: str) -> str:
    if _DOTTED_QUAD.search(number) and not number.startswith("+"):
        raise ApiError(
            "bad_number",
            f"{number!a} looks like a mistyped address, whose digits could ring a stranger: "
            "write an address as 192.0.2.15:6400, or a phone number without dots",
        )
    digits = _PUNCTUATION.sub("", number)
    if stray := _NOT_DIALABLE.search(digits.removeprefix("+")):
        raise ApiError(
            "bad_number",
            f"cannot dial {stray[0]!a} in {number!a}: use digits, * # A-D and the modifiers "
            "T P W , @ ! or, on a Wi-Fi modem, HOST or HOST:PORT",
        )
    if not re.search(r"[0-9*#]", digits):
        raise ApiError("bad_number", f"the number {number!a} has no digits")
    return digits.upper()
