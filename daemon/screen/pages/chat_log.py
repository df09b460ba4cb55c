"""Both sides' chat in full, side by side, with the newest lines at the bottom."""

from collections.abc import Mapping

from teled.daemon.api.schema import Side
from teled.daemon.screen import chat
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet, scrolled
from teled.daemon.screen.rows import fit
from teled.games.view import Hue, Row, Span

_SIDES: tuple[Side, ...] = ("home", "away")
_WIDTH = BODY_COLUMNS // 2
_HEIGHT = BODY_ROWS - 1


class ChatLogPage:
    """`text` is the model's own, so what arrives while the page is open shows too."""

    def __init__(self, text: Mapping[Side, str], names: tuple[str, str]) -> None:
        self._text, self._names = text, names
        self._back = 0  # lines hidden below

    def press(self, key: str) -> Page | None:
        if key in ("esc", "enter", "ctrl v") or len(key) == 1:
            return None
        most = max(0, max(map(len, self._columns())) - _HEIGHT)
        self._back = most - scrolled(key, most - self._back, most, _HEIGHT)
        return self

    def draw(self, lit: bool) -> Sheet:
        rows = [_pair([Span(name, Hue.CYAN, bold=True) for name in self._names])]
        columns = self._columns()
        for back in range(self._back + _HEIGHT, self._back, -1):
            rows.append(_pair([Span(each[-back] if back <= len(each) else "") for each in columns]))
        return Sheet("Chat", rows, [("up", "earlier"), ("down", "later"), ("esc", "close")])

    def _columns(self) -> list[list[str]]:
        return [chat.lines(self._text[side].removesuffix("\n"), _WIDTH - 2) for side in _SIDES]


def _pair(spans: list[Span]) -> Row:
    return [part for span in spans for part in fit([Span(" "), span], _WIDTH)]
