"""What a player who has read no manual tries."""

import random

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.screen.kept_board import KeptBoard
from teled.daemon.screen.situation import NOTICE_SECONDS
from teled.daemon.screen.views import ShownGame
from teled.games import catalog
from teled.games.boards import board_of
from tests.daemon.screen.models import game, model, press, shown
from tests.daemon.screen.test_input import WON, said

STATES = {
    "idle": lambda: model(state="idle"),
    "left": lambda: model(game("pente", "K10", suspended=True), "listening", direct=True),
    "choosing": model,
    "pente": lambda: model(game("pente", "K10", "L9")),
    "waiting": lambda: model(game("pente", "K10")),
    "laser": lambda: model(game("laser-chess")),
    "over": lambda: model(game("pente", "K10", result=WON)),
}
KEYS = [*(f"f{number}" for number in range(1, 13)), *(f"ctrl {key}" for key in "abdruvwz")]
KEYS += ["tab", "delete", "insert", "x", "/"]


@pytest.mark.parametrize("state", STATES)
def test_every_key_does_something_or_says_why_not(state):
    silent = []
    for key in KEYS:
        player = STATES[state]()
        before = shown(player)
        if not press(player, key) and shown(player) == before:
            silent.append(key)
    assert silent == []


def test_a_key_that_a_page_ignores_says_so():
    player = model(game("pente", "K10"))
    press(player, "ctrl b", "f1")
    assert "F1 does nothing here." in shown(player)[0]


def test_f1_says_that_the_opponent_has_gone():
    player = model(game(suspended=True, time_control="5+3"), "listening", direct=True)
    press(player, "f1")
    assert said(player).startswith("Garage is not here.")


def test_after_a_game_tab_shows_the_choice_and_esc_the_board_again():
    player = STATES["over"]()
    before = shown(player)
    press(player, "tab")
    assert "Choose a game" in "".join(shown(player))
    press(player, "esc")
    assert shown(player) == before
    assert press(player, "tab", "down", "enter") == [methods.StartGame("laser-chess")]


def test_an_old_message_goes_away():
    player = STATES["waiting"]()
    press(player, "f1")
    assert said(player) == "It is Garage's turn."
    player.now += NOTICE_SECONDS
    assert said(player) == "Waiting for Garage to move."


@pytest.mark.parametrize(("state", "move"), [("pente", "m12"), ("laser", "d1@E d1*")])
def test_a_move_can_be_typed(state, move):
    player = STATES[state]()
    assert press(player, "/", *move, "x", "backspace") == []
    assert f"► {move}_" in "".join(shown(player))
    assert press(player, "enter") == [methods.MakeMove(move, "1", player.game.ply)]


def test_a_move_typed_as_chat_is_pointed_out_and_a_slash_within_chat_is_chat():
    player = STATES["pente"]()
    assert press(player, *"1/2", "enter", *"m12", "enter") == [methods.SendChat("1/2\nm12\n")]
    assert said(player) == "That went as chat. To play it, type /m12."


def test_enter_places_a_stone_only_after_aiming():
    player = STATES["pente"]()
    assert press(player, "up", "!", "enter", "enter") == [methods.SendChat("!\n\n")]
    assert press(player, "up", "enter") == [methods.MakeMove("K12", "1", 2)]


@pytest.mark.parametrize(
    ("keys", "move"),
    [(["esc"], "pass"), (["f9", "enter"], "d1*"), (["click e2", "click e3"], "e2e3")],
)
def test_enter_confirms_in_laser_chess(keys, move):
    player = STATES["laser"]()
    assert press(player, *keys) == []
    assert press(player, "enter") == [methods.MakeMove(move, "1", 0)]


def test_chat_typed_at_the_board_does_not_send_the_turn():
    player = STATES["laser"]()
    assert press(player, "click e2", "click e3", *"oh no", "enter") == []


def test_any_clock_can_be_typed_and_the_rematch_keeps_it():
    player = model()
    assert press(player, "tab", "tab", *"7+45", "backspace", "f3") == [
        methods.StartGame("pente", clock="7+4")
    ]
    other = model()
    other.apply(schema.GameStarted(game(time_control="7+4")))
    other.apply(schema.GameReset())
    assert press(other, "5", "f3") == [
        methods.SendChat("5"),
        methods.StartGame("pente", clock="7+4"),
    ]


def test_a_hint_in_laser_chess_is_played_on_the_board_and_put_in_words():
    solo = model(game("laser-chess", position="Ke1 Lc5@N kh5 sh6"))
    solo.display.solo = True
    plain = "".join(line[33:] for line in shown(solo))
    press(solo, "ctrl a")
    solo.apply(schema.Hinted("1", 0, "c5@E c5*"))
    assert "Turn c5 to face E, then fire." in said(solo)
    assert "━" * 20 in "".join(shown(solo))
    assert "━" * 20 not in plain + "".join(shown(solo, lit=False))
    assert press(solo, "p", " ", "enter", "f9", "enter") == [methods.MakeMove("c5@E c5*", "1", 0)]


@pytest.mark.parametrize("name", ["pente", "laser-chess"])
def test_the_kept_board_is_the_replayed_one_whatever_a_view_does_to_it(name):
    rng, rules, kept = random.Random(1), catalog.load(name), KeptBoard()
    start, moves = rules.board().position(), ()
    for _ in range(40):
        position = ShownGame(name, start, {}, moves, ("a", "b"))
        _, board = kept.of(position)
        assert (board.ply, board.digest()) == (len(moves), board_of(position)[1].digest())
        legal = list(board.legal_moves())
        if legal and rng.random() < 0.8:
            moves += (rules.format(rng.choice(legal)),)
        else:
            moves = moves[:-2]
        if board.ply and rng.random() < 0.2:
            board.pop()
        if rng.random() < 0.5 and not board.outcome:
            board.push(rng.choice(list(board.legal_moves())))
