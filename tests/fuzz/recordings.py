"""The fuzz target for recordings: both replays and the dump, from files of every format."""

import tempfile
from contextlib import suppress
from pathlib import Path

from teled.daemon.replay import files
from teled.daemon.replay.dump import Analyser
from teled.daemon.replay.recording import reader

RECORDINGS = Path(__file__).parents[1] / "recordings"
SEED_BYTES = 12_000


def recording(data):
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        file.write(data)
        file.flush()
        for exact in (False, True):
            assert files.replay(file.name, exact=exact).outcome in ("ok", "differs", "unreadable")
    with suppress(reader.RecordingError):
        header, lines = reader.parse(data)
        analyser = Analyser(header)
        assert all(str(row).isprintable() for line in lines for row in analyser.rows(line))


def seeds():
    whole = (path.read_bytes() for path in files.find(RECORDINGS))
    return [data[: data.rfind(b"\n", 0, SEED_BYTES) + 1] for data in whole]
