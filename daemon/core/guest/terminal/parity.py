"""Finds out whether a terminal uses its eighth bit for parity, and answers it in kind."""

from collections.abc import Callable

HIGH_BIT = 0x80
BYTES_TO_LEARN_FROM = 16  # after these, line noise cannot change the choice


def _table(sets_high_bit: Callable[[int], bool]) -> bytes:
    return bytes(byte & 0x7F | HIGH_BIT * sets_high_bit(byte & 0x7F) for byte in range(256))


EVEN = _table(lambda byte: byte.bit_count() % 2 == 1)
ODD = _table(lambda byte: byte.bit_count() % 2 == 0)
MARK = _table(lambda byte: True)


class Parity:
    """Return is 0x8D with even or mark parity. With odd parity it is 0x0D, so later keys tell."""

    def __init__(self, first_return: int) -> None:
        self._possible = {0x8D: [EVEN, MARK], 0x0D: [ODD]}.get(first_return, [])
        self._certain = first_return >= HIGH_BIT
        self._seen_high_bit = False
        self._learned = 0
        self._reading_utf8 = False

    @property
    def in_use(self) -> bool:
        return self._certain or (self._seen_high_bit and bool(self._possible))

    def look_ahead(self, data: bytes) -> None:
        """Some bytes of UTF-8 have odd parity by chance, but a whole character shows what it is."""
        is_utf8 = not data.isascii() and data.decode(errors="ignore").encode() == data
        self._reading_utf8 = is_utf8 and not self.in_use

    def learn(self, byte: int) -> None:
        if self._reading_utf8:
            self._possible = []
        if self._learned < BYTES_TO_LEARN_FROM:
            self._learned += 1
            self._seen_high_bit |= byte >= HIGH_BIT
            self._possible = [table for table in self._possible if table[byte] == byte]

    def strip(self, byte: int) -> int:
        """The byte without its parity bit, if it may have one."""
        has_parity = self._certain or any(table[byte] == byte for table in self._possible)
        return byte & 0x7F if has_parity and not self._reading_utf8 else byte

    def add(self, data: bytes) -> bytes:
        return data.translate(self._possible[0]) if self._possible and self.in_use else data
