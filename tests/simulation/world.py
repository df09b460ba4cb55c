"""Computers that run a real station on an emulated port, and the clock that they share."""

import math
from dataclasses import dataclass
from itertools import count
from random import Random

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Dial
from teled.daemon.api.schema import Event
from teled.daemon.core.station import IdleState, Station
from teled.daemon.line.io import (
    PortLost,
    PortOpened,
    Received,
    Refusal,
    Reply,
    Request,
    SetDtr,
    Signals,
    Tick,
    Write,
)
from teled.daemon.line.settings import Settings
from teled.daemon.service.performer import Performer
from teled.daemon.service.storage.archive import Archive
from teled.daemon.service.storage.guests import Guests, HashCost
from teled.daemon.service.storage.keys import Keys
from teled.daemon.service.storage.peers import Peers
from teled.daemon.table.current import IdleGame
from teled.emulator.cable import Cable
from teled.emulator.exchange import Exchange
from teled.wire.seal import station_id
from tests.simulation.disk import MemoryDisk, PowerCut

GAMES = {"pente": 1, "laser-chess": 1}
QUICK_HASH = HashCost(1, 8192)
PATIENCE_S = 900
MAX_STEPS_AT_ONCE = 10_000  # more at one instant is a station that spins


@dataclass
class Pending:
    """A command, and its outcome once there is one."""

    command: object
    outcome: Reply | Refusal | None = None


class Crashed:
    """Watchers are given this when a host loses all that it held in memory."""


class Host:
    """What the daemon's shell does, less trio. `watchers` see every output."""

    def __init__(self, world, name, port, *, secret=None, has_dcd=True, url="", **settings):
        self.world, self.name, self.port, self.has_dcd = world, name, port, has_dcd
        self.random = Random(f"{world.seed}/{len(world.hosts)}")
        self.disk, self.peers_disk = MemoryDisk(), MemoryDisk()
        self.guests_disk = MemoryDisk()
        self.keys = Keys(self.random.randbytes(32), secret)
        defaults = {"games": GAMES, "baud": world.baud, "direct": world.direct, "port": url}
        self.settings = Settings(
            name=name,
            key=self.keys.public_key,
            has_secret=secret is not None,
            **defaults | settings,
        )
        self.id = station_id(self.keys.public_key)
        self.kept_out = set()  # origins and station ids
        self.watchers = []
        self.events = []
        self.pending = {}
        self._tickets = count()
        self.station = None
        self.boot()

    def boot(self):
        self.archive = Archive(self.disk)
        self.performer = Performer(
            self.archive,
            self.keys,
            self.random.randbytes,
            lambda: "1987",
            Peers(self.peers_disk),
            self._check_caller,
            Guests(self.guests_disk, QUICK_HASH),
            lambda origin: origin in self.kept_out,
        )
        idle = IdleState(game=IdleGame(self.archive.newest()))
        self.station = Station(self.settings, self.performer, idle)
        self.deadline = None
        self._open()

    def _check_caller(self, origin, station):
        return "it is blocked" if self.kept_out & {origin, station} else None

    def crash(self):
        for watcher in self.watchers:
            watcher(self, Crashed())
        self.station = self.deadline = None
        self.pending.clear()
        self.port.set_dtr(False)

    def unplug(self):
        self.port.unplug()
        self.feed(PortLost("unplugged"))

    def plug(self):
        self.port.plug()
        self._open()

    def _open(self):
        self._unsent, self._dcd = b"", None
        if self.station and self.port.plugged:
            self.port.set_dtr(True)
            self.port.read()
            self.feed(PortOpened())
        else:
            self.feed(PortLost("unplugged"))

    @property
    def state(self):
        return self.station.state if self.station else "crashed"

    @property
    def game(self):
        return self.station.game.view()

    def send(self, command):
        """Give a command, without waiting."""
        ticket = next(self._tickets)
        pending = self.pending[ticket] = Pending(command)
        self.feed(Request(ticket, command))
        return pending

    def do(self, command):
        """Give a command, and run the world until it has a result."""
        return self.world.result(self.send(command))

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def feed(self, item):
        if self.station is None:
            return
        try:
            outputs = self.station.feed(item, self.world.now)
        except PowerCut:
            self.crash()
            return
        self.deadline = self.station.deadline
        for output in outputs:
            self._carry_out(output)

    def _carry_out(self, output):
        if isinstance(output, Write):
            self._unsent += output.data
            self._flush()
        elif isinstance(output, SetDtr):
            self.port.set_dtr(output.high)
        elif isinstance(output, Event):
            self.events.append(output)
        elif isinstance(output, Reply | Refusal):
            pending = self.pending.pop(output.ticket)
            pending.outcome = output
            output = pending
        for watcher in self.watchers:
            watcher(self, output)

    def _flush(self):
        self._unsent = self._unsent[self.port.write(self._unsent) :]

    def poll(self):
        """Pass on whatever is due. Gives whether there was anything."""
        data = self.port.read()
        if self.station is None:
            return False
        if self._unsent:
            self._flush()
        if data:
            self.feed(Received(data))
        elif self.has_dcd and self.port.plugged and self.port.dcd != self._dcd:
            self._dcd = self.port.dcd
            self.feed(Signals(self._dcd))
        elif self.deadline is not None and self.deadline <= self.world.now:
            self.feed(Tick())
        else:
            return False
        return True


class World:
    """An exchange, or with `direct` a cable, and the hosts that are added to it."""

    def __init__(self, seed=0, *, baud=2400, direct=False, **line):
        self.seed, self.baud, self.direct = seed, baud, direct
        line.setdefault("tick", 0.1)
        self.line = (Cable if direct else Exchange)(baud=baud, seed=seed, **line)
        self.hosts = []

    @property
    def now(self):
        return self.line.now

    def add(self, name, personality=None, *, model=None, **settings):
        """A host on the cable's next end, or with the next number from 5550001."""
        place = len(self.hosts)
        number = str(5550001 + place)
        if self.direct:
            port = self.line.ends[place]
        else:
            port = self.line.add(number, personality=personality, model=model)
            settings.setdefault("auto_answer", True)
        host = Host(self, name, port, **settings)
        host.number = number
        self.hosts.append(host)
        return host

    def set_faults(self, **faults):
        for faulty in [self.line] if self.direct else self.line.modems.values():
            faulty.set_faults(**faults)

    def run(self, seconds, until=lambda: False):
        """Let time pass. Gives whether the condition came true."""
        end, steps = self.now + seconds, 0
        while not until():
            steps += 1
            assert steps < MAX_STEPS_AT_ONCE, "time does not move on"
            if any([host.poll() for host in self.hosts]):  # noqa: C419 - each must have its turn
                continue
            if self.now >= end:
                return False
            deadlines = (self.line.deadline, *(host.deadline for host in self.hosts))
            then = min(end, *(math.inf if time is None else time for time in deadlines))
            steps *= then <= self.now
            self.line.advance(max(then, self.now))
        return True

    def wait(self, condition):
        assert self.run(PATIENCE_S, condition), [(h.name, h.state) for h in self.hosts]

    def reach(self, state, *hosts):
        self.wait(lambda: all(host.state == state for host in hosts or self.hosts))

    def result(self, pending):
        """Run until a command is answered. Gives its result, or raises ApiError."""
        self.wait(lambda: pending.outcome)
        if isinstance(pending.outcome, Refusal):
            raise ApiError(pending.outcome.name, pending.outcome.message)
        return pending.outcome.result

    def connect(self, caller, callee):
        self.wait(lambda: {caller.state, callee.state} <= {"idle", "waiting", "connected"})
        caller.do(Dial(callee.number))
        self.reach("connected", caller, callee)
