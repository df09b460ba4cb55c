"""The commands that are meant for Windows and macOS too, with POSIX masked."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.daemon.terminal.window import free_port, user_environment, window

MASKED = [sys.executable, Path(__file__).parents[2] / "support" / "without_posix.py"]
RECORDINGS = Path(__file__).parents[2] / "recordings"


def run(lab, *arguments):
    command = [str(word) for word in (*MASKED, *arguments)]
    environment = lab.env | user_environment(lab, "home")
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def output(lab, *arguments):
    result = run(lab, *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_a_solo_game_is_played_saved_and_read_back(lab):
    with window(lab, "solo", "--level", 1, teled=MASKED) as solo:
        solo.hear("at level 1")
        solo.press("f4")
        solo.hear("Your move")
        solo.press("^R", "^R")
        solo.hear("resigned")
        solo.press("^C")
        assert solo.exit_status() == 0
    assert not list(lab.folder.rglob("*.sock"))
    assert "Computer" in output(lab, "games")
    assert "1. K10" in output(lab, "export", "--all")
    output(lab, "backup", lab.folder / "copy.db")
    output(lab, "restore", lab.folder / "copy.db")
    with window(lab, "review", teled=MASKED) as review:
        review.see("Computer against")
        review.type("q")
        assert review.exit_status() == 0


def test_two_friends_meet(lab):
    address = f"127.0.0.1:{free_port()}"
    with (
        window(lab, "host", address, "--open", teled=MASKED) as host,
        window(lab, "join", address, user="away", teled=MASKED) as friend,
    ):
        host.hear("away is connected")
        host.press("f3")
        host.hear("The first stone")
        host.press("f1")
        friend.hear("Your move")
        for each in (friend, host):
            each.press("^C")
            assert each.exit_status() == 0


def test_the_help_and_a_replay(lab):
    assert "solo" in output(lab, "--help")
    assert output(lab, "replay", next(RECORDINGS.rglob("*.jsonl")))


@pytest.mark.parametrize(
    "command", ["--port nowhere", "check --port nowhere", "emulate", "demo", "status", "match 1 1"]
)
def test_what_needs_posix_says_so_in_one_line(lab, command):
    result = run(lab, *command.split())
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "needs Linux, macOS or another POSIX system" in result.stderr
