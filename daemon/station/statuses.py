"""What the owner is told of the lines. One status stands for all the calls on a listener."""

from collections.abc import Callable

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.hall import Hall
from teled.daemon.line.settings import DOOR_PORT
from teled.daemon.line.states import CallState
from teled.daemon.station.connection import Connection
from teled.games import catalog

NO_LINE_BAUD = 115200


class Statuses:
    """`lines` has each line's connections, the oldest first. No line is without one."""

    def __init__(
        self,
        hall: Hall,
        lines: list[dict[Connection, None]],
        publish: Callable[[schema.AnyEvent], None],
    ) -> None:
        self._hall, self._room = hall, hall.room
        self._lines = lines
        self._publish = publish
        self._published: dict[int, object] = {}  # by line: what its last event showed
        self._current_line = 1  # of the last event whose status was current
        self._shown: dict[int, Connection] = {}  # by line

    def chosen(self, name: methods.LineName) -> Connection:
        """The connection that a client means by this line."""
        for number, line in enumerate(self._lines, 1):
            if name in (None, number, str(number), next(iter(line)).settings.port):
                return self._standing_for(number)
        if not self._lines:
            raise ApiError("wrong_state", "this station has no line")
        raise ApiError("invalid_params", f"there is no such line: give 1 to {len(self._lines)}")

    def of_line(self, name: methods.LineName) -> schema.Status:
        if not self._lines and name is None:
            return self._without_a_line()
        connection = self.chosen(name)
        return self.completed(connection, connection.call.status())

    def current(self) -> schema.Status:
        """Of the line that the owner's partner is on, or else of the first."""
        connection = self._partners()
        return self.of_line(connection.line if connection else None)

    def completed(self, connection: Connection, status: schema.Status) -> schema.Status:
        """A call's status, with what only the station knows."""
        partners, is_door = self._partners(), connection.settings.port == DOOR_PORT
        return replace(
            status,
            games=status.games if status.peer else catalog.names(),
            line=connection.line,
            current=partners.line == connection.line if partners else not is_door,
            callers=len(self._room.present) - 1,
        )

    def _without_a_line(self) -> schema.Status:
        partner = self._room.user(self._room.owner.partner or "")
        peer, name = schema.Peer(partner.id, partner.name), self._room.owner.user.name
        return schema.Status(
            state="connected",
            peer=peer,
            baud=NO_LINE_BAUD,
            name=name,
            direct=True,
            games=catalog.names(),
        )

    def _partners(self) -> Connection | None:
        partner = self._room.present.get(self._room.owner.partner or "")
        if partner is None:
            return None
        for each in (*self._shown.values(), *(c for line in self._lines for c in reversed(line))):
            if each.presence is partner:
                return each
        return None

    def _standing_for(self, line: int) -> Connection:
        """The partner's call, or else the latest of those that have come furthest."""
        connections = self._lines[line - 1]
        if (partners := self._partners()) in connections:
            assert partners
            self._shown[line] = partners
            return partners
        in_calls = (each for each in reversed(connections) if all(_progress(each)))
        return next(in_calls, None) or max(reversed(connections), key=_progress)

    # Events

    def pass_on(self, connection: Connection, event: schema.StatusChanged) -> None:
        """Publish a call's change of state, if that call stands for its line or just did."""
        line = connection.line
        was_shown = self._shown.get(line) is connection and connection.call.state.in_call
        if was_shown or self._standing_for(line) is connection:
            self._send(connection, replace(event, status=self.completed(connection, event.status)))
        elif self._shown.get(line) is connection:
            self.update(line)

    def update(self, line: int) -> None:
        """Another call may now stand for this line."""
        connection = self._standing_for(line)
        status = self.completed(connection, connection.call.status())
        if self._published.get(line) != _essentials(status):
            self._send(connection, schema.StatusChanged(status))
        self._shown[line] = connection

    def follow_partner(self) -> None:
        if connection := self._partners():
            self.update(connection.line)

    def _send(self, connection: Connection, event: schema.StatusChanged) -> None:
        self._shown[connection.line] = connection
        self._published[connection.line] = _essentials(event.status)
        self._publish(event)
        if event.status.current:
            self._current_line = connection.line
        elif self._current_line == connection.line and self._partners() is None:
            self._current_line = (
                1  # a door's caller has left, and an idle door is not worth showing
            )
            self._publish(schema.StatusChanged(self.of_line(None)))


def _progress(connection: Connection) -> tuple[bool, bool, bool]:
    state = connection.call.state
    return state is CallState.CONNECTED, state.in_call, state is not CallState.LISTENING


def _essentials(status: schema.Status) -> object:
    return status.state, status.message, status.origin, status.peer, status.current
