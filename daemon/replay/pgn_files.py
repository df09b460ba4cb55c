"""Finds and reads the games in PGN files and in folders of them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from teled.games import pgn
from teled.games.text import escape_unprintable

SUFFIX = ".pgn"

_TAG = re.compile(rb'\[[\w ]+ "')
_HEAD_BYTES = 64


@dataclass(frozen=True, slots=True)
class FoundGame:
    """A game, or a file or folder in which none could be read."""

    path: Path
    record: pgn.Record | None
    problem: str | None  # one printable line that names the path; None for a sound game


def read_games(paths: Iterable[Path]) -> Iterator[FoundGame]:
    """Every game, refereed, in order. Each path gives at least one item, and nothing is raised."""
    for path in paths:
        if not (files := find(path)):
            yield _unreadable(path, f"{path} holds no PGN file")
        for file in files:
            yield from _read(file)


def find(path: Path, *, also: tuple[str, ...] = ()) -> list[Path]:
    """A folder's PGN files at any depth, in order; any other path as it is.

    Files with the suffixes in `also` are included.
    """
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where it may not look
        return [path]
    found: list[Path] = []
    # A folder that cannot be listed is kept, so that it is reported rather than passed over.
    walk = os.walk(path, onerror=lambda error: found.append(Path(error.filename)))
    for folder, folders, names in walk:
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = [Path(folder, name) for name in names if not name.startswith(".")]
        found += [f for f in files if f.suffix.lower() in (SUFFIX, *also) or _is_downloaded(f)]
    return sorted(found)


def _is_downloaded(file: Path) -> bool:
    """A site's database may name each game's file by its number, with no suffix."""
    if file.suffix or not os.path.isfile(file):  # noqa: PTH113 - as with isdir above
        return False
    try:
        with file.open("rb") as opened:
            return file.name.isdecimal() or _TAG.search(opened.read(_HEAD_BYTES)) is not None
    except OSError:
        return file.name.isdecimal()


def _read(path: Path) -> Iterator[FoundGame]:
    try:
        with path.open("rb") as file:
            lines = pgn.read_lines(file)
        for record in pgn.referee(lines):
            problem = None
            if fault := record.fault:
                problem = escape_unprintable(f"{path}, line {fault.line}: {fault.message}")
            yield FoundGame(path, record, problem)
    except OSError as error:
        yield _unreadable(path, f"cannot read {path}: {error.strerror}")
    except pgn.NotPgn as error:
        yield _unreadable(path, f"{path} is not PGN: {error}")


def _unreadable(path: Path, why: str) -> FoundGame:
    return FoundGame(path, None, escape_unprintable(why))
