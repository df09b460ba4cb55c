"""Keeps the games of PGN files. Nobody here has a seat in them, so they are never played on."""

from contextlib import suppress
from hashlib import sha256

from msgspec import json

from teled.daemon.api.errors import ApiError
from teled.daemon.store.store import Store
from teled.daemon.table import state as states
from teled.daemon.table.clock import MAX_LEFT_MS, TimeControl, parse_time_control
from teled.daemon.table.facts import Fact, Opening, Player, Terms
from teled.daemon.table.table import Table
from teled.games import pgn
from teled.games.players import parse_level
from teled.games.protocol import GameError
from teled.games.text import clean_line
from teled.wire.kinds import FactKind

IMPORTED = "imported"  # the id of both players
ID_DIGITS = 16

_LOSERS = {"1-0": 1, "0-1": 0}
_LOSSES: dict[str | None, FactKind] = {"time": "time", "abandoned": "forfeit", "forfeit": "forfeit"}


def add(store: Store, tables: list[Table]) -> int:
    """Keep those that are not there already, and give their number."""
    with store.transaction():
        return len([store.games.add(each) for each in tables if not store.games.ids_from(each.id)])


def table_of(record: pgn.Record) -> Table:
    """The record has no fault. The same game always gets the same id."""
    assert record.game
    assert record.board
    options, position = dict(record.board.options), record.start or ""
    terms = Terms(
        record.game.name, record.game.rules_version, options, position, _clock(record), record.rated
    )
    started = f"{record.started.isoformat()}Z" if record.started else ""
    told_apart_by = terms, record.players, started, record.moves, record.result
    game_id = sha256(json.encode(told_apart_by, order="sorted")).hexdigest()[:ID_DIGITS]
    first, second = (Player(IMPORTED, clean_line(name)) for name in record.players)
    facts = _moves_and_offers(record, terms) + ([] if record.board.outcome else _ending(record))
    with suppress(GameError):
        facts.insert(0, Fact("level", None, str(parse_level(record.tags.get("computerlevel", "")))))
    state = states.load(Opening(game_id, terms, (first, second), started), facts)
    return Table(agreed=state, state=state, cleared=True)


def _clock(record: pgn.Record) -> TimeControl | None:
    """One of minutes is kept only with the time of every move."""
    try:
        clock = parse_time_control(record.clock or "")
    except ApiError:
        return None
    return clock if clock.days or None not in record.times else None


def _moves_and_offers(record: pgn.Record, terms: Terms) -> list[Fact]:
    """A record lacks the moves that were taken back, so a granted take-back is left out."""
    after: dict[int, list[Fact]] = {}  # by ply
    for offer in record.offers:
        if offer.answer != "accepted":
            answer: FactKind = "decline" if offer.answer == "declined" else "lapse"
            after.setdefault(offer.ply, []).extend(
                [Fact("offer", int(offer.seat), offer.kind), Fact(answer, 1 - offer.seat)]
            )
    facts = after.get(0, [])
    for ply, (move, seconds) in enumerate(zip(record.moves, record.times, strict=True)):
        left_ms = min(round((seconds or 0) * 1000), MAX_LEFT_MS) if terms.is_timed else None
        facts += [Fact("move", ply % 2, move, left_ms), *after.get(ply + 1, [])]
    return facts


def _ending(record: pgn.Record) -> list[Fact]:
    if (loser := _LOSERS.get(record.result)) is not None:
        if record.reason == "absence":
            return [Fact("claim", 1 - loser)]
        return [Fact(_LOSSES.get(record.reason, "resign"), loser)]
    if record.result == "*":
        by = record.tags.get("abandonedby")
        seat = record.players.index(by) if by in record.players else None
        return [Fact("abandon", seat)] if record.reason == "abandoned" else []
    if record.reason == "resignation":
        return [Fact("resign", None)]
    askers = [int(each.seat) for each in record.offers if each.answer == "accepted"]
    if askers and record.offers[-1].kind == "draw":
        return [Fact("offer", askers[-1], "draw"), Fact("accept", 1 - askers[-1], "draw")]
    return [Fact("accept", None, "draw")]
