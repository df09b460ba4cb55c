"""The rules of Pente and its variants."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from teled.games.pente import notation, variants
from teled.games.pente.grid import CENTRE, LINES, NAMES, POINTS, SIZE, Point, distance
from teled.games.pente.moves import Move, Opening
from teled.games.pente.variants import PLAIN, Variant
from teled.games.protocol import BadNotation, IllegalMove, Options, Outcome, Report, Seat

EMPTY = 0
ROW_TO_WIN = 5
TOURNAMENT_DISTANCE = 3  # from the centre: the nearest ring outside the central 5x5
# Three and four points from the centre, along its row and its column.
_WIDE_OPENING = {CENTRE + step * far for step in (1, SIZE) for far in (-4, -3, 3, 4)}

_Stones: TypeAlias = tuple[Point, ...]
_Line: TypeAlias = tuple[_Stones, ...]  # the two rays from a point


class Board:
    """A game of Pente.

    `cells[point]` is 0 where the point is empty, 1 for the first player's stone and 2 for the
    second's. `moves` holds the moves so far. Both are for reading only.
    """

    __slots__ = ("_effects", "_stones_taken", "cells", "moves", "outcome", "tournament", "variant")

    def __init__(self, *, tournament: bool = False, variant: Variant = PLAIN) -> None:
        self.variant = variant
        self.tournament = (tournament or variant.wide_opening) and not variant.opening_stones
        self.cells = bytearray(len(POINTS))
        self.moves: list[Point] = []
        self.outcome: Outcome | None = None
        self._stones_taken = [0, 0]
        # For each move: the enemy stones that it captured, the mover's stones that it lost by a
        # poof, and the rows of five that it made.
        self._effects: list[tuple[_Stones, _Stones, tuple[_Stones, ...]]] = []

    @property
    def ply(self) -> int:
        return len(self.moves)

    @property
    def turn(self) -> Seat:
        return Seat(len(self.moves) % 2)

    @property
    def captures(self) -> tuple[int, int]:
        """What each seat has taken, counted in `variant.unit`."""
        unit = self.variant.stones_a_unit
        return self._stones_taken[0] // unit, self._stones_taken[1] // unit

    @property
    def options(self) -> Options:
        """Plain Pente has no `variant` here, so that it reads the same to every release."""
        if self.variant is PLAIN:
            return {"tournament": self.tournament}
        return {"tournament": self.tournament, "variant": self.variant.name}

    def legal_moves(self) -> list[Point]:
        if self.outcome:
            return []
        empty = [point for point, stone in enumerate(self.cells) if stone == EMPTY]
        if self.ply > 2:
            return empty
        return [point for point in empty if not self._opening_objection(point)]

    def forbidden_points(self) -> list[Point]:
        """The empty points on which the first player's second stone may not go, if it is due."""
        if self.ply != 2:
            return []
        return [at for at in POINTS if not self.cells[at] and self._opening_objection(at)]

    def push(self, point: Move, /) -> None:
        cells, ply, variant = self.cells, len(self.moves), self.variant
        if self.outcome:
            raise IllegalMove("the game is over")
        if isinstance(point, Opening):
            raise BadNotation(f"a move in {variant.title} is one point, as in K10")
        if point not in POINTS:
            raise IllegalMove(f"point {point} is off the board")
        if cells[point]:
            raise IllegalMove(f"{NAMES[point]} already holds a stone")
        if ply <= 2 and (objection := self._opening_objection(point)):
            raise IllegalMove(objection)

        seat = ply % 2
        cells[point] = 1 + seat
        taken, rows = self._captures_and_rows(point)
        lost = self._flanked(point, (2 - seat, 2 - seat)) if variant.poof else ()
        if lost:
            rows = ()  # the new stone goes, so it completes no row
        self.moves.append(point)
        self._effects.append((taken, lost, rows))
        if taken or lost:
            for stone in taken + lost:
                cells[stone] = EMPTY
            self._stones_taken[seat] += len(taken)
            self._stones_taken[1 - seat] += len(lost)
        if taken or lost or rows or variant.boat or EMPTY not in cells:
            self.outcome = self._judge(Seat(seat), rows)

    def pop(self) -> Point:
        point, (taken, lost, _) = self.moves.pop(), self._effects.pop()
        seat = len(self.moves) % 2
        for stone in taken:
            self.cells[stone] = 2 - seat
        for stone in lost:
            self.cells[stone] = 1 + seat
        self.cells[point] = EMPTY
        self._stones_taken[seat] -= len(taken)
        self._stones_taken[1 - seat] -= len(lost)
        self.outcome = None
        return point

    def report(self) -> Report:
        taken, lost, _ = self._effects[-1] if self._effects else ((), (), ())
        enemy, own = notation.SYMBOLS[1 + self.ply % 2], notation.SYMBOLS[2 - self.ply % 2]
        removed = sorted(taken + lost)
        return Report(removed=tuple((NAMES[at], own if at in lost else enemy) for at in removed))

    def position(self) -> str:
        return notation.position(self.cells)

    def digest(self) -> bytes:
        first, second = self.captures
        rules = 2 * variants.TABLE.index(self.variant) + self.tournament
        return bytes(self.cells) + bytes([self.ply % 2, first % 256, second % 256, rules])

    def diagram(self) -> str:
        last = self.moves[-1] if self.moves else None
        return notation.diagram(self.cells, last, self.outcome.row if self.outcome else ())

    def small_diagram(self) -> str:
        return notation.small_diagram(self.cells)

    def _opening_objection(self, point: Point) -> str | None:
        if self.ply == 0 and point != CENTRE and not self.variant.opening_stones:
            return "the first move must be the centre, K10"
        if self.ply == 2 and self.tournament and distance(point, CENTRE) < TOURNAMENT_DISTANCE:
            return (
                f"{NAMES[point]} is too near the centre: by the tournament rule the first"
                " player's second stone must lie outside H8-M12"
            )
        if self.ply == 2 and self.variant.wide_opening and point in _WIDE_OPENING:
            return (
                f"{NAMES[point]} is too near the centre: in {self.variant.title} the first player's"
                " second stone may not be three or four points from it along its row or column"
            )
        return None

    def _captures_and_rows(self, point: Point) -> tuple[_Stones, tuple[_Stones, ...]]:
        """The enemy stones that a new stone captures, and the rows of five that it completes."""
        cells, own = self.cells, self.cells[point]
        taken: _Stones = ()
        rows: tuple[_Stones, ...] = ()
        for line in LINES[point]:
            length = 1
            for ray in line:
                if not ray or not (neighbour := cells[ray[0]]):
                    continue
                run = 0
                for near in ray:
                    if cells[near] != neighbour:
                        break
                    run += 1
                if neighbour == own:
                    length += run
                elif cells[near] == own and run in self.variant.lengths:
                    taken += ray[:run]
            if length >= ROW_TO_WIN:
                rows += (self._row(point, line)[0],)
        return taken, rows

    def _judge(self, mover: Seat, rows: Iterable[_Stones]) -> Outcome | None:
        """The result of the move just made, which completed these rows of five."""
        if self.variant.boat:
            if standing := list(self._rows_left_standing()):
                return _five_in_a_row(Seat(1 - mover), standing)
            rows = [row for row in rows if not any(map(self._is_capturable, row))]
        if rows:
            return _five_in_a_row(mover, rows)
        first, second = self.captures
        if first != second and max(first, second) >= self.variant.goal:
            return Outcome(Seat(second > first), "captures")
        return None if EMPTY in self.cells else Outcome(None, "board_full")

    def _rows_left_standing(self) -> Iterator[_Stones]:
        """What the last move has left of the rows that the move before it made."""
        for row in self._effects[-2][2] if self.ply > 1 else ():
            run: _Stones = ()
            for stone in row:
                run = (*run, stone) if self.cells[stone] else ()
                if len(run) >= ROW_TO_WIN:
                    yield run

    def _is_capturable(self, stone: Point) -> bool:
        enemy = 3 - self.cells[stone]
        return bool(self._flanked(stone, (enemy, EMPTY), (EMPTY, enemy)))

    def _flanked(self, stone: Point, *ends: tuple[int, int]) -> _Stones:
        """The stones of each capturable length through this one that has such cells at its ends."""
        found: set[Point] = set()
        for line in LINES[stone]:
            row, beyond = self._row(stone, line)
            if len(row) in self.variant.lengths and beyond in ends:
                found.update(row)
        return tuple(found)

    def _row(self, stone: Point, line: _Line) -> tuple[_Stones, tuple[int, ...]]:
        """The unbroken row through a stone, and the cell past each end that is not at the edge."""
        row, beyond = [stone], []
        for ray in line:
            for near in ray:
                if self.cells[near] != self.cells[stone]:
                    beyond.append(self.cells[near])
                    break
                row.append(near)
        return tuple(sorted(row)), tuple(beyond)


def _five_in_a_row(winner: Seat, rows: Iterable[_Stones]) -> Outcome:
    return Outcome(winner, "five_in_a_row", tuple(NAMES[stone] for stone in max(rows, key=len)))
