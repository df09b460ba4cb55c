"""A game from a PGN file, as the screen shows it."""

from teled.daemon.screen import wording
from teled.daemon.screen.views import ShownGame, player
from teled.games import pgn
from teled.games.protocol import Seat


def from_pgn(record: pgn.Record) -> ShownGame | None:
    """None if the record's tags name no game that can be set up."""
    if record.game is None or record.board is None or (start := record.start) is None:
        return None
    first, second = (player(name, "?") for name in record.players)
    winner, loser = {"1-0": (first, second), "0-1": (second, first)}.get(
        record.result, (None, None)
    )
    result = ""
    if record.fault:
        result = wording.sentence(f"line {record.fault.line} is at fault: {record.fault.message}")
    elif record.result != "*" and record.reason:
        result = wording.result(record.reason, winner, loser)
    chosen = record.board.options
    date = record.tags.get("date", "").strip("?.")
    moves = tuple(record.moves)
    return ShownGame(
        record.game.name,
        start,
        chosen,
        moves,
        (first, second),
        Seat.FIRST,
        result,
        date,
        record.game.rules_version,
        record.rated,
    )
