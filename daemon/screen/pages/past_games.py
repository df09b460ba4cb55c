"""A list of games, from which one is chosen to step through."""

from collections.abc import Callable, Sequence

from teled.daemon.screen import views
from teled.daemon.screen.display import Display
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet, scrolled
from teled.daemon.screen.pages.review import ReviewPage
from teled.daemon.screen.rows import fit, shorten
from teled.games.view import Hue, Row, Span

_COLUMNS = {"Date": 11, "Game": 13, "Players": 21, "Moves": 6, "Result": 28}
_LISTED = BODY_ROWS - 1


class PastGamesPage:
    """`more` asks for older games to be added to `games`, and says whether there may be any."""

    def __init__(
        self,
        display: Display,
        title: str,
        games: Sequence[views.ShownGame],
        *,
        advise_unfinished: bool = True,
        more: Callable[[], bool] = lambda: False,
    ) -> None:
        self._display, self._title, self._games = display, title, games
        self._advise_unfinished, self._more = advise_unfinished, more
        self._at = 0

    def press(self, key: str) -> Page | None:
        if key in ("esc", "q", "ctrl b"):
            return None
        if key.startswith("game "):
            self._at, key = int(key.removeprefix("game ")), "enter"
        if key == "enter" and self._games:
            game = self._games[self._at]
            may_advise = self._advise_unfinished or bool(game.result)
            return ReviewPage(self._display, game, 0, may_advise=may_advise)
        self._at = scrolled(key, self._at, len(self._games) - 1, _LISTED)
        if self._at + 2 * _LISTED > len(self._games):
            self._more()
        return self

    def draw(self, lit: bool) -> Sheet:
        rows = [_line(list(_COLUMNS), Span("", Hue.CYAN, bold=True))]
        first = self._at - self._at % _LISTED
        for at, game in enumerate(self._games[first : first + _LISTED], first):
            cells = (
                game.date,
                views.title(game.game, game.options),
                " - ".join(game.names),
                f"{(len(game.moves) + 1) // 2:5}",
                _briefly(game) or "Unfinished",
            )
            ink, paper = (Hue.BLACK, Hue.CYAN) if at == self._at else (Hue.TEXT, Hue.SCREEN)
            rows.append(_line(cells, Span("", ink, paper, key=f"game {at}")))
        if not self._games and not self._more():
            rows.append([Span(" There are no saved games yet.", Hue.DIM)])
        rows += [[]] * (BODY_ROWS - len(rows))
        available = [("arrows", "choose"), ("enter", "step through")]
        return Sheet(self._title, rows, [*(available if self._games else []), ("esc", "close")])


def _briefly(game: views.ShownGame) -> str:
    """The result without how it was won, if that would not fit."""
    if len(game.result) > _COLUMNS["Result"]:
        for name in sorted(game.names, key=len, reverse=True):  # one name may begin with the other
            if game.result.startswith((f"{name} won ", f"{name} won:")):
                return f"{name} won"
    return game.result.rstrip(".")


def _line(cells: Sequence[str], style: Span) -> Row:
    pairs = zip(cells, _COLUMNS.values(), strict=True)
    spans = [span for text, width in pairs for span in fit([Span(shorten(text, width - 1))], width)]
    text = " " + "".join(span.text for span in spans)
    return fit([Span(text, style.ink, style.paper, style.bold, style.key)], BODY_COLUMNS)
