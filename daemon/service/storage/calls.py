"""The log of calls: a header line, and then one JSON line for each call, the oldest first."""

import codecs
import logging

import msgspec

from teled.daemon.api.schema import PastCall
from teled.daemon.service.storage.disk import Folder

CALLS_FILE = "calls.jsonl"
FORMAT = "teled-calls"
VERSION = 1
MAX_BYTES = 2 << 20  # on passing this, the older half is dropped

log = logging.getLogger(__name__)


class UnreadableCallLog(Exception):
    """The message is one line for people."""


class _CallsHeader(msgspec.Struct):
    format: str
    version: int


HEADER = msgspec.json.encode(_CallsHeader(FORMAT, VERSION)) + b"\n"


def decode(data: bytes) -> list[PastCall]:
    """The calls in a file, the newest first, less any damaged line. Raises ValueError."""
    calls = []
    for line in reversed(_lines(data)):
        try:
            calls.append(msgspec.json.decode(line, type=PastCall))
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            log.warning("a line of %s is damaged, and is passed over: %s", CALLS_FILE, error)
    return calls


def _lines(data: bytes) -> list[bytes]:
    """The lines after the header. Raises ValueError if this release must leave the file alone."""
    lines = [line for line in data.removeprefix(codecs.BOM_UTF8).splitlines() if line.strip()]
    if len(data) > 2 * MAX_BYTES:
        raise ValueError(f"it is larger than {2 * MAX_BYTES} bytes")
    if HEADER.startswith(data):  # empty, or its first write was cut short
        return []
    try:
        header = msgspec.json.decode(b"".join(lines[:1]), type=_CallsHeader)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        header = None
    if header is None or header.format != FORMAT:
        raise ValueError("it is no log of calls")
    if header.version != VERSION:
        raise ValueError(f"format version {header.version} needs a later teled")
    return lines[1:]


def read_calls(folder: Folder) -> list[PastCall]:
    """The newest first. Raises UnreadableCallLog."""
    try:
        return decode(_read(folder))
    except (OSError, ValueError) as error:
        raise UnreadableCallLog(_complaint(folder, error)) from error


def add_call(folder: Folder, call: PastCall) -> None:
    """A failure is logged, and stops nothing."""
    line = msgspec.json.encode(call) + b"\n"
    try:
        lines = _lines(data := _read(folder))
        if lines and data.endswith(b"\n") and len(data) + len(line) <= MAX_BYTES:
            folder.write(CALLS_FILE, len(data), line)
            return
        kept = b"".join(each + b"\n" for each in lines) + line
        if len(HEADER + kept) > MAX_BYTES:
            kept = kept[-MAX_BYTES // 2 :].partition(b"\n")[2]
        folder.replace(CALLS_FILE, HEADER + kept)
    except (OSError, ValueError) as error:
        log.error("the call was not logged: %s", _complaint(folder, error))


def _read(folder: Folder) -> bytes:
    try:
        return folder.read(CALLS_FILE, 2 * MAX_BYTES + 1)
    except FileNotFoundError:
        return b""


def _complaint(folder: Folder, error: Exception) -> str:
    return f"cannot use {folder.where(CALLS_FILE)}: {getattr(error, 'strerror', error)}"
