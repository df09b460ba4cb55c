"""`teled --port PORT`: the daemon, in the foreground."""

from collections.abc import Mapping
from pathlib import Path

import trio

from teled.daemon.api.errors import SocketError
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.service import config, logs, systemd
from teled.daemon.service.daemon import START_ERRORS, serve
from teled.daemon.service.ports import check_port_name


def is_configured() -> bool:
    """Whether the user has a configuration file, even one that cannot be read."""
    try:
        return config.default_file(None) is not None
    except config.ConfigError:
        return True


def run(file: Path | None, instance: str | None, flags: Mapping[str, object]) -> None:
    """Serve until a signal, or fail with one line."""
    from teled.daemon.api.server.listener import group_id  # which needs POSIX

    try:
        defaults = systemd.instance_defaults(instance) if instance else {}
        settings = config.load(file or config.default_file(instance), flags, defaults)
        if not settings.line:
            raise ValueError("no port: give --port, as in `teled --port /dev/ttyUSB0`")
        for line in settings.line:
            check_port_name(line.port)
        if settings.socket_group is not None:
            group_id(settings.socket_group)
    except (ValueError, SocketError) as error:
        raise BadInput(str(error)) from error
    logs.to_standard_error()
    try:
        trio.run(serve, settings)
    except START_ERRORS as error:
        logs.flush()
        raise (BadInput if isinstance(error, config.ConfigError) else CommandFailed)(
            str(error)
        ) from error
