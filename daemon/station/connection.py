"""One port or network connection: its call, and the seats through which that reaches the hall."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from teled.daemon.hall.hall import Hall
from teled.daemon.hall.presence import Presence
from teled.daemon.line.call import Call, SavedCall
from teled.daemon.line.io import Input, Output, PortOutput
from teled.daemon.line.settings import LineSettings
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.incoming import begin
from teled.daemon.seats.guest.seat import GuestSeat
from teled.daemon.seats.peer.seat import PeerSeat
from teled.daemon.seats.secret import Secret
from teled.wire.seal import Seal


class Recording(Protocol):
    """Stands between a connection and its call."""

    def wrap(self, context: Context) -> Context: ...

    def feed(self, call: Call, item: Input, now: float) -> None: ...


class Recorder(Protocol):
    """The shell gives a station one of these, to have its calls recorded."""

    def follow(self, hall: Hall) -> None: ...

    def for_connection(self, connection: "Connection") -> Recording: ...


class Connection:
    """A modem or a cable has one for good, and a listener has one for each caller.

    The shell sets `put`, which takes the output for the port.
    """

    def __init__(
        self,
        hall: Hall,
        line: int,
        settings: LineSettings,
        keys: tuple[bytes, bytes | None],
        queue: Callable[["Connection", Input], None],
        emit: Callable[["Connection", Output], None],
        recorder: Recorder | None,
    ) -> None:
        self.line = line  # its number, from 1
        self.settings = settings
        self.put: Callable[[PortOutput], None] = lambda output: None
        private_key, secret_text = keys
        secret = Secret(secret_text, private_key) if secret_text else None
        self.peer_seat = PeerSeat(hall, settings, secret, partial(queue, self))
        self.guest_seat = GuestSeat(hall, settings, secret, partial(queue, self))
        seal = Seal(private_key, secret_text, hall.room.entropy)
        self._context = Context(
            settings, partial(emit, self), self.peer_seat, self.guest_seat, seal
        )
        self._recording = recorder.for_connection(self) if recorder else None
        if self._recording:
            self._context = self._recording.wrap(self._context)
        self.start_afresh()

        # What is known of the present call, for the log.
        self.origin: str | None = None
        self.reason: str | None = None
        self.was_entered = False

    def start_afresh(self) -> None:
        context = self._context
        self.call = Call(self.settings, partial(begin, context), context.emit, SavedCall())

    def feed(self, item: Input, now: float) -> None:
        if self._recording:
            self._recording.feed(self.call, item, now)
        else:
            self.call.feed(item, now)
        self.was_entered |= self.presence is not None

    @property
    def presence(self) -> Presence | None:
        return self.peer_seat.presence or self.guest_seat.presence
