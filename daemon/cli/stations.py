"""For commands that work with or without a daemon: finds the daemon, or else state folders."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from teled.daemon.api import paths
from teled.daemon.cli.connecting import failing
from teled.daemon.cli.failure import BadInput
from teled.daemon.client import BlockingClient
from teled.daemon.client.discovery import Disconnected, NoDaemon

SERVICE_STATE = Path("/var/lib/teled")

state_dir_option = click.option(
    "--state-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Use this state folder, and no daemon. With no daemon, the default is all of yours.",
)


@contextmanager
def daemon_or_folders(
    socket: str | None, state_dir: Path | None
) -> Iterator[BlockingClient | list[Path]]:
    """A client of the running daemon, or else the state folders to use, of which there are some."""
    with failing():
        if state_dir is not None:
            if socket is not None:
                raise BadInput("give either --socket or --state-dir")
            if not _is_state_folder(state_dir):
                raise BadInput(f"{state_dir} is not a state folder of teled's, or cannot be read")
            yield [state_dir]
            return
        try:
            client = BlockingClient(socket)
        except Disconnected as error:
            folders = own_state_folders() if isinstance(error, NoDaemon) and socket is None else []
            if not folders:
                advice = "To use a state folder instead, give --state-dir"
                raise Disconnected(f"{error}. {advice}") from None
        else:
            with client:
                yield client
            return
        yield folders


def own_state_folders() -> list[Path]:
    """The configured one, the user's default ones, and those of services that may be read."""
    from teled.daemon.service import config

    found: list[Path] = []
    with suppress(config.ConfigError):  # the daemon reports that
        if configured := config.load(config.default_file(None), {}).state_dir:
            found.append(Path(configured))
    for root in (paths.state_root(), SERVICE_STATE):
        with suppress(OSError):
            found += sorted(root.iterdir())
    return list({each.resolve(): each for each in found if _is_state_folder(each)}.values())


def _is_state_folder(path: Path) -> bool:
    from teled.daemon.service.storage.folder import GAMES_FOLDER

    try:
        return (path / GAMES_FOLDER).is_dir()
    except OSError:
        return False
