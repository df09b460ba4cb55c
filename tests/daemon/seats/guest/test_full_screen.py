"""A guest at an ANSI terminal, whose screen pyte draws."""

from random import Random

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.screen.chat import CARET
from teled.daemon.screen.rows import fit
from teled.daemon.seats.guest.terminal.codings import EVEN
from teled.daemon.seats.guest.terminal.painter import Painter
from teled.daemon.seats.guest.terminal.pens import Palette, pen_of
from teled.daemon.seats.guest.terminal.stand_ins import nearest
from teled.games.pente.view import PenteView
from teled.games.view import Hue, Span
from tests.daemon.seats.guest.callers import AnsiTerminal, Screen, visiting
from tests.daemon.seats.guest.figures import answer_the_login, measure

COLUMNS, ROWS = 80, 24
CHARSETS = ("utf-8", "cp437", "ascii")
COLOURS = ("black", "red", "green", "brown", "blue", "magenta", "cyan", "white")


@pytest.fixture
def game():
    home, guest = visiting(AnsiTerminal, baud=115200)
    guest.press("f3", "f1")
    home.do(methods.MakeMove("L10"))
    guest.see("Your move")
    return home, guest


@pytest.mark.parametrize(("charset", "corner"), list(zip(CHARSETS, "╭┌+", strict=True)))
def test_the_character_set_is_found_and_used_both_ways(charset, corner):
    home, guest = visiting(AnsiTerminal, charset=charset, baud=115200)
    assert guest.screen.display[0].startswith(corner)
    home.do(methods.SendChat("café ゲ"))
    guest.see({"utf-8": "café ゲ", "cp437": "café ??", "ascii": "cafe ??"}[charset])
    guest.press("é".encode(charset, "replace"))
    assert home.heard(schema.ChatText)[-1].text == ("?" if charset == "ascii" else "é")


@pytest.mark.parametrize("charset", ["utf-8", "cp437"])
def test_a_terminal_that_obeys_eight_bit_controls_gets_ascii(charset):
    """minicom does, and passes for either character set, depending on how its reads fall."""
    _, guest = visiting(AnsiTerminal, charset=charset, obeys_c1=True, baud=115200)
    guest.see("+- SYSTEM MESSAGE")


def test_a_terminal_with_parity_gets_the_screen_in_ascii():
    _, guest = visiting(AnsiTerminal, charset="ascii", parity=EVEN, baud=9600)
    guest.see("+- SYSTEM MESSAGE")


@pytest.mark.parametrize("charset", ["utf-8", "cp437"])
def test_what_the_screen_costs_at_2400_baud(charset):
    figures = measure(charset, seed=3)
    assert max(figures.first_screen_s, figures.resumed_screen_s) <= 10
    assert max(figures.move_bytes) <= 150
    assert max(figures.echo_bytes) <= 8


def test_a_key_does_not_wait_for_a_screen_and_a_stale_screen_is_dropped():
    home, guest = visiting(AnsiTerminal)
    guest.type_keys("f3")
    guest.world.run(0.5)
    guest.type("Z")
    assert guest.world.run(0.3, lambda: "Z" in guest.shown)
    home.do(methods.Resign())
    home.do(methods.ResetGame())
    guest.see("Choose a game")
    assert guest.received.count("·".encode()) < 100  # a whole board has 352


def test_the_guest_sees_itself_as_home(game):
    home, guest = game
    guest.press("up", "f1", "hello")
    assert home.game.moves == ("K10", "L10", "K11")
    assert "hello" in guest.shown.partition("HOME MESSAGES")[2].partition("AWAY")[0]
    home.do(methods.Resign())
    guest.see("Home resigned. You win!")


def test_laser_chess_is_played_with_the_usual_keys():
    home, guest = visiting(AnsiTerminal, baud=115200)
    guest.press("down", "f3")
    guest.press("\x1b")
    guest.press("y")
    assert (home.game.game, home.game.moves) == ("laser-chess", ("pass",))


@pytest.mark.parametrize("key", ["\x12", "f6", "\x03", "\x04", "\x18", "\x1a"])
def test_one_stray_key_ends_nothing(game, key):
    home, guest = game
    before = home.game
    guest.press(key)
    guest.see("confirms")
    guest.press("x", "\x13\x11\x11")
    assert (home.state, home.game) == ("connected", before)
    guest.press(key, key)
    assert home.game != before or guest.text.endswith("> ")


def test_the_guest_can_switch_modes_and_draw_the_screen_again(game):
    _, guest = game
    guest.press("hello")
    shown = guest.shown
    guest.show(b"\x1b[5;5Hline noise")
    guest.press("\x0c")
    assert guest.shown == shown
    guest.press("\x1a\x1a")
    guest.see("Home plays L10")
    guest.command("screen")
    assert guest.shown == shown


def test_a_clock_runs_on_the_screen():
    home, guest = visiting(AnsiTerminal, baud=115200)
    home.do(methods.StartGame("pente", "away", clock="1+0"))
    guest.press("f1")
    home.do(methods.MakeMove("L10"))
    guest.world.run(10.5)
    assert "0:50" in guest.shown


def test_xoff_stops_the_drawing_until_xon(game):
    _, guest = game
    assert guest.press("\x13", "\x0c") == 0
    assert guest.press("\x11") > 1000


@pytest.mark.parametrize("palette", Palette)
@pytest.mark.parametrize("charset", CHARSETS)
def test_the_painter_reaches_any_screen_however_often_it_is_interrupted(charset, palette):
    random, terminal = Random(1), Screen(COLUMNS, ROWS)
    painter = Painter(charset, palette, (COLUMNS, ROWS))

    def span():
        text = "".join(random.choices("ab   é─ゲ", k=random.randint(1, 9)))
        paper = random.choice((Hue.SCREEN, random.choice(list(Hue))))
        return Span(text, random.choice(list(Hue)), paper, random.random() < 0.3)

    rows = [fit([], COLUMNS)] * ROWS
    for size in (*random.choices((1, 30, 300), k=40), 1 << 20):
        rows = list(rows)
        for y in random.sample(range(ROWS), random.choice((1, 1, 6))):
            rows[y] = fit(fit([span() for _ in range(random.randint(0, 20))], COLUMNS - 1), COLUMNS)
        painter.show(rows, CARET)
        terminal.feed(painter.paint(size))
    for y, row in enumerate(rows):
        assert terminal.display[y] == "".join(nearest(each.text, charset) for each in row)
        cell, pen = terminal.buffer[y][0], pen_of(row[0].ink, row[0].paper, row[0].bold, palette)
        assert (cell.bg.replace("default", "black"), cell.reverse) == (
            COLOURS[pen.paper],
            pen.reverse,
        )
        if cell.data != " ":
            assert (cell.fg.replace("default", "white"), cell.bold) == (COLOURS[pen.ink], pen.bold)


@pytest.mark.parametrize("member", ["__init__", "press", "draw"])
def test_a_view_with_a_bug_leaves_the_guest_in_line_mode(member, monkeypatch):
    home, guest = visiting(AnsiTerminal, baud=115200)
    monkeypatch.setattr(PenteView, member, lambda *_: 1 / 0)
    guest.press("f3")
    guest.press("up")
    guest.command("k10")
    assert home.game.moves == ("K10",)


def back_at_a_running_clock():
    """The guest has called again and is to move, and the board has yet to be drawn."""
    home, guest = visiting(AnsiTerminal, password="pw")
    home.do(methods.StartGame("laser-chess", "away", clock="0.5+0"))
    guest.press("\x1b")
    guest.press("y")
    home.do(methods.MakeMove("pass"))
    guest.port.drop_carrier()
    guest.expect("NO CARRIER")
    answer_the_login(guest.dial(home))
    guest.world.reach("connected", home)
    return home, guest


def test_the_clock_on_the_screen_waits_for_the_board_as_the_real_one_does():
    home, guest = back_at_a_running_clock()
    guest.world.run(20)
    left = home.game.clock.away
    assert 12 < left < 25
    assert any(f"0:{seconds} " in guest.shown for seconds in range(int(left), int(left) + 3))


@pytest.mark.parametrize("drawn_s", [1, 20])
def test_a_daemon_that_stops_says_goodbye_instead_of_drawing(drawn_s):
    home, guest = visiting(AnsiTerminal, password="pw")
    guest.type_keys("f3")
    guest.world.run(drawn_s)
    home.station.stop(home.now)
    said = " ".join(guest.expect("NO CARRIER").split())
    assert "closing down. Your game is kept for your next call. Goodbye." in said
    assert "waits" not in said


def test_flow_control_does_not_start_the_clock_before_the_board_is_drawn():
    home, guest = back_at_a_running_clock()
    for key in "\x13\x11":
        guest.world.run(0.5)
        guest.type(key)
    guest.world.run(19)
    assert home.game.clock.away > 17


def test_the_screen_follows_the_size_that_telnet_reports():
    _, guest = visiting(AnsiTerminal, medium="listen")
    guest.type(b"\xff\xfb\x1f")
    for columns, rows in ((100, 30), (60, 20), (80, 25)):
        guest.screen.resize(rows, columns)
        guest.press(b"\xff\xfa\x1f\0%c\0%c\xff\xf0" % (columns, rows))
        if columns < COLUMNS:
            assert guest.text.endswith("> ")
        else:
            assert "F6" in guest.screen.display[-1]
            assert guest.screen.display[0].rstrip().endswith("CONNECTED")
            assert len(guest.screen.display[0].rstrip()) >= columns - 2


@pytest.mark.parametrize("baud", [2400, 115200])
def test_the_background_is_of_one_kind_where_erasing_does_not_paint_it(baud, monkeypatch):
    def with_own_colours(erase):
        def plain_erase(screen, *how, **private):
            pen, screen.cursor.attrs = screen.cursor.attrs, screen.default_char
            erase(screen, *how, **private)
            screen.cursor.attrs = pen

        return plain_erase

    for name in ("erase_in_line", "erase_in_display"):
        monkeypatch.setattr(Screen, name, with_own_colours(getattr(Screen, name)))
    _, guest = visiting(AnsiTerminal, baud=baud)
    for keys in ("f3", "\x07", "\x1b"):
        guest.press(keys)
        cells = [guest.screen.buffer[y][x] for y in range(ROWS) for x in range(COLUMNS)]
        assert len({"default", "black"} & {cell.bg for cell in cells}) == 1
        assert not [each for each in cells if each.fg == "default" != each.bg and each.data != " "]
