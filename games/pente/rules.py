"""The rules of Pente."""

from teled.games.pente import notation
from teled.games.pente.grid import CENTRE, LINES, NAMES, POINTS, Point, distance
from teled.games.protocol import IllegalMove, Options, Outcome, Report, Seat

EMPTY = 0
ROW_TO_WIN = 5
PAIRS_TO_WIN = 5
TOURNAMENT_DISTANCE = 3  # from the centre: the nearest ring outside the central 5x5


class Board:
    """A game of Pente.

    `cells[point]` is 0 where the point is empty, 1 for the first player's stone and 2 for the
    second's. `moves` holds the moves so far. Both are for reading only.
    """

    __slots__ = ("_pairs", "_taken", "cells", "moves", "outcome", "tournament")

    def __init__(self, *, tournament: bool = False) -> None:
        self.tournament = tournament
        self.cells = bytearray(len(POINTS))
        self.moves: list[Point] = []
        self.outcome: Outcome | None = None
        self._pairs = [0, 0]
        self._taken: list[tuple[Point, ...]] = []  # by each move

    @property
    def ply(self) -> int:
        return len(self.moves)

    @property
    def turn(self) -> Seat:
        return Seat(len(self.moves) % 2)

    @property
    def captures(self) -> tuple[int, int]:
        """The pairs that each seat has taken."""
        return self._pairs[0], self._pairs[1]

    @property
    def options(self) -> Options:
        return {"tournament": self.tournament}

    def legal_moves(self) -> list[Point]:
        if self.outcome:
            return []
        empty = [point for point, stone in enumerate(self.cells) if stone == EMPTY]
        if self.ply > 2:
            return empty
        return [point for point in empty if not self._opening_objection(point)]

    def push(self, point: Point, /) -> None:
        cells, ply = self.cells, len(self.moves)
        if self.outcome:
            raise IllegalMove("the game is over")
        if point not in POINTS:
            raise IllegalMove(f"point {point} is off the board")
        if cells[point]:
            raise IllegalMove(f"{NAMES[point]} already holds a stone")
        if ply <= 2 and (objection := self._opening_objection(point)):
            raise IllegalMove(objection)

        seat = ply % 2
        own, other = 1 + seat, 2 - seat
        cells[point] = own
        taken: tuple[Point, ...] = ()
        longest = 1
        for line in LINES[point]:
            length = 1
            for ray in line:
                for near in ray:
                    if cells[near] != own:
                        break
                    length += 1
                if (
                    len(ray) > 2
                    and cells[ray[0]] == other == cells[ray[1]]
                    and cells[ray[2]] == own
                ):
                    cells[ray[0]] = cells[ray[1]] = EMPTY
                    taken += ray[:2]
            if length > longest:
                longest = length
        self.moves.append(point)
        self._taken.append(taken)
        self._pairs[seat] += len(taken) // 2

        if longest >= ROW_TO_WIN:
            self.outcome = Outcome(Seat(seat), "five_in_a_row", self._winning_row(point))
        elif self._pairs[seat] >= PAIRS_TO_WIN:
            self.outcome = Outcome(Seat(seat), "captures")
        elif EMPTY not in cells:
            self.outcome = Outcome(None, "board_full")

    def pop(self) -> Point:
        point, taken = self.moves.pop(), self._taken.pop()
        seat = len(self.moves) % 2
        self.cells[point] = EMPTY
        for stone in taken:
            self.cells[stone] = 2 - seat
        self._pairs[seat] -= len(taken) // 2
        self.outcome = None
        return point

    def report(self) -> Report:
        symbol = notation.SYMBOLS[1 + self.ply % 2]
        taken = sorted(self._taken[-1]) if self._taken else []
        return Report(removed=tuple((NAMES[point], symbol) for point in taken))

    def position(self) -> str:
        return notation.position(self.cells)

    def digest(self) -> bytes:
        return bytes(self.cells) + bytes([self.ply % 2, *self._pairs, self.tournament])

    def diagram(self) -> str:
        last = self.moves[-1] if self.moves else None
        return notation.diagram(self.cells, last, self.outcome.row if self.outcome else ())

    def _opening_objection(self, point: Point) -> str | None:
        if self.ply == 0 and point != CENTRE:
            return "the first move must be the centre, K10"
        if self.ply == 2 and self.tournament and distance(point, CENTRE) < TOURNAMENT_DISTANCE:
            return (
                f"{NAMES[point]} is too near the centre: by the tournament rule the first"
                " player's second stone must lie outside H8-M12"
            )
        return None

    def _winning_row(self, point: Point) -> tuple[str, ...]:
        """The longest unbroken row through a point, from end to end."""
        rows = []
        for line in LINES[point]:
            row = [point]
            for ray in line:
                for near in ray:
                    if self.cells[near] != self.cells[point]:
                        break
                    row.append(near)
            rows.append(row)
        longest = max(rows, key=len)
        return tuple(NAMES[stone] for stone in sorted(longest))
