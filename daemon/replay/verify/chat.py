"""Checks a call's chat: commands against events against the line's bytes."""

import codecs
import re

from teled.daemon.core.session.chat_stream import bytes_to_skip
from teled.daemon.replay.recording.format import RecordedCommand, RecordedEvent, SavedChat, Side
from teled.daemon.replay.recording.reader import RecordedLine
from teled.daemon.replay.verify.findings import Mismatch, alike, show
from teled.wire.messages import CLEAR, ResumeChat

# What the stations that write this version of the format keep out of chat, a clear apart.
_DROPPED = re.compile(r"[\x00-\x07\x0b\x0d-\x1f\x7f-\x9f]")
_SOURCES = {"home": "from the command", "away": "from the line"}


class ChatCheck:
    """Each side's chat is one stream, in which a clear is a character like any other."""

    def __init__(self) -> None:
        self._unreported: dict[Side, str] = {"home": "", "away": ""}  # of this step's input
        self._unsent = bytearray()
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._resume: ResumeChat | None = None  # away's, until its first bytes
        self._skip = 0
        self.saved = SavedChat("", "", 0)
        self.with_guest = False  # then no chat crosses the line as a stream

    def resumed(self, side: Side, resume: ResumeChat) -> None:
        """A side sends again what an earlier call may have lost."""
        if side == "home":
            self._unsent[:0] = self.saved.unsent.encode()
        else:
            self._resume = resume  # `saved` may be on a later line of this step

    def command(self, command: RecordedCommand, side: Side = "home") -> None:
        if command.do == "chat.send":
            self._unreported[side] += _DROPPED.sub("", command.text).replace(CLEAR, "")
        elif command.do == "chat.clear":
            self._unreported[side] += CLEAR

    def refused(self) -> None:
        """This step's command came to nothing."""
        self._unreported["home"] = ""

    def received(self, data: bytes) -> None:
        if resume := self._resume:
            self._resume = None
            stream = resume.stream if resume.stream.hex() == self.saved.stream else b""
            self._skip = bytes_to_skip(stream, self.saved.count, resume)
        new, self._skip = data[self._skip :], max(self._skip - len(data), 0)
        self._unreported["away"] += _DROPPED.sub("", self._decoder.decode(new))

    def event(self, event: RecordedEvent) -> None:
        side, text = event.side, CLEAR if event.type == "chat.cleared" else event.text
        unreported = self._unreported[side]
        if not unreported.startswith(text):
            same = alike(text, unreported)
            came = f"{show(unreported[same:])} {_SOURCES[side]}"
            raise Mismatch(f"{side}'s chat {show(text[same:])}", came)
        self._unreported[side] = unreported[len(text) :]
        if side == "home" and not self.with_guest:
            self._unsent += text.encode()

    def sent(self, data: bytes) -> None:
        if not self._unsent.startswith(data):
            typed = self._unsent[: len(data)]
            raise Mismatch(f"home's chat {_text(typed)}", f"{_text(data)} on the line")
        del self._unsent[: len(data)]

    def said_goodbye(self) -> None:
        """A goodbye follows all the chat. Only a call that broke may leave some unsent."""
        never_opened = self._unsent == self.saved.unsent.encode()  # so nothing was sent again
        if self._unsent and not never_opened:
            raise Mismatch(f"home's chat {_text(self._unsent)}", "a goodbye on the line")

    def end_step(self, step: RecordedLine, *, ending: bool) -> None:
        """A station that is `ending` its call may have stopped listening."""
        if ending:
            self._unreported["away"] = ""
        for side, text in self._unreported.items():
            if text:
                raise Mismatch("no more chat", f"{show(text)} {_SOURCES[side]}", step)


def _text(data: bytes | bytearray) -> str:
    return show(data.decode(errors="replace"))
