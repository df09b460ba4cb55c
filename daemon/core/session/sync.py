"""Keeps two ends' accounts of a game alike: in play, and when a new call settles the last.

Settling needs no rules of its own. Each end says where its last game stands, then repeats
whatever it has said that the other may lack, and a repeated message is handled like a new one.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.effects import Discard, LoadLatest, Perform
from teled.daemon.core.game.current import CurrentGame, StorageFailed
from teled.daemon.core.game.facts import (
    Abandoned,
    Accepted,
    Agreed,
    Cleared,
    Fact,
    Moved,
    Resigned,
)
from teled.daemon.core.game.state import GameState, refereed
from teled.daemon.core.io import Log, Output, Refusal, Reply
from teled.daemon.core.session.chat import clean_line
from teled.games.protocol import GameError
from teled.wire import messages
from teled.wire.messages import MOVE_CHECK_MASK

# Turns alternate, so an end lags by one ply, or by two if it lost its own move to a torn entry.
MAX_LAG = 2

# What home repeats when settling, for each fact in its journal, in an order that makes sense.
_REPEATS: dict[Fact, Callable[[bytes], messages.Message]] = {
    Resigned("home"): messages.Resign,
    Resigned("away"): messages.Accept,
    Abandoned(): messages.Abandon,
    Cleared(): messages.Reset,
}


class Referee:
    """The games of one call with one peer."""

    def __init__(
        self,
        peer: schema.Peer,
        table: CurrentGame,
        perform: Perform,
        out: list[Output],
        send: Callable[[messages.Message], int],
    ) -> None:
        self._table = table
        self._perform = perform
        self._out = out
        self._send = send
        self._undelivered: deque[tuple[int, schema.GameDelivered]] = deque()
        self._resignation: int | None = None  # the ticket of who awaits the result
        self._peer_ply: int | None = None  # while settling a game that both ends have
        latest = perform(LoadLatest(peer.id))
        if isinstance(latest, str):  # to claim no game would make the peer abandon it
            raise StorageFailed(f"the saved games could not be read: {latest}")
        last, self._proposal = latest
        table.seat(last)
        match = table.match
        send(
            messages.Standing(
                game=bytes.fromhex(match.id if match else ""),
                ply=match.ply if match else 0,
                check=match.check() if match else 0,
                proposal=bytes.fromhex(self._proposal.opening.id if self._proposal else ""),
            )
        )

    @property
    def mid_game(self) -> bool:
        """A game is unfinished, or away may not know how it ended."""
        match = self._table.match
        playing = match is not None and match.result is None and match.dispute is None
        return playing or bool(self._undelivered)

    def end(self) -> None:
        """The call is over."""
        if self._resignation is not None:
            message = "the call ended: the resignation is saved, and the next call will deliver it"
            self._out.append(Refusal(self._resignation, "not_connected", message))
        self._table.unseat()

    # Settling

    def compare(self, theirs: messages.Standing) -> None:
        """Take the peer's standing, and tell it what it lacks."""
        if self._proposal and self._proposal.opening.id == theirs.game.hex():
            agreed = GameState(self._proposal)
            self._table.save(agreed, Agreed())
            self._table.begin(agreed)
        elif self._proposal:
            self._perform(Discard(self._proposal.opening.id))
        match = self._table.match
        if match and match.id == theirs.game.hex():
            self._catch_up(match, theirs.ply, theirs.check)
        elif match and match.id == theirs.proposal.hex():
            self._catch_up(match, 0, None)
        elif match and match.result is None:
            self._out.append(Log("warning", f"the opponent no longer has game {match.id}"))
            self._table.record(match, Abandoned())
        self._send(messages.Settled())

    def _catch_up(self, match: GameState, peer_ply: int, peer_check: int | None) -> None:
        self._peer_ply = peer_ply
        if peer_ply < match.ply - MAX_LAG:
            self._dispute(match, f"the two ends are at plies {peer_ply} and {match.ply}")
        elif peer_ply <= match.ply:
            check, later = match.since(peer_ply)
            if peer_check not in (check, None):
                self._dispute(match, f"the boards differ at ply {peer_ply}")
            else:
                for ply, (move, check) in enumerate(later, peer_ply + 1):
                    self._send_move(match, move, check, ply)
        moved_last = match.ply and match.side(match.ply - 1) == "home"
        if moved_last and peer_ply >= match.ply and not (match.cleared or match.dispute):
            self._out.append(schema.GameDelivered(match.id, match.ply))
        for fact, message in _REPEATS.items():
            if fact in match:
                self._send(message(bytes.fromhex(match.id)))

    def settle(self) -> bool:
        """The peer has repeated all it had to. False while home's resignation awaits an answer."""
        match = self._table.match
        if match and self._peer_ply is not None:
            if self._peer_ply > match.ply:
                self._dispute(match, f"the two ends are at plies {match.ply} and {self._peer_ply}")
            if match.resigning and match.dispute is None:
                return False
        self._peer_ply = None
        return True

    # Home's commands

    def move(self, command: methods.MakeMove) -> schema.Game:
        match = self._table.shown()
        if command.id not in (None, match.id) or command.ply not in (None, match.ply):
            raise ApiError("stale_ply", f"the board has moved on: game {match.id}, ply {match.ply}")
        self._playable()
        if match.side(match.ply) != "home":
            raise ApiError("not_your_turn", "it is the opponent's turn")
        with refereed(), match.trying(move := match.rules.parse(command.move)) as text:
            check = match.check()
        game = self._table.record(match, Moved(text))
        self._send_move(match, move, check, match.ply)
        return game

    def resign(self, ticket: int, command: methods.Resign) -> None:
        if command.id not in (None, self._table.shown().id):
            raise ApiError("stale_ply", f"the board has moved on to game {self._table.shown().id}")
        match = self._playable()
        self._table.record(match, Resigned("home"))
        self._resignation = ticket
        self._send(messages.Resign(bytes.fromhex(match.id)))

    def _playable(self) -> GameState:
        match = self._table.unfinished()
        if match.dispute:
            raise ApiError("wrong_state", f"the game is disputed ({match.dispute}): abandon it")
        if match.resigning:
            raise ApiError("wrong_state", "home has resigned, and awaits the opponent's answer")
        return match

    def _send_move(self, match: GameState, move: Any, check: int, ply: int) -> None:
        count = self._send(messages.Move(check, match.rules.encode(move)))
        self._undelivered.append((count, schema.GameDelivered(match.id, ply)))

    def delivered(self, count: int) -> None:
        """The peer has acknowledged, and so saved, this many of the call's messages."""
        while self._undelivered and self._undelivered[0][0] <= count:
            self._out.append(self._undelivered.popleft()[1])

    # Away's messages

    def receive(self, message: messages.Move | messages.AboutGame) -> None:
        match = self._table.match
        if isinstance(message, messages.Move):
            if match is None:
                raise messages.BadMessage("a move when there is no game")
            self._moved(match, message)
        elif match and match.id == message.game.hex():
            self._told(match, message)
        if match and self._resignation is not None and (match.result or match.dispute):
            ticket, self._resignation = self._resignation, None
            if match.result:
                self._out.append(Reply(ticket, self._table.describe(match)))
            else:
                self._out.append(Refusal(ticket, "wrong_state", f"disputed: {match.dispute}"))

    def _moved(self, match: GameState, message: messages.Move) -> None:
        if match.dispute:
            return
        restoring = match.torn and self._peer_ply is not None
        try:
            if match.side(match.ply) != "away" and not restoring:
                raise GameError("it was made out of turn")
            with match.trying(match.rules.decode(message.move)) as text:
                if match.check() & MOVE_CHECK_MASK != message.check:
                    raise GameError(f"the boards differ after {text}")
        except GameError as error:
            self._dispute(match, f"move {match.ply + 1} was refused: {error}")
        else:
            self._table.record(match, Moved(text))

    def _told(self, match: GameState, message: messages.AboutGame) -> None:
        match message:
            case messages.Resign() if match.verdict is None:
                self._table.record(match, Resigned("away"))
                self._send(messages.Accept(message.game))
            case messages.Accept() if match.verdict is None:
                if match.resigning or (match.torn and self._peer_ply is not None):
                    self._table.record(match, Accepted())
                else:
                    self._dispute(match, "a resignation was accepted that nobody made")
            case messages.Abandon() if match.result is None:
                self._table.record(match, Abandoned())
            case messages.Reset() if match.result and not match.cleared:
                self._table.record(match, Cleared())
            case messages.Dispute() if match.dispute is None:
                self._table.dispute(match, f"the opponent says: {clean_line(message.text)}")

    def _dispute(self, match: GameState, reason: str) -> None:
        # Settling a game that is over here is left to the peer, lest every call dispute it anew.
        if match.dispute is None and not (match.result and self._peer_ply is not None):
            self._table.dispute(match, reason)
            self._send(messages.Dispute(bytes.fromhex(match.id), clean_line(reason)))
