"""A game as one hall holds it: the facts that count, those that wait for the referee, the clock.

One station referees each game, and only the facts that it has accepted count. The other station
holds a copy. What its player does waits in the copy's outbox until the referee has answered.
"""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.table import actions
from teled.daemon.table.facts import Opening, Proposal
from teled.daemon.table.state import GameState

# How far, over a whole game, the times that a station reports may fall short of the referee's
# measure. A link gives up on a message after 90 s, and its peer notices within 30 s more.
GRACE_S = 150.0
GRACE_A_MOVE_S = 2.0  # a delay within this uses none of the grace
LEAST_GRACE_S = 5.0

# A copy shows these at once. The others can be overtaken, so they show when the referee agrees.
_SHOWN_AT_ONCE = ("move", "offer", "abandon", "forfeit", "level")


class Table(Struct, frozen=True, kw_only=True):
    """It never changes. The hall saves the next one, and then puts it in this one's place."""

    agreed: GameState  # after the facts that the referee has accepted
    state: GameState  # as it is shown, with the outbox's moves too
    referee: str | None = None  # the id of the station that referees it; None if this one does
    outbox: tuple[Proposal, ...] = ()
    serial: int = 0  # its place in the store; 0 for a game that is only watched from afar
    cleared: bool = False  # it was taken off the board after its end
    dispute: str | None = None
    damaged: bool = False  # what is stored of it fails its check
    counted: bool = False  # its result is in the scores
    leaver: int | None = None  # the seat that left when play last stopped, if that is known
    spent_ms: int = 0  # of the present turn, before `running_since`
    running_since: float | None = None  # saved only for a clock of days

    # These are not saved.
    live: bool = False  # both players are there
    grace_s: tuple[float, float] = (GRACE_S, GRACE_S)  # what each seat has left of it

    @property
    def opening(self) -> Opening:
        return self.state.opening

    @property
    def id(self) -> str:
        return self.state.opening.id

    @property
    def is_open(self) -> bool:
        """Whether the referee has not yet been seen to end it."""
        return self.agreed.result is None

    @property
    def is_waiting(self) -> bool:
        """Whether this end's player has done something whose outcome the referee must give."""
        return any(each.fact.kind not in _SHOWN_AT_ONCE for each in self.outbox)

    @property
    def clock_counts(self) -> bool:
        """Whether the seat to move is being timed, provided that a timed game is live."""
        state = self.state
        stopped = state.result or state.unreadable or self.dispute or self.is_waiting
        return state.opening.terms.clock is not None and state.both_have_moved and not stopped

    def seat_of(self, user: str) -> int | None:
        first, second = self.opening.players
        return 0 if user == first.id else 1 if user == second.id else None

    def concerns(self, user: str) -> bool:
        """Whether the user is more than a watcher: a player, or the station that referees."""
        return user == self.referee or self.seat_of(user) is not None

    def opponent_of(self, user: str) -> str:
        return self.opening.players[self.seat_of(user) == 0].id

    def used_ms(self, now: float) -> int:
        """How long the present turn has lasted."""
        running_s = 0.0 if self.running_since is None else max(now - self.running_since, 0.0)
        return self.spent_ms + int(running_s * 1000)

    def left_ms(self, seat: int, now: float) -> int:
        used = self.used_ms(now) if seat == self.state.turn else 0
        return max(self.state.left_ms(seat) - used, 0)

    def with_facts(self, agreed: GameState, outbox: tuple[Proposal, ...]) -> "Table":
        """The table with these in place of its own. A new turn begins with its clock at rest."""
        outbox = () if agreed.result else outbox
        table = replace(self, agreed=agreed, outbox=outbox, state=shown(agreed, outbox))
        if (table.state.turns, table.state.ply) != (self.state.turns, self.state.ply):
            return replace(table, spent_ms=0, running_since=None)
        return table


def shown(agreed: GameState, outbox: tuple[Proposal, ...]) -> GameState:
    """The agreed state, and then whatever in the outbox is shown at once and still makes sense."""
    state = agreed
    for proposal in outbox:
        kind = proposal.fact.kind
        is_overtaken = actions.is_stale(state, proposal) or (kind == "offer" and state.offer)
        if kind in _SHOWN_AT_ONCE and not is_overtaken:
            with suppress(ApiError):
                state = actions.play(state, proposal.fact)
    return state
