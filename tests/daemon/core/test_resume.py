"""What one call leaves, and the next settles."""

import errno
from unittest.mock import patch

import pytest

from teled.daemon.api import schema
from teled.daemon.api.methods import (
    Abandon,
    AcceptOffer,
    Dial,
    HangUp,
    MakeMove,
    MakeOffer,
    Resign,
    StartGame,
)
from tests.daemon.steps import FOUR_IN_A_ROW, play, reason, refused, restart, states


@pytest.mark.parametrize("caller", [0, 1])
@pytest.mark.parametrize("last", ["T19", "O10"])
def test_a_move_that_only_one_end_had_arrives_before_the_call_is_up(world, game, caller, last):
    one, other = game
    play(game, FOUR_IN_A_ROW)
    world.set_faults(drop=1)
    saved = one.do(MakeMove(last))
    restart(world, *game)
    world.set_faults(drop=0)
    assert (other.game.ply, other.game.suspended) == (8, True)
    with refused("not_connected"):
        other.do(MakeMove("T1"))
    game[caller].send(Dial(game[1 - caller].number))
    world.reach("connected", other)
    assert other.heard(schema.GameResumed)[-1].game.moves == saved.moves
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
    assert [len(host.disk.files) for host in call] == [int(heard)] * 2


def test_an_abandoned_game_ends_at_both_ends(world, game):
    one, other = game
    with refused("game_in_progress", "resign"):
        one.do(Abandon(one.game.id))
    one.do(HangUp())
    assert one.do(Abandon(one.game.id)).result == schema.Result(None, "abandoned")
    world.connect(other, one)
    assert other.game.result.reason == "abandoned"


def test_a_game_that_one_end_lost_is_abandoned_by_the_other(world, game, caplog):
    one, other = game
    play(game, "K10 L10")
    ((name, data),) = other.disk.files.items()
    other.disk.files[name] = damaged = data.replace(b"K10", b"K11")
    restart(world, *game)
    world.connect(one, other)
    assert (one.game.result.reason, one.game.ply, other.game) == ("abandoned", 2, None)
    assert f"{name} is damaged" in caplog.text
    one.do(StartGame("pente"))
    assert other.disk.files[name] == damaged


@pytest.mark.parametrize("torn", [0, 1])
def test_the_peer_restores_a_torn_last_entry(world, game, torn):
    play(game, "K10 L10 M10")
    ((name, data),) = game[torn].disk.files.items()
    game[torn].disk.files[name] = data[:-9]
    restart(world, *game)
    assert game[torn].game.ply == 2
    world.connect(*game)
    play(game, "N10")
    restart(world, *game)
    assert [host.game.moves for host in game] == [("K10", "L10", "M10", "N10")] * 2


@pytest.mark.parametrize("lost", [1, 3])
def test_an_old_backup_is_disputed_rather_than_played_on(world, game, lost):
    one, other = game
    play(game, "K10 L10")
    backup = dict(one.disk.files)
    play(game, " ".join(["M10", "N10", "A1"][:lost]))
    one.disk.files = backup
    restart(world, *game)
    world.connect(one, other)
    world.run(5)
    assert all(host.game.disputed and host.game.suspended for host in game)
    assert (one.game.ply, other.game.ply) == (2, 2 + lost)
    with refused("wrong_state", "abandon it"):
        one.do(Resign())
    one.do(Abandon(one.game.id))
    one.do(HangUp())
    for host in game:
        host.events.clear()
    world.connect(one, other)
    world.run(5)
    assert not [host for host in game if host.heard(schema.GameDisputed)]


def test_a_disk_that_cannot_be_read_just_now_costs_no_game(world, game):
    one, other = game
    play(game, "K10")
    one.do(HangUp())
    with (
        patch.object(other.disk, "read", side_effect=OSError(errno.EMFILE, "Too many open files")),
        refused("storage_failed"),
    ):
        world.connect(one, other)
    world.connect(one, other)
    play(game, "L10")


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


def test_a_finished_game_is_not_resumed(world, game):
    one, other = game
    one.do(Resign())
    one.do(HangUp())
    world.connect(one, other)
    assert not one.heard(schema.GameResumed) + other.heard(schema.GameResumed)


def test_on_a_full_disk_a_move_is_refused(game):
    one, _ = game
    one.disk.full = True
    with refused("storage_failed", "No space left"):
        one.do(MakeMove("K10"))
    assert one.game.ply == 0
    one.disk.full = False
    play(game, "K10")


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
    one.watchers.append(
        lambda _, out: b"ATD" in getattr(out, "data", b"") and dials.append(world.now)
    )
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


def test_a_finished_game_that_the_peer_has_lost_stays_as_it_ended(world, game):
    one, other = game
    one.do(Resign())
    other.disk.files.clear()
    saved = dict(one.disk.files)
    restart(world, *game)
    world.connect(one, other)
    assert (one.game.result.reason, one.disk.files) == ("resignation", saved)


def test_the_peer_restores_a_torn_takeback(world, game):
    one, other = game
    play(game, "K10 L10 M10")
    one.do(MakeOffer("takeback"))
    world.wait(lambda: other.game.offer)
    other.do(AcceptOffer())
    ((name, data),) = one.disk.files.items()
    one.disk.files[name] = data[:-9]
    restart(world, *game)
    assert one.game.ply == 3
    world.connect(one, other)
    play(game, "N10")
    assert [host.game.moves for host in game] == [("K10", "L10", "N10")] * 2
