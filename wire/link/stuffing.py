"""Transparency: flags between frames, and escapes for the bytes that a modem would act on."""

import re

FLAG = b"\x7e"
ESCAPE = b"\x7d"
FLIP = 0x20  # an escaped byte is XORed with this, as in RFC 1662 section 4.2

# XON and XOFF in both parities, CR, the modem's escape character, and telnet's IAC.
UNSAFE = b"\x11\x13\x91\x93\r+\xff"

# A modem that has just lost its carrier is in command state, where it obeys `AT` and `A/`
# (V.250 5.2.1 and 5.2.4) in either case and parity. Escaping the second byte breaks up the pair.
_COMMAND = rb"(?<=[Aa\xc1\xe1])[Tt/\xd4\xf4\xaf]"
_TO_ESCAPE = re.compile(b"[" + re.escape(FLAG + ESCAPE + UNSAFE) + b"]|" + _COMMAND)
_ESCAPED = re.compile(re.escape(ESCAPE) + b"(.)", re.DOTALL)


def stuff(frame: bytes) -> bytes:
    """A frame as it stands between its flags."""
    return _TO_ESCAPE.sub(lambda found: ESCAPE + bytes([found[0][0] ^ FLIP]), frame)


def unstuff(run: bytes) -> bytes:
    """Undo `stuff`. Any byte may have been escaped."""
    return _ESCAPED.sub(lambda found: bytes([found[1][0] ^ FLIP]), run)


class Splitter:
    """Cuts the bytes of one direction at the flags, however they were split between reads."""

    def __init__(self, longest: int) -> None:
        # Enough of an endless run is kept for it to be still too long with its escapes undone.
        self._kept = 2 * (longest + 1)
        self._run = b""

    def feed(self, data: bytes) -> list[bytes]:
        """What stood before each flag in `data`, unstuffed: frames, or else damage."""
        *runs, rest = (self._run + data.translate(None, UNSAFE)).split(FLAG)
        self._run = rest[: self._kept]
        return [unstuff(run[: self._kept]) for run in runs if run]
