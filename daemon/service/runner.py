"""Gives a station its inputs with the time, runs its jobs, and lets out what has been saved."""

import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import trio

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.api.schema import AnyEvent
from teled.daemon.hall.later import Later
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import Job
from teled.daemon.line.io import Input, PortOutput
from teled.daemon.service.syncing import Syncer
from teled.daemon.station.connection import Connection
from teled.daemon.station.station import Station
from teled.daemon.system import giving_way

MICROSECONDS = 1_000_000  # times are rounded to these, which keeps recordings readable
WORKERS = max(os.cpu_count() or 1, 2)  # searches at once, and hashes at once

T = TypeVar("T")


class Runner:
    """The station's time is zero when this is made."""

    def __init__(self, station: Station, syncer: Syncer) -> None:
        self.station = station
        self.syncer = syncer
        self._epoch = trio.current_time()
        self._timer = trio.CancelScope()
        self._has_jobs = trio.Event()
        self._stepped = trio.lowlevel.ParkingLot()
        self._searches, self._hashes = trio.CapacityLimiter(WORKERS), trio.CapacityLimiter(WORKERS)

    def now(self) -> float:
        return math.ceil((trio.current_time() - self._epoch) * MICROSECONDS) / MICROSECONDS

    def attach(self, connection: Connection, put: Callable[[PortOutput], None]) -> None:
        connection.put = lambda output: self.syncer.once_saved(partial(put, output))

    def listen(self, listener: Callable[[AnyEvent], None]) -> None:
        """Pass the owner's events on, each as it happens."""
        self.station.listeners.append(listener)

    def feed(self, connection: Connection, item: Input) -> None:
        self.station.feed(connection, item, self.now())
        self._after_step()

    def step(self, work: Callable[[], T]) -> T:
        """Do something with the hall or the station."""
        try:
            result: T = self.station.step(self.now(), work)
            return result
        finally:
            self._after_step()

    async def request(self, presence: Presence, method: Method) -> Any:
        """Carry out a method, before any checkpoint, and await its result. Raises ApiError."""
        try:
            result = self.station.request(presence, method, self.now())
        finally:
            self._after_step()
        if isinstance(result, Later):
            sending, outcomes = trio.open_memory_channel[object](1)
            result.then(sending.send_nowait)
            if isinstance(result := await outcomes.receive(), ApiError):
                raise result
        return result

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Wait until `condition` gives a true value. It is checked after each step."""
        while not (value := condition()):
            await self._stepped.park()
        return value

    def stop(self) -> None:
        self.station.stop(self.now())
        self._after_step()

    async def run(self) -> None:
        """Run until cancelled."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.syncer.run)
            nursery.start_soon(self._start_jobs, nursery)
            while True:
                with trio.CancelScope() as self._timer:
                    self._after_step()
                    await trio.sleep_forever()
                self.station.tick(self.now())

    def _after_step(self) -> None:
        deadline = self.station.deadline
        due = math.inf if deadline is None else self._epoch + deadline
        if due != self._timer.deadline:
            self._timer.deadline = due
        if self.station.hall.room.jobs:
            self._has_jobs.set()
        if self._stepped:
            self._stepped.unpark_all()

    async def _start_jobs(self, nursery: trio.Nursery) -> None:
        jobs = self.station.hall.room.jobs
        while True:
            while jobs:
                nursery.start_soon(self._do, jobs.popleft())
            self._has_jobs = trio.Event()
            await self._has_jobs.wait()

    async def _do(self, job: Job) -> None:
        result: object
        try:
            if job.is_search:
                result = await in_a_worker(job.work, self._searches)
            else:
                result = await trio.to_thread.run_sync(job.work, limiter=self._hashes)
        except Exception as error:  # a plug-in's player can raise anything
            result = error
        self.station.finish(job, result, self.now())
        self._after_step()


async def in_a_worker(work: Callable[[], T], limiter: trio.CapacityLimiter) -> T:
    """Run a search in another process, where it cannot hold up the event loop."""
    import trio_parallel  # only now, to save memory

    result: T = await trio_parallel.run_sync(giving_way, work, kill_on_cancel=True, limiter=limiter)
    return result
