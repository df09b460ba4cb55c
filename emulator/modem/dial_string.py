"""Dial strings (V.250 6.3.1): the keys that one presses, how long that takes, and host names."""

import re
from collections.abc import Iterator

from teled.emulator.modem.profile import Profile, S

KEYS = "0123456789*#ABCD"
PAUSES = ",W@!"
NUMBER_LIMIT = 32  # keys
TELNET_PORT = 23
PULSE_S = 0.1
BETWEEN_PULSED_DIGITS_S = 0.7
_PAUSE_S = {"W": 1.0, "@": 5.0, "!": 0.5}


def check_number(number: str) -> str:
    """A telephone number without the punctuation that people write in one."""
    keys = re.sub(r"[-. ()]", "", number).upper()
    if not 0 < len(keys) <= NUMBER_LIMIT or keys.strip(KEYS):
        raise ValueError(
            f"{number!r} is not a telephone number: use 1 to {NUMBER_LIMIT} digits, as in 5550001"
        )
    return keys


def split_host(text: str) -> tuple[str, int | None] | None:
    """The host in lower case and the port, if `text` has the form HOST or HOST:PORT."""
    found = re.fullmatch(
        r" *([\w.-]{1,253}|\[[\da-f:.]+\]) *(?:: *(\d{1,5}))? *", text.lower(), re.ASCII
    )
    if found is None or not 0 < int(found[2] or TELNET_PORT) < 65536:
        return None
    return found[1].strip("[]"), int(found[2]) if found[2] else None


def dialing_time(text: str, profile: Profile) -> float:
    """Seconds that `text` takes to dial. A T or P in it stays in force afterwards."""
    seconds = 0.0
    for character in text:
        if character in "TP":
            profile.pulse = character == "P"
        elif character == ",":
            seconds += profile.registers[S.COMMA_S]
        elif character.isdigit() and profile.pulse:
            seconds += (int(character) or 10) * PULSE_S + BETWEEN_PULSED_DIGITS_S
        elif character in KEYS:
            seconds += 2 * profile.registers[S.TONE_MS] / 1000  # the tone, and as long a silence
        else:
            seconds += _PAUSE_S.get(character, 0)
    return seconds


def numbers_in(text: str) -> Iterator[str]:
    """The numbers that `text` may mean, the fullest first.

    Keys that a pause sets apart may be a prefix (9,5550002) or an extension (5550002,,12).
    """
    kept = "".join(character for character in text if character in KEYS + PAUSES)
    groups = [group for group in re.split(f"[{PAUSES}]", kept) if group]
    for length in range(min(len(groups), NUMBER_LIMIT), 0, -1):
        for start in range(len(groups) - length + 1):
            yield "".join(groups[start : start + length])
