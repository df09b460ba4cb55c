"""The exact replay: a recording's inputs fed to a line, and all that the line does compared.

The file stands in for the line's seats and its seal, so there is no hall, store or key.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any, get_type_hints

from msgspec import MsgspecError, convert

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.line import io
from teled.daemon.line.call import Call, SavedCall
from teled.daemon.line.settings import LineSettings
from teled.daemon.replay.recording.encoder import (
    INPUTS,
    GameEncoder,
    OutputEncoder,
    as_json,
    read_input,
)
from teled.daemon.replay.recording.format import NEWS, Header, spell, unspell
from teled.daemon.replay.recording.reader import RecordedLine, RecordingError
from teled.daemon.replay.verify.findings import Mismatch, show
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.incoming import Start, begin

_SEATS = get_type_hints(Context)


def replay(header: Header, lines: Iterator[RecordedLine]) -> bool:
    """Give whether the file has a state to start from. Raises Mismatch."""
    try:
        rerun = _Rerun(convert(header.station, LineSettings), lines)
    except MsgspecError as error:
        raise RecordingError(f"its header is damaged: {error}") from error
    with suppress(_Over):
        rerun.run()
    return rerun.has_started


class _Over(Exception):
    """The call has ended, or the file has."""


class _Answering:
    """Stands for a seat or a seal."""

    def __init__(self, name: str, answer: Callable[..., Any]) -> None:
        self._name, self._answer = name, answer

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._answer, self._name, method)


class _Rerun:
    def __init__(self, settings: LineSettings, lines: Iterator[RecordedLine]) -> None:
        self._settings = settings
        self._lines = (line for line in lines if not _is_the_halls(line))
        self._ahead: RecordedLine | None = None  # the next line, if it has been read
        seats: Any = {name: _Answering(name, self._answer) for name in ("peer", "guest", "seal")}
        self._context = Context(settings, self._emit, **seats)
        self._unsent: tuple[bytes, RecordedLine] | None = None  # the rest of an `out` line
        self.has_started = False

    def run(self) -> None:
        call: Call | None = None  # while the file has every step
        state: RecordedLine | None = None  # until the input that follows it
        while line := self._next():
            if line.kind in ("state", "private"):
                call, state = None, line if line.kind == "state" else None
            elif line.kind in INPUTS and (call or state):
                call, state = self._feed(call, state, line), None
            elif call:
                raise Mismatch(f"{line.kind} {show(line.raw)}", "nothing", line)

    def _feed(self, call: Call | None, state: RecordedLine | None, line: RecordedLine) -> Call:
        item = _typed(line, partial(read_input, line.kind, line.raw))
        try:
            if state:
                call = self._restore(state, line.time)
            assert call
            call.feed(item, line.time)
        except (Mismatch, RecordingError, _Over):
            raise
        except Exception as error:  # this may be the very fault that the file was kept for
            raise Mismatch("that the line takes this input", repr(error), line) from error
        return call

    def _restore(self, state: RecordedLine, now: float) -> Call:
        saved = _typed(state, partial(convert, state.value.call, SavedCall))
        start = _typed(state, partial(convert, state.value.start, Start | None))
        self._outputs, self._results, self.has_started = OutputEncoder(), GameEncoder(), True
        call = Call(self._settings, partial(begin, self._context), self._emit, saved)
        if start:
            call.replace_reception(start, now)
        return call

    def _next(self) -> RecordedLine:
        if self._unsent:
            raise Mismatch(f"out {show(spell(self._unsent[0]))}", "nothing", self._unsent[1])
        line, self._ahead = self._ahead or next(self._lines, None), None
        if line is None:
            raise _Over
        return line

    def _emit(self, output: io.Output) -> None:
        if isinstance(output, io.Write):
            self._write(output.data)
            return
        kind, value = self._outputs.note(output)
        line = self._next()
        _compare(line, line.raw, kind, as_json(value))
        if isinstance(output, io.CallEnded):
            raise _Over  # the rest of the step belongs to no call

    def _write(self, data: bytes) -> None:
        """The two may cut a step's bytes in different places."""
        while data:
            if self._unsent is None:
                line = self._next()
                if line.kind != "out":
                    _compare(line, line.raw, "out", spell(data))
                self._unsent = unspell(line.value), line
            expected, line = self._unsent
            if not (data.startswith(expected) or expected.startswith(data)):
                _compare(line, spell(expected), "out", spell(data))
            data, expected = data[len(expected) :], expected[len(data) :]
            self._unsent = (expected, line) if expected else None

    def _answer(self, seat: str, method: str, /, *args: Any, **named: Any) -> Any:
        line, name = self._next(), f"{seat}.{method}"
        if name == NEWS and not (line.kind == "seat" and line.value.method == NEWS):
            self._ahead = line
            return []
        recorded = line.raw[:2] if line.kind == "seat" else line.raw
        _compare(line, recorded, "seat", as_json([name, [*args, *named.values()]]))
        if line.value.error:
            raise ApiError(*line.value.error)
        kind: Any = methods.RESULTS[type(args[0])] if method == "do" else _result_type(seat, method)
        result = self._results.restore_all(line.value.result)
        is_waiting = method == "do" and result is None
        return None if is_waiting else _typed(line, partial(convert, result, kind))


@cache
def _result_type(seat: str, method: str) -> Any:
    return get_type_hints(getattr(_SEATS[seat], method))["return"]


def _is_the_halls(line: RecordedLine) -> bool:
    """Games and chat are for the ordinary replay: the line itself gives out no such event."""
    return line.kind == "event" and line.value.type.startswith(("game.", "chat."))


def _typed(line: RecordedLine, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except MsgspecError as error:
        raise RecordingError(f"line {line.number} is damaged: {error}") from error


def _compare(line: RecordedLine, recorded: Any, kind: str, own: Any) -> None:
    """Names the one field at fault, where the two are otherwise of a kind."""
    if (line.kind, recorded) == (kind, own):
        return
    path = ""
    while line.kind == kind and isinstance(recorded, dict) and isinstance(own, dict):
        names = (key for key in (*recorded, *own) if recorded.get(key, ...) != own.get(key, ...))
        if (name := next(names)) == "type":
            break
        path, recorded, own = f"{path}.{name}", recorded.get(name), own.get(name)
    raise Mismatch(f"{line.kind}{path} {show(recorded)}", f"{kind}{path} {show(own)}", line)
