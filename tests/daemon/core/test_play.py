"""Games within one call, and messages that cross."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from teled.daemon.api import schema
from teled.daemon.api.methods import Abandon, HangUp, MakeMove, ResetGame, Resign, StartGame
from teled.daemon.core.session import translate
from teled.daemon.line.io import Reply
from teled.daemon.table.facts import Moved
from teled.daemon.table.state import step
from teled.games import catalog
from teled.wire import messages
from tests.daemon.steps import FOUR_IN_A_ROW, forge, play, refused
from tests.simulation.world import World

PENTE = catalog.load("pente")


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
    assert [event.ply for event in one.heard(schema.GameDelivered)] == list(range(1, 14, 2))


def test_either_side_chooses_who_goes_first_and_the_options(call):
    one, other = call
    started = other.do(StartGame("PENTE", "away", options={"tournament": True}))
    assert (started.turn, one.game.turn, one.game.id) == ("away", "home", started.id)
    assert one.game.options == {"tournament": True}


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
def test_a_bad_start_leaves_nothing(call, start, error):
    with refused(error):
        call[0].do(start)
    assert not call[0].disk.files


def test_a_peer_that_lacks_a_game_gives_unknown_game(world):
    one, other = world.add("one"), world.add("other", games={"pente": 1})
    world.connect(one, other)
    assert one.station.status().games == ("pente",)
    with refused("unknown_game", "the opponent lacks laser-chess"):
        one.do(StartGame("laser-chess"))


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
def test_a_refused_command_changes_nothing(world, game, mover, move, error):
    before = [(host.game, dict(host.disk.files)) for host in game]
    with refused(error):
        game[mover].do(move)
    world.run(5)
    assert [(host.game, host.disk.files) for host in game] == before


def test_a_preview_plays_nothing(game):
    play(game, FOUR_IN_A_ROW)
    current = game[0].station.game
    assert current.preview("o10").result.winner == "home"
    assert (current.view().ply, len(current.legal_moves())) == (8, 361 - 8)


@pytest.mark.parametrize(
    ("ply", "move", "cause"),
    [(2, b"A1", "out of turn"), (1, b"K10", "K10"), (1, b"", "refused"), (1, b"A1", "differ")],
)
def test_a_peers_bad_move_changes_nothing_and_is_never_played_on(world, game, ply, move, cause):
    one, other = game
    play(game, " ".join(["K10", "L10"][:ply]))
    files = dict(one.disk.files)
    forge(other, messages.Move(0, move and PENTE.encode(PENTE.parse(move.decode()))))
    world.wait(lambda: other.heard(schema.GameDisputed))
    assert cause in one.heard(schema.GameDisputed)[0].reason
    assert one.game.disputed.startswith(f"move {ply + 1} was refused")
    assert (one.game.ply, one.game.suspended, one.disk.files) == (ply, True, files)
    with refused("wrong_state", "disputed"):
        one.do(MakeMove("T19"))
    one.do(Abandon(one.game.id))
    assert one.do(StartGame("pente")).id == other.game.id


def test_crossed_starts_settle_on_one(world, call):
    starts = [host.send(StartGame("pente")) for host in call]
    world.wait(lambda: all(start.outcome for start in starts))
    winner, loser = sorted(starts, key=lambda start: not isinstance(start.outcome, Reply))
    assert loser.outcome.name == "game_in_progress"
    assert {host.game.id for host in call} == {winner.outcome.result.id}
    assert {host.game.turn for host in call} == {"home", "away"}
    assert [len(host.disk.files) for host in call] == [1, 1]


def test_a_move_that_crosses_a_resignation_stands(world, game):
    one, other = game
    one.do(MakeMove("K10"))
    ended = other.do(Resign())
    assert (ended.moves, ended.result) == (("K10",), schema.Result("away", "resignation"))
    assert one.game.result.winner == "home"


def test_a_result_on_the_board_beats_a_resignation(world, game):
    one, other = game
    play(game, FOUR_IN_A_ROW)
    one.do(MakeMove("O10"))
    assert other.do(Resign()).result.reason == "five_in_a_row"
    world.run(5)
    assert one.game.result.reason == "five_in_a_row"


def test_two_resignations_are_a_draw(world, game):
    for pending in [host.send(Resign()) for host in game]:
        assert world.result(pending).result == schema.Result(None, "resignation")


def test_a_late_resignation_or_reset_leaves_the_next_game_alone(world, game):
    one, other = game
    old = bytes.fromhex(one.do(Resign()).id)
    new = one.do(StartGame("pente"))
    for late in (messages.Resign, messages.Reset, messages.Abandon, messages.Accept):
        forge(other, late(old))
    world.run(5)
    assert one.game == new


def test_a_reset_that_crosses_a_start_clears_only_the_old_game(world, game):
    one, other = game
    one.do(Resign())
    other.do(ResetGame())
    new = one.do(StartGame("pente"))
    one.do(HangUp())
    assert one.game.id == other.game.id == new.id


@pytest.mark.parametrize(
    ("options", "sent"),
    [(None, ()), ({"tournament": False}, ()), ({"tournament": True}, (("tournament", True),))],
)
def test_a_start_holds_only_the_options_that_differ_from_their_defaults(call, options, sent):
    with patch.object(messages, "encode", wraps=messages.encode) as encode:
        call[0].do(StartGame("pente", options=options))
    assert encode.call_args_list[0].args[0].options == sent
    assert call[1].game.options == {"tournament": bool(sent)}


def test_a_start_from_another_board_than_this_ends_is_refused(world, call):
    one, other = call
    forge(other, messages.Start("pente", True, 1234, (), ""))
    world.run(5)
    assert (one.game, one.disk.files, one.state) == (None, {}, "connected")


def test_a_resignation_that_nobody_made_cannot_be_accepted(world, game):
    one, other = game
    forge(other, messages.Accept(bytes.fromhex(one.game.id)))
    world.run(5)
    assert one.game.result is None
    assert "nobody made" in one.game.disputed


@pytest.mark.parametrize(
    ("baud", "link_format", "short"), [(300, 2, True), (300, 1, False), (9600, 2, False)]
)
def test_a_move_is_short_only_on_a_slow_line_and_never_at_the_end(baud, link_format, short):
    world = World(baud=baud, direct=True)
    hosts = world.add("one"), world.add("other", link_format=link_format)
    world.reach("connected")
    hosts[0].do(StartGame("pente"))
    with patch.object(messages, "encode", wraps=messages.encode) as encode:
        play(hosts, f"{FOUR_IN_A_ROW} O10")
    kinds = [type(call.args[0]) for call in encode.call_args_list]
    assert kinds == [messages.ShortMove if short else messages.Move] * 8 + [messages.Move]


def test_short_moves_find_out_that_the_boards_differ():
    world = World(baud=300, direct=True)
    one, other = world.add("one"), world.add("other")
    world.reach("connected")
    one.do(StartGame("pente"))
    after, _ = step(one.station.game.state, Moved("K10"))
    move = translate.move_message(after, 1, short=True)
    forge(one, replace(move, check=move.check ^ 1))
    world.run(5)
    assert "boards differ" in other.game.disputed
