"""What every piece does to a beam, and whole shots."""

from random import Random

import pytest

from teled.games.laser_chess import GAME, NAMES, Facing, Kind
from teled.games.laser_chess.optics import trace
from teled.games.laser_chess.pieces import CODES, PIECES
from teled.games.protocol import Outcome, Seat
from tests.games.boards import played, scattered

# Written out apart from the code's table: a piece hit on its north, east, south and west sides.
# x dies, - absorbs, ^ lets the beam jump on, and letters are the ways that the beam leaves.
HITS = """
    K    x  x  x  x
    L@N  x  x  x  x     L@E  x  x  x  x     L@S  x  x  x  x     L@W  x  x  x  x
    Q@N  ^  x  x  x     Q@E  x  ^  x  x     Q@S  x  x  ^  x     Q@W  x  x  x  ^
    N@N  EW x  EW x     N@E  x  NS x  NS    N@S  EW x  EW x     N@W  x  NS x  NS
    B@N  x  N  S  N     B@E  E  x  E  W     B@S  N  S  x  S     B@W  W  E  W  x
    P@N  N  N  x  N     P@E  E  E  E  x     P@S  x  S  S  S     P@W  W  x  W  W
    S@N  -  x  x  x     S@E  x  -  x  x     S@S  x  x  -  x     S@W  x  x  x  -
    R@N  N  x  S  x     R@E  x  E  x  W     R@S  N  x  S  x     R@W  x  E  x  W
    R@NE E  N  W  S     R@SE W  S  E  N     R@SW E  N  W  S     R@NW W  S  E  N
    M@NE E  N  x  x     M@SE x  S  E  x     M@SW x  x  W  S     M@NW W  x  x  N
"""
WORDS = HITS.split()
CASES = [
    (WORDS[at], side, WORDS[at + 1 + number])
    for at in range(0, len(WORDS), 5)
    for number, side in enumerate("NESW")
]
OPPOSITE = dict(zip("NESW", "SWNE", strict=True))
OUTWARD = {
    "N": ["e6", "e7", "e8", "e9"],
    "E": ["f5", "g5", "h5", "i5"],
    "S": ["e4", "e3", "e2", "e1"],
    "W": ["d5", "c5", "b5", "a5"],
}


@pytest.mark.parametrize("case", [str.upper, str.lower], ids=["white", "black"])
def test_every_piece_in_every_facing_from_every_side(case):
    assert {piece[0] for piece, _, _ in CASES} == set(Kind)
    for piece, side, hit in CASES:
        target, laser = f"{case(piece[0])}e5{piece[1:]}", OUTWARD[side][-1]
        kings = [king for king in ("Ka1", "ki9") if king[0] != target[0]]
        position = " ".join([*kings, target, f"L{laser}@{OPPOSITE[side]}"])
        report = played(GAME, f"{laser}*", position).report()

        way_in = [*reversed(OUTWARD[side]), "e5"]
        if hit in "x-":
            beam = [way_in]
        elif hit == "^":
            beam = [way_in + OUTWARD[OPPOSITE[side]][1:]]
        elif len(hit) == 1:
            beam = [way_in + OUTWARD[hit]]
        else:
            beam = [way_in, *(["e5", *OUTWARD[way]] for way in hit)]
        dead = [("e5", target[0])] if hit == "x" else [(laser, "L")] if hit == side else []
        assert sorted(map(list, report.beam)) == sorted(beam), position
        assert list(report.removed) == dead, position


@pytest.mark.parametrize(
    ("position", "turn", "dead", "outcome"),
    [
        (None, "d1*", "", None),
        ("Ka1 ki9 Ld5@E Nf5@E Pf3@N pf7@S", "d5*", "Nf5", None),
        ("Ka1 ki9 Le1@N Ne3@N Mg3@NW Mg5@SW Me5@SE", "e1*", "", None),
        ("Ka3 ki3 Le1@N Ne3@N", "e1*", "Ka3 ki3", Outcome(None, "both_kings")),
        ("Ka1 ke6 Le1@N qe5@S se7@N", "e1*", "se7", None),
        ("Ka1 ki9 Le1@N re5@N", "e1*", "Le1", None),
        ("Ka1 ke9 Le1@N", "e1*", "ke9", Outcome(Seat.FIRST, "king_shot")),
        ("Ke9 ka1 Le1@N", "e1*", "Ke9", Outcome(Seat.SECOND, "king_shot")),
        ("Ka1 ke9 Le1@N qe8@S", "e1*", "", None),  # the jump leaves the board
        # Two branches meet on e5. The first to arrive does not clear the way for the second.
        ("Ka1 ki9 Le1@N Ne3@N Mc3@NE Mg3@NW Mc5@SE Mg5@SW se5@N", "e1*", "se5", None),
    ],
)
def test_worked_shots(position, turn, dead, outcome):
    board = played(GAME, turn, position)
    assert " ".join(piece + square for square, piece in board.report().removed) == dead
    assert board.outcome == outcome


def test_the_opening_shot_is_trapped_between_the_super_pawns():
    (branch,) = played(GAME, "d1*").report().beam
    assert " ".join(branch) == "d1 d2 e2 e3 e4 e5 e6 e7 e8 e7 e6 e5 e4 e3 e2"


def test_a_shot_off_the_edge_still_has_a_beam():
    assert played(GAME, ["d1@S d1*"]).report().beam == (("d1",),)


def test_every_shot_ends_and_a_turned_board_gives_the_turned_result():
    chance, shots = Random(1), 0
    last = len(NAMES) - 1
    for _ in range(300):
        cells = scattered(chance, chance.randrange(5, 79), "LQRRRBNNNPPMM").cells
        turned = bytes(
            code and CODES[PIECES[code].turned(Facing(PIECES[code].facing).turned(4))]
            for code in reversed(cells)
        )
        for square, code in enumerate(cells):
            if code and PIECES[code].kind is Kind.LASER:
                shot, other = trace(cells, square), trace(turned, last - square)
                assert sum(len(branch) - 1 for branch in shot.branches) <= 4 * len(NAMES)
                assert {last - at for at in other.dead} == set(shot.dead)
                assert [[last - at for at in branch] for branch in other.branches] == [
                    list(branch) for branch in shot.branches
                ]
                shots += 1
    assert shots > 500
