"""What happens to saved games when their folder changes under a daemon, or cannot be read."""

import shutil
import zlib

import pytest
from msgspec.structs import replace

from teled.daemon.service.storage import folder as folder_module
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.folder import StateError, holding
from teled.daemon.service.storage.keys import BadKeyFile
from teled.daemon.table.facts import Journal, Moved
from tests.daemon.service.test_journal import ENTRIES, opening

GAME, PEER = opening().id, opening().peer.id
LATER = (Moved("M10"), Moved("N10"))


@pytest.fixture
def state(folder):
    return folder / "state"


@pytest.fixture
def archive(state, folder):
    """It has one game, with two moves that `folder / "backup"` lacks."""
    with holding(state) as held:
        archive = Archive(held.games)
        shutil.copytree(state, folder / "empty")
        assert archive.create(Journal(opening(), ENTRIES)) is None
        shutil.copytree(state, folder / "backup")
        assert [archive.append(GAME, entry) for entry in LATER] == [None, None]
        yield archive


def on_disk(state):
    return Archive(Folder(state / "games")).newest().entries


def restore(backup, state, *, delete):
    if delete:
        shutil.rmtree(state)
    shutil.copytree(backup, state, dirs_exist_ok=True)


@pytest.mark.parametrize("between_calls", [False, True])
@pytest.mark.parametrize("delete", [False, True])
def test_a_restored_backup_loses_no_move(archive, state, folder, delete, between_calls):
    restore(folder / "backup", state, delete=delete)
    if between_calls:
        assert archive.latest(PEER) == (Journal(opening(), ENTRIES + LATER), None)
    assert archive.append(GAME, Moved("O10")) is None
    assert on_disk(state) == (*ENTRIES, *LATER, Moved("O10"))


def test_a_backup_from_before_the_game_loses_no_move(archive, state, folder):
    restore(folder / "empty", state, delete=True)
    assert archive.append(GAME, Moved("O10")) is None
    assert on_disk(state) == (*ENTRIES, *LATER, Moved("O10"))


def test_a_journal_that_went_another_way_is_not_written_to(archive, state, folder):
    assert Archive(Folder(folder / "backup" / "games")).append(GAME, Moved("A1")) is None
    restore(folder / "backup", state, delete=False)
    assert "hang up and call again" in archive.append(GAME, Moved("O10"))
    assert archive.latest(PEER)[0].entries == on_disk(state) == (*ENTRIES, Moved("A1"))
    assert archive.append(GAME, Moved("O10")) is None


@pytest.mark.parametrize("replaced", [False, True])
def test_without_its_folder_a_station_refuses_moves_and_ends_no_game(
    archive, state, folder, replaced
):
    state.rename(folder / "moved")
    if replaced:
        with holding(folder / "other"):
            (folder / "other").rename(state)
    other = Journal(opening("ef" * 8))
    for why in (archive.append(GAME, Moved("O10")), archive.create(other), archive.latest(PEER)):
        assert "put it back, or restart teled" in why
        assert str(folder) not in why
    assert not list(state.glob("games/*"))
    shutil.rmtree(state, ignore_errors=True)
    (folder / "moved").rename(state)
    assert archive.append(GAME, Moved("O10")) is None


@pytest.mark.parametrize("backup", [None, "backup"])
def test_no_second_daemon_gets_the_path_of_a_replaced_folder(archive, state, folder, backup):
    shutil.rmtree(state)
    if backup:
        shutil.copytree(folder / backup, state)
    with pytest.raises(StateError, match="is in use by pid"), holding(state):
        pass


def test_a_daemon_stops_writing_if_another_did_take_its_folder(archive, state, folder, monkeypatch):
    monkeypatch.setattr(folder_module, "_reserve_path", lambda path, stack: None)
    restore(folder / "backup", state, delete=True)
    with holding(state):
        assert "another teled has taken" in archive.append(GAME, Moved("O10"))
    assert archive.append(GAME, Moved("O10")) is None
    with pytest.raises(StateError, match="is in use"), holding(state):
        pass


def from_a_later_release(data):
    entry = b'{"type":"novelty"}'
    crc = zlib.crc32(entry, int(data.rpartition(b'"crc":')[2].rstrip(b"}\n")))
    return data + b'{"entry":%b,"crc":%d}\n' % (entry, crc)


@pytest.mark.parametrize(
    "change", [from_a_later_release, lambda data: data.replace(b'"version":2', b'"version":99')]
)
def test_a_later_releases_journal_ends_the_call_and_not_the_game(archive, state, change):
    (file,) = state.glob("games/*")
    file.write_bytes(data := change(file.read_bytes()))
    restarted = Archive(Folder(file.parent))
    assert "needs a later teled" in restarted.latest(PEER)
    assert "needs a later teled" in restarted.append(GAME, Moved("O10"))
    assert file.read_bytes() == data


def test_a_journal_on_a_missing_disk_ends_the_call_and_not_the_game(archive, state):
    (file,) = state.glob("games/*")
    file.unlink()
    file.symlink_to(state / "unmounted")
    assert Archive(Folder(file.parent)).latest(PEER) == "No such file or directory"


@pytest.mark.parametrize("change", [{"game": "not-installed"}, {"rules": 99}])
def test_a_game_without_its_rules_is_listed_and_left_whole(folder, change, caplog):
    journal = Journal(replace(opening(), **change), ENTRIES)
    archive = Archive(Folder(folder))
    assert archive.create(journal) is None
    assert archive.newest() == archive.game(GAME) == archive.latest(PEER)[0] == journal
    (game,) = archive.views(0, 9)
    assert (game.moves, game.suspended) == (("K10", "L10"), True)
    assert "damaged" not in caplog.text


@pytest.mark.parametrize(("unfinished", "journals"), [(GAME, 1), (None, 0)])
def test_only_an_unfinished_games_file_is_made_again(archive, state, folder, unfinished, journals):
    restore(folder / "empty", state, delete=True)
    archive.restore_lost_entries(unfinished)
    assert len(list((state / "games").iterdir())) == journals


def test_an_emptied_key_file_is_damage_and_does_not_make_a_new_station(state):
    with holding(state):
        pass
    (state / "station.json").write_bytes(b"")
    with pytest.raises(BadKeyFile, match="restore it"), holding(state):
        pass


def test_a_changed_journal_of_an_earlier_game_is_reported_once(archive, state, caplog):
    (path,) = (state / "games").iterdir()
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for _ in range(3):
        archive.restore_lost_entries(None)
    assert caplog.text.count("changed by another program") == 1
