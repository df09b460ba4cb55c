"""Every key, and then the game's legend if it has one."""

from itertools import zip_longest

from teled.daemon.screen import keys, views
from teled.daemon.screen.display import Display
from teled.daemon.screen.page import Page, Sheet
from teled.daemon.screen.pages.lessons import LessonsPage
from teled.daemon.screen.rows import fit, wrap
from teled.games.protocol import Options
from teled.games.view import Hue, Row, Span

_KEYS = {
    "f1": "the club, between games",
    "f2": "to chat and back",
    "f3": "start, and go first",
    "f4": "start, and go second",
    "f5": "colour of the messages",
    "f6": "quit and hang up",
    "f7": "key line on or off",
    "f8": "reset; refuse an offer",
    "f9": "clear your messages",
    "f10": "this page",
    "/": "a move, or a command",
    "ctrl u": "take a move back",
    "ctrl w": "offer or accept a draw",
    "ctrl r": "resign",
    "ctrl b": "earlier moves and games",
    "ctrl v": "earlier chat",
    "ctrl a": "answer; a hint",
    "ctrl d": "hang up and stay",
    "ctrl q": "quit and hang up now",
    "ctrl c": "close; the call stays up",
}
# What differs. An empty meaning leaves the key out.
_OWN_DAEMON = {"ctrl c": "quit and hang up now"}
_DEMO = {"ctrl c": "end the demo"}
_SOLO = {
    "f1": "",
    "f6": "quit",
    "ctrl a": "a hint",
    "ctrl d": "",
    "ctrl q": "quit now",
    "ctrl c": "",
}
_GUEST = {"ctrl b": "earlier moves", "ctrl a": "a hint", "ctrl d": "", "ctrl q": "", "ctrl c": ""}
_GUEST |= {"ctrl l": "draw the screen again", "ctrl z": "twice: line mode"}


class HelpPage:
    def __init__(
        self, display: Display, game: str, options: Options, *, at_legend: bool = False
    ) -> None:
        self._display, self._game, self._options = display, game, options
        self._legend = views.legend(game, display.look)
        self._at = int(at_legend and bool(self._legend))  # 0 is the keys

    def press(self, key: str) -> Page | None:
        if key in ("l", "L") and views.lessons(self._game):
            return LessonsPage(self._game, self._display.look)
        step = {"right": 1, "page down": 1, "tab": 1, "left": -1, "page up": -1}.get(key)
        if step is None or not self._legend:
            return None
        self._at = (self._at + step) % (1 + len(self._legend))
        return self

    def draw(self, lit: bool) -> Sheet:
        available = [("tab", "next page" if self._at else "the pieces")] if self._legend else []
        available += [("l", "lessons")] if views.lessons(self._game) else []
        available += [("esc", "close")]
        if not self._at:
            return Sheet("Keys. ^X means Control-X, and Enter confirms", self._keys(), available)
        title = f"{views.title(self._game)}: the pieces, {self._at} of {len(self._legend)}"
        return Sheet(title, self._legend[self._at - 1], available)

    def _keys(self) -> list[Row]:
        display, view = self._display, views.view_class(self._game)
        meanings = dict(_KEYS)
        for applies, changes in (
            (display.own_daemon, _OWN_DAEMON),
            (display.demo_number, _DEMO),
            (display.solo, _SOLO),
            (display.guest, _GUEST),
        ):
            meanings |= changes if applies else {}
        left: list[Row] = [[Span("EVERYWHERE", Hue.CYAN, bold=True)], []]
        for key, meaning in meanings.items():
            both = " ".join(map(keys.label, (key, keys.ALTERNATIVES.get(key, ""))))
            left += [_entry(both, 8, meaning)] if meaning else []
        right: list[Row] = [
            [Span(views.title(self._game, self._options).upper(), Hue.CYAN, bold=True)],
            [],
        ]
        right += [*wrap(views.about(self._game, self._options), 41), []]
        right += [_entry(key, 13, meaning) for key, meaning in view.guide]
        pairs = zip_longest(left, right, fillvalue=())
        return [[*fit(ours, 35), *fit(theirs, 41)] for ours, theirs in pairs]


def _entry(key: str, columns: int, meaning: str) -> Row:
    return [Span(key.ljust(columns), Hue.YELLOW, bold=True), Span(meaning)]
