"""`teled match`, between levels and between programs."""

import json
import shlex
import sys

import pytest
from click.testing import CliRunner

from teled.daemon.cli.match import programs
from teled.daemon.cli.match.command import match
from teled.daemon.cli.match.contest import LevelContestant, MatchGame, Score, play
from teled.daemon.table.clock import parse_time_control
from teled.games import pente, pgn

# Moves once, then resigns its first game, exits in its second and hangs in its third.
UNRELIABLE = """
import time
from teled.daemon.client import BlockingClient
with BlockingClient() as client:
    number = len(client.games())
    client.wait()
    if number == 1:
        client.move(client.legal_moves()[0])
        client.wait()
        client.resign()
    time.sleep(600 * (number == 3))
"""


def run(*arguments):
    return CliRunner().invoke(match, list(map(str, arguments)), catch_exceptions=False)


def games_in(path):
    records = list(pgn.referee(path.read_text()))
    assert [record.fault for record in records] == [None] * len(records)
    return records


def test_each_opening_is_played_from_both_seats_and_scored_as_its_pgn_says(folder):
    path = folder / "match.pgn"
    result = run(1, 2, "--games", 4, "--option", "variant=keryo", "--pgn", path, "--json")
    report, games = json.loads(result.stdout), games_in(path)
    assert [game.players[0] for game in games] == ["level 1", "level 2"] * 2
    assert games[0].moves[:4] == games[1].moves[:4] != games[2].moves[:4] == games[3].moves[:4]
    assert [game.players[game.result == "0-1"] for game in games] == ["level 2"] * 4
    assert (report["game"], report["losses"], report["score"]) == ("Keryo-Pente", 4, 0)
    assert "game 4 of 4: 0 won, 0 drawn, 4 lost" in result.stderr


def test_a_score_under_the_target_fails():
    assert "100%, margin of error +0% -66%" in run(2, 1, "--games", 2, "--at-least", 75).stdout
    result = run(1, 2, "--games", 2, "--at-least", 75)
    assert result.exit_code == 1
    assert "score 0%, margin of error +66% -0%" in result.stdout


@pytest.mark.parametrize(
    ("score", "interval"),
    [
        (Score(81, 0, 182), (0.2553, 0.3662)),
        (Score(0, 0, 20), (0, 0.1611)),
        (Score(14, 2, 132), (0.0624, 0.1605)),
    ],
)
def test_the_interval_is_wilsons(score, interval):
    assert score.interval == pytest.approx(interval, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ([1, 4], "there is no level '4'"),
        ([1, "'"], "cannot read the command"),
        ([1, "no-such-bot"], "cannot run 'no-such-bot'"),
        ([1, 1, "--game", "go"], "no game is called 'go'"),
        ([1, 1, "--option", "variant=z"], "no variant 'z'"),
        ([1, 1, "--clock", "soon"], "'soon' is no clock"),
        ([1, "absent.py"], "cannot read absent.py"),
        ([1, 1, "--pgn", "/"], "cannot write /"),
    ],
)
def test_bad_arguments_are_named(arguments, why):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert why in result.stderr


def test_a_program_that_resigns_exits_or_hangs_loses_that_game(folder, monkeypatch):
    begin, begun = programs.ProgramContestant._begin, []

    def with_no_time_in_the_third_game(self, game):
        begun.append(game)
        self._move_seconds = 0 if len(begun) == 3 else 60
        return begin(self, game)

    monkeypatch.setattr(programs.ProgramContestant, "_begin", with_no_time_in_the_third_game)
    command = shlex.join([sys.executable, "-c", UNRELIABLE])
    report = run(command, 1, "--games", 3, "--pgn", folder / "m.pgn").stdout
    assert "0 won, 0 drawn, 3 lost" in report
    assert "lost 1 game because it exited with status 0" in report
    assert "lost 1 game because it took over 0 s for a move" in report
    assert [game.reason for game in games_in(folder / "m.pgn")] == [
        "resignation",
        "resignation",
        "time",
    ]


class Slow(LevelContestant):
    """Level 1, as if each move took 25 s."""

    def choose(self, game):
        move = super().choose(game)
        self.seconds[-1] = 25
        return move


def test_a_clock_starts_once_both_have_moved_and_running_out_loses():
    game = MatchGame(pente.GAME, pente.GAME.board(), 0, parse_time_control("1+2"))
    slow = Slow(1)
    play(game, [slow, LevelContestant(1)], opening=0)
    assert game.times[::2] == [62, 39, 16]
    assert (game.winner, game.reason, slow.failures) == (1, "time", {"ran out of time": 1})


def test_a_python_file_runs_where_teled_is_installed_and_sees_its_clock(folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (folder / "bot.py").write_text(
        "import pathlib\n"
        "from teled.daemon.client import BlockingClient\n"
        "with BlockingClient() as client:\n"
        "    pathlib.Path(__file__).with_name('seen').write_text(client.wait().time_control)\n"
        "    client.resign()\n"
    )
    run(folder / "bot.py", 1, "--games", 1, "--clock", "5+3", "--pgn", folder / "m.pgn")
    (game,) = games_in(folder / "m.pgn")
    assert ((folder / "seen").read_text(), game.clock, game.times[0]) == ("5+3", "5+3", 303)


def test_a_program_that_hangs_runs_out_of_time():
    command = shlex.join([sys.executable, "-c", "import time; time.sleep(600)"])
    report = run(command, 1, "--games", 1, "--clock", "0.005", "--opening", 0).stdout
    assert "lost 1 game because it ran out of time" in report
