"""Line mode: commands and answers that any terminal can carry, down to a teletype.

What another caller wrote never begins a printed line, where it could pass for a move, a prompt or
NO CARRIER: it follows the speaker's name, and what runs over is indented.
"""

from collections.abc import Iterable

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.screen import commands, listings
from teled.daemon.screen.wording import sentence
from teled.daemon.seats.guest import commentary
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.mode import ModeChoice, usual_palette
from teled.daemon.seats.guest.terminal.charsets import ASCII, CP437, UTF8
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.pens import Palette
from teled.daemon.seats.guest.terminal.printer import Printer
from teled.daemon.table.actions import as_api_errors, told_to_caller
from teled.games import catalog, guard
from teled.games.text import apply_backspaces

PROMPT = "> "
INDENT = "  "
CHAT_PAUSE_S = 5.0  # the partner's unfinished line is printed after a pause this long
MAX_CHAT_LINE = 400  # characters; a longer one is printed in pieces
MAX_BEHIND_S = 30.0  # with more than this still to print, talk to all is skipped

_CHARSETS = {"ascii": ASCII, "cp437": CP437, "utf8": UTF8, "utf-8": UTF8}
_SHADES = {"colour": Palette.FULL, "color": Palette.FULL, "mono": Palette.MONO}
_UNFINISHED = methods.ListGames(unfinished=True)
_LISTS = (methods.ListPresent, methods.ListScores, methods.ListChallenges, methods.ListMail)


class LineMode:
    """A `Mode`. In the games and events that it sees, the guest is home."""

    def __init__(self, context: Context, terminal: GuestTerminal, printer: Printer) -> None:
        self.wanted: ModeChoice | None = None
        self.wants_password = self.has_hung_up = False
        self._seat = seat = context.guest
        self._terminal, self._printer = terminal, printer
        snapshot = seat.snapshot()
        self._status, self._host = snapshot.status, seat.host_name()
        self._game: schema.Game | None = None  # on the board
        self._numbered: dict[str, schema.Game] = {}  # by id, as `games` last listed them
        self._chat = ""  # the partner's unfinished line
        self._chat_due: float | None = None
        self._skipped = 0  # lines of talk to all, since the output last caught up
        self._prompt_due = True
        printer.say(f"{listings.name(self._host)} is here. Type play, who, say TEXT or help.")
        if snapshot.game:
            self._introduce(snapshot.game)
        try:
            self._tell_what_waits()
        except ApiError as error:
            printer.say(sentence(error.message))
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
        if self._skipped:
            self._say([f"* Skipped, to keep up: {listings.counted(self._skipped, 'line')} to all."])
        self._prompt_due, self._skipped = False, 0
        self._printer.show_prompt()

    def close(self) -> None:
        self._finish_chat()
        self._printer.stop_asking()

    def _say(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._printer.say(line, INDENT)

    # What the guest types

    def press(self, keys: list[str], now: float) -> None:
        for key in keys:
            if self.wanted or self.wants_password or self.has_hung_up:
                return
            self._prompt_due = True
            if key == "ctrl c":
                self._terminal.output.discard()
                self._printer.print([])
            line = self._printer.press(key)
            if line and line.strip():
                self._obey(line, now)

    def _obey(self, line: str, now: float) -> None:
        try:
            command = commands.command_for(
                line, self._game, self._status.games, host=self._host, numbered=self._own_games
            )
            if isinstance(command, commands.Local):
                self._do_here(*command)
            elif isinstance(command, methods.HangUp):
                self.has_hung_up = True
                self._printer.stop_asking()
            else:
                self._do(command, now)
        except ApiError as error:
            advice = " To chat, type say TEXT." * (error.name in ("bad_notation", "not_your_turn"))
            self._say([sentence(error.message) + advice])

    def _do(self, method: methods.Method, now: float) -> None:
        before = self._game
        result = self._seat.do(method)
        self._say(listings.reply(method, result, self._status.name))
        for event in self._seat.news():
            self.show(event, now)
        is_same_board = (before and before.id) == (self._game and self._game.id)
        match method:
            case methods.StartGame() | methods.Rematch() if is_same_board:
                self._say([listings.asked(method)])
            case methods.OpenGame() | methods.Watch(str()) if is_same_board:
                self._introduce(result)
            case methods.ListGames():
                self._numbered = {each.id: each for each in result}
                self._say(listings.waiting((), self._seat.new_letters()))
            case _ if isinstance(method, _LISTS):
                self._tell_what_waits()

    def _own_games(self) -> list[schema.Game]:
        """A game keeps the number that it was listed with, although an earlier one has ended."""
        self._numbered |= {each.id: each for each in self._seat.do(_UNFINISHED)}
        return list(self._numbered.values())

    def _tell_what_waits(self) -> None:
        self._say(listings.waiting(self._seat.do(_UNFINISHED), self._seat.new_letters()))

    def _do_here(self, word: str, rest: str) -> None:
        match word:
            case "help":
                games = "\n".join(f"  play {name}" for name in self._status.games)
                text = commands.CLUB_HELP if rest else commands.HELP.format(games=games)
                self._printer.print(text.splitlines())
            case "rules":
                for paragraph in self._rules(rest).splitlines():
                    self._printer.say(paragraph)
            case "board":
                game = self._current_game()
                self._printer.print_board(self._seat.small_diagram().splitlines())
                self._say([*commentary.caption(game), *commentary.turn(game)])
            case "moves":
                self._printer.say(", ".join(self._current_game().moves) or "Nobody has moved.")
            case "password":
                self._seat.has_password()  # which refuses one who can have none
                self.wants_password = True
            case "screen":
                self.wanted = self._screen_choice(rest.split())

    def _current_game(self) -> schema.Game:
        game: schema.Game | None = self._seat.do(methods.GetGame())
        if game is None:
            raise ApiError("no_game", "there is no game. Type play")
        return game

    def _rules(self, named: str) -> str:
        if self._game and not named:
            name, options = self._game.game, self._game.options
        else:
            name, options = commands.game_and_options(named, self._status.games)
        try:
            with as_api_errors():
                return catalog.rules(guard.load(name), options)
        except ApiError as error:
            raise told_to_caller(error) from error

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
        match event:
            case schema.ChatText(side="away", text=text):
                self._hear_chat(text, now)
            case schema.ChatCleared(side="away"):
                self._chat, self._chat_due = "", None
            case schema.StatusChanged(status):
                self._finish_chat()
                self._status = status
            case schema.Hinted(game_id, ply, move):
                if self._game and (self._game.id, self._game.ply) == (game_id, ply):
                    self._say([f"Hint: {move}"])
            case schema.Told() | schema.Challenged() | schema.ChallengeEnded() | schema.TurnCame():
                self._tell_news(event)
            case schema.GameReset():
                was_watching, self._game = self._game and not self._game.seated, None
                self._say(["You have stopped watching."] * bool(was_watching))
            case _ if game := getattr(event, "game", None):
                self._follow(event, game)

    def _tell_news(self, event: schema.Event) -> None:
        is_seek = isinstance(event, schema.Challenged) and event.challenge.against is None
        is_for_all = isinstance(event, schema.Told) and event.kind in ("shout", "watcher")
        output = self._terminal.output
        if (is_seek or is_for_all) and output.waiting * output.byte_time > MAX_BEHIND_S:
            self._skipped += 1
        elif line := listings.news(event, self._status.name):
            if isinstance(event, schema.TurnCame | schema.Challenged) and not is_seek:
                self._ring()
            self._say([line])

    def _follow(self, event: schema.Event, game: schema.Game) -> None:
        before, self._game = self._game, game
        if before is None or before.id != game.id:
            if isinstance(event, schema.GameStarted) and commentary.is_own_turn(game):
                self._ring()
            self._introduce(game)
            return
        match event:
            case schema.GameMoved():
                if commentary.is_own_turn(game):
                    self._ring()
                self._say([*commentary.move(game), *self._turn_prompt(game)])
            case schema.GameEnded():
                self._say([commentary.result(game)])
            case schema.GameOffered():
                self._say(commentary.offer(game))
            case schema.GameDeclined():
                self._say(["The offer is declined."])
            case schema.GameTakenBack():
                self._say(["The move is taken back.", *self._turn(game)])
            case schema.GameSuspended() | schema.GameDisputed():
                self._say(commentary.absence(game))
            case schema.GameResumed():
                if commentary.is_own_turn(game):
                    self._ring()
                self._say(["The game goes on.", *self._turn(game)])

    def _introduce(self, game: schema.Game) -> None:
        self._game = game
        self._say([*commentary.introduction(game), *self._turn(game)])

    def _turn(self, game: schema.Game) -> list[str]:
        turn, prompt = commentary.turn(game), self._turn_prompt(game)
        return [" ".join(turn + prompt)] if len(prompt) == 1 else turn + prompt

    def _turn_prompt(self, game: schema.Game) -> list[str]:
        return self._seat.turn_prompt().splitlines() if commentary.is_own_turn(game) else []

    def _ring(self) -> None:
        """Behind the prompt, so that a script finds nothing before the next line's first word."""
        self._printer.show_prompt()
        self._terminal.write("\a")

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
        speaker = listings.name(self._status.peer.name if self._status.peer else self._host)
        for start in range(0, len(line), MAX_CHAT_LINE):  # wrapping one long word is slow
            self._say([f"{speaker}: {line[start : start + MAX_CHAT_LINE]}"])
