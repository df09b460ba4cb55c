"""A game as it stood after an earlier move."""

from msgspec.structs import replace

from teled.daemon.api.schema import Captures, Game, LastMove, Removed, Side
from teled.games.boards import board_of


def game_at(game: Game, ply: int) -> Game:
    """The game after its first `ply` moves. Raises GameError if its rules are not installed."""
    if ply >= game.ply:
        return game
    _, board = board_of(earlier := replace(game, moves=game.moves[:ply]))
    sides: tuple[Side, Side] = ("home", "away") if game.first == "home" else ("away", "home")
    last = None
    if ply:
        report = board.report()
        removed = tuple(Removed(*piece) for piece in report.removed)
        last = LastMove(sides[(ply - 1) % 2], game.moves[ply - 1], removed, report.beam)
    return replace(
        earlier,
        ply=ply,
        turn=sides[ply % 2],
        position=board.position(),
        captures=Captures(**dict(zip(sides, board.captures, strict=True))),
        last=last,
        result=None,
        suspended=False,
        disputed=None,
        offer=None,
        clock=None,
        times=game.times[:ply],
        offers=tuple(offer for offer in game.offers if offer.ply < ply),
    )
