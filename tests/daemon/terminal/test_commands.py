"""`teled solo` and `review`, on a pty."""

import pytest

from teled.daemon.cli.failure import BadInput
from teled.daemon.cli.review import read_games
from tests.daemon.terminal.window import window

PGN = """\
[Game "Keryo-Pente"]
[Player 1 Name "Home"]
[Player 2 Name "Away"]
[Result "1-0"]

1. K10 L10 2. A1 M10 3. N10 1-0
"""


def test_solo_games_are_taken_back_resumed_and_reviewed(lab):
    with window(lab, "solo", "--level", 2) as solo:
        solo.hear("at level 2")
        solo.press(
            "right", "tab", "tab", "right", "right", "right", "right", "right", "tab", "left"
        )
        solo.see("LEVEL 1.8")
        solo.press("f3")
        solo.hear("The first stone")
        solo.see("15:00")
        solo.press("f1")
        solo.see("Move 1...")
        solo.press("^A")
        solo.hear("Hint: ")
        solo.press("f1", "^U")  # whether or not the computer has replied yet
        solo.hear("Taken back. Your move")
        solo.see("Move 1...")
        solo.press("^Q")
        assert solo.exit_status() == 0
        assert b"The game with Computer is kept for next time." in solo.output
    with window(lab, "solo") as solo:
        solo.see("Keryo-Pente")
        solo.see("LEVEL 1.8")
        solo.hear("Your move")
        solo.see("Move 1...")
        solo.press("^R", "^R")
        solo.hear("home resigned")
        solo.see("home 0, Computer 1")
        solo.press("^C")
        assert solo.exit_status() == 0
    with window(lab, "review", "--computer") as review:
        review.see("Keryo-Pente: home against Computer")
        review.see("Would play K10")
        review.press("end")
        review.see("Move 1...")
        review.type("q")
        assert review.exit_status() == 0


def test_review_lists_the_games_of_a_file(lab):
    path = lab.folder / "games.pgn"
    path.write_text(f"{PGN}\n{PGN.replace('N10', 'K10')}")
    with window(lab, "review", path) as review:
        review.see("Away resigned")
        review.press("down", "enter", "end")
        review.see("Move 2...")
        review.see("at fault")
        review.type("qq")
        assert review.exit_status() == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot read"),
        ("", "is not PGN"),
        (PGN.replace("Keryo-Pente", "Gomoku"), "line 1: .*gomoku"),
    ],
)
def test_a_file_with_no_game_to_review_is_refused_with_the_cause(folder, text, words):
    path = folder / "games.pgn"
    if text is not None:
        path.write_text(text)
    with pytest.raises(BadInput, match=words):
        read_games(path)


def test_two_at_one_keyboard_take_turns_and_their_game_is_kept(lab):
    with window(lab, "solo", "--hotseat") as both:
        both.hear("take turns")
        both.press("f3")
        both.hear("home: Your move")
        both.press("f1")
        both.hear("Player 2: Your move")
        both.press("^Q")
        assert both.exit_status() == 0
    with window(lab, "solo", "--hotseat") as both:
        both.hear("Player 2: Your move")
        both.type("/l11\r")
        both.hear("home: Your move")
        both.see("L11")
