"""Somebody who is in the hall, and the ways in which the hall reaches them."""

from collections.abc import Callable
from typing import Any

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.hall.later import Later
from teled.daemon.hall.transcript import Transcript
from teled.daemon.store.users import User
from teled.daemon.table.table import Table
from teled.daemon.table.view import GameEvent, changes, view
from teled.games import catalog, results


class Presence:
    """As it stands, this serves a player on this computer, who is sent the socket's events.

    A guest and a station have kinds of their own, in `teled.daemon.seats`.
    """

    def __init__(self, user: User, send: Callable[[schema.AnyEvent], None]) -> None:
        self.user = user
        self.send = send
        self.peer = schema.Peer(user.id, user.name, user.is_guest)
        self.origin: str | None = None
        self.rules = {name: catalog.versions(name) for name in catalog.names()}  # that it can play
        self.is_host = False  # a station in whose hall this one's owner is a visitor
        self.transcript = Transcript()

        # The hall sets these.
        self.arrived_at: float | None = None  # None while a station's games are being compared
        self.board: str | None = None  # the id of the game that it is looking at
        self.partner: str | None = None  # the id of the user whom its chat is for
        self.ignored: set[str] = set()
        self.unfinished_line = ""  # of chat that is passed on by the line
        self.is_invited = False  # a station's hall has sent it a challenge

    @property
    def id(self) -> str:
        return self.user.id

    def attends(self, table: Table) -> bool:
        """Whether play in this game can reach it."""
        return self.arrived_at is not None

    def follow(self, before: Table, after: Table, now: float) -> None:
        """A game that it plays or watches has changed."""
        if self.board != after.id:
            self._follow_from_afar(before, after, now)
            return
        if kinds := changes(before, after):
            game = view(after, after.seat_of(self.id), now)
            for kind in kinds:
                self.send(kind(game))
        if after.dispute and after.dispute != before.dispute:
            self.send(schema.GameDisputed(view(after, after.seat_of(self.id), now), after.dispute))

    def _follow_from_afar(self, before: Table, after: Table, now: float) -> None:
        seat = after.seat_of(self.id)
        if seat is None:
            return
        state, names = after.state, [player.name for player in after.opening.players]
        if state.result and not before.state.result:
            won = state.result.winner
            lost = state.result.abandoned_by if won is None else 1 - won
            winner, loser = (None if each is None else names[each] for each in (won, lost))
            how = results.describe(state.result.reason, winner, loser)
            self.notify(f"Your game with {names[1 - seat]} is over: {how}.")
        elif after.dispute and not before.dispute:
            self.notify(f"Your game with {names[1 - seat]} waits: {after.dispute}.")
        elif state.turn == seat and (state.turns != before.state.turns or after.live > before.live):
            self.send(schema.TurnCame(view(after, seat, now)))
        elif state.offer and state.offer != before.state.offer and state.offer.seat != seat:
            self.notify(f"{names[1 - seat]} has made an offer in your other game.")

    def show(self, kind: GameEvent, table: Table, now: float) -> None:
        """This game has begun, or has been put on its board."""
        seat = table.seat_of(self.id)
        if self.board == table.id:
            self.send(kind(view(table, seat, now)))
        elif table.state.turn == seat:
            self.send(schema.TurnCame(view(table, seat, now)))
        else:
            opponent = table.opening.players[seat == 0].name
            self.notify(f"A game with {opponent} has begun, and it is their move.")

    def clear_board(self, game_id: str) -> None:
        self.send(schema.GameReset())

    def notify(self, text: str) -> None:
        self.send(schema.Told("notice", "", text))

    def partner_changed(self) -> None:
        for side in self.transcript.sides_with_text():
            self.show_chat(schema.ChatCleared(side))

    def show_chat(self, event: schema.ChatText | schema.ChatCleared) -> None:
        self.transcript.follow(event)
        self.send(event)

    def take_chat(self, text: str, *, is_kept: bool = True) -> None:
        """Its partner typed this, in which a form feed clears. Raises ApiError.

        Chat that `is_kept` comes on the next call if this one breaks first.
        """
        for event in Transcript.events("away", text):
            self.show_chat(event)

    def take_letter(self, letter: schema.Letter) -> None:
        """A letter for it has just been saved."""
        self.send(schema.Told("letter", letter.sender, letter.text))

    def when_delivered(self, then: Callable[[bool], None]) -> None:
        """Call `then` with true once all that was sent so far has arrived, or false if it left."""
        then(True)

    def when_answered(self, then: Callable[[bool], None]) -> None:
        """Likewise, once a station has answered all that was proposed in games that it referees."""
        self.when_delivered(then)

    def ask(self, method: Method) -> Later[Any]:
        """Have a station's own hall carry out a method for this one's owner."""
        raise ApiError("wrong_state", f"{self.user.name} has no hall")

    def restore(self, table: Table) -> Later[Any]:
        """Put a station's copy of a game in place of this hall's."""
        raise ApiError("wrong_state", f"{self.user.name} keeps no copy")

    def evict(self, why: str) -> None:
        """End its call, and tell it why."""
