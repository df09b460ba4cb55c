"""docs/scripting.md, the example clients and `teled bot`, against real daemons."""

import os
import re
import signal
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from teled.daemon.api import schema
from teled.daemon.client.export import to_pgn
from teled.daemon.table.computer import choose_move
from teled.games import pgn
from tests.support.processes import PATIENCE, TELED

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs" / "scripting.md").read_text()


def test_every_example_runs_as_written(lab, program):
    program("socat"), program("jq")
    (_, serve), *examples = re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL)
    (lab.folder / "scripts").symlink_to(ROOT / "scripts")
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    demo = lab.spawn(["sh", "-c", f"exec {serve}"], env, stdout=PIPE, text=True)
    env["TELED_SOCKET"] = demo.stdout.readline().strip()
    printed = ""
    for language, code in examples:
        shell = {"sh": ["bash", "-eo", "pipefail"], "python": [sys.executable]}[language]
        # `set -e` overlooks a failure on the left of &&.
        code = re.sub(" && ", "\n", code)
        run = lab.spawn([*shell, "-c", code], env, cwd=lab.folder, stdout=PIPE, text=True)
        printed += run.communicate(timeout=PATIENCE)[0]
        assert run.returncode == 0, code
    assert "illegal_move" in printed
    assert '"state":"connected"' in printed
    assert len(re.findall(r"^(home|away|nobody) won: \w+$", printed, re.MULTILINE)) == 2
    (record,) = pgn.referee((lab.folder / "game.pgn").read_text())
    assert (record.fault, len(record.moves), record.result) == (None, 4, "0-1")


def test_a_seeded_bot_plays_on_after_its_daemon_is_killed(lab, program):
    ends = zip(("home", "away"), lab.cable(program("socat")), strict=True)
    home, away = (lab.daemon(name, end, "--direct", "--baud", 115200) for name, end in ends)
    home.reach("connected")
    away.reach("connected")
    bot = lab.spawn(
        [*TELED, "bot", "--socket", away.socket, "--level", 1, "--seed", 7], stdout=PIPE
    )

    def exchange():
        game = home.client.move(home.client.legal_moves()[0])
        assert home.client.wait(PATIENCE).last.move == choose_move(game, 1, 7)

    home.event(schema.ChatText, lambda event: "bot" in event.text)
    home.client.start("pente")
    exchange()
    away.stop(signal.SIGKILL)
    away.start()
    home.event(schema.GameResumed)
    exchange()
    home.client.offer("takeback")
    assert home.event(schema.GameTakenBack).game.ply == 2
    home.client.offer("draw")
    home.event(schema.GameDeclined)
    exchange()
    home.client.resign()
    home.event(schema.ChatText, lambda event: "You resigned" in event.text)
    (record,) = pgn.referee(to_pgn(home.client.game()))
    assert record.offers == [(2, 0, "takeback", "accepted"), (2, 0, "draw", "declined")]
    home.client.start("laser-chess", clock="5+3")
    exchange()
    (record,) = pgn.referee(to_pgn(game := home.client.game()))
    assert (record.clock, len(record.times)) == ("5+3", 2)
    assert record.times == pytest.approx(game.times, abs=0.06)
    assert bot.poll() is None


def test_the_match_in_the_bots_page_runs_as_written(lab):
    (code,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "bots.md").read_text(), re.DOTALL)
    (lab.folder / "scripts").symlink_to(ROOT / "scripts")
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert lab.spawn(["sh", "-c", code], env, cwd=lab.folder).wait(PATIENCE) == 0
    games = list(pgn.referee((lab.folder / "match.pgn").read_text()))
    assert [game.players.index("level 1") for game in games] == [1, 0]
    assert all(game.board.outcome and not game.fault for game in games)
