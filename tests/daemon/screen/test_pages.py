"""Looking back at moves, games and chat, and the lessons."""

import random

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.screen import views
from teled.games.view import TypedMoves
from tests.daemon.screen.models import answer, game, model, press, shown
from tests.daemon.screen.test_input import said

MOVES = ("K10", "L10", "A1", "M10", "N10")


def screen(model):
    return "\n".join(shown(model))


def ended(id, winner, reason="resignation", **fields):
    return game("pente", *MOVES, id=id, result=schema.Result(winner, reason), **fields)


def test_stepping_back_shows_earlier_boards_and_changes_nothing():
    playing = model(game("pente", *MOVES, first="away"))
    before = screen(playing)
    assert press(playing, "ctrl b", "left") == []
    assert "Move 2..." in screen(playing)
    assert "Your move" in shown(playing)[0]
    press(playing, "home", "left", "right")
    assert "Move 1. " in screen(playing)
    press(playing, "ply 3")
    assert "Move 2. " in screen(playing)
    press(playing, "esc")
    assert screen(playing) == before


def test_the_score_and_the_past_games_come_from_the_hall():
    home = model()
    home.apply(schema.GameEnded(ended("5", "home")))
    tallies = [schema.Tally("pente", None, 1, 1, 0), schema.Tally("laser-chess", None, 1, 0, 0)]
    answer(home, methods.GetTally, tallies)
    assert "Attic 2, Garage 0, drawn 1" in screen(home)
    press(home, "ctrl b", "tab")
    games = [ended("5", "home"), ended("4", "home"), ended("3", "away")]
    games += [ended("2", None, "abandoned"), ended("1", None, "board_full")]
    answer(home, methods.ListGames, games)
    results = [line[52:].strip() for line in shown(home)[2:7]]
    assert results == [
        "Garage resigned",
        "Garage resigned",
        "Attic resigned",
        "Abandoned",
        "Drawn: the board is full",
    ]
    press(home, "down", "down", "enter", "right")
    assert "Attic resigned." in screen(home)
    assert "Move 1. " in screen(home)


@pytest.mark.parametrize("keys", [("ctrl b", "c"), ("ctrl b", "tab", "enter", "c"), ("ctrl a",)])
def test_the_computer_does_not_help_in_a_game_against_a_person(keys):
    playing = model(game("pente", *MOVES, first="away"))
    press(playing, *keys)
    shown(playing)
    assert playing.display.adviser.wanted is None


def test_a_guest_sees_no_list_of_games_and_cannot_set_the_computer_thinking():
    guest = model(ended("1", "home"), guest=True)
    press(guest, "ctrl b", "c", "tab")
    assert "past games" not in screen(guest).lower()
    assert guest.display.adviser.wanted is None


def test_chat_scrolls_back():
    home = model(away="".join(f"line {number}.\n" for number in range(60)))
    assert "line 40." not in screen(home)
    press(home, "ctrl v")
    assert "line 40." in screen(home)
    press(home, "home")
    assert "line 0." in screen(home)
    home.apply(schema.ChatText("away", "new"))
    press(home, "end")
    assert "new" in screen(home)


def test_a_lesson_checks_the_answer():
    learner = model(game("laser-chess"))
    assert press(learner, "?", "l", "click b2", "click c3", "esc") == []
    assert "b2c3 does not do it" in screen(learner)
    press(learner, "enter", "ctrl a")
    assert "One answer is b2g7" in screen(learner)
    assert press(learner, "click b2", "click g7") == []
    assert "Right!" in screen(learner)
    press(learner, "enter")
    assert "Lesson 2 of" in screen(learner)


@pytest.mark.parametrize("seed", range(6))
def test_any_keys_keep_the_screen_whole_and_a_guest_within_bounds(seed):
    chance = random.Random(seed)
    keys = [*"?flc pq", "up", "down", "left", "right", "end", "tab", "enter", "esc", "backspace"]
    keys += [*(f"f{n}" for n in range(1, 11)), *(f"ctrl {letter}" for letter in "abbdqruvw")]
    state = (None, game("laser-chess", "e2e3", "f9*"), ended("1", "away"))[seed % 3]
    home = model(state, guest=seed < 3)
    for _ in range(120):
        commands = press(home, chance.choice(keys))
        forbidden = (methods.Dial, methods.Answer, methods.ModemCommand) if seed < 3 else ()
        assert not any(isinstance(command, forbidden) for command in commands)
        assert [len(line) for line in shown(home)] == [80] * 24


@pytest.mark.parametrize("member", ["legend", "lessons", "about_options", "can_flip"])
@pytest.mark.parametrize("own", ["| is a stick", lambda self: self.missing])
def test_a_view_may_use_an_optional_name_for_something_of_its_own(monkeypatch, member, own):
    monkeypatch.setattr(views, "view_class", lambda name: type("Old", (TypedMoves,), {member: own}))
    playing = model(game(options={"tournament": True}))
    press(playing, "f10")
    assert "EVERYWHERE" in screen(playing)
    assert "lessons" not in screen(playing)
    assert not views.can_flip("pente")


def test_the_score_against_the_computer_is_by_game_and_level():
    solo = model(ended("1", "home", level=1.5), solo=True)
    counts = [("pente", 1.5, 3), ("pente", 2, 5), ("laser-chess", 1.5, 7)]
    answer(solo, methods.GetTally, [schema.Tally(*each, 0, 1) for each in counts])
    assert "Attic 3, Garage 1" in screen(solo)
    assert "Garage resigned, at level 1.5" in said(solo)


def test_older_games_are_fetched_as_the_list_is_scrolled():
    home = model()
    press(home, "ctrl b")
    answer(home, methods.ListGames, [ended(str(id), "home") for id in range(50)])
    home.commands.clear()
    press(home, "end", "up")
    assert list(home.commands) == [methods.ListGames(50, 50)]
