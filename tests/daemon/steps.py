"""What the stations' tests do again and again."""

from contextlib import contextmanager

import pytest

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import MakeMove
from teled.daemon.api.schema import ChatText, StatusChanged

FOUR_IN_A_ROW = "K10 A1 L10 A2 M10 A3 N10 B5"  # and the first player wins with O10


@contextmanager
def refused(name, words=""):
    with pytest.raises(ApiError) as caught:
        yield caught
    assert caught.value.name == name, caught.value.message
    assert words in caught.value.message


def play(hosts, moves):
    """Make the moves in turn, and wait until both ends have each."""
    for move in moves.split():
        mover = next(host for host in hosts if host.game.turn == "home")
        ply = mover.do(MakeMove(move)).ply
        mover.world.wait(lambda ply=ply: all(host.game.ply == ply for host in hosts))


def read(host):
    """All of the chat that a host has been sent."""
    return "".join(event.text for event in host.heard(ChatText) if event.side == "away")


def reason(host):
    """Why the last call ended."""
    return [event.reason for event in host.heard(StatusChanged) if event.reason][-1]


def states(host):
    return [event.status.state for event in host.heard(StatusChanged)]


def forge(host, message):
    """Have a host send what no honest station would."""
    host.station._call.session._send(message)
    host.deadline = host.world.now


def restart(world, *hosts):
    for host in hosts:
        host.crash()
    world.run(5)
    for host in hosts:
        host.boot()
    world.reach("idle")


def outputs(host):
    """A list that gathers all that a station gives from now on."""
    gathered = []
    host.watchers.append(lambda _, output: gathered.append(output))
    return gathered
