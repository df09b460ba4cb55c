"""Reads a model file, lays it over its base model and checks the result."""

import math
import os
import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from teled.emulator.models import MODEL_NAMES, model_text
from teled.emulator.models.conditions import Condition, Values
from teled.emulator.models.schema import CALL_FACTS, VERSION, Model, reply_key, slot_name

FILE_BYTES = 256 * 1024
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NO_BASE = "none"

ModelSource = Model | str | os.PathLike[str]
_Tables = dict[str, Any]

# The tables whose keys are commands, and so may be written in either case.
_COMMAND_TABLES = (
    *("commands", "settings", "texts", "registers", "aliases", "implies", "information"),
    *("replies", "carriers", "speed_limits"),
)

# By the end of the range in a pattern of the schema, which msgspec would quote.
_CHARSETS = {"x7f]": "it must be ASCII", "xff]": "it must be Latin-1, one character for each byte"}


def _pieces(value: Any) -> Any:
    pieces = value if isinstance(value, list) else [value]
    return [{"say": piece} if isinstance(piece, str) else piece for piece in pieces]


# By table: what turns an entry's short form into the full one.
_SHORT_FORMS: dict[str, Callable[[Any], Any]] = {
    "commands": lambda value: {"does": value} if isinstance(value, str) else value,
    "settings": lambda value: [value] if isinstance(value, dict) else value,
    "results": _pieces,
}


def load_model(source: ModelSource) -> Model:
    """One of MODEL_NAMES, or the model in a file. Raises ValueError, saying what is wrong."""
    if isinstance(source, Model):
        return source
    if isinstance(source, str) and source.lower() in MODEL_NAMES:
        return _built_in(source.lower())
    path = Path(source)
    try:
        with path.open("rb") as file:
            return parse_model(file.read(FILE_BYTES + 1), path.stem)
    except FileNotFoundError:
        names = ", ".join(MODEL_NAMES)
        raise ValueError(f"there is no model {str(source)!r}: name a file or {names}") from None
    except OSError as error:
        raise ValueError(f"cannot read the model {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path} is not a usable model: {error}") from None


def parse_model(data: bytes, name: str = "model") -> Model:
    """`name` serves if the file gives none. Raises ValueError."""
    if len(data) > FILE_BYTES:
        raise ValueError(f"it is over {FILE_BYTES // 1024} KiB")
    return _checked(_tables(parse_toml(data), name))


def parse_toml(data: bytes) -> _Tables:
    """Read TOML as editors save it. Raises ValueError. The caller bounds its size."""
    from charset_normalizer import from_bytes  # slow to import, and most runs read no file

    # Judging one character stops the library from refusing what does not look like prose.
    text = from_bytes(
        data, cp_isolation=ENCODINGS, steps=1, chunk_size=1, threshold=math.inf
    ).best()
    if text is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", str(text)))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not TOML: {error}") from None


@cache
def _built_in(name: str) -> Model:
    return _checked(_built_in_tables(name))


@cache
def _built_in_tables(name: str) -> _Tables:
    return _tables(tomllib.loads(model_text(name)), name)


def _tables(own: _Tables, name: str) -> _Tables:
    """The file's entries in their full forms, over those of its base."""
    own = _in_lower_case(own)
    version, base = own.pop("version", None), own.pop("base", "plain")
    if version != VERSION:
        found = "none" if version is None else f"version {version!r}"
        raise ValueError(f"this release reads `version = {VERSION}`, and the file has {found}")
    base = str(base).lower()
    tables: _Tables = ({} if base == NO_BASE else _built_in_tables(base)) | {"name": name}
    for key, value in own.items():
        is_table = isinstance(value, dict) and isinstance(tables.get(key, {}), dict)
        tables[key] = _overlay(key, tables.get(key, {}), value) if is_table else value
    return tables


def _overlay(table: str, base: _Tables, own: _Tables) -> _Tables:
    entries = dict(base)
    for key, written in own.items():
        value = _in_lower_case(written)
        if table != "codes":  # whose keys are the words that the modem says
            key = reply_key(key) if table in _COMMAND_TABLES else key.lower()
        if table == "registers":
            key = re.sub(r"^S0+(?=[0-9])", "S", key)
            entries[key] = _register(entries.get(key, {}), value)
        elif value is False and table in (*_COMMAND_TABLES, "results", "codes"):
            entries.pop(key, None)
        else:
            entries[key] = _SHORT_FORMS[table](value) if table in _SHORT_FORMS else value
    return entries


def _in_lower_case(value: Any) -> Any:
    """A table, or a list of tables, with its own keys in lower case."""
    if isinstance(value, dict):
        return {key.lower(): each for key, each in value.items()}
    return list(map(_in_lower_case, value)) if isinstance(value, list) else value


def _register(base: Any, value: Any) -> Any:
    """A number changes only the factory's value. False hides the register, which still acts."""
    if not isinstance(base, dict) or not isinstance(value, int):
        return value
    if value is False:
        return base | {"values": ""}
    keeps_range = value in Values(base.get("values", ""))
    return (base if keeps_range else {}) | {"factory": value}


def _checked(tables: _Tables) -> Model:
    try:
        model = msgspec.convert(tables, Model, dec_hook=lambda kind, value: kind(value))
    except msgspec.ValidationError as error:
        raise ValueError(_with_key(str(error), tables)) from None
    known = {*CALL_FACTS, *model.registers}
    known |= {f"dial:{modifier}" for modifier in model.syntax.dial_modifiers}
    for name, row in model.settings.items():
        known |= {slot_name(name, place) for place in range(len(row))}
        known.add(f"listen:{name}")
        if any(setting.factory not in setting.values for setting in row):
            raise ValueError(f"the factory value of {name} is not among its values")
    for name, register in model.registers.items():
        if int(name[1:]) > 255 or any(span.stop > 256 for span in register.values.ranges):
            raise ValueError(f"{name}: a register's number and values go up to 255")
    conditions: list[Condition] = list(model.when.values())
    conditions += (piece.when for pieces in model.results.values() for piece in pieces)
    named = {name for condition in conditions for name in condition.names()}
    if unknown := sorted((named | model.speed_limits.keys()) - known):
        raise ValueError(f"it refers to {unknown[0]}, which is not among its settings or registers")
    return model


def _with_key(problem: str, tables: _Tables) -> str:
    """msgspec writes `[...]` for the key of a bad entry. Find the entry, and name it."""
    found = re.search(r"\$\.(\w+)", problem)
    if found and isinstance(table := tables.get(found[1]), dict):
        for key, value in table.items():
            try:
                alone = {"name": "", found[1]: {key: value}}
                msgspec.convert(alone, Model, dec_hook=lambda kind, value: kind(value))
            except msgspec.ValidationError as error:
                why = str(error).partition(" - at ")[0]
                why = next((words for end, words in _CHARSETS.items() if end in why), why)
                return f"{key!r} under [{found[1]}]: {why}"
    return problem.replace("`$.", "`")
