"""Debian's telnet, kermit and minicom as guests of a real daemon."""

import os

import pytest

from teled.daemon.api.schema import ChatText
from tests.daemon.seats.guest.figures import aim, pente_moves
from tests.daemon.service.ports.conftest import tcp_port  # noqa: F401
from tests.daemon.terminal.window import Window
from tests.support.processes import AWAY

PASSWORD = "xyzzy"


def terminal(*command, rows=24, **environment):
    """A window that says where its cursor is, as a real one does."""
    window = Window(command, rows=rows, **environment)
    screen = window.screen

    def report(*_, **__):
        window.type(f"\x1b[{screen.cursor.y + 1};{min(screen.cursor.x + 1, screen.columns)}R")

    screen.report_device_status = report
    window._stream = type(window._stream)(screen)  # a stream looks its screen's methods up once
    return window


def sign_in_and_play(window, home, echo):
    window.see("Press Return")
    window.type("\r")
    window.see("Name:")
    window.type("Caller\r")
    window.see("Password:")
    assert "Name: Caller " in window.text
    window.type(PASSWORD + "\r")
    window.see("Again:")
    window.type(PASSWORD + "\r")
    window.see("home is ")
    assert PASSWORD.encode() not in window.output

    window.type("é")  # with no Return, so the program must be sending each key
    assert home.event(ChatText).text == "é"
    window.press("f3")
    for ply, move in enumerate(moves := pente_moves(3)):
        if ply % 2:
            home.client.wait()
            home.client.move(move)
        else:
            window.see(f"Move {ply // 2}... {moves[ply - 1]}" if ply else "first stone")
            window.press(*aim(move), "f1")
    window.see(" won ")
    game = home.client.wait()
    assert (game.moves, game.peer.name, game.peer.guest) == (tuple(moves), "Caller", True)
    window.see(echo)
    window.press("^X", "^X")
    window.see("Goodbye.")


@pytest.fixture
def flags(folder):
    return "--guests", "--baud", 115200, "--record", folder / "tapes"


def check_what_is_kept(lab, home):
    assert home.stop() == 0
    assert '"Caller"' in lab.run("export", "--state-dir", home.state_dir).stdout
    for mode in ((), ("--exact",)):
        replay = lab.run("replay", *mode, lab.folder / "tapes")
        assert replay.returncode == 0, replay.stdout
    kept = [path for path in lab.folder.rglob("*") if path.is_file()]
    assert not [path for path in kept if PASSWORD.encode() in path.read_bytes()]


def test_telnet(lab, program, flags, tcp_port):  # noqa: F811
    home = lab.daemon("home", f"listen://127.0.0.1:{tcp_port}", *flags)
    home.reach("listening")
    with terminal(program("telnet"), "127.0.0.1", tcp_port) as window:
        sign_in_and_play(window, home, echo="│►é  ")
        window.see("Connection closed")
    check_what_is_kept(lab, home)


@pytest.mark.parametrize("command", [("telnet",), ("kermit", "-Y", "-J")], ids=lambda each: each[0])
def test_a_program_that_echoes_by_itself_is_told_not_to(lab, program, tcp_port, command):  # noqa: F811
    (secret := lab.folder / "secret").write_text("open sesame")
    secret.chmod(0o600)
    home = lab.daemon("home", f"listen://127.0.0.1:{tcp_port}", "--guests", "--secret-file", secret)
    home.reach("listening")
    answers = {"Press Return": "", "Secret:": "open sesame", "Name:": "Caller"}
    with terminal(program(command[0]), *command[1:], "127.0.0.1", tcp_port) as window:
        for prompt, answer in answers.items():
            window.see(prompt)
            window.type(answer + "\r")
        window.see("Password:")
        assert "Name: Caller " in window.text
        window.type(PASSWORD + "\r")
        window.see("Again:")
        window.type(PASSWORD + "\r")
        window.see("SYSTEM MESSAGE")
        assert b"sesame" not in window.output
        assert PASSWORD.encode() not in window.output


def test_minicom_through_the_emulator(lab, program, flags):
    """The line is paced, so minicom reads characters in pieces. It would garble UTF-8."""
    minicom = program("minicom")
    own, far = lab.emulate("--baud", 115200)
    home = lab.daemon("home", far, "--auto-answer", *flags)
    home.reach("idle")
    (lab.folder / ".minirc.test").write_text(f"pu port {own}\npu lock {lab.folder}\n")
    command = minicom, "-D", os.path.realpath(own), "test"
    with terminal(*command, rows=25, HOME=str(lab.folder), TERM="xterm") as window:
        window.see("Welcome to minicom")
        window.type(f"ATDT{AWAY}\r")
        sign_in_and_play(window, home, echo="|>e  ")
        window.see("NO CARRIER")
