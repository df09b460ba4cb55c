"""The two small notations of a model file: sets of numbers, and conditions on a modem's state."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_RANGE = r"[0-9]{1,9}(?:-[0-9]{1,9})?"
_VALUES = rf"{_RANGE}(?:,{_RANGE})*"
_TERM = re.compile(rf"(!?)(.+?)(?:=({_VALUES})|&([0-9]{{1,3}}))?")


class Values:
    """A set of numbers, written as V.250 5.7.3 writes one: "0,3-5". It may be empty."""

    def __init__(self, text: object = "") -> None:
        if not isinstance(text, str) or not re.fullmatch(f"({_VALUES})?", text.replace(" ", "")):
            raise ValueError(f'{text!r} is not a set of numbers such as "0,3-5"')
        self.text = text.replace(" ", "")
        ends = [part.split("-") for part in self.text.split(",") if part]
        self.ranges = [range(int(pair[0]), int(pair[-1]) + 1) for pair in ends]

    def __contains__(self, number: int | None) -> bool:
        if number is not None:
            for span in self.ranges:
                if number in span:
                    return True
        return False

    def __bool__(self) -> bool:
        return bool(self.ranges)


class _Term(NamedTuple):
    name: str
    test: Callable[[int], object]
    wanted: bool


class Condition:
    """True, false, a clause, or a list of clauses of which one must hold.

    A clause is terms with spaces between them, all of which must hold. A term is `NAME` (it is
    not 0), `NAME=0,3-5` (it is one of these) or `NAME&4` (it has this bit). `!` negates one.
    """

    def __init__(self, written: object = True) -> None:
        clauses = [""] * written if isinstance(written, bool) else written
        clauses = clauses if isinstance(clauses, list) else [clauses]
        if not all(isinstance(clause, str) for clause in clauses):
            raise ValueError(f"{written!r} is not a condition: use true, false, text or a list")
        self._clauses = [[_term(word) for word in str(clause).split()] for clause in clauses]

    def names(self) -> Iterator[str]:
        return (term.name for clause in self._clauses for term in clause)

    def holds(self, value_of: Callable[[str], int | None]) -> bool:
        """`value_of` gives None for a name that has no value, which then passes no test."""
        for clause in self._clauses:
            for name, test, wanted in clause:
                value = value_of(name)
                if bool(value is not None and test(value)) != wanted:
                    break
            else:
                return True
        return False


def _term(word: str) -> _Term:
    found = _TERM.fullmatch(word)
    assert found
    negated, name, values, bit = found.groups()
    test: Callable[[int], object] = bool
    if values:
        test = Values(values).__contains__
    elif bit:
        test = int(bit).__and__
    return _Term(name, test, not negated)
