"""Games within one call, and messages that cross."""

from unittest.mock import patch

import pytest

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import (
    Abandon,
    GetLegalMoves,
    HangUp,
    ListCalls,
    MakeMove,
    PreviewMove,
    ResetGame,
    Resign,
    StartGame,
)
from teled.games import catalog
from teled.wire import messages
from tests.daemon.steps import (
    FOUR_IN_A_ROW,
    at_either_end,
    connection,
    fact,
    forge,
    play,
    refused,
    restart,
    table,
)


@at_either_end
def test_a_game_is_played_to_its_end_and_reset(world, game):
    one, other = game
    play(game, "K10 L10 A1 M10 N10")
    assert one.game.captures == schema.Captures(home=1, away=0)
    assert {gone.square for gone in other.game.last.removed} == {"L10", "M10"}
    with refused("game_in_progress"):
        other.do(ResetGame())
    play(game, "S1 A2 S3 A3 S5 A4 S7 A5")
    assert other.game.result == schema.Result("away", "five_in_a_row", one.game.result.row)
    assert (one.game.turn, len(one.game.result.row)) == (None, 5)
    with refused("no_game", "over"):
        other.do(MakeMove("T19"))
    other.do(ResetGame())
    world.wait(lambda: one.game is None)
    world.run(1)
    assert [event.ply for event in one.heard(schema.GameDelivered)] == list(range(1, 14, 2))


@at_either_end
def test_either_side_chooses_who_goes_first_and_the_options(call):
    one, other = call
    started = other.do(StartGame("PENTE", "away", options={"tournament": True}))
    assert (started.turn, one.game.turn, one.game.id) == ("away", "home", started.id)
    assert one.game.options == {"tournament": True}


@at_either_end
def test_a_position_crosses_the_line(call):
    one, other = call
    one.do(StartGame("laser-chess", position="ki9  Ka1 Le1@n"))
    assert other.game.start == one.game.start
    assert sorted(other.game.position.split()) == ["Ka1", "Le1@N", "ki9"]


@pytest.mark.parametrize(
    ("start", "error"),
    [
        (StartGame("go"), "unknown_game"),
        (StartGame("pente", options={"komi": 6}), "bad_option"),
        (StartGame("laser-chess", position="Ka1"), "bad_position"),
    ],
)
@at_either_end
def test_a_bad_start_leaves_nothing(call, start, error):
    with refused(error):
        call[0].do(start)
    assert not call[0].disk.games


@pytest.mark.parametrize(
    ("mover", "move", "error"),
    [
        (1, MakeMove("K10"), "not_your_turn"),
        (0, MakeMove("A1"), "illegal_move"),
        (0, MakeMove("I10"), "bad_notation"),
        (0, MakeMove("K10", ply=1), "stale_ply"),
        (0, MakeMove("K10", id="0" * 16), "stale_ply"),
        (0, StartGame("pente"), "game_in_progress"),
    ],
)
@at_either_end
def test_a_refused_command_changes_nothing(world, game, mover, move, error):
    before = [(host.game, host.disk.games) for host in game]
    with refused(error):
        game[mover].do(move)
    world.run(5)
    assert [(host.game, host.disk.games) for host in game] == before


@at_either_end
def test_a_reset_that_crosses_a_start_clears_only_the_old_game(world, game):
    one, other = game
    one.do(Resign())
    other.do(ResetGame())
    new = one.do(StartGame("pente"))
    one.do(HangUp())
    assert one.game.id == other.game.id == new.id


def test_a_peer_that_lacks_a_game_gives_unknown_game(world, pair):
    one, other = pair
    meet = connection(other).peer_seat.meet

    def meet_with_one_game(*arguments):
        with patch.object(catalog, "names", lambda: ("pente",)):
            return meet(*arguments)

    connection(other).peer_seat.meet = meet_with_one_game
    world.connect(one, other)
    assert one.status.games == ("pente",)
    for host in pair:
        with refused("unknown_game", "the opponent lacks laser-chess"):
            host.do(StartGame("laser-chess"))


def test_a_preview_plays_nothing(game):
    play(game, FOUR_IN_A_ROW)
    assert game[0].do(PreviewMove("o10")).result.winner == "home"
    assert (game[0].game.ply, len(game[0].do(GetLegalMoves()))) == (8, 361 - 8)


@at_either_end
@pytest.mark.parametrize(
    ("ply", "move", "seat", "cause"),
    [(2, "A1", 1, "turn"), (2, "A1", 0, "refused"), (1, "K10", 1, "K10"), (1, "", 1, "refused")],
)
def test_a_peers_bad_move_changes_nothing_and_is_never_played_on(
    world, game, ply, move, seat, cause
):
    one, other = game
    play(game, " ".join(["K10", "L10"][:ply]))
    world.run(2)
    saved = one.disk.games
    forge(other, fact(other, "move", move, seat=seat))
    world.wait(lambda: other.heard(schema.GameDisputed))
    assert cause in one.heard(schema.GameDisputed)[0].reason
    assert (one.game.ply, one.game.suspended, one.disk.games) == (ply, True, saved)
    with refused("wrong_state", "abandon it"):
        one.do(MakeMove("T19"))
    one.do(Abandon(one.game.id))
    assert one.do(StartGame("pente")).id == other.game.id


@pytest.mark.parametrize("kind", ["resign", "forfeit", "offer"])
def test_a_referee_cannot_act_in_the_others_name(world, game, kind):
    one, other = game
    play(game, "K10 L10")
    forge(other, fact(other, kind, "draw" * (kind == "offer"), seat=0))
    world.run(5)
    assert (one.game.result, "refused" in one.game.disputed) == (None, True)


def test_crossed_starts_settle_on_one(world, call):
    starts = [host.send(StartGame("pente")) for host in call]
    world.wait(lambda: all(start.outcome for start in starts))
    winner, loser = sorted(starts, key=lambda start: isinstance(start.outcome, ApiError))
    assert loser.outcome.name == "game_in_progress"
    assert {host.game.id for host in call} == {winner.outcome.id}
    assert {host.game.turn for host in call} == {"home", "away"}
    assert [len(host.disk.games) for host in call] == [1, 1]


@at_either_end
@pytest.mark.parametrize(("moves", "last"), [("", "K10"), (FOUR_IN_A_ROW, "O10")])
def test_of_a_move_and_a_resignation_that_cross_the_mover_wins(world, game, moves, last):
    one, other = game
    play(game, moves)
    one.do(MakeMove(last))
    assert other.do(Resign()).result.winner == "away"
    world.run(5)
    assert (one.game.result.winner, one.game.moves) == ("home", other.game.moves)
    assert (last in one.game.moves) == (table(one).referee is None)
    assert [len(host.heard(schema.GameEnded)) for host in game] == [1, 1]


def test_of_two_resignations_the_referees_comes_first(world, game):
    asked = [host.send(Resign()) for host in game]
    assert [world.result(each).result.winner for each in asked] == ["home", "away"]


@at_either_end
def test_a_late_resignation_or_reset_leaves_the_next_game_alone(world, game):
    one, other = game
    old = one.do(Resign()).id
    new = one.do(StartGame("pente"))
    late = [fact(other, kind, game=old) for kind in ("resign", "abandon", "accept")]
    forge(other, messages.Reset(bytes.fromhex(old)), *late)
    world.run(5)
    assert (one.game.id, one.game.result, one.game.suspended) == (new.id, None, False)


def test_a_move_with_no_clock_crosses_as_its_own_two_bytes(world, game):
    play(game, "K10 L10")
    with patch.object(messages, "encode", wraps=messages.encode) as encode:
        play(game, "A1 A2")
    sent = [call.args[0] for call in encode.call_args_list if call.args[0] != messages.Done()]
    assert [len(messages.encode(each)) for each in sent] == [2, 2]


def test_a_call_that_a_crash_ends_is_logged_with_all_its_moves(world, game):
    play(game, "K10 A1 L10")
    restart(world, *game)
    for host in game:
        [call] = host.do(ListCalls())
        assert (call.reason, [each.ply for each in call.games]) == ("crash", [3])


def test_a_disk_that_stays_full_does_not_flood_the_log(world, game, caplog):
    game[0].disk.full = True
    game[1].do(HangUp())
    world.run(5)
    caplog.clear()
    world.run(120)
    assert caplog.text.count("disk is full") == 2
