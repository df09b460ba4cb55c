"""Making, failing to make and ending calls."""

from random import Random

import pytest

from teled.daemon.api.methods import Answer, Dial, HangUp, ModemCommand, SendChat, StartGame
from teled.daemon.api.schema import Ring
from teled.daemon.line.call import MAX_HELD
from teled.wire import messages
from tests.daemon.steps import connection, forge, play, read, reason, refused, states
from tests.simulation.world import World


def test_a_call_goes_through_its_states(world, call):
    one, other = call
    assert one.status.peer.name == "other"
    assert one.do(HangUp()).state == "idle"
    world.reach("idle")
    assert states(one) == ["idle", "dialing", "waiting", "connected", "hanging_up", "idle"]
    assert states(other)[1:5] == ["ringing", "answering", "waiting", "connected"]
    assert (reason(one), reason(other)) == ("hangup", "peer_hangup")
    assert one.status.peer is None
    assert one.status.link.frames_sent > 0


def test_a_person_answers_a_ring_that_shows_the_caller(world):
    one, other = world.add("one"), world.add("other", auto_answer=False)
    world.reach("idle")
    with refused("wrong_state", "not ringing"):
        other.do(Answer())
    dial = one.send(Dial("(555) 000-2"))
    world.wait(lambda: any(ring.number == one.number for ring in other.heard(Ring)))
    with refused("wrong_state", "ringing"):
        other.do(Dial(one.number))
    assert other.do(Answer()).peer.name == "one"
    assert world.result(dial).state == "connected"


def test_auto_answer_counts_the_rings(world):
    one, other = world.add("one"), world.add("other", rings=3)
    world.connect(one, other)
    assert other.heard(Ring)[-1].count == 3


def test_raw_commands_dial_and_answer(world):
    one, other = world.add("one"), world.add("other", auto_answer=False)
    world.reach("idle")
    one.send(Dial(command="ATDP5550002"))
    world.reach("ringing", other)
    assert other.do(Answer("ATA")).state == "connected"


def test_a_modem_command_leaves_the_line_ready(world, pair):
    one, other = pair
    reply = one.do(ModemCommand("ATS7?"))
    assert (reply.lines, reply.result) == (("050",), "OK")
    assert one.do(Dial(other.number)).state == "connected"
    with refused("wrong_state"):
        one.do(ModemCommand("ATH"))


def test_failed_dials_say_what_to_check_and_leave_the_line_free(world):
    one, other = world.add("one"), world.add("other", auto_answer=False)
    world.reach("idle")
    for number, error in [("5550002;H", "bad_number"), (one.number, "busy")]:
        with refused(error):
            one.do(Dial(number))
    with refused("no_answer", "--auto-answer"):
        one.do(Dial(other.number))
    assert one.state == "idle"
    world.reach("idle")
    assert reason(other) == "missed"


def test_hanging_up_cancels_a_dial(world):
    one, _ = world.add("one"), world.add("other", auto_answer=False)
    world.reach("idle")
    dial = one.send(Dial("5550002"))
    world.run(2)
    assert one.do(HangUp()).state == "idle"
    with refused("not_connected"):
        world.result(dial)


@pytest.mark.parametrize(
    ("said", "advice"),
    [(b"", "nothing came"), (b"login: " * 9, "not teled"), (Random(1).randbytes(99), "same speed")],
)
def test_a_caller_that_never_greets_is_hung_up_on(world, said, advice):
    one, stranger = world.add("one"), world.line.add("5559999")
    world.reach("idle")
    stranger.write(b"ATDT5550001\r")
    world.reach("waiting")
    stranger.write(said)
    world.reach("idle")
    assert reason(one) == "no_opponent"
    assert advice in one.status.message
    world.wait(lambda: not stranger.dcd)


@pytest.mark.parametrize("baud", [300, 1200, 2400])
def test_a_game_and_its_chat_survive_one_bad_bit_in_a_thousand(baud):
    world = World(baud, baud=baud, fast=True)
    hosts = world.add("one"), world.add("other")
    world.set_faults(ber=1e-3)
    world.connect(*hosts)
    hosts[0].do(StartGame("pente"))
    typed = dict.fromkeys(hosts, "")
    for move in "K10 A1 L10 A2 M10 A3 N10 B5 O10".split():  # noqa: SIM905
        for host in hosts:
            for key in f"{host.name}: {move}?\b!\n":
                host.do(SendChat(key))
                typed[host] += key
                world.run(0.1)
        play(hosts, move)
    hosts[0].do(HangUp())
    assert [read(host) for host in hosts] == [typed[host] for host in reversed(hosts)]
    assert [host.game.result.winner for host in hosts] == ["home", "away"]
    assert hosts[0].status.link.bad_frames > 0


def test_both_goodbyes_deliver_what_was_typed(world, call):
    for host in call:
        host.do(SendChat("gg " * 100))
        host.send(HangUp())
    world.reach("idle")
    assert [read(host) for host in call] == ["gg " * 100] * 2


def test_a_goodbye_does_not_wait_for_a_dead_peer(world, call):
    world.set_faults(drop=1)
    began = world.now
    call[0].do(HangUp())
    assert world.now - began < 10


def test_a_stop_cuts_a_long_paste_short_and_says_why(world, call):
    one, other = call
    one.do(SendChat("x" * 60_000))
    one.station.stop(one.now)
    assert world.run(4, lambda: not one.station.is_in_a_call)
    world.reach("idle", other)
    assert (reason(one), reason(other)) == ("shutdown", "peer_hangup")


def test_an_idle_call_is_hung_up(world):
    one, other = world.add("one", idle_timeout=60), world.add("other")
    world.connect(one, other)
    world.run(50)
    other.do(SendChat("still here"))
    world.run(50)
    assert one.state == "connected"
    assert world.run(15, lambda: one.state == "idle")
    assert reason(one) == "idle_timeout"


@pytest.mark.parametrize("has_dcd", [True, False])
def test_a_lost_carrier_is_noticed_and_the_next_call_taken(world, has_dcd):
    hosts = [world.add(name, has_dcd=has_dcd) for name in ("one", "other")]
    world.connect(*hosts)
    hosts[0].port.drop_carrier()
    world.reach("idle")
    assert [reason(host) for host in hosts] == ["no_carrier"] * 2
    world.connect(*reversed(hosts))


def test_an_unplugged_modem_is_reported_until_it_is_back(world, call):
    one, other = call
    one.unplug()
    assert (one.state, reason(one)) == ("no_port", "modem_error")
    with refused("modem_error", "unplugged"):
        one.do(Dial(other.number))
    one.plug()
    world.reach("idle")
    world.connect(one, other)


def test_a_peer_that_breaks_the_protocol_is_hung_up_on(world, call):
    one, other = call
    forge(other, messages.Synced())
    world.reach("idle")
    assert reason(one) == reason(other) == "protocol_error"
    assert "Synced out of place" in one.status.message


def test_a_dial_waits_for_a_hang_up_and_a_later_hang_up_cancels_it(world, call):
    one, other = call
    one.send(HangUp())
    cancelled = one.send(Dial(other.number))
    one.send(HangUp())
    with refused("not_connected", "hung up"):
        world.result(cancelled)
    world.reach("idle")
    one.do(Dial(other.number))
    one.send(HangUp())
    asked = one.send(ModemCommand("ATS7?"))
    assert world.result(asked).result == "OK"


def test_commands_that_wait_for_the_line_are_bounded(world):
    one = world.add("one")
    assert one.state == "starting"
    waiting = [one.send(ModemCommand("AT")) for _ in range(MAX_HELD + 1)]
    assert [each.outcome and each.outcome.name for each in waiting[-2:]] == [None, "too_large"]


def test_the_status_gives_the_callers_number(world, call):
    one, other = call
    assert (other.status.origin, one.status.origin) == (one.number, None)
    assert other.do(HangUp()).origin is None


def test_an_end_that_answered_is_not_told_to_check_the_number(world):
    one, stranger = world.add("one"), world.line.add("5559999")
    world.reach("idle")
    stranger.write(b"ATDT5550001\r")
    world.reach("waiting")
    stranger.write(b"hello? " * 9)
    world.reach("idle")
    assert not {"number,", "number", "cable"} & set(one.status.message.split())


@pytest.mark.parametrize(("limit", "text"), [(None, "x"), (5.0, "x" * 200)])
def test_a_peer_that_ignores_a_goodbye_and_chats_on_cannot_keep_the_line(world, limit, text):
    one, other = world.add("one", call_limit=limit), world.add("other")
    world.connect(other, one)
    connection(other).call.session._read_parting = lambda message: None
    if limit is None:
        one.send(HangUp())
    for _ in range(25):
        other.send(SendChat(text))
        world.run(3)
    assert one.state == "idle"
