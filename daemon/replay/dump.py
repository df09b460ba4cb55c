"""A recording as a protocol analyser would show it."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from msgspec import Struct, ValidationError, structs

from teled.daemon.replay.recording import older_messages
from teled.daemon.replay.recording.format import FIRST_SEALED, Header, RecordedEvent, spell, unspell
from teled.daemon.replay.recording.reader import RecordedLine, RecordingError
from teled.daemon.replay.verify.findings import counted, printable, show
from teled.games import catalog
from teled.games.protocol import GameError
from teled.wire import events, messages
from teled.wire.link.stuffing import FLAG
from teled.wire.tap import Damaged, Seen, Tap, TapItem

MAX_TEXT = 1024  # bytes kept of one line of AT dialogue, or of junk
ESCAPE = b"+++"

_Entry: TypeAlias = tuple[str, str]  # a row's `what` and `text`

_PIECES = re.compile(rb"[^~\r]*[~\r]|[^~\r]+")  # no frame holds a raw flag or CR
_TEXT = re.compile(rb"[\t\n -~]*")
_BACK = {"in": "out", "out": "in"}
_UNSHOWN = ("tick", "news", "asked", "seat", "state")
_EVENT_FIELDS = ("state", "message", "game", "ply", "result", "disputed")


class Row(Struct, frozen=True):
    """One thing that happened. `way` is in or out for what crossed the port."""

    line: int
    time: float  # seconds into the call
    way: str | None
    what: str
    text: str

    def __str__(self) -> str:
        row = f"{self.line:>6} {self.time:>9.3f}  {self.way or '':<4} {self.what:<8} {self.text}"
        return row.rstrip()


class Quality(Struct):
    """One direction's counts."""

    bytes: int = 0
    frames: int = 0  # undamaged or mended
    damaged: int = 0
    resends: int = 0
    messages: int = 0
    chat: int = 0  # bytes
    mended: int = 0  # frames


@dataclass(slots=True)
class _DirectionState:
    quality: Quality = field(default_factory=Quality)
    pending: bytes = b""  # since the last flag or CR
    had_text: bool = False  # AT dialogue since the last flag, which does not count as damage
    game_id: str = ""  # the latest that a message has named
    decoder: codecs.IncrementalDecoder = field(
        default_factory=lambda: codecs.getincrementaldecoder("utf-8")(errors="replace")
    )


class Analyser:
    """Takes a recording's lines in order."""

    def __init__(self, header: Header) -> None:
        self._is_sealed = header.version >= FIRST_SEALED
        self._tap = Tap(("in", "out"))
        self._ways = {"in": _DirectionState(), "out": _DirectionState()}
        self._games: dict[str, str] = {}  # names by id, and under "" that of the latest game
        self._guest = False  # the port's bytes are then a terminal's, and hold no frames
        self._framed = 0  # bytes that came in frames, damaged or not
        self._mended = 0  # bytes of those that a frame's own parity put right
        self._repaired = 0  # frames that came in damaged, and were put right by a REPAIR
        self._seconds = 0.0

    def rows(self, line: RecordedLine) -> Iterator[Row]:
        """Raises RecordingError."""
        self._seconds = time = round(line.elapsed, 6)
        try:
            for way, what, text in self._entries(line):
                yield Row(line.number, time, way, printable(what), printable(text))
        except ValidationError as error:
            raise RecordingError(f"line {line.number} is damaged: {error}") from error

    def _entries(self, line: RecordedLine) -> Iterator[tuple[str | None, str, str]]:
        match line.kind, line.value:
            case "in" | "out" as way, text if self._guest:
                self._ways[way].quality.bytes += len(unspell(text))
                yield way, "terminal", text
            case "in" | "out" as way, text:
                yield from ((way, *entry) for entry in self._port(way, unspell(text)))
            case "state", state:
                self._guest = state.guest
                for way, text in (("out", state.sent), ("in", state.heard)):
                    yield from ((way, *entry) for entry in self._port(way, unspell(text)))
            case "seat", asked if plain := asked.plain_text():
                yield plain[0], *self._plain_text(*plain)
            case "call", "ended":
                for name, each in self._ways.items():
                    yield from ((name, *entry) for entry in _dialogue(each))
            case "event", event if event.status:
                peer = event.status.get("peer")
                self._guest = isinstance(peer, dict) and bool(peer.get("guest"))
            case ("event", RecordedEvent(game={"id": str(game_id), "game": str(name)})) | (
                "saved",
                {"id": str(game_id), "game": str(name)},
            ):
                self._games[game_id] = self._games[""] = name
        if line.kind not in (*self._ways, *_UNSHOWN):
            yield None, line.kind, _words(line)

    def summary(self) -> dict[str, Any]:
        """The line's quality. Only damage to what came in can be seen from this end."""
        heard = self._ways["in"].quality
        rate = None
        if heard.frames:  # each frame is a trial of its length in bits
            read = heard.frames - self._repaired
            trials = read + heard.damaged
            rate = (math.log(trials / read) * trials + self._mended) / (8 * self._framed)
        qualities = {name: way.quality for name, way in self._ways.items()}
        return {"seconds": self._seconds, **qualities, "bit_error_rate": rate}

    def _port(self, name: str, data: bytes) -> Iterator[_Entry]:
        way = self._ways[name]
        way.quality.bytes += len(data)
        for piece in _PIECES.findall(data):
            items = self._tap.feed(name, piece)
            way.pending += piece
            has_frame = any(isinstance(item, Seen) for item in items)  # a short one needs no flag
            if has_frame or piece.endswith(FLAG):
                if has_frame or not way.had_text:
                    self._framed += len(way.pending) if name == "in" else 0
                    yield from (entry for item in items for entry in self._item(name, item))
                else:
                    way.pending = way.pending.removesuffix(FLAG)
                    yield from _dialogue(way)
                way.pending, way.had_text = b"", False
            elif piece.endswith(b"\r") or piece == ESCAPE or len(way.pending) > MAX_TEXT:
                yield from _dialogue(way)

    def _item(self, name: str, item: TapItem) -> Iterator[_Entry]:
        way = self._ways[name]
        quality = way.quality
        match item:
            case Seen():
                quality.frames += 1
                quality.resends += item.resend
                yield "resend" if item.resend else "frame", _frame(item)
                if item.mended:
                    quality.mended += 1
                    yield "mended", self._mending(name, item)
            case Damaged(data):
                quality.damaged += 1
                yield "damaged", f"{counted(len(data), 'byte')}: {show(spell(data))}"
            case events.Message(data) if not self._is_sealed:
                yield self._plain_text(name, "message", data)
            case events.Stream(data) if not self._is_sealed:
                yield self._plain_text(name, "chat", data)
            case events.Aborted(reason):
                yield "link", f"aborted, with reason {reason}"
            case events.Violation(why):
                yield "link", f"broke the protocol: {why}"

    def _mending(self, name: str, frame: Seen) -> str:
        if name == "in":
            self._mended += frame.mended if frame.size else 0
            self._repaired += not frame.size
        means = "the frame's own parity" if frame.size else "the REPAIR before it"
        return f"{counted(frame.mended, 'byte')}, by {means}"

    def _plain_text(self, name: str, what: str, data: bytes) -> _Entry:
        way = self._ways[name]
        if what == "chat":
            way.quality.chat += len(data)
            return what, show(way.decoder.decode(data))
        way.quality.messages += 1
        try:
            kind, fields = (_decode if self._is_sealed else older_messages.decode)(data)
        except messages.BadMessage as error:
            return what, f"{error}: {data.hex()}"
        if kind in ("Opened", "Fact") and fields["game"]:
            way.game_id = fields["game"].hex()
        move = self._move(way, fields.pop("move")) if "move" in fields else ""
        values = (_value(*pair) for pair in fields.items())
        return what, " ".join(filter(None, [kind, move, *values]))

    def _move(self, way: _DirectionState, data: bytes) -> str:
        try:
            rules = catalog.load(self._games.get(way.game_id, ""))
            return rules.format(rules.decode(data))
        except GameError:
            return f"0x{data.hex()}"


def _decode(data: bytes) -> tuple[str, dict[str, Any]]:
    message = messages.decode(data)
    fields = structs.asdict(message)
    if isinstance(message, messages.BareMove) or fields.get("kind") == "move":
        fields["move"] = fields.pop("data")
    if "parting" in fields:
        fields["parting"] = messages.Parting(fields["parting"]).name.lower()
    return type(message).__name__, fields


def _dialogue(way: _DirectionState) -> Iterator[_Entry]:
    text, way.pending = way.pending.strip(b"\r\n"), b""
    if not _TEXT.fullmatch(text):
        yield "junk", f"{counted(len(text), 'byte')}: {show(spell(text))}"
    elif text:
        way.had_text = True
        yield "text", printable(text.decode())


def _frame(frame: Seen) -> str:
    words = [frame.kind.name]
    if frame.kind.sequenced:
        words.append(f"seq {frame.seq}")
    if not frame.kind.is_hello:
        words.append(f"ack {frame.ack}")
    words.append(
        f"({counted(len(frame.payload), 'byte')})" if frame.kind.sequenced else frame.detail
    )
    if frame.short or frame.strength:
        words.append("short" if frame.short else f"parity {frame.strength}")
    return " ".join(filter(None, words))


def _value(name: str, value: Any) -> str:
    if value in (b"", "", (), {}, None):
        return ""
    if name in ("parting", "objection"):
        return f"{name}={value}"
    if name in ("json", "data"):
        return f"{name}={value[:MAX_TEXT].decode(errors='replace')}"
    if isinstance(value, bytes):
        return f"{name}={value.hex()}"
    return f"{name}={value:#06x}" if name == "check" else f"{name}={show(value)}"


def _words(line: RecordedLine) -> str:
    """A line that is not bytes, in words. A game or a status is cut to its main fields."""
    if not isinstance(line.raw, dict):
        return line.raw if isinstance(line.raw, str) else "" if line.raw is None else show(line.raw)
    words = []
    for name, value in line.raw.items():
        if name in ("type", "do"):
            words.append(str(value))
        elif name == "ticket":
            words.append(f"#{value}")
        elif name in ("game", "status") and isinstance(value, dict):
            words += [f"{k}={show(value[k])}" for k in _EVENT_FIELDS if value.get(k) is not None]
            if isinstance(last := value.get("last"), dict):
                words.append(f"last={show(last.get('move'))}")
        elif value is not None:
            words.append(f"{name}={show(value)}")
    return " ".join(words)


def heading(header: Header) -> str:
    line = "a cable" if header.direct else "a modem"
    return (
        printable(
            f"{header.name or 'A station'} on {header.port}, {line} at {header.baud} baud,"
            f" {header.started}, teled {header.release}"
        )
        + f"\n\n{'line':>6} {'seconds':>9}  way  what"
    )


def describe_summary(summary: dict[str, Any]) -> str:
    names = Quality.__struct_fields__
    table = [f"{'':<4}" + "".join(f"{name:>10}" for name in names)]
    for way in _BACK:
        table.append(f"{way:<4}" + "".join(f"{getattr(summary[way], n):>10,}" for n in names))
    heard, rate = summary["in"], summary["bit_error_rate"]
    if rate is None:
        verdict = "no frame came in whole"
    elif heard.damaged or heard.mended:
        share = heard.damaged / (heard.damaged + heard.frames)
        verdict = f"{share:.0%} of frames came in damaged"
        if heard.mended:
            verdict += f" and {heard.mended / (heard.damaged + heard.frames):.0%} were mended"
        verdict += f", a bit error rate of about {rate:.0e}"
    else:
        verdict = "no frame came in damaged"
    return "\n".join(["", *table, "", f"{summary['seconds']:.1f} s; {verdict}"])
