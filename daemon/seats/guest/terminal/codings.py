"""The ways in which terminals code ASCII: as it is, with a parity bit, as PETSCII or as ATASCII.

PETSCII's codes were checked against sblendorio/petscii-bbs, and ATASCII's against klamonte/qodem.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from string import ascii_lowercase, ascii_uppercase

from teled.games.view import Hue

ERASE = "\b \b"  # what rubs out one column

_ALL = bytes(range(256))
_SMALL, _CAPITALS = ascii_lowercase.encode(), ascii_uppercase.encode()
_PRINTABLE = bytes(range(0x20, 0x7F))
PETSCII_SMALL, PETSCII_CAPITALS = _CAPITALS, bytes(range(0xC1, 0xDB))
PETSCII_ERASE = 0x14


@dataclass(frozen=True, eq=False)
class Coding:
    """The tables are for `bytes.translate`."""

    keyboard: bytes = _ALL  # the bytes that a person at such a terminal is likely to send
    to_ascii: bytes = _ALL  # a key that has no use here becomes NUL
    from_ascii: bytes = _ALL
    controls: Mapping[bytes, bytes] = field(default_factory=dict)  # replaced in this order
    inks: Mapping[Hue, bytes] = field(default_factory=dict)
    opening: bytes = b""
    may_speak_ansi: bool = True

    def encode(self, data: bytes) -> bytes:
        data = data.translate(self.from_ascii)
        for usual, own in self.controls.items():
            data = data.replace(usual, own)
        return data


def _with_parity(sets_high_bit: Callable[[int], bool]) -> Coding:
    table = bytes(byte & 0x7F | 0x80 * sets_high_bit(byte & 0x7F) for byte in _ALL)
    return Coding(keyboard=table, to_ascii=_ALL[:0x80] * 2, from_ascii=table)


def _keys(own: bytes, usual: bytes) -> bytes:
    """Printable ASCII stays as it is, unless it is listed."""
    meanings = dict(zip(_PRINTABLE + own, _PRINTABLE + usual, strict=True))
    return bytes(meanings.get(byte, 0) for byte in _ALL)


PLAIN = Coding()  # with UTF-8 or CP437 above ASCII
EVEN = _with_parity(lambda byte: byte.bit_count() % 2 == 1)
ODD = _with_parity(lambda byte: byte.bit_count() % 2 == 0)
MARK = _with_parity(lambda byte: True)

# A Commodore's Down and Home keys have the codes of XON and XOFF, so it has no flow control.
PETSCII = Coding(
    keyboard=bytes(range(0x20, 0x60)) + PETSCII_CAPITALS + b"\0\x03\r\x11\x13\x14\x1d\x91\x9d\xa0",
    to_ascii=_keys(
        PETSCII_SMALL + PETSCII_CAPITALS + _SMALL + b"\x03\r\x8d\x14\xa0\xa4",
        _SMALL + _CAPITALS + _CAPITALS + b"\x03\r\r\b _",
    ),
    # 0xDF is hatched as a backslash slants. The backslash's own code shows a pound sign.
    from_ascii=bytes.maketrans(
        _SMALL + _CAPITALS + b"\\_|{}~`", PETSCII_SMALL + PETSCII_CAPITALS + b"\xdf\xa4\xdd()-'"
    ),
    controls={ERASE.encode(): b"\x14", b"\n": b""},
    inks={Hue.TEXT: b"\x05", Hue.DIM: b"\x98", Hue.YELLOW: b"\x9e", Hue.CYAN: b"\x9f"},
    opening=b"\x0e\x05",  # small letters, in white
    may_speak_ansi=False,
)

# An Atari's inverse key sets the top bit of what is typed after it.
_INVERSE = bytes(byte | 0x80 for byte in _PRINTABLE[:-4])
ATASCII = Coding(
    keyboard=_PRINTABLE + b"\0\x03\x11\x13\x1c\x1d\x1e\x1f\x7f\x9b\x9c",
    to_ascii=_keys(
        _INVERSE + b"\x03\x11\x13\x7d\x7e\x9b\x9c", _PRINTABLE[:-4] + b"\x03\x11\x13\0\b\r\x15"
    ),
    from_ascii=bytes.maketrans(b"{}~`\a", b"()-'\xfd"),
    controls={ERASE.encode(): b"\x7e", b"\r": b"", b"\n": b"\x9b"},
    may_speak_ansi=False,
)
