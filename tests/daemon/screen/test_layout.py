"""The screen keeps its shape, whatever is written on it."""

import re

import pytest
import wcwidth
from hypothesis import example, given, settings
from hypothesis import strategies as st

from teled.daemon.api import schema
from teled.daemon.screen import chat, keys
from teled.daemon.screen.rows import to_ascii
from teled.daemon.terminal import paint
from teled.games.view import Hue, Look, Span
from tests.daemon.screen.models import game, model, press, shown

AWKWARD = "a 日é\u0301\u200d\ufe0f👩🇩❤\x1b\x9b\u202e\t\nाक"
TEXT = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=80)


def box(text, columns=12, height=3):
    rows = chat.box(text, columns, height, Hue.WHITE, caret=False)
    return ["".join(span.text for span in row)[1:] for row in rows]


def test_lines_read_from_top_to_bottom_and_a_finished_one_stays():
    assert box("one\ntwo\nthree\n") == ["one", "two", "three"]
    assert box("one\ntwo\nthree\nfour\nf") == ["three", "four", "f"]


@pytest.mark.parametrize("name", ["pente", "laser-chess"])
@pytest.mark.parametrize("side", ["home", "away"])
@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize("more", ["", " and then the telephone"])
def test_a_line_that_wraps_is_read_whole(name, side, end, more):
    line = f"do not fire yet, I have to answer the door{more}"
    timed = game(name, clock=schema.Clock(60, 60), time_control="1+2")
    margin = [row[2:32] for row in shown(model(timed, **{side: f"hello\n{line}{end}"}))]
    assert line in " ".join(" ".join(margin).split())


@pytest.mark.parametrize(
    ("size", "listed"), [((80, 24), False), ((104, 24), True), ((80, 30), True)]
)
def test_a_large_window_lists_the_moves_as_pgn_numbers_them(size, listed):
    screen = " ".join(" ".join(shown(model(game("pente", "K10", "L9", "A1")), *size)).split())
    assert ("MOVES" in screen, "│ 1. K10 L9 │" in screen, "│ 2. A1 │" in screen) == (listed,) * 3


def test_the_first_player_comes_first_in_every_box():
    second = model(
        game("pente", "K10", first="away", clock=schema.Clock(60, 60), time_control="1+2")
    )
    names = re.findall("Attic|Garage", "".join(shown(second)))
    assert names[:4] == ["Garage", "Attic"] * 2


def test_long_lines_wrap_at_words_and_by_width():
    assert box("hello there you") == ["hello", "there you", ""]
    assert box("x" * 12) == ["x" * 10, "xx", ""]
    assert box("日" * 6) == ["日" * 5, "日", ""]


def test_backspace_and_the_bound_on_chat():
    assert chat.typed("ab", "\b\b\bc\bd") == "d"
    assert len(chat.typed("", "x" * 100_000)) == chat.KEPT_CHARACTERS


@settings(max_examples=40)
@given(
    TEXT, st.sampled_from([None, "pente", "laser-chess"]), st.sampled_from(["idle", "connected"])
)
@example("日" * 200, "pente", "connected")
@example("\u0301" * 50 + "e" + "\u0301" * 500, "laser-chess", "connected")
def test_no_text_breaks_the_screen(text, name, state):
    peer = schema.Peer("g", text)
    playing = name and game(name, peer=peer)
    odd = model(playing, state, home=text, away=text, peer=peer, port=text, message=text)
    odd.dialer.text = text
    lines = shown(odd)
    assert [wcwidth.width(line) for line in lines] == [80] * 24
    assert not set("".join(lines)) & set("\x1b\x9b\u202e\t\n")
    plain = [to_ascii(line) for line in lines]
    assert [len(line.encode("ascii")) for line in plain] == [80] * 24


@pytest.mark.parametrize("size", [(1, 1), (79, 24), (80, 23), (81, 25), (104, 32), (250, 70)])
def test_any_size_is_filled_exactly(size):
    lines = shown(model(game("laser-chess")), *size)
    assert [len(line) for line in lines] == [size[0]] * size[1]
    assert any("HOME MESSAGES" in line for line in lines) == (size[0] >= 80 and size[1] >= 24)


@pytest.mark.parametrize("name", [None, "pente", "laser-chess"])
@pytest.mark.parametrize(
    "keys", [(), ("f10",), ("f2",), ("f10", "tab"), ("f10", "l"), ("ctrl b",), ("ctrl v",)]
)
def test_every_character_of_our_own_has_an_ascii_form(name, keys):
    plain = model(name and game(name), look=Look(unicode=False))
    press(plain, *keys)
    screen = "".join(shown(plain))
    assert to_ascii(screen).count("?") == screen.count("?")


@pytest.mark.parametrize("colours", [16, 88, 256, 2**24])
def test_every_hue_can_be_painted(colours):
    canvas = paint.paint([[Span("x", hue, hue)] for hue in Hue], 1, colours, unicode=True)
    styles = [style for [(style, _, _)] in canvas.content()]
    assert len(styles) == len(Hue)
    assert all(style.colors <= colours and style.background != "default" for style in styles)


@pytest.mark.parametrize(
    ("term", "encoding", "expected"),
    [
        ("xterm", "UTF-8", True),
        ("vte", "UTF-8", True),
        ("vt220", "UTF-8", False),
        ("xterm", "ISO-8859-1", False),
    ],
)
def test_unicode_needs_both_the_locale_and_the_terminal(monkeypatch, term, encoding, expected):
    monkeypatch.setenv("TERM", term)
    monkeypatch.delenv("LANG", raising=False)
    monkeypatch.setattr("locale.getencoding", lambda: encoding)
    assert paint.has_unicode() == expected


def test_a_long_error_is_shown_whole():
    words = [f"word{number}" for number in range(50)]
    screen = " ".join(shown(model(state="no_port", message=" ".join(words))))
    assert all(word in screen for word in words)


def test_waiting_for_opponent_flashes():
    waiting = model(state="waiting")
    assert "WAITING FOR OPPONENT" in shown(waiting, lit=True)[1]
    assert "WAITING FOR" not in shown(waiting, lit=False)[1]


@pytest.mark.parametrize("name", ["pente", "laser-chess"])
def test_help_shows_every_alternative(name):
    lost = model(game(name))
    press(lost, "f10")
    page = "\n".join(shown(lost))
    for key, alternative in keys.ALTERNATIVES.items():
        if (key, name) != ("f1", "laser-chess"):
            assert f"{keys.label(key)} {keys.label(alternative)}" in page


@pytest.mark.parametrize(
    "state",
    [None, game(), game("laser-chess"), game(result=schema.Result("home", "captures"))],
)
def test_the_key_line_always_offers_help(state):
    assert "^G Help" in shown(model(state))[-1]
