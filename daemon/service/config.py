"""The daemon's configuration: a TOML file, overridden by the command line."""

import codecs
import difflib
import re
import tomllib
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from teled.daemon.api import paths
from teled.daemon.line.modem import ModemSettings
from teled.games.players import parse_level
from teled.games.protocol import GameError
from teled.games.text import is_printable
from teled.wire.greeting import MAX_NAME

VERSION = 1
MAX_BYTES = 64 << 10
MAX_LINE_DOTS = 100  # tomllib takes quadratic time and memory in the parts of a dotted key
BOT_CALL_LIMIT = 120.0  # minutes, when nobody is there to hang up on a caller
SERVICE_FOLDER = Path("/etc/teled")
FILE_NAME = "teled.toml"

Flow = Literal["none", "rtscts", "xonxoff"]

_PATH_KEYS = ("socket", "state_dir", "record", "secret_file")


class ConfigError(ValueError):
    """One line that names the file or flag, and the key."""


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each key is a flag of the same name, except `version` and the `[modem]` table."""

    version: int = VERSION
    port: str | None = None
    baud: Annotated[int, Meta(ge=300, le=115200)] = 2400
    flow: Flow = "none"
    direct: bool = False
    auto_answer: bool = False
    rings: Annotated[int, Meta(ge=1, le=255)] = 1
    idle_timeout: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    redial: Annotated[int, Meta(ge=0, le=1000)] = 3
    name: str = "teled"
    socket: str | None = None
    socket_group: str | None = None
    state_dir: str | None = None
    record: str | None = None
    secret_file: str | None = None
    guests: bool = False
    bot: float | None = None
    call_limit: Annotated[float, Meta(ge=0, le=1e6)] = 0  # minutes; 0 is none
    call_log: bool = True
    game_limit: Annotated[int, Meta(ge=0, le=10_000)] = 500  # a day from one caller; 0 is none
    modem: ModemSettings = msgspec.field(default_factory=ModemSettings)

    def __post_init__(self) -> None:
        if self.bot is not None:
            try:
                parse_level(self.bot)
            except GameError as error:
                raise ValueError(f"bot: {error}") from None
        if not (
            self.name.strip() and is_printable(self.name) and len(self.name.encode()) <= MAX_NAME
        ):
            raise ValueError(f"name: must be 1 to {MAX_NAME} bytes of printable text")
        for key in ("port", *_PATH_KEYS):
            if (value := getattr(self, key)) is not None and (not value or "\0" in value):
                raise ValueError(f"{key}: {value!r} is no path")


def station_paths(name: str, state_dir: Path | None = None) -> dict[str, str]:
    """The settings `socket` and `state_dir`, for a station that is named whatever its port.

    With a `state_dir` of the user's choice it is another station, and has a socket of its own.
    """
    if state_dir is not None:
        name = f"{name}-{zlib.crc32(bytes(state_dir.resolve())):08x}"
    folder = state_dir or paths.state_root() / name
    return {"socket": str(paths.named_socket(name)), "state_dir": str(folder)}


def default_file(instance: str | None) -> Path | None:
    """The file to read when none is named: a service instance's, or else the user's."""
    from platformdirs import user_config_path

    if instance is None:
        candidates = [user_config_path("teled") / FILE_NAME]
    else:
        candidates = [SERVICE_FOLDER / f"{instance}.toml", SERVICE_FOLDER / FILE_NAME]
    try:
        return next((path for path in candidates if path.exists()), None)
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename}: {error.strerror}") from error


def load(
    path: Path | None, overrides: Mapping[str, object], defaults: Mapping[str, object] | None = None
) -> Config:
    """Defaults, then a file, then each override that is not None. Raises ConfigError."""
    values = {**(defaults or {}), **(_read(path) if path else {})}
    _validate(values, f"{path}: ")
    given = {key: value for key, value in overrides.items() if value is not None}
    config = _validate(values | given, "--")
    implied: dict[str, object] = {}
    if config.port and config.port.lower().startswith("listen://"):
        implied["direct"] = True  # a friend connects, not a modem
    if config.bot is not None:
        implied |= {"auto_answer": True, "call_limit": BOT_CALL_LIMIT}
    return _validate(implied | values | given, "--")


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is longer than {MAX_BYTES} bytes")
        utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
        values = _normalize_keys(_parse(re.sub("\r\n?", "\n", text)), Config, "")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise ConfigError(f"{path}: it is not UTF-8 text") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}") from error
    for key in _PATH_KEYS:
        if isinstance(value := values.get(key), str) and value:
            values[key] = str(path.parent / _expand(value))
    if isinstance(flow := values.get("flow"), str):
        values["flow"] = flow.lower()
    return values


def _parse(text: str) -> dict[str, Any]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(re.findall(r"\.+", line)) > MAX_LINE_DOTS and not line.lstrip().startswith("#"):
            raise ValueError(f"line {number} has more than {MAX_LINE_DOTS} dots")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if not (place := re.fullmatch(r"Invalid value \(at line (\d+), .*", str(error))):
            raise
        key = re.match(r"\s*([\w.-]+)\s*=", text.split("\n")[int(place[1]) - 1])
        named = f"{key[1]}: " if key else ""
        raise ValueError(
            f"{named}line {place[1]} has no valid value: text goes in quotes,"
            " and a switch is true or false"
        ) from error


def _expand(path: str) -> Path:
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):  # no such user, so it is an ordinary name
        return Path(path)


def _normalize_keys(table: dict[str, Any], kind: type[Struct], prefix: str) -> dict[str, Any]:
    """The table with its keys in lower case and with underscores. Refuses unknown keys."""
    values = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key == "version" and kind is Config and value != VERSION:
            raise ValueError(f"version: this teled reads version {VERSION}, not {value!r}")
        if key not in kind.__struct_fields__:
            close = difflib.get_close_matches(key, kind.__struct_fields__, 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            if kind is not Config and key in Config.__struct_fields__:
                hint = "; it belongs above [modem]"
            elif kind is Config and key in ModemSettings.__struct_fields__:
                hint = "; it belongs under [modem]"
            raise ValueError(f"unknown key {prefix + written!r}{hint}")
        if key in values:
            raise ValueError(f"{prefix}{key} is given twice")
        nested = kind is Config and key == "modem" and isinstance(value, dict)
        values[key] = _normalize_keys(value, ModemSettings, "modem.") if nested else value
    return values


def _validate(values: dict[str, Any], source: str) -> Config:
    try:
        return msgspec.convert(values, Config)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        key, problem = (place, problem) if place else problem.split(": ", 1)
        if problem.startswith(f"{key}."):  # a table's own check, which names the key in full
            raise ConfigError(f"{source}{problem}") from error
        if key == "flow":
            problem = f"must be one of {', '.join(get_args(Flow))}"
        elif " | null" in problem:  # which TOML cannot write
            problem = f"{problem.replace(' | null', '')}; leave it out for the default"
        key = key.replace("_", "-") if source == "--" else key
        raise ConfigError(f"{source}{key}: {problem[0].lower()}{problem[1:]}") from error
