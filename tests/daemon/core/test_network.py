"""Direct connections over a network: who keeps one, who is dropped, and what is said of it."""

import pytest

from teled.daemon.api.methods import Dial, HangUp, StartGame
from teled.daemon.core.session.auth import Handshake
from teled.daemon.line import io
from teled.daemon.line.endings import BUSY_LINE
from teled.daemon.seats.peer.session import LISTENER_GREETING_TIMEOUT_S, REFUSAL_S
from tests.daemon.steps import outputs, reason, refused
from tests.simulation.world import World

ORIGIN = "203.0.113.7"


@pytest.fixture
def world():
    return World(direct=True, baud=115200)


def meet(world, listener=None, caller=None):
    """A listener and a port that calls out, just connected. The world's cable is the network."""
    host = world.add("host", url="listen://127.0.0.1:6400", **listener or {})
    host.feed(io.PortLost("nobody has connected yet", listening=True))
    host.feed(io.PortOpened(ORIGIN))
    return host, world.add("friend", url="socket://127.0.0.1:6400", **caller or {})


def kinds(seen):
    return [type(each) for each in seen if isinstance(each, io.Disconnect | io.Reconnect)]


def test_the_status_and_the_log_name_the_caller(world):
    host, friend = meet(world)
    said = outputs(host)
    world.reach("connected")
    assert (host.station.status().origin, friend.station.status().origin) == (ORIGIN, None)
    assert io.Log("info", f"a call from {ORIGIN}") in said
    assert host.station.engaged


@pytest.mark.parametrize("leaver", [0, 1])
def test_after_a_goodbye_the_listener_makes_way_and_the_caller_stays_away(world, leaver):
    host, friend = ends = meet(world)
    world.reach("connected")
    at_host, at_friend = outputs(host), outputs(friend)
    ends[leaver].do(HangUp())
    world.reach("idle")
    assert (host.station.engaged, kinds(at_host)) == (False, [])
    friend.feed(io.PortLost("the connection has closed"))
    assert (friend.state, friend.station.status().message) == ("idle", None)
    assert kinds(at_friend) == [io.Disconnect]
    dial = friend.send(Dial())
    assert kinds(at_friend) == [io.Disconnect, io.Reconnect]
    friend.feed(io.PortOpened())
    assert world.result(dial).state == "connected"


@pytest.mark.parametrize("how", ["closed", "stopped"])
def test_a_caller_goes_on_trying_when_nobody_chose_to_end_the_call(world, how):
    host, friend = meet(world)
    world.reach("connected")
    said = outputs(friend)
    if how == "stopped":
        host.feed(io.Stop())
        world.reach("idle", friend)
    friend.feed(io.PortLost("the connection has closed"))
    assert (friend.state, kinds(said)) == ("no_port", [])
    assert friend.do(HangUp()).state == "idle"
    assert kinds(said) == [io.Disconnect]


@pytest.mark.parametrize("cause", ["secret", "address", "station"])
def test_a_refused_caller_is_logged_and_dropped_and_does_not_call_back(world, cause):
    secrets = ({"secret": b"a"}, {"secret": b"b"}) if cause == "secret" else ()
    host, friend = meet(world, *secrets)
    host.kept_out = {"address": {ORIGIN}, "station": {friend.id}}.get(cause, set())
    at_host, at_friend = outputs(host), outputs(friend)
    assert world.run(10, lambda: kinds(at_host) == [io.Disconnect])
    warnings = [log.text for log in at_host if isinstance(log, io.Log) and log.level == "warning"]
    assert ORIGIN in warnings[0]
    world.reach("idle", friend)
    assert reason(friend) == "not_authorized"
    friend.feed(io.PortLost("the connection has closed"))
    assert kinds(at_friend) == [io.Disconnect]


def test_hanging_up_evicts_a_connection_that_is_no_call(world):
    host = world.add("host", url="listen://127.0.0.1:6400")
    said = outputs(host)
    host.do(HangUp())
    assert kinds(said) == [io.Disconnect]


@pytest.mark.parametrize("sent", [b"", b"\x01\x93\xfe"])
def test_a_caller_that_never_greets_is_dropped(world, sent):
    host = world.add("host", url="listen://127.0.0.1:6400")
    said = outputs(host)
    world.line.ends[1].write(sent)
    world.run(1)
    assert not host.station.engaged
    world.run(29)
    assert kinds(said) == [io.Disconnect]
    assert "cable" not in host.station.status().message


def test_a_busy_line_is_named_as_such(world):
    friend = world.add("friend", url="socket://127.0.0.1:6400")
    dial = friend.send(Dial())
    for byte in BUSY_LINE:
        friend.feed(io.Received(bytes([byte])))
    with refused("busy", "another call"):
        world.result(dial)
    friend.feed(io.PortLost("the connection has closed: check the network"))
    assert (friend.state, "busy" in friend.station.status().message) == ("no_port", True)
    with refused("busy"):
        friend.do(Dial())


def test_a_connection_that_closes_in_a_call_is_no_modems_fault(world):
    host, _ = meet(world)
    world.reach("connected")
    host.feed(io.PortLost("the connection has closed", listening=True))
    assert reason(host) == "no_carrier"


def test_an_evicted_caller_is_told_so_and_dropped(world):
    host, friend = meet(world)
    world.reach("connected")
    said = outputs(host)
    host.feed(io.Evict("it is blocked"))
    world.reach("idle")
    assert (reason(host), reason(friend)) == ("blocked", "not_authorized")
    assert kinds(said) == [io.Disconnect]


def test_a_call_is_limited_only_at_the_end_that_took_it(world):
    host, friend = meet(world, {"call_limit": 600}, {"call_limit": 60})
    world.reach("connected")
    assert not world.run(599, lambda: host.state != "connected")
    assert world.run(5, lambda: host.state == friend.state == "idle")
    assert (reason(host), reason(friend)) == ("call_limit", "peer_hangup")


def test_a_caller_is_screened_again_for_each_game(world):
    host, friend = meet(world)
    world.reach("connected")
    host.kept_out = {friend.id}
    with refused("wrong_state", "blocked"):
        friend.do(StartGame("pente"))


def test_a_caller_is_never_told_the_owners_paths(world, monkeypatch):
    host, friend = meet(world)
    world.reach("connected")
    monkeypatch.setattr(host.archive, "create", lambda _: "move some out of /home/owner/games")
    with refused("storage_failed", "could not be saved") as caught:
        friend.do(StartGame("pente"))
    assert "/home" not in caught.value.message


def test_a_caller_that_stalls_in_its_greeting_is_dropped_within_the_bound(world, monkeypatch):
    host, _ = meet(world)
    said = outputs(host)
    monkeypatch.setattr(Handshake, "read", lambda *_: ())
    assert not world.run(LISTENER_GREETING_TIMEOUT_S - 1, lambda: kinds(said))
    assert world.run(3, lambda: kinds(said) == [io.Disconnect])


def test_a_refused_caller_that_never_says_goodbye_is_dropped(world, monkeypatch):
    host, friend = meet(world)
    host.kept_out = {ORIGIN}
    said = outputs(host)
    world.wait(lambda: friend.station._call.session)
    monkeypatch.setattr(friend.station._call.session, "_read_message", lambda message: None)
    assert not world.run(2, lambda: kinds(said)), "it has time to hear why"
    assert not host.station.engaged
    assert world.run(REFUSAL_S, lambda: kinds(said) == [io.Disconnect])
