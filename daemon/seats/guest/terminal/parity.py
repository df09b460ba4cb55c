"""Finds out whether a terminal uses its eighth bit for parity, and answers it in kind."""

from collections.abc import Callable, Iterator

HIGH_BIT = 0x80
BYTES_TO_LEARN_FROM = 16  # after these, line noise cannot change the choice


def _table(sets_high_bit: Callable[[int], bool]) -> bytes:
    return bytes(byte & 0x7F | HIGH_BIT * sets_high_bit(byte & 0x7F) for byte in range(256))


EVEN = _table(lambda byte: byte.bit_count() % 2 == 1)
ODD = _table(lambda byte: byte.bit_count() % 2 == 0)
MARK = _table(lambda byte: True)


def _lacks_odd_parity(line: bytes) -> bool:
    """Two keys with odd parity can look like UTF-8, as "K9" does, but three hardly ever."""
    is_utf8 = line.decode(errors="ignore").encode() == line
    high_bytes = sum(byte >= HIGH_BIT for byte in line)
    return line.translate(ODD) != line or (is_utf8 and high_bytes > 2)


class Parity:
    """Return is 0x8D with even or mark parity. With odd parity it is 0x0D, so later keys tell."""

    def __init__(self, first_return: int) -> None:
        self._possible = {0x8D: [EVEN, MARK], 0x0D: [ODD]}.get(first_return, [])
        self._certain = first_return >= HIGH_BIT
        self._seen_high_bit = False
        self._learned = 0
        self._line_lacks_parity = False

    @property
    def in_use(self) -> bool:
        return self._certain or (self._seen_high_bit and bool(self._possible))

    def each_byte(self, data: bytes) -> Iterator[int]:
        """Give the bytes, and meanwhile judge each by as much of its line as has come.

        Some bytes of UTF-8 have odd parity by chance. What a line shows is forgotten at its end:
        it may be a password, which a replay does not have.
        """
        for line in data.splitlines(keepends=True):
            if not self.in_use and _lacks_odd_parity(line):
                self._line_lacks_parity = True
            yield from line
            if line.endswith((b"\r", b"\n")):
                self._line_lacks_parity = False

    def learn(self, byte: int) -> None:
        if self._line_lacks_parity and byte >= HIGH_BIT:
            self._possible = []
        if self._learned < BYTES_TO_LEARN_FROM:
            self._learned += 1
            self._seen_high_bit |= byte >= HIGH_BIT
            self._possible = [table for table in self._possible if table[byte] == byte]

    def strip(self, byte: int) -> int:
        """The byte without its parity bit, if it may have one."""
        fits = not self._line_lacks_parity and any(table[byte] == byte for table in self._possible)
        return byte & 0x7F if self._certain or fits else byte

    def add(self, data: bytes) -> bytes:
        return data.translate(self._possible[0]) if self._possible and self.in_use else data
