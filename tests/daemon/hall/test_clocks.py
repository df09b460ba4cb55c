"""Games with a clock."""

import pytest

from teled.daemon.api import schema
from teled.daemon.api.methods import AcceptOffer, HangUp, MakeMove, MakeOffer, SendChat, StartGame
from teled.daemon.table.clock import parse_time_control
from teled.daemon.table.table import GRACE_S
from tests.daemon.steps import (
    at_either_end,
    connection,
    fact,
    forge,
    pass_days,
    play,
    read,
    refused,
    restart,
    table,
)

DAY_S = 86_400
ON_TIME = schema.Result("away", "time")


@pytest.fixture
def timed(call):
    """Both have moved, so the first host's clock has just begun to run from 62 seconds."""
    call[0].do(StartGame("pente", clock="1+2"))
    play(call, "K10 T19")
    return call


@pytest.mark.parametrize(
    ("text", "written"),
    [("5+3", "5+3"), ("0.5+0", "0.5+0"), (" 10 ", "10+0"), (".25 + 1.5", "0.25+1.5"), ("3D", "3d")],
)
def test_a_clock_is_read_as_people_write_it(text, written):
    assert str(parse_time_control(text)) == written


@pytest.mark.parametrize(
    "text", ["", "0+5", "5+", "-1+0", "5:3", "1e9+0", "1441+0", "1+601", "nan", "0d", "31d"]
)
def test_a_bad_clock_is_refused(call, text):
    with refused("bad_option", "as in 5+3"):
        call[0].do(StartGame("pente", clock=text))


@at_either_end
def test_no_clock_runs_until_both_have_moved(world, call):
    one, other = call
    one.do(StartGame("pente", clock="0.1+0"))
    world.run(60)
    play(call, "K10")
    world.run(60)
    assert (one.game.clock, other.game.clock) == (schema.Clock(6, 6),) * 2


@at_either_end
def test_thinking_is_timed_and_the_lines_delay_is_not(world, timed):
    one, other = timed
    world.set_faults(delay=3)
    world.run(10)
    assert (one.game.clock.home, one.game.clock.away) == pytest.approx((52, 62), abs=0.002)
    play(timed, "A1")
    world.run(4)
    play(timed, "A2")
    assert one.game.time_control == other.game.time_control == "1+2"
    assert one.game.times == other.game.times == pytest.approx((62, 62, 54, 60), abs=0.002)


@at_either_end
def test_running_out_loses(world, timed):
    one, other = timed
    assert not world.run(61.9, lambda: one.game.result)
    world.run(0.11)
    with refused("wrong_state" if table(one).referee else "no_game"):
        one.do(MakeMove("A1"))
    world.run(1)
    assert (one.game.result, one.game.clock.home) == (ON_TIME, 0)
    assert other.game.result == schema.Result("home", "time")


@at_either_end
def test_the_clock_stops_between_calls_and_gives_nothing_back(world, timed):
    one, other = timed
    world.run(20)
    one.do(HangUp())
    with refused("not_connected"):
        one.do(MakeMove("A1"))
    pass_days(world, 1)
    world.connect(one, other)
    assert (one.game.clock.home, other.game.clock.away) == pytest.approx((42, 42), abs=1)
    assert world.run(43, lambda: one.game.result)


@at_either_end
def test_a_crash_gives_back_five_seconds_at_most(world, timed):
    one, other = timed
    world.run(56.9)
    restart(world, one, other)
    world.connect(one, other)
    assert 4 < one.game.clock.home < 10


@at_either_end
def test_a_loss_on_time_that_the_peer_never_heard_is_delivered(world, timed):
    one, other = timed
    world.run(61)
    world.set_faults(drop=1)
    world.run(2)
    restart(world, one, other)
    world.set_faults(drop=0)
    world.connect(one, other)
    assert (one.game.result, other.game.result) == (ON_TIME, schema.Result("home", "time"))


@at_either_end
def test_a_takeback_gives_both_sides_their_time_back(world, timed):
    one, other = timed
    for move in ("A1", "A2"):
        world.run(10)
        play(timed, move)
    one.do(MakeOffer("takeback"))
    world.run(5)
    clock = other.do(AcceptOffer()).clock
    assert (clock.home, clock.away) == pytest.approx((62, 62), abs=0.5)


def test_a_peer_that_never_admits_it_loses_after_the_grace(world, timed):
    one, other = timed
    one.hall.room.set_timer(("flag", one.game.id), None, None)
    assert not world.run(62 + GRACE_S - 2, lambda: other.game.result)
    assert world.run(4, lambda: other.game.result == schema.Result("home", "time"))
    assert world.run(2, lambda: one.game.result == ON_TIME)


@at_either_end
@pytest.mark.parametrize("left_ms", [0, 64_001])
def test_a_move_with_a_time_that_cannot_be_is_disputed(world, timed, left_ms):
    one, other = timed
    forge(one, fact(one, "move", "A1", left_ms=left_ms))
    world.run(2)
    assert (other.game.ply, "clock" in other.game.disputed) == (2, True)


@at_either_end
def test_a_loss_on_time_waits_for_a_disk_that_is_full(world, timed):
    one, other = timed
    one.disk.full = True
    world.run(71)
    one.disk.full = False
    with refused("no_game", "time has run out"):
        one.do(MakeMove("A1"))
    assert world.run(10, lambda: other.game.result == schema.Result("home", "time"))


@at_either_end
def test_a_goodbye_that_waits_behind_chat_stops_the_clock_at_both_ends(world, timed):
    one, other = timed
    one.do(SendChat("x" * 20_000))
    began = world.now
    one.do(HangUp())
    assert world.now - began > 62
    assert (len(read(other)), one.game.result, other.game.result) == (20_000, None, None)
    assert other.game.clock.away == pytest.approx(one.game.clock.home, abs=2)


def test_a_referee_cannot_run_homes_clock_down_by_never_answering(world, timed):
    one, other = timed
    other.do(MakeOffer("draw"))
    world.run(1)
    connection(other).presence.read = lambda message: None
    one.send(AcceptOffer())
    world.run(100)
    assert one.game.clock.home == pytest.approx(61, abs=0.5)


@at_either_end
def test_a_goodbye_that_crosses_a_takeback_charges_no_time_to_the_next_turn(world, timed):
    one, other = timed
    play(timed, "A1")
    one.do(MakeOffer("takeback"))
    world.run(10)
    world.set_faults(delay=0.5)
    other.send(AcceptOffer())
    world.run(0.3)
    other.send(HangUp())
    world.reach("idle")
    world.connect(one, other)
    play(timed, "B1 B2")
    assert one.game.times == other.game.times == pytest.approx((62, 62, 64, 64), abs=2.5)


# Clocks of days


@pytest.fixture
def by_post(world, call):
    """Both have moved in a game of three days a move, and the call has ended."""
    call[0].do(StartGame("pente", clock="3d"))
    play(call, "K10 T19")
    call[0].do(HangUp())
    return call


@at_either_end
def test_a_clock_of_days_runs_with_no_call_and_no_daemon(world, by_post):
    one, other = by_post
    pass_days(world, 2)
    assert one.game.clock.home == pytest.approx(DAY_S, abs=60)
    pass_days(world, 1.1)
    with refused("wrong_state" if table(one).referee else "no_game"):
        one.do(MakeMove("A1"))
    world.connect(one, other)
    assert (one.game.result, other.game.result) == (ON_TIME, schema.Result("home", "time"))


@at_either_end
def test_a_clock_of_days_stops_when_the_mover_saves_the_move(world, by_post):
    one, other = by_post
    pass_days(world, 2.5)
    assert one.do(MakeMove("A1")).suspended
    pass_days(world, 2)
    world.connect(one, other)
    assert [(host.game.ply, host.game.result) for host in by_post] == [(3, None)] * 2
    play(by_post, "A2")


def test_a_referee_gives_a_silent_station_its_days_once_more(world, by_post):
    _, other = by_post
    pass_days(world, 5.9)
    assert other.game.result is None
    pass_days(world, 0.2)
    assert other.game.result == schema.Result("home", "time")
