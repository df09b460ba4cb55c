"""The review's analysis, and the practice board, with the shell's thinking done in line."""

import pytest

from teled.daemon.api import schema
from teled.daemon.terminal.thinking import answer
from teled.games.pente.players import search
from teled.games.players import Effort
from tests.daemon.screen.models import game, model, press, shown

# Garage leaves an open three alone at its third move.
MOVES = "K10 K12 L10 M13 M10 A1 N10 J10 O10".split()  # noqa: SIM905
WON = schema.Result("home", "five_in_a_row")


@pytest.fixture(autouse=True)
def _short_searches(monkeypatch):
    monkeypatch.setattr(search, "ANALYSIS", Effort(nodes=600, noise=0))
    monkeypatch.setitem(search.EFFORTS, 3, Effort(nodes=600, noise=0))


def screen(home):
    return "\n".join(shown(home))


def after(home, *keys):
    """The screen once the computer has answered all that these keys ask. They send nothing."""
    adviser = home.display.adviser
    for key in keys:
        assert press(home, key) == []
        while screen(home) and adviser.wanted:
            adviser.learn(adviser.wanted, answer(adviser.wanted))
    return screen(home)


def test_the_analysis_shows_its_progress():
    home = model(game("pente", *MOVES, result=WON))
    press(home, "ctrl b", "home", "c")
    assert "0 of 10 judged" in screen(home)
    adviser = home.display.adviser
    adviser.learn(adviser.wanted, answer(adviser.wanted))
    assert "1 of 10 judged" in screen(home)
    press(home, "n")
    assert "No later move is marked yet." in screen(home)
    assert "judged" not in after(home, "right")


def test_a_player_jumps_to_the_losing_move_and_steps_through_the_win():
    home = model(game("pente", *MOVES, result=WON))
    marked = after(home, "ctrl b", "c", "b")
    assert all(words in marked for words in ("A1: loses", "A1??", "+1.00", "Would play", "{", "█"))
    assert "No forced win is proved" in after(home, "w")
    assert "Attic wins in 2" in after(home, "right")
    assert "A forced win for Attic" in after(home, "w")
    assert "*" in after(home, "right", "right", "right")
    assert "Attic wins in 2" in after(home, "esc")
    assert "A1: loses" in after(home, "home", "n", "n", "n", "n")


def test_moves_are_tried_for_both_sides_and_taken_back():
    home = model(game("pente", *MOVES, result=WON))
    review = after(home, "ctrl b", "left", "left")
    assert "already holds a stone" in after(home, "t", "click K10", "click K10")
    assert "Attic won" in after(home, "click O10", "click O10", "click J10", "click J10")
    assert "The game is over." in after(home, "click A5")
    assert "Attic won" not in after(home, "ctrl u")
    assert "Hint: J10" in after(home, "ctrl a")
    assert after(home, "ctrl b") == review


def test_the_computer_plays_on_from_any_position():
    home = model(game("pente", *MOVES, result=WON))
    assert "level 2.3" in after(home, "ctrl b", "left", "left", "p", "f4")
    assert "Computer won" in after(home, "click O10", "click O10")
    assert "Your move" in after(home, "ctrl u")


def test_laser_chess_has_a_practice_board():
    home = model(
        game("laser-chess", position="Ka1 Ra2 ki9", result=schema.Result(None, "agreement"))
    )
    assert "a2a5" in after(home, "ctrl b", "t", "click a2", "click a5", "esc")


@pytest.mark.parametrize(("guest", "rated"), [(False, False), (True, False), (False, True)])
def test_trying_moves_brings_no_help_to_a_guest_or_in_a_game_against_a_person(guest, rated):
    played = game("pente", *MOVES[:4], result=WON if guest else None, rated=rated)
    home = model(played, guest=guest, solo=rated)  # solo would help with any other game
    for key in ("ctrl b", "p", "n", "w", "t", "f3", "ctrl a"):
        press(home, key)
        assert screen(home)
        assert home.display.adviser.wanted is None
    assert "you move for both sides" in screen(home)


@pytest.mark.parametrize("variant", ["d", "swap2-keryo"])
def test_the_computer_can_play_an_opening_in_which_colours_are_chosen(variant):
    home = model(game("pente", options={"variant": variant}, result=WON))
    after(home, "ctrl b", "c", "t", "f3", "f3", "f3")
    assert "no move to take" not in after(home, "f3", "ctrl u", "ctrl u")
    assert "no move to take" in after(home, "ctrl u")
