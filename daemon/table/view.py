"""A table as one player sees it, with that player as home and the other as away."""

from typing import TypeAlias

from msgspec import UNSET

from teled.daemon.api import schema
from teled.daemon.table.state import GameState
from teled.daemon.table.table import Table
from teled.games.protocol import Report

GameEvent: TypeAlias = type[
    schema.GameStarted
    | schema.GameMoved
    | schema.GameEnded
    | schema.GameOffered
    | schema.GameDeclined
    | schema.GameTakenBack
    | schema.GameSuspended
    | schema.GameResumed
    | schema.TurnCame
]


def view(table: Table, seat: int | None, now: float) -> schema.Game:
    """With no seat, home is the first player."""
    state, opening, terms = table.state, table.opening, table.opening.terms
    home, away = (1, 0) if seat else (0, 1)
    sides: tuple[schema.Side, schema.Side] = ("away", "home") if seat else ("home", "away")
    board = state.board if state.shared else None
    captures = board.captures if board else (0, 0)
    suspended = state.result is None and not table.live
    offer = None if suspended and terms.is_timed else state.offer
    opponent, clock = opening.players[away], None
    if terms.clock:
        clock = schema.Clock(table.left_ms(home, now) / 1000, table.left_ms(away, now) / 1000)
    return schema.Game(
        id=opening.id,
        game=terms.game,
        options=terms.options,
        start=terms.position,
        peer=schema.Peer(opponent.id, opponent.name, opponent.guest),
        suspended=suspended,
        first=sides[0],
        ply=state.ply,
        turn=None if state.turn is None else sides[state.turn],
        moves=state.moves,
        position=board.position() if board else "",
        captures=schema.Captures(captures[home], captures[away]),
        last=_last_move(state, board.report() if board and state.moves else Report(), sides),
        result=result_of(state, seat),
        name=opening.players[home].name,
        started=opening.started,
        disputed=table.dispute,
        unreadable=state.unreadable,
        rules_version=terms.rules,
        offer=schema.Offer(offer.kind, sides[offer.seat]) if offer else None,
        offers=tuple(
            schema.PastOffer(o.kind, sides[o.seat], o.ply, o.answer) for o in state.offers
        ),
        takebacks=state.takebacks,
        clock=clock,
        time_control=str(terms.clock) if terms.clock else None,
        times=tuple([time / 1000 for time in state.times_ms]),
        players=(opening.players[0].name, opening.players[1].name),
        rated=terms.rated,
        level=state.level,
        seated=seat is not None,
        undelivered=len(table.outbox),
    )


def result_of(state: GameState, seat: int | None) -> schema.Result | None:
    def side(other: int) -> schema.Side:
        return "home" if other == (seat or 0) else "away"

    if (verdict := state.result) is None:
        return None
    winner = None if verdict.winner is None else side(verdict.winner)
    by = UNSET if verdict.abandoned_by is None else side(verdict.abandoned_by)
    return schema.Result(winner, verdict.reason, verdict.row or UNSET, by)


def changes(before: Table, after: Table) -> list[GameEvent]:
    """The events that take somebody who looks at a table from one of its moments to the next."""
    old, new = before.state, after.state
    events: list[GameEvent] = []
    if new.takebacks > old.takebacks:
        events.append(schema.GameTakenBack)
    elif new.ply == old.ply + 1 and new.moves[:-1] == old.moves:
        events.append(schema.GameMoved)
    elif new.moves != old.moves or (old.result and not new.result):
        # It was restored, or the referee did not take a move.
        has_ended = new.result and not old.result
        return [schema.GameResumed, schema.GameEnded] if has_ended else [schema.GameResumed]
    elif new.offer and new.offer != old.offer:
        events.append(schema.GameOffered)
    elif old.offer and new.offers and new.offers[-1].answer == "declined":
        events.append(schema.GameDeclined)
    if new.result != old.result:
        events.append(schema.GameEnded)
    elif after.live != before.live and not new.result:
        events.append(schema.GameResumed if after.live else schema.GameSuspended)
    return events


def _last_move(
    state: GameState, report: Report, sides: tuple[schema.Side, schema.Side]
) -> schema.LastMove | None:
    if not state.moves:
        return None
    removed = tuple(schema.Removed(square, piece) for square, piece in report.removed)
    return schema.LastMove(sides[(state.ply - 1) % 2], state.moves[-1], removed, report.beam)
