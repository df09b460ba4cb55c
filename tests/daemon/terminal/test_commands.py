"""`teled solo`, `review`, `host` and `join`, on a pty."""

import contextlib
import socket
import subprocess
import threading

import pytest

from teled.daemon.cli import meeting
from teled.daemon.cli.failure import BadInput
from teled.daemon.cli.review import read_games
from tests.daemon.terminal.window import Window
from tests.support.processes import PATIENCE, TELED

PGN = """\
[Game "Keryo-Pente"]
[Player 1 Name "Home"]
[Player 2 Name "Away"]
[Result "1-0"]

1. K10 L10 2. A1 M10 3. N10 1-0
"""


def window(lab, *arguments, user="home"):
    """A command of a user who has folders of their own."""
    folders = {
        name: lab.folder / user / name[4:7] for name in ("XDG_STATE_HOME", "XDG_RUNTIME_DIR")
    }
    for path in folders.values():
        path.mkdir(0o700, parents=True, exist_ok=True)
    environment = lab.env | {name: str(path) for name, path in folders.items()}
    wanted = {
        name: value for name, value in environment.items() if name.startswith(("XDG", "TELED"))
    }
    return Window([*TELED, *arguments], LOGNAME=user, **wanted)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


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


@contextlib.contextmanager
def relay(port):
    """Passes connections on to the port. Gives its own port, and its sockets so far."""
    ends = []

    def copy(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(4096):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                pair = [listener.accept()[0], socket.create_connection(("127.0.0.1", port))]
                ends.extend(pair)
                for way in pair, pair[::-1]:
                    threading.Thread(target=copy, args=way, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], ends
        listener.shutdown(socket.SHUT_RDWR)
    for end in ends:
        end.close()


def test_a_hosted_game_survives_a_broken_connection_and_a_swap_of_roles(lab):
    port = free_port()
    with window(lab, "host", f"127.0.0.1:{port}") as host, relay(port) as (relayed, ends):
        host.see(f"teled join 127.0.0.1:{port}")
        host.see("LISTENING")
        with window(lab, "join", f"127.0.0.1:{relayed}", user="away") as friend:
            host.hear("away is connected, from 127.0.0.1")
            host.press("f3")
            host.hear("The first stone")
            host.press("f1")
            friend.hear("Your move")
            friend.until(lambda: friend.screen.bells == 3)
            ends[-1].shutdown(socket.SHUT_RDWR)
            friend.until(lambda: friend.screen.bells == 6)
            friend.hear("Your move")
            friend.press("up", "f1")
            host.see("Move 1...")
            friend.press("^C")
            assert friend.exit_status() == 0
        host.hear("left")
        host.press("^Q")
        assert host.exit_status() == 0

    address = f"127.0.0.1:{free_port()}"
    with window(lab, "join", address) as friend, window(lab, "host", address, user="away") as host:
        friend.hear("Your move")
        friend.press("^W", "^W")
        host.hear("home offers a draw")
        host.press("^W", "^W")
        friend.hear("Drawn by agreement")


def test_a_headless_host_says_what_to_type_and_stops_on_a_signal(lab):
    port = free_port()
    command = [*TELED, "host", f"127.0.0.1:{port}", "--headless", "--bot", 1]
    host = lab.spawn(command, stdout=subprocess.PIPE, text=True)
    said = [host.stdout.readline().strip() for _ in range(6)]
    assert f"telnet 127.0.0.1 {port}" in said
    assert "not encrypted" in said[-1]
    host.terminate()
    assert host.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    ("text", "address"),
    [
        (" Attic.example ", ("attic.example", 6400)),
        ("10.0.0.2:23", ("10.0.0.2", 23)),
        ("::1", ("::1", 6400)),
        ("[::1]", ("::1", 6400)),
        ("[::1]:23", ("::1", 23)),
    ],
)
def test_addresses(text, address):
    assert meeting.split_address(text) == address


@pytest.mark.parametrize("text", ["", ":23", "a:", "a:0", "a:65536", "a:b", "a/b", "socket://a:1"])
def test_bad_addresses(text):
    with pytest.raises(BadInput, match="is not HOST"):
        meeting.split_address(text)


def test_a_host_on_every_interface_gives_its_addresses_and_a_warning():
    words = meeting.invitation("0.0.0.0", 6400, lambda: ["192.0.2.7"])
    assert {" teled join 192.0.2.7", " telnet 192.0.2.7 6400"} <= set(words)
    assert words[-1] == "Port 6400 is open to the network, and is not encrypted."
