"""The club's lists, one to a tab: who is here, challenges, games, mail, standings and news."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.screen import listings, views
from teled.daemon.screen.boxes import padded
from teled.daemon.screen.club import MOST_LISTED, OWN_GAMES
from teled.daemon.screen.model import Model
from teled.daemon.screen.new_game import ANYONE, COMPUTER
from teled.daemon.screen.page import BODY_COLUMNS, BODY_ROWS, Page, Sheet, scrolled
from teled.daemon.screen.rows import fit, wrap
from teled.games.view import Hue, Row, Span

_ROWS = BODY_ROWS - 2  # below the tabs and a heading

_TABS: dict[str, methods.Method | None] = {
    "Here": methods.ListPresent(MOST_LISTED),
    "Challenges": methods.ListChallenges(),
    "Games": OWN_GAMES,
    "Mail": methods.ListMail(MOST_LISTED),
    "Standings": methods.ListScores(limit=MOST_LISTED),
    "News": None,
}
LISTS = tuple(type(method) for method in _TABS.values() if method)


class Action(NamedTuple):
    key: str
    meaning: str
    do: Callable[[], None]
    closes: bool = True  # the page


class Entry(NamedTuple):
    text: str
    actions: tuple[Action, ...] = ()


class ClubPage:
    """It opens at the tab that shows the result of `method`, or at the news if that is None."""

    def __init__(self, model: Model, method: methods.Method | None = _TABS["Here"]) -> None:
        self._model, self._club = model, model.club
        self._scores = methods.ListScores(limit=MOST_LISTED)
        if isinstance(method, methods.ListScores):
            self._scores = replace(method, limit=MOST_LISTED)
        self._turn_to(next(tab for tab, each in _TABS.items() if type(each) is type(method)))

    def press(self, key: str) -> Page | None:
        tabs, key = list(_TABS), key if " " in key else key.lower()
        if key in ("esc", "q", "f1"):
            return None
        if step := {"tab": 1, "right": 1, "shift tab": -1, "left": -1}.get(key):
            self._turn_to(tabs[(tabs.index(self._tab) + step) % len(tabs)])
        elif key.startswith("tab "):
            self._turn_to(key.removeprefix("tab "))
        elif key.startswith("entry "):
            self._at = int(key.removeprefix("entry "))
        elif action := next((each for each in self._actions() if each.key == key), None):
            action.do()
            return None if action.closes else self
        else:
            self._at = scrolled(key, self._at, len(self._entries()) - 1, _ROWS)
        return self

    def draw(self, lit: bool) -> Sheet:
        tabs = [
            Span(f" {tab} ", *_style(is_chosen=tab == self._tab), key=f"tab {tab}") for tab in _TABS
        ]
        heading = [Span(f" {self._heading()}", Hue.CYAN, bold=True)]
        available = [(each.key, each.meaning) for each in self._actions()]
        return Sheet(
            "The club. Left and Right turn the page",
            [fit(tabs, BODY_COLUMNS), heading, *padded(self._rows(), _ROWS)],
            [*available, ("esc", "close")],
        )

    def _turn_to(self, tab: str) -> None:
        self._tab, self._at = tab, 0
        if method := self._scores if tab == "Standings" else _TABS[tab]:
            self._club.fetch(method)

    def _heading(self) -> str:
        method = _TABS[self._tab]
        if method and self._club.listed(type(method)) is None:
            return "Asking..."
        if self._tab != "Standings":
            return "" if self._entries() else "There is nothing here."
        game, today = self._scores.game, self._scores.today
        title = f"{views.title(game) if game else 'All games'}, {'today' if today else 'all time'}"
        if not self._entries():
            return f"{title}: no game has been finished."
        return f"{listings.SCORE_HEADING}    {title}"

    def _rows(self) -> list[Row]:
        """The screenful that holds the chosen entry. A long letter takes several rows."""
        entries, rows = self._entries(), list[Row]()
        self._at = max(0, min(self._at, len(entries) - 1))
        for at, entry in enumerate(entries):
            lines = [row[0].text for row in wrap(entry.text, BODY_COLUMNS - 3)][:_ROWS]
            if len(rows) + len(lines) > _ROWS:
                if at > self._at:
                    break
                rows = []
            ink, paper = _style(is_chosen=at == self._at)
            for number, line in enumerate(lines):
                text = f"{'   ' if number else ' '}{line}"
                rows.append(fit([Span(text, ink, paper, key=f"entry {at}")], BODY_COLUMNS, paper))
        return rows

    def _actions(self) -> list[Action]:
        """Those of the chosen entry, and then those of the whole tab."""
        model, chosen = self._model, self._entries()[self._at : self._at + 1]
        seek = Action("s", "seek anyone", partial(model.choose_opponent, ANYONE))
        of_the_tab = {
            "Here": [seek],
            "Challenges": [seek, self._sending("x", "withdraw mine", methods.Withdraw(), False)],
            "Mail": [self._typing("w", "write", "mail "), self._typing("x", "clear", "mail clear")],
            "Standings": [
                Action("t", "today or all time", self._switch_days, closes=False),
                Action("g", "next game", self._next_game, closes=False),
            ],
            "News": [self._typing("s", "shout", "shout ")],
        }
        return [*(chosen[0].actions if chosen else ()), *of_the_tab.get(self._tab, ())]

    def _entries(self) -> list[Entry]:
        club, method = self._club, _TABS[self._tab]
        listed = (method and club.listed(type(method))) or []
        match self._tab:
            case "Here":
                play = Action("enter", "play", partial(self._model.choose_opponent, COMPUTER))
                return [*map(self._person, listed), Entry(f"- {COMPUTER}", (play,))]
            case "Challenges":
                return list(map(self._challenge, listed))
            case "Games":
                return [self._game(number, game) for number, game in enumerate(listed, 1)]
            case "Mail":
                return list(map(self._letter, listed))
            case "Standings":
                return [Entry(listings.score(each)) for each in listed]
        return list(map(Entry, reversed(club.news)))

    def _person(self, person: schema.Person) -> Entry:
        name = person.name
        actions = (
            Action("enter", "challenge", partial(self._model.choose_opponent, name)),
            *[self._sending("w", "watch", methods.Watch(name))] * bool(person.game),
            self._typing("t", "tell", f"tell {name} "),
            self._typing("i", "ignore", f"ignore {name}"),
        )
        return Entry(listings.person(person), () if name == self._club.me else actions)

    def _challenge(self, challenge: schema.Challenge) -> Entry:
        sender, me = challenge.sender, self._club.me
        accept = self._sending("enter", "accept", methods.AcceptChallenge(sender))
        decline = self._sending("n", "decline", methods.DeclineChallenge(sender), False)
        actions = (accept, decline) if challenge.against else (accept,)
        return Entry(f"- {listings.challenge(challenge, me)}", () if sender == me else actions)

    def _game(self, number: int, game: schema.Game) -> Entry:
        turn_to = self._sending("enter", "turn to it", methods.OpenGame(game.id))
        return Entry(listings.own_game(number, game), (turn_to,))

    def _letter(self, letter: schema.Letter) -> Entry:
        answer = self._typing("enter", "answer", f"mail {letter.sender} ")
        return Entry(listings.letter(letter), (answer,))

    def _sending(
        self, key: str, meaning: str, method: methods.Method, closes: bool = True
    ) -> Action:
        return Action(key, meaning, partial(self._model.send, method), closes)

    def _typing(self, key: str, meaning: str, start: str) -> Action:
        """An action that begins a line on the command line, for the player to finish."""
        return Action(key, meaning, partial(setattr, self._model, "entry", start))

    def _switch_days(self) -> None:
        self._scores = replace(self._scores, today=not self._scores.today)
        self._turn_to(self._tab)

    def _next_game(self) -> None:
        games = [None, *self._model.new_game.games]
        after = games.index(self._scores.game) + 1 if self._scores.game in games else 0
        self._scores = replace(self._scores, game=games[after % len(games)])
        self._turn_to(self._tab)


def _style(*, is_chosen: bool) -> tuple[Hue, Hue]:
    return (Hue.BLACK, Hue.CYAN) if is_chosen else (Hue.TEXT, Hue.SCREEN)
