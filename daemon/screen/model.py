"""Keeps one player's situation up to date, and queues what the player asks of the hall."""

from collections import deque
from typing import Any

from msgspec import UNSET, structs

from teled.daemon.api import methods, schema
from teled.daemon.api.methods import Method, SendChat
from teled.daemon.screen import chat, listings, views, wording
from teled.daemon.screen.club import Club
from teled.daemon.screen.display import Display
from teled.daemon.screen.history import GameHistory
from teled.daemon.screen.kept_board import KeptBoard
from teled.daemon.screen.new_game import COMPUTER
from teled.daemon.screen.situation import Situation
from teled.games.players import parse_level
from teled.games.protocol import GameError

ARRIVAL_BEEPS = 3
MOST_COMMANDS = 256  # waiting for the daemon
LONGEST_CHAT = 8000  # characters in one request


class Model(Situation):
    """Holds no connection: events come in through `apply`, and methods wait in `commands`."""

    def __init__(self, display: Display, choice: str | None = None) -> None:
        super().__init__(display, choice)
        self.commands: deque[Method] = deque()
        self.history = GameHistory(self.send)
        self.club = Club(self.send)
        self._board = KeptBoard()
        self._shown: tuple[object, bool, str] | None = None  # what `view` was opened for
        self.typed_line: tuple[Method, str] | None = None  # in case it is refused

    @property
    def challenge(self) -> schema.Challenge | None:
        """The one that the player is being asked about."""
        return None if self.live or self.on_turn else self.club.challenge_to_answer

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

    def move(self, move: str) -> None:
        if self.game and self.on_turn and not self.move_sent:
            self.move_sent = True
            self.send(methods.MakeMove(move, self.game.id, self.game.ply))
        elif self.game:
            self.send(methods.MakeMove(move, self.game.id))  # the hall plays it, or says why not

    def choose_opponent(self, name: str) -> None:
        """Open the choice of game, for a challenge to this name or a seek."""
        if self.live:  # the choice would cover the board
            self.entry = f"challenge {name} " if name else "seek "
            return
        self.new_game.against, self.choosing = name, True
        if name == COMPUTER:
            self.send(methods.SetLevel())

    def replied(self, command: Method, result: Any) -> None:
        self.history.replied(command, result)
        self.club.replied(command, result)
        is_typed = self.typed_line is not None and self.typed_line[0] is command
        match command:
            case methods.ModemCommand():
                self.modem_reply = (command.command, *result.lines, result.result)
            case methods.SetLevel():
                self.display.level = parse_level(result)
            case methods.OpenGame():
                self.posting, self.choosing = True, False
            case methods.AskForGame():
                self.new_game.against, self.choosing = None, False
        if is_typed and not isinstance(command, methods.LOOKING):
            self.announce(" ".join(listings.reply(command, result, self.club.me)))
        self.refresh_view()

    def refused(self, command: Method, why: str) -> None:
        self.notice = why
        if self.typed_line and self.typed_line[0] is command and self.entry is None:
            self.entry = self.typed_line[1]  # to be corrected, so that a letter is not lost
        if isinstance(command, methods.AskForHint):
            self.hint = ""
        elif isinstance(command, methods.MakeMove):
            self._shown = None
            self.refresh_view()

    def attach(self, snapshot: schema.Snapshot) -> None:
        """Take up a daemon's state, on opening or after its restart."""
        self.status, self.new_game.games = snapshot.status, snapshot.status.games
        self.club.me = snapshot.status.name
        self._set_game(snapshot.game)
        if self.against_computer:
            self.send(methods.SetLevel())
        if not self.display.solo:
            self.club.arrive()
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
            case schema.Hinted(id, ply, move) if self.game:
                self.hint = move if (id, ply) == (self.game.id, self.game.ply) else ""
            case _:
                self._apply_game_event(event)
                self._apply_club_event(event)
        self.refresh_view()

    def _apply_club_event(self, event: schema.Event) -> None:
        was_asking = any(each.sender == self.club.me for each in self.club.challenges)
        news = self.club.apply(event)
        if self.playing:  # otherwise there is room for the news in a box
            self.announce(news)
        match event:
            case schema.Challenged(schema.Challenge(against=str())):
                self.beeps = 1
                self.asking = "" if self.asking == "ctrl w" else self.asking  # it named another
            case schema.TurnCame() | schema.Told("tell" | "letter"):
                self.beeps = 1
            case schema.GameStarted() if was_asking:
                self.beeps = 1

    def _apply_game_event(self, event: schema.Event) -> None:
        match event:
            case schema.GameStarted(game=game) | schema.GameResumed(game=game):
                # If a word is half typed, its other letters must not move pieces.
                self.chatting = bool(self.line)
                self.asking = ""
                self._set_game(game)
                if self.unfinished:
                    self.new_game.follow(game)
                    self.choosing = False
            case schema.GameMoved(game=game):
                overtaken = self.offer_from("home") == "takeback" and game.turn == "home"
                self._set_game(game)
                if overtaken and self.against_computer:  # its reply made the request lapse
                    self.send(methods.MakeOffer("takeback", game.id))
                if self.on_turn and (game.suspended or (game.time_control or "").endswith("d")):
                    self.beeps = 1  # nobody sits and waits for a move by post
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
            self.hint, self.stray_typing = "", False
        if not (game and self.game and game.id == self.game.id):
            self.choosing = False
        self.game, self._taken_back_at = game, None
        if not self.is_news:
            self.notice = ""
        if game:
            self.club.follow(game)
        self._reported_at = self.now
        if not self.watching:
            self.history.count_against(self.peer, afresh=bool(game and game.result))

    def _apply_status(self, status: schema.Status) -> None:
        self.was_connected |= self.connected
        if status.state != self.state:
            self.notice, self.modem_reply, self.posting = "", (), False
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
        game, display, hint = self.game, self.display, (self.hint or "") * self.on_turn
        position = game and (game.id, game.moves, self.on_turn, self.playing)
        if (position, display.flipped, hint) == self._shown:
            return
        if self._shown is None or position != self._shown[0]:
            self.move_sent = self.aiming = False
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
    latest = max(model.game.ply if model.game and model.live else 0 for model in models)
    ready = (model for model in models if model.game and model.on_turn and model.game.ply == latest)
    return next(ready, present)
