"""What each of the `pages` provides."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from teled.games.view import Row

BODY_COLUMNS, BODY_ROWS = 80, 22


class Sheet(NamedTuple):
    """A page's picture: a title bar, the body, and a line of keys."""

    title: str
    body: Sequence[Row]
    keys: Sequence[tuple[str, str]]  # (key, what it does)


class Page(Protocol):
    def press(self, key: str) -> "Page | None":
        """Returns itself to stay, another page to open that over it, or None to close."""

    def draw(self, lit: bool) -> Sheet: ...


def scrolled(key: str, at: int, last: int, screenful: int) -> int:
    """A position from 0 to `last`, after a key that may move it."""
    steps = {"up": -1, "left": -1, "page up": -screenful, "home": -last}
    steps |= {"down": 1, "right": 1, "page down": screenful, "end": last}
    return max(0, min(last, at + steps.get(key, 0)))
