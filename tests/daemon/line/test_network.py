"""Direct connections over a network: who keeps one, who is dropped, and what is said of it."""

import pytest

from teled.daemon.api.methods import Block, Dial, HangUp, Kick, StartGame
from teled.daemon.line import io
from teled.daemon.line.endings import BUSY_LINE
from teled.daemon.seats.peer.seat import PeerSeat, Reading
from teled.daemon.seats.peer.session import NETWORK_GREETING_TIMEOUT_S
from teled.daemon.store.database import StorageFailed
from tests.daemon.steps import connection, outputs, reason, refused, visit

ORIGIN = "203.0.113.7"


def ends(world, listener=None, caller=None):
    host = world.add("host", modems=0, listens=True, **listener or {})
    return host, world.add("friend", modems=0, joins=True, **caller or {})


def meet(world, listener=None, caller=None):
    """A listener and a port that calls out, in a call."""
    host, friend = ends(world, listener, caller)
    visit(friend, host, ORIGIN)
    return host, friend


def kinds(seen):
    return [type(each) for each in seen if isinstance(each, io.Disconnect | io.Reconnect)]


def test_the_status_and_the_log_name_the_caller(world, caplog):
    caplog.set_level("INFO")
    host, friend = meet(world)
    assert (host.status.origin, friend.status.origin) == (ORIGIN, None)
    assert f"a call from {ORIGIN}" in caplog.messages


@pytest.mark.parametrize("leaver", [0, 1])
def test_after_a_goodbye_the_caller_stays_away_until_it_dials(world, leaver):
    host, friend = hosts = meet(world)
    at_host, at_friend = outputs(host), outputs(friend)
    hosts[leaver].do(HangUp())
    world.reach("idle")
    assert kinds(at_host) == []
    friend.sockets[0].close()
    world.run(1)
    assert (friend.state, friend.status.message) == ("idle", None)
    assert kinds(at_friend) == [io.Disconnect]
    dial = friend.send(Dial())
    assert kinds(at_friend) == [io.Disconnect, io.Reconnect]
    world.join(friend, host)
    assert world.result(dial).state == "connected"


@pytest.mark.parametrize("how", ["closed", "stopped"])
def test_a_caller_goes_on_trying_when_nobody_chose_to_end_the_call(world, how):
    host, friend = meet(world)
    said = outputs(friend)
    if how == "stopped":
        host.station.stop(host.now)
        world.reach("idle", friend)
    host.crash()
    world.run(1)
    assert (friend.state, kinds(said)) == ("no_port", [])
    assert friend.do(HangUp()).state == "idle"
    assert kinds(said) == [io.Disconnect]


@pytest.mark.parametrize("cause", ["secret", "address", "station"])
def test_a_refused_caller_is_logged_and_dropped_and_does_not_call_back(world, cause, caplog):
    secrets = ({"secret": b"a"}, {"secret": b"b"}) if cause == "secret" else ()
    host, friend = ends(world, *secrets)
    if cause != "secret":
        host.do(Block(ORIGIN if cause == "address" else friend.id))
    world.join(friend, host, ORIGIN)
    at_friend = outputs(friend)
    assert world.run(10, lambda: not (host.sockets or friend.sockets))
    assert ORIGIN in caplog.text
    assert (friend.state, reason(friend)) == ("idle", "not_authorized")
    assert kinds(at_friend) == [io.Disconnect]


def test_hanging_up_evicts_a_connection_that_is_no_call(world):
    host, _ = ends(world)
    socket = world.socket_to(host)
    host.do(HangUp())
    assert socket.is_closed


@pytest.mark.parametrize("sent", [b"", b"\x01\x93\xfe"])
def test_a_caller_that_never_greets_is_dropped(world, sent):
    host, _ = ends(world)
    socket = world.socket_to(host)
    socket.write(sent)
    assert world.run(30, lambda: socket.is_closed)
    assert "cable" not in (host.status.message or "")


def test_a_busy_line_is_named_as_such(world):
    _, friend = ends(world)
    friend.feed(connection(friend), io.PortOpened())
    dial = friend.send(Dial())
    for byte in BUSY_LINE:
        friend.feed(connection(friend), io.Received(bytes([byte])))
    with refused("busy", "full"):
        world.result(dial)
    friend.feed(connection(friend), io.PortLost("the connection has closed: check the network"))
    assert (friend.state, "busy" in friend.status.message) == ("no_port", True)
    with refused("busy"):
        friend.do(Dial())


def test_a_connection_that_closes_in_a_call_is_no_modems_fault(world):
    host, friend = meet(world)
    friend.crash()
    world.run(1)
    assert reason(host) == "no_carrier"


@pytest.mark.parametrize("command", [Kick("friend"), Block("friend"), Block(ORIGIN)])
def test_an_evicted_caller_is_told_so_and_dropped(world, command):
    host, friend = meet(world)
    host.do(command)
    assert world.run(10, lambda: not host.sockets)
    assert (reason(host), reason(friend)) == ("blocked", "not_authorized")


def test_a_call_is_limited_only_at_the_end_that_took_it(world):
    host, friend = meet(world, {"call_limit": 600}, {"call_limit": 60})
    assert not world.run(599, lambda: host.state != "connected")
    assert world.run(5, lambda: host.state == friend.state == "idle")
    assert (reason(host), reason(friend)) == ("call_limit", "peer_hangup")


def test_a_caller_is_never_told_the_owners_paths(world, monkeypatch):
    def fail(*_):
        raise StorageFailed("/home/owner/teled.db is locked")

    host, friend = meet(world)
    monkeypatch.setattr(host.store.games, "add", fail)
    with refused("storage_failed", "could not be saved") as caught:
        friend.do(StartGame("pente"))
    assert "/home" not in caught.value.message


def test_a_caller_that_stalls_in_its_greeting_is_dropped_within_the_bound(world, monkeypatch):
    host, friend = ends(world)
    monkeypatch.setattr(PeerSeat, "read", lambda *_: Reading())
    world.join(friend, host)
    assert not world.run(NETWORK_GREETING_TIMEOUT_S - 1, lambda: not host.sockets)
    assert world.run(3, lambda: not host.sockets)


def test_a_refused_caller_that_never_hangs_up_is_dropped(world):
    host, friend = meet(world)
    friend.sockets[0].is_stalled = True
    host.do(Kick("friend"))
    assert world.run(10, lambda: not host.sockets)
