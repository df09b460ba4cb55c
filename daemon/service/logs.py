"""Log lines, for a terminal or for the journal."""

import logging
import os
import sys

from teled.games.text import escape_unprintable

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


def to_standard_error() -> None:
    """Log to standard error, in the journal's form if systemd is reading it."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(_is_journal()))
    logging.basicConfig(level=logging.INFO, handlers=[handler])


def _is_journal() -> bool:
    try:
        stream = os.fstat(2)
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
