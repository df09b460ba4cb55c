"""A real daemon that takes calls on a network with nobody at home."""

import json
import socket

import pytest

from teled.daemon.api.schema import ChatText, GameEnded, StatusChanged
from tests.daemon.service.ports.rigs import reserve_port
from tests.daemon.steps import refused
from tests.support.processes import PATIENCE, eventually


@pytest.fixture
def address():
    with reserve_port() as reservation:
        yield reservation.getsockname()


def host(lab, address, *flags):
    home = lab.daemon("home", "listen://{}:{}".format(*address), "--baud", 115200, *flags)
    home.reach("listening")
    return home


def caller(lab, address, name="away"):
    return lab.daemon(name, "socket://{}:{}".format(*address), "--direct", "--baud", 115200)


def ask(daemon, line, answer):
    daemon.client.say(f"{line}\n")
    while answer not in daemon.client.chat().away:
        daemon.event(ChatText)


def test_a_caller_plays_the_bot_and_the_owner_reads_of_it_and_blocks_it(lab, address):
    home = host(lab, address, "--bot", 1, "--game-limit", 1)
    away = caller(lab, address)
    away.reach("connected")
    assert home.reach("connected").origin == "127.0.0.1"
    ask(away, "HELP", "message TEXT")
    ask(away, "results", "No game has been finished")
    game = away.client.start("pente")
    away.client.move("K10")
    assert away.client.wait().ply == 2
    away.client.resign()
    home.event(GameEnded)
    ask(away, "results", "1  away           0   0   1\n")
    ask(away, "message hello \u202eowner", "Thank you")
    with refused("wrong_state", "too many games"):
        away.client.start("pente")

    station = home.client.status().peer.id
    assert lab.run("block", station, "--socket", home.socket).stdout == f"blocked {station}\n"
    away.reach("idle")
    (call,) = json.loads(lab.run("calls", "--json", "--socket", home.socket).stdout)
    assert (call["peer"]["id"], call["origin"], call["reason"]) == (station, "127.0.0.1", "blocked")
    with refused("not_authorized"):
        away.client.answer()
    assert "127.0.0.1" in home.log

    home.stop()
    lines = lab.run("calls", "--state-dir", home.state_dir).stdout.splitlines()
    assert f"  pente {game.id}, 2 moves, they lost (resignation)" in lines
    assert lines[-1].startswith("  > message hello ")
    assert "\u202e" not in lines[-1]
    assert lab.run("unblock", station, "--state-dir", home.state_dir).returncode == 0
    home.start()
    home.reach("listening")
    assert away.client.answer().state == "connected"


def test_a_full_line_says_so_logs_it_and_comes_free_after_a_goodbye(lab, address):
    home = host(lab, address, "--max-callers", 1)
    first = caller(lab, address, "first")
    first.reach("connected")
    with socket.create_connection(address, PATIENCE) as other, other.makefile("rb") as reader:
        other.sendall(b"hello")
        assert reader.read().strip().startswith(b"BUSY")
    assert [(call.origin, call.reason) for call in home.client.calls()] == [("127.0.0.1", "busy")]
    first.client.hangup()
    second = caller(lab, address, "second")
    second.reach("connected")
    assert home.reach("connected").peer.name == "second"
    assert first.client.status().state == "idle"


def test_commands_sent_just_before_closing_the_socket_are_carried_out(lab):
    home, away = lab.call()
    requests = [
        ("call.hangup", {}),
        ("calls.block", {"who": "P"}),
        ("call.dial", {"number": "5550002"}),
    ]
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(home.socket))
        for name, params in requests:
            client.sendall(
                json.dumps({"jsonrpc": "2.0", "method": name, "params": params}).encode() + b"\n"
            )
    away.event(StatusChanged, lambda event: event.reason == "peer_hangup")
    away.event(StatusChanged, lambda event: event.status.state == "connected")
    assert eventually(lambda: home.client.request("calls.blocked")) == ["P"]


def test_a_guest_whose_input_ends_is_obeyed_and_answered_first(lab, address):
    home = host(lab, address, "--guests", "--bot", 1)
    with socket.create_connection(address, PATIENCE) as guest:
        guest.sendall(b"\nAnn\nxyzzy\nxyzzy\nsay message typed ahead\n")
        guest.shutdown(socket.SHUT_WR)
        assert b"Thank you" in guest.makefile("rb").read()
    assert [each.text for each in home.client.mail()] == ["typed ahead"]
