"""Transparency: the flag between frames, and escapes for the bytes that a modem would act on."""

import re

FLAG = b"\x7e"
ESCAPE = b"\x7d"
FLIP = 0x20  # an escaped byte is XORed with this, as in RFC 1662 section 4.2

_CONTROLS = b"\x11\x13\x91\x93\r\xff"  # XON and XOFF in both parities, CR, and telnet's IAC

# A modem that has just lost its carrier is in command state, where it obeys `AT` and `A/`
# (V.250 5.2.1 and 5.2.4) in either case and parity. Escaping the second byte breaks up the pair,
# as it does a run of `+`, the modem's escape character.
_PAIRS = rb"(?<=[Aa\xc1\xe1])[Tt/\xd4\xf4\xaf]|(?<=\+)\+"
STARTS_A_PAIR = b"Aa\xc1\xe1+"
_ESCAPED = re.compile(re.escape(ESCAPE) + b"(.)", re.DOTALL)


class Stuffing:
    """`dropped` are the bytes that are never sent raw, and which a receiver therefore ignores."""

    def __init__(self, dropped: bytes) -> None:
        self.dropped = dropped
        self._to_escape = re.compile(b"[%b]|%b" % (re.escape(FLAG + ESCAPE + dropped), _PAIRS))

    def stuff(self, frame: bytes) -> bytes:
        """A frame as it stands between its flags."""
        return self._to_escape.sub(lambda found: ESCAPE + bytes([found[0][0] ^ FLIP]), frame)

    def unstuff(self, run: bytes) -> bytes:
        """Undo `stuff`."""
        return self.unescape(run.translate(None, self.dropped))

    @staticmethod
    def unescape(run: bytes) -> bytes:
        """Undo the escapes alone. Any byte may have been escaped."""
        if ESCAPE not in run:
            return run
        return _ESCAPED.sub(lambda found: bytes([found[1][0] ^ FLIP]), run)


FULL = Stuffing(_CONTROLS + b"+")  # for a plain hello, which a teled of any version must read
LIGHT = Stuffing(_CONTROLS)  # for every other frame
