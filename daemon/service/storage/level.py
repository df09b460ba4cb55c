"""The file in which `teled solo` keeps the computer's level. Losing it loses no game."""

import logging

import msgspec

from teled.daemon.service.storage.disk import Folder
from teled.games.players import LEVELS

LEVEL_FILE = "level.json"
FORMAT = "teled-level"
VERSION = 1
MAX_BYTES = 4096

log = logging.getLogger(__name__)


class _LevelFile(msgspec.Struct):
    format: str
    version: int
    level: int


def read_level(folder: Folder) -> int | None:
    """None if the file is missing or damaged."""
    try:
        text = folder.read(LEVEL_FILE, MAX_BYTES).decode("utf-8-sig")
        stored = msgspec.json.decode(text, type=_LevelFile)
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError):
        return None
    is_known = (stored.format, stored.version) == (FORMAT, VERSION) and stored.level in LEVELS
    return stored.level if is_known else None


def keep_level(folder: Folder, level: int) -> None:
    """A failure is logged, and stops nothing."""
    try:
        folder.replace(LEVEL_FILE, msgspec.json.encode(_LevelFile(FORMAT, VERSION, level)) + b"\n")
    except OSError as error:
        log.error("cannot write %s: %s", folder.where(LEVEL_FILE), error.strerror)
