import signal
import subprocess
from pathlib import Path

import pytest

from teled.daemon.client import BlockingClient
from tests.daemon.terminal.window import Window
from tests.support.processes import PATIENCE, TELED


@pytest.fixture
def scratch(lab):
    """Where the demo keeps its files. Afterwards none is left, and no process that used them."""
    folder = lab.folder / "tmp"
    folder.mkdir()
    lab.env["TMPDIR"] = str(folder)
    yield folder
    assert list(folder.iterdir()) == []
    assert str(folder) not in subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)


@pytest.mark.parametrize("game", ["pente", "laser-chess"])
def test_the_demo_shows_a_whole_call(lab, scratch, game):
    result = lab.run("demo", "--fast", "--level", 1, "--game", game, "--record", lab.folder / "r")
    assert (result.returncode, result.stderr) == (0, "")
    text = result.stdout
    steps = [
        "ATDT5550002",
        "RING",
        "CONNECT 2400",
        "Gladly",
        "1. home played",
        "(captures",
        "On hook",
    ]
    assert [text.index(step) for step in steps] == sorted(text.index(step) for step in steps)
    assert lab.run("replay", "--exact", lab.folder / "r").returncode == 0


def test_a_script_can_play_the_served_opponent(lab, scratch):
    demo = lab.spawn([*TELED, "demo", "--serve", "--level", 1], stdout=subprocess.PIPE, text=True)
    with BlockingClient(Path(demo.stdout.readline().strip())) as client:
        client.start("pente", first="away")
        assert client.wait().moves == ("K10",)
    demo.send_signal(signal.SIGINT)
    assert demo.wait(PATIENCE) == 0


def test_the_club_has_games_going_on(scratch):
    with Window([*TELED, "demo", "--club", "--fast"], TMPDIR=str(scratch)) as club:
        club.hear("Watching")
        club.press("f1")
        club.see("- Loft")
        club.press("^C")
        assert club.exit_status() == 0


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--game", "go"], 2, "installed: pente"),
        (["--play"], 2, "needs a terminal"),
        (["--serve", "--hotseat"], 2, "choose one"),
        (["--fast", "--record", "/dev/null/x"], 1, "cannot record in /dev/null/x"),
    ],
)
def test_a_mistake_gets_one_line(lab, scratch, arguments, status, words):
    result = lab.run("demo", *arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (status, 1)
    assert words in result.stderr
