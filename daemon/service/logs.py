"""Log lines, for a terminal or for the journal."""

import logging
import os
import queue
import stat
import sys
import threading
from contextlib import suppress

from teled.games.text import escape_unprintable

MAX_WAITING_LINES = 1000
FLUSH_S = 0.25

# sd-daemon(3): the journal takes a line's priority from this prefix, and adds the time itself.
_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


class _Formatter(logging.Formatter):
    def __init__(self, journal: bool) -> None:
        super().__init__()
        self._journal = journal

    def format(self, record: logging.LogRecord) -> str:
        if self._journal:
            prefix = f"<{_PRIORITIES.get(record.levelno, 2)}>"
        else:
            level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
            prefix = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {level}"
        lines = [record.getMessage()]
        if record.exc_info:
            lines += self.formatException(record.exc_info).splitlines()
        return "\n".join(prefix + escape_unprintable(line) for line in lines)


class BackgroundHandler(logging.Handler):
    """Writes from a thread, so that a reader who stops costs log lines and not the call."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._waiting: queue.Queue[str | threading.Event] = queue.Queue(MAX_WAITING_LINES)
        self._dropped = 0
        threading.Thread(target=self._write_for_ever, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record) + "\n"
        if self._dropped:
            words = f"{self._dropped} lines of the log were dropped, because nothing read them"
            note = logging.LogRecord(__name__, logging.WARNING, "", 0, words, None, None)
            text = f"{self.format(note)}\n{text}"
        try:
            self._waiting.put_nowait(text)
            self._dropped = 0
        except queue.Full:
            self._dropped += 1

    def flush(self) -> None:
        """Wait a moment for what is queued to be written. Python calls this as it exits."""
        with suppress(queue.Full):
            self._waiting.put(written := threading.Event(), timeout=FLUSH_S)
            written.wait(FLUSH_S)

    def _write_for_ever(self) -> None:
        while True:
            item = self._waiting.get()
            if isinstance(item, threading.Event):
                item.set()
                continue
            # Not through sys.stderr, whose lock a blocked write would hold while Python exits.
            data = item.encode(errors="backslashreplace")
            with suppress(OSError):
                while data:
                    data = data[os.write(self._descriptor, data) :]


def discard() -> None:
    """Keep the log off the terminal, for a program that draws on it."""
    logging.getLogger().addHandler(logging.NullHandler())


def flush() -> None:
    for handler in logging.getLogger().handlers:
        handler.flush()


def to_standard_error() -> None:
    """Log to standard error, in the journal's form if systemd is reading it."""
    handler = logging.StreamHandler(sys.stderr) if _is_file() else BackgroundHandler(2)
    handler.setFormatter(_Formatter(_is_journal()))
    logging.basicConfig(level=logging.INFO, handlers=[handler])


def _is_file() -> bool:
    """Whether standard error is an ordinary file, which never waits for a reader."""
    try:
        return stat.S_ISREG(os.fstat(2).st_mode)
    except OSError:  # it is closed, and its number may soon be a port's or a journal's
        return True


def _is_journal() -> bool:
    try:
        stream = os.fstat(2)
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
