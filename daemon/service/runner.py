"""Feeds a station its inputs with the time, and acts on its outputs."""

import logging
import math
from collections.abc import Callable
from itertools import count
from typing import TypeVar

import trio

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Command
from teled.daemon.api.schema import AnyEvent, Event, Game, GameEnded, StatusChanged
from teled.daemon.core.station import Station
from teled.daemon.line.io import (
    Input,
    Log,
    Output,
    PortOutput,
    Refusal,
    Reply,
    Request,
    Tick,
)
from teled.daemon.service.transcript import Transcript

MICROSECONDS = 1_000_000  # times are rounded to these, which keeps recordings readable

T = TypeVar("T")

log = logging.getLogger(__name__)


class Runner:
    """`step` is the station's `feed`, or a recorder's. Set `put` before use."""

    put: Callable[[PortOutput], None]

    def __init__(self, station: Station, step: Callable[[Input, float], list[Output]]) -> None:
        self.station = station
        self.publish: Callable[[AnyEvent], None] = lambda event: None  # to the socket's clients
        self.followers: list[Callable[[Output], None]] = []  # each is shown every output
        self.transcript = Transcript()
        self.last_ended: Game | None = None
        self._peer: str | None = None  # the id of the latest peer
        self._step = step
        self._epoch = trio.current_time()
        self._now = 0.0
        self._timer = trio.CancelScope()
        self._tickets = count(1)
        self._waiting: dict[int, trio.MemorySendChannel[Reply | Refusal]] = {}
        self._event_published = trio.Event()

    def now(self) -> float:
        """The time on the station's clock."""
        elapsed = math.ceil((trio.current_time() - self._epoch) * MICROSECONDS) / MICROSECONDS
        return max(self._now, elapsed)

    def feed(self, item: Input) -> None:
        self._now = self.now()
        for output in self._step(item, self._now):
            self._carry_out(output)
            for follow in self.followers:
                follow(output)
        self._set_timer()

    async def request(self, command: Command) -> object:
        """Carry out a command, before any checkpoint, and await its result. Raises ApiError."""
        ticket = next(self._tickets)
        self._waiting[ticket], answers = trio.open_memory_channel[Reply | Refusal](1)
        try:
            self.feed(Request(ticket, command))
            answer = await answers.receive()
        finally:
            del self._waiting[ticket]
        if isinstance(answer, Refusal):
            raise ApiError(answer.name, answer.message)
        return answer.result

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Wait until `condition` gives a true value. It is checked after each event."""
        while not (value := condition()):
            await self._event_published.wait()
        return value

    async def keep_time(self) -> None:
        """Tick the station at its deadlines, until cancelled."""
        while True:
            with trio.CancelScope() as self._timer:
                self._set_timer()
                await trio.sleep_forever()
            self.feed(Tick())

    def _set_timer(self) -> None:
        deadline = self.station.deadline
        self._timer.deadline = math.inf if deadline is None else self._epoch + deadline

    def _carry_out(self, output: Output) -> None:
        match output:
            case _ if isinstance(output, PortOutput):
                self.put(output)
            case Reply(ticket) | Refusal(ticket) if ticket in self._waiting:
                self._waiting[ticket].send_nowait(output)
            case Log(level, text):
                log.log(logging.WARNING if level == "warning" else logging.INFO, "%s", text)
            case Event():
                if isinstance(output, StatusChanged) and output.status.peer:
                    self._note_peer(output.status.peer.id)
                elif isinstance(output, GameEnded):
                    self.last_ended = output.game
                self._announce(output)

    def _note_peer(self, peer: str) -> None:
        """Chat stays after a call, and is cleared when a different station calls."""
        if peer != self._peer:
            self._peer = peer
            for cleared in self.transcript.wipe():
                self._announce(cleared)

    def _announce(self, event: AnyEvent) -> None:
        self.transcript.follow(event)
        self.publish(event)
        self._event_published.set()
        self._event_published = trio.Event()
