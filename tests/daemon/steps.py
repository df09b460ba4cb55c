"""What the stations' tests do again and again."""

from contextlib import contextmanager

import pytest

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Dial, HangUp, MakeMove
from teled.daemon.api.schema import ChatText, StatusChanged
from teled.daemon.seats.peer.copies import _Sent
from teled.wire.messages import Fact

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


def connection(host):
    """The latest connection of a host's last line."""
    return next(reversed(host.station.lines[-1]))


def table(host):
    """What is on the owner's board."""
    return host.hall.seating.board(host.station.owner)


def forge(host, *messages):
    """Have a host send what no honest station would."""
    presence = connection(host).presence
    channel, copies = presence._channel, presence._games.copies
    if not table(host) or table(host).referee:  # it must not be surprised by the answers
        copies._sent += [_Sent("", None, is_void=True) for each in messages if type(each) is Fact]
    host.step(lambda: list(map(channel.send, messages)))


def fact(host, kind, text="", *, seat=None, left_ms=0, game=None):
    """The message for a fact in the game on a host's board, by default of its own seat."""
    state = table(host).state
    data = state.rules.encode(state.rules.parse(text)) if kind == "move" and text else text.encode()
    seat = table(host).seat_of(host.id) if seat is None else seat
    return Fact(bytes.fromhex(game or state.opening.id), kind, seat, state.turns, left_ms, data)


def visit(caller, host, origin="203.0.113.7"):
    """Connect to a host's listener, and wait until that has let the caller in."""
    caller.world.run(0)
    caller.send(Dial())
    socket = caller.world.join(caller, host, origin)
    caller.world.wait(lambda: caller.state == "connected" and host.hall.room.here(caller.id))
    caller.world.run(0)
    return socket


def leave(caller):
    """Say goodbye to a listener, and close the connection."""
    caller.do(HangUp())
    for socket in caller.sockets:
        socket.close()
    caller.world.run(1)


def pass_days(world, days):
    """With every station switched off, which is quicker to simulate."""
    for host in world.hosts:
        host.crash()
    world.run(days * 86_400)
    for host in world.hosts:
        host.boot()
    world.run(5)


def restart(world, *hosts):
    for host in hosts:
        host.crash()
    world.run(5)
    for host in hosts:
        host.boot()
    world.reach("idle")


def outputs(host):
    """A list that gathers all that a host gives its port from now on."""
    gathered, port = [], connection(host)
    put = port.put
    port.put = lambda output: (gathered.append(output), put(output))
    return gathered


# Runs a test with the first host as a game's referee, and again as the holder of its copy.
at_either_end = pytest.mark.parametrize("call", ["referee", "copy"], indirect=True)
