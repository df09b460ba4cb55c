"""The block list's file. The daemon reads it for each call, so a change takes effect at once."""

import codecs

import msgspec

from teled.daemon.service import who
from teled.daemon.service.storage.disk import Folder

BLOCKED_FILE = "blocked.json"
FORMAT = "teled-blocked"
VERSION = 1
MAX_ENTRIES = 1000
MAX_BYTES = 128 << 10


class BlockListError(Exception):
    """The list cannot be read or changed. The message is one line for people."""


class _BlockedFile(msgspec.Struct):
    format: str
    version: int
    blocked: list[str] = []


def decode(data: bytes) -> list[str]:
    """Raises ValueError."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES} bytes")
    try:
        stored = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=_BlockedFile)
    except (RecursionError, msgspec.MsgspecError) as error:
        raise ValueError(error) from error
    if (stored.format, stored.version) != (FORMAT, VERSION):
        raise ValueError(f"it is not version {VERSION} of {FORMAT}")
    return list(dict.fromkeys(map(who.parse, stored.blocked)))


def read_blocked(folder: Folder) -> list[str]:
    """The entries, as `who.parse` spells them. Raises BlockListError."""
    try:
        return decode(folder.read(BLOCKED_FILE, MAX_BYTES + 1))
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", error)
        raise BlockListError(f"cannot read {folder.where(BLOCKED_FILE)}: {why}") from error


def set_blocked(folder: Folder, entry: str, *, blocked: bool) -> list[str]:
    """Add or remove an entry, and give the list. Raises BlockListError."""
    before = read_blocked(folder)
    if (entry in before) == blocked:
        return before
    if blocked and len(before) >= MAX_ENTRIES:
        raise BlockListError(f"{MAX_ENTRIES} callers are blocked already: block a whole network")
    entries = [*before, entry] if blocked else [each for each in before if each != entry]
    data = msgspec.json.format(msgspec.json.encode(_BlockedFile(FORMAT, VERSION, entries)))
    try:
        folder.replace(BLOCKED_FILE, data + b"\n")
    except OSError as error:
        raise BlockListError(
            f"cannot write {folder.where(BLOCKED_FILE)}: {error.strerror}"
        ) from error
    return entries
