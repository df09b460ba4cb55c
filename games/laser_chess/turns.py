"""A turn's actions, and the list of every distinct turn in a position."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from teled.games.laser_chess.grid import Facing, Square
from teled.games.laser_chess.optics import trace
from teled.games.laser_chess.pieces import (
    FACING_BITS,
    FACINGS,
    KINGS,
    PIECES,
    PROMOTIONS,
    Cells,
    Kind,
    Piece,
    army,
    destinations,
    facing_forward,
)
from teled.games.protocol import IllegalMove, Seat


class Move(NamedTuple):
    origin: Square
    target: Square
    promotion: Kind | None = None


class Fire(NamedTuple):
    square: Square


class Rotate(NamedTuple):
    square: Square
    facing: Facing


Action: TypeAlias = Move | Fire | Rotate
Turn: TypeAlias = tuple[Action, ...]  # in the order of play

PASS: Turn = ()


def parts(turn: Turn) -> tuple[Move | Fire | None, Rotate | None]:
    """A turn's move or shot, and its rotation; raises IllegalMove if it has two of either."""
    deeds = [action for action in turn if not isinstance(action, Rotate)]
    rotations = [action for action in turn if isinstance(action, Rotate)]
    if len(deeds) > 1:
        raise IllegalMove("a turn has at most one move or one shot")
    if len(rotations) > 1:
        raise IllegalMove("a turn has at most one rotation")
    return deeds[0] if deeds else None, rotations[0] if rotations else None


def arrival(piece: Piece, promotion: Kind | None) -> Piece:
    """What a piece is once it has moved."""
    return (promotion and facing_forward(piece.seat, promotion)) or piece


def rotations(square: Square, piece: Piece) -> list[Rotate]:
    """The rotations that would change how the piece faces."""
    return [Rotate(square, facing) for facing in FACINGS[piece.kind] if facing != piece.facing]


def rotated(cells: Cells, rotation: Rotate) -> bytearray:
    """The board after one of `rotations`."""
    after = bytearray(cells)
    after[rotation.square] = cells[rotation.square] & ~FACING_BITS | rotation.facing
    return after


def distinct_turns(cells: Cells, seat: Seat) -> list[Turn]:
    """One spelling of each legal turn.

    Two turns are the same if they make the same move or shot, with the same beam, and leave the
    same position. The rotation is written last, unless the order matters or the game ends first.
    """
    own = army(cells, seat)
    spins = [spin for square in own for spin in rotations(square, PIECES[cells[square]])]
    turns: list[Turn] = []
    for square in own:
        turns += _with_a_move(cells, square, spins)
        if PIECES[cells[square]].kind is Kind.LASER:
            turns += _with_a_shot(cells, square, spins)
    return [*turns, *((spin,) for spin in spins), PASS]


def _with_a_move(cells: Cells, origin: Square, spins: list[Rotate]) -> list[Turn]:
    piece = PIECES[cells[origin]]
    others = [spin for spin in spins if spin.square != origin]
    turns: list[Turn] = []
    for target in destinations(cells, origin):
        for promotion in (None, *PROMOTIONS) if piece.may_promote(target) else (None,):
            move = Move(origin, target, promotion)
            turns.append((move,))
            if cells[target] in KINGS:  # promotion undoes the pawn's own rotation
                turns += [(spin, move) for spin in (others if promotion else spins)]
            else:
                own = rotations(target, arrival(piece, promotion))
                turns += [(move, spin) for spin in own + others]
    return turns


def _with_a_shot(cells: Cells, laser: Square, spins: list[Rotate]) -> Iterator[Turn]:
    fire, shot = Fire(laser), trace(cells, laser)
    ends_game = any(cells[square] in KINGS for square in shot.dead)
    lit = {square for branch in shot.branches for square in branch}
    yield (fire,)
    if not ends_game:
        yield from ((fire, spin) for spin in spins if spin.square not in shot.dead)
    listed = {shot}  # the shots that are already listed without a rotation
    for spin in spins:
        aimed = trace(rotated(cells, spin), laser) if spin.square in lit else shot
        if spin.square in aimed.dead:
            if aimed not in listed:
                listed.add(aimed)
                yield spin, fire
        elif aimed != shot or ends_game:
            yield spin, fire
