"""The table of callers' results that the bot shows. No I/O."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from teled.daemon.api.schema import Game, Peer, Side

MAX_GAMES = 500  # the newest
MAX_ROWS = 10
NAME_COLUMNS = 12  # so that a row fits in 40 columns behind the speaker's name


class _Finished(NamedTuple):
    peer: Peer
    winner: Side | None


class Results:
    """Wins, draws and losses for each station, under the name that it last used."""

    def __init__(self, oldest_first: Iterable[Game]) -> None:
        self._games: dict[str, _Finished] = {}
        for game in oldest_first:
            self.add(game)

    def add(self, game: Game) -> None:
        if game.result and game.result.reason != "abandoned":
            self._games[game.id] = _Finished(game.peer, game.result.winner)
            if len(self._games) > MAX_GAMES:
                del self._games[next(iter(self._games))]

    def table(self, caller: str | None) -> str:
        """The leaders, and then the caller's own row if it is not among them."""
        names = {peer.id: peer.name for peer, _ in self._games.values()}
        if not names:
            return "No game has been finished here yet.\n"
        counts = Counter((peer.id, winner) for peer, winner in self._games.values())
        ranked = sorted(
            names, key=lambda id: (-counts[id, "away"], -counts[id, None], counts[id, "home"])
        )
        lines = [f"{'No':2} {'Caller':{NAME_COLUMNS}}   W   D   L"]
        lines += [
            f"{place:<2} {names[id]:{NAME_COLUMNS}.{NAME_COLUMNS}}"
            + "".join(f"{counts[id, winner]:4}" for winner in ("away", None, "home"))
            for place, id in enumerate(ranked, 1)
            if place <= MAX_ROWS or id == caller
        ]
        return "\n".join(lines) + "\n"
