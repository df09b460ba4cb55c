"""The state behind one player's screen: what the daemon has said, and what is being typed."""

from collections import deque
from dataclasses import replace

from msgspec import UNSET, structs

from teled.daemon.api import schema
from teled.daemon.api.methods import MakeMove, MakeOffer, Method, ModemCommand, SendChat, SetLevel
from teled.daemon.screen import chat, views, wording
from teled.daemon.screen.dialer import Dialer
from teled.daemon.screen.display import Display
from teled.daemon.screen.history import GameHistory
from teled.daemon.screen.kept_board import KeptBoard
from teled.daemon.screen.new_game import NewGame
from teled.games.players import parse_level
from teled.games.protocol import GameError
from teled.games.view import View

ARRIVAL_BEEPS = 3
MOST_COMMANDS = 256  # waiting for the daemon
LONGEST_CHAT = 8000  # characters in one request
NOTICE_SECONDS = 8.0

ON_HOOK = ("no_port", "listening", "starting", "idle", "ringing")
CALLING = ("dialing", "answering", "waiting", "redialing")
_NETWORK_PORTS = ("listen://", "socket://")


class Model:
    """Holds no connection: events come in through `apply`, and methods wait in `commands`."""

    def __init__(self, display: Display, choice: str | None = None) -> None:
        self.display = display
        if display.guest:
            display.look = replace(display.look, slow=True)
        self.now = 0.0  # seconds, from any origin; the shell sets it before events and drawing
        self.status: schema.Status | None = None  # None while the daemon cannot be reached
        self.game: schema.Game | None = None
        self.chat: dict[schema.Side, str] = {"home": "", "away": ""}
        self.view: View | None = None
        self.view_error = ""
        self.dialer = Dialer()
        self.modem_reply: tuple[str, ...] = ()
        self.caller = ""
        self.peer_hung_up = False
        self.was_connected = False
        self._notice, self._noticed_at = "", 0.0
        self.asking = ""  # the key whose action waits to be confirmed
        self.entry: str | None = None  # a move that is being typed
        self.aiming = False  # the last key went to the board or the settings, and so would Enter
        self.choosing = False  # the choice of game covers the last board
        self.chatting = False  # letters go to chat although the view takes them
        self.line = ""  # the end of the line of chat that the last keys typed
        self.move_sent = False
        self.quitting = False
        self.beeps = 0
        self.commands: deque[Method] = deque()
        self.new_game = NewGame(display, choice)
        self.history = GameHistory(self.send)
        self.wants_hint = False
        self._taken_back_at: float | None = None  # if nothing has happened in the game since
        self._reported_at = 0.0  # when `game` came, and so when its clocks were read
        self.stray_typing = False  # letters that look like chat are going to the board
        self._board = KeptBoard()
        self._shown: tuple[object, bool, str] | None = None  # what `view` was opened for

    @property
    def notice(self) -> str:
        """Why the last thing failed. It goes at the next key, or after a while."""
        return self._notice if self._is_recent(self._noticed_at) else ""

    @notice.setter
    def notice(self, text: str) -> None:
        self._notice, self._noticed_at = text, self.now

    @property
    def taken_back(self) -> bool:
        return self._is_recent(self._taken_back_at)

    def _is_recent(self, moment: float | None) -> bool:
        return moment is not None and self.now < moment + NOTICE_SECONDS

    @property
    def state(self) -> str:
        return self.status.state if self.status else "no_daemon"

    @property
    def connected(self) -> bool:
        return self.state == "connected"

    @property
    def home(self) -> str:
        return views.player(self.status.name if self.status else "", "Home")

    @property
    def away(self) -> str:
        return views.player(self.peer.name if self.peer else "", "Away")

    @property
    def against_computer(self) -> bool:
        is_alone = self.display.solo and not self.display.hotseat
        return is_alone or (self.game is not None and self.game.level is not None)

    @property
    def players(self) -> list[tuple[schema.Side, str]]:
        """In the one order in which they are shown: whoever moved first comes first."""
        both: list[tuple[schema.Side, str]] = [("home", self.home), ("away", self.away)]
        return both[::-1] if self.game and self.game.first == "away" else both

    @property
    def shows_board(self) -> bool:
        """A host's last game must not cover the address that the friend needs."""
        inviting = self.display.invitation and not (self.connected or self.was_connected)
        return self.view is not None and not inviting and not (self.choosing and self.can_start)

    @property
    def unfinished(self) -> bool:
        return self.game is not None and self.game.result is None

    @property
    def playing(self) -> bool:
        return self.connected and self.game is not None and self.unfinished and not self.suspended

    @property
    def suspended(self) -> bool:
        return self.game is not None and self.unfinished and self.game.suspended

    @property
    def on_turn(self) -> bool:
        return self.playing and self.game is not None and self.game.turn == "home"

    @property
    def can_start(self) -> bool:
        return self.connected and not self.playing

    @property
    def can_dial(self) -> bool:
        has_modem = self.status is not None and not self.status.direct
        return has_modem and self.state in ON_HOOK and not self.display.guest

    @property
    def can_answer(self) -> bool:
        """A cable never rings: after a goodbye, answering greets the other end again."""
        return self.state == ("idle" if self.status and self.status.direct else "ringing")

    @property
    def shares_letters(self) -> bool:
        """Whether the board and the chat both want letters, so that one has the focus."""
        return self.playing and self.view is not None and self.view.takes_letters

    @property
    def steering(self) -> bool:
        return self.shares_letters and not self.chatting

    @property
    def on_network(self) -> bool:
        """Whether the line is a TCP connection, with no modem or cable to speak of."""
        status = self.status
        return status is not None and status.direct and status.port.startswith(_NETWORK_PORTS)

    @property
    def peer(self) -> schema.Peer | None:
        return (self.status and self.status.peer) or (self.game and self.game.peer) or None

    @property
    def hint(self) -> str | None:
        """The computer's choice for home, once asked for. None while the computer is thinking."""
        if self.game is None or not self.wants_hint or not self.on_turn:
            return ""
        return self.display.adviser.choice(views.played(self.game))

    def offer_from(self, side: schema.Side) -> schema.OfferKind | None:
        offer = self.game.offer if self.game and self.playing else None
        return offer.kind if offer and offer.side == side else None

    def seconds_left(self, side: schema.Side) -> float | None:
        """None in a game without clocks."""
        if self.game is None or self.game.clock is None:
            return None
        left = self.game.clock.home if side == "home" else self.game.clock.away
        is_running = self.playing and self.game.turn == side
        return max(0.0, left - (self.now - self._reported_at) * is_running)

    def set_clock(self, clock: schema.Clock) -> None:
        """Take a reading of the clocks that is newer than the last event."""
        if self.game:
            self.game, self._reported_at = structs.replace(self.game, clock=clock), self.now

    def send(self, command: Method) -> None:
        """Queue a command. Keys typed while the daemon is busy go as one request."""
        last = self.commands[-1] if self.commands else None
        if (
            isinstance(command, SendChat)
            and isinstance(last, SendChat)
            and len(last.text) < LONGEST_CHAT
        ):
            self.commands[-1] = SendChat(last.text + command.text)
        elif len(self.commands) < MOST_COMMANDS:
            self.commands.append(command)
        else:
            self.refused(command, "the daemon is not keeping up, so that was not sent")

    def replied(self, command: Method, result: object) -> None:
        if isinstance(command, ModemCommand) and isinstance(result, schema.ModemReply):
            self.modem_reply = (command.command, *result.lines, result.result)
        elif command == SetLevel() and isinstance(result, int | float):
            self.display.level = parse_level(result)
        self.history.replied(command, result)

    def refused(self, command: Method, why: str) -> None:
        self.notice = why
        if isinstance(command, MakeMove):
            self._shown = None
            self.refresh_view()

    def attach(self, snapshot: schema.Snapshot) -> None:
        """Take up a daemon's state, on opening or after its restart."""
        self.status, self.new_game.games = snapshot.status, snapshot.status.games
        self._set_game(snapshot.game)
        if self.against_computer:
            self.send(SetLevel())
        if snapshot.game and self.unfinished:
            self.new_game.follow(snapshot.game)
        self.chat |= {"home": snapshot.chat.home, "away": snapshot.chat.away}
        self.refresh_view()

    def detach(self) -> None:
        self.status = None
        self.commands.clear()
        self.refresh_view()

    def apply(self, event: schema.Event) -> None:
        match event:
            case schema.StatusChanged(status=status, reason=reason) if status.current:
                if reason is not UNSET or status.state != "listening":  # which follows an ending
                    self.peer_hung_up = reason == "peer_hangup"
                self._apply_status(status)
            case schema.Ring(number=number, name=name):
                self.caller = " ".join(part for part in (name, number) if part is not UNSET)
                self.beeps = 1
            case schema.ChatText(side=side, text=text):
                self.chat[side] = chat.typed(self.chat[side], text)
            case schema.ChatCleared(side=side):
                self.chat[side] = ""
            case _:
                self._apply_game_event(event)
        self.refresh_view()

    def _apply_game_event(self, event: schema.Event) -> None:
        match event:
            case schema.GameStarted(game=game) | schema.GameResumed(game=game):
                # If a word is half typed, its other letters must not move pieces.
                self.chatting = bool(self.line)
                self.asking = ""
                self._set_game(game)
                if self.unfinished:
                    self.new_game.follow(game)
            case schema.GameMoved(game=game):
                overtaken = self.offer_from("home") == "takeback" and game.turn == "home"
                self._set_game(game)
                if (
                    overtaken and self.against_computer
                ):  # the computer's reply made the request lapse
                    self.send(MakeOffer("takeback", game.id))
            case (
                schema.GameEnded(game=game)
                | schema.GameSuspended(game=game)
                | schema.GameDisputed(game=game)
            ):
                self._set_game(game)
            case schema.GameOffered(game=game):
                self._set_game(game)
                self.beeps += self.offer_from("away") is not None
            case schema.GameDeclined(game=game):
                was_ours = self.offer_from("home")
                self._set_game(game)
                if was_ours:
                    self.notice = f"{self.away} declined the {wording.OFFERS[was_ours]}."
            case schema.GameTakenBack(game=game):
                self._set_game(game)
                self._taken_back_at = self.now
            case schema.GameReset():
                self._set_game(None)

    def _set_game(self, game: schema.Game | None) -> None:
        if not (game and self.game and game.moves == self.game.moves):
            self.wants_hint = self.stray_typing = False
        if not (game and self.game and game.id == self.game.id):
            self.choosing = False
        self.game, self.notice, self._taken_back_at = game, "", None
        self._reported_at = self.now
        self.history.count_against(self.peer, afresh=bool(game and game.result))

    def _apply_status(self, status: schema.Status) -> None:
        self.was_connected |= self.connected
        if status.state != self.state:
            self.notice, self.modem_reply = "", ()
            if status.state == "connected" and not self.display.solo:
                self.beeps = ARRIVAL_BEEPS
            if status.state != "ringing":
                self.caller = ""
        elif self.connected and self.status and status.message != self.status.message:
            self.notice = status.message or ""
        self.status, self.new_game.games = status, status.games
        self.history.count_against(self.peer, afresh=False)

    def refresh_view(self) -> None:
        """Open a new view if the game has moved on, or is to be shown in another way."""
        game, display, hint = self.game, self.display, self.hint or ""
        position = game and (game.id, game.moves, self.on_turn, self.playing)
        if (position, display.flipped, hint) == self._shown:
            return
        if self._shown is None or position != self._shown[0]:
            self.move_sent = self.aiming = False
        if not self.playing:
            self.entry = None
        self._shown, self.view, self.view_error = (position, display.flipped, hint), None, ""
        if game:
            try:
                self.view = views.open_view(
                    views.played(game),
                    display.look,
                    can_move=self.on_turn,
                    # At one keyboard the board does not turn with each move.
                    flipped=display.flipped != (display.hotseat and game.first == "away"),
                    warns=self.against_computer,
                    hint=hint,
                    animated=not display.guest,
                    kept=self._board,
                )
            except GameError as error:
                self.view_error = f"This game cannot be shown here: {error}."


def to_move(models: list[Model], present: Model) -> Model:
    """The model to show: one that has an offer to answer, or else a move to make."""
    if asked := [model for model in models if model.offer_from("away")]:
        return asked[0]
    latest = max(model.game.ply if model.game and model.playing else 0 for model in models)
    ready = (model for model in models if model.game and model.on_turn and model.game.ply == latest)
    return next(ready, present)
