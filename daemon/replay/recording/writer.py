"""The folder that recordings are written into, and each one's file."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from errno import EACCES, EFBIG
from functools import partial
from importlib.metadata import version
from io import BufferedWriter
from pathlib import Path

from msgspec import json

from teled.daemon.line.settings import LineSettings
from teled.daemon.replay.recording.format import SUFFIX, VERSION, Header

MAX_FILE = 1024**3  # bytes; a caller that never stops must not fill the disk by itself

_RAW_CONTROLS = re.compile(rb"\x7f|\xc2[\x80-\x9f]")  # JSON allows them; a terminal obeys them


class Folder:
    """Making one, and its methods other than `close`, raise OSError."""

    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(path, os.W_OK | os.X_OK):
            raise PermissionError(EACCES, os.strerror(EACCES), str(path))
        self.path = path
        self._release = version("teled")
        self._latest = datetime.now(UTC)  # each file's name has a later time
        self._open: set[BufferedWriter] = set()

    def begin(self, settings: LineSettings) -> BufferedWriter:
        self._latest = started = max(datetime.now(UTC), self._latest + timedelta(microseconds=1))
        header = Header(
            teled="recording",
            version=VERSION,
            release=self._release,
            started=f"{started:%Y-%m-%dT%H:%M:%SZ}",
            name=settings.name,
            port=settings.port,
            baud=settings.baud,
            direct=settings.direct,
            station=settings,
        )
        name = [f"{started:%Y%m%d-%H%M%S-%f}", *re.findall("[A-Za-z0-9]+", settings.name[:32])]
        path = self.path / ("-".join(name) + SUFFIX)
        file = open(path, "xb", opener=partial(os.open, mode=0o600))  # noqa: SIM115
        self._open.add(file)
        try:
            self.append(file, json.encode(header) + b"\n")
        except OSError:
            self.close(file)
            path.unlink()  # it would fail every replay of the folder
            raise
        return file

    def append(self, file: BufferedWriter, lines: bytes) -> None:
        """Nothing waits in memory, so a killed daemon loses nothing that it had acted on."""
        lines = _RAW_CONTROLS.sub(lambda found: b"\\u%04x" % found[0][-1], lines)
        if file.tell() + len(lines) > MAX_FILE:
            raise OSError(EFBIG, os.strerror(EFBIG))
        file.write(lines)
        file.flush()

    def close(self, file: BufferedWriter) -> None:
        self._open.discard(file)
        with suppress(OSError):
            file.close()

    def close_all(self) -> None:
        for file in list(self._open):
            self.close(file)
