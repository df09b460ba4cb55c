"""Agreeing on a new game, also when both ends propose one at once."""

from itertools import count

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import StartGame
from teled.daemon.core.effects import Discard
from teled.daemon.core.session import translate
from teled.daemon.core.session.auth import Parties
from teled.daemon.core.session.chat import clean_line
from teled.daemon.line.io import Log, Refusal, Reply
from teled.daemon.line.session import Carrier, Context
from teled.daemon.table.actions import as_api_errors, requested_opening
from teled.daemon.table.clock import parse_time_control
from teled.daemon.table.state import GameState
from teled.games import catalog
from teled.wire import messages
from teled.wire.digests import game_id
from teled.wire.greeting import Feature
from teled.wire.link import MAX_MESSAGE, Link
from teled.wire.messages import Objection

_CROSSED = "the opponent started a game at the same moment"
# The details of these errors, such as paths, are the owner's alone.
_FOR_THE_PEER = {
    "storage_failed": "the game could not be saved: the disk may be full",
    "internal_error": "the game has a bug",
}


class Proposals:
    """One call's proposals. At most one of home's awaits its answer. Raises LinkFull."""

    def __init__(self, context: Context, link: Link, parties: Parties, carrier: Carrier) -> None:
        self._carrier = carrier
        self._context = context
        self._link = link
        self._parties = parties
        self._sent = 0
        self._received = count()
        self._pending: tuple[GameState, int] | None = None  # with the ticket of its command

    def propose(self, ticket: int, command: StartGame) -> None:
        if self._pending:
            raise ApiError("game_in_progress", "a game is already being started")
        parties, game = self._parties, self._context.game
        new_id = game_id(parties.nonce, parties.peer_nonce, self._sent)
        rules = self._shared_rules(command.game)
        opening = requested_opening(command, new_id, rules, parties.peer, parties.name)
        if opening.clock and not parties.features & Feature.CLOCKS:
            raise ApiError("unsupported", "the opponent's teled has no clocks: it needs an upgrade")
        state = game.prepare(opening)
        with as_api_errors():
            start = translate.start_message(state, usual_position=command.position is None)
        if len(data := messages.encode(start)) > MAX_MESSAGE:
            raise ApiError("too_large", f"the position and options pass {MAX_MESSAGE} bytes")
        game.propose(state)
        self._sent += 1
        self._pending = state, ticket
        self._link.send(data)

    def proposed(self, start: messages.Start) -> None:
        new_id = game_id(self._parties.peer_nonce, self._parties.nonce, next(self._received))
        answer: messages.Message = messages.Agree(bytes.fromhex(new_id))
        try:
            self._context.game.start(self._consider(new_id, start), proposed=False)
        except ApiError as error:
            objection = Objection.__members__.get(error.name.upper(), Objection.WRONG_STATE)
            self._context.out.append(Log("info", f"refused the opponent's game: {error.message}"))
            why = _FOR_THE_PEER.get(error.name, clean_line(error.message))
            answer = messages.Refuse(bytes.fromhex(new_id), objection, why)
        self._link.send(messages.encode(answer))

    def answered(self, answer: messages.Agree | messages.Refuse) -> None:
        if self._pending is None or self._pending[0].id != answer.game.hex():
            return  # home withdrew it for a start that crossed it
        if isinstance(answer, messages.Refuse):
            name, why = Objection(answer.objection).name.lower(), clean_line(answer.text)
            if name == "bad_option" and self._pending[0].opening.game in catalog.BUILT_IN:
                self._withdraw("unsupported", f"the opponent's teled needs an upgrade: {why}")
            else:
                self._withdraw(name, f"the opponent refused: {why}")
            return
        state, ticket = self._pending
        game = self._context.game.start(state, proposed=True)
        self._pending = None
        self._context.out.append(Reply(ticket, game))

    def end(self) -> None:
        """The call is over. The journal stays: the next call shows whether the peer agreed."""
        if self._pending:
            message = "the call ended before the opponent agreed"
            self._context.out.append(Refusal(self._pending[1], "not_connected", message))

    def _consider(self, new_id: str, start: messages.Start) -> GameState:
        parties = self._parties
        if self._pending:
            if parties.nonce > parties.peer_nonce:
                raise ApiError("game_in_progress", _CROSSED)
            self._withdraw("game_in_progress", _CROSSED)
        _, rules = self._shared_rules(start.name)
        if why := self._context.check_caller(self._carrier, parties.peer.id):
            raise ApiError("wrong_state", why)
        opening = translate.proposed_opening(
            start, "away", new_id, rules, parties.peer, parties.name
        )
        if opening.clock:
            parse_time_control(str(opening.clock))  # a peer's clock has the same bounds as home's
        state = self._context.game.prepare(opening)
        if state.check() != start.check:
            raise ApiError("bad_position", "the two ends set up different boards")
        return state

    def _withdraw(self, name: str, message: str) -> None:
        assert self._pending
        (state, ticket), self._pending = self._pending, None
        self._context.perform(Discard(state.id))
        self._context.out.append(Refusal(ticket, name, message))

    def _shared_rules(self, name: str) -> tuple[str, int]:
        """A game's name, and the latest version of its rules that both ends have."""
        with as_api_errors():  # not from the catalog, since a replay may have other games installed
            key = catalog.resolve(name, self._context.settings.game_names)
        if key not in self._parties.games:
            raise ApiError(
                "unknown_game",
                f"the opponent lacks {key}, or has other rules for it"
                f" (games that both ends have: {', '.join(self._parties.games) or 'none'})",
            )
        return key, self._parties.games[key]
