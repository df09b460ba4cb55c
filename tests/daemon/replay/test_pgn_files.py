"""Finding and reading PGN in files and folders."""

import shutil

from teled.daemon.replay import files
from teled.daemon.replay.pgn_files import read_games

DOWNLOADED = '[Game "Pente"]\r\n[Player 1 Name "Zoë"]\r\n[Result "1-0"]\r\n\r\n1. K10 L11 2. N10 J9'


def test_a_download_is_refused_as_a_zip_and_read_once_unpacked(tmp_path):
    (folder := tmp_path / "unpacked" / "game").mkdir(parents=True)
    for name in ("50000000001", "50000000002"):
        (folder / name).write_bytes(DOWNLOADED.encode("cp1252"))
    (folder / "README").write_text("Games")
    archive = tmp_path / shutil.make_archive(tmp_path / "games", "zip", folder.parent)

    packed, *games = read_games([archive, folder.parent])
    assert packed.record is None
    assert "zip archive: unpack it" in packed.problem
    assert "zip archive: unpack it" in files.replay(archive).notes[0]
    assert [(game.problem, game.record.players[0]) for game in games] == [(None, "Zoë")] * 2
    assert [files.replay(path).outcome for path in files.find(folder.parent)] == ["ok"] * 2


def test_each_problem_is_named_and_spares_the_other_games(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.PGN").write_text("1. K10 K10 *\n1. K10 *")
    (tmp_path / "b\x1b.pgn").write_text("Dear Sir,")
    found = read_games([tmp_path, tmp_path / "empty", tmp_path / "absent"])
    problems = [game.problem and game.problem.replace(f"{tmp_path}/", "")[:27] for game in found]
    assert problems == [
        "a.PGN, line 1: move 1... 'K",
        None,
        "b\\x1b.pgn is not PGN: it ho",
        "empty holds no PGN file",
        "cannot read absent: No such",
    ]
