"""Finding games, teled's own and other packages'."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from teled.games import catalog, guard, pgn
from teled.games.analysis import assessments
from teled.games.protocol import Option, Seat, UnknownGame

TINY = Path(__file__).parent / "tiny"


@pytest.fixture
def install(monkeypatch, tmp_path):
    """Put Nim on the path, and with it a package that has these entry points."""

    def add(entries=""):
        info = tmp_path / "other-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: other\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[teled.games]\n{entries}\n")
        monkeypatch.syspath_prepend(TINY)
        monkeypatch.syspath_prepend(tmp_path)
        catalog._plugins.cache_clear()

    yield add
    catalog._plugins.cache_clear()
    sys.modules.pop("teled_nim", None)


def test_the_built_in_games_come_first():
    assert catalog.names()[:2] == (catalog.DEFAULT, "laser-chess") == ("pente", "laser-chess")
    assert [catalog.load(name).name for name in ("PENTE", "Laser-Chess")] == [
        "pente",
        "laser-chess",
    ]


def test_an_unknown_game_names_those_installed():
    with pytest.raises(UnknownGame, match="'go'; installed: pente, laser-chess"):
        catalog.load("go")


def test_a_third_game_is_found_played_and_refereed(install):
    install()
    assert catalog.names() == ("pente", "laser-chess", "nim")
    game = catalog.load("Nim")
    board, player, moves = game.board(), game.player(1, 0), []
    while not board.outcome:
        move = game.decode(game.encode(player.choose(board)))
        board.push(move)
        moves.append(game.format(move))
    (record,) = pgn.referee(pgn.write(game, moves, winner=Seat.FIRST))
    assert (record.fault, record.moves, record.result) == (None, ["2", "1", "3", "1", "3"], "1-0")


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ("go = no_such_module:GAME", "No module named"),
        ("go = teled_nim:GAME", "calls itself 'nim'"),
        ("go = teled_nim:Nim", "a class"),
        ("go = teled_nim:STICKS", "it has no name"),
        ("Go_9 = teled_nim:GAME", "a name is"),
        ("pente = teled_nim:GAME", "another game has that name"),
    ],
)
def test_a_bad_plug_in_is_logged_and_the_others_work(install, caplog, entry, why):
    install(entry)
    assert catalog.names() == ("pente", "laser-chess", "nim")
    assert catalog.load("pente").title == "Pente"
    assert why in caplog.text


def test_a_damaged_list_of_entry_points_leaves_the_built_in_games(install, caplog):
    install("no equals sign")
    assert catalog.names()[:2] == ("pente", "laser-chess")
    assert "cannot look for games" in caplog.text


@pytest.fixture
def second_rules(install, tmp_path):
    """Install `nim-two` with rules of version 3, which keeps these earlier versions."""

    def add(*earlier):
        (tmp_path / "nim_two.py").write_text(
            "from teled_nim import Nim\n"
            "def rules(version, *earlier):\n"
            "    members = {'name': 'nim-two', 'rules_version': version, 'earlier': earlier}\n"
            "    return type('Rules', (Nim,), members)()\n"
            f"GAME = rules(3, *map(rules, {earlier}))\n"
        )
        install("nim-two = nim_two:GAME")

    yield add
    sys.modules.pop("nim_two", None)


@pytest.mark.parametrize("load", [catalog.load, guard.load])
def test_a_game_keeps_its_earlier_rules(second_rules, load):
    second_rules(1)
    assert (catalog.versions("nim-two"), catalog.versions("nim")) == ((3, 1), (1,))
    assert [load("nim-two", version).rules_version for version in (None, 3, 1)] == [3, 3, 1]
    with pytest.raises(UnknownGame, match=r"version 2 of the rules of nim-two .* installed: 3, 1"):
        load("nim-two", 2)


def test_earlier_rules_must_have_a_lower_version(second_rules, caplog):
    second_rules(3)
    assert "nim-two" not in catalog.names()
    assert "lower rules_version" in caplog.text


def test_a_plug_in_offers_options_as_a_built_in_game_does(install, monkeypatch, caplog):
    install()
    assert catalog.options(guard.load("nim")) == ()
    variant = Option("variant", "Variant", (("usual", "Nim"), ("misere", "Misère Nim")))
    monkeypatch.setattr("teled_nim.Nim.offered_options", [variant], raising=False)
    assert catalog.options(guard.load("nim")) == (variant,)
    assert catalog.title(guard.load("nim"), {"variant": "misere"}) == "Misère Nim"
    monkeypatch.setattr("teled_nim.Nim.offered_options", [Option("size", "Size", ())])
    catalog._plugins.cache_clear()
    assert "nim" not in catalog.names()
    assert "offered_options" in caplog.text


def test_a_plug_in_needs_none_of_the_optional_members(install):
    install()
    nim = guard.load("nim")
    assert catalog.rated_options(nim, {"size": 3}) == {"size": 3}
    assert catalog.rules(nim) == "Nim does not explain its rules."
    assert catalog.fixed_plies(nim.board()) == 0


def test_a_plug_ins_optional_members_are_asked_and_checked(install, monkeypatch):
    install()
    nim = guard.load("nim")
    monkeypatch.setattr("teled_nim.Nim.rated_options", lambda _, __: {"size": 9}, raising=False)
    monkeypatch.setattr("teled_nim.Nim.rules", lambda _, __: None, raising=False)
    monkeypatch.setattr("teled_nim.Board.fixed_plies", 2, raising=False)
    assert catalog.rated_options(nim, {"size": 3, "fast": True}) == {"size": 9, "fast": True}
    assert catalog.fixed_plies(nim.board()) == 2
    with pytest.raises(guard.BrokenGame, match=r"rules\(\) gave None"):
        catalog.rules(nim)


def test_rated_pente_has_the_tournament_rule():
    chosen = {"variant": "keryo", "tournament": False}
    assert catalog.rated_options(catalog.load("pente"), chosen) == {**chosen, "tournament": True}
    assert catalog.rated_options(catalog.load("laser-chess")) == {}


def test_pentes_rules_follow_its_options():
    plain = catalog.rules(catalog.load("pente"))
    other = catalog.rules(catalog.load("pente"), {"variant": "o", "tournament": True})
    for words in ("15 stones", "two or three", "H8 to M12", "you lose the line"):
        assert (words in plain, words in other) == (False, True)


def test_laser_chesss_rules_give_a_key_to_the_board_and_moves_that_can_be_typed():
    game = catalog.load("laser-chess")
    text, diagram = catalog.rules(game), game.board().small_diagram()
    assert all(piece in text and piece in diagram for piece in ("NV2", "S^1", "R-", "\\M"))
    for move in ("E2E3", "D1*", "D2@SW D1*", "PASS"):
        assert move in text
        game.board().push(game.parse(move))


def test_a_plug_in_s_analysis_is_its_player_s_move_alone(install):
    install()
    game = SimpleNamespace(game="nim", start=None, options={}, moves=["1", "2"])
    *_, second, first = assessments(game)
    assert (first.move, second.move) == ("1", "2")
    assert first.best in ("1", "2", "3")
    assert (first.score, first.mark, first.forced) == (None, None, None)
