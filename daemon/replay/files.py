"""Replays one file, whichever kind it is, and finds the files in a folder."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from importlib.metadata import version
from io import BufferedReader
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

from teled.daemon.replay import pgn_files
from teled.daemon.replay.recording import reader
from teled.daemon.replay.recording.format import SUFFIX, VERSION, Header
from teled.daemon.replay.recording.reader import RecordingError
from teled.daemon.replay.verify import exact as exact_replay
from teled.daemon.replay.verify import ordinary
from teled.daemon.replay.verify.findings import (
    Difference,
    Mismatch,
    Tally,
    Verdict,
    counted,
    printable,
)
from teled.games import pgn

MAX_FAULTS = 1000  # that are named for one PGN file; the rest are counted
PROGRESS_EVERY = 200  # lines or games

Progress: TypeAlias = Callable[[float], None]  # is given the share of the file that is done
Mode: TypeAlias = Literal["ordinary", "exact", "pgn"]
T = TypeVar("T")

_BEFORE_TEXT = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"  # byte order marks, UTF-16's zeros, blanks


def find(path: Path) -> list[Path]:
    """A folder's recordings and PGN files at any depth, in order; any other path as it is."""
    return pgn_files.find(path, also=(SUFFIX,))


def is_replayable(name: str) -> bool:
    return name.lower().endswith((SUFFIX, pgn_files.SUFFIX)) and not name.startswith(".")


def replay(
    path: str | os.PathLike[str], *, exact: bool = False, progress: Progress | None = None
) -> Verdict:
    """Replay a recording, or check a PGN file. Whatever is wrong with it is in the verdict."""
    path, began, tally, notes = Path(path), time.monotonic(), Tally(), list[str]()
    try:
        with path.open("rb") as file:
            if _is_pgn(path, file):
                mode = _check_pgn(file, tally, notes, progress)
            else:
                mode = _replay(file, tally, notes, progress, exact=exact)
    except OSError as error:
        return Verdict(path=path, outcome="unreadable", notes=(error.strerror or str(error),))
    except pgn.NotPgn as error:
        why = f"neither a recording nor PGN: {error}"
        return Verdict(path=path, outcome="unreadable", notes=(why,))
    except RecordingError as error:
        return Verdict(path=path, outcome="unreadable", notes=(printable(str(error)),))
    return Verdict(
        path=path,
        outcome="differs" if tally.differences else "ok",
        mode=mode,
        games=tally.games,
        moves=tally.moves,
        chat=tally.chat,
        seconds=round(time.monotonic() - began, 6),
        notes=tuple(map(printable, notes)),
        differences=tuple(tally.differences),
    )


def _is_pgn(path: Path, file: BufferedReader) -> bool:
    """By what it holds, as far as that tells. PGN too may begin with a brace, for a comment."""
    text = file.peek().lstrip(_BEFORE_TEXT).replace(b"\0", b"")
    if text.startswith(b"{") and text[1:].lstrip().startswith(b'"'):
        return False
    return text.startswith(b"[") or path.suffix.lower() != SUFFIX


def _replay(
    file: BufferedReader, tally: Tally, notes: list[str], progress: Progress | None, *, exact: bool
) -> Mode:
    header, lines = reader.read(file)
    lines = _watched(lines, file, progress)
    obstacle = _obstacle(header) if exact else None
    check = ordinary.call_check(header.version, tally)
    lines = check.checked(lines)
    try:
        if exact and not obstacle and not exact_replay.replay(header, lines):
            obstacle = "it has no starting state"
        deque(lines, maxlen=0)
    except Mismatch as mismatch:
        board = check.games.board
        tally.differences.append(mismatch.difference(board.diagram() if board else None))
    if obstacle:
        notes.append(f"{obstacle}, so this was the ordinary replay")
    if not (tally.whole or tally.differences):
        notes.append("the file stops before the call's end")
    return "exact" if exact and not obstacle else "ordinary"


def _obstacle(header: Header) -> str | None:
    """What rules out an exact replay."""
    if header.release != (release := version("teled")):
        return f"teled {header.release} made it, and this is {release}"
    return None if header.version == VERSION else f"its format is version {header.version}"


def _check_pgn(
    file: BufferedReader, tally: Tally, notes: list[str], progress: Progress | None
) -> Mode:
    faults, unknown = 0, None
    lines = list(pgn.read_lines(file))
    for record in pgn.referee(lines):
        if progress and record.number % PROGRESS_EVERY == 0:
            progress(record.line / len(lines))
        tally.games += 1
        tally.moves += len(record.moves)
        if (fault := record.fault) and fault.unknown_game:
            unknown = unknown or f"game {record.number} cannot be replayed here: {fault.message}"
        elif fault:
            faults += 1
            if faults <= MAX_FAULTS:
                expected = f"that game {record.number} keeps to the rules"
                board = record.board.diagram() if record.board else None
                tally.differences.append(
                    Difference(fault.line, None, expected, fault.message, board)
                )
    if unknown and not faults:
        raise RecordingError(unknown)
    if unknown:
        notes.append(unknown)
    if faults:
        named = f", of which the first {MAX_FAULTS:,} are shown" if faults > MAX_FAULTS else ""
        notes.append(f"{counted(faults, 'game')} at fault{named}")
    return "pgn"


def _watched(items: Iterator[T], file: BufferedReader, progress: Progress | None) -> Iterator[T]:
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    for count, item in enumerate(items, 1):
        if progress and size and count % PROGRESS_EVERY == 0:
            progress(min(file.tell() / size, 1.0))
        yield item
