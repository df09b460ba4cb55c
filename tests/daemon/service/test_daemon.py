"""Real daemons: starting, the methods that only look, and stopping."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from teled.daemon.api.schema import Chat, ChatText, GameEnded, GameStarted, StatusChanged
from teled.daemon.client import Disconnected
from tests.daemon.steps import refused
from tests.support.processes import AWAY, HOME, PATIENCE, TELED, eventually

TINY = Path(__file__).parents[2] / "games" / "tiny"


def test_a_script_can_look_at_everything(lab):
    home, away = lab.call()
    client = home.client
    assert (client.game(), client.games()) == (None, [])
    with refused("timeout"):
        client.wait(timeout=0)
    with refused("no_game"):
        client.legal_moves()

    first = client.start("pente")
    assert client.wait(timeout=0) == first
    assert client.legal_moves() == ["K10"]
    assert client.preview("k10").position == "XK10"
    client.move("K10")
    assert away.client.wait().moves == ("K10",)
    assert "X" in away.client.diagram().text
    away.client.resign()
    assert client.wait().result.winner == "home"
    with refused("timeout"):
        client.wait(timeout=0, after=first.id)

    second = client.start("laser-chess")
    assert [(game.id, game.suspended) for game in client.games()] == [
        (second.id, False),
        (first.id, False),
    ]
    assert client.saved_game(first.id).moves == ("K10",)
    assert client.saved_game(first.id[:12]) == client.saved_game(first.id)
    with refused("no_game"):
        client.saved_game("../station")
    client.hangup()
    assert client.saved_game(second.id).suspended
    with refused("timeout"):
        client.wait(timeout=0)
    assert lab.run("abandon", second.id[:12].upper(), "--socket", home.socket).returncode == 0
    assert client.saved_game(second.id).result.reason == "abandoned"


def test_a_goodbye_delivers_the_chat_which_stays_until_another_station_calls(lab):
    home, away = lab.call()
    home.client.say("gh\bg\n")
    home.client.hangup()
    away.event(StatusChanged, lambda event: event.reason == "peer_hangup")
    assert away.client.chat() == Chat("", "gg\n")
    away.reach("idle")
    home.client.dial(AWAY)
    away.reach("connected")
    assert away.client.chat() == Chat("", "gg\n")
    home.stop()
    away.reach("idle")
    lab.daemon("stranger", lab.folder / "modems" / HOME, "--baud", 115200).client.dial(AWAY)
    away.reach("connected")
    assert away.client.chat() == Chat("", "")


def test_a_game_from_an_entry_point_is_played_across_a_call(lab):
    home, away = lab.call(env={"PYTHONPATH": str(TINY)})
    home.client.start("nim")
    for daemon, take in zip((home, away) * 3, "23131", strict=False):
        daemon.client.wait()
        daemon.client.move(take)
    result = away.event(GameEnded).game.result
    assert (result.winner, result.reason) == ("away", "last_stick")


def test_sigterm_says_goodbye_and_cleans_up(lab):
    home, away = lab.call()
    home.client.start("pente")
    home.client.say("bye")
    assert home.stop() == 0
    assert not home.socket.exists()
    assert away.event(ChatText).text == "bye"
    assert away.event(StatusChanged).reason == "peer_hangup"
    assert away.reach("idle").message is None
    assert "Traceback" not in home.log


def test_a_full_disk_refuses_the_move_and_no_more(lab):
    resource = pytest.importorskip("resource")
    home, away = lab.call()
    home.client.start("pente")
    away.event(GameStarted)
    limits = resource.prlimit(home.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(home.process.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    with refused("storage_failed"):
        home.client.move("K10")
    resource.prlimit(home.process.pid, resource.RLIMIT_FSIZE, limits)
    assert home.client.move("K10").ply == away.client.wait().ply == 1


def test_a_missing_port_is_waited_for_and_nothing_is_shared(lab):
    port = lab.folder / "modems" / "5550001"
    daemon = lab.daemon("home", port)
    assert str(port) in daemon.reach("no_port").message
    with refused("modem_error", str(port)):
        daemon.client.dial(AWAY)
    holders = {daemon.socket: f"pid {daemon.process.pid}", daemon.state_dir: "another teled"}
    for flag, held in zip(("--socket", "--state-dir"), holders, strict=True):
        second = lab.run("--port", lab.folder / "other", flag, held)
        assert second.returncode == 1
        assert f"{held} is in use by {holders[held]}" in second.stderr
    lab.emulate()
    assert daemon.reach("idle").message is None
    assert daemon.stop(signal.SIGINT) == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--direct"], "no port"),
        (["--port", "x", "--baud", "50"], "--baud"),
        (["--port", "http://x"], "http"),
        (["--port", "x", "--secret-file", "/nonexistent"], "cannot read the secret file"),
        (["--port", "127.0.0.1:6400"], "write socket://127.0.0.1:6400"),
        (["--port", "x", "--socket-group", "no-such-group"], "there is no group"),
        (["--config", "/nonexistent"], "cannot read /nonexistent"),
        (["--socket", "x", "status"], "go after `status`"),
    ],
)
def test_bad_usage_gets_one_line(lab, arguments, words):
    result = lab.run(*arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert words in result.stderr


def test_no_arguments_give_the_help_unless_there_is_a_configuration_file(lab):
    assert "Play:" in lab.run().stderr
    (lab.folder / "teled").mkdir()
    (lab.folder / "teled" / "teled.toml").write_text("baud = 50")
    assert "teled.toml: baud" in lab.run().stderr


def test_an_account_has_one_store_whatever_the_port_and_a_second_daemon_is_told_so(lab):
    def started(port):
        process = lab.spawn([*TELED, "--port", lab.folder / port], stderr=subprocess.PIPE)
        return process, next(line for line in process.stderr if b"serving" in line).decode()

    store = lab.folder / "teled" / "daemon"
    first, said = started("old")
    assert said.endswith(f"with games in {store}\n")
    second = lab.run("--port", lab.folder / "new")
    assert second.returncode == 1
    assert "another --port" in second.stderr
    assert "--state-dir" in second.stderr
    first.terminate()
    first.wait(PATIENCE)
    assert started("new")[1].endswith(f"with games in {store}\n")
    assert [each.stat().st_mode & 0o077 for each in (store, *store.iterdir())] == [0] * 5


def test_a_daemon_whose_store_is_taken_away_stops_and_confirms_nothing(lab):
    home, _ = lab.call()
    home.client.start("pente")
    home.state_dir.rename(lab.folder / "elsewhere")
    with pytest.raises(Disconnected):
        home.client.move("K10")
    assert home.process.wait(PATIENCE) == 1
    assert "was removed or replaced" in home.log
    assert "Traceback" not in home.log


def test_systemd_is_told_of_readiness_life_and_stopping(lab):
    address, log = str(lab.folder / "notify"), lab.folder / "journal"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, log.open("wb") as journal:
        manager.bind(address)
        manager.settimeout(PATIENCE)
        stream = os.fstat(journal.fileno())
        env = {
            "NOTIFY_SOCKET": address,
            "WATCHDOG_USEC": "300000",
            "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
            "RUNTIME_DIRECTORY": str(lab.folder / "run"),
            "STATE_DIRECTORY": str(lab.folder / "two\nlines"),
        }
        process = lab.spawn([*TELED, "--port", lab.folder / "port"], env=env, stderr=journal)
        eventually(lambda: manager.recv(999) == b"READY=1")
        assert list(lab.folder.glob("run/*.sock"))
        assert list(lab.folder.glob("two*/*/teled.db"))
        for _ in range(2):
            eventually(lambda: manager.recv(999) == b"WATCHDOG=1")
        process.terminate()
        eventually(lambda: manager.recv(999) == b"STOPPING=1")
    assert process.wait(PATIENCE) == 0
    assert {line[:3] for line in log.read_text().splitlines()} == {"<4>", "<6>"}


def test_the_unit_passes_systemds_own_check(lab, program):
    unit = lab.folder / "teled@.service"
    unit.write_text(lab.run("unit").stdout)
    check = subprocess.run(
        [program("systemd-analyze"), "verify", lab.folder / "teled@modem.service"],
        capture_output=True,
        text=True,
    )
    assert check.returncode == 0, check.stderr
    assert "teled@" not in check.stderr
