"""A hall and its lines, as one object that takes inputs and the time. Its shell does the I/O.

A line and the hall never call each other back. When the hall has something for a caller, an input
is queued for that line, and every step ends by feeding all that is queued.
"""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

from msgspec import UNSET

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.agenda import Agenda
from teled.daemon.hall.hall import Hall
from teled.daemon.hall.later import Later
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import HallSettings, Job
from teled.daemon.line import io
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.settings import LineSettings
from teled.daemon.line.states import CallState
from teled.daemon.station.connection import Connection, Recorder
from teled.daemon.station.statuses import Statuses
from teled.daemon.store.store import Store
from teled.daemon.store.users import User
from teled.daemon.table.table import Table
from teled.wire.seal import public_key, station_id

LATE_S = 1e-4  # so that a deadline of the hall's has surely passed, whatever the rounding
BUG = Ending("internal_error", "a bug in teled ended the call: see the daemon's log")

log = logging.getLogger(__name__)


class _Owner(Presence):
    on_new_partner: Callable[[], None]

    def partner_changed(self) -> None:
        super().partner_changed()
        self.on_new_partner()


class Station:
    """`now` is in seconds since `epoch`, which is in seconds since 1970.

    Each of `lines` comes with its secret. Each of `listeners` is given the owner's events. Unless
    it `contains_bugs`, an exception in a line is raised.
    """

    def __init__(
        self,
        store: Store,
        settings: HallSettings,
        lines: Sequence[tuple[LineSettings, bytes | None]],
        entropy: Callable[[int], bytes],
        epoch: float,
        *,
        contains_bugs: bool = False,
        recorder: Recorder | None = None,
    ) -> None:
        self._epoch, self._now = epoch, 0.0
        self._line_settings = list(lines)
        self._contains_bugs = contains_bugs
        self.listeners: list[Callable[[schema.AnyEvent], None]] = []
        self._private_key: bytes = store.setting("private_key")
        owner_id = station_id(public_key(self._private_key))
        known = store.users.get(owner_id)
        level, watchable = (known.level, known.watchable) if known else (None, True)
        user = User(owner_id, "owner", settings.name, level=level, watchable=watchable)
        self.owner = owner = _Owner(user, self._publish)
        owner.on_new_partner = lambda: None
        self.hall = Hall(store, settings, owner, entropy, epoch)
        self.hall.tables.followers.append(self._stop_redialling)
        self._recorder = recorder
        if recorder:
            recorder.follow(self.hall)
        self._queued: deque[tuple[Connection, io.Input]] = deque()
        self._has_news: set[Connection] = set()
        self._due: Agenda[Connection] = Agenda()
        self._numbers = count(1)
        self._replies: dict[int, Later[Any]] = {}  # by ticket
        self._is_stopping = False
        self.lines: list[dict[Connection, None]] = [{} for _ in lines]
        self.statuses = Statuses(self.hall, self.lines, self._publish)
        owner.on_new_partner = self.statuses.follow_partner
        for number in range(1, len(lines) + 1):
            self.connect(number)

    # Connections

    def add_line(self, settings: LineSettings) -> int:
        """Add a listener that has no secret, and give its number. Connect to it at once."""
        self._line_settings.append((settings, None))
        self.lines.append({})
        return len(self.lines)

    def connect(self, line: int) -> Connection:
        """Add a connection to a line. Each line begins with one, so only a listener needs this."""
        settings, secret = self._line_settings[line - 1]
        keys = self._private_key, secret
        connection = Connection(
            self.hall, line, settings, keys, self._queue, self._carry_out, self._recorder
        )
        self.lines[line - 1][connection] = None
        return connection

    def disconnect(self, connection: Connection) -> None:
        """A listener's connection was lost. It stays, for its status, until the next one is."""
        line = self.lines[connection.line - 1]
        for each in [each for each in line if each.call.state is CallState.LISTENING]:
            if each is not connection:
                del line[each]
        self.statuses.update(connection.line)

    @property
    def is_in_a_call(self) -> bool:
        return any(each.call.state.in_call for line in self.lines for each in line)

    # Steps

    def feed(self, connection: Connection, item: io.Input, now: float) -> None:
        self.step(now, partial(self._queued.append, (connection, item)))

    def request(self, presence: Presence, method: methods.Method, now: float) -> Any:
        """Carry out a method for a player on this computer. Gives its result or a Later."""
        return self.step(now, partial(self._obey, presence, method))

    def finish(self, job: Job, result: object, now: float) -> None:
        """Take the outcome of one of `hall.room.jobs`."""
        self.step(now, partial(job.done, result))

    def stop(self, now: float) -> None:
        """End every call quickly, and take no other."""
        self._is_stopping = True
        stops = [(each, io.Stop()) for line in self.lines for each in line]
        self.step(now, partial(self._queued.extend, stops))

    def tick(self, now: float) -> None:
        while connection := self._due.take_due(now):
            self._queued.append((connection, io.Tick()))
        self.step(now, lambda: None)

    @property
    def deadline(self) -> float | None:
        """When to call `tick`, if nothing else comes first."""
        hall = self.hall.room.deadline
        return earliest((self._due.deadline, None if hall is None else hall - self._epoch + LATE_S))

    def step(self, now: float, work: Callable[[], Any]) -> Any:
        """Take the time, do something with the hall, and then let the lines act on it."""
        self._now = now = max(self._now, now)
        self.hall.room.advance(self._epoch + now)
        try:
            return work()
        finally:
            while self._queued:
                self._feed(*self._queued.popleft())

    def _queue(self, connection: Connection, item: io.Input) -> None:
        if isinstance(item, io.News):
            if connection in self._has_news:
                return
            self._has_news.add(connection)
        self._queued.append((connection, item))

    def _feed(self, connection: Connection, item: io.Input) -> None:
        if isinstance(item, io.News):
            self._has_news.discard(connection)
        try:
            connection.feed(item, self._now)
        except Exception:
            if not self._contains_bugs:
                raise
            log.exception("a call on %s failed", connection.settings.port)
            self._recover(connection, item)
        self._due.set(connection, connection.call.deadline)

    def _recover(self, connection: Connection, item: io.Input) -> None:
        """Begin the line again, so that a bug in one call costs no other."""
        connection.peer_seat.leave(BUG)
        connection.guest_seat.leave(BUG, said_goodbye=False)
        connection.start_afresh()
        if connection.settings.medium == "listen":
            connection.put(io.Disconnect())
        elif not isinstance(item, io.PortOpened | io.PortLost):
            self._queued.append((connection, io.PortOpened()))

    # The owner

    def _obey(self, presence: Presence, method: methods.Method) -> object:
        if isinstance(method, methods.GetStatus):
            return self.statuses.of_line(method.line)
        if not isinstance(method, methods.LineCommand):
            return self.hall.do(presence, method)
        connection, ticket = self.statuses.chosen(method.line), next(self._numbers)
        later = self._replies[ticket] = Later()
        self._queued.append((connection, io.Request(ticket, method)))
        return later

    def _publish(self, event: schema.AnyEvent) -> None:
        for listen in self.listeners:
            listen(event)

    def _stop_redialling(self, before: Table, after: Table) -> None:
        is_abandoned = after.state.result and not (before.state.result or before.live)
        if is_abandoned and after.concerns(self.owner.id):
            peer = after.referee or after.opponent_of(self.owner.id)
            for line in self.lines:
                if (connection := next(iter(line))).settings.medium == "modem":
                    self._queue(connection, io.StopRedialling(peer))

    # What a line gives out

    def _carry_out(self, connection: Connection, output: io.Output) -> None:
        match output:
            case _ if isinstance(output, io.PortOutput):
                connection.put(output)
            case schema.StatusChanged(status, reason):
                connection.origin = status.origin or connection.origin
                connection.reason = connection.reason or (None if reason is UNSET else reason)
                self.statuses.pass_on(connection, output)
            case schema.Ring(number=number):
                connection.origin = connection.origin if number is UNSET else number
                self._publish(output)
            case io.Reply(ticket, schema.Status() as status):
                self._replies.pop(ticket).settle(self.statuses.completed(connection, status))
            case io.Reply(ticket, result):
                self._replies.pop(ticket).settle(result)
            case io.Refusal(ticket, name, message):
                self._replies.pop(ticket).settle(ApiError(name, message))
            case io.Log(level, text):
                where = f"line {connection.line}: " if len(self.lines) > 1 else ""
                log.log(
                    logging.WARNING if level == "warning" else logging.INFO, "%s%s", where, text
                )
            case io.CallBegan():
                connection.origin, connection.reason = connection.call.status().origin, None
                connection.was_entered = False
            case io.CallEnded() if not (connection.was_entered or self._is_stopping):
                self.hall.admission.note_failure(connection.origin)
                self.hall.calls.note_failure(connection.origin, connection.reason or "missed")
