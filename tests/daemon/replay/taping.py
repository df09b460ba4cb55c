"""Stations on virtual time that record their calls."""

from base64 import b64encode
from contextlib import ExitStack, closing, contextmanager
from unittest import mock

from teled.daemon.api import methods
from teled.daemon.replay import files, report
from teled.daemon.replay.recording.format import spell
from teled.daemon.replay.recording.recorder import Recorder
from teled.daemon.station.station import Station
from teled.games import catalog
from tests.simulation import world


@contextmanager
def taping(folder):
    """Within this, each simulated host records into a folder of its own name."""

    def station(store, settings, *others, **options):
        recorder = stack.enter_context(closing(Recorder(folder / settings.name)))
        return Station(store, settings, *others, **options, recorder=recorder)

    with ExitStack() as stack, mock.patch.object(world, "Station", station):
        yield


def replayed(folder):
    """The exact verdict on each file, all of which must pass in both modes."""
    verdicts = [files.replay(p, exact=exact) for p in files.find(folder) for exact in (False, True)]
    assert verdicts
    faults = [report.describe(verdict) for verdict in verdicts if verdict.outcome != "ok"]
    assert not faults, "\n".join(faults)
    return verdicts[1::2]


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


def holds(path, data):
    """Whether a file, or any in a folder, has these bytes in any form that a recording uses."""
    aligned = (b64encode(data[skip:][: (len(data) - skip) // 3 * 3]) for skip in range(3))
    forms = (data, data.hex().encode(), spell(data).encode(), *aligned)
    return any(form in each.read_bytes() for each in files.find(path) for form in forms)
