"""The journal file, and the archive of them on a real disk."""

import codecs
import os
import resource
import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api.schema import Peer
from teled.daemon.service.storage import archive as archive_module
from teled.daemon.service.storage import journal
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.disk import Folder
from teled.daemon.service.storage.keys import Keys, load_private_key
from teled.daemon.table.facts import Agreed, Journal, Moved, Opening
from teled.wire.seal import station_id

ENTRIES = (Agreed(), Moved("K10"), Moved("L10"))
RELEASED = Path(__file__).with_name("released")


def opening(game_id="ab" * 8, peer="cd" * 12):
    return Opening(
        id=game_id,
        game="pente",
        rules=1,
        options={},
        position="",
        first="home",
        peer=Peer(peer, "../a\u2028name"),
        name="home",
        started="1987-01-01T00:00:00Z",
    )


FILE = journal.HEADER + journal.encode((opening(), *ENTRIES), 0)[0]


@pytest.fixture
def saved(folder):
    """An archive's one file."""
    assert Archive(Folder(folder)).create(Journal(opening(), ENTRIES)) is None
    (path,) = folder.iterdir()
    return path


def test_a_file_cut_anywhere_gives_its_whole_lines():
    for size in range(len(FILE) + 1):
        lines = FILE[: size + 1].count(b"\n")  # a line that lacks only its newline is whole
        if lines < 2:
            with pytest.raises(journal.Torn):
                journal.decode(FILE[:size])
        else:
            read, _ = journal.decode(FILE[:size])
            assert read.entries == ENTRIES[: lines - 2]
            assert read.torn == (b"\n" not in FILE[size - 1 : size + 1])


@given(st.integers(0, FILE.rindex(b"\n", 0, -1) - 1), st.integers(0, 7))
def test_no_flipped_bit_goes_unnoticed(place, bit):
    data = bytearray(FILE)
    data[place] ^= 1 << bit
    with pytest.raises(journal.Damaged, match=r"line \d|needs a later"):
        journal.decode(bytes(data))


def test_a_missing_line_is_damage():
    lines = FILE.splitlines(keepends=True)
    with pytest.raises(journal.Damaged, match="line 4: the checksum"):
        journal.decode(b"".join(lines[:3] + lines[4:]))


def test_a_later_version_is_named():
    with pytest.raises(journal.Damaged, match="version 3 needs a later teled"):
        journal.decode(FILE.replace(b'"version":2', b'"version":3'))


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + FILE,
        FILE.replace(b"\n", b"\r\n"),
        FILE.replace(b"\n", b"\n \n"),
        FILE.rstrip(),
        FILE.replace(b'"version":2', b'"version":1'),
        FILE + b'{"entry":{"ty',
        FILE + b"\0" * 40 + b"12}\n",
    ],
    ids=["bom", "crlf", "blank lines", "no last newline", "version 1", "torn", "unwritten blocks"],
)
def test_an_untidy_file_can_be_played_on(saved, data):
    saved.write_bytes(data)
    archive = Archive(Folder(saved.parent))
    assert archive.newest().entries == ENTRIES
    assert archive.append(opening().id, Moved("M10")) is None
    assert archive.newest() == Journal(opening(), (*ENTRIES, Moved("M10")))


def test_a_damaged_file_is_reported_and_kept(saved, caplog):
    saved.write_bytes(damaged := FILE.replace(b"K10", b"K11"))
    archive = Archive(Folder(saved.parent))
    assert archive.newest() is None
    assert f"{saved} is damaged" in caplog.text
    assert "damaged" in archive.append(opening().id, Moved("M10"))
    assert saved.read_bytes() == damaged


def test_a_write_that_fails_half_way_leaves_nothing(saved):
    archive = Archive(Folder(saved.parent))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    archive_module.log.disabled = True  # its line would pass the limit too
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(FILE) + 10, limits[1]))
    try:
        appended = archive.append(opening().id, Moved("M10"))
        created = archive.create(Journal(opening("ef" * 8), (*ENTRIES, Moved("M10"))))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
        archive_module.log.disabled = False
    assert appended == created == "File too large"
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [FILE]
    assert archive.append(opening().id, Moved("M10")) is None


def test_a_write_is_synced_and_so_is_a_new_files_name(folder, monkeypatch):
    def fsync(descriptor):
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        synced.append((path, path.read_bytes() if path.is_file() else list(path.iterdir())))

    synced = []
    monkeypatch.setattr(os, "fsync", fsync)
    games = folder.resolve() / "games"
    disk = Folder(games)
    disk.write("a", 0, b"one")
    disk.write("a", 3, b"two")
    assert synced == [
        (games.parent, [games]),
        (games / "a", b"one"),
        (games, [games / "a"]),
        (games / "a", b"onetwo"),
    ]


def test_games_are_private_bounded_and_listed_newest_first(saved, monkeypatch):
    monkeypatch.setattr(archive_module, "MAX_GAMES", 3)
    (saved.parent / "notes.txt").write_text("not a game")
    archive = Archive(Folder(saved.parent))
    assert archive.create(Journal(opening("01" * 8, "ee" * 12), ENTRIES)) is None
    assert archive.create(proposal := Journal(opening("02" * 8))) is None
    assert "3 games are saved" in archive.create(Journal(opening("03" * 8)))
    assert [game.id[:2] for game in archive.views(0, 9)] == ["01", "ab"]
    assert [game.id[:2] for game in archive.views(1, 9)] == ["ab"]
    assert archive.latest("cd" * 12) == (Journal(opening(), ENTRIES), proposal)
    assert archive.game("ab") is None
    assert saved.stat().st_mode & 0o077 == 0
    saved.unlink()
    assert archive.create(Journal(opening("03" * 8))) is None


def test_the_state_of_release_0_1_0_still_opens():
    state = RELEASED / "0.1.0"
    keys = Keys(load_private_key(Folder(state), None), None)
    assert station_id(keys.public_key) == "61bbea61ed63fdd567c935e9"
    games = Archive(Folder(state / "games")).views(0, 9)
    assert [(game.game, game.ply, game.result and game.result.reason) for game in games] == [
        ("laser-chess", 2, None),
        ("laser-chess", 0, "abandoned"),
        ("pente", 1, "resignation"),
        ("pente", 9, "five_in_a_row"),
    ]
