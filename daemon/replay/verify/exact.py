"""The exact replay: a recording's inputs fed to a whole station, and all its outputs compared."""

from collections import deque
from collections.abc import Iterator
from typing import Any, get_args

from msgspec import MsgspecError, Struct, convert, json

from teled.daemon.api import schema
from teled.daemon.core.effects import Effect, ResultT
from teled.daemon.core.station import Station
from teled.daemon.line.io import CallEnded, Concealed, Output
from teled.daemon.replay.recording.encoder import Encoder, read_input
from teled.daemon.replay.recording.format import INPUTS, Header, spell, unspell
from teled.daemon.replay.recording.reader import RecordedLine, RecordingError
from teled.daemon.replay.recording.recorder import Origin
from teled.daemon.replay.verify.findings import Mismatch, Tally, alike, show
from teled.games.protocol import GameError, UnknownGame

MAX_LEAD = 100_000  # outputs by which the recording and the station may be out of step

_FOR_THE_PORT = ("out", "dtr", "baud", "network")
_COPIES = ("saved", "saved_chat")  # of an effect's result, for the ordinary replay


def replay(header: Header, lines: Iterator[RecordedLine], tally: Tally) -> None:
    """Go through the lines as far as the first difference."""
    _Rerun(header, lines, tally).run()


class _CutShort(Exception):
    """The file ends in the middle of a step."""


class _Item(Struct):
    """An output. Bytes and chat are a `run`, which may be cut anywhere, under a `label`."""

    label: tuple[str, Any]
    run: Any
    line: RecordedLine  # its own if it was recorded, and otherwise that of the input that caused it

    @classmethod
    def of(cls, kind: str, value: Any, line: RecordedLine) -> "_Item":
        if kind == "out":
            return cls((kind, None), unspell(value), line)
        if kind == "event" and value["type"] == "chat.text":
            return cls((kind, value | {"text": ""}), value.get("text", ""), line)
        return cls((kind, value), None, line)

    def __str__(self) -> str:
        kind, value = self.label
        if self.run is None:
            return f"{kind} {show(value)}"
        return (
            f"out {show(spell(self.run))}"
            if kind == "out"
            else f"{value.get('side')}'s chat {show(self.run)}"
        )


class _Stream:
    """Two sequences that must be alike, of which either may be ahead."""

    def __init__(self) -> None:
        self.expected: deque[_Item] = deque()
        self.came: deque[_Item] = deque()

    def compare(self) -> None:
        while self.expected and self.came:
            expected, came = self.expected[0], self.came[0]
            if expected.label != came.label:
                raise _mismatch(expected, came)
            if expected.run != came.run:
                same = alike(expected.run, came.run)
                if same < min(len(expected.run), len(came.run)):
                    raise _mismatch(expected, came)
                expected.run, came.run = expected.run[same:], came.run[same:]
                (self.came if expected.run else self.expected).popleft()
            else:
                self.expected.popleft()
                self.came.popleft()
        if len(self.expected) + len(self.came) > MAX_LEAD:
            self.finish(whole=True)

    def finish(self, *, whole: bool) -> None:
        if self.expected:
            raise Mismatch(str(self.expected[0]), "nothing", self.expected[0].line)
        if self.came and whole:
            raise Mismatch("nothing more", str(self.came[0]), self.came[0].line)


def _mismatch(expected: _Item, came: _Item) -> Mismatch:
    """Names the one field at fault, where two outputs are otherwise of a kind."""
    (kind, one), (other_kind, other) = expected.label, came.label
    path = ""
    while kind == other_kind and one != other and isinstance(one, dict) and isinstance(other, dict):
        name = next(key for key in (*one, *other) if one.get(key, ...) != other.get(key, ...))
        if name == "type":
            break
        path, one, other = f"{path}.{name}", one.get(name), other.get(name)
    if path:
        return Mismatch(f"{kind}{path} {show(one)}", f"{kind}{path} {show(other)}", expected.line)
    return Mismatch(str(expected), str(came), expected.line)


class _Rerun:
    """Plays the shell's part, from the file."""

    _step: RecordedLine  # the input being fed
    _line: RecordedLine  # the last one read

    def __init__(self, header: Header, lines: Iterator[RecordedLine], tally: Tally) -> None:
        try:
            origin = convert(header.station, Origin)
            self._station = Station(origin.settings, self._perform, origin.idle)
        except (MsgspecError, GameError) as error:
            raise RecordingError(f"no station can be made from its header: {error}") from error
        self._lines = lines
        self._tally = tally
        self._encoder = Encoder()
        self._port, self._reports = _Stream(), _Stream()

    def run(self) -> None:
        try:
            for line in self._lines:
                self._line = line
                if line.kind in INPUTS:
                    self._feed(line)
                else:
                    self._expect(line)
            for stream in (self._port, self._reports):
                stream.finish(whole=self._tally.whole)
        except _CutShort:
            pass
        except Mismatch as mismatch:
            state = self._station.game.state
            if state and state.unreadable:
                raise RecordingError(f"it cannot be replayed here: {state.unreadable}") from None
            board = state.board.diagram() if state else None
            self._tally.differences.append(mismatch.difference(self._line, board))

    def _feed(self, line: RecordedLine) -> None:
        self._step = line
        try:
            item = read_input(line.kind, line.raw)
        except MsgspecError as error:
            raise RecordingError(f"line {line.number} is damaged: {error}") from error
        try:
            outputs = self._station.feed(item, line.time)
        except (Mismatch, RecordingError, _CutShort):
            raise
        except UnknownGame as error:
            raise RecordingError(f"it cannot be replayed here: {error}") from error
        except Exception as error:  # this may be the very fault that the file was kept for
            raise Mismatch("that the station takes this input", repr(error), line) from error
        for output in outputs:
            if isinstance(output, Concealed):
                continue
            self._count(output)
            self._got(*self._encoder.note(output))
            if isinstance(output, CallEnded):
                break  # the rest of the step belongs to no call

    def _count(self, output: Output) -> None:
        self._tally.games += isinstance(output, schema.GameStarted | schema.GameResumed)
        self._tally.moves += isinstance(output, schema.GameMoved)
        self._tally.chat += len(output.text) if isinstance(output, schema.ChatText) else 0

    def _perform(self, effect: Effect[ResultT], /) -> ResultT:
        line = self._next_answer()
        recorded = line.raw if line.kind == "asked" and isinstance(line.raw, dict) else {}
        if recorded.get("question") != _as_json(effect):
            expected = f"{line.kind} {show(recorded.get('question', line.raw))}"
            raise Mismatch(expected, f"asked {show(effect)}")
        (answer_type,) = get_args(type(effect).__orig_bases__[0])  # type: ignore[attr-defined]
        try:
            answer: ResultT = convert(recorded.get("answer"), answer_type)
        except MsgspecError as error:
            raise RecordingError(f"line {line.number} is damaged: {error}") from error
        return answer

    def _next_answer(self) -> RecordedLine:
        for line in self._lines:
            self._line = line
            if line.kind not in _COPIES:
                return line
        raise _CutShort

    def _got(self, kind: str, value: Any) -> None:
        stream = self._port if kind in _FOR_THE_PORT else self._reports
        stream.came.append(_Item.of(kind, _as_json(value), self._step))
        stream.compare()

    def _expect(self, line: RecordedLine) -> None:
        if line.kind in _COPIES:
            return
        if line.kind == "asked":
            raise Mismatch(f"asked {show(line.raw)}", "no such effect")
        self._tally.whole |= (line.kind, line.value) == ("call", "ended")
        stream = self._port if line.kind in _FOR_THE_PORT else self._reports
        stream.expected.append(_Item.of(line.kind, line.raw, line))
        stream.compare()


def _as_json(value: object) -> Any:
    return json.decode(json.encode(value))
