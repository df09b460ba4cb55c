"""`teled analyse`, and `teled solo --from`, on a PGN file."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from teled.daemon.api.methods import SetLevel
from teled.daemon.cli import play
from teled.daemon.cli.main import main
from teled.daemon.cli.stations import FoundStation
from teled.games.pente.players import search
from teled.games.players import Effort
from tests.daemon.terminal.test_commands import window

PGN = """[Game "Pente"]
[Player 1 Name "Ann"]
[Player 2 Name "Bob"]
[Result "1-0"]

1. K10 K12 2. L10 M13 3. M10 A1 4. N10 J10 5. O10 1-0
"""


@pytest.fixture
def path(folder, monkeypatch):
    monkeypatch.setattr(search, "ANALYSIS", Effort(nodes=600, noise=0))
    (folder / "games.pgn").write_text(f"{PGN}\n{PGN}")
    return str(folder / "games.pgn")


def test_json_has_an_object_for_each_game_and_describes_the_position_before_each_move(path):
    result = CliRunner().invoke(main, ["analyse", path, "--json"])
    first, second = map(json.loads, result.stdout.splitlines())
    assert first == second
    assert "Analysing game 2 of 2" in result.stderr
    assert len(first["plies"]) == 9
    assert (first["plies"][5]["mark"], first["plies"][5]["forced"]) == ("loses", None)
    assert first["plies"][8] == {
        "move": "O10",
        "best": "O10",
        "score": 1,
        "mark": None,
        "forced": {"winner": 0, "line": ["O10"]},
    }


def test_the_table_names_the_marks_and_the_winner(path):
    lines = CliRunner().invoke(main, ["analyse", path]).stdout.splitlines()
    assert lines[0].startswith("Pente: Ann against Bob. Ann won")
    assert (lines[7].split()[:3], lines[7].split()[-1]) == (["3...", "A1", "+1.00"], "loses")
    assert " ".join(lines[10].split()) == "5. O10 +1.00 Ann wins by force: O10"


@pytest.mark.parametrize(
    ("ply", "why"), [(["--ply", "10"], "the game has 9 moves"), ([], "give a lower --ply")]
)
def test_there_is_no_playing_on_from_the_end(path, ply, why):
    result = CliRunner().invoke(main, ["solo", "--from", path, *ply])
    assert (result.exit_code, why in result.stderr) == (2, True)


def test_solo_plays_on_from_a_game(lab, path):
    with window(lab, "solo", "--from", path, "--ply", 7, "--level", 2.3) as solo:
        solo.see("level 2.3")
        solo.press("up", "f1")
        solo.see("Computer won")
        solo.press("^B")
        assert solo.exit_status() == 0


RATED = PGN.replace("[Result", '[Rated "Y"]\n[Result')
UNFINISHED_AND_RATED = RATED.replace("5. O10 ", "").replace("1-0", "*")


@pytest.mark.parametrize("command", [["analyse"], ["review", "--computer"], ["solo", "--from"]])
def test_an_unfinished_rated_game_gets_no_help(folder, command):
    (file := folder / "rated.pgn").write_text(UNFINISHED_AND_RATED)
    result = CliRunner().invoke(main, [*command, str(file)])
    assert (result.exit_code, "no help with a rated game" in result.stderr) == (1, True)


def test_a_finished_rated_game_is_analysed_beside_an_unfinished_one(path):
    Path(path).write_text(f"{UNFINISHED_AND_RATED}\n{RATED}")
    result = CliRunner().invoke(main, ["analyse", path, "--json"])
    assert len(json.loads(result.stdout)["plies"]) == 9
    assert "left out 1 of the games" in result.stderr


@pytest.mark.parametrize("command", [["review"], ["solo", "--ply", "3", "--from"]])
@pytest.mark.parametrize("level", [None, 1, 1.4])
def test_playing_on_is_at_the_level_last_chosen(folder, path, monkeypatch, command, level):
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    if level:
        FoundStation(folder / "teled" / "solo").ask(SetLevel(level))
    screens = []
    monkeypatch.setattr(play, "require_terminal", lambda advice: None)
    monkeypatch.setattr(play, "run_until_signalled", screens.append)
    assert CliRunner().invoke(main, [*command, path]).exit_code == 0
    assert str(screens[0].args[1].level) == str(level or 0)
    assert (folder / "teled").exists() == bool(level)
