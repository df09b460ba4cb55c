"""Keeps the log of calls up to date while the calls go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from teled.daemon.api.schema import PlayedGame
from teled.daemon.hall.limits import RateLimit
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import Room
from teled.daemon.hall.transcript import CLEAR
from teled.daemon.store.database import StorageFailed
from teled.daemon.table.table import Table
from teled.daemon.table.view import result_of

MAX_CHAT = 1 << 20  # characters of one call: the first ones
LENGTH_SAVE_S = 60.0  # how far out the length of a call can be that a crash cut short

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Call:
    serial: int
    began_at: float
    chat: int = 0  # characters so far
    is_mid_line: bool = False


class CallLog:
    """A store that fails is logged, and stops nothing here."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._calls: dict[str, _Call] = {}  # by the caller's id
        self._failures = RateLimit(1)
        with _logging_failure():
            room.store.calls.end_those_cut_short()

    def begin(self, presence: Presence) -> None:
        room = self._room
        if room.settings.call_log:
            with _logging_failure():
                serial = room.store.calls.begin(room.date(), presence.peer, presence.origin)
                self._calls[presence.id] = _Call(serial, room.now)
            if not room.has_timer("calls"):
                room.set_timer("calls", room.now + LENGTH_SAVE_S, self._save_lengths)

    def end(self, presence: Presence, reason: str) -> None:
        if call := self._calls.pop(presence.id, None):
            with _logging_failure():
                self._save_length(call, reason)

    def note_failure(self, origin: str | None, reason: str) -> None:
        """Log a call in which nobody came in, unless it only repeats the last from there."""
        room = self._room
        is_repeat = self._failures.is_reached((origin, reason), room.now)
        if origin and room.settings.call_log and not is_repeat:
            self._failures.count((origin, reason), room.now)
            with _logging_failure(), room.store.transaction():
                serial = room.store.calls.begin(room.date(), None, origin)
                room.store.calls.note_length(serial, 0, reason)

    def note_chat(self, presence: Presence, text: str) -> None:
        """What was typed stays in the log, though it is cleared from the screen."""
        if (call := self._calls.get(presence.id)) is None:
            return
        text = text.replace(CLEAR, "\n" if call.is_mid_line or text != CLEAR else "")
        if text := text[: MAX_CHAT - call.chat]:
            call.chat, call.is_mid_line = call.chat + len(text), not text.endswith("\n")
            with _logging_failure():
                self._room.store.calls.note_chat(call.serial, text)

    def follow(self, before: Table, after: Table) -> None:
        state = after.state
        if state is before.state and after.live <= before.live:
            return
        for user_id in (*(player.id for player in after.opening.players), after.referee):
            if call := self._calls.get(user_id or ""):
                # In the log, as on the socket, the caller is away.
                seat = after.seat_of(self._room.owner.id)
                seat = int(after.seat_of(user_id or "") == 0) if seat is None else seat
                game = after.opening.terms.game
                played = PlayedGame(after.id, game, state.ply, result_of(state, seat))
                with _logging_failure():
                    self._room.store.calls.note_game(call.serial, played)

    def _save_length(self, call: _Call, reason: str | None) -> None:
        self._room.store.calls.note_length(call.serial, self._room.now - call.began_at, reason)

    def _save_lengths(self) -> None:
        room = self._room
        with room.store.transaction():
            for call in self._calls.values():
                self._save_length(call, None)
        room.set_timer(
            "calls", room.now + LENGTH_SAVE_S if self._calls else None, self._save_lengths
        )


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except StorageFailed as error:
        log.error("the call was not logged: %s", error.message)
