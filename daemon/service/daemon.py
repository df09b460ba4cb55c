"""Puts a daemon together from its configuration, and runs it until a signal."""

import logging
import os
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import trio

from teled.daemon.api import paths
from teled.daemon.api.schema import AnyEvent, StatusChanged
from teled.daemon.api.server.listener import listening
from teled.daemon.api.server.server import Server
from teled.daemon.core.game.current import IdleGame
from teled.daemon.core.io import Stop
from teled.daemon.core.settings import Settings
from teled.daemon.core.station import IdleState, Station
from teled.daemon.service import systemd
from teled.daemon.service.backend import StationBackend
from teled.daemon.service.config import Config
from teled.daemon.service.performer import Performer
from teled.daemon.service.ports import PortSettings, PortSupervisor
from teled.daemon.service.runner import Runner
from teled.daemon.service.storage.folder import GAMES_FOLDER, StateError, holding
from teled.daemon.service.storage.keys import read_secret
from teled.games import catalog

# Of the five seconds that a stop may take; the rest is for closing the port and the socket.
HANG_UP_S = 4.0
LISTED_STATIONS = 5

log = logging.getLogger(__name__)


async def serve(config: Config, port: str) -> None:
    """Raises SocketError, StateError, BadKeyFile or PortHeld if the daemon cannot start."""
    socket = Path(config.socket) if config.socket else paths.default_socket(port)
    state = Path(config.state_dir) if config.state_dir else paths.default_state_dir(port)
    if not config.state_dir:
        _mention_other_stations(state)
    secret = read_secret(Path(config.secret_file)) if config.secret_file else None
    with ExitStack() as stack:
        signals = stack.enter_context(trio.open_signal_receiver(*stop_signals()))
        listener = stack.enter_context(listening(socket, config.socket_group))
        performer = stack.enter_context(holding(state, secret))
        runner = _make_runner(_settings(config, port, performer), config.record, performer, stack)
        server = Server(StationBackend(runner, performer.archive), run=os.urandom(8).hex())
        supervisor = PortSupervisor(
            PortSettings(port, config.baud, config.flow, config.direct), runner.feed
        )
        runner.put = supervisor.put
        runner.publish = partial(_publish, server.publish)
        async with trio.open_nursery() as nursery:
            await nursery.start(supervisor.run)
            nursery.start_soon(runner.keep_time)
            nursery.start_soon(server.serve, listener)
            nursery.start_soon(systemd.feed_watchdog)
            log.info("serving %s on %s, with games in %s", port, socket, state)
            systemd.notify("READY=1")
            await anext(signals)
            systemd.notify("STOPPING=1")
            runner.feed(Stop())
            with trio.move_on_after(HANG_UP_S):
                await runner.until(lambda: not runner.station.in_call)
            nursery.cancel_scope.cancel()
    log.info("stopped")


def stop_signals() -> list[signal.Signals]:
    """The signals that stop a daemon cleanly. Under nohup, SIGHUP is not one."""
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGTERM, signal.SIGINT, *([] if under_nohup else [signal.SIGHUP])]


def _mention_other_stations(state: Path) -> None:
    """A port under a new name gets a new folder, and its games would seem to have vanished."""
    with suppress(OSError):
        if state.exists():
            return
        if others := sorted(games.parent for games in state.parent.glob(f"*/{GAMES_FOLDER}")):
            log.info(
                "this port's name is new, so it is a new station with no games; to go on with"
                " another's, give its folder as --state-dir: %s",
                ", ".join(map(str, others[:LISTED_STATIONS])),
            )


def _settings(config: Config, port: str, performer: Performer) -> Settings:
    shared = set(Settings.__struct_fields__) & set(Config.__struct_fields__) - {"port"}
    return Settings(
        port=port,
        key=performer.keys.public_key,
        has_secret=performer.keys.has_secret,
        games={name: catalog.load(name).rules_version for name in catalog.names()},
        earlier_rules={name: catalog.versions(name)[1:] for name in catalog.names()},
        **{key: getattr(config, key) for key in shared},
    )


def _make_runner(
    settings: Settings, record: str | None, performer: Performer, stack: ExitStack
) -> Runner:
    rest = IdleState(game=IdleGame(performer.archive.newest()))
    if record is None:
        station = Station(settings, performer, rest)
        return Runner(station, station.feed)
    from teled.daemon.replay.recording.recorder import Recorder  # only now, to save memory

    try:
        recorder = Recorder(Path(record), settings)
    except OSError as error:
        raise StateError(f"cannot record in {record}: {error.strerror}") from error
    stack.callback(recorder.close)
    station = Station(settings, recorder.listen(performer), rest)
    return Runner(station, partial(recorder.feed, station))


def _publish(to_clients: Callable[[AnyEvent], None], event: AnyEvent) -> None:
    to_clients(event)
    if isinstance(event, StatusChanged):
        status = event.status
        words = f"{status.state}: {status.message}" if status.message else status.state
        systemd.notify(f"STATUS={' '.join(words.split())}")
        if status.state != "connected":  # the station's own line for that names the peer
            log.info("%s", status.state.replace("_", " "))
