"""`teled play` on a pty, with real key presses, real daemons and emulated modems."""

import signal
import sys
import termios

import pytest

from teled.daemon.api.schema import GameMoved
from tests.daemon.terminal.window import Window
from tests.support.processes import AWAY, HOME, TELED

FUNCTION_KEYS = {f"f{n}": f"f{n}" for n in range(1, 11)}
ALTERNATIVES = dict(zip(FUNCTION_KEYS, [f"^{letter}" for letter in "PTFOKXYNEG"], strict=True))
HOTSEAT = "import sys, trio, teled.daemon.terminal as t; trio.run(t.play, sys.argv[1:])"


def play(daemon, *flags, **environment):
    return Window([*TELED, "play", "--socket", daemon.socket, *flags], **environment)


def moved(daemon, ply):
    return daemon.event(GameMoved, lambda event: event.game.ply == ply).game.last.move


def point(window, name):
    """Where a Pente point is on the screen."""
    left, top = window.find("A B C D")
    return left + 2 * "ABCDEFGHJKLMNOPQRST".index(name[0]), top + 20 - int(name[1:])


def square(window, name):
    """Where the middle of a Laser Chess square's top row is."""
    left, foot = window.find("a    b    c")
    return left + 5 * "abcdefghi".index(name[0]), foot - 2 * int(name[1])


def ink(window, text):
    return window.cell(*window.find(text)).fg


def test_a_whole_call_of_pente(lab):
    home, away = lab.pair()
    with play(home) as window:
        window.hear("Ready to dial")
        window.type("ATS7?\r")
        window.see("Any key puts this away")
        window.see(" OK ")
        window.type("555-0002\r")
        window.hear("away is on the line")
        window.see("CONNECTED  115200 baud")
        window.until(lambda: window.screen.bells == 3)

        window.type("hex")
        window.until(lambda: away.client.chat().away == "hex")
        window.press("backspace")
        window.type("llo 日本\rnext")
        window.until(lambda: away.client.chat().away == "hello 日本\nnext")
        window.until(lambda: window.box("HOME MESSAGES")[:2] == ["hello 日本", "►next_"])
        away.client.say("Grüße")
        window.until(lambda: window.box("AWAY MESSAGES")[0] == "►Grüße")

        window.press("f3")
        window.hear("The first stone")
        centre = point(window, "K10")
        papers = set()
        window.until(lambda: papers.add(window.cell(*centre).bg) or len(papers) == 2)
        turns = [
            ([], "K10", "L10"),
            (["pgup"], "L11", "M10"),
            (["right"] * 3, "N10", "A1"),
            (["end"], "J9", "A3"),
            (["home", "up", "right", "right", "right"], "M12", "A5"),
        ]
        for number, (keys, mine, reply) in enumerate(turns):
            window.press(*keys, "f1")
            assert moved(away, 2 * number + 1) == mine
            away.client.move(reply)
            window.see(f"Move {number + 1}...")
        assert window.box("CAPTURES")[0].split()[:2] == ["●", "1"]
        window.press("pgdn", "left", "up", "f1")
        window.hear("K10 already holds a stone")
        for _ in range(2):
            window.click(*point(window, "H8"))
        window.hear("home won with five in a row")
        window.until(lambda: window.text.count("*●") >= 4)

        window.press("f8")
        window.see("Choose a game")
        window.until(lambda: away.client.game() is None)
        window.press("^D", "^D")
        window.see("IDLE")
        away.reach("idle")
        lab.spawn([*TELED, "dial", HOME, "--socket", away.socket])
        window.hear("RING!")
        window.press("enter")
        window.hear("away is on the line")


def test_every_function_key_and_its_alternative(lab):
    home, away = lab.call()
    for keys in FUNCTION_KEYS, ALTERNATIVES:
        with play(home) as window:
            window.hear("on the line")
            work_the_keys(window, away, lambda *names, k=keys: window.press(*(k[n] for n in names)))
            assert window.exit_status() == 0
            assert b"Hung up. The game with away is kept for the next call." in window.output
        away.reach("idle")
        home.client.dial(AWAY)
        assert not home.client.game().suspended
        home.client.resign()
        home.client.reset()
        home.client.clear_chat()


def work_the_keys(window, away, press):
    press("f10")
    window.see("EVERYWHERE")
    window.press("space")
    window.type("plain")
    white = ink(window, "plain")
    press("f5")
    window.until(lambda: ink(window, "plain") != white)
    press("f7")
    window.until(lambda: "Quit" not in window.lines[-1])
    assert ink(window, "plain") != white
    press("f7")
    window.until(lambda: "Quit" in window.lines[-1] and ink(window, "plain") == white)
    window.until(lambda: away.client.chat().away == "plain")
    press("f9")
    window.until(lambda: "plain" not in window.text and away.client.chat().away == "")

    press("f3")
    window.hear("The first stone")
    press("f1")
    assert moved(away, 1) == "K10"
    window.press("^R", "^R")
    window.hear("home resigned")
    press("f8")
    window.see("Choose a game")

    window.click(*window.find("Laser Chess"))
    press("f4")
    window.hear("Waiting for away")
    away.client.wait()
    away.client.move("e2e3")
    window.hear("MOVE mode")
    press("f5")
    window.hear("ROTATE mode")
    press("f2")
    window.type("wasd")
    press("f2", "f9", "f9")
    window.until(lambda: window.box("HOME MESSAGES")[0] == "►wasd")
    window.press("esc")
    assert moved(away, 2) == "f9*"

    press("f6")
    window.hear("Quit and hang up? Enter confirms")
    window.type("x")
    window.hear("Waiting for away")
    press("f6", "f6")


def test_laser_chess_in_the_hot_seat(lab):
    home, away = lab.call()
    home.client.start("laser-chess", position="Ka1 ki9 Le1@N Me4@NW Pb8 sh4@N ra5")
    with Window([sys.executable, "-c", HOTSEAT, home.socket, away.socket]) as window:
        window.hear("home: Your move")
        window.type("wwwp  \t")
        window.press("f9", "f9")
        window.until(lambda: window.box("DAMAGE REPORT")[0] == "s  shield pawn shot on h4")
        window.until(lambda: window.cell(*square(window, "e2")).data == "┃")
        assert window.cell(*square(window, "g4")).data == "━"
        window.press("esc")
        assert moved(away, 1) == "e4@SE e1*"

        window.hear("away: Your move")
        window.press("f2")
        window.type("ouch")
        window.press("f2", "esc")
        window.hear("Pass the turn?")
        window.type("y")
        window.hear("home: Your move")
        window.until(lambda: window.box("AWAY MESSAGES")[0] == "►ouch")

        window.click(*square(window, "b8"))
        window.click(*square(window, "b9"))
        window.hear("Promote")
        window.type("l")
        window.click(*square(window, "b9"), button=2)
        window.see("Laser facing E")
        window.click(*window.find("end turn"))
        assert moved(away, 3) == "b8b9=L b9@E"

        window.hear("away: Your move")
        window.click(*square(window, "a5"))
        window.click(*square(window, "a1"))
        window.hear("away won by capturing the king")
        window.press("^Q")
        assert window.exit_status() == 0
    home.reach("idle")


def test_closing_reopening_resizing_and_a_restart(lab):
    home, away = lab.call()
    home.client.start("laser-chess")
    away.client.say("café 日本")
    with play(home) as window:
        window.see("café")
        window.resize(40, 10)
        window.see("80x24")
        window.resize(120, 40)
        window.until(lambda: "Help" in window.lines[35] and "DAMAGE REPORT" in window.text)
        window.click(*square(window, "e2"))
        window.click(*square(window, "e3"))
        window.press("esc")
        assert moved(away, 1) == "e2e3"
        window.press("^C")
        assert window.exit_status() == 0
        assert b"The call is still up" in window.output
        assert termios.tcgetattr(window.master) == window.settings_before

    with play(home, TERM="vt100") as window:
        window.see("1. e2e3")
        cells = [window.cell(x, y) for x in range(80) for y in range(24)]
        assert {(cell.fg, cell.bg) for cell in cells} == {("default", "default")}

    with play(home, NO_COLOR="1", LC_ALL="C") as window:
        window.see("1. e2e3")
        window.see("cafe ????")
        column, row = square(window, "e3")
        assert [window.cell(column, row + n).data for n in (0, 1)] == ["^", "P"]
        cells = [window.cell(x, y) for x in range(80) for y in range(24)]
        assert {(cell.fg, cell.bg) for cell in cells} == {("default", "default")}
        assert window.output.isascii()

        home.stop(signal.SIGKILL)
        window.hear("The daemon has stopped")
        home.start()
        window.hear("The game is kept for the next call")
        window.see("IDLE")
        away.reach("idle")
        window.type(f"{AWAY}\r")
        window.hear("Waiting for away")
        away.client.wait()
        away.client.move("e8e7")
        window.hear("Your move")

        window.process.terminate()
        assert window.exit_status() == 0
        assert termios.tcgetattr(window.master) == window.settings_before


def test_waiting_for_a_silent_opponent_and_then_losing_the_terminal(lab):
    home = lab.daemon("home", lab.emulate("--unpaced")[0])
    modem = lab.folder / "modems" / AWAY
    with modem.open("r+b", buffering=0) as stranger:
        stranger.write(b"ATE0Q1S0=1\r")
        home.reach("idle")
        with play(home, "--ascii") as window:
            window.hear("Ready to dial")
            window.type(f"ATDT{AWAY}\r")
            window.hear("WAITING FOR OPPONENT")
            window.until(lambda: window.message == "")
            window.press("esc")
            window.see("IDLE")
            assert window.output.isascii()
            assert window.screen.bells == 0
            window.close()
            assert window.process.wait(60) == 0


@pytest.mark.parametrize(
    ("flags", "words"), [([], "needs a terminal"), (["--game", "go"], "no game is called")]
)
def test_bad_usage(lab, flags, words):
    result = lab.run("play", *flags)
    assert (result.returncode, words in result.stderr) == (2, True)


def test_no_daemon(folder):
    with Window([*TELED, "play", "--socket", folder / "none"]) as window:
        assert window.exit_status() == 1
        assert b"is the daemon running?" in window.output
