"""Stations on virtual time that record their calls."""

from contextlib import ExitStack, contextmanager
from unittest import mock

from teled.daemon.api import methods
from teled.daemon.core.station import Station
from teled.daemon.replay.recording.recorder import Recorder
from teled.games import catalog
from tests.simulation import world


@contextmanager
def taping(folder):
    """Within this, each simulated host records into a folder of its own name."""

    class Taped:
        def __init__(self, settings, perform, idle):
            self._recorder = Recorder(folder / settings.name, settings)
            self._station = Station(settings, self._recorder.listen(perform), idle)
            stack.callback(self._recorder.close)

        def feed(self, item, now):
            return self._recorder.feed(self._station, item, now)

        def __getattr__(self, name):
            return getattr(self._station, name)

    with ExitStack() as stack, mock.patch.object(world, "Station", Taped):
        yield


def connected(**line):
    """A world, and two hosts in a call."""
    place = world.World(**{"baud": 115200, "fast": True, "paced": False} | line)
    home, away = place.add("home"), place.add("away")
    place.connect(home, away)
    return place, home, away


def play(place, name, player, plies=None):
    """Level 1 against itself, from a new start, to the end or for so many plies."""
    rules, hosts = catalog.load(name), place.hosts[:2]
    board = rules.board()
    hosts[0].do(methods.StartGame(name))
    while board.outcome is None and board.ply != plies:
        move = player.choose(board)
        hosts[board.ply % 2].do(methods.MakeMove(rules.format(move)))
        board.push(move)
        place.wait(lambda: all(host.game.ply == board.ply for host in hosts))
    return board.ply


def long_call(folder, name, moves):
    """Record a call of at least so many moves, in whole games, and give the caller's file."""
    with taping(folder):
        place, home, _ = connected()
        player = catalog.load(name).player(1, seed=0)
        while moves > 0:
            moves -= play(place, name, player)
        home.do(methods.HangUp())
    return max((folder / "home").iterdir())
