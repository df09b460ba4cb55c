"""Keeps text from a peer or a user from being anything but text."""

import codecs
import re
from collections.abc import Iterator

from teled.daemon.api.schema import ChatCleared, ChatText, Side
from teled.games.text import is_printable
from teled.wire.messages import CLEAR

MAX_LINE = 200  # characters of a peer's explanation

_NOT_CHAT = re.compile(r"[\x00-\x07\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def clean_chat(text: str) -> str:
    """The text without control characters, other than backspace, tab and newline."""
    return _NOT_CHAT.sub("", text)


def clean_line(text: str) -> str:
    """A name or an explanation as one bounded, printable line."""
    line = " ".join(text.split())
    return "".join(filter(is_printable, line))[:MAX_LINE]


class ChatReader:
    """Turns one side's chat stream, cut anywhere, into events."""

    def __init__(self, side: Side) -> None:
        self._side: Side = side
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def read(self, data: bytes) -> Iterator[ChatText | ChatCleared]:
        for index, part in enumerate(self._decoder.decode(data).split(CLEAR)):
            if index:
                yield ChatCleared(self._side)
            if text := clean_chat(part):
                yield ChatText(self._side, text)

    @property
    def incomplete(self) -> int:
        """How many bytes it holds of a character that has not wholly arrived."""
        return len(self._decoder.getstate()[0])
