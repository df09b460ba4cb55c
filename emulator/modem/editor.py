"""Gathers typed bytes into command lines (V.250 5.2), or into plain lines as firmware does."""

import re

from teled.emulator.models.schema import Syntax

LINE_LIMIT = 255  # characters between AT and the terminator

# Tables for bytes.translate that set the eighth bit: no parity, even, odd and mark.
NO_PARITY = bytes(range(256))
_EVEN = bytes(byte & 0x7F | (byte & 0x7F).bit_count() % 2 << 7 for byte in range(256))
_PARITIES = (NO_PARITY, _EVEN, bytes(b ^ 0x80 for b in _EVEN), bytes(b | 0x80 for b in NO_PARITY))
_PREFIXES = {text.translate(parity): parity for text in (b"AT", b"at") for parity in _PARITIES}
_REPEATS = {text.translate(parity) for text in (b"A/", b"a/") for parity in _PARITIES}
_LF, _DEL = 0x0A, 0x7F


class LineEditor:
    """`syntax.at` says where a line's AT may stand, and so whether it waits for one to begin."""

    def __init__(self, syntax: Syntax) -> None:
        self.parity = NO_PARITY  # that of the last AT, which the replies copy
        self._at = syntax.at
        self._whole_lines = syntax.at in ("in-line", "starts-line")
        self._last = "AT"
        self.reset()

    def reset(self) -> None:
        self._previous = self._excess = 0
        self._body = bytearray() if self._whole_lines else None  # None until AT is seen

    def feed(self, byte: int, terminator: int, erase: int) -> str | None:
        """If this byte ends a line, return it with its AT: empty if it is to be ignored."""
        body = self._body
        if body is None:
            pair, self._previous = bytes((self._previous, byte)), byte
            if pair in _PREFIXES:
                self._body, self.parity = bytearray(), _PREFIXES[pair]
            return self._last if pair in _REPEATS else None
        byte &= 0x7F  # 5.1
        if byte == terminator or (byte == _LF and self._whole_lines):
            return self._end(body.decode() + "." * bool(self._excess))
        if byte == erase or (byte == _DEL and self._whole_lines):
            if self._excess:
                self._excess -= 1
            else:
                del body[-1:]
        elif 0x20 <= byte < _DEL:  # 5.2.2: other control characters are ignored
            if len(body) < LINE_LIMIT:
                body.append(byte)
            else:
                self._excess += 1
            if self._whole_lines and bytes(body) in (b"A/", b"a/"):
                return self._end(self._last)
        return None

    def _end(self, text: str) -> str:
        self.reset()
        if not self._whole_lines:
            line = "AT" + text
        elif self._at == "in-line":
            found = re.search("AT.*", text, re.IGNORECASE)
            line = found[0].rstrip() if found else ""
        else:
            line = text.strip()
        self._last = line or self._last
        return line
