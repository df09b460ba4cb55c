"""Pente's view: the cursor, the marks and the tally."""

import pytest

from teled.games.pente import GAME
from teled.games.pente.view import PenteView
from teled.games.protocol import GameError, IllegalMove, Seat
from teled.games.view import HEIGHT, WIDTH, Hue, Look, Table
from tests.games.boards import played

PLAIN = Look(unicode=False, colour=False)
CAPTURE = "K10 L10 A1 M10 N10"
FIVE = "K10 A1 L10 A2 M10 A3 O10 A4 N10"


def view(moves="", look=PLAIN, can_move=True):
    board = GAME.board()
    for move in moves.split():
        board.push(GAME.parse(move))
    return PenteView(Table(GAME, board, Seat(board.ply % 2), ("Attic", "Garage"), can_move, look))


def text(rows):
    return ["".join(span.text for span in row) for row in rows]


def line(view, number):
    return text(view.draw(True).board)[20 - number]


@pytest.mark.parametrize(
    ("key", "point"),
    {
        "up": "K11",
        "down": "K9",
        "left": "J10",
        "right": "L10",
        "home": "J11",
        "page up": "L11",
        "end": "J9",
        "page down": "L9",
    }.items(),
)
def test_the_keypad_moves_the_cursor_from_the_centre(key, point):
    pente = view("K10")
    assert pente.press(key) is None
    assert pente.press("f1") == point


def test_the_cursor_stops_at_the_edge():
    pente = view("K10")
    for key in ["left"] * 30 + ["home"]:
        pente.press(key)
    assert pente.press("f1") == "A10"


def test_a_taken_point_is_refused():
    with pytest.raises(IllegalMove, match="K10 already holds a stone"):
        view("K10").press("f1")


def test_one_click_aims_and_a_second_places():
    pente = view("K10")
    assert pente.press("click T19") is None
    assert "Click T19 again" in pente.draw(True).prompt
    assert pente.press("click T19") == "T19"


def test_each_stone_is_drawn_where_a_click_names_it():
    board = view("K10 A1 T19 J3", can_move=False).draw(True).board
    stones = {span.key: span.text for row in board for span in row if span.text in "XO"}
    assert stones == {"click K10": "X", "click A1": "O", "click T19": "X", "click J3": "O"}


def test_the_cursor_flashes_only_on_home_s_turn():
    mine, theirs = view("K10", Look()), view("K10", Look(), can_move=False)
    assert mine.draw(True).board != mine.draw(False).board
    assert theirs.draw(True).board == theirs.draw(False).board
    assert "[" not in line(theirs, 10)


def test_a_capture_is_marked_and_counted():
    pente = view(CAPTURE, can_move=False)
    assert "X ~ ~(X)" in line(pente, 10)
    [(title, rows)] = pente.draw(True).panels
    assert title == "CAPTURES"
    assert [row.split() for row in text(rows)] == [
        ["X", "1", "O", *"····", "Attic"],
        ["O", "0", *"·····", "Garage"],
    ]


def test_the_winning_row_is_marked_with_and_without_colour():
    assert "*X*X*X(X)X*" in line(view(FIVE, can_move=False), 10)
    row = view(FIVE, Look(), can_move=False).draw(True).board[10]
    assert [span.paper for span in row if span.text == "●"] == [Hue.DEEP_GREEN] * 5


@pytest.mark.parametrize("look", [Look(), Look(True, False), Look(False, True), PLAIN])
def test_the_board_fits_and_the_sides_differ(look):
    board = view("K10 A1", look, can_move=False).draw(True).board
    assert len(board) <= HEIGHT
    assert max(map(len, text(board))) <= WIDTH
    first, second = (
        next(span for row in board for span in row if span.key == key and span.text in "●○XO")
        for key in ("click K10", "click A1")
    )
    assert first.text != second.text or (look.colour and first.ink != second.ink)


def swap_view(variant, *moves, hint=""):
    board = played(GAME, moves, variant=variant)
    return PenteView(Table(GAME, board, board.turn, ("Attic", "Garage"), True, PLAIN, hint=hint))


def press(view, keys):
    *unfinished, last = map(view.press, keys.split())
    assert unfinished == [None] * len(unfinished)
    return last


def test_several_stones_are_placed_one_by_one_and_the_last_can_be_lifted():
    pente = swap_view("swap2")
    press(pente, "f1 right f1")
    assert "X[O]" in line(pente, 10)
    assert pente.draw(True).prompt.startswith("Place stone 3 of 3")
    assert press(pente, "f1 up f1 up f1") == "K10 L11 L12"


@pytest.mark.parametrize(
    ("keys", "move"),
    [
        ("down f1", "keep K9"),
        ("tab f1", "swap"),
        ("tab tab down f1 down f1", "K9 K8"),
        ("tab tab down f1 tab f1", "keep K9"),
    ],
)
def test_tab_goes_through_the_choices(keys, move):
    pente = swap_view("swap2", "K10 L10 K11")
    assert [row.split() for row in text(pente.draw(True).panels[0][1])] == [
        [">", "keep:", "play", "O", "and", "move"],
        ["swap:", "play", "X"],
        ["add", "two", "stones", "instead"],
    ]
    assert press(pente, keys) == move


def test_a_choice_is_clicked_twice_and_a_click_on_the_board_never_makes_it():
    pente = swap_view("swap2", "K10 L10 K11")
    assert pente.press("click swap") is None
    with pytest.raises(GameError, match="places no stone"):
        pente.press("click K10")
    assert pente.press("click swap") == "swap"


def test_a_hint_sets_the_choice_and_the_cursor():
    assert press(swap_view("d", "K10 L10 K11 M12", hint="swap N9"), "f1") == "swap N9"


def test_the_tally_shows_who_has_which_colour():
    scene = swap_view("d", "K10 L10 K11 M12", "swap N9").draw(True)
    rows = [row.split() for row in text(scene.panels[0][1])]
    assert [(row[0], row[-1]) for row in rows] == [("O", "Attic"), ("X", "Garage")]
    assert text(scene.board)[-1] == "Move 1... swap N9, after K10 L10 K11 M12"
