"""Where a daemon's socket and store are kept, unless the user says otherwise."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from teled.daemon.api.errors import SocketError
from teled.daemon.system import user_id

SERVICE_FOLDER = Path("/run/teled")
LOGIN_FOLDERS = Path("/run/user")
SLUG_TAIL_CHARS = 20  # a socket's whole path has about a hundred bytes


def port_slug(port: str) -> str:
    """A short file name that no other port has: `ttyUSB0`, or `example-org-2323-f14143c5`."""
    from hashlib import sha256  # slow to import, and clients have no use for it

    # Links are not followed: /dev/serial/by-id names a modem, whichever ttyUSB it is today.
    name = port if "://" in port else os.path.abspath(port)  # noqa: PTH100
    if plain := re.fullmatch(rf"/dev/([A-Za-z0-9]{{1,{SLUG_TAIL_CHARS}}})", name):
        return plain[1]
    words = "-".join(re.findall("[A-Za-z0-9]+", name.rpartition("/")[2]))
    digest = sha256(os.fsencode(name)).hexdigest()[:8]
    return f"{words[-SLUG_TAIL_CHARS:].lstrip('-') or 'port'}-{digest}"


def default_socket(port: str) -> Path:
    """The socket of a port's daemon. Raises SocketError if the user's folder is not safe."""
    return named_socket(port_slug(port))


def named_socket(name: str) -> Path:
    """A socket where clients look for one. Raises SocketError if the user's folder is not safe."""
    return (_from_environment("RUNTIME_DIRECTORY") or _user_folder(make=True)) / f"{name}.sock"


def door_socket(socket: Path) -> Path:
    """Where the daemon with this socket takes the callers that `teled door` brings."""
    return socket.with_name(socket.name.removesuffix(".sock") + ".door")


def default_state_dir() -> Path:
    """The folder of the daemon's store. It is the same whatever the ports are."""
    return state_root() / "daemon"


def state_root() -> Path:
    """The folder that holds the default state folders."""
    from platformdirs import user_state_path  # as slow as hashlib

    return _from_environment("STATE_DIRECTORY") or user_state_path("teled")


def user_config_file() -> Path:
    from platformdirs import user_config_path

    return user_config_path("teled") / "teled.toml"


def socket_folders() -> list[Path]:
    """The folders that hold default sockets, each directly or in a folder of its own."""
    try:
        return [_user_folder(make=False), SERVICE_FOLDER]
    except SocketError:
        return [SERVICE_FOLDER]


def _user_folder(*, make: bool) -> Path:
    # cron and su leave the variable unset or wrong, though the user's folder may well exist.
    for runtime in (_from_environment("XDG_RUNTIME_DIR"), LOGIN_FOLDERS / str(user_id())):
        with suppress(OSError):
            if runtime and runtime.stat().st_uid == user_id():
                return runtime / "teled"
    # Anyone can make this one first, so it is trusted only if it is ours and closed.
    folder = (_from_environment("TMPDIR") or Path("/tmp")) / f"teled-{user_id()}"
    try:
        if make:
            folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError as error:
        if make:
            raise SocketError(f"cannot make {folder}: {error.strerror}; give --socket") from None
        return folder
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != user_id() or found.st_mode & 0o022:
        raise SocketError(f"{folder} is not a private folder of yours; remove it or give --socket")
    return folder


def _from_environment(variable: str) -> Path | None:
    # systemd joins several folders with colons, and XDG says to ignore a relative one.
    path = Path(os.environ.get(variable, "").partition(":")[0])
    return path if path.is_absolute() else None
