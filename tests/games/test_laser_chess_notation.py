"""Laser Chess as text and as bytes."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.games.laser_chess import GAME, PROMOTIONS, Facing, Fire, Move, Rotate
from teled.games.protocol import BadNotation, BadOption, BadPosition, IllegalMove
from tests.games.boards import scattered

squares = st.integers(0, 80)
spins = st.builds(Rotate, squares, st.sampled_from(Facing))
moves = st.builds(Move, squares, squares, st.sampled_from([None, None, *PROMOTIONS]))
deeds = st.builds(Fire, squares) | moves.filter(lambda move: move.origin != move.target)


@given(st.tuples(deeds) | st.tuples(spins) | st.tuples(deeds, spins) | st.tuples(spins, deeds))
def test_any_turn_round_trips(turn):
    text, data = GAME.format(turn), GAME.encode(turn)
    assert GAME.parse(text) == GAME.parse(text.swapcase().replace(" ", "")) == turn
    assert GAME.decode(data) == turn
    assert len(data) <= (4 if "=" in text else 3 if " " in text else 2)


def test_every_opening_turn_round_trips():
    for turn in GAME.board().legal_moves():
        assert GAME.parse(GAME.format(turn)) == GAME.decode(GAME.encode(turn)) == turn


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (" E2 e3 ", "e2e3"),
        ("e8e9 = q", "e8e9=Q"),
        ("D1 @ e\td1 *", "d1@E d1*"),
        ("d1@N e2e3", "d1@N e2e3"),
        ("b2@NE e2e3", "b2@NE e2e3"),
        ("e8e9=B b1@s", "e8e9=B b1@S"),
        ("PASS\r\n", "pass"),
    ],
)
def test_turns_are_read_loosely(text, form):
    assert GAME.format(GAME.parse(text)) == form


@pytest.mark.parametrize(
    "text",
    ["", " ", "e2", "e2j3", "e0e1", "e2e10", "d1@", "d1@NS", "e8e9=K", "pass d1*", "d1*" * 99],
)
def test_bad_notation(text):
    with pytest.raises(BadNotation):
        GAME.parse(text)


@pytest.mark.parametrize("text", ["e2e2", "e2e3 d1*", "d1@E d1@W"])
def test_a_turn_that_no_board_allows_is_not_encoded(text):
    with pytest.raises(IllegalMove):
        GAME.encode(GAME.parse(text))


@pytest.mark.parametrize(
    "data",
    [
        "",
        "00",
        "e932",  # one past `pass`
        "10ce88",  # e2e3, which has a short form
        "7ffc00",  # no such square
        "10cfff",
        "10ce884b",  # a king
        "03da8851",  # a shot that promotes
        "10ce885151",
    ],
)
def test_bad_bytes(data):
    with pytest.raises(BadNotation):
        GAME.decode(bytes.fromhex(data))


def test_positions_round_trip_in_any_order():
    chance = Random(3)
    for pieces in range(0, 80, 4):
        board = scattered(chance, pieces)
        words = board.position().split()
        chance.shuffle(words)
        assert GAME.board("\n ".join(words)).position() == board.position()


def test_positions_are_read_loosely():
    assert GAME.board("kE9 lF9  LD1 @ e Ke1 ra9@sw").position() == "Ld1@E Ke1 ra9@NE ke9 lf9@S"


@pytest.mark.parametrize(
    ("position", "why"),
    [
        ("", "White has no king"),
        ("Ka1", "Black has no king"),
        ("Ka1 ki9 Kb1", "'Kb1': White already has a king"),
        ("Ka1@N ki9", "'Ka1@N': a king has no facing"),
        ("Ka1 ki9 qa1", "'qa1': a1 already holds a piece"),
        ("Ka1 ki9 Md2", "'Md2': a mirror pawn faces NE, SE, SW or NW"),
        ("Ka1 ki9 Ld2@NE", "'Ld2@NE': a laser faces N, E, S or W"),
        ("Ka1 ki9 Rd2@UP", "'Rd2@UP': a rook faces"),
        ("Ka1 ki9 Xd2", "'Xd2': no piece has the letter X"),
        ("Ka1 ki9 Lj2", "'Lj2': squares run from a1 to i9"),
        ("Ka1 ki9 \x1b[2J", r"'\x1b[2J': write a piece as"),
        ("Ka1 ki9" + " " * 5000, "a position has at most"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_a_bad_position_names_the_piece(position, why):
    with pytest.raises(BadPosition) as refusal:
        GAME.board(position)
    assert str(refusal.value).startswith(why)


def test_there_are_no_options():
    with pytest.raises(BadOption, match="tournament"):
        GAME.board(options={"tournament": True})
