"""Line mode: commands and answers that any terminal can carry, down to a teletype."""

import math

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.screen import views
from teled.daemon.screen.wording import sentence
from teled.daemon.seats.guest import line_commands
from teled.daemon.seats.guest.mode import ModeChoice, usual_palette
from teled.daemon.seats.guest.terminal.charsets import ASCII, CP437, UTF8
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.pens import Palette
from teled.daemon.seats.guest.terminal.printer import Printer
from teled.daemon.seats.guest.visit import Visit
from teled.games.text import apply_backspaces

PROMPT = "> "
CHAT_PAUSE_S = 5.0  # the host's unfinished line is printed after a pause this long
MAX_CHAT_LINE = 400  # characters; a longer one is printed in pieces

_CHARSETS = {"ascii": ASCII, "cp437": CP437, "utf8": UTF8, "utf-8": UTF8}
_SHADES = {"colour": Palette.FULL, "color": Palette.FULL, "mono": Palette.MONO}
_OFFERS = {"draw": "offers a draw", "takeback": "asks to take a move back"}


class LineMode:
    """A `Mode`. In the games and events that it sees, the guest is home."""

    def __init__(self, visit: Visit, terminal: GuestTerminal, printer: Printer) -> None:
        self.wanted: ModeChoice | None = None
        self._visit, self._terminal, self._printer = visit, terminal, printer
        self._host = views.player(visit.host_name, "Home")
        self._chat = ""  # the host's unfinished line
        self._chat_due: float | None = None
        self._prompt_due = True
        printer.say(f"{self._host} is here. Type play, say TEXT or help.")
        if game := visit.game:
            self._describe(game)
        printer.ask(PROMPT)

    @property
    def deadline(self) -> float | None:
        return 0.0 if self._prompt_due else self._chat_due

    @property
    def is_up_to_date(self) -> bool:
        return not self._prompt_due

    def write(self, now: float) -> None:
        if self._chat_due is not None and now >= self._chat_due:
            self._finish_chat()
        self._prompt_due = False
        self._printer.show_prompt()

    def close(self) -> None:
        self._finish_chat()
        self._printer.stop_asking()

    # What the guest types

    def press(self, keys: list[str], now: float) -> None:
        for key in keys:
            if self.wanted or self._visit.has_hung_up:
                return
            self._prompt_due = True
            if key == "ctrl c":
                self._terminal.output.discard()
                self._printer.print([])
            line = self._printer.press(key)
            if line and line.strip():
                self._obey(line)
                for event in self._visit.news():
                    self.show(event, now)

    def _obey(self, line: str) -> None:
        try:
            match line.lower().split():
                case ["help" | "?"]:
                    games = "\n".join(f"  play {name}" for name in self._visit.games)
                    self._printer.print(line_commands.HELP.format(games=games).splitlines())
                case ["board"]:
                    self._print_board(self._game())
                case ["moves"]:
                    self._printer.say(", ".join(self._game().moves) or "Nobody has moved.")
                case ["screen", *words]:
                    self.wanted = self._screen_choice(words)
                case _:
                    self._do(line_commands.command_for(line, self._visit.game, self._visit.games))
        except ApiError as error:
            advice = " To chat, type say TEXT." * (error.name in ("bad_notation", "not_your_turn"))
            self._printer.say(sentence(error.message) + advice)

    def _do(self, command: methods.Command) -> None:
        self._visit.do(command)
        if isinstance(command, methods.HangUp):
            self._printer.stop_asking()

    def _game(self) -> schema.Game:
        if game := self._visit.game:
            return game
        raise ApiError("no_game", "there is no game. Type play")

    def _screen_choice(self, words: list[str]) -> ModeChoice:
        if self._terminal.sends_lines:
            why = "your program sends whole lines. In telnet, press ^] and type mode character"
            raise ApiError("wrong_state", why)
        if not self._terminal.guess.for_output.may_speak_ansi:
            raise ApiError("wrong_state", "the full screen needs an ANSI terminal")
        if not set(words) <= {*_CHARSETS, *_SHADES}:
            why = "after screen you may add ascii, cp437 or utf8, and colour or mono"
            raise ApiError("bad_option", why)
        found = self._terminal.probe.charset or self._terminal.charset
        charset = next((_CHARSETS[word] for word in words if word in _CHARSETS), found)
        usual = usual_palette(charset, self._terminal.baud)
        palette = next((_SHADES[word] for word in words if word in _SHADES), usual)
        return ModeChoice(True, charset, palette)

    # What the guest is told

    def show(self, event: schema.Event, now: float) -> None:
        self._prompt_due = True
        say = self._printer.say
        match event:
            case schema.ChatText(side="away", text=text):
                self._hear_chat(text, now)
            case schema.ChatCleared(side="away"):
                self._chat, self._chat_due = "", None
            case schema.GameStarted(game=game):
                self._describe(game)
            case schema.GameMoved(game=game):
                self._tell_move(game)
            case schema.GameEnded(game=game):
                say(views.played(game).result)
            case schema.GameOffered(game=schema.Game(offer=schema.Offer(kind, "away"))):
                say(f"{self._host} {_OFFERS[kind]}. Type yes or no.")
            case schema.GameOffered():
                say(f"{self._host} has been asked.")
            case schema.GameDeclined():
                say("The offer is declined.")
            case schema.GameTakenBack(game=game):
                say("The move is taken back.")
                self._tell_turn(game)

    def _hear_chat(self, text: str, now: float) -> None:
        *lines, self._chat = apply_backspaces(self._chat, text).split("\n")
        for line in filter(str.strip, lines):
            self._print_chat(line)
        self._chat_due = now + CHAT_PAUSE_S if self._chat else None
        if len(self._chat) >= MAX_CHAT_LINE:
            self._finish_chat()

    def _finish_chat(self) -> None:
        if self._chat.strip():
            self._print_chat(self._chat)
        self._chat, self._chat_due = "", None

    def _print_chat(self, line: str) -> None:
        """No chat begins a printed line, where it could pass for a move or for NO CARRIER."""
        for start in range(0, len(line), MAX_CHAT_LINE):  # wrapping one long word is slow
            self._printer.say(f"{self._host}: {line[start : start + MAX_CHAT_LINE]}", indent="  ")

    def _describe(self, game: schema.Game) -> None:
        title = views.title(game.game, game.options)
        if game.result:
            self._printer.say(f"Your last game of {title}: {views.played(game).result}")
            return
        self._printer.say(f"{title} {'goes on' if game.moves else 'begins'}.")
        if game.last and game.last.side == "away":
            self._tell_move(game)
        else:
            self._tell_turn(game)

    def _tell_move(self, game: schema.Game) -> None:
        assert game.last
        if game.last.side == "away":
            self._printer.say(f"{self._host} plays {game.last.move}")
        if game.last.removed:
            self._printer.say(f"Taken: {' '.join(each.square for each in game.last.removed)}")
        if game.turn == "home" and game.clock:
            self._printer.say(self._clocks(game.clock))

    def _tell_turn(self, game: schema.Game) -> None:
        if game.turn == "away":
            self._printer.say(f"{self._host} is to move.")
        elif game.moves:
            self._printer.say("Your move.")
        else:
            self._printer.say(f"Your move. Type it, as in {self._visit.legal_move()}")

    def _clocks(self, clock: schema.Clock) -> str:
        home, away = (
            "{}:{:02}".format(*divmod(math.ceil(s), 60)) for s in (clock.home, clock.away)
        )
        return f"Time: you {home}, {self._host} {away}"

    def _print_board(self, game: schema.Game) -> None:
        self._printer.print_board(self._visit.diagram().splitlines())
        if game.last:
            self._printer.say(f"Last move: {game.last.move}")
        place = "first" if game.first == "home" else "second"
        self._printer.say(f"You play {place}. Taken: {game.captures.home}-{game.captures.away}.")
        if game.clock:
            self._printer.say(self._clocks(game.clock))
        if game.result:
            self._printer.say(views.played(game).result)
        else:
            self._tell_turn(game)
