"""The daemon and the wire know no game."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_game_is_named_in_the_daemon_or_the_wire():
    files = [
        path
        for folder in ("daemon", "wire")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    ]
    assert len(files) > 50
    assert [path for path in files if re.search("pente|laser", path.read_text(), re.I)] == []
