"""Reads a modem's command-state output as lines, and says what each line is."""

import re
from enum import StrEnum, auto

from msgspec import Struct, structs

from teled.daemon.line.modem.settings import ResultWords

MAX_LINE_BYTES = 256  # the rest of a longer line is dropped
LINE_FEED_WAIT_S = 0.2  # digits and a CR are a result code if no LF follows (V.250 6.2.6)
STALE_LINE_S = 2.0  # a line that has stalled for this long is taken as it stands


class Kind(StrEnum):
    """What a line means."""

    TEXT = auto()
    PROGRESS = auto()
    CALLER = auto()
    RING = auto()
    OK = auto()
    ERROR = auto()
    CONNECT = auto()
    NO_CARRIER = auto()
    NO_DIALTONE = auto()
    NO_ANSWER = auto()
    BUSY = auto()
    VOICE = auto()
    FAX = auto()
    BARRED = auto()
    LINE_IN_USE = auto()
    NO_LINE = auto()


class ReplyLine(Struct, frozen=True):
    """One line from the modem, reduced to printable ASCII."""

    kind: Kind
    text: str

    @property
    def final(self) -> bool:
        """Whether this line ends a command."""
        return self.kind not in (Kind.TEXT, Kind.PROGRESS, Kind.CALLER, Kind.RING)


_HAYES_WORDS = {
    Kind.OK: r"OK",
    Kind.ERROR: r"ERROR|\+FCERROR|\+CME ERROR.*",
    Kind.RING: r"RING([A-D]|[^A-Z].*)?|\+CRING:.*",  # with a cadence, numbers or an address
    Kind.CONNECT: r"CONNECT([^A-Z].*)?",
    Kind.NO_CARRIER: r"NO CARRIER( .*)?",
    Kind.NO_DIALTONE: r"NO DIAL ?TONE( .*)?",
    Kind.NO_ANSWER: r"NO ANSWER( .*)?",
    Kind.BUSY: r"BUSY",
    Kind.VOICE: r"VOICE",
    Kind.FAX: r"FAX|\+FCON?",
    Kind.BARRED: r"DELAYED( .*)?|BLACKLISTED",
    Kind.LINE_IN_USE: r"LINE[ -]IN[ -]USE|PHONE OFF-HOOK",
    Kind.NO_LINE: r"NO LINE|DIGITAL LINE( .*)?",
    Kind.PROGRESS: r"RINGING|(CARRIER|PROTOCOL|COMPRESSION|\+MCR|\+MRR)\b.*",
    Kind.CALLER: (
        r"(DATE|TIME|NAME|MESG|(DDN_)?NMBR|NBR) *=.*"
        r"|(TIME|FM|\+CLIP|CallerID|CALLER('S)? NUMBER|CALLER NAME):.*"
    ),
}
# Vendors disagree about the codes above 12.
_NUMERIC_WORDS = {
    "0": "OK",
    "1": "CONNECT",
    "2": "RING",
    "3": "NO CARRIER",
    "4": "ERROR",
    "5": "CONNECT 1200",
    "6": "NO DIALTONE",
    "7": "BUSY",
    "8": "NO ANSWER",
    "10": "CONNECT 2400",
    "11": "CONNECT 4800",
    "12": "CONNECT 9600",
}
_LINE_END = re.compile(rb"[\r\n]")
_UNPRINTABLE = bytes([*range(0x20), *range(0x7F, 0x100)])


class ReplyReader:
    """Gives one line at a time, because the bytes after a CONNECT are a call's data."""

    def __init__(self, words: ResultWords) -> None:
        configured = [
            (word.strip(), Kind(key))
            for key, some in structs.asdict(words).items()
            for word in some
        ]
        configured.sort(key=lambda pair: -len(pair[0]))
        self._patterns = [
            (re.compile(re.escape(word) + r"([^A-Z].*)?", re.I), kind) for word, kind in configured
        ] + [(re.compile(pattern), kind) for kind, pattern in _HAYES_WORDS.items()]
        self._unread = bytearray()
        self._heard_at = 0.0
        self._forget_line()

    def _forget_line(self) -> None:
        self._line = b""
        self._code = ""  # digits and a CR have come, and an LF would make them text
        self._after_cr = False
        self._after_text = False  # the last CR ended a line that was not blank
        self._after_blank = False  # so this is the verbose form, which has no numeric codes

    @property
    def deadline(self) -> float | None:
        """When to call `expire`, or None if nothing is half read."""
        if self._code:
            return self._heard_at + LINE_FEED_WAIT_S
        if self._line or self._after_cr or self._after_blank:
            return self._heard_at + STALE_LINE_S
        return None

    def feed(self, data: bytes, now: float) -> None:
        """Add bytes. Call `next_reply` until it gives None."""
        self._unread += data
        self._heard_at = now

    def next_reply(self) -> ReplyLine | None:
        """Give the next whole line that is not blank."""
        while self._unread:
            if self._code:
                code, self._code = self._code, ""
                is_text = self._unread.startswith(b"\n")
                return self._classify(code if is_text else _NUMERIC_WORDS[code])
            if self._after_cr and self._unread.startswith(b"\n"):
                del self._unread[0]
                self._after_cr, self._after_blank = False, not self._after_text
            elif text := self._read_line():
                return self._classify(text)
        return None

    def _read_line(self) -> str:
        end = _LINE_END.search(self._unread)
        length = end.start() if end else len(self._unread)
        self._line += self._unread[:length].translate(None, _UNPRINTABLE)
        self._line = self._line[:MAX_LINE_BYTES]
        self._after_cr = self._unread[length : length + 1] == b"\r"
        del self._unread[: length + 1]
        if end is None:
            return ""
        text, self._line = self._line.decode().strip(), b""
        verbose, self._after_blank = self._after_blank, False
        self._after_text = bool(text)
        if text in _NUMERIC_WORDS and self._after_cr and not verbose:
            self._code = text
            return ""
        return text

    def expire(self) -> ReplyLine | None:
        """Stop waiting for the end of a line, and give what there is of it."""
        text = _NUMERIC_WORDS.get(self._code) or self._line.decode().strip()
        self._forget_line()
        return self._classify(text) if text else None

    def detach(self) -> tuple[bytes, bool]:
        """Give up the unread bytes, and say whether they may start with the last line's LF."""
        unread, after_cr = bytes(self._unread), self._after_cr
        self._unread.clear()
        self._forget_line()
        return unread, after_cr

    def _classify(self, text: str) -> ReplyLine:
        kinds = (kind for pattern, kind in self._patterns if pattern.fullmatch(text))
        return ReplyLine(next(kinds, Kind.TEXT), text)
