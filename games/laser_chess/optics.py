"""What each piece does to a beam, and the path of a shot."""

from enum import Enum, auto
from typing import NamedTuple

from teled.games.laser_chess.grid import RAYS, STRAIGHT, Facing, Square
from teled.games.laser_chess.pieces import PIECES, Cells, Kind, Piece


class Effect(Enum):
    DIES = auto()
    ABSORBS = auto()
    REBOUNDS = auto()
    TURNS = auto()  # by 90 degrees, off a slanted mirror
    SPLITS = auto()  # to the left and the right
    FORWARDS = auto()  # the beam leaves by the piece's front
    JUMPS = auto()  # the beam skips the piece and the square beyond


DIES, ABSORBS, REBOUNDS, TURNS, SPLITS, FORWARDS, JUMPS = Effect

# fmt: off
FACING_STRAIGHT = {
    # Hit on the:      front     side      back
    Kind.KING:        (DIES,     DIES,     DIES),
    Kind.LASER:       (DIES,     DIES,     DIES),
    Kind.QUEEN:       (JUMPS,    DIES,     DIES),
    Kind.KNIGHT:      (SPLITS,   DIES,     SPLITS),
    Kind.BISHOP:      (DIES,     FORWARDS, REBOUNDS),
    Kind.ROOK:        (REBOUNDS, DIES,     REBOUNDS),
    Kind.SUPER_PAWN:  (FORWARDS, FORWARDS, DIES),
    Kind.SHIELD_PAWN: (ABSORBS,  DIES,     DIES),
}
FACING_DIAGONALLY = {
    # Hit on the:      front     back
    Kind.ROOK:        (TURNS,    TURNS),
    Kind.MIRROR_PAWN: (TURNS,    DIES),
}
# fmt: on


class Shot(NamedTuple):
    # Each starts at the laser or at the knight that split it, and lists the squares that it
    # enters. The square that it skips beyond a queen is left out.
    branches: tuple[tuple[Square, ...], ...]
    dead: tuple[Square, ...]  # in the order of the squares


def strike(piece: Piece, heading: Facing) -> tuple[Effect, tuple[Facing, ...]]:
    """What becomes of a beam that travels that way into a piece, and the ways that it leaves."""
    side = heading.turned(4)
    eighths = min((side - piece.facing) % 8, (piece.facing - side) % 8)  # from the front
    table = FACING_STRAIGHT if piece.facing in STRAIGHT else FACING_DIAGONALLY
    effect = table[piece.kind][eighths // 2]
    exits = {
        REBOUNDS: (side,),
        TURNS: (piece.facing.turned(piece.facing - side),),
        SPLITS: (heading.turned(-2), heading.turned(2)),
        FORWARDS: (piece.facing,),
        JUMPS: (heading,),
    }
    return effect, exits.get(effect, ())


STRIKES = {
    code: {heading: strike(piece, heading) for heading in STRAIGHT}
    for code, piece in PIECES.items()
}


def trace(cells: Cells, laser: Square) -> Shot:
    """Follow every branch of a laser's beam across the unchanged board."""
    branches: list[tuple[Square, ...]] = []
    dead = set()
    seen = set()
    pending = [([laser], PIECES[cells[laser]].facing, False)]
    while pending:
        path, heading, jumping = pending.pop()
        start = (path[-1], heading)
        exits: tuple[Facing, ...] = ()
        if start not in seen:
            seen.add(start)
            for square in RAYS[path[-1]][heading][jumping:]:
                path.append(square)
                if code := cells[square]:
                    effect, exits = STRIKES[code][heading]
                    jumping = effect is JUMPS
                    if effect is DIES:
                        dead.add(square)
                    break
        if len(exits) == 1:
            pending.append((path, exits[0], jumping))
            continue
        if len(path) > 1 or not branches:
            branches.append(tuple(path))
        pending += [([path[-1]], way, False) for way in reversed(exits)]
    return Shot(tuple(branches), tuple(sorted(dead)))
