"""What the screen knows of the club: its lists, its news, and what waits for the player."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any

from teled.daemon.api import methods, schema
from teled.daemon.screen import listings

KEPT_LINES = 200  # of news
MOST_LISTED = 200  # people, games, letters or rows of the standings

OWN_GAMES = methods.ListGames(MOST_LISTED, unfinished=True)
_LISTS = (methods.ListPresent, methods.ListChallenges, methods.ListMail, methods.ListScores)


class Club:
    def __init__(self, send: Callable[[methods.Method], None]) -> None:
        self.me = ""  # home's name in the hall
        self.news: deque[str] = deque(maxlen=KEPT_LINES)  # the oldest first
        self.new_letters = 0
        self._send = send
        self._lists: dict[type, list[Any]] = {}  # by the method that gives each

    def listed(self, kind: type[methods.Method]) -> list[Any] | None:
        """The latest answer to such a method, or None before the first."""
        return self._lists.get(kind)

    def fetch(self, method: methods.Method) -> None:
        """Ask for a list, and show none until it has come."""
        if isinstance(method, methods.ListPresent | methods.ListMail | methods.ListScores):
            self._lists.pop(type(method), None)
        self._send(method)

    @property
    def games(self) -> list[schema.Game]:
        """Home's unfinished ones, the oldest first."""
        return self._lists.get(methods.ListGames, [])

    @property
    def challenges(self) -> list[schema.Challenge]:
        return self._lists.get(methods.ListChallenges, [])

    @property
    def challenge_to_answer(self) -> schema.Challenge | None:
        incoming = (each for each in reversed(self.challenges) if each.sender != self.me)
        return next((each for each in incoming if each.against), None)

    def waiting(self, besides: schema.Game | None) -> list[str]:
        """Where else it is home's move, what mail has come, and what home has asked for."""
        others = [game for game in self.games if not (besides and game.id == besides.id)]
        asked = [each for each in self.challenges if each.sender == self.me]
        return [
            *map(_with_slash, listings.waiting(others, self.new_letters)),
            *(listings.challenge(each, self.me) for each in asked[-1:]),
        ]

    def arrive(self) -> None:
        for method in (OWN_GAMES, methods.CountMail(), methods.ListChallenges()):
            self._send(method)

    def replied(self, method: methods.Method, result: Any) -> None:
        if method == OWN_GAMES or isinstance(method, _LISTS):
            self._lists[type(method)] = result or []
        match method:
            case methods.CountMail():
                self.new_letters = result
            case methods.ListMail():
                self.new_letters = 0
            case methods.AskForGame() | methods.Rematch() | methods.Withdraw():
                self._send(methods.ListChallenges())
            case methods.StartGame() if result is None:  # it became a challenge
                self._send(methods.ListChallenges())
            case methods.Abandon() | methods.Claim():
                self._send(OWN_GAMES)

    def apply(self, event: schema.Event) -> str:
        """Give the event's line of news, if it has one."""
        match event:
            case schema.Challenged(challenge):
                self._drop(challenge)
                self._lists[methods.ListChallenges] = [*self.challenges[-MOST_LISTED:], challenge]
            case schema.ChallengeEnded(challenge):
                self._drop(challenge)
            case schema.Told("letter"):
                self._send(methods.CountMail())  # an earlier count may have included it
            case schema.Told("notice") if self.games:  # it may be that one of them has ended
                self._send(OWN_GAMES)
            case schema.GameStarted() if self.challenges:  # which ends both players' seeks
                self._send(methods.ListChallenges())
            case schema.TurnCame(game):
                self.follow(game)
        if line := listings.news(event, self.me):
            self.news.append(line if isinstance(event, schema.Told) else _with_slash(line))
        return line and self.news[-1]

    def follow(self, game: schema.Game) -> None:
        if game.seated:
            by_id = {each.id: each for each in self.games} | {game.id: game}
            self._lists[methods.ListGames] = [each for each in by_id.values() if not each.result]

    def _drop(self, gone: schema.Challenge) -> None:
        pair = gone.sender, gone.against
        others = [each for each in self.challenges if (each.sender, each.against) != pair]
        self._lists[methods.ListChallenges] = others


def _with_slash(line: str) -> str:
    """Line mode's advice, for a screen on which a command begins with a slash."""
    line = line.replace("yes or no", "yes or /no").replace(", then open N", "")
    return re.sub(r"\b([Tt]ype) (?=yes|games|mail)", r"\1 /", line)
