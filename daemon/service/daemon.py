"""Puts a daemon together from its configuration, and runs it."""

import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path

import trio

from teled.daemon.api import paths
from teled.daemon.api.errors import SocketError
from teled.daemon.api.schema import AnyEvent, Status, StatusChanged
from teled.daemon.hall.room import HallSettings
from teled.daemon.line.settings import LineSettings
from teled.daemon.service import ssh, systemd
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.config import Config, ConfigError, LineConfig, read_secret
from teled.daemon.service.doors import Doors
from teled.daemon.service.lines import Lines
from teled.daemon.service.ports import PortHeld
from teled.daemon.service.runner import Runner
from teled.daemon.service.syncing import Syncer
from teled.daemon.station.connection import Recorder
from teled.daemon.station.station import Station
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.folder import (
    STORE_FILE,
    FolderInUse,
    StateError,
    has_moved,
    holding,
    is_state_folder,
)
from teled.daemon.store.store import Store
from teled.daemon.system import allow_open_files, has_posix, stop_signals

# Why a daemon may fail to start. Each one's text is a line for people.
START_ERRORS = (SocketError, StateError, ConfigError, PortHeld, StorageFailed)
# Of the five seconds that a stop may take; the rest is for closing the ports and the socket.
HANG_UP_S = 4.0
FILES_A_CALLER, SPARE_FILES = 4, 1024
ADD_A_LINE = "give that one this line as another --port, or give this one its own --state-dir"

log = logging.getLogger(__name__)


async def serve(config: Config) -> None:
    """Run as a process's one job, until a signal. Raises one of START_ERRORS."""
    with trio.open_signal_receiver(*stop_signals()) as signals:
        async with running(config) as daemon, trio.open_nursery() as nursery:
            daemon.runner.listen(_tell_systemd)
            nursery.start_soon(systemd.feed_watchdog)
            systemd.notify("READY=1")
            _notify_status(daemon.station.statuses.current())
            await anext(signals)
            systemd.notify("STOPPING=1")
            nursery.cancel_scope.cancel()
    log.info("stopped")


@asynccontextmanager
async def running(
    config: Config,
    *,
    secret: Callable[[Store], bytes | None] = lambda store: None,
    if_in_use: str = ADD_A_LINE,
) -> AsyncIterator["Daemon"]:
    """Run a daemon for the length of a block, and then hang up. Raises one of START_ERRORS.

    `secret` gives the secret of each line that has no file for one. `if_in_use` is the advice
    to give if another daemon has the store.
    """
    failure = None
    with ExitStack() as stack:
        daemon = Daemon(config, stack, secret, if_in_use)
        try:
            async with trio.open_nursery() as nursery:
                await nursery.start(daemon.run)
                try:
                    yield daemon
                finally:
                    await daemon.stop()
        except* (PortHeld, StateError) as errors:
            failure = errors.exceptions[0]
            while isinstance(failure, BaseExceptionGroup):
                failure = failure.exceptions[0]
    if failure is not None:
        raise failure  # outside the nursery, which would wrap it in a group


class Daemon:
    """A station with its ports, store and socket. `stack` releases what it holds.

    With no line, its owner can play only the computer or somebody else at this keyboard. With
    neither a line nor a configured socket, it has no socket.
    """

    def __init__(
        self,
        config: Config,
        stack: ExitStack,
        secret: Callable[[Store], bytes | None],
        if_in_use: str,
    ) -> None:
        self._scope = trio.CancelScope()
        self._tasks: list[Callable[[], Awaitable[None]]] = []
        self._ports = ports = [each.port for each in config.line]
        from_files = [
            each.secret_file and read_secret(Path(each.secret_file)) for each in config.line
        ]
        self.socket = Path(config.socket) if config.socket else None
        self.socket = self.socket or (
            paths.default_socket(ports[0]) if ports and has_posix() else None
        )
        self.state_dir = Path(config.state_dir or paths.default_state_dir())
        self.store = store = stack.enter_context(self._holding(config, if_in_use))
        syncer = Syncer(store, self.state_dir / STORE_FILE)
        secrets = [each or secret(store) for each in from_files]
        lines = [
            (_line_settings(config, *pair), pair[1])
            for pair in zip(config.line, secrets, strict=True)
        ]
        hall = HallSettings(**{key: getattr(config, key) for key in HallSettings.__struct_fields__})
        recorder = _recorder(Path(config.record), stack) if config.record else None
        self.station = Station(
            store, hall, lines, os.urandom, time.time(), contains_bugs=True, recorder=recorder
        )
        self.runner = Runner(self.station, syncer)
        self.runner.listen(partial(_log_state, len(ports) > 1))
        gateway = stack.enter_context(closing(ssh.Gateway(store.setting("private_key"))))
        self.lines = Lines(self.runner, gateway)
        self.backend = StationBackend(self.runner)
        allow_open_files(FILES_A_CALLER * config.max_callers + SPARE_FILES)
        if self.socket:
            self._add_socket(self.socket, config, stack)

    @contextmanager
    def _holding(self, config: Config, advice: str) -> Iterator[Store]:
        ports = self._ports if config.state_dir is None else ()
        older = [paths.state_root() / paths.port_slug(each) for each in ports]
        with ExitStack() as stack:
            try:
                store = stack.enter_context(holding(self.state_dir, *older[:1]))
            except FolderInUse as error:
                raise StateError(f"{error}: {advice}") from None
            for folder in older:
                if is_state_folder(folder) and not has_moved(folder):
                    log.warning("%s has other games and guests: --state-dir opens it", folder)
            yield store

    def _add_socket(self, path: Path, config: Config, stack: ExitStack) -> None:
        from teled.daemon.api.server.listener import listening
        from teled.daemon.api.server.server import Server

        listener = stack.enter_context(listening(path, config.socket_group))
        server = Server(self.backend, run=os.urandom(8).hex())
        self.backend.listeners.append(server.publish)
        self._tasks.append(partial(server.serve, listener))
        if not self._ports:
            return
        try:
            listener = stack.enter_context(listening(paths.door_socket(path), config.socket_group))
        except SocketError as error:  # its path can be five bytes longer
            log.warning("`teled door` will not work: %s", error)
        else:
            self._tasks.append(partial(Doors(self.station, self.lines).serve, listener))

    async def run(self, task_status: trio.TaskStatus[None]) -> None:
        """Once started, only `stop` ends this, so that a cancellation leaves time for a goodbye."""
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self.runner.run)
                    for number in range(1, len(self._ports) + 1):
                        await nursery.start(self.lines.run, number)
                    for task in self._tasks:
                        nursery.start_soon(task)
                    where = ", ".join(self._ports), self.socket, self.state_dir
                    log.info("serving %s on %s, with games in %s", *where)
                    await trio.lowlevel.checkpoint()
                    self._scope.shield = True
                    task_status.started()
        finally:
            self._scope.cancel()

    async def stop(self) -> None:
        """Say goodbye and hang up, even when cancelled."""
        try:
            if not self._scope.cancel_called:  # or else `run` has failed
                self.runner.stop()
                with trio.move_on_after(HANG_UP_S, shield=True):
                    await self.runner.until(lambda: not self.station.is_in_a_call)
                    await self.runner.syncer.saved()
                    await self.lines.ssh_closed()
        finally:
            self._scope.cancel()


def _recorder(folder: Path, stack: ExitStack) -> Recorder:
    from teled.daemon.replay.recording import recorder

    try:
        return stack.enter_context(closing(recorder.Recorder(folder)))
    except OSError as error:
        raise StateError(f"cannot record in {folder}: {error.strerror}") from error


def _line_settings(config: Config, line: LineConfig, secret: bytes | None) -> LineSettings:
    shared = set(LineSettings.__struct_fields__) & set(LineConfig.__struct_fields__)
    values = {key: getattr(line, key) for key in shared}
    values |= {
        "call_limit": 60 * line.call_limit or None,
        "idle_timeout": line.idle_timeout or None,
    }
    return LineSettings(name=config.name, has_secret=secret is not None, **values)


def _log_state(is_one_of_several: bool, event: AnyEvent) -> None:
    # The line logs its own words for "connected", which name the peer.
    if isinstance(event, StatusChanged) and event.status.state != "connected":
        where = f"line {event.status.line}: " if is_one_of_several or event.status.line > 1 else ""
        log.info("%s%s", where, event.status.state.replace("_", " "))


def _tell_systemd(event: AnyEvent) -> None:
    if isinstance(event, StatusChanged) and event.status.current:
        _notify_status(event.status)


def _notify_status(status: Status) -> None:
    words = f"{status.state}: {status.message}" if status.message else status.state
    systemd.notify(f"STATUS={' '.join(words.split())}")
