"""Guesses a terminal's coding from what is typed on it.

Each byte counts against every coding whose keyboard is unlikely to send it, and the coding with the
least against it is the guess. So later keys put a wrong guess right, and line noise does not
overturn one that many keys have borne out.
"""

import codecs

from teled.daemon.seats.guest.terminal.codings import (
    ATASCII,
    EVEN,
    MARK,
    ODD,
    PETSCII,
    PETSCII_CAPITALS,
    PETSCII_ERASE,
    PETSCII_SMALL,
    PLAIN,
    Coding,
)

MAX_MISFITS = 8  # beyond the best coding's, so that a guess can always be put right

_BY_LIKELIHOOD = {
    "plain": PLAIN,
    "atascii": ATASCII,
    "petscii": PETSCII,
    "even": EVEN,
    "odd": ODD,
    "mark": MARK,
}


class CodingGuess:
    def __init__(self, tally: dict[str, int] | None = None) -> None:
        tally = tally or dict.fromkeys(_BY_LIKELIHOOD, 0)
        self._weigh({each: tally[n] for n, each in _BY_LIKELIHOOD.items() if n in tally})
        self._utf8 = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._previous = 0

    @property
    def tally(self) -> dict[str, int]:
        """What counts against each coding that is still possible."""
        misfits = self._misfits
        return {name: misfits[each] for name, each in _BY_LIKELIHOOD.items() if each in misfits}

    def _weigh(self, misfits: dict[Coding, int]) -> None:
        self._misfits = misfits
        self.for_input = min(misfits, key=misfits.__getitem__)

    @property
    def for_output(self) -> Coding:
        """A Commodore's capitals can have odd parity. Both could read the welcome, in ASCII."""
        best = self.for_input
        return PLAIN if best is PETSCII and self._misfits.get(ODD) == 0 else best

    @property
    def may_be_commodore(self) -> bool:
        """Its small letters are ASCII's capitals, so those alone do not show which it is."""
        return self._misfits.get(PETSCII) == 0 and self.for_output is PLAIN

    def settle(self, coding: Coding) -> None:
        self._weigh({coding: 0})

    def hear(self, byte: int) -> None:
        counts = {
            each: count + (byte not in each.keyboard) for each, count in self._misfits.items()
        }
        if len(counts) == 1:
            return
        text = self._utf8.decode(bytes([byte]))
        # Two keys with odd parity can pass for a sign in UTF-8, as "K9" does.
        is_odd_text = not all(each.isascii() or each.isalpha() for each in text)
        counts[PLAIN] += is_odd_text or byte == PETSCII_ERASE
        # Capitals with odd parity read as PETSCII in a mix of cases: "GUeSt".
        counts[PETSCII] += self._previous in PETSCII_SMALL and byte in PETSCII_CAPITALS
        least = min(counts.values())
        self._weigh({each: min(count - least, MAX_MISFITS) for each, count in counts.items()})
        self._previous = byte
