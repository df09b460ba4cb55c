"""Home's saved games, and the score against one opponent."""

from collections import Counter
from collections.abc import Iterable

from teled.daemon.api.schema import Game, Peer

MOST_GAMES = 1000  # the newest; older ones are neither listed nor counted


class GameHistory:
    def __init__(self) -> None:
        self._games: dict[str, Game] = {}  # by id, the oldest first

    def add_older(self, newest_first: Iterable[Game]) -> None:
        """Take a page of the daemon's list. A game that is known already keeps its place."""
        listed = {game.id: game for game in reversed(list(newest_first))}
        self._games = {
            id: game for id, game in listed.items() if id not in self._games
        } | self._games

    def update(self, game: Game) -> None:
        self._games[game.id] = game
        while len(self._games) > MOST_GAMES:
            del self._games[next(iter(self._games))]

    def newest_first(self) -> list[Game]:
        return list(reversed(self._games.values()))

    def score(self, peer: Peer) -> tuple[int, int, int]:
        """Home's wins, losses and draws."""
        winners = Counter(
            game.result.winner
            for game in self._games.values()
            if game.peer.id == peer.id and game.result and game.result.reason != "abandoned"
        )
        return winners["home"], winners["away"], winners[None]
