"""Laser Chess's moves, turns and endings."""

from random import Random

import pytest

from teled.games.laser_chess import GAME, NAMES, PROMOTIONS, Facing, Fire, Move, Rotate
from teled.games.laser_chess.turns import parts
from teled.games.protocol import IllegalMove, Outcome, Seat
from tests.games.boards import everything, played, scattered

KINGS = "Ka1 ki9"


def test_the_setup_is_the_same_for_both_sides():
    board = GAME.board()
    assert board.position().startswith("Ra1@N Nb1@N Bc1@N Ld1@N Ke1 Qf1@N Bg1@N Nh1@N Ri1@N Sa2@N")
    for square in range(18):
        white = board.piece_at(square)
        black = white._replace(seat=Seat.SECOND).turned(white.facing.turned(4))
        assert board.piece_at(80 - square) == black
    assert len(board.position().split()) == 36


def test_the_number_of_opening_turns():
    moves = 25 + 4  # by pawns and by knights
    rotations = 17 * 3
    # The beam lights three of White's pieces. Rotating one of those first makes another shot,
    # but the mirror pawn has two facings in which it simply dies.
    assert len(GAME.board().legal_moves()) == (moves + 2) * (1 + rotations) + 3 * 3 - 1


@pytest.mark.parametrize(
    ("pieces", "targets"),
    [
        ("Le5", "d4 e4 f4 d5 f5 d6 e6 f6"),
        ("Ne5 Se6 sd7 Sf7", "d3 f3 c4 g4 c6 g6 d7"),
        ("Re5@NE se7 Sc5", "e1 e2 e3 e4 d5 f5 g5 h5 i5 e6 e7"),
        ("Be5 sg7 Sd6", "i1 b2 h2 c3 g3 d4 f4 f6 g7"),
        ("Qe5 Sd4 Se4 Sf4 Sd5 sf5 sd6 Se7 Sg7", "f5 d6 e6 f6"),
        ("Pe5@S se6 Sd6", "e6 f6"),
        ("Me5@SW", "d6 e6 f6"),
        ("se5@N", "d4 e4 f4"),
    ],
)
def test_where_the_piece_on_e5_can_go(pieces, targets):
    board = GAME.board(f"{KINGS} {pieces}")
    assert [NAMES[square] for square in sorted(board.destinations(40))] == targets.split()


@pytest.mark.parametrize(
    ("before", "turns", "after"),
    [
        ("Se8@W", ["e8e9=Q"], "Qe9@N"),
        ("Se8@W", ["e8e9"], "Se9@W"),
        ("Me8@SW nd9", ["e8d9=L d9@E"], "Ld9@E"),
        ("pe2@E", ["pass", "e2e1=B"], "be1@S"),
        ("pe2@E", ["pass", "e2e1=R"], "re1@N"),
        ("Nb1@E", ["b1c3"], "Nc3@E"),
        ("Nb1", ["b1@W b1c3"], "Nc3@W"),
        ("Re5", ["e5@SW"], "Re5@NE"),
        ("Re5", ["e5@S", "i9@NE", "a1@W e5e6"], "Re6@N"),
        ("Le1 Lc5@E sh5", ["c5*"], "Le1@N Lc5@E"),
        ("Le1 sh1", ["e1@E e1*"], "Le1@E"),
        ("Le1 sh1", ["e1* e1@E"], "Le1@E sh1@S"),
    ],
)
def test_turns(before, turns, after):
    assert (
        played(GAME, turns, f"{KINGS} {before}").position()
        == GAME.board(f"{KINGS} {after}").position()
    )


@pytest.mark.parametrize(
    ("position", "turn", "why"),
    [
        (None, "c1e3", "the bishop on c1 is blocked at d2"),
        (None, "a1a2", "the rook on a1 is blocked at a2 by its own shield pawn"),
        (None, "e2e4", "the super pawn on e2 cannot move to e4"),
        (None, "e2e2", "the super pawn on e2 cannot move to e2"),
        (None, "e5e6", "there is no piece on e5"),
        (None, "e8e7", "the super pawn on e8 is Black's"),
        (None, "e2e3 e8@N", "the super pawn on e8 is Black's"),
        (None, "e2e3 e2@S", "there is no piece on e2"),
        (None, "f1*", "the queen on f1 cannot fire: only a laser can"),
        (None, "b2@N", "the mirror pawn on b2 cannot face N: a mirror pawn faces NE, SE, SW or NW"),
        (None, "d1@NE", "the laser on d1 cannot face NE: a laser faces N, E, S or W"),
        (None, "e2e3=Q", "only a pawn that reaches the far rank may be promoted"),
        (None, "e2e3 d1*", "a turn has at most one move or one shot"),
        (None, "d1@E f1@E", "a turn has at most one rotation"),
        ("Ka1 ki9 Re8", "e8e9=Q", "only a pawn that reaches the far rank may be promoted"),
        ("Ka1 ki9 Le1 re5", "e1* e1@E", "there is no piece on e1"),
        ("Ka1 ke9 Le1", "e1* e1@E", "the game ends when a king falls, so nothing may follow that"),
        ("Ka1 ke9 Re1", "e1e9 a1@N", "the game ends when a king falls, so nothing may follow that"),
    ],
)
def test_a_refused_turn_says_why_and_changes_nothing(position, turn, why):
    board = GAME.board(position)
    with pytest.raises(IllegalMove) as refusal:
        board.push(GAME.parse(turn))
    assert str(refusal.value) == why
    assert everything(board) == everything(GAME.board(position))


def test_taking_the_king_ends_the_game():
    board = played(GAME, ["e1@E e1e9"], "Ka1 ke9 Re1")
    assert board.outcome == Outcome(Seat.FIRST, "king_captured")
    assert (board.report().removed, board.captures) == ((("e9", "k"),), (1, 0))
    assert board.legal_moves() == []
    with pytest.raises(IllegalMove, match="over"):
        board.push(())


def test_shooting_your_own_piece_is_nobodys_capture():
    assert played(GAME, "e1*", f"{KINGS} Le1 Ne3 Sa3 si3").captures == (1, 0)


def test_the_third_repetition_is_a_draw():
    board = played(GAME, "pass pass d1*")
    assert board.outcome is None
    board.push(())
    assert board.outcome == Outcome(None, "repetition")
    board.pop()
    board.push(GAME.parse("f9@E"))  # a facing is part of the position
    assert board.outcome is None


@pytest.mark.parametrize(
    ("opening", "quiet_already"), [("", 0), ("h2h3", 0), ("b1a3", 0), ("h2@E", 1)]
)
def test_a_hundred_quiet_turns_are_a_draw(opening, quiet_already):
    board, chance = played(GAME, opening, f"{KINGS} Nb1 na3 Sh2 Qe4 qd6"), Random(2)
    start, seen = board.ply - quiet_already, set()
    while not board.outcome:
        board.push(chance.choice([turn for turn in board.legal_moves() if len(turn) == 1]))
        pawn_moved = board.piece_at(NAMES.index("h3" if opening == "h2h3" else "h2")) is None
        if board.report().removed or pawn_moved or board.position() in seen:
            board.pop()
        seen.add(board.position())
    assert (board.ply - start, board.outcome) == (100, Outcome(None, "no_progress"))


def effect(board, turn):
    """What a turn does, or None if it is refused."""
    try:
        board.push(turn)
    except IllegalMove:
        return None
    done = parts(turn)[0], board.cells, board.report()
    board.pop()
    return done


@pytest.mark.parametrize(
    "board",
    [
        *(scattered(Random(seed), 6) for seed in range(4)),
        GAME.board("Kb1 ke9 Se8 Le1 Me3@SW Sc3@E"),
        GAME.board("Ka3 ki3 Le1 Ne3 Bg3 Qc3@E"),
        GAME.board("Ka1 ke6 Le1 Sh2 Lh1"),
    ],
    ids=lambda board: board.position(),
)
def test_the_list_holds_each_turn_that_is_accepted_once(board):
    squares = range(len(NAMES))
    deeds = [Fire(square) for square in squares]
    deeds += [Move(origin, target) for origin in squares for target in squares]
    deeds = [deed for deed in deeds if effect(board, (deed,))]
    deeds += [
        deed._replace(promotion=kind) for deed in deeds if len(deed) == 3 for kind in PROMOTIONS
    ]
    deeds = [deed for deed in deeds if effect(board, (deed,))]
    occupied = [square for square in squares if board.piece_at(square)]
    turns = [(), *((Rotate(square, facing),) for square in squares for facing in Facing)]
    for deed in deeds:
        spins = [Rotate(at, way) for at in {*occupied, *deed[:2]} for way in Facing]
        turns += [(deed,), *((deed, spin) for spin in spins), *((spin, deed) for spin in spins)]

    listed = [effect(board, turn) for turn in board.legal_moves()]
    assert len(set(listed)) == len(listed)
    assert set(listed) == {effect(board, turn) for turn in turns} - {None}


def test_the_digest_is_frozen():
    board = played(GAME, "a5a6 i9i8 a1b1", "Ka1 ki9 Ra5@SE sa6 mc1@NW")
    expected = bytearray(81) + bytes([1, 1, 0, 2])
    expected[1], expected[2], expected[45], expected[71] = 0x08, 0xC7, 0x23, 0x88
    assert board.digest() == expected


def test_the_diagram_shows_facings_the_beam_and_the_dead():
    lines = played(GAME, "e1*", "Ka1 ki9 Le1 Me3@SE rg3@E sb2@W Ng1@E").diagram().splitlines()
    assert lines[13:18] == [
        "3  .     .     .     .     M/**********r|    .     .   3",
        "                           *",
        "2  .     s<    .     .     *     .     .     .     .   2",
        "                           *",
        "1  K     .     .     .    (##)   .     N>    .     .   1",
    ]
