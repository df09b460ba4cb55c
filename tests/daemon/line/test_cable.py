import pytest

from teled.daemon.api.methods import Answer, Dial, HangUp, ModemCommand, StartGame
from teled.daemon.line.io import Received
from teled.wire.link import frames
from teled.wire.link.stuffing import FULL
from tests.daemon.steps import connection, outputs, play, reason, refused
from tests.simulation.world import World


@pytest.fixture
def world():
    return World(direct=True)


@pytest.fixture
def ends(world):
    hosts = world.add("one"), world.add("other")
    world.reach("connected")
    return hosts


def test_an_end_waits_as_long_as_it_takes(world):
    one = world.add("one")
    world.run(600)
    assert one.state == "waiting"
    assert "null-modem" in one.status.message
    world.add("other")
    world.reach("connected")
    assert one.status.message is None
    with refused("wrong_state", "--direct"):
        one.do(ModemCommand("AT"))


@pytest.mark.parametrize(("caller", "command"), [(0, Dial()), (1, Answer())])
def test_after_a_goodbye_either_end_may_call_again(world, ends, caller, command):
    assert ends[0].do(HangUp()).state == "idle"
    world.run(600)
    assert [host.state for host in ends] == ["idle", "idle"]
    assert ends[caller].do(command).state == "connected"


def test_a_restart_is_noticed_and_the_game_goes_on(world, ends):
    one, other = ends
    one.do(StartGame("pente"))
    play(ends, "K10 L9")
    other.crash()
    other.boot()
    assert world.run(10, lambda: other.state == one.state == "connected")
    assert reason(one) == "peer_restarted"
    play(ends, "L10")


def test_silence_ends_the_call(world, ends):
    ends[1].crash()
    assert world.run(40, lambda: ends[0].state == "waiting")
    assert reason(ends[0]) == "silence"


def test_two_speeds_are_named_as_the_cause(world):
    one, other = world.add("one"), world.add("other", baud=9600)
    other.port.set_baud(9600)
    with refused("no_opponent", "same speed"):
        one.do(Dial())
    assert "same speed" in other.status.message


def test_a_loopback_plug_is_named(world):
    one = world.add("one")
    sent = outputs(one)
    world.wait(lambda: sent)
    one.feed(connection(one), Received(sent[0].data))
    assert (one.state, one.status.message[:15]) == ("waiting", "the line echoes")


def test_a_wrong_secret_is_tried_only_once(world):
    hosts = world.add("one", secret=b"a"), world.add("other", secret=b"b")
    world.run(600)
    assert [(host.state, reason(host)) for host in hosts] == [("idle", "not_authorized")] * 2


def test_hanging_up_with_no_port_leaves_the_state_as_it_is(world):
    one = world.add("one")
    one.unplug()
    assert one.do(HangUp()).state == "no_port"


def test_an_older_teled_is_told_from_noise_and_must_upgrade(world):
    one = world.add("one")
    hello = b"~\xc0\0tl\1\1\2\3\4\5\6\7\x08\0\2\x0c\x6c\x87\xdc~"  # of 0.2.0
    one.feed(connection(one), Received(hello))
    world.run(1)
    assert "the other end's teled is older, and must upgrade" in one.status.message


def test_a_peer_with_a_later_protocol_is_named(world):
    one = world.add("one")
    hello = frames.Frame(frames.Kind.HELLO, payload=b"tl\x09")
    one.feed(connection(one), Received(b"~" + FULL.stuff(frames.encode(hello, 0)) + b"~"))
    world.run(1)
    assert "versions 2 and 9: this teled must upgrade" in one.status.message
