"""Records each connection's calls, one to a file.

A step that may have held a password is left out whole, and so are all after it until the call can
again be saved as a `State`. Only the log, the games and the call's two ends are written meanwhile.
"""

import codecs
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from io import BufferedWriter
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import json

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.hall import Hall
from teled.daemon.line import io
from teled.daemon.line.call import Call, SavedCall
from teled.daemon.replay.recording.encoder import (
    GameEncoder,
    OutputEncoder,
    as_json,
    note_event,
    note_input,
)
from teled.daemon.replay.recording.format import ENDINGS, NEWS, OTHER, Asked, Side, State, spell
from teled.daemon.replay.recording.writer import Folder
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.peer.session import WireStart
from teled.daemon.station.connection import Connection
from teled.daemon.table.table import Table
from teled.daemon.table.view import changes, view
from teled.wire.link import Link

MAX_UNWRITTEN = 8 << 20  # bytes of a line's steps that may yet prove to be private, or no call

_PUBLIC = ("info", "warning", "call")  # kinds of line

log = logging.getLogger(__name__)


class Recorder:
    """For one station. Raises OSError if the folder is of no use."""

    def __init__(self, folder: Path) -> None:
        self.folder = Folder(folder)
        self.by_caller: defaultdict[str, list[ConnectionRecorder]] = defaultdict(list)

    def follow(self, hall: Hall) -> None:
        self.room = hall.room
        hall.tables.followers.append(self._note_game)

    def for_connection(self, connection: Connection) -> "ConnectionRecorder":
        return ConnectionRecorder(self, connection)

    def close(self) -> None:
        self.folder.close_all()

    def _note_game(self, before: Table, after: Table) -> None:
        for user in {*(player.id for player in after.opening.players), after.referee or ""}:
            for recorder in self.by_caller.get(user, ()):
                recorder.note_game(before, after)


class _Line(NamedTuple):
    text: bytes
    is_public: bool  # it is written even for a private step
    call: str | None  # began or ended
    at: float


class _Noting:
    """Stands for a seat or a seal, and has each call of a method noted."""

    def __init__(self, name: str, target: object, note: Callable[..., None]) -> None:
        self._name, self._target, self._note = name, target, note

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*args: Any, **named: Any) -> Any:
            asked = f"{self._name}.{method}", [*args, *named.values()]
            try:
                result = getattr(self._target, method)(*args, **named)
            except ApiError as error:
                self._note(*asked, None, (error.name, error.message))
                raise
            self._note(*asked, result, None)
            return result

        return call


class ConnectionRecorder:
    def __init__(self, recorder: Recorder, connection: Connection) -> None:
        self._recorder, self._connection = recorder, connection
        self._step: list[_Line] = []
        self._unwritten: list[_Line] = []
        self._unwritten_size = 0
        self._file: BufferedWriter | None = None  # in a call, unless its recording has failed
        self._is_in_call = self._is_in_step = self._is_private = self._has_state = False
        self._now = self._epoch = 0.0  # the hall's time is their sum
        self._caller: str | None = None
        self._forget_call()

    def _forget_call(self) -> None:
        self._set_caller(None)
        self._outputs, self._results, self._games = OutputEncoder(), GameEncoder(), GameEncoder()
        decoder = codecs.getincrementaldecoder("utf-8")
        self._decoders = {side: decoder(errors="replace") for side in OTHER}

    def _set_caller(self, caller: str | None) -> None:
        by_caller = self._recorder.by_caller
        if self._caller:
            by_caller[self._caller].remove(self)
            if not by_caller[self._caller]:
                del by_caller[self._caller]
        if caller:
            by_caller[caller].append(self)
        self._caller = caller

    def wrap(self, context: Context) -> Context:
        def emit(output: io.Output) -> None:
            self._note(*self._outputs.note(output))
            if isinstance(output, io.CallEnded):
                self._forget_call()
            context.emit(output)

        proxies: dict[str, Any] = {
            name: _Noting(name, getattr(context, name), self._note_asked)
            for name in ("peer", "guest", "seal")
        }
        return replace(context, emit=emit, **proxies)

    def feed(self, call: Call, item: io.Input, now: float) -> None:
        self._now, self._epoch = now, self._recorder.room.now - now
        may_be_idle = not (self._is_in_call or call.successor)
        if (may_be_idle or not self._has_state) and (saved := call.saved()):
            self._note_state(saved, call.successor)
        self._note(*note_input(item))
        self._is_in_step = True
        try:
            call.feed(item, now)
        except Exception:  # the input is kept, so that a replay crashes alike
            self._end_step(is_private=call.was_private or call.has_unread_keys, may_write=True)
            self._end_call()
            self._forget_call()
            raise
        self._end_step(is_private=call.was_private, may_write=not call.has_unread_keys)

    # Noting

    def _line(self, kind: str, value: Any, at: float | None = None) -> _Line:
        at = self._now if at is None else at
        is_public = kind in _PUBLIC or (kind == "event" and "game" in value)
        text = json.encode({"t": at, kind: value}) + b"\n"
        return _Line(text, is_public, value if kind == "call" else None, at)

    def _note(self, kind: str, value: object) -> None:
        if (line := self._line(kind, value)).is_public or not self._is_private:
            self._step.append(line)

    def _note_state(self, saved: SavedCall, start: object) -> None:
        if not self._is_in_call:
            self._unwritten, self._unwritten_size = [], 0
        self._is_private, self._has_state = False, True
        self._outputs, self._results = OutputEncoder(), GameEncoder()
        if isinstance(start, WireStart):
            has_greeted = not all(data for _, data in start.so_far)
            hello = Link(start.nonce, start.carrier.baud, 0).transmit(0) if has_greeted else b""
            heard = b"".join(data for _, data in start.so_far)
            self._note("state", State(saved, start, heard=spell(heard), sent=spell(hello)))
        else:
            self._note("state", State(saved, start, guest=start is not None))

    def _note_asked(
        self, method: str, arguments: list[Any], result: Any, error: tuple[str, str] | None
    ) -> None:
        if (presence := self._connection.presence) and presence.id != self._caller:
            self._set_caller(presence.id)
        if self._is_private or (method == NEWS and not (result or error)):
            return
        asked = Asked(method, as_json(arguments), self._results.shorten_all(as_json(result)), error)
        self._note("seat", [method, asked.arguments, asked.result, error][: 4 if error else 3])
        match method, asked.plain_text():
            case "seal.encrypt", ("out", "chat", data):
                self._note_chat("home", data)
            case "peer.read_chat", _:
                self._note_chat("away", arguments[0])
            case _ if method == NEWS:
                for event in result or ():
                    if isinstance(event, schema.ChatText | schema.ChatCleared):
                        self._note("event", note_event(event) | {"side": OTHER[event.side]})

    def _note_chat(self, side: Side, data: bytes) -> None:
        if text := self._decoders[side].decode(data):
            self._note("event", note_event(schema.ChatText(side, text)))

    def note_game(self, before: Table, after: Table) -> None:
        """A game that the caller plays or referees has changed."""
        room, state = self._recorder.room, after.state
        away = after.seat_of(self._caller or "")
        home = after.seat_of(room.owner.id) if away is None else 1 - away
        if not self._is_in_step:
            self._now = round(room.now - self._epoch, 6)
        for kind in changes(before, after):
            game = self._games.shorten(as_json(view(after, home, room.now)))
            is_new = kind is schema.GameResumed and "id" in game and not state.turns
            tag = (schema.GameStarted if is_new else kind).__struct_config__.tag
            fields: dict[str, Any] = {"type": tag, "game": game}
            if game.get("result") and (ends := [f for f in state.facts if f.kind in ENDINGS]):
                seat = ends[-1].seat
                side = None if seat is None else "home" if seat == (home or 0) else "away"
                fields["fact"] = ends[-1].kind, side
            self._note("event", fields)
        if not self._is_in_step:
            self._end_step(is_private=False, may_write=not self._unwritten)

    # Writing

    def _end_step(self, *, is_private: bool, may_write: bool) -> None:
        step, self._step, self._is_in_step = self._step, [], False
        is_full = self._unwritten_size > MAX_UNWRITTEN
        if is_full or (is_private and not self._is_private):
            if self._is_in_call or is_full:  # the steps that were held back had unread keys
                step = [*self._unwritten, *step] if self._is_in_call else step
                self._unwritten, self._unwritten_size = [], 0
            step = [each for each in step if each.is_public]
            step.insert(0, self._line("private", None, step[0].at if step else None))
            self._is_private, self._has_state = True, False
        for line in step:
            self._unwritten.append(line)
            self._unwritten_size += len(line.text)
            if line.call == "began":
                self._write(is_first=True)
            elif line.call == "ended":
                self._write()
                self._end_call()
        if self._is_in_call and (may_write or self._is_private):
            self._write()

    def _write(self, *, is_first: bool = False) -> None:
        folder, lines = self._recorder.folder, b"".join(line.text for line in self._unwritten)
        self._unwritten, self._unwritten_size, self._is_in_call = [], 0, True
        try:
            if is_first:
                self._file = folder.begin(self._connection.settings)
            if self._file and lines:
                folder.append(self._file, lines)
        except OSError as error:
            self._close()
            log.warning("stopped recording this call in %s: %s", folder.path, error.strerror)

    def _end_call(self) -> None:
        self._close()
        self._is_in_call = self._has_state = False

    def _close(self) -> None:
        if self._file:
            self._recorder.folder.close(self._file)
        self._file = None
