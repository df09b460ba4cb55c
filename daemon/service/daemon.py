"""Puts a daemon together from its configuration, and runs it."""

import logging
import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from teled.daemon.api import paths
from teled.daemon.api.errors import SocketError
from teled.daemon.api.schema import Status, StatusChanged
from teled.daemon.api.server.listener import listening
from teled.daemon.api.server.server import Server
from teled.daemon.core.station import IdleState, Station
from teled.daemon.line.io import CallEnded, Output, Stop
from teled.daemon.line.settings import Settings
from teled.daemon.service import systemd
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.config import Config
from teled.daemon.service.hosting.callers import Callers
from teled.daemon.service.performer import Performer
from teled.daemon.service.ports import PortHeld, PortSettings, PortSupervisor
from teled.daemon.service.ports.memory import MemoryPort
from teled.daemon.service.runner import Runner
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.blocked import BlockListError
from teled.daemon.service.storage.folder import GAMES_FOLDER, StateError, holding, unusable
from teled.daemon.service.storage.guests import Guests
from teled.daemon.service.storage.keys import BadKeyFile, Keys, read_secret
from teled.daemon.service.storage.peers import Peers
from teled.daemon.table.current import IdleGame
from teled.games import catalog

if TYPE_CHECKING:
    from teled.daemon.client.bot import Bot

# Why a daemon may fail to start. Each one's text is a line for people.
START_ERRORS = (SocketError, StateError, BadKeyFile, BlockListError, PortHeld)
# Of the five seconds that a stop may take; the rest is for closing the port and the socket.
HANG_UP_S = 4.0
LISTED_STATIONS = 5

log = logging.getLogger(__name__)


async def serve(config: Config) -> None:
    """Run as a process's one job, until a signal. Raises one of START_ERRORS."""
    with trio.open_signal_receiver(*stop_signals()) as signals:
        async with running(config) as daemon, trio.open_nursery() as nursery:
            daemon.runner.followers.append(_tell_systemd)
            nursery.start_soon(systemd.feed_watchdog)
            systemd.notify("READY=1")
            _notify_status(daemon.runner.station.status())
            await anext(signals)
            systemd.notify("STOPPING=1")
            nursery.cancel_scope.cancel()
    log.info("stopped")


def stop_signals() -> list[signal.Signals]:
    """The signals that stop a daemon cleanly. Under nohup, SIGHUP is not one."""
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGTERM, signal.SIGINT, *([] if under_nohup else [signal.SIGHUP])]


@asynccontextmanager
async def running(
    config: Config, *, port: MemoryPort | None = None, opponent_bot: "Bot | None" = None
) -> AsyncIterator["Daemon"]:
    """Run a daemon for the length of a block, and then hang up. Raises one of START_ERRORS.

    `port` stands in for the configured one. With `opponent_bot`, that bot plays for home and is
    the only client: there is no socket.
    """
    held = None
    with ExitStack() as stack:
        daemon = Daemon(config, stack, port, opponent_bot)
        async with trio.open_nursery() as nursery:
            try:
                await nursery.start(daemon.run)
            except* PortHeld as errors:
                held = errors.exceptions[0]
            else:
                try:
                    yield daemon
                finally:
                    await daemon.stop()
    if held is not None:
        raise held  # outside the nursery, which would wrap it in a group


class Daemon:
    """A station with its port, state folder and socket. `stack` releases what it holds."""

    def __init__(
        self, config: Config, stack: ExitStack, port: MemoryPort | None, opponent_bot: "Bot | None"
    ) -> None:
        assert config.port is not None
        self._name = name = config.port
        self.socket = Path(config.socket) if config.socket else paths.default_socket(name)
        self.state_dir = Path(config.state_dir) if config.state_dir else _default_state_dir(name)
        self._scope = trio.CancelScope()
        self._tasks: list[Callable[[], Awaitable[None]]] = []
        secret = read_secret(Path(config.secret_file)) if config.secret_file else None
        listener = None
        if opponent_bot is None:
            listener = stack.enter_context(listening(self.socket, config.socket_group))

        folder = stack.enter_context(holding(self.state_dir))
        try:
            archive = Archive(folder.games)
        except OSError as error:
            raise unusable(self.state_dir, error) from error
        self._callers = callers = Callers(folder.files, archive, config)
        keys = Keys(folder.private_key, secret)
        performer = Performer(
            archive,
            keys,
            os.urandom,
            peers=Peers(folder.peers),
            check_caller=callers.check_caller,
            guests=Guests(folder.guests),
            is_blocked=callers.is_blocked,
        )
        self.runner = runner = _make_runner(config, performer, stack)
        self._archive = archive
        runner.followers += [callers.follow, _log_state, self._after_each_call]
        self._tasks.append(runner.keep_time)

        backend = StationBackend(runner, archive, callers)
        if listener is not None:
            server = Server(backend, run=os.urandom(8).hex())
            runner.publish = server.publish
            self._tasks.append(partial(server.serve, listener))
        if opponent_bot is not None or config.bot is not None:
            self._add_bot(config, backend, opponent_bot)

        self._run_port: Callable[..., Awaitable[None]]
        if port is not None:
            runner.put, self._run_port = port.put, partial(port.run, runner.feed)
        else:
            settings = PortSettings(name, config.baud, config.flow, config.direct)
            supervisor = PortSupervisor(settings, runner.feed, lambda: runner.station.engaged)
            runner.put, self._run_port = supervisor.put, supervisor.run

    def _add_bot(self, config: Config, backend: StationBackend, player: "Bot | None") -> None:
        from teled.daemon.client.bot import Bot  # only now, to save memory
        from teled.daemon.service.hosting.bot import HomeBot

        bot = HomeBot(
            backend.handle,
            player or Bot(config.bot or 1),
            hosting=player is None,
            takes_messages=config.call_log,
        )
        self.runner.followers.append(bot.follow)
        self._tasks.append(bot.run)

    async def run(self, task_status: trio.TaskStatus[None]) -> None:
        """Once started, only `stop` ends this, so that a cancellation leaves time for a goodbye."""
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    await nursery.start(self._run_port)
                    for task in self._tasks:
                        nursery.start_soon(task)
                    where = self._name, self.socket, self.state_dir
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
                self.runner.feed(Stop())
                with trio.move_on_after(HANG_UP_S, shield=True):
                    await self.runner.until(lambda: not self.runner.station.in_call)
                self._callers.follow(CallEnded())  # log a call whose modem is slow to hang up
                self._restore_lost_entries()
        finally:
            self._scope.cancel()

    def _after_each_call(self, output: Output) -> None:
        if isinstance(output, CallEnded):
            self._restore_lost_entries()

    def _restore_lost_entries(self) -> None:
        """The folder may have been restored from a backup since the last move."""
        state = self.runner.station.game.state
        self._archive.restore_lost_entries(state.id if state and not state.result else None)

    async def connected(self) -> None:
        """Wait until a call is up."""
        await self.runner.until(lambda: self.runner.station.state == "connected")


def _default_state_dir(port: str) -> Path:
    """A port under a new name gets a new folder, so the log says where other games are."""
    state = paths.default_state_dir(port)
    with suppress(OSError):
        others = [] if state.exists() else sorted(state.parent.glob(f"*/{GAMES_FOLDER}"))
        if others:
            log.info(
                "this port's name is new, so it is a new station with no games; to go on with"
                " another's, give its folder as --state-dir: %s",
                ", ".join(str(games.parent) for games in others[:LISTED_STATIONS]),
            )
    return state


def _settings(config: Config, keys: Keys) -> Settings:
    shared = set(Settings.__struct_fields__) & set(Config.__struct_fields__) - {"call_limit"}
    return Settings(
        key=keys.public_key,
        has_secret=keys.has_secret,
        games={name: catalog.load(name).rules_version for name in catalog.names()},
        earlier_rules={name: catalog.versions(name)[1:] for name in catalog.names()},
        call_limit=60 * config.call_limit or None,
        **{key: getattr(config, key) for key in shared},
    )


def _make_runner(config: Config, performer: Performer, stack: ExitStack) -> Runner:
    settings = _settings(config, performer.keys)
    idle = IdleState(game=IdleGame(performer.archive.newest()))
    if config.record is None:
        station = Station(settings, performer, idle)
        return Runner(station, station.feed)
    from teled.daemon.replay.recording.recorder import Recorder  # only now, to save memory

    try:
        recorder = Recorder(Path(config.record), settings)
    except OSError as error:
        raise StateError(f"cannot record in {config.record}: {error.strerror}") from error
    stack.callback(recorder.close)
    station = Station(settings, recorder.listen(performer), idle)
    return Runner(station, partial(recorder.feed, station))


def _log_state(output: Output) -> None:
    # The station logs its own line for "connected", which names the peer.
    if isinstance(output, StatusChanged) and output.status.state != "connected":
        log.info("%s", output.status.state.replace("_", " "))


def _tell_systemd(output: Output) -> None:
    if isinstance(output, StatusChanged):
        _notify_status(output.status)


def _notify_status(status: Status) -> None:
    words = f"{status.state}: {status.message}" if status.message else status.state
    systemd.notify(f"STATUS={' '.join(words.split())}")
