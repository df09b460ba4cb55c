"""Games with a clock."""

from unittest.mock import patch

import pytest

from teled.daemon.api import schema
from teled.daemon.api.methods import AcceptOffer, HangUp, MakeMove, MakeOffer, SendChat, StartGame
from teled.daemon.core.session import translate
from teled.daemon.table.clock import GRACE_S, parse_time_control
from teled.daemon.table.current import CurrentGame
from teled.daemon.table.facts import Moved
from teled.daemon.table.state import step
from teled.games import guard
from teled.games.protocol import UnknownGame
from teled.wire import messages
from tests.daemon.steps import forge, play, read, refused, restart


@pytest.fixture
def timed(call):
    call[0].do(StartGame("pente", clock="1+2"))
    return call


def now(host):
    return host.station.game.view(host.world.now).clock


@pytest.mark.parametrize(
    ("text", "written"),
    [("5+3", "5+3"), ("0.5+0", "0.5+0"), (" 10 ", "10+0"), (".25 + 1.5", "0.25+1.5")],
)
def test_a_clock_is_read_as_people_write_it(text, written):
    assert str(parse_time_control(text)) == written


@pytest.mark.parametrize(
    "text", ["", "0+5", "5+", "-1+0", "5:3", "1e9+0", "1441+0", "1+601", "nan"]
)
def test_a_bad_clock_is_refused(call, text):
    with refused("bad_option", "as in 5+3"):
        call[0].do(StartGame("pente", clock=text))


def test_thinking_is_timed_and_the_lines_delay_is_not(world, timed):
    one, other = timed
    world.set_faults(delay=3)
    world.run(10)
    assert now(one) == schema.Clock(50, 60)
    play(timed, "K10")
    world.run(4)
    play(timed, "L10")
    assert one.game.time_control == other.game.time_control == "1+2"
    assert one.game.times == other.game.times == pytest.approx((52, 58), abs=0.002)
    assert (one.game.clock.home, one.game.clock.away) == one.game.times


def test_running_out_loses(world, timed):
    one, other = timed
    assert not world.run(59.9, lambda: one.game.result)
    world.run(0.11)
    assert (one.game.result, one.game.clock.home) == (schema.Result("away", "time"), 0)
    with refused("no_game"):
        one.do(MakeMove("K10"))
    assert world.run(1, lambda: other.game.result == schema.Result("home", "time"))


def test_the_clock_stops_between_calls_and_gives_nothing_back(world, timed):
    one, other = timed
    world.run(20)
    one.do(HangUp())
    restart(world, *timed)
    world.run(3600)
    world.connect(one, other)
    assert now(one).home == pytest.approx(40, abs=0.5)
    assert now(other).away == pytest.approx(40, abs=0.5)
    assert world.run(41, lambda: one.game.result)


def test_a_loss_on_time_that_the_peer_never_heard_is_delivered(world, timed):
    one, other = timed
    world.run(59)
    world.set_faults(drop=1)
    world.wait(lambda: one.game.result)
    world.set_faults(drop=0)
    one.port.drop_carrier()
    world.wait(lambda: other.game.result)
    assert other.game.result == schema.Result("home", "time")


def test_a_takeback_gives_both_sides_their_time_back(world, timed):
    one, other = timed
    play(timed, "K10 L10")
    before = one.game.times
    for move in ("A1", "A2"):
        world.run(10)
        play(timed, move)
    one.do(MakeOffer("takeback"))
    world.run(5)
    assert other.do(AcceptOffer()).clock == schema.Clock(before[1], before[0])


def test_a_peer_that_never_admits_it_loses_after_the_grace(world, timed, monkeypatch):
    one, other = timed
    honest = CurrentGame.deadline.fget
    cheat = property(lambda game: None if game is one.station.game else honest(game))
    monkeypatch.setattr(CurrentGame, "deadline", cheat)
    assert not world.run(60 + GRACE_S - 2, lambda: other.game.result)
    assert world.run(4, lambda: other.game.result == schema.Result("home", "time"))
    assert world.run(2, lambda: "time ran out" in (one.game.disputed or ""))
    one.do(HangUp())
    world.connect(one, other)
    assert "time ran out" in one.game.disputed, "the next call says so again"


@pytest.mark.parametrize("left_ms", [None, 62_001, 2_000])
def test_a_move_with_a_time_that_cannot_be_is_disputed(world, timed, left_ms):
    one, other = timed
    after, _ = step(one.station.game.state, Moved("K10", left_ms))
    move = translate.move_message(after, 1)
    forge(one, move if left_ms else messages.Move(move.check, move.move))
    world.run(2)
    assert (other.game.ply, "clock" in other.game.disputed) == (0, True)


def test_a_loss_on_time_waits_for_a_disk_that_is_full(world, timed):
    one, other = timed
    one.disk.full = True
    world.run(70)
    with refused("no_game", "time has run out"):
        one.do(MakeMove("K10"))
    one.disk.full = False
    assert world.run(10, lambda: other.game.result == schema.Result("home", "time"))


def test_time_spent_on_a_turn_that_was_taken_back_is_not_charged_after_a_broken_call(world, timed):
    one, other = timed
    play(timed, "K10 L10 M10")
    one.do(MakeOffer("takeback"))
    world.run(2)
    other.send(AcceptOffer())
    world.wait(lambda: one.game.takebacks)
    world.set_faults(drop=1)
    one.do(MakeMove("N10"))
    world.reach("redialing", one)
    world.set_faults(drop=0)
    world.reach("connected")
    play(timed, "A1")
    assert one.game.times == other.game.times


def test_a_goodbye_that_waits_behind_chat_stops_the_clock_at_both_ends(world, timed):
    one, other = timed
    one.do(SendChat("x" * 50_000))
    began = world.now
    one.do(HangUp())
    assert world.now - began > 60 + GRACE_S
    assert (len(read(other)), one.game.result, other.game.result) == (50_000, None, None)
    assert other.game.clock.away == one.game.clock.home


def test_a_peer_cannot_run_homes_clock_down_by_never_confirming_its_offer(
    world, timed, monkeypatch
):
    one, other = timed
    monkeypatch.setattr(other.station._call.session._sync, "receive", lambda message: None)
    other.do(MakeOffer("draw"))
    world.run(1)
    one.send(AcceptOffer())
    world.run(100)
    one.do(HangUp())
    assert one.game.clock.home == pytest.approx(59, abs=0.5)


def test_a_game_that_cannot_be_read_is_not_timed(world, timed):
    one, other = timed
    one.do(HangUp())
    world.reach("idle")
    saved = dict(one.disk.files)
    with patch.object(guard, "load", side_effect=UnknownGame("missing")):
        world.connect(one, other)
        world.run(300)
        one.do(HangUp())
    assert one.disk.files == saved


def test_a_goodbye_that_crosses_a_takeback_charges_no_time_to_the_next_turn(world, timed):
    one, other = timed
    play(timed, "K10")
    one.do(MakeOffer("takeback"))
    world.run(10)
    world.set_faults(delay=0.5)
    other.send(AcceptOffer())
    world.run(0.3)
    other.send(HangUp())
    world.wait(lambda: one.game.takebacks)
    one.do(MakeMove("K10"))
    world.reach("idle")
    world.connect(one, other)
    play(timed, "L10")
    assert one.game.times == other.game.times


def test_home_cannot_run_out_after_accepting_a_draw_that_the_askers_move_crossed(
    world, timed, monkeypatch
):
    one, other = timed
    monkeypatch.setattr(one.station._call.session._sync, "receive", lambda message: None)
    one.do(MakeOffer("draw"))
    world.run(1)
    other.send(AcceptOffer())
    one.do(MakeMove("K10"))
    assert not world.run(100, lambda: other.game.result)
    assert other.game.turn == "home"
