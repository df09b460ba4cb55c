"""The rules of Laser Chess."""

from collections import Counter
from typing import NamedTuple

from teled.games.laser_chess import diagram, notation
from teled.games.laser_chess.grid import NAMES, SQUARES, Square
from teled.games.laser_chess.optics import Shot, trace
from teled.games.laser_chess.pieces import (
    CODES,
    COLOURS,
    KINGS,
    PAWNS,
    PIECES,
    PROMOTIONS,
    Cells,
    Kind,
    Piece,
    destinations,
    routes,
)
from teled.games.laser_chess.turns import Fire, Move, Rotate, Turn, arrival, distinct_turns, parts
from teled.games.protocol import IllegalMove, Options, Outcome, Report, Seat

REPETITIONS_TO_DRAW = 3
QUIET_TURNS_TO_DRAW = 100


class _State(NamedTuple):
    """The game after some turn."""

    cells: bytes
    captures: tuple[int, int] = (0, 0)
    quiet: int = 0
    removed: tuple[tuple[Square, Piece], ...] = ()
    shot: Shot | None = None


class Board:
    """A game of Laser Chess. `moves` holds the turns so far, for reading only."""

    __slots__ = ("_seen", "_states", "moves", "outcome")

    def __init__(self, position: str = notation.SETUP) -> None:
        self.moves: list[Turn] = []
        self.outcome: Outcome | None = None
        self._states = [_State(notation.parse_position(position))]
        self._seen = Counter([(self.cells, self.turn)])

    @property
    def cells(self) -> bytes:
        """For each square, 0 or its piece's byte in the digest."""
        return self._states[-1].cells

    @property
    def ply(self) -> int:
        return len(self.moves)

    @property
    def turn(self) -> Seat:
        return Seat(len(self.moves) % 2)

    @property
    def captures(self) -> tuple[int, int]:
        """The enemy pieces that each seat has captured or shot."""
        return self._states[-1].captures

    @property
    def options(self) -> Options:
        return {}

    def piece_at(self, square: Square) -> Piece | None:
        return PIECES.get(self.cells[square])

    def destinations(self, square: Square) -> list[Square]:
        """Where the piece on a square could move, whoever is to play."""
        return destinations(self.cells, square) if self.cells[square] else []

    def legal_moves(self) -> list[Turn]:
        return [] if self.outcome else distinct_turns(self.cells, self.turn)

    def push(self, turn: Turn, /) -> None:
        if self.outcome:
            raise IllegalMove("the game is over")
        parts(turn)
        before, seat = self._states[-1], self.turn
        cells = bytearray(before.cells)
        removed: list[tuple[Square, Piece]] = []
        shot, pawn_moved = None, False
        for action in turn:
            if any(piece.kind is Kind.KING for _, piece in removed):
                raise IllegalMove("the game ends when a king falls, so nothing may follow that")
            piece = _own_piece(cells, action[0], seat)
            if isinstance(action, Move):
                removed = _move(cells, piece, action)
                pawn_moved = piece.kind in PAWNS
            elif isinstance(action, Fire):
                shot, removed = _fire(cells, piece, action)
            else:
                _rotate(cells, piece, action)

        captures = list(before.captures)
        captures[seat] += sum(piece.seat != seat for _, piece in removed)
        quiet = 0 if removed or pawn_moved else before.quiet + 1
        self._states.append(
            _State(bytes(cells), (captures[0], captures[1]), quiet, tuple(removed), shot)
        )
        self.moves.append(turn)
        self._seen[self.cells, self.turn] += 1
        self.outcome = self._judge()

    def pop(self) -> Turn:
        key = (self.cells, self.turn)
        turn = self.moves.pop()
        self._states.pop()
        self._seen[key] -= 1
        if not self._seen[key]:
            del self._seen[key]
        self.outcome = None
        return turn

    def report(self) -> Report:
        state = self._states[-1]
        branches = state.shot.branches if state.shot else ()
        return Report(
            removed=tuple((NAMES[square], piece.letter) for square, piece in state.removed),
            beam=tuple(tuple(NAMES[square] for square in branch) for branch in branches),
        )

    def position(self) -> str:
        return notation.write_position(self.cells)

    def digest(self) -> bytes:
        return self.cells + bytes([self.turn, *self.captures, self._states[-1].quiet])

    def diagram(self) -> str:
        return diagram.draw(self.cells, self.moves[-1] if self.moves else (), self._states[-1].shot)

    def small_diagram(self) -> str:
        return diagram.draw_small(self.cells)

    def _judge(self) -> Outcome | None:
        state = self._states[-1]
        alive = [seat for seat in Seat if KINGS[seat] in state.cells]
        if not alive:
            return Outcome(None, "both_kings")
        if len(alive) == 1:
            return Outcome(alive[0], "king_shot" if state.shot else "king_captured")
        if self._seen[state.cells, self.turn] >= REPETITIONS_TO_DRAW:
            return Outcome(None, "repetition")
        if state.quiet >= QUIET_TURNS_TO_DRAW:
            return Outcome(None, "no_progress")
        return None


def _called(piece: Piece, square: Square) -> str:
    return f"the {piece.kind.noun} on {NAMES[square]}"


def _own_piece(cells: Cells, square: Square, seat: Seat) -> Piece:
    if square not in SQUARES:
        raise IllegalMove(f"square {square} is off the board")
    piece = PIECES.get(cells[square])
    if piece is None:
        raise IllegalMove(f"there is no piece on {NAMES[square]}")
    if piece.seat != seat:
        raise IllegalMove(f"{_called(piece, square)} is {COLOURS[piece.seat]}'s")
    return piece


def _move(cells: bytearray, piece: Piece, move: Move) -> list[tuple[Square, Piece]]:
    origin, target, promotion = move
    if target not in SQUARES:
        raise IllegalMove(f"square {target} is off the board")
    line = next((line for line in routes(cells[origin])[origin] if target in line), None)
    if line is None:
        raise IllegalMove(f"{_called(piece, origin)} cannot move to {NAMES[target]}")
    for square in line[: line.index(target)]:
        if cells[square]:
            raise IllegalMove(f"{_called(piece, origin)} is blocked at {NAMES[square]}")
    victim = PIECES.get(cells[target])
    if victim and victim.seat == piece.seat:
        raise IllegalMove(
            f"{_called(piece, origin)} is blocked at {NAMES[target]} by its own {victim.kind.noun}"
        )
    if promotion and not piece.may_promote(target):
        raise IllegalMove("only a pawn that reaches the far rank may be promoted")
    if promotion and promotion not in PROMOTIONS:
        raise IllegalMove(f"a pawn cannot become a {promotion.noun}")
    cells[origin], cells[target] = 0, CODES[arrival(piece, promotion)]
    return [(target, victim)] if victim else []


def _fire(cells: bytearray, piece: Piece, fire: Fire) -> tuple[Shot, list[tuple[Square, Piece]]]:
    if piece.kind is not Kind.LASER:
        raise IllegalMove(f"{_called(piece, fire.square)} cannot fire: only a laser can")
    shot = trace(cells, fire.square)
    removed = [(square, PIECES[cells[square]]) for square in shot.dead]
    for square in shot.dead:
        cells[square] = 0
    return shot, removed


def _rotate(cells: bytearray, piece: Piece, rotation: Rotate) -> None:
    turned = piece.turned(rotation.facing)
    if turned is None:
        raise IllegalMove(
            f"{_called(piece, rotation.square)} cannot face {rotation.facing.name}:"
            f" {notation.facings_of(piece.kind)}"
        )
    cells[rotation.square] = CODES[turned]
