"""Whole stations with a relay between them, which has neither their keys nor their code."""

import pytest

from teled.daemon.api.methods import Dial, GetSavedGame, MakeMove, Resign, SendChat, StartGame
from teled.daemon.seats.peer.seat import PeerSeat
from teled.wire.events import Message, Stream
from teled.wire.handshake import Bit
from teled.wire.link import NONCE_SIZE, Link
from tests.daemon.steps import leave, play, read, reason, states, visit
from tests.simulation.world import Socket, World

BAUD = 115200


def nonce_of(station_id):
    return bytes.fromhex(station_id)[:NONCE_SIZE]


class Leg:
    """The relay's end of a connection to one station, at which it stands for another."""

    name, state, deadline = "relay", "", None

    def __init__(self, world, socket, stands_for):
        self.world, self.socket, self.other = world, socket, None
        self.link = Link(nonce_of(stands_for.id), BAUD, world.now)
        self.heard = []  # the station's messages and pieces of stream
        self.tamper = lambda piece: [piece]  # gives what the other leg sends in its place
        world.hosts.append(self)

    def send(self, piece):
        (self.link.send if isinstance(piece, Message) else self.link.write)(piece.data)

    def poll(self):
        now, data = self.world.now, self.socket.read()
        for event in (*(self.link.receive(data, now) if data else ()), *self.link.tick(now)):
            if isinstance(event, Message | Stream):
                self.heard.append(event)
                for piece in self.tamper(event):
                    self.other.send(piece)
        if sent := self.link.transmit(now):
            self.socket.write(sent)
        self.deadline = self.link.deadline
        return bool(data or sent)


def relay(world, *ends):
    """Each end is a station, and the relay's socket to it. It frames all that it passes anew."""
    (one, near), (other, far) = ends
    legs = Leg(world, near, other), Leg(world, far, one)
    legs[0].other, legs[1].other = reversed(legs)
    return legs


def answering(friend):
    """Take the call that a station places."""
    ours, theirs = Socket(), Socket()
    ours.other, theirs.other = theirs, ours
    friend.send(Dial())
    [connection] = friend.station.lines[-1]
    theirs.attach(friend, connection)
    return friend, ours


def calling(host):
    return host, host.world.socket_to(host)


def cut(world, legs):
    for leg in legs:
        leg.socket.close()
        world.hosts.remove(leg)
    world.run(1)


@pytest.fixture
def world(monkeypatch):
    """A station uses one nonce in every call, which can only help a relay."""
    monkeypatch.setattr(PeerSeat, "nonce", lambda seat: nonce_of(seat._room.owner.id))
    return World(fast=True, baud=BAUD)


@pytest.fixture(params=[None, b"code"], ids=["have met", "share a code"])
def pair(request, world):
    """Two stations with a suspended game, in which the friend is to move."""
    friend = world.add("friend", modems=0, joins=True, secret=request.param)
    host = world.add("host", modems=0, listens=True, secret=request.param)
    visit(friend, host)
    friend.do(StartGame("pente"))
    play((friend, host), "K10 L10")
    leave(friend)
    for each in (friend, host):
        each.store.database.run("DELETE FROM proofs")  # so that the code is used again
        each.events.clear()
    return friend, host


@pytest.fixture
def legs(world, pair):
    """A call through the relay, which has so far passed everything on."""
    friend, host = pair
    legs = relay(world, answering(friend), calling(host))
    world.wait(lambda: friend.hall.room.here(host.id) and host.hall.room.here(friend.id))
    world.run(2)
    return legs


def saved(host):
    game = host.do(GetSavedGame(host.game.id))
    return game.moves, game.result


def reasons(host):
    return {getattr(event, "reason", None) for event in host.events}


def test_a_relay_that_only_listens_reads_nothing(world, pair, legs):
    friend, host = pair
    friend.do(SendChat("I owe you 100\n"))
    play(pair, "M10")
    world.run(2)
    assert read(host) == "I owe you 100\n"
    heard = b"".join(piece.data for leg in legs for piece in leg.heard)
    for plain in (b"owe you", b"friend", b"host", b"code", bytes.fromhex(host.game.id)):
        assert plain not in heard


def altered(piece, earlier):
    return [type(piece)(piece.data[:-1] + bytes([piece.data[-1] ^ 1]))]


def replayed(piece, earlier):
    return [*earlier[-1:], piece]


def dropped(piece, earlier):
    return [piece] if len(earlier) > 1 else []


def reordered(piece, earlier):
    return [piece, earlier[-1]] if len(earlier) > 1 else []


@pytest.mark.parametrize("tamper", [altered, replayed, dropped, reordered])
@pytest.mark.parametrize("kind", [Message, Stream])
def test_tampering_ends_the_call_and_the_next_call_delivers_what_was_meant(
    world, pair, legs, kind, tamper
):
    friend, host = pair
    before = saved(host)
    earlier = [piece for piece in legs[0].heard if isinstance(piece, kind)][-1:]

    def meddle(piece):
        if not isinstance(piece, kind):
            return [piece]
        pieces = tamper(piece, earlier)
        earlier.append(piece)
        return pieces

    legs[0].tamper = meddle
    for method in (MakeMove("M10"), Resign()) if kind is Message else map(SendChat, ("10", "0")):
        friend.send(method)
        world.run(0.1)
    world.run(2)
    assert "protocol_error" in reasons(host)
    assert (saved(host), read(host)) == (before, "")
    cut(world, legs)
    visit(friend, host)
    world.run(2)
    assert saved(host)[0] == saved(friend)[0]
    assert (host.game.ply, read(host)) == ((3, "") if kind is Message else (2, "100"))


def test_a_stations_own_move_cannot_be_sent_back_to_it(world, pair, legs):
    friend, host = pair
    legs[0].tamper = lambda piece: legs[0].send(piece) or []
    friend.do(MakeMove("M10"))
    world.run(2)
    assert (reason(friend), friend.game.ply, host.game.ply) == ("protocol_error", 3, 2)


def test_a_whole_call_cannot_be_played_back(world, pair, legs):
    friend, host = pair
    before = saved(host)
    legs[0].tamper = lambda piece: []
    friend.send(Resign())
    world.run(1)
    cut(world, legs)
    host.events.clear()
    again = Leg(world, world.socket_to(host), friend)
    again.tamper = lambda piece: []
    for piece in legs[0].heard:
        again.send(piece)
        world.run(0.1)
    world.run(5)
    assert len(again.heard) >= 3, "the host made its keys"
    assert reason(host) == ("not_authorized" if host.secret else "protocol_error")
    assert ("connected" in states(host), saved(host)) == (False, before)


@pytest.mark.parametrize("hides_it", [False, True])
@pytest.mark.parametrize("end", [calling, answering])
def test_two_calls_cannot_be_cross_connected(world, pair, end, hides_it):
    before, lines = list(map(saved, pair)), pair[end is calling].lines
    for each in pair:
        each.crash()
        each.lines = lines
        each.boot()
    legs = relay(world, *map(end, pair))

    def swap_role(piece):
        if any(piece is leg.heard[0] for leg in legs if leg.heard):
            return [Message(bytes([piece.data[0] ^ Bit.CALLED ^ Bit.ANSWERED]) + piece.data[1:])]
        return [piece]

    for leg in legs if hides_it else ():
        leg.tamper = swap_role
    world.run(5)
    assert all(len(leg.heard) > 2 * hides_it for leg in legs)
    assert not any("connected" in states(each) for each in pair)
    assert list(map(saved, pair)) == before


def test_a_relay_with_a_station_of_its_own_is_refused_by_the_caller(world, pair):
    friend, _ = pair
    before, impostor = saved(friend), world.add("host", modems=0, listens=True)
    friend.send(Dial())
    world.join(friend, impostor)
    world.run(5)
    assert ("key_changed" in reasons(friend), saved(friend)) == (True, before)
    assert "connected" not in states(friend) + states(impostor)
