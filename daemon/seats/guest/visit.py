"""All that a guest can reach: chat, one game and hanging up. Both modes go through this.

Everything that a mode gives or gets here is mirrored, so that "home" means the guest.
"""

from contextlib import suppress
from itertools import takewhile

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.core.effects import Entropy
from teled.daemon.core.session.chat import clean_chat
from teled.daemon.line.io import GuestActed, Log
from teled.daemon.line.session import Carrier, Context
from teled.daemon.screen import chat
from teled.daemon.seats.guest.mirror import HOST_ID, mirror_event, mirror_game
from teled.daemon.table import actions, facts
from teled.daemon.table.state import OTHER, GameState
from teled.games import catalog
from teled.games.protocol import GameError

GAME_ID_BYTES = 8

# The details of these errors, such as paths, are the owner's alone.
_FOR_THE_GUEST = {
    "storage_failed": "the game could not be saved, so nothing was done",
    "internal_error": "the game has a bug",
}


class Visit:
    """One signed-in guest's call. Making it brings out the last game, and raises StorageFailed."""

    def __init__(self, context: Context, carrier: Carrier, peer: schema.Peer) -> None:
        context.game.load_for_peer(peer.id)
        self.peer = peer
        self.host_name = context.settings.name
        self.games = context.settings.game_names
        self.has_hung_up = False
        self._context = context
        self._carrier = carrier
        self._chat: dict[schema.Side, str] = {"home": "", "away": ""}
        self._last_seen: object = None  # in the station's outputs
        self._undelivered: schema.GameDelivered | None = None

    def open(self) -> None:
        """Let play begin. Raises StorageFailed."""
        game = self._context.game
        game.resume()
        if game.state and game.state.resigning:  # the daemon stopped between the two facts
            game.record(facts.Accepted())
        self.news()

    # Looking

    @property
    def game(self) -> schema.Game | None:
        game = self._context.game.view()
        return game and mirror_game(game)

    def diagram(self) -> str:
        """The board, in its narrow form if the game has one. Raises ApiError."""
        state = self._context.game.shown()
        with actions.as_api_errors():
            board = state.board
            return str(getattr(board, "small_diagram", board.diagram)())

    def legal_move(self) -> str:
        """An example of a move, or nothing if the game fails to give one."""
        state = self._context.game.state
        with suppress(GameError):
            if state:
                return next(map(state.rules.format, state.board.legal_moves()), "")
        return ""

    def snapshot(self) -> schema.Snapshot:
        settings = self._context.settings
        status = schema.Status(
            state="connected",
            peer=schema.Peer(HOST_ID, self.host_name),
            baud=self._carrier.baud,
            name=self.peer.name,
            port="listen://" if settings.medium == "listen" else "",
            direct=settings.direct,
            games=self.games,
        )
        return schema.Snapshot("", 0, status, self.game, schema.Chat(**self._chat))

    def news(self) -> list[schema.Event]:
        """The station's events since the last call of this. Call it in every step."""
        out = self._context.out
        fresh = list(takewhile(lambda output: output is not self._last_seen, reversed(out)))
        events = [output for output in reversed(fresh) if isinstance(output, schema.Event)]
        self._last_seen = events[-1] if events else self._last_seen
        news = list(filter(None, (mirror_event(event, self.peer.id) for event in events)))
        for event in news:
            if isinstance(event, schema.ChatText):
                self._chat[event.side] = chat.typed(self._chat[event.side], event.text)
            elif isinstance(event, schema.ChatCleared):
                self._chat[event.side] = ""
        return news

    # What the station does

    def start(self, command: methods.StartGame, proposer: schema.Side) -> schema.Game:
        """Start a game, to which nobody need agree. The sides are the station's own here."""
        context = self._context
        with actions.as_api_errors():
            name = catalog.resolve(command.game, self.games)
        rules = name, context.settings.games[name]
        new_id = context.perform(Entropy(GAME_ID_BYTES)).hex()
        opening = actions.requested_opening(command, new_id, rules, self.peer, self.host_name)
        state = context.game.prepare(opening)
        if proposer == "away" and (why := context.check_caller(self._carrier, self.peer.id)):
            raise ApiError("wrong_state", why)
        return context.game.start(state, proposed=False)

    def follow(self, state: GameState, fact: facts.Fact) -> None:
        """Do for the guest what a station would do on hearing a fact. Raises StorageFailed."""
        if isinstance(fact, facts.Moved):
            self._undelivered = schema.GameDelivered(state.id, state.ply)
        if answer := actions.guest_answer(state, fact):
            self._context.game.record(answer, state)

    def warn(self, text: str) -> None:
        self._context.out.append(Log("warning", text))

    def note_all_delivered(self) -> None:
        """The guest has seen all that has happened, so the guest's clock may run."""
        if self._undelivered:
            self._context.out.append(self._undelivered)
            self._undelivered = None
        self._context.game.note_all_delivered()

    # What the guest does

    def do(self, command: methods.Command) -> None:
        """Carry out a guest's command. Raises ApiError, with a message that is fit to show."""
        if isinstance(command, methods.HangUp):
            self.has_hung_up = True
            return
        if isinstance(command, methods.StartGame):
            command = replace(command, first=OTHER[command.first])
        out = self._context.out
        place = len(out)
        try:
            self._obey(command)
        except ApiError as error:
            if error.name in _FOR_THE_GUEST:
                self.warn(error.message)
            raise ApiError(error.name, _FOR_THE_GUEST.get(error.name, error.message)) from error
        out.insert(place, GuestActed(command))

    def _obey(self, command: methods.Command) -> None:
        game, out = self._context.game, self._context.out
        if isinstance(command, methods.SendChat):
            out.append(schema.ChatText("away", clean_chat(command.text)))
        elif isinstance(command, methods.ClearChat):
            out.append(schema.ChatCleared("away"))
        elif isinstance(command, methods.StartGame):
            self.start(command, "away")
        elif isinstance(command, methods.ResetGame):
            game.clear()
        elif isinstance(command, actions.Action):
            game.act("away", command)
        else:
            raise ApiError("wrong_state", "a guest cannot do that")
