"""The store of guests' names."""

import json

import pytest

from teled.daemon.seats.guest.effects import Admitted, Hidden, SignIn
from teled.daemon.service.storage import guests
from teled.daemon.service.storage.guests import Guests
from tests.simulation.disk import MemoryDisk
from tests.simulation.world import QUICK_HASH

FIRST_ID, NEW_ID = "a" * 24, "b" * 24
KNOWN = Admitted(FIRST_ID, "Guést", "known")


def sign_in(store, name="Guést", password="pâss", origin=None, new_id=NEW_ID):
    return store.sign_in(name, Hidden.of(password), new_id, origin, 0)


@pytest.fixture
def disk():
    disk = MemoryDisk()
    assert sign_in(Guests(disk, QUICK_HASH), new_id=FIRST_ID).standing == "newly_kept"
    return disk


def rewrite(disk, change):
    ((name, data),) = disk.files.items()
    disk.files[name] = change(data)


def test_only_a_slow_hash_is_stored():
    disk = MemoryDisk()
    sign_in(Guests(disk), "../Guest", "xyzzy")
    ((name, data),) = disk.files.items()
    stored = json.loads(data)
    assert "Guest" not in name
    assert b"xyzzy" not in data
    assert (stored["format"], stored["version"]) == ("teled-guest", 1)
    assert stored["hash"].startswith("$argon2id$v=19$m=7168,t=5,")


def test_an_effect_does_not_show_its_password():
    assert "xyzzy" not in repr(SignIn("Guest", Hidden.of("xyzzy"), NEW_ID, None, 0))


def test_a_name_is_the_same_in_any_case_and_spelling(disk):
    assert sign_in(Guests(disk), "GUE\u0301ST", "pa\u0302ss") == KNOWN


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n\r\n"),
        bytes.strip,
    ],
)
def test_a_file_reads_alike_after_an_editor(disk, change):
    rewrite(disk, change)
    assert sign_in(Guests(disk)) == KNOWN


@pytest.mark.parametrize(
    "damage", [(b'"version":1', b'"version":2'), (b"m=8,", b"m=99999999,"), (b"{", b"[")]
)
def test_a_damaged_file_is_kept_and_lets_nobody_in(disk, damage, caplog):
    rewrite(disk, lambda data: data.replace(*damage))
    before = dict(disk.files)
    assert sign_in(Guests(disk)) == "unreadable"
    assert disk.files == before
    assert next(iter(before)) in caplog.text


def test_a_half_written_file_frees_the_name(disk):
    rewrite(disk, lambda data: data[:50])
    assert sign_in(Guests(disk, QUICK_HASH)).standing == "newly_kept"


def test_with_no_room_a_guest_still_comes_in(disk, monkeypatch):
    store = Guests(disk, QUICK_HASH)
    disk.full = True
    assert sign_in(store, "Another").standing == "no_room"
    disk.full = False
    monkeypatch.setattr(guests, "MAX_GUESTS", 1)
    assert sign_in(store, "Another").standing == "no_room"
    assert sign_in(store) == KNOWN


def test_guesses_at_one_name_are_bounded_from_any_number_of_origins(disk):
    store = Guests(disk, QUICK_HASH)
    answers = [sign_in(store, password="no", origin=f"192.0.2.{n}") for n in range(21)]
    assert answers == ["wrong"] * 20 + ["too_many_guesses"]
