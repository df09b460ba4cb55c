"""Writes one recording a call, as a station is fed."""

import os
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from errno import EACCES, EFBIG
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec import Struct, json, msgpack

from teled.daemon.core.effects import Effect, Perform, ResultT
from teled.daemon.core.station import IdleState, Station
from teled.daemon.line.io import CallBegan, CallEnded, Concealed, Input, Log, Output, Received
from teled.daemon.line.settings import Settings
from teled.daemon.replay.recording.encoder import Encoder, Note, note_answer, note_input
from teled.daemon.replay.recording.format import SUFFIX, VERSION, Header

MAX_LEAD_IN = 256 * 1024  # bytes held in memory, of what may prove to be the start of a call
MAX_FILE = 1024**3  # bytes; a caller that never stops must not fill the disk by itself

_NO_CARRIER = re.compile(rb"\s*NO CARRIER[ \d:.()]*\r\n")

NOT_IDLE = "the call began before the station was idle"
LONG_LEAD_IN = (
    f"more than {MAX_LEAD_IN // 1024} KiB passed between the last idle moment and the call"
)

_RAW_CONTROLS = re.compile(rb"\x7f|\xc2[\x80-\x9f]")  # JSON allows them; a terminal obeys them


class Origin(Struct, frozen=True):
    """What the exact replay makes its station from."""

    settings: Settings
    idle: IdleState


class _Step(Struct, frozen=True):
    now: float
    item: Input | None
    answers: list[tuple[Effect[Any], Any]]
    outputs: list[Output]


class _Censor:
    """Takes a guest's password out of the steps, as the station's `Concealed` outputs direct."""

    def __init__(self) -> None:
        self._is_concealing = False
        self._unjudged = b""  # received, and still held by the modem's driver
        self._checking_call = False  # the driver holds all that has come since a NO CARRIER
        self._public = b""  # to be recorded with the next bytes that are received

    def clean(self, step: _Step) -> _Step | None:
        """None if nothing is left, since the count of steps would give a password's length away."""
        verdicts = [output for output in step.outputs if isinstance(output, Concealed)]
        if not (verdicts or self._is_concealing or self._public):
            return step
        item = step.item
        outputs: list[Output] = [o for o in step.outputs if not isinstance(o, Concealed)]
        is_in_doubt = self._is_concealing or any(verdict.received for verdict in verdicts)
        if isinstance(item, Received) and is_in_doubt:
            self._unjudged += item.data
        elif isinstance(item, Received):
            self._public += item.data
        for verdict in verdicts:
            self._obey(verdict)
        if message := _NO_CARRIER.match(self._unjudged):
            self._public += message[0]
            self._unjudged, self._checking_call = self._unjudged[message.end() :], True
        if not self._is_concealing:
            rest = self._unjudged if isinstance(item, Received) and not self._checking_call else b""
            self._public, self._unjudged, self._checking_call = self._public + rest, b"", False
        if isinstance(item, Received):
            item, self._public = Received(self._public), b""
            if not (item.data or step.answers or outputs):
                return None
        return _Step(step.now, item, step.answers, outputs)

    def _obey(self, verdict: Concealed) -> None:
        self._is_concealing = verdict.more
        if not verdict.received:
            return
        self._checking_call = False
        before, found, self._unjudged = self._unjudged.partition(verdict.received)
        if found:
            self._public += before + verdict.public
        elif verdict.public == verdict.received:
            self._public += before
        else:  # its first bytes were recorded while the driver held them
            self._public += verdict.public[max(0, len(verdict.received) - len(before)) :]


class Recorder:
    """Stands between a shell and its station. Raises OSError if the folder is of no use."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise PermissionError(EACCES, os.strerror(EACCES), str(folder))
        self._folder = folder
        self._settings = settings
        self._release = version("teled")
        self._answers: list[tuple[Effect[Any], Any]] = []
        self._censor = _Censor()
        self._in_call = False
        self._file: _RecordingFile | None = None  # in a call, unless its recording has failed
        self._idle: IdleState | str = (
            NOT_IDLE  # where the lead-in starts from, or why that is unknown
        )
        self._lead_in: deque[tuple[_Step, int]] = deque()
        self._lead_in_size = 0

    def listen(self, perform: Perform) -> Perform:
        """An `Perform` that answers as this one does, and has its answers recorded."""

        def recorded(effect: Effect[ResultT], /) -> ResultT:
            answer = perform(effect)
            self._answers.append((effect, answer))
            return answer

        return recorded

    def feed(self, station: Station, item: Input, now: float) -> list[Output]:
        """`station.feed`, recorded. If recording fails, a warning joins the outputs."""
        if not self._in_call and (idle := station.idle_state()):
            self._restart(idle)
        self._answers = []
        try:
            outputs = station.feed(item, now)
        except Exception:
            may_be_password = self._settings.guests and station.state != "connected"
            if not (may_be_password and isinstance(item, Received)):
                self._keep(_Step(now, item, self._answers, []))  # so that a replay crashes alike
            raise
        step = self._censor.clean(_Step(now, item, self._answers, outputs))
        return outputs + (self._keep(step) if step else [])

    def close(self) -> None:
        """Stop recording the present call, if there is one."""
        if file := self._file:
            self._file = None
            file.close()

    def _keep(self, step: _Step) -> list[Log]:
        end = next((n for n, o in enumerate(step.outputs, 1) if isinstance(o, CallEnded)), None)
        if end is None:
            return self._add(step)
        warnings = self._add(_Step(step.now, step.item, step.answers, step.outputs[:end]))
        self.close()
        self._in_call = False
        self._restart(NOT_IDLE)
        # The input may hold the last call's chat, so the next recording goes without it.
        return warnings + self._keep(_Step(step.now, None, [], step.outputs[end:]))

    def _add(self, step: _Step) -> list[Log]:
        try:
            if self._file:
                self._file.write([step])
            elif not self._in_call and CallBegan() in step.outputs:
                self._in_call = True
                self._begin(step)
            elif not self._in_call:
                self._hold(step)
        except (OSError, UnicodeError) as error:
            self.close()
            why = getattr(error, "strerror", None) or error
            return [Log("warning", f"stopped recording this call in {self._folder}: {why}")]
        return []

    def _restart(self, idle: IdleState | str) -> None:
        self._idle = idle
        self._lead_in.clear()
        self._lead_in_size = 0

    def _hold(self, step: _Step) -> None:
        size = len(msgpack.encode(step))
        self._lead_in.append((step, size))
        self._lead_in_size += size
        while self._lead_in_size > MAX_LEAD_IN:
            self._lead_in_size -= self._lead_in.popleft()[1]
            self._idle = LONG_LEAD_IN

    def _begin(self, step: _Step) -> None:
        settings, idle, started = self._settings, self._idle, datetime.now(UTC)
        header = Header(
            teled="recording",
            version=VERSION,
            release=self._release,
            started=f"{started:%Y-%m-%dT%H:%M:%SZ}",
            name=settings.name,
            port=settings.port,
            baud=settings.baud,
            direct=settings.direct,
            station=Origin(settings, idle) if isinstance(idle, IdleState) else None,
            inexact=None if isinstance(idle, IdleState) else idle,
        )
        name = [f"{started:%Y%m%d-%H%M%S-%f}", *re.findall("[A-Za-z0-9]+", settings.name[:32])]
        self._file = _RecordingFile(self._folder / ("-".join(name) + SUFFIX), header)
        self._file.write([*(held for held, _ in self._lead_in), step])


class _RecordingFile:
    """One file. It is unbuffered, so a killed daemon loses nothing that it had acted on."""

    def __init__(self, path: Path, header: Header) -> None:
        first_line = json.encode(header) + b"\n"
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        self._encoder = Encoder()
        self._size = 0
        try:
            self._append(first_line)
        except OSError:
            self.close()
            path.unlink()  # it would fail every replay of the folder
            raise

    def write(self, steps: Iterable[_Step]) -> None:
        lines = [{"t": s.now, kind: value} for s in steps for kind, value in self._notes(s)]
        self._append(json.Encoder().encode_lines(lines))

    def close(self) -> None:
        with suppress(OSError):
            os.close(self._descriptor)

    def _notes(self, step: _Step) -> list[Note]:
        notes = [] if step.item is None else [note_input(step.item)]
        for effect, answer in step.answers:
            notes += note_answer(effect, answer)
        return notes + [self._encoder.note(output) for output in step.outputs]

    def _append(self, lines: bytes) -> None:
        lines = _RAW_CONTROLS.sub(lambda found: b"\\u%04x" % found[0][-1], lines)
        self._size += len(lines)
        if self._size > MAX_FILE:
            raise OSError(EFBIG, os.strerror(EFBIG))
        while lines:
            lines = lines[os.write(self._descriptor, lines) :]
