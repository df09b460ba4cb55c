"""What the referee's side and the copy's side of a call both do with the games that they share."""

from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.hall import Hall
from teled.daemon.hall.presence import Presence
from teled.daemon.seats.peer import translate
from teled.daemon.seats.peer.channel import MAX_EXPLANATION, Channel
from teled.daemon.table import actions
from teled.daemon.table.facts import Opening, Player, Proposal
from teled.daemon.table.state import GameState, begin
from teled.daemon.table.table import Table
from teled.wire import messages
from teled.wire.messages import NO_SEAT, BadMessage

MAX_SENT_FACTS = 2000  # of one game at once; more would overflow the link's queue


class Sharing:
    """`rules` are those that both ends have. It is set once the greetings have crossed."""

    def __init__(self, hall: Hall, peer: Presence, channel: Channel) -> None:
        self.hall = hall
        self.peer = peer
        self.channel = channel
        self.rules: translate.SharedRules = ()
        self.writer = translate.FactWriter()

    def can_play(self, table: Table) -> bool:
        terms = table.opening.terms
        return (terms.game, terms.rules) in self.rules

    def send_fact(self, table: Table, proposal: Proposal, *, may_be_bare: bool) -> None:
        self.channel.send(self.writer.message(table.state, proposal, may_be_bare=may_be_bare))

    def send_whole(self, table: Table, *, live: bool, ticket: int = 0) -> None:
        """Send a game from its start. Raises ApiError if it does not fit the wire."""
        opening, facts = table.opening, table.agreed.facts
        if len(facts) > MAX_SENT_FACTS:
            raise ApiError("too_large", "the game is too long to be sent whole")
        seat = table.seat_of(self.peer.id)
        is_between_ends = seat is not None and table.seat_of(self.hall.room.owner.id) is not None
        players = () if is_between_ends else opening.players
        self.channel.send(
            messages.Opened(
                bytes.fromhex(table.id),
                ticket,
                NO_SEAT if seat is None else seat,
                live,
                len(facts),
                translate.wire_terms(opening.terms, self.rules),
                tuple((each.id, each.name, each.guest) for each in players),
                opening.started if facts else "",
            )
        )
        self.writer.game = table.id
        for proposal in translate.numbered(facts):
            self.send_fact(table, proposal, may_be_bare=True)

    def read_opening(self, opened: messages.Opened) -> GameState:
        """Raises ApiError if the rules here refuse it."""
        room, peer = self.hall.room, self.peer
        if len(opened.players) not in (0, 2) or opened.seat > NO_SEAT - (not opened.players):
            raise BadMessage("a malformed Opened")
        players = [translate.distant(peer.id, each) for each in opened.players]
        players = players or [Player(peer.id, peer.user.name)] * 2
        if opened.seat != NO_SEAT:
            players[opened.seat] = Player(room.owner.id, room.owner.user.name)
        terms = translate.read_terms(opened.terms, self.rules)
        is_date = len(opened.started) == len(room.date()) and opened.started.isprintable()
        started = opened.started if is_date else room.date()
        with actions.as_api_errors():
            return begin(Opening(opened.game.hex(), terms, (players[0], players[1]), started))

    def dispute(self, table: Table, why: str, for_peer: str | None = None) -> Table:
        """Stop play in a game, and leave its facts as they are. Both ends are told why."""
        self.channel.send(
            messages.Dispute(bytes.fromhex(table.id), (for_peer or why)[:MAX_EXPLANATION])
        )
        return self.hall.tables.update(table, replace(table, dispute=why))
