"""What one call leaves, and the next settles."""

from unittest.mock import patch

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.methods import (
    Abandon,
    Dial,
    HangUp,
    MakeMove,
    Resign,
    StartGame,
)
from teled.daemon.store.database import StorageFailed
from tests.daemon.steps import (
    FOUR_IN_A_ROW,
    at_either_end,
    connection,
    play,
    reason,
    refused,
    restart,
    states,
)


@pytest.mark.parametrize("caller", [0, 1])
@pytest.mark.parametrize("last", ["T19", "O10"])
@at_either_end
def test_a_move_that_only_one_end_had_arrives_before_the_call_is_up(world, game, caller, last):
    one, other = game
    play(game, FOUR_IN_A_ROW)
    world.set_faults(drop=1)
    saved = one.do(MakeMove(last))
    restart(world, *game)
    world.set_faults(drop=0)
    assert (other.game.ply, other.game.suspended) == (8, True)
    with refused("not_your_turn"):
        other.do(MakeMove("T1"))
    game[caller].send(Dial(game[1 - caller].number))
    world.reach("connected", other)
    assert other.heard(schema.GameResumed | schema.GameEnded)[-1].game.moves == saved.moves
    assert not other.game.suspended
    assert bool(other.game.result) == (last == "O10")


def test_an_unheard_resignation_is_delivered(world, game):
    one, other = game
    resignation = one.send(Resign())
    one.unplug()
    with refused("not_connected", "is saved"):
        world.result(resignation)
    world.run(60)
    one.plug()
    world.reach("connected")  # by a redial, which outlasts the unplug
    assert (one.game.result.winner, other.game.result.winner) == ("away", "home")


@pytest.mark.parametrize("heard", [True, False])
def test_a_start_is_on_both_boards_or_neither(world, call, heard):
    one, other = call
    one.send(StartGame("pente", "away"))
    if heard:
        world.wait(lambda: other.game)
        other.do(MakeMove("K10"))
    one.unplug()
    one.plug()
    restart(world, *call)
    world.connect(one, other)
    assert [host.game and host.game.moves for host in call] == [("K10",) if heard else None] * 2
    assert [len(host.disk.games) for host in call] == [int(heard)] * 2


@at_either_end
def test_an_abandoned_game_ends_at_both_ends(world, game):
    one, other = game
    with refused("game_in_progress", "resign"):
        one.do(Abandon(one.game.id))
    one.do(HangUp())
    assert one.do(Abandon(one.game.id)).result == schema.Result(None, "abandoned", by="home")
    world.connect(other, one)
    assert other.game.result.reason == "abandoned"


def test_a_disk_that_cannot_be_read_just_now_costs_no_game(world, game):
    one, other = game
    play(game, "K10")
    one.do(HangUp())
    with (
        patch.object(other.store.database, "rows", side_effect=StorageFailed("disk I/O error")),
        refused("storage_failed"),
    ):
        world.connect(one, other)
    world.connect(one, other)
    play(game, "L10")


@at_either_end
def test_a_move_is_reported_delivered_though_only_its_reply_shows_it(world, game):
    one, other = game
    one.do(MakeMove("K10"))
    world.wait(lambda: other.game.ply == 1)
    world.set_faults(drop=1)
    other.do(MakeMove("L10"))
    restart(world, *game)
    world.set_faults(drop=0)
    assert not one.heard(schema.GameDelivered)
    world.connect(one, other)
    assert [event.ply for event in one.heard(schema.GameDelivered)] == [1]


@at_either_end
def test_a_finished_game_is_not_resumed(world, game):
    one, other = game
    one.do(Resign())
    one.do(HangUp())
    world.connect(one, other)
    assert not one.heard(schema.GameResumed) + other.heard(schema.GameResumed)


@at_either_end
def test_on_a_full_disk_a_move_is_refused(game):
    one, _ = game
    one.disk.full = True
    with refused("storage_failed", "disk is full"):
        one.do(MakeMove("K10"))
    assert one.game.ply == 0
    one.disk.full = False
    play(game, "K10")


@at_either_end
def test_a_move_that_the_peer_cannot_save_is_not_acknowledged(world, game):
    one, other = game
    other.disk.full = True
    one.do(MakeMove("K10"))
    world.reach("idle")
    assert (reason(one), other.game.ply) == ("storage_failed", 0)
    assert not one.heard(schema.GameDelivered)
    other.disk.full = False
    world.connect(one, other)
    assert other.game.ply == 1
    world.wait(lambda: one.heard(schema.GameDelivered))


def test_the_caller_redials_a_broken_game(world, game):
    one, other = game
    one.port.drop_carrier()
    world.reach("redialing", one)
    world.reach("connected")
    assert "redialing" not in states(other)
    play(game, "K10")


def test_redials_back_off_and_run_out(world, game):
    one, other = game
    dials = []
    put = connection(one).put

    def note_dial(output):
        dials.extend([world.now] * (b"ATD" in getattr(output, "data", b"")))
        put(output)

    connection(one).put = note_dial
    other.unplug()
    one.port.set_faults(no_dialtone=True)
    world.reach("idle", one)
    assert len(dials) == 3
    assert dials[2] - dials[1] > 2 * (dials[1] - dials[0])


def test_a_strangers_call_only_puts_the_redial_off(world, game):
    one, other = game
    stranger = world.add("stranger")
    world.reach("idle", stranger)
    one.port.drop_carrier()
    world.reach("redialing", one)
    stranger.do(Dial(one.number))
    stranger.do(HangUp())
    world.reach("connected", one, other)


@pytest.mark.parametrize("abandon", [False, True])
def test_hanging_up_or_abandoning_cancels_redialling(world, game, abandon):
    one, _ = game
    one.port.drop_carrier()
    world.reach("redialing", one)
    one.do(Abandon(one.game.id) if abandon else HangUp())
    assert not world.run(600, lambda: one.state != "idle")


@pytest.mark.parametrize("cause", ["home", "away", "restart", "game over"])
def test_no_redial_follows(world, game, cause):
    one, other = game
    if cause == "restart":
        restart(world, one)
    elif cause == "game over":
        one.do(Resign())
        one.port.drop_carrier()
    else:
        (one if cause == "home" else other).do(HangUp())
    world.run(600)
    assert "redialing" not in states(one)


def test_the_caller_redials_to_deliver_the_move_that_ended_the_game(world, game):
    one, other = game
    play(game, FOUR_IN_A_ROW)
    one.port.drop_carrier()
    assert one.do(MakeMove("O10")).result.winner == "home"
    world.reach("redialing", one)
    world.wait(lambda: other.game.result)
    assert other.game.ply == 9


@pytest.mark.parametrize("order", [1, -1])
def test_a_game_that_began_as_the_copys_station_crashed_comes_onto_its_board(world, game, order):
    copy, referee = game
    copy.do(methods.Resign())
    referee.send(methods.StartGame("laser-chess"))
    copy.crash()
    world.run(5)
    copy.boot()
    world.reach("idle")
    world.connect(*game[::order])
    assert [host.game.game for host in game] == ["laser-chess"] * 2
