"""A Pente position built for search: a move changes four integers, and tables do the rest.

Each line of the board is one integer, two bits a point. Whatever the search asks of a line is
worked out the first time that the line looks that way, and remembered. Counts and scores are
packed side by side in long integers, so that one addition sums them all. A point's "heat" says
how likely a good player is to move there, and is the sum of the weights called "urges".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import TypeVar

from teled.games.pente.grid import POINTS, Point
from teled.games.pente.players import weights
from teled.games.pente.players.shapes import (
    ASSETS,
    CAPTURE,
    FIVE,
    LINES,
    TACTICS,
    WINDOW,
    Tactic,
    as_seen_by_opponent,
    both_ways,
)
from teled.games.pente.rules import Board
from teled.games.pente.variants import PLAIN

T = TypeVar("T")

PAIRS_TO_WIN = PLAIN.goal
MEMO_LINES = 20_000  # in each table; a full one is emptied
HEAT_A_LOGIT = 3  # any finer, and the hottest point would not fit a byte

# A line's integer, from its low end: room to look three points back, the points, an edge mark,
# and the line's number.
_BITS = {".": 0, "*": 0, "X": 1, "O": 2}
_EDGE = 3
_MARGIN = 6
_NUMBER_SHIFT = 56
_WINDOW_MASK = 4**WINDOW - 1

# A tally, from its low end: the worth to each seat if it is to move, then each seat's count of
# each tactic.
_WORTH_BITS = 20
_WORTH_BIAS = 1 << _WORTH_BITS - 1
_WORTH_MASK = (1 << _WORTH_BITS) - 1
_COUNT_BITS = 12
_COUNT_SHIFTS = [
    [2 * _WORTH_BITS + _COUNT_BITS * (seat * len(Tactic) + tactic) for tactic in Tactic]
    for seat in (0, 1)
]
# `tally & HAS[seat][tactic]` is true if that seat has such a move.
HAS = [[(1 << _COUNT_BITS) - 1 << shift for shift in shifts] for shifts in _COUNT_SHIFTS]

_SHARP = 1 << 2 * _WORTH_BITS - 1  # a line's tally is above this if it counts any tactic

# Heat is summed in 16 bits a point, of which the high byte is used. It is 0 at a taken point,
# and elsewhere a base and the urges of the windows over it.
_HEAT_BITS = 16
_BASE_HEAT = 48 << 8
_HEAT_AN_URGE = 256 * HEAT_A_LOGIT // 40


class Memo(dict[int, T]):
    """A function of one integer. Looking in a dict is quicker than calling a cached function."""

    def __init__(self, function: Callable[[int], T]) -> None:
        self._function = function

    def __missing__(self, line: int) -> T:
        if len(self) >= MEMO_LINES:
            self.clear()
        value = self[line] = self._function(line)
        return value


def _code(shape: str, seat: int) -> int:
    owned = as_seen_by_opponent(shape) if seat else shape
    return sum(_BITS[symbol] << 2 * at for at, symbol in enumerate(owned))


def _starting_with(shapes: tuple[str, ...], seat: int) -> Iterator[tuple[int, str]]:
    """Every window that begins with one of the shapes."""
    for shape in both_ways(shapes):
        for window in range(_code(shape, seat), _WINDOW_MASK + 1, 4 ** len(shape)):
            yield window, shape


def _window_tallies() -> list[int]:
    tallies = [0] * (_WINDOW_MASK + 1)
    for seat in (0, 1):
        for name, shapes in ASSETS.items():
            to_owner, to_opponent = weights.ASSETS[name]
            worth = (to_owner << _WORTH_BITS * seat) + (to_opponent << _WORTH_BITS * (1 - seat))
            for window, _ in _starting_with(shapes, seat):
                tallies[window] += worth
        for tactic, shapes in TACTICS.items():
            for window, _ in _starting_with(shapes, seat):
                tallies[window] += 1 << _COUNT_SHIFTS[seat][tactic]
    return tallies


def _window_stars(seat: int, tactic: Tactic) -> dict[int, list[int]]:
    return {
        window: [at for at, symbol in enumerate(shape) if symbol == "*"]
        for window, shape in _starting_with(TACTICS[tactic], seat)
    }


def _window_urges(seat: int) -> dict[int, list[tuple[int, int]]]:
    urges: dict[int, list[tuple[int, int]]] = {}
    for shape, urge in weights.URGES.items():
        for way in both_ways((shape,)):
            urges.setdefault(_code(way, seat), []).append((way.index("*"), urge * _HEAT_AN_URGE))
    return urges


def _line_tally(line: int) -> int:
    shifts = _SHIFTS[line >> _NUMBER_SHIFT]
    return sum([_WINDOW_TALLIES[line >> shift & _WINDOW_MASK] for shift, _ in shifts])


def _line_stars(stars: dict[int, list[int]], line: int) -> list[Point]:
    number = line >> _NUMBER_SHIFT
    return [
        point + star * _STEPS[number]
        for shift, point in _SHIFTS[number]
        if (window := line >> shift & _WINDOW_MASK) in stars
        for star in stars[window]
    ]


def _window_heat(urges: dict[int, list[tuple[int, int]]], step: int, window: int) -> int:
    return sum(urge << _HEAT_BITS * step * star for star, urge in urges.get(window, ()))


def _line_heat(windows: dict[int, Memo[int]], line: int) -> int:
    number = line >> _NUMBER_SHIFT
    heats, heat = windows[_STEPS[number]], 0
    for shift, point in _SHIFTS[number]:
        if window := line >> shift & _WINDOW_MASK:
            # A stone's lines share the work of cancelling its base heat.
            taken = _BASE_HEAT // len(_THROUGH[point]) if window & 3 else 0
            heat += heats[window] - taken << _HEAT_BITS * point
    return heat


def _heats(seat: int) -> Memo[int]:
    urges = _window_urges(seat)
    windows = {step: Memo(partial(_window_heat, urges, step)) for step in set(_STEPS)}
    return Memo(partial(_line_heat, windows))


_STEPS = [points[1] - points[0] for points in LINES]
_SHIFTS = [[(_MARGIN + 2 * at, point) for at, point in enumerate(points)] for points in LINES]
_WINDOW_TALLIES = _window_tallies()
_TALLIES = Memo(_line_tally)
_STARS = [
    [Memo(partial(_line_stars, _window_stars(seat, tactic))) for tactic in Tactic]
    for seat in (0, 1)
]
_HEATS = [_heats(seat) for seat in (0, 1)]
_BASE_HEATS = sum(_BASE_HEAT << _HEAT_BITS * point for point in POINTS)
_EMPTY_LINES = [
    number << _NUMBER_SHIFT | _EDGE << _MARGIN + 2 * len(points)
    for number, points in enumerate(LINES)
]
# For each point, its lines: their numbers, its shift in each, and the step to the next point.
_THROUGH: list[list[tuple[int, int, int]]] = [[] for _ in POINTS]
for _number, _shifts in enumerate(_SHIFTS):
    for _shift, _point in _shifts:
        _THROUGH[_point].append((_number, _shift, _STEPS[_number]))
_KEYS = [list(map(Random(seat).getrandbits, [60] * len(POINTS))) for seat in (0, 1)]
# By seat and point: what to add to which lines.
_PLACINGS, _REMOVALS = (
    [
        [tuple((number, sign * stone << shift) for number, shift, _ in lines) for lines in _THROUGH]
        for stone in (1, 2)
    ]
    for sign in (1, -1)
)
_CAPTURABLE = [(_code("OOX", seat), _code("XOO", seat)) for seat in (0, 1)]  # ahead, behind


def _pairs(board: Board, seat: int) -> int:
    """The pairs that would leave a seat as near to winning plain Pente as it is in this variant."""
    stones_to_go = (board.variant.goal - board.captures[seat]) * board.variant.stones_a_unit
    return max(0, PAIRS_TO_WIN - max(1, (stones_to_go + 1) // 2))


@dataclass(slots=True)
class Position:
    """Follows plain Pente's rules, whatever the variant. `play` makes a new one."""

    seat: int  # to move
    own_pairs: int  # taken by that seat
    other_pairs: int
    lines: list[int]
    sharp: set[int]  # the numbers of the few lines that hold a tactic
    tally: int
    key: int  # a hash of the stones

    @classmethod
    def of(cls, board: Board) -> "Position":
        lines, key, seat = list(_EMPTY_LINES), 0, board.ply % 2
        for point, stone in enumerate(board.cells):
            if stone:
                key ^= _KEYS[stone - 1][point]
                for number, shift, _ in _THROUGH[point]:
                    lines[number] += stone << shift
        sharp = {number for number, line in enumerate(lines) if _TALLIES[line] > _SHARP}
        tally = _WORTH_BIAS + (_WORTH_BIAS << _WORTH_BITS) + sum(_TALLIES[line] for line in lines)
        return cls(seat, _pairs(board, seat), _pairs(board, 1 - seat), lines, sharp, tally, key)

    def play(self, point: Point) -> "Position":
        seat, tally, pairs = self.seat, self.tally, self.own_pairs
        lines, sharp, key = self.lines.copy(), self.sharp.copy(), self.key ^ _KEYS[seat][point]
        changes = _PLACINGS[seat][point]
        if tally & HAS[seat][CAPTURE] and (captured := self._captured_by(point)):
            pairs += len(captured) // 2
            for stone in captured:
                key ^= _KEYS[1 - seat][stone]
                changes += _REMOVALS[1 - seat][stone]
        for number, change in changes:
            old = lines[number]
            lines[number] = new = old + change
            line_tally = _TALLIES[new]
            tally += line_tally - _TALLIES[old]
            if line_tally > _SHARP:
                sharp.add(number)
            elif number in sharp:
                sharp.remove(number)
        return Position(1 - seat, self.other_pairs, pairs, lines, sharp, tally, key)

    def _captured_by(self, point: Point) -> list[Point]:
        """The stones that a move would capture."""
        ahead, behind = _CAPTURABLE[self.seat]
        stones: list[Point] = []
        for number, shift, step in _THROUGH[point]:
            if number in self.sharp:
                if self.lines[number] >> shift + 2 & 63 == ahead:
                    stones += point + step, point + 2 * step
                if self.lines[number] >> shift - 6 & 63 == behind:
                    stones += point - step, point - 2 * step
        return stones

    def worth(self) -> int:
        """To the player to move, in hundredths of a logit of winning."""
        shapes = (self.tally >> _WORTH_BITS * self.seat & _WORTH_MASK) - _WORTH_BIAS
        pairs = weights.PAIRS_TAKEN[self.own_pairs][0] + weights.PAIRS_TAKEN[self.other_pairs][1]
        return weights.TEMPO + shapes + pairs

    def points(self, seat: int, tactic: Tactic) -> list[Point]:
        """The points where a seat has that tactic, each once for every line that gives it."""
        points: list[Point] = []
        if self.tally & HAS[seat][tactic]:
            stars, lines = _STARS[seat][tactic], self.lines
            for number in sorted(self.sharp):
                points += stars[lines[number]]
        return points

    def winning_points(self, seat: int) -> list[Point]:
        """Where a seat would win if it were to move."""
        points = self.points(seat, FIVE) if self.tally & HAS[seat][FIVE] else []
        needed = PAIRS_TO_WIN - (self.own_pairs if seat == self.seat else self.other_pairs)
        if (self.tally & HAS[seat][CAPTURE]) >> _COUNT_SHIFTS[seat][CAPTURE] >= needed:
            captures = self.points(seat, CAPTURE)
            points += [point for point in captures if captures.count(point) >= needed]
        return points

    def heat(self) -> bytes:
        """For each point, how likely a good player is to move there, on a log scale."""
        heats = filter(None, map(_HEATS[self.seat].__getitem__, self.lines))
        return sum(heats, _BASE_HEATS).to_bytes(2 * len(POINTS), "little")[1::2]


def hottest(heat: bytes, width: int) -> list[Point]:
    """The likeliest of the empty points, in order."""
    points: list[Point] = []
    for level in sorted(set(heat) - {0}, reverse=True):
        point = heat.find(level)
        while point >= 0 and len(points) < width:
            points.append(point)
            point = heat.find(level, point + 1)
        if len(points) == width:
            break
    return points
