"""A folder of an earlier release is imported whole, once, and is left as it was."""

import codecs
import json
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api import paths
from teled.daemon.api.schema import Tally
from teled.daemon.store import folder as folders
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.folder import STORE_FILE, StateError, holding, open_to_read
from teled.daemon.store.older import journal as journals
from teled.daemon.store.scores import ScoreStore
from teled.daemon.store.users import COMPUTER
from tests.daemon.store.older import RELEASED, contents, games_of, journal, sample, write_folder

LISTED = Path(__file__).with_name("listed_by_0_2_0.jsonl")
KEY, PEER = bytes(range(32)), "ff" * 12
THREE_MOVES = journal(PEER, "K10, L10, M10")


def read(path):
    with closing(open_to_read(path)) as store:
        return games_of(store)


def test_each_frozen_game_is_as_0_2_0_listed_it():
    games = json.loads(msgspec.json.encode(read(RELEASED / "0.1.0") + read(RELEASED / "0.2.0")))
    for game, old in zip(games, map(json.loads, LISTED.read_text().splitlines()), strict=True):
        old["peer"] |= {"sealed": False, "verified": False}
        assert {key: game[key] for key in old} == old


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_the_files_stay_and_the_store_is_private(folder, version):
    old = sample(version, folder / "old")
    before, listed = contents(old), read(old)
    assert not (old / STORE_FILE).exists()
    for _ in range(2):
        with holding(old) as store:
            assert games_of(store) == listed
    assert contents(old) == before
    assert (old / STORE_FILE).stat().st_mode & 0o777 == 0o600


def test_results_count_but_not_for_today():
    with closing(open_to_read(RELEASED / "0.1.0")) as store:
        owner, away = store.users.owner(), store.users.named("Away")
        assert store.scores.tally(owner.id, away.id) == [Tally("pente", None, 1, 0, 1)]
        assert (away.kind, away.visited) == ("station", True)
        assert store.scores.standings("", 2e9, None, owner.id) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        bytes.rstrip,
    ],
    ids=["BOM", "CRLF", "blank lines", "no last newline"],
)
def test_untidy_files_read_like_clean_ones(folder, change, caplog):
    old = sample("0.2.0", folder / "old")
    for file, data in contents(old).items():
        file.write_bytes(change(data))
    with holding(old) as store:
        assert games_of(store) == read(RELEASED / "0.2.0")
        assert (len(store.calls.newest(9)), store.users.blocked()) == (2, ["203.0.113.7"])
        assert store.users.named("guest").password
    assert not caplog.records


def test_a_block_list_that_was_edited_by_hand_still_blocks(folder):
    (folder / "blocked.json").write_text('{"version": 1, "blocked": ["555-0002", "p"]}')
    with holding(folder) as store:
        assert store.users.blocked() == ["5550002", "P"]


def test_a_journal_cut_anywhere_gives_its_whole_lines():
    for size in range(len(THREE_MOVES)):
        whole = THREE_MOVES[: size + 1].count(b"\n")
        game = journals.decode(THREE_MOVES[:size])
        assert (len(game[1]) if game else 0) == max(whole - 2, 0)


@given(st.integers(0, len(THREE_MOVES) - 1), st.integers(0, 7))
def test_no_flipped_bit_changes_a_game(place, bit):
    data = bytearray(THREE_MOVES)
    data[place] ^= 1 << bit
    opening, entries = journals.decode(THREE_MOVES)
    try:
        game = journals.decode(bytes(data))
    except ValueError:
        return
    assert game in [(opening, entries[:count]) for count in (2, 3, 4)]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("games/000001*", (1, 2, 1, True)),
        ("calls.jsonl", (2, 1, 1, True)),
        ("blocked.json", (2, 2, 0, True)),
        ("guests/*", (2, 2, 1, False)),
    ],
)
def test_a_damaged_file_is_named_and_costs_nothing_else(folder, caplog, pattern, left):
    old = sample("0.2.0", folder / "old")
    (file,) = old.glob(pattern)
    file.write_bytes(file.read_bytes().replace(b'"id"', b"id", 1).replace(b'"blocked"', b"?"))
    with holding(old) as store:
        counts = map(len, (games_of(store), store.calls.newest(9), store.users.blocked()))
        assert (*counts, store.users.named("Guest") is not None) == left
    (record,) = caplog.records
    assert f"{file} is damaged" in record.getMessage()


@pytest.mark.parametrize("data", [b"", b"{", b'{"version": 1, "private_key": "AAAA"}'])
def test_a_damaged_key_does_not_make_a_new_station(folder, data):
    old = sample("0.1.0", folder / "old")
    (old / "station.json").write_bytes(data)
    with pytest.raises(StateError, match=r"station\.json cannot be read"), holding(old):
        pass
    assert not (old / STORE_FILE).exists()
    assert len(read(old)) == 4


def test_an_import_that_fails_leaves_no_store(folder, monkeypatch):
    def fail(*_):
        raise StorageFailed("the disk is full")

    old = sample("0.1.0", folder / "old")
    with monkeypatch.context() as patch:
        patch.setattr(ScoreStore, "count", fail)
        with pytest.raises(StateError, match="the disk is full"), holding(old):
            pass
    assert not list(old.glob("teled.db*"))
    with holding(old) as store:
        assert len(games_of(store)) == 4


def test_a_game_without_its_rules_is_kept(folder):
    (game,) = read(write_folder(folder / "old", KEY, journal(PEER, "K10", game="gone")))
    assert (game.moves, game.suspended) == (("K10",), True)
    assert "gone" in game.unreadable


def test_a_stopped_clock_and_a_cleared_board_are_kept(folder):
    clock = {"start_ms": 60_000, "increment_ms": 0}
    timed = journal(PEER, "K10 59000, L10 58000, clock_stopped 41000", clock=clock)
    over = journal(PEER, "resigned away, cleared", game_id="cd" * 8)
    with holding(write_folder(folder / "old", KEY, timed, over)) as store:
        assert [table.cleared for table in store.games.every()] == [True, False]
        assert msgspec.structs.astuple(games_of(store)[1].clock) == (41, 58)


def test_solos_opponent_becomes_the_computer(folder):
    old = write_folder(folder / "solo", KEY, journal("00" * 11 + "01", "K10", peer_name="Computer"))
    (old / "computer").mkdir()
    with holding(old) as store:
        (table,) = store.games.every()
        assert (table.opening.players[1].id, table.referee) == (COMPUTER.id, None)


def test_the_default_store_begins_from_one_folder_which_then_makes_no_other(folder):
    first, second = sample("0.1.0", folder / "teled/a"), sample("0.2.0", folder / "teled/b")
    for older in (first, second):
        with holding(paths.default_state_dir(), older) as store:
            assert len(games_of(store)) == 4
    with pytest.raises(StateError, match="have gone on in"), holding(first):
        pass
    with holding(second) as store:
        assert len(games_of(store)) == 2


def test_a_folder_that_was_imported_by_itself_is_moved_to_the_default_store(folder):
    old = sample("0.1.0", folder / "teled/a")
    with holding(old) as store:
        store.set("welcome", "since the import")
    with holding(paths.default_state_dir(), old) as store:
        assert (store.setting("welcome"), len(games_of(store))) == ("since the import", 4)
    assert folders.has_moved(old)


def test_a_folder_on_which_a_daemon_runs_is_not_imported(folder, monkeypatch):
    monkeypatch.setattr(folders, "LOCK_WAIT_S", 0)
    old, default = sample("0.1.0", folder / "teled/a"), paths.default_state_dir()
    with folders.locked(old), pytest.raises(StateError, match="stop that"), holding(default, old):
        pass
    assert not (default / STORE_FILE).exists()
