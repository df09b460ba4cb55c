"""Paragraphs to read, such as a game's rules."""

from teled.daemon.screen.boxes import padded
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet, scrolled
from teled.daemon.screen.rows import wrap
from teled.games.view import KEYPAD


class TextPage:
    def __init__(self, title: str, text: str) -> None:
        self._title, self._top = title, 0
        paragraphs = (wrap(line, BODY_COLUMNS - 2) or [[]] for line in text.splitlines())
        self._rows = [row for paragraph in paragraphs for row in paragraph]

    def press(self, key: str) -> Page | None:
        self._top = scrolled(key, self._top, len(self._rows) - BODY_ROWS, BODY_ROWS)
        return self if key in KEYPAD else None

    def draw(self, lit: bool) -> Sheet:
        more = [("down", "more")] if self._top + BODY_ROWS < len(self._rows) else []
        body = padded(self._rows[self._top :], BODY_ROWS)
        return Sheet(self._title, body, [*more, ("esc", "close")])
