"""Agreeing on a new game, also when both ends propose one at once."""

from collections.abc import Callable, Mapping
from itertools import count

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import StartGame
from teled.daemon.api.schema import Side
from teled.daemon.core.effects import Date, Discard, Perform
from teled.daemon.core.game.current import CurrentGame
from teled.daemon.core.game.facts import Agreed, Journal, Opening
from teled.daemon.core.game.state import GameState, refereed
from teled.daemon.core.io import Output, Refusal, Reply
from teled.daemon.core.session.auth import Parties
from teled.daemon.core.session.chat import clean_line
from teled.games import catalog, guard
from teled.wire import messages
from teled.wire.digests import game_id
from teled.wire.link import MAX_MESSAGE
from teled.wire.messages import Objection

_CROSSED = "the opponent started a game at the same moment"


class Starts:
    """One call's proposals. Home has at most one awaiting its answer."""

    def __init__(
        self,
        parties: Parties,
        table: CurrentGame,
        perform: Perform,
        out: list[Output],
        send: Callable[[messages.Message], int],
    ) -> None:
        self._parties = parties
        self._table = table
        self._perform = perform
        self._out = out
        self._send = send
        self._sent = 0
        self._received = count()
        self._proposal: tuple[GameState, int] | None = None  # and the ticket of who asked for it

    def propose(self, ticket: int, command: StartGame) -> None:
        if self._proposal:
            raise ApiError("game_in_progress", "a game is already being started")
        new_id = game_id(self._parties.nonce, self._parties.peer_nonce, self._sent)
        match = self._open(new_id, command.game, command.first, command.position, command.options)
        opening = match.opening
        start = messages.Start(
            opening.game,
            opening.first == "home",
            match.check(),
            tuple(opening.options.items()),
            "" if command.position is None else opening.position,
        )
        if len(messages.encode(start)) > MAX_MESSAGE:
            raise ApiError("too_large", f"the position and options pass {MAX_MESSAGE} bytes")
        self._table.create(match.journal)
        self._sent += 1
        self._proposal = match, ticket
        self._send(start)

    def proposed(self, start: messages.Start) -> None:
        new_id = game_id(self._parties.peer_nonce, self._parties.nonce, next(self._received))
        try:
            self._table.begin(self._consider(new_id, start))
        except ApiError as error:
            objection = Objection.__members__.get(error.name.upper(), Objection.WRONG_STATE)
            self._send(messages.Refuse(bytes.fromhex(new_id), objection, clean_line(error.message)))
        else:
            self._send(messages.Agree(bytes.fromhex(new_id)))

    def answered(self, answer: messages.Agree | messages.Refuse) -> None:
        if self._proposal is None or self._proposal[0].id != answer.game.hex():
            return  # it lost to a start that crossed it
        if isinstance(answer, messages.Refuse):
            name = Objection(answer.objection).name.lower()
            self._withdraw(name, f"the opponent refused: {clean_line(answer.text)}")
            return
        match, ticket = self._proposal
        self._table.save(match, Agreed())
        self._proposal = None
        self._out.append(Reply(ticket, self._table.begin(match)))

    def end(self) -> None:
        """The call is over. The journal stays: the next call shows whether the peer agreed."""
        if self._proposal:
            message = "the call ended before the opponent agreed"
            self._out.append(Refusal(self._proposal[1], "not_connected", message))

    def _consider(self, new_id: str, start: messages.Start) -> GameState:
        if self._proposal:
            if self._parties.nonce > self._parties.peer_nonce:
                raise ApiError("game_in_progress", _CROSSED)
            self._withdraw("game_in_progress", _CROSSED)
        first: Side = "away" if start.sender_first else "home"
        match = self._open(new_id, start.name, first, start.position or None, dict(start.options))
        if match.check() != start.check:
            raise ApiError("bad_position", "the two ends set up different boards")
        match.apply(Agreed())
        self._table.create(match.journal)
        return match

    def _withdraw(self, name: str, message: str) -> None:
        assert self._proposal
        (match, ticket), self._proposal = self._proposal, None
        self._perform(Discard(match.id))
        self._out.append(Refusal(ticket, name, message))

    def _open(
        self,
        new_id: str,
        name: str,
        first: Side,
        position: str | None,
        options: Mapping[str, bool | int | str] | None,
    ) -> GameState:
        if self._table.match and self._table.match.result is None:
            raise ApiError("game_in_progress", "a game is in progress: finish it or resign")
        rules = guard.load(self._shared(name))
        with refereed():
            board = rules.board(position, options)
        opening = Opening(
            id=new_id,
            game=rules.name,
            rules=rules.rules_version,
            options=dict(board.options),
            position=board.position(),
            first=first,
            peer=self._parties.peer,
            name=self._parties.name,
            started=self._perform(Date()),
        )
        return GameState(Journal(opening))

    def _shared(self, name: str) -> str:
        """By the greetings and not the catalog, so that a replay may have other games installed."""
        with refereed():
            key = catalog.resolve(name, self._parties.own_games)
        if key not in self._parties.games:
            shared = ", ".join(self._parties.games) or "none"
            raise ApiError(
                "unknown_game",
                f"the opponent lacks {key}, or has other rules for it"
                f" (games that both ends have: {shared})",
            )
        return key
