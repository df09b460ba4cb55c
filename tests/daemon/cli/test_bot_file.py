"""`teled bot FILE.py`."""

import subprocess
import sys


def teled_bot(*arguments):
    command = [sys.executable, "-m", "teled.daemon.cli", "bot", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env={"PATH": ""}, check=False)


def test_a_file_can_import_teled_and_gets_its_socket_its_arguments_and_its_status(tmp_path):
    (path := tmp_path / "my bot.py").write_text(
        "import os, sys, teled.games\nprint(os.environ['TELED_SOCKET'], sys.argv[1:])\nsys.exit(7)"
    )
    result = teled_bot(path, "--socket", tmp_path / "s", "--", "--depth", 3)
    assert (result.returncode, result.stdout) == (7, f"{tmp_path}/s ['--depth', '3']\n")


def test_an_option_of_the_built_in_bot_is_not_silently_dropped(tmp_path):
    result = teled_bot(tmp_path / "bot.py", "--level", 3)
    assert result.returncode == 2
    assert "put the file's own after --" in result.stderr
