"""Home's saved games and the score against an opponent, fetched as the screen needs them."""

from collections.abc import Callable

from teled.daemon.api import methods, schema
from teled.daemon.screen import views

GAMES_A_REQUEST = 50


class GameHistory:
    def __init__(self, send: Callable[[methods.Method], None]) -> None:
        self.games: list[views.ShownGame] = []  # the newest first
        self._send = send
        self._awaited: methods.ListGames | None = None
        self._is_whole = False
        self._tally = methods.GetTally("")  # the latest that was asked for
        self._tallies: list[schema.Tally] = []

    def list_afresh(self) -> None:
        self.games.clear()
        self._awaited, self._is_whole = None, False
        self.list_more()

    def list_more(self) -> bool:
        """Ask for older games. False if there are none."""
        if not (self._awaited or self._is_whole):
            self._awaited = methods.ListGames(GAMES_A_REQUEST, len(self.games))
            self._send(self._awaited)
        return not self._is_whole

    def count_against(self, peer: schema.Peer | None, *, afresh: bool) -> None:
        if peer and (afresh or peer.id != self._tally.peer):
            self._tallies = self._tallies if peer.id == self._tally.peer else []
            self._tally = methods.GetTally(peer.id)
            self._send(self._tally)

    def replied(self, command: methods.Method, result: object) -> None:
        if command is self._awaited and isinstance(result, list):
            self.games += map(views.played, result)
            self._awaited, self._is_whole = None, len(result) < GAMES_A_REQUEST
        elif command is self._tally and isinstance(result, list):
            self._tallies = result

    def score(self, only: tuple[str, float] | None = None) -> tuple[int, int, int]:
        """Home's wins, losses and draws: in all, or `only` in one game at one level."""
        counted = [each for each in self._tallies if only in (None, (each.game, each.level))]
        return (
            sum(each.wins for each in counted),
            sum(each.losses for each in counted),
            sum(each.draws for each in counted),
        )
