"""Pente's rules, notation and encoding."""

import pytest

from teled.games.pente import GAME, NAMES, SIZE
from teled.games.pente.grid import LINES, POINTS
from teled.games.protocol import BadNotation, BadOption, BadPosition, IllegalMove, Outcome, Seat
from tests.games.boards import everything, played

# Far from the centre and from each other, so that they make nothing.
IDLE = [f"{column}{row}" for row in (19, 1) for column in "ACEGJLNPR"]


def alternating(first, second):
    """The moves of each player in turn, the one with fewer idling until the first's last."""
    first, second = first.split(), second.split()
    idle = iter(IDLE)
    while len(first) <= len(second):
        first.insert(1, next(idle))
    while len(second) < len(first) - 1:
        second.append(next(idle))
    return [move for pair in zip(first, second, strict=False) for move in pair] + first[-1:]


def test_every_real_game_reaches_its_recorded_ending(real_games):
    reasons = {"five": "five_in_a_row", "both": "five_in_a_row", "captures": "captures"}
    assert len(real_games) == 7821
    for game in real_games:
        board = played(GAME, game["moves"])
        assert board.captures == (int(game["pairs_first"]), int(game["pairs_second"])), game["id"]
        if game["ending"] == "unfinished":
            assert board.outcome is None, game["id"]
        else:
            expected = (game["result"] == "0-1", reasons[game["ending"]])
            assert (board.outcome.winner, board.outcome.reason) == expected, game["id"]


@pytest.mark.parametrize(
    "moves",
    [
        "K10 S10 R10 T10 A9",  # the edge is no flanker
        "K10 S10 R10 T10 A11",  # and nothing wraps round it
        "K10 A5 C3 B5 C5",
        "K10 L11 N13 M12",  # moving in between is safe
        "K10 L10 M10",  # one stone
        "K10 L10 A1 M10 A3 N10 O10",  # three
    ],
)
def test_nothing_is_taken(moves):
    board = played(GAME, moves)
    assert board.captures == (0, 0)
    assert len(board.position().split()) == board.ply


def test_a_capture_is_reported():
    board = played(GAME, "K10 L10 A1 M10 N10")
    assert board.captures == (1, 0)
    assert board.report().removed == (("L10", "O"), ("M10", "O"))
    assert board.position() == "XA1 XK10 XN10"


def test_six_in_a_row_wins():
    board = played(GAME, "K10 H9 G10 F7 E8 F9 E10 F8 F10 F6 F5 G9 H10 E9 J10")
    row = ("E10", "F10", "G10", "H10", "J10", "K10")
    assert board.outcome == Outcome(Seat.FIRST, "five_in_a_row", row)
    assert board.legal_moves() == []
    assert "10 . . . . x x x x(X)x . . . . . . . . . 10" in board.diagram()
    with pytest.raises(IllegalMove, match="over"):
        board.push(0)


@pytest.mark.parametrize("pairs", range(1, 9))
def test_one_move_takes_up_to_eight_pairs(pairs):
    middle = NAMES.index("N10")
    rays = [ray for line in LINES[middle] for ray in line][:pairs]
    flankers = " ".join(NAMES[ray[2]] for ray in rays)  # the first is the centre
    victims = " ".join(NAMES[point] for ray in rays for point in ray[:2])
    moves = alternating(f"{flankers} N10", victims)
    board = played(GAME, moves)
    assert board.captures == (pairs, 0)
    assert board.outcome == (Outcome(Seat.FIRST, "captures") if pairs >= 5 else None)
    board.pop()
    assert everything(board) == everything(played(GAME, moves[:-1]))


def test_a_board_that_fills_after_more_than_361_moves_is_a_draw():
    """Each side takes a pair, and then both fill in a pattern that holds no five."""
    board = played(GAME, "K10 L11 E6 M12 F7 D5 N13 G8")
    cells = [1 + (point % SIZE // 3 + point // SIZE) % 2 for point in POINTS]

    def captures(point):
        other = 3 - cells[point]
        rays = [ray[:3] for line in LINES[point] for ray in line]
        return any([cells[near] for near in ray] == [other, other, cells[point]] for ray in rays)

    # Backwards from the full board, lift stones that capture nothing as they are put down.
    lifted, left = [], [point for point in POINTS if not board.cells[point]]
    while left:
        stone = 1 + len(lifted) % 2
        lifted.append(
            next(point for point in left if cells[point] == stone and not captures(point))
        )
        left.remove(lifted[-1])
        cells[lifted[-1]] = 0
    for point in reversed(lifted):
        board.push(point)
    assert (board.ply, board.captures, board.outcome) == (365, (1, 1), Outcome(None, "board_full"))


def test_the_first_move_is_the_centre():
    assert GAME.board().legal_moves() == [GAME.parse("K10")]
    with pytest.raises(IllegalMove, match="centre, K10"):
        played(GAME, "K11")


def test_the_tournament_rule_binds_only_the_second_stone():
    board = played(GAME, "K10 L10", tournament=True)
    assert board.options == {"tournament": True}
    barred = {NAMES[point] for point in set(POINTS) - set(board.legal_moves())}
    assert barred == {f"{column}{row}" for column in "HJKLM" for row in range(8, 13)}
    with pytest.raises(IllegalMove, match="tournament"):
        board.push(GAME.parse("M12"))
    assert played(GAME, "K10 L10 N10 K11 K9", tournament=True).ply == 5
    assert played(GAME, "K10 L10 K11").options == {"tournament": False}


@pytest.mark.parametrize(("point", "why"), [(180, "K10 already"), (-1, "off"), (361, "off")])
def test_a_refused_move_changes_nothing(point, why):
    board = played(GAME, "K10 L10 A1")
    before = everything(board)
    with pytest.raises(IllegalMove, match=why):
        board.push(point)
    assert everything(board) == before


@pytest.mark.parametrize("options", [{"tournament": 1}, {"tournament": "no"}, {"size": 13}])
def test_bad_options(options):
    with pytest.raises(BadOption, match=next(iter(options))):
        GAME.board(options=options)


def test_the_only_start_is_the_empty_board():
    assert GAME.board("").position() == ""
    with pytest.raises(BadPosition):
        GAME.board("XK10")


@pytest.mark.parametrize("text", ["k10", " K10\r\n", "K 10"])
def test_notation_is_read_loosely(text):
    assert GAME.format(GAME.parse(text)) == "K10"


@pytest.mark.parametrize(
    "text", ["", "I5", "U1", "A0", "A20", "K", "10K", "K10 K11 K12 K13 K14", "ſ1", "K١"]
)
def test_bad_notation(text):
    with pytest.raises(BadNotation):
        GAME.parse(text)


def test_every_point_crosses_the_line_as_two_letters():
    for point in POINTS:
        data = GAME.encode(point)
        assert (len(data), data.isalpha(), GAME.decode(data)) == (2, True, point)


@pytest.mark.parametrize("data", [b"", b"j", b"jjj", b"ta", b"a`", b"JJ"])
def test_bad_bytes(data):
    with pytest.raises(BadNotation):
        GAME.decode(data)


def test_the_digest_is_frozen():
    board = played(GAME, "K10 L10 A1 M10 N10 T19", tournament=True)
    expected = bytearray(361) + bytes([0, 1, 0, 1])
    expected[0] = expected[180] = expected[183] = 1
    expected[360] = 2
    assert board.digest() == expected
