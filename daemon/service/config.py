"""The daemon's configuration: a TOML file, overridden by the command line."""

import difflib
import re
import tomllib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from teled.daemon.api import paths
from teled.daemon.line.modem import ModemSettings
from teled.daemon.seats.secret import spelt
from teled.daemon.system import has_posix
from teled.games import text_files
from teled.games.players import parse_level
from teled.games.protocol import GameError
from teled.games.text import is_printable
from teled.wire.kinds import MAX_NAME

VERSION = 1
MAX_BYTES = 64 << 10
MAX_SECRET = 4096  # bytes
MAX_LINES = 64
BOT_CALL_LIMIT = 120.0  # minutes, when nobody is there to hang up on a caller
GUEST_IDLE_TIMEOUT = 300.0  # seconds, on a modem, which one quiet guest would keep from all others
SERVICE_FOLDER = Path("/etc/teled")
FILE_NAME = "teled.toml"

Flow = Literal["none", "rtscts", "xonxoff"]
StructT = TypeVar("StructT", bound=Struct)

_PATH_KEYS = ("socket", "state_dir", "record", "secret_file")


class ConfigError(ValueError):
    """One line that names the file or flag, and the key."""


class LineConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keys of a `[[line]]` table. At the top of the file or as flags, they are every line's."""

    port: str = ""
    baud: Annotated[int, Meta(ge=300, le=115200)] = 2400
    flow: Flow = "none"
    direct: bool = False
    auto_answer: bool = False
    rings: Annotated[int, Meta(ge=1, le=255)] = 1
    idle_timeout: Annotated[float, Meta(ge=0, le=1e9)] = 0  # seconds; 0 is never
    redial: Annotated[int, Meta(ge=0, le=1000)] = 3
    secret_file: str | None = None
    guests: bool = False
    ssh: bool = False
    call_limit: Annotated[float, Meta(ge=0, le=1e6)] = 0  # minutes; 0 is none
    modem: ModemSettings = msgspec.field(default_factory=ModemSettings)


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each key is a flag of the same name, except `version` and the tables."""

    version: int = VERSION
    name: str = "teled"
    socket: str | None = None
    socket_group: str | None = None
    state_dir: str | None = None
    record: str | None = None
    bot: float | None = None
    max_callers: Annotated[int, Meta(ge=1, le=100_000)] = 500
    call_log: bool = True
    game_limit: Annotated[int, Meta(ge=0, le=10_000)] = 500  # a day from one caller; 0 is none
    line: tuple[LineConfig, ...] = ()

    def __post_init__(self) -> None:
        if self.bot is not None:
            try:
                parse_level(self.bot)
            except GameError as error:
                raise ValueError(f"bot: {error}") from None
        is_short = len(self.name.encode(errors="replace")) <= MAX_NAME
        if not (self.name.strip() and is_printable(self.name) and is_short):
            raise ValueError(f"name: must be 1 to {MAX_NAME} bytes of printable text")


_LINE_KEYS = LineConfig.__struct_fields__
_TOP_KEYS = (*Config.__struct_fields__, *_LINE_KEYS)


def station_paths(name: str, state_dir: Path | None = None) -> dict[str, str]:
    """The settings `socket` and `state_dir`, for a command that keeps a store of its own.

    With a `state_dir` of the user's choice it is another station, and has a socket of its own.
    """
    if state_dir is not None:
        name = f"{name}-{zlib.crc32(bytes(state_dir.resolve())):08x}"
    folder = state_dir or paths.state_root() / name
    socket = {"socket": str(paths.named_socket(name))} if has_posix() else {}
    return socket | {"state_dir": str(folder)}


def default_file(instance: str | None) -> Path | None:
    """The file to read when none is named: a service instance's, or else the user's."""
    if instance is None:
        candidates = [paths.user_config_file()]
    else:
        candidates = [SERVICE_FOLDER / f"{instance}.toml", SERVICE_FOLDER / FILE_NAME]
    try:
        return next((path for path in candidates if path.exists()), None)
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename}: {error.strerror}") from error


def load(
    path: Path | None, overrides: Mapping[str, object], defaults: Mapping[str, object] | None = None
) -> Config:
    """Defaults, then a file, then each override that is not None. Raises ConfigError.

    The override `port` may be several. Each then has the settings of the file's line of that port.
    """
    values = {**(defaults or {}), **(_read(path) if path else {})}
    tables = values.pop("line", [])
    _config(values, tables or [{}], f"{path}: ")
    given = {key: value for key, value in overrides.items() if value not in (None, ())}
    ports: Any = given.pop("port", None) or (() if tables else values.get("port", ()))
    if ports := [ports] if isinstance(ports, str) else ports:
        tables = [next((t for t in tables if t.get("port") == p), {"port": p}) for p in ports]
    names = [table.get("port") for table in tables]
    if None in names or len(set(names)) != len(names) or len(names) > MAX_LINES:
        raise ConfigError(
            f"port: each line needs a port of its own, and there are {MAX_LINES} at most"
        )
    line_flags = {key: value for key, value in given.items() if key in _LINE_KEYS}
    return _config(values | given, [table | line_flags for table in tables], "--")


def _config(values: dict[str, Any], tables: Sequence[dict[str, Any]], source: str) -> Config:
    config = _validate({k: v for k, v in values.items() if k not in _LINE_KEYS}, Config, source)
    common = {key: value for key, value in values.items() if key in _LINE_KEYS}
    _validate(common, LineConfig, source)
    lines = tuple(_line(common | table, config, source) for table in tables)
    return msgspec.structs.replace(config, line=lines)


def _line(values: dict[str, Any], config: Config, source: str) -> LineConfig:
    line = _validate(values, LineConfig, source)
    implied: dict[str, object] = {}
    if line.port.lower().startswith("listen://"):
        implied = {"direct": True, "ssh": line.guests}  # a friend connects, not a modem
    elif line.guests and not line.direct:
        implied = {"idle_timeout": GUEST_IDLE_TIMEOUT}
    if config.bot is not None:
        implied |= {"auto_answer": True, "call_limit": BOT_CALL_LIMIT}
    return _validate(implied | values, LineConfig, source)


def read_secret(path: Path) -> bytes:
    """The secret, alike however an editor saved it. Raises ConfigError."""
    data = _contents(path, MAX_SECRET, f"the secret file {path}")
    try:
        secret = spelt(text_files.decode(data).replace("\r\n", "\n"))
    except UnicodeError:  # random bytes make a good secret too
        secret = data.strip()
    if not secret:
        raise ConfigError(f"the secret file {path} is empty")
    return secret


def _contents(path: Path, most: int, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {name}: {error.strerror}") from error
    if len(data) > most:
        raise ConfigError(f"{name}: it is longer than {most} bytes")
    return data


def _read(path: Path) -> dict[str, Any]:
    data = _contents(path, MAX_BYTES, str(path))
    try:
        text = re.sub("\r\n?", "\n", text_files.decode(data))
        return _normalized(_parse(text), _TOP_KEYS, "", path.parent)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}") from error


def _parse(text: str) -> dict[str, Any]:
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


def _normalized(
    table: dict[str, Any], keys: Sequence[str], prefix: str, folder: Path
) -> dict[str, Any]:
    """The table with its keys in lower case and with underscores. Refuses unknown keys."""
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key == "version" and not prefix and value != VERSION:
            raise ValueError(f"version: this teled reads version {VERSION}, not {value!r}")
        if key not in keys:
            raise ValueError(f"unknown key {prefix + written!r}{_hint(key, keys)}")
        if key in values:
            raise ValueError(f"{prefix}{key} is given twice")
        if key == "modem" and isinstance(value, dict):
            value = _normalized(value, ModemSettings.__struct_fields__, "modem.", folder)
        elif key == "line":
            if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
                raise ValueError("line: write [[line]], with two brackets, above each line's keys")
            value = [_normalized(each, _LINE_KEYS, "line.", folder) for each in value]
        elif key in _PATH_KEYS and isinstance(value, str) and value:
            value = str(folder / _expand(value))
        values[key] = value.lower() if key == "flow" and isinstance(value, str) else value
    return values


def _hint(key: str, keys: Sequence[str]) -> str:
    if key in _TOP_KEYS:
        return "; it belongs above [modem] and [[line]]"
    if key in ModemSettings.__struct_fields__:
        return "; it belongs under [modem]"
    close = difflib.get_close_matches(key, keys, 1)
    return f"; did you mean {close[0]}?" if close else ""


def _validate(values: dict[str, Any], kind: type[StructT], source: str) -> StructT:
    def named(key: str) -> str:
        return source + (key.replace("_", "-") if source == "--" else key)

    for key in ("port", *_PATH_KEYS):
        if isinstance(value := values.get(key), str) and (not value or "\0" in value):
            raise ConfigError(f"{named(key)}: {value!r} is no path")
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        key, problem = (place, problem) if place else problem.split(": ", 1)
        if problem.startswith(f"{key}."):  # a table's own check, which names the key in full
            raise ConfigError(f"{source}{problem}") from error
        if key == "flow":
            problem = f"must be one of {', '.join(get_args(Flow))}"
        elif " | null" in problem:  # which TOML cannot write
            problem = f"{problem.replace(' | null', '')}; leave it out for the default"
        raise ConfigError(f"{named(key)}: {problem[0].lower()}{problem[1:]}") from error
