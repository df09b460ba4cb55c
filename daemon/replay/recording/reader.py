"""Reads a recording a line at a time."""

import codecs
from collections.abc import Iterator
from functools import partial
from io import BufferedReader, BytesIO, TextIOWrapper
from typing import Any

from msgspec import MsgspecError, Struct, convert, json

from teled.daemon.replay.recording.format import KINDS, VERSION, Header

MAX_LINE = 8 * 1024**2  # characters: the largest request, with every byte escaped

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BAD_JSON = (MsgspecError, UnicodeError, RecursionError)
_TIME_LIMIT_S = 1e12


class RecordingError(Exception):
    """A file is no recording, or is not one that this release can read. One line says why."""


class RecordedLine(Struct, frozen=True):
    """A line after the header."""

    number: int
    time: float  # seconds since the daemon began
    elapsed: float  # seconds since the first line
    kind: str
    value: Any  # as `KINDS` has it
    raw: Any  # as JSON has it


def parse(data: bytes) -> tuple[Header, list[RecordedLine]]:
    """A whole recording. Raises RecordingError, and nothing else whatever the bytes are."""
    header, lines = read(BufferedReader(BytesIO(data)))
    return header, list(lines)


def read(file: BufferedReader) -> tuple[Header, Iterator[RecordedLine]]:
    """The header, and the lines as they are asked for. A torn last line is left out."""
    texts = _texts(file)
    return _header(next(texts, (0, ""))[1]), _lines(texts)


def _texts(file: BufferedReader) -> Iterator[tuple[int, str]]:
    if file.peek(2).startswith(_UTF16_MARKS):
        text = TextIOWrapper(file, "utf-16", errors="replace")
    else:
        text = TextIOWrapper(file, "utf-8-sig", errors="surrogateescape")
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise RecordingError(f"line {number} is too long to be part of a recording")
            if not line.isspace():
                yield number, line
    finally:
        if not file.closed:
            text.detach()  # or it would close the caller's file


def _header(text: str) -> Header:
    try:
        fields = json.decode(text)
    except _BAD_JSON:
        fields = None
    match fields:
        case {"teled": "recording", "version": int(version)} if version > VERSION:
            raise RecordingError(
                f"a later teled made it: its format is version {version},"
                f" and this one reads up to {VERSION}"
            )
        case {"teled": "recording", "version": 1 | 2 | 3}:
            try:
                return convert(fields, Header)
            except MsgspecError as error:
                raise RecordingError(f"its header is damaged: {error}") from error
    why = "its first line is not a recording's header" if text else "it is empty"
    raise RecordingError(f"not a recording: {why}")


def _lines(texts: Iterator[tuple[int, str]]) -> Iterator[RecordedLine]:
    start = None
    for number, text in texts:
        try:
            fields = json.decode(text)
        except _BAD_JSON as error:
            if not text.endswith("\n"):
                return
            why = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            raise RecordingError(f"line {number} is damaged: {why}") from error
        time = fields.pop("t", None) if isinstance(fields, dict) else None
        if not (isinstance(time, float | int) and 0 <= time < _TIME_LIMIT_S and len(fields) == 1):
            raise RecordingError(f'line {number} is damaged: it must hold "t" and one other key')
        kind, raw = fields.popitem()
        try:
            value = convert(raw, KINDS[kind]) if kind in KINDS else raw
        except MsgspecError as error:
            raise RecordingError(f"line {number} is damaged: {error}") from error
        start = time if start is None else start
        yield RecordedLine(number, time, time - start, kind, value, raw)
