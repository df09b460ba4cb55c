"""A daemon's game as PGN."""

from datetime import datetime

from teled.daemon.api.schema import Game
from teled.daemon.client.wording import printable
from teled.games import catalog, pgn
from teled.games.protocol import Seat


def to_pgn(game: Game) -> str:
    """Raises GameError if the game's rules are not installed."""
    names = (printable(game.name) or "home", printable(game.peer.name) or "away")
    winner = game.result.winner if game.result else None
    return pgn.write(
        catalog.load(game.game, game.rules_version),
        game.moves,
        players=names if game.first == "home" else names[::-1],
        started=datetime.fromisoformat(game.started) if game.started else None,
        position=game.start,
        options=game.options,
        winner=None if winner is None else Seat(winner != game.first),
        reason=game.result.reason if game.result else None,
    )
