"""`teled replay`, `teled dump` and the pytest plugin."""

import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from teled.daemon.cli import replay as commands
from teled.daemon.replay import files
from tests.daemon.replay.copies import CURRENT, RECORDINGS, Copy, find

GOOD_PGN = '[Game "Pente"]\n\n1. K10 L10 2. K11 L11 *\n\n'
BAD_PGN = '[Game "Pente"]\n\n1. K10 L10\n2. K11 K10 *\n\n'


def replay(*arguments):
    return CliRunner().invoke(commands.replay, list(map(str, arguments)), catch_exceptions=False)


def dump(*arguments):
    return CliRunner().invoke(commands.dump, list(map(str, arguments)), catch_exceptions=False)


def rows(name):
    *found, summary = map(json.loads, dump("--json", Copy(name).path).stdout.splitlines())
    return found, summary


def changed(folder):
    copy = Copy("cable")
    number, event = copy.moves("away")[0]
    event["game"]["position"] = "XA1"
    return copy.save(folder, "changed.jsonl"), number


@pytest.fixture
def mixed(folder):
    """A folder with a file of each outcome, and others that are no concern of a replay."""
    calls = folder / "calls"
    (calls / "older").mkdir(parents=True)
    shutil.copy(CURRENT / "busy.jsonl", calls / "older" / "BUSY.JSONL")
    changed(calls)
    (calls / "empty\x1b.jsonl").touch()
    (calls / "README.md").touch()
    (calls / "._changed.jsonl").touch()
    return calls


def test_the_recordings_are_replayed_in_both_modes_and_the_released_ones_in_one(pytestconfig):
    assert pytestconfig.getini("teled_recordings") == [RECORDINGS]
    assert pytestconfig.getini("teled_exact_recordings") == [CURRENT]
    assert len(files.find(CURRENT)) >= 12
    assert files.find(RECORDINGS / "released" / "0.1.0")


def test_the_current_recordings_are_all_fit_for_the_exact_replay():
    modes = {files.replay(path, exact=True).mode for path in files.find(CURRENT)}
    assert modes == {"exact"}, "run scripts/remake_recordings.py"


def test_a_file_that_replays():
    path = CURRENT / "clock-and-offers.jsonl"
    result = replay("--exact", path)
    assert result.exit_code == 0
    assert result.output == f"ok         {path}: 1 game, 3 moves, 0 characters of chat (exact)\n"


def test_a_difference_shows_the_line_the_time_both_sides_and_the_board(folder):
    path, number = changed(folder)
    result = replay(path)
    assert result.exit_code == 1
    assert re.search(rf"^{path}:{number}: \d+\.\d{{3}} s into the call$", result.stdout, re.M)
    assert re.search(r'expected  position "XA1"\n  came      position "[\w ]+"\n', result.stdout)
    assert "(O)" in result.stdout


def test_a_folder_gives_a_line_a_file_a_summary_and_junit(mixed):
    result = replay(mixed, "--junit", mixed / "reports" / "replay.xml")
    assert result.exit_code == 2
    assert re.findall(r"^(ok|differs|unreadable) ", result.output, re.M) == [
        "differs",
        "unreadable",
        "ok",
    ]
    assert "3 files: 1 ok, 1 different, 1 unreadable" in result.stdout.splitlines()[-1]
    assert "\x1b" not in result.output
    (suite,) = ElementTree.parse(mixed / "reports" / "replay.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [["failure"], ["error"], []]
    assert 'expected position "XA1"' in suite[0][0].get("message")


def test_json(mixed):
    verdicts = list(map(json.loads, replay("--json", mixed).stdout.splitlines()))
    assert [verdict["outcome"] for verdict in verdicts] == ["differs", "unreadable", "ok"]
    assert verdicts[0]["differences"][0]["expected"] == 'position "XA1"'


def test_junit_never_takes_the_place_of_a_recording(mixed):
    before = (mixed / "changed.jsonl").read_bytes()
    assert replay("--junit", mixed / "changed.jsonl", mixed).exit_code == 2
    assert (mixed / "changed.jsonl").read_bytes() == before


def test_another_releases_file_gets_the_ordinary_replay(folder):
    copy = Copy("cable")
    copy.lines[0] |= {"release": "0.0.1", "station": {"of": "another shape"}}
    result = replay("--exact", copy.save(folder))
    assert result.exit_code == 0
    assert "teled 0.0.1 made it" in result.stdout
    assert result.stdout.endswith("so this was the ordinary replay\n")


@pytest.mark.parametrize("command", [replay, dump])
@pytest.mark.parametrize(
    ("name", "data", "why"),
    [
        ("missing.jsonl", None, "No such file"),
        ("text.jsonl", b"hello\n", "not a recording"),
        ("photo.png", b"\x89PNG\r\n\x00\xff", "a recording"),
        ("later.jsonl", b'{"teled":"recording","version":4}\n', "a later teled made it"),
    ],
)
def test_an_unreadable_file_exits_2_with_one_line(folder, command, name, data, why):
    if data:
        (folder / name).write_bytes(data)
    result = command(folder / name)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert name in line
    assert why in line


def test_a_folder_with_nothing_to_replay_does_not_pass(folder):
    result = replay(folder)
    assert result.exit_code == 2
    assert "holds no recording" in result.stderr


def test_a_game_that_is_not_installed(folder):
    copy = Copy("cable")
    copy.events("game.started")[0][1]["game"]["game"] = "go"
    result = replay(copy.save(folder))
    assert result.exit_code == 2
    assert "no game is called 'go'" in result.stderr


@pytest.mark.parametrize("name", ["games.pgn", "games.txt", "games.jsonl"])
def test_pgn_is_refereed(folder, name):
    (folder / name).write_text(GOOD_PGN * 2)
    result = replay(folder / name)
    assert (result.exit_code, result.stdout.split(": ")[1]) == (0, "2 games, 8 moves\n")


def test_each_illegal_move_in_pgn_is_named(folder):
    (path := folder / "games.pgn").write_text("{a comment}\n" + (GOOD_PGN + BAD_PGN) * 2)
    result = replay(path)
    assert result.exit_code == 1
    assert "4 games, 14 moves; 2 games at fault" in result.stdout
    assert re.findall(rf"^{path}:(\d+):", result.stdout, re.M) == ["9", "18"]
    assert result.stdout.count("move 2... 'K10': K10 already holds a stone") == 2


def test_the_faults_that_are_kept_are_bounded(folder, monkeypatch):
    monkeypatch.setattr(files, "MAX_FAULTS", 2)
    (folder / "games.pgn").write_text(BAD_PGN * 5)
    verdict = files.replay(folder / "games.pgn")
    assert len(verdict.differences) == 2
    assert verdict.notes == ("5 games at fault, of which the first 2 are shown",)


def test_real_games_pass(test_data):
    verdict = files.replay(test_data / "pente-sample.pgn")
    assert (verdict.outcome, verdict.games) == ("ok", 40)


def test_a_long_replay_shows_progress(monkeypatch):
    monkeypatch.setattr(commands, "LOG_EVERY_S", 0)
    monkeypatch.setattr(files, "PROGRESS_EVERY", 20)
    result = replay("--json", CURRENT / "heavy-noise.jsonl")
    shares = list(map(int, re.findall(r"replaying: +(\d+)%", result.stderr)))
    assert len(shares) > 1
    assert shares == sorted(shares)
    assert json.loads(result.stdout)["outcome"] == "ok"


def test_dump_shows_a_sealed_calls_frames_and_plain_messages():
    wanted = (
        r"out  text     ATDT5550002\n.*in   text     CONNECT 9600\n.*out  frame    HELLO version 2"
        r'.*in   message  Greeting .*name="callee".*out  message  Start .*5\+3'
        r".*out  message  Fact K10"
        r'.*in   message  Fact L10.*kind="offer".*draw.*Goodbye parting=hangup'
        r".*no frame came in damaged\n$"
    )
    assert re.search(wanted, dump(find("clock-and-offers")).stdout, re.S)


def test_dump_shows_a_guests_bytes_as_they_crossed():
    for name in ("guest", "0.2.0/guest"):
        typed = [r["text"] for r in rows(name)[0] if (r["way"], r["what"]) == ("in", "terminal")]
        assert "say hello" in "".join(typed)


def test_dump_names_every_message_of_every_release():
    for path in files.find(RECORDINGS):
        found, summary = rows(path)
        named = [row["text"] for row in found if row["what"] == "message"]
        assert all(re.match(r"[A-Z][A-Za-z]+( |$)", text) for text in named), path
        assert bool(named) == (summary["in"]["frames"] > 0), path


def test_dump_shows_an_earlier_releases_dialogue_frames_and_messages():
    text = dump(find("0.2.0/pente-resignation")).stdout
    wanted = (
        r"out  text     ATDT5550002\n.*in   text     CONNECT 9600\n.*out  frame    HELLO version 1"
        r'.*in   message  Greeting name="callee".*out  message  Move K10 check=0x'
        r".*in   message  Move L10.*out  message  Resign.*Goodbye parting=hangup"
        r".*no frame came in damaged\n$"
    )
    assert re.search(wanted, text, re.S)


@pytest.mark.parametrize(
    "name",
    [
        "pente-captures",
        "laser-chess",
        "0.1.0/resumed-callee",
        "0.2.0/laser-chess-king-shot",
        "0.2.0/300-baud",
    ],
)
def test_dump_names_each_move(name):
    found = (
        re.match(r'(?:Bare)?Move (.+?)(?: check=|$)|Fact (.+?) \w+=.*(?<=")move"', r["text"])
        for r in rows(name)[0]
    )
    shown = [match[1] or match[2] for match in found if match]
    played = [event["game"]["last"]["move"] for _, event in Copy(name).moves()]
    assert shown == played


def test_dump_counts_as_the_link_itself_did():
    found, summary = rows("heavy-noise")
    statuses = Copy("heavy-noise").events("status", lambda event: "link" in event["status"])
    link = statuses[-1][1]["status"]["link"]
    assert summary["out"]["frames"] == link["frames_sent"]
    assert summary["out"]["resends"] == link["resends"]
    assert summary["in"]["frames"] >= link["frames_received"]  # some come after the link's end
    assert summary["in"]["damaged"] == sum(row["what"] == "damaged" for row in found) > 0
    assert 2e-4 < summary["bit_error_rate"] < 2e-2


def test_dump_keeps_chat_as_text():
    found, summary = rows("chat")
    heard = [row["text"] for row in found if (row["way"], row["what"]) == ("in", "chat")]
    assert "".join(map(json.loads, heard)).startswith('+++ATH\nNO CARRIER\n[2J100% "ゲーム"')
    assert summary["in"]["damaged"] == 0


def run_pytest(folder, settings):
    (folder / "pytest.ini").write_text(f"[pytest]\n{settings}\n")
    plugin = ["-p", "teled-replay", "-p", "no:cacheprovider"]
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-v", *plugin],
        cwd=folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"},
        capture_output=True,
        text=True,
    )


def test_the_plugin_makes_a_test_of_each_file_in_another_project(folder, mixed):
    shutil.copy(CURRENT / "busy.jsonl", folder)  # outside the folders that are named
    copy = Copy("busy")
    copy.lines[0]["release"] = "0.0.1"
    copy.save(mixed / "older", "old.jsonl")
    (mixed / "empty\x1b.jsonl").unlink()
    result = run_pytest(folder, "teled_recordings = calls\nteled_exact_recordings = calls/older")
    assert re.findall(r"^(\S+::\w+) ([A-Z]+)", result.stdout, re.M) == [
        ("calls/changed.jsonl::replay", "FAILED"),
        ("calls/older/BUSY.JSONL::replay", "PASSED"),
        ("calls/older/BUSY.JSONL::exact", "PASSED"),
        ("calls/older/old.jsonl::replay", "PASSED"),
        ("calls/older/old.jsonl::exact", "SKIPPED"),
    ]
    assert 'expected  position "XA1"' in result.stdout


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ("teled_recordings = clals", "clals, which is not a folder"),
        ("teled_exact_recordings = empty", "empty, which holds no recording"),
        ("teled_recordings = calls\ntestpaths = empty", "calls, which is outside testpaths"),
    ],
)
def test_the_plugin_refuses_a_folder_that_would_test_nothing(folder, mixed, settings, why):
    (folder / "empty").mkdir()
    result = run_pytest(folder, settings)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert why in result.stderr


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('[Game "Go"]\n1. K10 *', 2),
        ('[RulesVersion "2"]\n1. K10 *', 2),
        ('[Game "Go"]\n1. K10 *\n1. K10 K10 *', 1),
    ],
)
def test_pgn_whose_rules_are_not_installed_is_not_called_illegal(folder, text, status):
    (folder / "game.pgn").write_text(text)
    result = replay(folder / "game.pgn")
    assert result.exit_code == status
    assert "game 1 cannot be replayed here" in result.output
