"""Joins the flags of `teled emulate` and its configuration file into one set of options.

The file has a key for each flag, and a flag that is given overrides it.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from teled.emulator.faults import Faults
from teled.emulator.models import MODEL_NAMES

VERSION = 1
FILE_BYTES = 512 * 1024  # ten thousand entries of a phone book
DEFAULT_NUMBERS = ("5550001", "5550002")

PAIR_OPTIONS = {  # each is a table in the file
    "device": "NUMBER=PATH",
    **dict.fromkeys(("tcp", "ip232", "rfc2217"), "NUMBER=[HOST:]PORT"),
    **dict.fromkeys(("listen", "book"), "NUMBER=ADDRESS"),
    "alias": "ALIAS=NUMBER",
}
FAULT_TYPES: dict[str, Any] = {fault.name: fault.type for fault in fields(Faults)}
MODEM_TYPES = {"baud": int, "name": str, "personality": list, **FAULT_TYPES}
MODEM_TYPES |= {"model": str, "init": str}
FILE_TYPES = {
    **{key: kind for key, kind in MODEM_TYPES.items() if key != "name"},
    **dict.fromkeys(("dir", "state_dir", "run", "mode", "busy_text"), str),
    **dict.fromkeys(("fast", "unpaced", "control_lines", "dial_hosts", "verbose"), bool),
    **dict.fromkeys(("modems", *PAIR_OPTIONS), dict),
    "seed": int,
}
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: "a name or a list of names",
    dict: "a table",
}


def gather(context: click.Context) -> dict[str, Any]:
    """Every option by its name. `modems` is a list of numbers with their own options."""
    flags = context.params
    stored = read_file(flags["config"]) if flags["config"] else {}
    options = flags | {
        name: value
        for name, value in stored.items()
        if context.get_parameter_source(name) is ParameterSource.DEFAULT
    }
    for name in PAIR_OPTIONS:
        options[name] = stored.get(name, {}) | _parse_pairs(name, flags[name])
    options["modems"] = [
        *stored.get("modems", {}).items(),
        *map(_parse_modem, flags["modems"]),
    ] or [(number, {}) for number in DEFAULT_NUMBERS]
    folder = options["dir"]
    if folder is None:
        raise ValueError("name a folder for the ptys, as in `teled emulate /tmp/modems`")
    if str(folder).partition(",")[0].isdecimal() and not folder.is_dir():
        raise ValueError(f"DIR comes before the numbers; for a folder of that name, make {folder}")
    if options["control_lines"] and options["run"] is None:
        raise ValueError("--control-lines reaches only what --run starts: try --run $SHELL")
    if (mode := options["mode"]) is not None:
        if not re.fullmatch("0?[0246]{3}", mode):
            raise ValueError(f"--mode takes permissions to read and write, as in 666, not {mode!r}")
        options["mode"] = int(mode, 8)
    return options


def _parse_pairs(name: str, entries: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for entry in entries:
        key, _, value = entry.partition("=")
        if not value:
            form = PAIR_OPTIONS[name].replace("ADDRESS", "[HOST:]PORT")
            raise ValueError(f"--{name} takes {form}, not {entry!r}")
        if key in pairs:
            raise ValueError(f"--{name} names {key} twice")
        pairs[key] = value
    return pairs


def _parse_modem(text: str) -> tuple[str, dict[str, Any]]:
    number, *pairs = text.split(",")
    own: dict[str, Any] = {}
    for pair in pairs:
        written, _, value = pair.partition("=")
        kind = MODEM_TYPES[key := _known_key(written, MODEM_TYPES, "a modem")]
        try:
            if kind is list:
                own.setdefault(key, []).append(value)
            else:
                own[key] = click.BOOL(value or "yes") if kind is bool else kind(value)
        except (ValueError, click.BadParameter):
            raise ValueError(f"{value!r} is no value for {key}, in {text!r}") from None
    return number, own


def _known_key(written: str, known: Mapping[str, type], owner: str) -> str:
    key = written.strip().lower().replace("-", "_")
    if key not in known:
        raise ValueError(f"{owner} has no option {key!r}: choose from {', '.join(known)}")
    return key


def read_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse_file(file.read(FILE_BYTES + 1), path.absolute().parent)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_file(data: bytes, folder: Path = Path()) -> dict[str, Any]:
    """Relative paths start from `folder`. Raises ValueError."""
    from teled.emulator.models.file import parse_toml

    if len(data) > FILE_BYTES:
        raise ValueError(f"it is over {FILE_BYTES // 1024} KiB")
    table = parse_toml(data)
    for written in [key for key in table if key.lower() == "version"]:
        if (version := table.pop(written)) != VERSION:
            raise ValueError(f"this teled reads version {VERSION}, not {version!r}")
    values = _checked(table, FILE_TYPES, "the emulator", folder)
    for number, own in values.get("modems", {}).items():
        if not isinstance(own, dict):
            raise ValueError(f"modem {number} must be a table, as in [modems.5550001]")
        values["modems"][number] = _checked(own, MODEM_TYPES, f"modem {number}", folder)
    for name in PAIR_OPTIONS.keys() & values.keys():
        for key, value in values[name].items():
            if type(value) not in (str, int):
                raise ValueError(
                    f"[{name}] takes {PAIR_OPTIONS[name]}, each in quotes: see {key!r}"
                )
            values[name][key] = str(folder / str(value) if name == "device" else value)
    return values


def _checked(
    table: dict[str, Any], types: Mapping[str, type], owner: str, folder: Path
) -> dict[str, Any]:
    values = {}
    for written, value in table.items():
        kind = types[key := _known_key(written, types, owner)]
        if key in values:
            raise ValueError(f"{key} is given twice")
        if type(value) is int and key == "mode":
            value = str(value)
        elif type(value) is str and kind is list:
            value = [value]
        fits = type(value) is kind or (kind, type(value)) == (float, int)
        if not fits or (kind is list and not all(isinstance(name, str) for name in value)):
            raise ValueError(f"{key} must be {_TYPE_NAMES[kind]}, not {value!r}")
        if key in ("dir", "state_dir") or (key == "model" and value.lower() not in MODEL_NAMES):
            value = folder / os.path.expanduser(value)  # noqa: PTH111 (pathlib's can raise)
        values[key] = value
    return values
