"""Other packages' games: a bug in one harms no other game, and a replay needs only those played."""

import runpy
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from teled.daemon.api import methods, schema
from teled.daemon.cli.match.command import match
from teled.daemon.replay import files
from teled.daemon.screen.views import ShownGame
from teled.games import catalog
from teled.games.boards import best_move
from teled.games.protocol import GameError, Report
from tests.daemon.replay.taping import taping
from tests.daemon.seats.guest.callers import connected, visiting
from tests.daemon.steps import play, refused, restart

NIM = Path(__file__).parents[2] / "games" / "tiny" / "teled_nim.py"


@pytest.fixture
def plug_ins(monkeypatch):
    installed = {}
    monkeypatch.setattr(catalog, "_plugins", lambda: installed)
    return installed


@pytest.fixture
def nim(plug_ins):
    """A copy of Nim's classes, free to be broken."""
    module = runpy.run_path(str(NIM))
    plug_ins["nim"] = module["GAME"]
    return module


def connect(world):
    hosts = world.add("one"), world.add("other")
    world.connect(*hosts)
    return hosts


@pytest.mark.parametrize(
    ("owner", "member", "bug", "words"),
    [
        ("Board", "report", lambda _: None, "report() gave None"),
        ("Board", "report", lambda _: Report(removed=(1,)), "report() gave Report"),
        ("Board", "digest", lambda board: "x" if board.ply else b"", "digest() gave 'x'"),
        ("Board", "outcome", property(lambda board: board.ply or None), "outcome gave 1"),
        ("Board", "push", lambda *_: 1 / 0, "push() raised ZeroDivisionError"),
        ("Nim", "parse", lambda *_: int("x"), "parse() raised ValueError"),
        ("Nim", "format", lambda _, take: take, "format() gave 1"),
        ("Nim", "encode", lambda *_: bytes(65), "encode() gave over 64 bytes"),
    ],
)
def test_a_move_that_meets_a_bug_is_refused_and_the_call_goes_on(
    world, nim, owner, member, bug, words
):
    setattr(nim[owner], member, bug)
    one, other = connect(world)
    one.do(methods.StartGame("nim"))
    before = one.game, one.disk.games
    with refused("internal_error", f"the game nim has a bug: {words}"):
        one.do(methods.MakeMove("1"))
    assert (one.game, one.disk.games) == before
    assert one.do(methods.Resign()).result.winner == "away"
    assert one.do(methods.StartGame("pente")).id == other.game.id


def test_a_board_that_cannot_be_shown_is_never_started(world, nim):
    nim["Board"].position = lambda _: 10
    one, _ = connect(world)
    with refused("internal_error", "position() gave 10"):
        one.do(methods.StartGame("nim"))
    assert not one.disk.games


def test_a_peers_move_that_meets_a_bug_is_disputed(world, nim):
    nim["Nim"].decode = lambda _, data: data[1]
    one, other = connect(world)
    one.do(methods.StartGame("nim"))
    one.do(methods.MakeMove("1"))
    world.wait(lambda: one.heard(schema.GameDisputed))
    assert "decode() raised IndexError" in other.game.disputed


def test_a_saved_game_that_meets_a_bug_is_kept_and_passed_over(world, nim):
    one, _ = hosts = connect(world)
    one.do(methods.StartGame("nim"))
    play(hosts, "1 2")
    saved = one.disk.games
    nim["Board"].report = lambda _: None
    one.crash()
    one.boot()
    assert (one.game, one.disk.games) == (None, saved)
    assert "report() gave None" in one.do(methods.ListGames())[0].unreadable


def record(world, folder, starter, game):
    with taping(folder):
        hosts = connect(world)
        with refused("unknown_game"):
            hosts[0].do(methods.StartGame("chess"))
        hosts[starter].do(methods.StartGame(game))
        hosts[0].do(methods.HangUp())
    (path,) = (folder / "one").iterdir()
    return path


@pytest.mark.parametrize("at_first", [True, False])
def test_an_exact_replay_is_blind_to_games_that_were_not_played(
    world, folder, plug_ins, nim, at_first
):
    if not at_first:
        plug_ins.clear()
    path = record(world, folder, 0, "pente")
    plug_ins.clear() if at_first else plug_ins.update(nim=nim["GAME"])
    verdict = files.replay(path, exact=True)
    assert (verdict.outcome, verdict.mode) == ("ok", "exact")


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("starter", [0, 1])
def test_a_replay_names_a_played_game_that_is_missing(world, folder, plug_ins, nim, starter, exact):
    path = record(world, folder, starter, "nim")
    assert files.replay(path, exact=exact).outcome == "ok"
    plug_ins.clear()
    verdict = files.replay(path, exact=exact)
    assert verdict.outcome == "unreadable"
    assert "no game is called 'nim'" in verdict.notes[0]


def lacking(host, **installed):
    """Have one host's process see only these plug-ins."""

    def within(act, *arguments):
        with patch.object(catalog, "_plugins", lambda: installed):
            return act(*arguments)

    stack = ExitStack()
    for name in ("boot", "feed", "step", "send", "poll"):
        stack.enter_context(patch.object(host, name, partial(within, getattr(host, name))))
    return stack


def test_a_game_goes_on_by_the_rules_under_which_it_began(world, plug_ins, nim):
    one, other = hosts = connect(world)
    one.do(methods.StartGame("nim"))
    play(hosts, "1")
    one.do(methods.HangUp())
    later = plug_ins["nim"] = nim["Nim"]()
    later.rules_version, later.earlier = 2, [nim["GAME"]]
    with lacking(other, nim=nim["GAME"]):
        restart(world, *hosts)
        world.connect(one, other)
        play(hosts, "2")
        one.do(methods.Resign())
        assert one.do(methods.StartGame("nim")).rules_version == 1, "the latest that both have"
        one.do(methods.Resign())
    restart(world, *hosts)
    world.connect(one, other)
    assert one.do(methods.StartGame("nim")).rules_version == other.game.rules_version == 2


@pytest.mark.parametrize("places", [[0], [1], [0, 1]])
def test_a_call_while_a_games_rules_are_missing_leaves_it_whole(world, nim, places):
    one, other = hosts = connect(world)
    one.do(methods.StartGame("nim"))
    play(hosts, "1 2")
    world.set_faults(drop=1)
    one.do(methods.MakeMove("1"))
    one.do(methods.HangUp())
    world.set_faults(drop=0)
    saved = [host.disk.games for host in hosts]
    with ExitStack() as stack:
        for place in places:
            stack.enter_context(lacking(hosts[place]))
        restart(world, *hosts)
        world.connect(one, other)
        world.run(5)
        for place, host in enumerate(hosts):
            [listed] = host.do(methods.ListGames())
            assert (listed.suspended, listed.result) == (True, None)
            assert ("no game is called 'nim'" in (listed.unreadable or "")) == (place in places)
    assert [host.disk.games for host in hosts] == saved
    restart(world, *hosts)
    world.connect(one, other)
    play(hosts, "1")
    assert other.game.ply == 4


def test_a_plug_ins_own_player_plays_a_match(nim):
    result = CliRunner().invoke(match, ["1", "2", "--game", "nim", "--games", "2"])
    assert "1 won, 0 drawn, 1 lost" in result.stdout


def test_a_bug_in_a_plug_ins_player_is_named(nim):
    nim["Player"].choose = lambda self, board: 1 / 0
    result = CliRunner().invoke(match, ["1", "2", "--game", "nim"])
    assert (result.exit_code, "choose() raised ZeroDivisionError" in result.stderr) == (1, True)
    with pytest.raises(GameError, match="ZeroDivisionError"):
        best_move(ShownGame("nim", "10", {}, (), ("Home", "Away")), 1, 0)


def test_a_guest_is_told_of_a_game_whose_rules_are_missing_and_gets_it_back(nim, plug_ins):
    home, guest = visiting(password="pw", medium="listen")
    guest.command("play nim")
    game = plug_ins.pop("nim")
    home.crash()
    home.boot()
    assert "cannot be read" in connected(home).sign_in(password="pw")
    plug_ins["nim"] = game
    home.crash()
    home.boot()
    assert "Nim" in connected(home).sign_in(password="pw")
