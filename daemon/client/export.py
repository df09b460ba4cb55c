"""A daemon's game as PGN."""

from teled.daemon.api.schema import Game
from teled.daemon.client.wording import printable, start_time
from teled.games import catalog, pgn
from teled.games.protocol import Seat


def to_pgn(game: Game) -> str:
    """Raises GameError if the game's rules are not installed."""
    names = (printable(game.name) or "home", printable(game.peer.name) or "away")
    winner = game.result.winner if game.result else None
    abandoner = game.result and game.result.by
    return pgn.write(
        catalog.load(game.game, game.rules_version),
        game.moves,
        players=names if game.first == "home" else names[::-1],
        started=start_time(game),
        position=game.start,
        options=game.options,
        winner=None if winner is None else Seat(winner != game.first),
        reason=game.result.reason if game.result else None,
        clock=game.time_control,
        rated=game.rated,
        level=game.level,
        abandoned_by=Seat(abandoner != game.first) if abandoner else None,
        times=game.times,
        offers=_offer_notes(game),
    )


def _offer_notes(game: Game) -> list[pgn.OfferNote]:
    """An offer that was made among moves that were taken back goes where play resumed."""
    notes = []
    standing = game.ply  # how many moves no later take-back has undone
    for offer in reversed(game.offers):
        seat = Seat(offer.side != game.first)
        standing = min(standing, offer.ply)
        if (offer.kind, offer.answer) == ("takeback", "accepted"):
            standing = min(standing, offer.ply - (2 if offer.ply % 2 == seat else 1))
        notes.append(pgn.OfferNote(standing, seat, offer.kind, offer.answer or "unanswered"))
    return notes[::-1]
