"""Computers that run a real station on emulated ports, and the clock that they share."""

import math
from collections import deque
from contextlib import suppress
from random import Random

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Dial
from teled.daemon.hall.later import Later
from teled.daemon.hall.room import HallSettings
from teled.daemon.line.io import (
    Disconnect,
    PortLost,
    PortOpened,
    Received,
    SetDtr,
    Signals,
    Write,
)
from teled.daemon.line.settings import LineSettings
from teled.daemon.station.station import Station
from teled.daemon.store.store import Store
from teled.emulator.cable import Cable
from teled.emulator.exchange import Exchange
from tests.simulation.disk import Disk, PowerCut

EPOCH = 552_000_000.0  # in 1987
LISTENER = "listen://0.0.0.0:6400"
PATIENCE_S = 900
MAX_STEPS_AT_ONCE = 10_000  # more at one instant is a station that spins


class Pending:
    """A method, and its outcome once it `is_done`: a result or an ApiError."""

    def __init__(self, method):
        self.method, self.outcome, self.is_done = method, None, False


class Booted:
    """Watchers are given this when a host has a new station, before its lines open."""


class Crashed:
    """Watchers are given this when a host loses all that it held in memory."""


class SerialPort:
    """Joins a line of a host to an emulated modem, or to an end of a cable."""

    def __init__(self, host, device, has_dcd):
        self.host, self.device, self.has_dcd = host, device, has_dcd

    def open(self, connection):
        self.connection, connection.put = connection, self._put
        self._unsent, self._dcd = b"", None
        if self.device.plugged:
            self.device.set_dtr(True)
            self.device.read()
        self.host.feed(connection, PortOpened() if self.device.plugged else PortLost("unplugged"))

    def close(self):
        self.device.set_dtr(False)

    def _put(self, output):
        if isinstance(output, Write):
            self._unsent += output.data
            self._unsent = self._unsent[self.device.write(self._unsent) :]
        elif isinstance(output, SetDtr):
            self.device.set_dtr(output.high)

    def poll(self):
        data = self.device.read()
        if self.host.station is None:
            return False
        if self._unsent:
            self._put(Write(b""))
        if data:
            self.host.feed(self.connection, Received(data))
        elif self.has_dcd and self.device.plugged and self.device.dcd != self._dcd:
            self._dcd = self.device.dcd
            self.host.feed(self.connection, Signals(self._dcd))
        else:
            return False
        return True


class Socket:
    """One end of a network connection with no delay. With no `host`, a test reads and writes it."""

    def __init__(self):
        self.host = self.connection = self.other = None
        self.arriving = deque()  # None is the end
        self.is_stalled = False  # nothing arrives at this end for now

    def attach(self, host, connection, origin=None, terminal=None):
        self.host, self.connection, connection.put = host, connection, self._put
        host.sockets.append(self)
        host.feed(connection, PortOpened(origin, terminal))

    def write(self, data):
        self.other.arriving.append(data)

    def read(self):
        data = b"".join(filter(None, self.arriving))
        self.arriving = deque([None] * self.is_closed)
        return data

    @property
    def is_closed(self):
        return None in self.arriving

    def close(self):
        self.arriving.append(None)
        self.other.arriving.append(None)

    def _put(self, output):
        if isinstance(output, Write):
            self.write(output.data)
        elif isinstance(output, Disconnect):
            self.close()

    def poll(self):
        if not self.arriving or self.is_stalled or self not in self.host.sockets:
            return False
        if (data := self.arriving.popleft()) is not None:
            self.host.feed(self.connection, Received(data))
            return True
        self.host.sockets.remove(self)
        listening = self.connection.settings.medium == "listen"
        self.host.feed(self.connection, PortLost("the connection has closed", listening))
        if listening and self.host.station:
            self.host.station.disconnect(self.connection)
        return True


class Host:
    """What the daemon's shell does, less trio. `watchers` see each event and each outcome.

    Each of `lines` is the settings of one, with its emulated device if it has one.
    """

    def __init__(self, world, name, lines, *, secret=None, **hall):
        self.world, self.name, self.secret = world, name, secret
        self.random = Random(f"{world.seed}/{len(world.hosts)}")
        self.settings = HallSettings(name=name, **hall)
        self.lines = [each for each, _, _ in lines]
        self.ports = {n: SerialPort(self, *line[1:]) for n, line in enumerate(lines) if line[1]}
        self.store = Store(":memory:")
        self.store.set("private_key", self.random.randbytes(32))
        self.disk = self.store.database.connection = Disk(
            self.store.database.connection, self.crash
        )
        self.watchers, self.events = [], []
        self.does_jobs = True
        self.boot()
        self.id = self.station.owner.id

    def boot(self):
        self.booted_at, self.sockets = self.world.now, []
        self.disk.is_off, self.disk.cut_after = False, None
        lines = [(each, self.secret) for each in self.lines]
        epoch = EPOCH + self.booted_at
        self.station = Station(self.store, self.settings, lines, self.random.randbytes, epoch)
        self.station.listeners += [self.events.append, self._tell]
        self._tell(Booted())
        for number, [connection] in enumerate(self.station.lines):
            if number in self.ports:
                self.ports[number].open(connection)
            else:
                self.feed(
                    connection, PortLost("no connection", connection.settings.medium == "listen")
                )

    def crash(self):
        self._tell(Crashed())
        station, self.station = self.station, None
        if station:  # after a power cut it runs on, unheard, until it next touches the disk
            station.listeners.clear()
            for line in station.lines:
                for connection in line:
                    connection.put = lambda output: None
        for port in (*self.ports.values(), *self.sockets):
            port.close()
        self.sockets = []

    def _tell(self, happening):
        for watcher in self.watchers:
            watcher(self, happening)

    @property
    def port(self):
        return self.ports[0].device

    def unplug(self):
        self.port.unplug()
        self.feed(self.ports[0].connection, PortLost("unplugged"))

    def plug(self):
        self.port.plug()
        if self.station:
            self.ports[0].open(self.ports[0].connection)

    @property
    def now(self):
        return self.world.now - self.booted_at

    @property
    def hall(self):
        return self.station.hall

    @property
    def status(self):
        return self.station.statuses.of_line(None)

    @property
    def state(self):
        return self.status.state if self.station else "crashed"

    @property
    def game(self):
        return self.step(lambda: self.hall.play.shown(self.station.owner))

    @property
    def deadline(self):
        due = self.station.deadline if self.station else None
        return None if due is None else due + self.booted_at + 1e-9

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def step(self, work):
        with suppress(PowerCut):
            return self.station.step(self.now, work)

    def feed(self, connection, item):
        if self.station:
            with suppress(PowerCut):
                self.station.feed(connection, item, self.now)

    def send(self, method):
        """Give the owner's method, without waiting."""
        pending = Pending(method)

        def settle(outcome):
            if self.station:
                pending.outcome, pending.is_done = outcome, True
                self._tell(pending)

        try:
            result = self.station.request(self.station.owner, method, self.now)
        except ApiError as error:
            result = error
        except PowerCut:
            return pending
        result.then(settle) if isinstance(result, Later) else settle(result)
        return pending

    def do(self, method):
        """Give the owner's method, and run the world until it has a result."""
        return self.world.result(self.send(method))

    def poll(self):
        """Pass on whatever is due. Gives whether there was anything."""
        if any([port.poll() for port in (*self.ports.values(), *self.sockets)]):  # noqa: C419
            return True
        if self.station and self.does_jobs and (jobs := self.hall.room.jobs):
            job = jobs.popleft()
            try:
                result = job.work()
            except Exception as error:
                result = error
            with suppress(PowerCut):
                self.station.finish(job, result, self.now)
        elif self.deadline is not None and self.deadline <= self.world.now:
            with suppress(PowerCut):
                self.station.tick(self.now)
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
        self._devices = 0

    @property
    def now(self):
        return self.line.now

    def add(self, name, personality=None, *, model=None, has_dcd=True, modems=1, **settings):
        """A host on the cable's next end, or with the next numbers from 5550001.

        With `listens` it also has a listener, and with `joins` a socket:// port. Other settings
        are those of its lines and its hall.
        """
        secret, listens = settings.pop("secret", None), settings.pop("listens", False)
        joins = settings.pop("joins", False)
        hall = {key: settings.pop(key) for key in HallSettings.__struct_fields__ if key in settings}
        common = {"name": name, "has_secret": secret is not None}
        serial = common | {"baud": self.baud, "direct": self.direct, "auto_answer": not self.direct}
        numbers = [str(5550001 + self._devices + place) for place in range(modems)]
        lines = [
            (LineSettings(**serial | settings), self._device(number, personality, model), has_dcd)
            for number in numbers
        ]
        network = common | {"baud": 115200, "direct": True} | settings
        for port in [LISTENER] * listens + ["socket://host:6400"] * joins:
            lines.append((LineSettings(**network, port=port), None, False))
        host = Host(self, name, lines, secret=secret, **hall)
        host.numbers, host.number = numbers, next(iter(numbers), None)
        self.hosts.append(host)
        return host

    def _device(self, number, personality, model):
        self._devices += 1
        if self.direct:
            return self.line.ends[self._devices - 1]
        return self.line.add(number, personality=personality, model=model)

    def socket_to(self, host, origin="203.0.113.7", terminal=None):
        """Connect to a host's listener, and give the caller's end."""
        near, far = Socket(), Socket()
        near.other, far.other = far, near
        line = next(n for n, each in enumerate(host.lines, 1) if each.medium == "listen")
        far.attach(host, host.station.connect(line), origin, terminal)
        return near

    def join(self, caller, callee, origin="203.0.113.7"):
        """Connect one host's socket:// port to another's listener, without waiting."""
        [connection] = caller.station.lines[-1]
        socket = self.socket_to(callee, origin)
        socket.attach(caller, connection)
        return socket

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
        """Run until a method is answered. Gives its result, or raises ApiError."""
        self.wait(lambda: pending.is_done)
        if isinstance(pending.outcome, ApiError):
            raise pending.outcome
        return pending.outcome

    def connect(self, caller, callee):
        self.wait(lambda: {caller.state, callee.state} <= {"idle", "waiting", "connected"})
        caller.do(Dial(callee.number))
        self.reach("connected", caller, callee)
