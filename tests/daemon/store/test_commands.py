"""The commands that work on stores, with and without a daemon."""

import json
import os
import sqlite3
from contextlib import closing
from subprocess import PIPE

import pytest
from click.testing import CliRunner

from teled.daemon.api import methods, paths
from teled.daemon.api.schema import Letter
from teled.daemon.cli.main import main
from teled.daemon.hall import passwords
from teled.daemon.store import folder as folders
from teled.daemon.store.folder import STORE_FILE, holding
from teled.daemon.store.users import User
from teled.games import pgn
from tests.daemon.store.older import journal, sample, write_folder
from tests.support.processes import TELED

PGN = """[Game "Pente"]
[Date "01/02/2020"]
[Player 1 Name "Ann"]
[Player 2 Name "Bob"]
[Result "{0}"]

1. K10 L10 2. N10 {0}

"""


def teled(*args, **options):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)


def listed(*args):
    return json.loads(teled(*args, "--json").stdout)


def dumped(path):
    with closing(sqlite3.connect(path / STORE_FILE)) as connection:
        return set(connection.iterdump())


@pytest.fixture
def default(folder):
    """The default store, begun from a folder of 0.2.0."""
    with holding(paths.default_state_dir(), sample("0.2.0", folder / "teled" / "ttyS9")):
        return paths.default_state_dir()


@pytest.fixture
def daemon(lab):
    daemon = lab.daemon("home", lab.emulate()[0])
    daemon.reach("idle")
    return daemon


def test_games_come_from_every_station_once(default, folder):
    old = sample("0.1.0", folder / "teled" / "old")
    gone = journal("ff" * 12, "K10", game="gone", game_id="ac" * 8, started="1986")
    write_folder(folder / "teled" / "solo", bytes(32), gone)
    ids = [game["id"][:4] for game in listed("games")]
    assert ids == ["7ece", "1c99", "5d2a", "feeb", "30bb", "ac94", "acac"]
    assert len(listed("games", "--state-dir", old)) == 4
    assert "1. K10 L10" in teled("export", "7EC").stdout
    assert "such as ac94aefa29992ece, acac" in teled("export", "ac").stderr
    assert "no saved game has an id that starts with 3c13" in teled("export", "3c13").stderr
    every = teled("export", "--all")
    assert (every.exit_code, every.stdout.count("[Result ")) == (1, 6)
    assert "cannot export game acacacacacacacac" in every.stderr
    assert [call["chat"] for call in listed("calls")] == ["hello\n", ""]
    assert teled("forget", "5550002").exit_code == 2
    assert not (old / STORE_FILE).exists()


def test_both_ends_of_a_game_are_one_game(folder):
    for end in (9, 17):
        write_folder(folder / "teled" / str(end), bytes([end]) * 32, journal("ff" * 12, "K10"))
    assert teled("export", "ab").stdout.count("[Result ") == 1


def test_a_wrong_folder_is_not_passed_over(default, folder):
    assert "is not a state folder" in teled("games", "--state-dir", folder / "none").stderr
    assert not (folder / "none").exists()
    (default / STORE_FILE).write_bytes(b"junk" * 100)
    for command in ("games", "calls", "users"):
        assert f"{default / STORE_FILE}: " in teled(command).stderr


def test_a_call_that_a_crash_cut_short_is_listed_but_not_one_that_is_up(default):
    with holding(default) as store:
        store.calls.begin("2030-01-01T00:00:00Z", None, "5550009")
        assert len(listed("calls")) == 2
    assert listed("calls")[0]["reason"] == "crash"


def test_blocking_with_no_daemon_covers_every_station(default, folder):
    other = sample("0.1.0", folder / "teled" / "other")
    assert teled("block", "555-0002").stdout == "blocked 5550002\n"
    assert teled("block", "guest").exit_code == 0
    assert listed("block", "--state-dir", other) == ["5550002"]
    assert listed("block") == ["203.0.113.7", "5550002", "Guest"]
    assert teled("unblock", "5550003").exit_code == 1
    assert listed("unblock", "Guest") == ["203.0.113.7", "5550002"]
    assert teled("block", "somebody").exit_code == 2


def test_the_owners_commands_need_no_daemon(default):
    with holding(default) as store:
        store.mail.add(store.users.owner().id, "", Letter("Guest", "2030-01-01T00:00:00Z", "hi"))
    assert [user["name"] for user in listed("users")] == ["caller", "Guest"]
    assert {score["name"]: score["draws"] for score in listed("scores")} == {
        "callee": 1,
        "caller": 1,
    }
    assert "NEW" in teled("mail").stdout
    assert "NEW" not in teled("mail").stdout
    assert teled("mail", "--clear").exit_code == 0
    assert listed("mail") == []
    assert teled("welcome", "Club", "night").stdout == teled("welcome").stdout == "Club night\n"
    assert "will find a letter" in teled("tell", "guest", "hello").stdout
    assert "[unknown_user]" in teled("tell", "nobody", "hello").stderr
    assert teled("calls", "--clear").exit_code == 0
    assert listed("calls") == []


def test_passwd_reads_standard_input_and_keeps_the_games(default, lab):
    process = lab.spawn([*TELED, "passwd", "guest"], stdin=PIPE)
    process.communicate(b"another one\r\n")
    assert process.returncode == 0
    assert "a password has 1 to" in lab.run("passwd", "guest").stderr
    with holding(default) as store:
        guest = store.users.named("Guest")
        assert passwords.fits(guest.password, "another one")
        assert len(store.games.open_ids(guest.id)) == 1


def test_with_no_daemon_no_clock_runs_and_nothing_else_changes(default):
    with holding(default) as store:
        store.users.save(User("ee" * 12, "passing", "Passer"))
        store.calls.begin("2030-01-01T00:00:00Z", None, None)
        store.database.run("UPDATE games SET due = 1 WHERE open")
    before = dumped(default)
    for command in ("users", "scores", "mail", "block", "welcome hello"):
        assert teled(*command.split()).exit_code == 0
    assert dumped(default) ^ before == {"INSERT INTO \"settings\" VALUES('welcome','hello');"}


@pytest.mark.parametrize("host", ["Example.org", "203.0.113.7"])
def test_forget_finds_the_station_that_called_there_even_while_it_runs(default, folder, host):
    with holding(folder / "teled" / "network") as store:
        store.users.set_station_at(f"{host.lower()}:2323", "ff" * 12)
        assert teled("forget", host).exit_code == 0
        assert store.users.addresses() == []


def test_solos_store_has_scores_but_takes_no_welcome(folder):
    sample("0.1.0", folder / "teled" / "solo")
    assert len(listed("scores")) == 2
    teled("welcome", "hello")
    with holding(paths.default_state_dir()) as store:
        assert store.setting("welcome") == "hello"


def test_an_imported_game_is_ones_own_once_and_counts_in_no_score(default, folder):
    (file := folder / "a.pgn").write_text("".join(map(PGN.format, ["0-1", "*", "1/2-1/2"])))
    scores = listed("scores")
    assert teled("import", file).stdout == "added 3 games\n"
    assert teled("import", file).stdout.startswith("added 0 games; 3 of the 3")
    drawn, unfinished, lost = listed("games")[:3]
    assert (drawn["result"]["reason"], unfinished["result"]) == ("agreement", None)
    assert "Bob won by resignation" in teled("board", lost["id"]).stdout
    (record,) = pgn.referee(teled("export", lost["id"]).stdout)
    assert (record.players, record.result, record.started.year) == (("Ann", "Bob"), "0-1", 2020)
    assert listed("scores") == scores


def test_an_export_survives_an_import(default, folder):
    (file := folder / "a.pgn").write_bytes(exported := teled("export", "7ece").stdout_bytes)
    timed = listed("export", "1c99")
    (folder / "b.pgn").write_bytes(teled("export", "1c99").stdout_bytes)
    assert teled("import", folder / "b.pgn", file, "--state-dir", folder / "new").exit_code == 0
    assert teled("export", "--state-dir", folder / "new").stdout_bytes == exported
    again = listed("games", "--state-dir", folder / "new")[1]
    assert again["times"] == pytest.approx(timed["times"], abs=0.1)
    for key in ("moves", "time_control", "options", "result", "players"):
        assert again[key] == timed[key]


def test_a_faulty_game_is_named_and_the_rest_are_imported(folder):
    (file := folder / "a.pgn").write_text(PGN.format("*").replace("N10", "L10") + PGN.format("*"))
    assert teled("import", folder / "none.pgn").exit_code == 2
    assert not paths.default_state_dir().exists()
    result = teled("import", file)
    assert (result.exit_code, result.stdout) == (1, "added 1 game\n")
    assert f"{file}, line 7" in result.stderr


def test_a_restore_goes_to_its_own_station_and_keeps_what_it_replaces(default, folder):
    other, file = sample("0.1.0", folder / "teled" / "other"), folder / "copy"
    assert teled("backup", file, "--state-dir", other).exit_code == 0
    assert teled("welcome", "later", "--state-dir", other).exit_code == 0
    assert "replaced-1.db" in teled("restore", file).stdout
    assert teled("welcome", "--state-dir", other).stdout == ""
    assert teled("restore", other / "replaced-1.db").exit_code == 0
    assert teled("welcome", "--state-dir", other).stdout == "later\n"
    assert len(listed("games", "--state-dir", default)) == 2


def test_a_strangers_backup_replaces_none_of_several_stores_unasked(default, folder):
    teled("backup", folder / "copy", "--state-dir", sample("0.1.0", folder / "elsewhere"))
    with holding(folder / "teled" / "solo"):
        assert "say with --state-dir" in teled("restore", folder / "copy").stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_store_that_root_restores_is_the_services_own(default, folder):
    teled("backup", folder / "copy")
    (service := folder / "service").mkdir()
    os.chown(service, 61234, 61234)
    assert teled("restore", folder / "copy", "--state-dir", service).exit_code == 0
    assert {file.stat().st_uid for file in service.iterdir()} == {61234}


def test_a_backup_mends_a_ruined_store(default, folder):
    teled("backup", folder / "copy")
    (default / STORE_FILE).write_bytes(b"ruined" * 100)
    assert teled("restore", folder / "copy").exit_code == 0
    assert len(listed("games")) == 2
    assert (default / "replaced-1.db").read_bytes() == b"ruined" * 100


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: b"no database" * 50,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4096] + bytes(4096),
    ],
)
def test_a_bad_backup_is_refused(default, folder, spoil):
    teled("backup", file := folder / "copy")
    file.write_bytes(spoil(file.read_bytes()))
    before = dumped(default)
    assert "is not a sound backup" in teled("restore", file).stderr
    assert dumped(default) == before


def test_a_backup_replaces_only_a_backup(default, folder):
    (folder / "notes").write_text("mine")
    assert "is in the way" in teled("backup", folder / "notes").stderr
    assert (folder / "notes").read_text() == "mine"
    assert "is a station's store" in teled("backup", default / STORE_FILE).stderr
    assert "cannot write" in teled("backup", folder / "none" / "copy").stderr
    assert [teled("backup", folder / "copy").exit_code for _ in range(2)] == [0, 0]


def test_the_commands_beside_a_daemon_in_mid_game(daemon, folder, monkeypatch):
    monkeypatch.setattr(folders, "LOCK_WAIT_S", 0)
    monkeypatch.setenv("TELED_SOCKET", str(daemon.socket))
    daemon.client.call(methods.StartGame("pente", first="away", against="Computer"))
    game = daemon.client.wait()
    assert [(each["id"], each["suspended"]) for each in listed("games")] == [(game.id, False)]
    (folder / "a.pgn").write_text(PGN.format("*"))
    assert teled("import", folder / "a.pgn").exit_code == 0
    imported = daemon.client.games()[0].id
    assert "[stale_ply]" in teled("move", "A1", "--id", imported).stderr
    assert teled("backup", file := folder / "copy").exit_code == 0
    assert [(each.name, each.stat().st_mode & 0o777) for each in folder.glob("copy*")] == [
        ("copy", 0o600)
    ]
    assert teled("move", "A1").exit_code == 0
    assert "a daemon is running" in teled("restore", file).stderr
    daemon.stop()
    assert teled("restore", file, "--state-dir", daemon.state_dir).exit_code == 0
    daemon.start()
    assert daemon.client.saved_game(game.id).moves == game.moves
