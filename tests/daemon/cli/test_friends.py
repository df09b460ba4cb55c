"""`teled host` and `teled join`, on ptys and the loopback."""

import contextlib
import re
import socket
import subprocess
import threading

import pytest

from teled.daemon.cli import invitation
from teled.daemon.cli.failure import BadInput
from tests.daemon.terminal.window import free_port, user_environment, window
from tests.support.processes import PATIENCE, TELED

CODE = re.compile(r"\b\w{5}-\w{5}\b")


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
        with window(lab, "join", f"127.0.0.1:{relayed}", code_on(host), user="away") as friend:
            host.hear("away is connected, from 127.0.0.1")
            host.press("f3")
            host.hear("The first stone")
            host.press("f1")
            friend.hear("Your move")
            rung = friend.screen.bells
            ends[-1].shutdown(socket.SHUT_RDWR)
            friend.until(lambda: friend.screen.bells >= rung + 3)
            friend.hear("Your move")
            friend.press("up", "f1")
            host.see("Move 1...")
            friend.press("^C")
            assert friend.exit_status() == 0
        host.hear("left")
        host.press("^Q")
        assert host.exit_status() == 0

    address = f"127.0.0.1:{free_port()}"
    with (
        window(lab, "host", address, user="away") as host,
        window(lab, "join", address, code_on(host)) as friend,
    ):
        friend.hear("Your move")
        friend.press("^W", "^W")
        host.hear("home offers a draw")
        host.press("^W", "^W")
        friend.hear("Drawn by agreement")


def code_on(host):
    host.until(lambda: CODE.search(host.text))
    return CODE.search(host.text)[0]


@contextlib.contextmanager
def headless(lab, port, *flags, user="home"):
    """Gives the invitation."""
    command = [*TELED, "host", f"127.0.0.1:{port}", "--headless", "--bot", 1, *flags]
    host = lab.spawn(command, user_environment(lab, user), stdout=subprocess.PIPE, text=True)
    said = ""
    while " is open to " not in said:
        said += host.stdout.readline() or pytest.fail(f"it ended after {said!r}")
    yield said
    host.terminate()
    assert host.wait(PATIENCE) == 0


def get_in(friend):
    friend.see("Choose a game")
    friend.press("^C")
    assert friend.exit_status() == 0


def test_a_friend_needs_the_code_once_and_again_when_it_changes(lab):
    address = f"127.0.0.1:{(port := free_port())}"
    with headless(lab, port) as said:
        assert "telnet" not in said
        assert "Nobody gets in without the code" in said
        with window(lab, "join", address, user="away") as friend:
            friend.see(f"Code for {address}")
            friend.type("aaaaa-aaaaa\r")
            friend.see("That is not the code")
            friend.type(CODE.search(said)[0].upper() + "\r")
            get_in(friend)
    with headless(lab, port) as again, window(lab, "join", address, user="away") as friend:
        assert again == said
        get_in(friend)
    with headless(lab, port, "--new-code"), window(lab, "join", address, user="away") as friend:
        friend.see(f"Code for {address}")


def test_another_station_at_a_known_address_is_refused_until_that_is_forgotten(lab):
    address = f"127.0.0.1:{(port := free_port())}"
    with headless(lab, port, "--open"), window(lab, "join", address, user="away") as friend:
        get_in(friend)
    with headless(lab, port, "--open", user="other"):
        with window(lab, "join", address, user="away") as friend:
            assert friend.exit_status() == 1
            assert f"teled forget {address}" in friend.output.decode()
        with window(lab, "forget", address, user="away") as forget:
            assert forget.exit_status() == 0
        with window(lab, "join", address, user="away") as friend:
            get_in(friend)


def test_telnet_is_told_how_to_call_unless_guests_are_let_in(lab):
    for flags, words in (((), b"use teled join HOST:"), (("--guests",), b"Press Return")):
        with (
            headless(lab, port := free_port(), *flags) as said,
            socket.create_connection(("127.0.0.1", port), PATIENCE) as caller,
        ):
            assert (f"telnet 127.0.0.1 {port}" in said) == bool(flags)
            assert any(words in line for line in caller.makefile("rb"))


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
    assert invitation.split_address(text) == address


@pytest.mark.parametrize("text", ["", ":23", "a:", "a:0", "a:65536", "a:b", "a/b", "socket://a:1"])
def test_bad_addresses(text):
    with pytest.raises(BadInput, match="is not HOST"):
        invitation.split_address(text)


def test_an_open_host_on_every_interface_says_that_anyone_can_come():
    names = invitation.reachable_names("0.0.0.0")
    words = invitation.invitation(names, 6400, None, "SHA256:x", has_file=False, guests=False)
    assert f" teled join {names[0]}" in words
    assert words[-1] == "Port 6400 is open to the network. Anyone can come in."
