"""The ordinary replay: games checked by their rules, and chat against where it came from.

It must hold for every recording in every later release. So it reads only what `format` freezes,
and knows nothing of timers or of the modem.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, ValidationError, convert

from teled.daemon.replay.recording import older_messages
from teled.daemon.replay.recording.format import (
    ENDINGS,
    FIRST_SEALED,
    NEWS,
    OTHER,
    Asked,
    RecordedEvent,
    SavedChat,
    Side,
    unspell,
)
from teled.daemon.replay.recording.reader import RecordedLine
from teled.daemon.replay.verify.findings import Mismatch, Tally, alike, show
from teled.daemon.replay.verify.games import GameCheck
from teled.games.protocol import GameError
from teled.wire import events
from teled.wire.messages import BadMessage
from teled.wire.tap import Tap

_CLEAR = "\f"
_CHAT_EVENTS = ("chat.text", "chat.cleared")
_NOT_CHAT = re.compile(r"[\x00-\x07\x0b\x0d-\x1f\x7f-\x9f]")  # as versions 1 and 2 had it


class _Outgoing(Struct):
    chat: bytes = b""


class _News(Struct):
    type: str
    side: Side = "home"
    text: str = ""


class CallCheck:
    """Each side's chat is one stream, in which a clear is a character like any other."""

    def __init__(self, tally: Tally) -> None:
        self.games = GameCheck()
        self._tally = tally
        self._ids: set[Any] = set()
        self._is_connected = False
        self._unreported: dict[Side, str] = {"home": "", "away": ""}  # chat that awaits its event
        decoder = codecs.getincrementaldecoder("utf-8")
        self._decoders = {side: decoder(errors="replace") for side in OTHER}

    def checked(self, lines: Iterable[RecordedLine]) -> Iterator[RecordedLine]:
        """The same lines, as far as the first difference. Raises Mismatch."""
        for line in lines:
            try:
                self._take(line)
            except (GameError, ValidationError) as error:
                raise Mismatch("that the rules allow it", str(error), line) from error
            except Mismatch as mismatch:
                raise Mismatch(mismatch.expected, mismatch.came, line) from None
            yield line

    def _take(self, line: RecordedLine) -> None:
        match line.kind:
            case "in" if self._is_connected and (text := self._unreported["away"]):
                raise Mismatch("no more chat before this line", f"away's chat {show(text)}")
            case "seat":
                self._take_asked(line.value)
            case "event":
                self._take_event(line.value)
            case "call":
                self._tally.whole = line.value == "ended"

    def _take_asked(self, asked: Asked) -> None:
        match asked.method, asked.plain_text():
            case "seal.decrypt", ("in", "chat", data):
                self._unreported["away"] += self._decoders["away"].decode(data)
            case "peer.outgoing", _:
                data = convert(asked.result, _Outgoing).chat
                self._unreported["home"] += self._decoders["home"].decode(data)
            case method, _ if method == NEWS:  # in which the guest is home
                for news in convert(asked.result or [], list[_News]):
                    if news.type in _CHAT_EVENTS:
                        self._unreported[OTHER[news.side]] += _chat_of(news)

    def _take_event(self, event: RecordedEvent) -> None:
        if event.type in _CHAT_EVENTS:
            self._take_chat(event.side, _chat_of(event))
            self._tally.chat += len(event.text)
        elif event.status:
            self._is_connected = event.status.get("state") == "connected"
        elif event.game is not None:
            self._find_endings(event)
            self.games.take(event.game)
            self._ids |= {str(event.game["id"])} if "id" in event.game else set()
            self._tally.games = len(self._ids)
            self._tally.moves += event.type == "game.moved"

    def _find_endings(self, event: RecordedEvent) -> None:
        if event.game and "result" in event.game:
            self.games.forget_endings()
        if event.fact:
            self.games.allow(*event.fact)

    def _take_chat(self, side: Side, text: str) -> None:
        unreported = self._unreported[side]
        if not unreported.startswith(text):
            same = alike(text, unreported)
            came = f"{side}'s chat {show(unreported[same:])}"
            raise Mismatch(f"{side}'s chat {show(text[same:])}", came)
        self._unreported[side] = unreported[len(text) :]


class _OlderCallCheck(CallCheck):
    """In versions 1 and 2, chat and resignations come from commands and from plain frames."""

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally)
        self._tap = Tap(("in", "out"))
        self._ticket: int | None = None  # of the latest command
        self._saved = SavedChat("", 0)
        self._resume: dict[str, Any] | None = None  # away's ResumeChat, until its first bytes
        self._skip = 0

    def _take(self, line: RecordedLine) -> None:
        super()._take(line)
        match line.kind, line.value:
            case "in" | "out" as way, text:
                for item in self._tap.feed(way, unspell(text)):
                    if way == "in":
                        self._hear(item)
            case "command" | "guest" as kind, command:
                side: Side = "home" if kind == "command" else "away"
                self._ticket = command.ticket
                if command.do == "game.resign":
                    self.games.allow("resign", side)
                elif command.do == "chat.send":
                    self._unreported[side] += _NOT_CHAT.sub("", command.text).replace(_CLEAR, "")
                elif command.do == "chat.clear":
                    self._unreported[side] += _CLEAR
            case "refusal", refusal if refusal.ticket == self._ticket:
                self._unreported["home"] = ""
            case "reply", reply if reply.game is not None:
                self._find_endings(RecordedEvent("reply", reply.game))
                self.games.take(reply.game)
            case "saved", saved if saved.keys() & {"resigned", "entries"}:
                self._allow_all("resign")
            case "saved_chat", saved:
                self._saved = saved

    def _hear(self, item: object) -> None:
        match item:
            case events.Message(data):
                with suppress(BadMessage):  # a peer may send anything
                    name, fields = older_messages.decode(data)
                    self._resume = fields if name == "ResumeChat" else self._resume
                    if name == "Resign":
                        self.games.allow("resign", "away")
            case events.Stream(data):
                if (resume := self._resume) and resume["stream"].hex() == self._saved.stream:
                    self._skip = max(self._saved.count - resume["offset"], 0)
                text = self._decoders["away"].decode(data[self._skip :])
                self._resume, self._skip = None, max(self._skip - len(data), 0)
                self._unreported["away"] += _NOT_CHAT.sub("", text)

    def _find_endings(self, event: RecordedEvent) -> None:
        """No cause is sought for any other ending, nor for a game that ended before the call."""
        has_ended = event.game and "id" in event.game and event.game.get("result")
        for kind in ENDINGS:
            if has_ended or kind not in ("resign", "claim"):
                self._allow_all(kind)

    def _allow_all(self, kind: str) -> None:
        for side in OTHER.values():
            self.games.allow(kind, side)


def call_check(version: int, tally: Tally) -> CallCheck:
    return CallCheck(tally) if version >= FIRST_SEALED else _OlderCallCheck(tally)


def _chat_of(event: RecordedEvent | _News) -> str:
    return _CLEAR if event.type == "chat.cleared" else event.text
