"""The file in which `teled solo` keeps the computer's level. Losing it loses no game."""

import logging

import msgspec

from teled.daemon.service.storage.disk import Folder
from teled.games.players import parse_level

LEVEL_FILE = "level.json"
FORMAT = "teled-level"
VERSION = 1
MAX_BYTES = 4096

log = logging.getLogger(__name__)


class _LevelFile(msgspec.Struct):
    format: str
    version: int
    level: float


def read_level(folder: Folder) -> float | None:
    """None if the file is missing or damaged."""
    try:
        text = folder.read(LEVEL_FILE, MAX_BYTES).decode("utf-8-sig")
        stored = msgspec.json.decode(text, type=_LevelFile)
        level = parse_level(stored.level)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError):
        return None
    return level if (stored.format, stored.version) == (FORMAT, VERSION) else None


def keep_level(folder: Folder, level: float) -> None:
    """A failure is logged, and stops nothing."""
    try:
        folder.replace(LEVEL_FILE, msgspec.json.encode(_LevelFile(FORMAT, VERSION, level)) + b"\n")
    except OSError as error:
        log.error("cannot write %s: %s", folder.where(LEVEL_FILE), error.strerror)
