"""Makes a table of a journal.

Two stations had equal copies, and either may lack the other's last entries. One now referees. What
the other's player did last goes to its outbox, so the next call settles it like any late move.
"""

from msgspec.structs import replace

from teled.daemon.api.schema import OfferKind, Side
from teled.daemon.store.older.journal import Entry, JournalOpening
from teled.daemon.table import state as states
from teled.daemon.table.facts import Fact, Opening, Player, Proposal, Terms
from teled.daemon.table.state import GameState
from teled.daemon.table.table import Table, shown

_AFTER_PLAY = ("clock_stopped", "cleared")


def table_of(
    old: JournalOpening, entries: list[Entry], players: tuple[Player, Player], referee: str | None
) -> Table:
    """`players` are home and away."""
    home = int(old.first == "away")
    seats: dict[Side, int] = {"home": home, "away": 1 - home}
    terms = Terms(old.game, old.rules, old.options, old.position, old.clock)
    opening = Opening(old.id, terms, (players[home], players[1 - home]), old.started)
    last = next(each for each in reversed(entries) if each.kind not in _AFTER_PLAY)
    played = states.without_rules(opening, "")
    stopped_at_ms = None
    for entry in entries:
        is_final = entry is last and referee is None
        for fact in _facts(played, entry, seats, consent_is_final=is_final):
            before, played = played, states.step(played, fact)
            stopped_at_ms = stopped_at_ms if played.turns == before.turns else None
        stopped_at_ms = entry.left_ms if entry.kind == "clock_stopped" else stopped_at_ms
    state = states.load(opening, played.facts)
    outbox: list[Proposal] = []
    if state.result is None:
        state, outbox = _concluded(state, entries, seats, is_copy=referee is not None)
    table = Table(
        agreed=state,
        state=shown(state, tuple(outbox)),
        outbox=tuple(outbox),
        referee=referee,
        cleared=any(each.kind == "cleared" for each in entries),
    )
    if stopped_at_ms is None or old.clock is None:
        return table
    return replace(table, spent_ms=max(played.left_ms(played.ply % 2) - stopped_at_ms, 0))


def _facts(
    state: GameState, entry: Entry, seats: dict[Side, int], *, consent_is_final: bool
) -> list[Fact]:
    asker = seats[entry.asker]
    standing = state.offer.kind if state.offer and state.offer.seat == asker else None
    match entry.kind:
        case "moved":
            return [Fact("move", state.ply % 2, entry.move, entry.left_ms)]
        case "offered":
            return _offer(state, asker, entry.offer)
        case "declined" if standing == entry.offer:
            return [Fact("decline", 1 - asker, entry.offer)]
        case "consented" if standing and consent_is_final:
            return [Fact("accept", 1 - asker, standing)]
        case "drawn" | "taken_back":
            kind: OfferKind = "draw" if entry.kind == "drawn" else "takeback"
            offer = [] if standing == kind else _offer(state, asker, kind)
            return [*offer, Fact("accept", 1 - asker, kind)]
    return []


def _offer(state: GameState, seat: int, kind: OfferKind) -> list[Fact]:
    """Offers and refusals ended with each call, which a journal does not show."""
    has_lapsed = state.offer or (seat, kind) in state.declined
    return [*[Fact("lapse", seat)] * bool(has_lapsed), Fact("offer", seat, kind)]


def _concluded(
    state: GameState, entries: list[Entry], seats: dict[Side, int], *, is_copy: bool
) -> tuple[GameState, list[Proposal]]:
    """Add the ending, if there is one. Gives the state, and what waits for the referee."""
    kinds = {each.kind for each in entries}
    timed_out = [seats[each.side] for each in entries if each.kind == "timed_out"]
    resigned = {each.side for each in entries if each.kind == "resigned"}
    resignation = Fact("resign", seats["home"])
    if timed_out:
        return states.step(state, Fact("time", timed_out[-1])), []
    if "away" in resigned:
        return states.step(state, Fact("resign", None if "home" in resigned else seats["away"])), []
    if "abandoned" in kinds and "accepted" not in kinds:
        return states.step(state, Fact("abandon", None)), []
    if "accepted" in kinds or (resigned and not is_copy):
        return states.step(state, resignation), []
    outbox = [Proposal(state.turns, resignation)] if resigned else []
    last = state.facts[-1] if state.facts else None
    if is_copy and last and (last.kind, last.seat) == ("move", seats["home"]):
        state = states.load(state.opening, state.facts[:-1])
        outbox.insert(0, Proposal(state.turns, last))
    return states.step(state, Fact("lapse", state.offer.seat)) if state.offer else state, outbox
