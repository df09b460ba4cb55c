"""The rules of the variants in which one player sets the board up and the other picks a colour.

The stones' colours alternate as in any Pente, so an ordinary board holds them. What differs is
who places them: until the colours are chosen, a move may have several stones, or none.
"""

from teled.games.pente import notation
from teled.games.pente.grid import CENTRE, POINTS, distance
from teled.games.pente.moves import Choice, Move, Opening, points_of
from teled.games.pente.rules import Board
from teled.games.pente.variants import Variant
from teled.games.protocol import IllegalMove, Options, Outcome, Report, Seat

MORE_STONES = 2  # that the second player may place instead of choosing, in Swap2
SAMPLE_MOVES = 24  # that are listed, of those with several stones

_FROM_THE_CENTRE = sorted(POINTS, key=lambda point: distance(point, CENTRE))


class SwapBoard:
    """A game of D-Pente or Swap2.

    `stones` is the same game by colour: its moves are single stones, and its first seat is X.
    It and `moves` are for reading only.
    """

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.stones = Board(variant=variant)
        self.moves: list[Move] = []
        self._reports: list[Report] = []

    @property
    def ply(self) -> int:
        return len(self.moves)

    @property
    def turn(self) -> Seat:
        return Seat(self.ply % 2)

    @property
    def choice(self) -> Choice | None:
        """None until the colours are chosen."""
        return next((move.choice for move in self._openings() if move.choice), None)

    @property
    def fixed_plies(self) -> int:
        """The first stones can be taken back, but no answer to them can."""
        return len(self._openings()) if self.ply > 1 else 0

    def colour(self, seat: int) -> Seat:
        """That seat's place in `stones`. The same exchange leads from a colour to its seat."""
        return Seat(1 - seat if self.choice is Choice.SWAP else seat)

    @property
    def outcome(self) -> Outcome | None:
        by_colour = self.stones.outcome
        if by_colour is None or by_colour.winner is None:
            return by_colour
        return Outcome(self.colour(by_colour.winner), by_colour.reason, by_colour.row)

    @property
    def captures(self) -> tuple[int, int]:
        by_colour = self.stones.captures
        return by_colour[self.colour(Seat.FIRST)], by_colour[self.colour(Seat.SECOND)]

    @property
    def options(self) -> Options:
        return self.stones.options

    def forms(self) -> dict[Choice | None, int]:
        """Each choice that the next move may make, None for no choice, and its number of stones."""
        if self.choice:
            return {None: 1}
        if self.ply == 0:
            return {None: self.variant.opening_stones}
        # Whoever chooses the colour of the next stone also places it.
        keeper_places = self.turn == self.stones.turn
        forms: dict[Choice | None, int] = {
            Choice.KEEP: int(keeper_places),
            Choice.SWAP: int(not keeper_places),
        }
        if self.ply == 1 and self.variant.may_pass_choice:
            forms[None] = MORE_STONES
        return forms

    def legal_moves(self) -> list[Move]:
        """Of the moves that place several stones, only a sample near the centre."""
        if self.choice:
            return [*self.stones.legal_moves()]
        empty = [point for point in _FROM_THE_CENTRE if not self.stones.cells[point]]
        moves: list[Move] = []
        for choice, count in self.forms().items():
            listed = {0: 1, 1: len(empty)}.get(count, SAMPLE_MOVES)
            moves += [Opening(choice, tuple(empty[at : at + count])) for at in range(listed)]
        return moves

    def push(self, move: Move, /) -> None:
        if self.outcome:
            raise IllegalMove("the game is over")
        choice, points = move if isinstance(move, Opening) else (None, (move,))
        if self.forms().get(choice) != len(points):
            raise IllegalMove(self._what_is_due())
        before, removed = self.stones.ply, list[tuple[str, str]]()
        try:
            for point in points:
                self.stones.push(point)
                removed += self.stones.report().removed
        except IllegalMove:
            while self.stones.ply > before:
                self.stones.pop()
            raise
        self.moves.append(move)
        self._reports.append(Report(removed=tuple(removed)))

    def pop(self) -> Move:
        move = self.moves.pop()
        self._reports.pop()
        for _ in points_of(move):
            self.stones.pop()
        return move

    def report(self) -> Report:
        return self._reports[-1] if self._reports else Report()

    def position(self) -> str:
        return self.stones.position()

    def digest(self) -> bytes:
        return self.stones.digest() + bytes([self.turn, (None, *Choice).index(self.choice)])

    def diagram(self) -> str:
        return f"{self.stones.diagram()}\n{self._caption()}"

    def small_diagram(self) -> str:
        return f"{self.stones.small_diagram()}\n{self._caption()}"

    def turn_prompt(self) -> str:
        """Until each player has moved with a colour."""
        return self._caption() if self.ply <= len(self._openings()) + 1 else ""

    def _openings(self) -> list[Opening]:
        return [move for move in self.moves[:3] if isinstance(move, Opening)]

    def _symbol(self, seat: int) -> str:
        return notation.SYMBOLS[1 + self.colour(seat)]

    def _caption(self) -> str:
        """Who has which colour, or what the next move must be. Each line fits 39 columns."""
        if self.choice:
            return f"First player: {self._symbol(0)}. Second player: {self._symbol(1)}."
        return "\n".join(f"{line[0].upper()}{line[1:]}." for line in self._ways())

    def _what_is_due(self) -> str:
        if self.choice:
            return "the colours are chosen, so a move is one point"
        return "; ".join(self._ways())

    def _ways(self) -> list[str]:
        """Each form that the next move may have, with an example."""
        empty = [point for point in _FROM_THE_CENTRE if not self.stones.cells[point]]
        ways = []
        for choice, count in self.forms().items():
            example = notation.write(Opening(choice, tuple(empty[:count])))
            if choice:
                symbol = self._symbol(self.turn if choice is Choice.KEEP else 1 - self.turn)
                ways.append(f"to play {symbol}{' and move' * count}: {example}")
            elif self.ply:
                ways.append(f"to pass the choice, add two: {example}")
            else:
                ways.append(f"place {count} stones, as in {example}")
        return ways
