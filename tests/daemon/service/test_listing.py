"""Listing and finding saved games, with and without a daemon."""

import json
import shutil
import threading
from types import SimpleNamespace

import pytest
import trio
from click.testing import CliRunner
from msgspec.structs import replace

from teled.daemon.api import methods
from teled.daemon.cli import stations
from teled.daemon.cli.main import main
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.disk import Folder
from teled.daemon.table.facts import Agreed, Journal
from tests.daemon.service.test_journal import ENTRIES, RELEASED, opening
from tests.simulation.disk import MemoryDisk


class WatchedDisk(MemoryDisk):
    reads = listings = 0

    def names(self):
        self.listings += 1
        return super().names()

    def read(self, name, limit):
        self.reads += 1
        return super().read(name, limit)


@pytest.fixture
def disk():
    """Games 0 to 199. Every fourth is only a proposal."""
    archive = Archive(disk := WatchedDisk())
    for number in range(200):
        archive.create(Journal(opening(f"{number:016x}"), ENTRIES if number % 4 else ()))
    return disk


def numbers(games):
    return [int(game.id, 16) for game in games]


AGREED = [number for number in range(199, -1, -1) if number % 4]


def test_paging_through_all_games_reads_each_file_once(disk):
    archive = Archive(disk)
    disk.listings = 0
    assert [n for offset in range(0, 160, 10) for n in numbers(archive.views(offset, 10))] == AGREED
    assert (disk.reads, disk.listings) == (200, 1)


def test_pages_follow_changes_without_reading_earlier_pages_again(disk):
    archive = Archive(disk)
    assert numbers(archive.views(100, 5)) == AGREED[100:105]
    assert archive.append(f"{196:016x}", Agreed()) is None
    disk.reads = 0
    assert numbers(archive.views(100, 5)) == AGREED[99:104]
    assert disk.reads < 50
    disk.remove(next(name for name in disk.files if f"-{AGREED[100]:016x}." in name))
    assert numbers(archive.views(100, 5)) == [AGREED[99], *AGREED[101:105]]


def test_finding_by_prefix_reads_only_the_matches(disk):
    assert numbers(Archive(disk).saved.games(f"{199:016x}"[:-1])) == AGREED[:6]
    assert disk.reads == 8


async def test_a_cancelled_listing_is_not_waited_for_and_reads_no_more(disk):
    def read(name, limit):
        read_names.append(name)
        token.run_sync_soon(scope.cancel)
        go_on.wait()
        return disk.files[name]

    read_names, go_on, token = [], threading.Event(), trio.lowlevel.current_trio_token()
    station = SimpleNamespace(game=SimpleNamespace(view=lambda now: None))
    backend = StationBackend(SimpleNamespace(station=station, now=float), Archive(disk), None)
    disk.read = read
    with trio.CancelScope() as scope:
        await backend.handle(methods.ListGames())
    go_on.set()
    assert numbers(await backend.handle(methods.ListGames(limit=1))) == [199]
    assert len(read_names) == 2


@pytest.fixture
def teled(folder, monkeypatch):
    """Runs a command for a user who has two stations and no daemon."""
    for variable in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(folder))
    monkeypatch.delenv("TELED_SOCKET", raising=False)
    monkeypatch.setattr(stations.paths, "SERVICE_FOLDER", folder / "run")
    monkeypatch.setattr(stations, "SERVICE_STATE", folder / "lib")
    shutil.copytree(RELEASED / "0.1.0", folder / "teled" / "ttyUSB0")
    archive = Archive(Folder(folder / "teled" / "solo" / "games"))
    archive.create(Journal(replace(opening("ac" * 8), started="1980-01-01T00:00:00Z"), ENTRIES))
    archive.create(
        Journal(replace(opening(), game="gone", started="2999-01-01T00:00:00Z"), ENTRIES)
    )
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_the_commands_need_no_daemon(teled, folder):
    ids = [game["id"][:4] for game in json.loads(teled("games", "--json").stdout)]
    assert ids == ["abab", "5d2a", "feeb", "30bb", "ac94", "acac"]
    assert len(teled("games", "--state-dir", folder / "teled" / "solo").stdout.splitlines()) == 3
    assert "1. K10 L10" in teled("export", "ACA").stdout
    assert "such as acacacacacacacac, ac94" in teled("export", "ac").stderr
    assert "no saved game has an id that starts with 3c13" in teled("export", "3c13").stderr
    every = teled("export", "--all")
    assert (every.exit_code, every.stdout.count("[Result ")) == (1, 5)
    assert "cannot export game abababababababab" in every.stderr


def test_blocking_with_no_daemon_covers_every_station(teled, folder):
    assert teled("block", "555-0002").stdout == "blocked 5550002\n"
    assert len(list(folder.glob("teled/*/blocked.json"))) == 2
    assert teled("block").stdout == "5550002\n"
    assert teled("unblock", "5550003").exit_code == 1
    assert teled("unblock", "5550002", "--json").stdout == "[]\n"
    assert teled("block", "somebody").exit_code == 2
    assert teled("calls").stderr == "no calls are logged\n"


def test_a_wrong_socket_or_folder_is_not_passed_over(teled, folder):
    assert "give --state-dir" in teled("games", "--socket", folder / "none").stderr
    assert "is not a state folder" in teled("games", "--state-dir", folder / "none").stderr
    assert not (folder / "none").exists()
