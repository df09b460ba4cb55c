"""For commands that work with or without a daemon: finds the stations, running or not."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from teled.daemon.api import methods, paths
from teled.daemon.cli.connecting import MethodMaker, failing, sends, show_reply
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.client import ApiError, BlockingClient, Disconnected
from teled.daemon.client.discovery import running_sockets

if TYPE_CHECKING:
    from teled.daemon.store.store import Store

SERVICE_STATE = Path("/var/lib/teled")
SOLO_FOLDER = "solo"
# These find nothing to change in the files of an earlier release.
_NEED_NO_IMPORT = (*methods.LOOKING, methods.ForgetKey, methods.ClearMail)

state_dir_option = click.option(
    "--state-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Use this state folder, whether or not a daemon is running on it.",
)


@dataclass(frozen=True, slots=True)
class FoundStation:
    """It has no `folder` if this user may not read that, and no `client` if it is not running."""

    folder: Path | None
    client: BlockingClient | None = None
    is_named: bool = False  # by an option or the environment

    @property
    def readable_folder(self) -> Path:
        if self.folder is None:
            raise CommandFailed("the daemon's store cannot be read: do this as the daemon's user")
        return self.folder

    def ask(self, method: methods.Method) -> Any:
        """Carry out one of the owner's methods, in the daemon or else on the store."""
        from teled.daemon.hall.closed import do_while_closed
        from teled.daemon.store import folder as folders

        if self.client:
            return self.client.call(method)
        folder = self.readable_folder
        if isinstance(method, methods.SetPassword) and folders.is_held(folder):
            raise CommandFailed(f"a daemon is running on {folder}: give its --socket")
        only_looks = isinstance(method, _NEED_NO_IMPORT) or method == methods.SetWelcome()
        is_unimported = not (folder / folders.STORE_FILE).exists()
        opener = folders.open_to_read if only_looks and is_unimported else folders.open_to_write
        with closing(opener(folder)) as store:
            return do_while_closed(store, method, os.urandom, time.time())

    @contextmanager
    def reading(self) -> "Iterator[Store]":
        from teled.daemon.store.folder import explained, open_to_read

        with closing(open_to_read(self.readable_folder)) as store, explained(self.readable_folder):
            yield store


@contextmanager
def all_stations(
    socket: str | None, state_dir: Path | None, *, may_be_new: bool = False
) -> Iterator[list[FoundStation]]:
    """The one that is named, or else all of the user's, those that are running first."""
    from teled.daemon.store.folder import StateError, is_state_folder

    if state_dir is not None and socket is not None:
        raise BadInput("give either --socket or --state-dir")
    if state_dir is not None and not (may_be_new or is_state_folder(state_dir)):
        raise BadInput(f"{state_dir} is not a state folder of teled's, or cannot be read")
    with failing(), ExitStack() as stack:
        chosen = socket or os.environ.get("TELED_SOCKET")
        found: list[FoundStation] = []
        for path in [chosen] if chosen else running_sockets():
            with suppress(*(() if chosen and not state_dir else (Disconnected,))):
                client = stack.enter_context(BlockingClient(path))
                found.append(FoundStation(_folder_of(client), client, bool(chosen or state_dir)))
        if state_dir is not None:
            found = [each for each in found if each.folder == state_dir.resolve()]
            found = found or [FoundStation(state_dir, is_named=True)]
        elif not chosen:
            running = {each.folder for each in found}
            found += [FoundStation(each) for each in _own_folders() if each not in running]
        try:
            yield found
        except StateError as error:
            raise CommandFailed(str(error)) from error


@contextmanager
def one_station(
    socket: str | None, state_dir: Path | None, *, may_be_new: bool = False
) -> Iterator[FoundStation]:
    """The one that is named, or the only one running, or the daemon's, or the only one.

    For what `may_be_new`, the daemon's store is made rather than solo's used.
    """
    with all_stations(socket, state_dir, may_be_new=may_be_new) as found:
        usual = daemons_folder()
        hosts = [e for e in found if e.is_named or not e.folder or e.folder.name != SOLO_FOLDER]
        running = [each for each in hosts if each.client]
        found = hosts or ([] if may_be_new else found)
        for choice in (running, [each for each in found if each.folder == usual], found):
            if len(choice) == 1:
                yield choice[0]
                return
        if found:
            listed = ", ".join(str(each.folder or "one that is running") for each in found)
            raise CommandFailed(f"choose a station with --socket or --state-dir: {listed}")
        yield FoundStation(usual)


def sends_to_a_station(*examples: str) -> Callable[[MethodMaker], click.Command]:
    """As `sends`, for a method that needs no daemon."""

    def send(method: methods.Method, as_json: bool, **places: Any) -> None:
        with one_station(**places, may_be_new=isinstance(method, methods.SetWelcome)) as station:
            show_reply(method, msgspec.to_builtins(station.ask(method)), as_json)

    return lambda make: state_dir_option(sends(*examples, by=send)(make))


def daemons_folder() -> Path:
    """Where a daemon that is started with no --state-dir keeps its store."""
    configured = None
    if os.access(file := paths.user_config_file(), os.R_OK):
        from teled.daemon.service import config  # slow to import

        with suppress(config.ConfigError):  # the daemon reports that
            configured = config.load(file, {}).state_dir
    return Path(configured or paths.default_state_dir()).resolve()


def _folder_of(client: BlockingClient) -> Path | None:
    with suppress(ApiError):
        file = Path(client.call(methods.GetStoreFile()))
        return file.parent if os.access(file, os.R_OK) else None
    return None


def _own_folders() -> list[Path]:
    """The configured one, the user's default ones, and those of services that may be read."""
    from teled.daemon.store.folder import has_moved, is_state_folder

    found = [daemons_folder()]
    for root, pattern in ((paths.state_root(), "*"), (SERVICE_STATE, "*"), (SERVICE_STATE, "*/*")):
        with suppress(OSError):
            found += sorted(root.glob(pattern))
    folders = dict.fromkeys(each.resolve() for each in found if is_state_folder(each))
    return [each for each in folders if not has_moved(each)]
