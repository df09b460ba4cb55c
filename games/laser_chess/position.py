"""A Laser Chess position built for search: its worth, its threats and its likely turns."""

from collections.abc import Iterator
from typing import NamedTuple

from teled.games.laser_chess.grid import SIZE, SQUARES, Facing, Square, distance, square_at
from teled.games.laser_chess.optics import Shot, trace
from teled.games.laser_chess.pieces import (
    CODES,
    FAR_RANK,
    KINGS,
    PAWNS,
    PIECES,
    Cells,
    Kind,
    Piece,
    army,
    destinations,
    routes,
)
from teled.games.laser_chess.turns import (
    PASS,
    Fire,
    Move,
    Rotate,
    Turn,
    arrival,
    rotated,
    rotations,
)
from teled.games.protocol import Seat

# In hundredths of a pawn.
VALUES = dict.fromkeys(PAWNS, 100) | {
    Kind.KING: 0,
    Kind.LASER: 750,
    Kind.QUEEN: 900,
    Kind.ROOK: 520,
    Kind.BISHOP: 330,
    Kind.KNIGHT: 300,
}
PAWN_BY_RANKS_TO_GO = (-60, 130, 70, 38, 22, 12, 5, 0, 0)  # unpromoted on the far rank it is stuck
# For each step nearer to the centre, and to the enemy king.
CENTRAL = {Kind.KNIGHT: 8, Kind.BISHOP: 5, Kind.QUEEN: 2, Kind.LASER: 3, Kind.ROOK: 1}
HOSTILE = {Kind.KNIGHT: 4, Kind.BISHOP: 2, Kind.QUEEN: 4, Kind.LASER: 2, Kind.ROOK: 3}

_CENTRE = square_at(SIZE // 2, SIZE // 2)
_LASERS = [
    [code for piece, code in CODES.items() if piece[:2] == (seat, Kind.LASER)] for seat in (0, 1)
]
_PAWNS = frozenset(code for piece, code in CODES.items() if piece.kind in PAWNS)
_SPINS = {code: [rotations(square, piece) for square in SQUARES] for code, piece in PIECES.items()}
# For each square, the lines along which any piece could come to it.
_APPROACHES = [
    routes(CODES[Piece(Seat.FIRST, Kind.QUEEN, Facing.N)])[square]
    + routes(CODES[Piece(Seat.FIRST, Kind.KNIGHT, Facing.N)])[square]
    for square in SQUARES
]

Worths = dict[int, list[int]]  # by code and square, to the piece's owner


def worths(cells: Cells) -> Worths:
    """What each piece is worth on each square, with the kings where they now stand."""
    kings = [cells.index(king) for king in KINGS]

    def worth(piece: Piece, square: Square) -> int:
        if piece.kind in PAWNS:
            placing = PAWN_BY_RANKS_TO_GO[abs(FAR_RANK[piece.seat] - square // SIZE)]
        else:
            placing = CENTRAL.get(piece.kind, 0) * (4 - distance(square, _CENTRE))
            placing += HOSTILE.get(piece.kind, 0) * (8 - distance(square, kings[1 - piece.seat]))
        return VALUES[piece.kind] + placing

    unturned = {piece[:2]: piece for piece in CODES}
    tables = {key: [worth(piece, square) for square in SQUARES] for key, piece in unturned.items()}
    return {code: tables[piece[:2]] for piece, code in CODES.items()}


class Sight(NamedTuple):
    """The shots that one side has. They stay valid until a square on a beam changes."""

    lit: set[Square]
    kills: list[tuple[Turn, tuple[Square, ...]]]
    traces: int  # how many beams were traced to find them


def _sight(cells: Cells, seat: int) -> Sight:
    lit: set[Square] = set()
    kills: list[tuple[Turn, tuple[Square, ...]]] = []
    traces = 0
    for code in _LASERS[seat]:
        laser = -1
        while (laser := cells.find(code, laser + 1)) >= 0:
            shot, fire = trace(cells, laser), Fire(laser)
            shots: dict[Turn, Shot] = {(fire,): shot}
            for square in sorted(set().union(*shot.branches)):
                if cells[square] and cells[square] >> 7 == seat:
                    for spin in _SPINS[cells[square]][square]:
                        shots[spin, fire] = trace(rotated(cells, spin), laser)
            for turn, (branches, dead) in shots.items():
                lit.update(*branches)
                if dead and (len(turn) == 1 or dead != shot.dead):
                    kills.append((turn, dead))
            traces += len(shots)
    return Sight(lit, kills, traces)


class Position:
    """Never changed: `play` makes a new one. Both kings are on the board."""

    __slots__ = ("_sights", "_worths", "cells", "seat", "traces", "worth")

    def __init__(
        self, cells: Cells, seat: int, worths: Worths, worth: int, sights: list[Sight | None]
    ) -> None:
        self.cells = cells
        self.seat = seat  # to move
        self.worth = worth  # to that seat
        self.traces = 0  # beams traced for this position, for the search's budget
        self._worths = worths
        self._sights = sights

    @classmethod
    def of(cls, cells: Cells, seat: int) -> "Position":
        table = worths(cells)
        own, other = (sum(table[cells[at]][at] for at in army(cells, s)) for s in (seat, 1 - seat))
        return cls(cells, seat, table, own - other, [None, None])

    def play(self, turn: Turn) -> "Position":
        """Play a turn that is known to be legal and to spare both kings."""
        cells, table, worth = bytearray(self.cells), self._worths, self.worth
        changed: list[Square] = []
        sights = self._sights.copy()
        for action in turn:
            if isinstance(action, Move):
                origin, target, promotion = action
                code = cells[origin]
                worth -= table[code][origin]
                if cells[target]:
                    worth += table[cells[target]][target]
                if promotion:
                    code = CODES[arrival(PIECES[code], promotion)]
                    sights[self.seat] = None  # it may be a new laser
                worth += table[code][target]
                cells[origin], cells[target] = 0, code
                changed += origin, target
            elif isinstance(action, Rotate):
                cells = rotated(cells, action)
                changed.append(action.square)
            else:
                dead = trace(cells, action.square).dead
                worth += self._shot_worth(dead)
                changed += dead
                for square in dead:
                    cells[square] = 0
        sights = [sight if sight and sight.lit.isdisjoint(changed) else None for sight in sights]
        return Position(cells, 1 - self.seat, table, -worth, sights)

    def winning_turn(self, seat: int) -> Turn | None:
        """How a seat would win if it were to move."""
        cells = self.cells
        own_king, king = cells.index(KINGS[seat]), cells.index(KINGS[1 - seat])
        for line in _APPROACHES[king]:
            for square in line:
                if code := cells[square]:
                    if code >> 7 == seat and any(king in way for way in routes(code)[square]):
                        return (Move(square, king),)
                    break
        for turn, dead in self._sight(seat).kills:
            if king in dead and own_king not in dead:
                return turn
        return None

    def gains(self) -> list[tuple[int, Turn]]:
        """Captures, promotions and profitable shots, each with its gain, the best first."""
        cells, table = self.cells, self._worths
        found: list[tuple[int, int, Turn]] = []
        for turn, dead in self._sight(self.seat).kills:
            if (toll := self._shot_worth(dead)) > 0 and not any(cells[at] in KINGS for at in dead):
                found.append((toll, 0, turn))
        for origin in army(cells, self.seat):
            code = cells[origin]
            for target in destinations(cells, origin):
                promotes = code in _PAWNS and target // SIZE == FAR_RANK[self.seat]
                if promotes or cells[target]:
                    gain = table[cells[target]][target] if cells[target] else 0
                    move = Move(origin, target, Kind.QUEEN if promotes else None)
                    found.append(
                        (gain + promotes * VALUES[Kind.QUEEN], table[code][origin], (move,))
                    )
        found.sort(key=lambda entry: (-entry[0], entry[1]))
        return [(gain, turn) for gain, _, turn in found]

    def quiet_turns(self) -> Iterator[Turn]:
        """The other moves, the best placing first; then turning a piece that is under fire."""
        cells, moves = self.cells, []
        own = army(cells, self.seat)
        for origin in own:
            table, pawn = self._worths[cells[origin]], cells[origin] in _PAWNS
            for target in destinations(cells, origin):
                if not cells[target] and not (pawn and target // SIZE == FAR_RANK[self.seat]):
                    moves.append((table[origin] - table[target], origin, target))
        yield from ((Move(origin, target),) for _, origin, target in sorted(moves))
        lit = self._sight(1 - self.seat).lit
        yield from ((spin,) for at in own if at in lit for spin in _SPINS[cells[at]][at])
        yield PASS

    def _shot_worth(self, dead: tuple[Square, ...]) -> int:
        """What a shot's victims are worth to the seat that fires."""
        toll = 0
        for square in dead:
            worth = self._worths[self.cells[square]][square]
            toll += -worth if self.cells[square] >> 7 == self.seat else worth
        return toll

    def _sight(self, seat: int) -> Sight:
        sight = self._sights[seat]
        if sight is None:
            sight = self._sights[seat] = _sight(self.cells, seat)
            self.traces += sight.traces
        return sight
