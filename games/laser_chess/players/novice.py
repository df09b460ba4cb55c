"""Level 1: a player that takes what it sees, walks at the enemy king and never looks ahead."""

from random import Random

from teled.games.laser_chess.grid import Square, distance
from teled.games.laser_chess.optics import trace
from teled.games.laser_chess.pieces import KINGS, PIECES, PROMOTIONS, Kind, army, destinations
from teled.games.laser_chess.rules import Board
from teled.games.laser_chess.turns import Fire, Move, Turn, arrival, rotated, rotations

PIECES_TRIED = 6
SHOT = 8  # the appeal of a shot that hurts only the enemy
CAPTURE = 5
KING = 100
NOISE = 4  # the largest random amount added to a move's score
SPIN_CHANCE = 0.25


def choose(board: Board, chance: Random) -> Turn:
    cells, seat = board.cells, board.turn
    own, king = army(cells, seat), cells.index(KINGS[1 - seat])
    appeals: dict[Turn, float] = {}
    for origin in chance.sample(own, min(len(own), PIECES_TRIED)):
        for target in destinations(cells, origin):
            promotes = PIECES[cells[origin]].may_promote(target)
            move = Move(origin, target, chance.choice(PROMOTIONS) if promotes else None)
            closer = distance(target, king) < distance(origin, king)
            appeals[(move,)] = KING if target == king else closer + CAPTURE * bool(cells[target])
    for laser in own:
        if PIECES[cells[laser]].kind is Kind.LASER:
            appeals |= _shots(cells, laser, chance.choice(own))
    turn = max(appeals, key=lambda turn: appeals[turn] + NOISE * chance.random(), default=())

    if turn and isinstance(best := turn[0], Move) and best.target != king:
        spins = rotations(best.target, arrival(PIECES[cells[best.origin]], best.promotion))
        if spins and chance.random() < SPIN_CHANCE:
            return best, chance.choice(spins)
    return turn


def _shots(cells: bytes, laser: Square, helper: Square) -> dict[Turn, float]:
    """The harmful shots of a laser as it stands, or after it or one other piece has turned."""
    seat = PIECES[cells[laser]].seat
    shot = trace(cells, laser)
    victims: dict[Turn, tuple[Square, ...]] = {(Fire(laser),): shot.dead}
    for square in sorted({laser, helper}.intersection(shot.branches[0])):
        for spin in rotations(square, PIECES[cells[square]]):
            aimed = trace(rotated(cells, spin), laser)
            if aimed != shot:
                victims[spin, Fire(laser)] = aimed.dead
    return {
        turn: KING if any(cells[square] in KINGS for square in dead) else SHOT
        for turn, dead in victims.items()
        if dead and all(PIECES[cells[square]].seat != seat for square in dead)
    }
