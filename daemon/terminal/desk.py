"""One player's desk: what the daemon has said, and what the player is in the middle of."""

from collections import deque
from dataclasses import dataclass

from msgspec import UNSET

from teled.daemon.api import schema
from teled.daemon.api.methods import Command, MakeMove, SendChat
from teled.daemon.terminal import chat, views
from teled.daemon.terminal.dialer import Dialer
from teled.games import catalog
from teled.games.protocol import GameError
from teled.games.view import Hue, Look, View

TEXT_COLOURS = (Hue.WHITE, Hue.YELLOW, Hue.GREEN, Hue.CYAN, Hue.MAGENTA, Hue.RED)
ARRIVAL_BEEPS = 3
MOST_COMMANDS = 256  # waiting for the daemon
LONGEST_CHAT = 8000  # characters in one request

ON_HOOK = ("no_port", "listening", "starting", "idle", "ringing")
CALLING = ("dialing", "answering", "waiting", "redialing")


@dataclass
class Console:
    """What belongs to the terminal, and so is shared by two players at one keyboard."""

    look: Look
    hotseat: bool = False
    demo_number: str = ""  # the opponent's, in a demo, which ends with the terminal
    text_colour: int = 0  # in TEXT_COLOURS
    key_line: bool = True
    helping: bool = False
    pasting: bool = False
    farewell: str | None = None  # set to leave; printed afterwards


class Desk:
    """Holds no connection: events come in through `hear`, and commands wait in `outbox`."""

    def __init__(self, console: Console, choice: str | None = None) -> None:
        self.console = console
        self.status: schema.Status | None = None  # None while the daemon cannot be reached
        self.game: schema.Game | None = None
        self.chat: dict[schema.Side, str] = {"home": "", "away": ""}
        self.view: View | None = None
        self.view_error = ""
        self.dialer = Dialer()
        self.modem_reply: tuple[str, ...] = ()
        self.caller = ""
        self.peer_hung_up = False
        self.notice = ""  # why the last thing failed; the next key dismisses it
        self.asking = ""  # the key that has been pressed once, and must be again
        self.chatting = False  # letters go to chat although the view takes them
        self.mid_sentence = False
        self.move_sent = False
        self.quitting = False
        self.beeps = 0
        self.outbox: deque[Command] = deque()
        self._choice = choice or catalog.DEFAULT
        self._shown: object = None  # what `view` was opened for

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
        peer = (self.status and self.status.peer) or (self.game and self.game.peer)
        return views.player(peer.name if peer else "", "Away")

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
        return self.state in ON_HOOK and self.status is not None and not self.status.direct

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
    def games(self) -> tuple[str, ...]:
        return self.status.games if self.status else ()

    @property
    def choice(self) -> str:
        """The game that F3 or F4 would start."""
        return self._choice if self._choice in self.games or not self.games else self.games[0]

    @choice.setter
    def choice(self, name: str) -> None:
        self._choice = name

    def send(self, command: Command) -> None:
        """Queue a command. Keys typed while the daemon is busy go as one request."""
        last = self.outbox[-1] if self.outbox else None
        if (
            isinstance(command, SendChat)
            and isinstance(last, SendChat)
            and len(last.text) < LONGEST_CHAT
        ):
            self.outbox[-1] = SendChat(last.text + command.text)
        elif len(self.outbox) < MOST_COMMANDS:
            self.outbox.append(command)
        else:
            self.refused(command, "the daemon is not keeping up, so that was not sent")

    def refused(self, command: Command, why: str) -> None:
        self.notice = why
        if isinstance(command, MakeMove):
            self._shown = None
            self._set_table()

    def attach(self, snapshot: schema.Snapshot) -> None:
        """Take up a daemon's state, on opening or after its restart."""
        self.status, self.game, self.notice = snapshot.status, snapshot.game, ""
        self.chat = {"home": snapshot.chat.home, "away": snapshot.chat.away}
        self._set_table()

    def detach(self) -> None:
        self.status = None
        self.outbox.clear()
        self._set_table()

    def hear(self, event: schema.Event) -> None:
        match event:
            case schema.StatusChanged(status=status, reason=reason):
                self.peer_hung_up = reason == "peer_hangup"
                self._hear_status(status)
            case schema.Ring(number=number, name=name):
                self.caller = " ".join(part for part in (name, number) if part is not UNSET)
                self.beeps = 1
            case schema.ChatText(side=side, text=text):
                self.chat[side] = chat.typed(self.chat[side], text)
            case schema.ChatCleared(side=side):
                self.chat[side] = ""
            case schema.GameStarted(game=game) | schema.GameResumed(game=game):
                # Whoever is half way through a word must not find it moving pieces.
                self.chatting = self.mid_sentence
                self.game, self.choice, self.notice, self.asking = game, game.game, "", ""
            case (
                schema.GameMoved(game=game)
                | schema.GameEnded(game=game)
                | schema.GameSuspended(game=game)
                | schema.GameDisputed(game=game)
            ):
                self.game, self.notice = game, ""
            case schema.GameReset():
                self.game, self.notice = None, ""
        self._set_table()

    def _hear_status(self, status: schema.Status) -> None:
        if status.state != self.state:
            self.notice, self.modem_reply = "", ()
            if status.state == "connected":
                self.beeps = ARRIVAL_BEEPS
            if status.state != "ringing":
                self.caller = ""
        elif self.connected and self.status and status.message != self.status.message:
            self.notice = status.message or ""
        self.status = status

    def _set_table(self) -> None:
        """Open a new view if the game has moved on."""
        shown = self.game and (self.game.id, self.game.ply, self.on_turn)
        if shown == self._shown:
            return
        self._shown, self.view, self.view_error, self.move_sent = shown, None, "", False
        if self.game:
            try:
                self.view = views.open_view(self.game, self.console.look, can_move=self.on_turn)
            except GameError as error:
                self.view_error = f"This game cannot be shown here: {error}."


def to_move(desks: list[Desk], present: Desk) -> Desk:
    """The desk that the screen should show: the one whose turn it is, if any."""
    latest = max(desk.game.ply if desk.game and desk.playing else 0 for desk in desks)
    ready = (desk for desk in desks if desk.game and desk.on_turn and desk.game.ply == latest)
    return next(ready, present)
