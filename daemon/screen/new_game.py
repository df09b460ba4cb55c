"""What is chosen before a game: which game, its options, the clock and the opponent."""

from typing import NamedTuple

from teled.daemon.api.methods import AskForGame, StartGame
from teled.daemon.api.schema import Game, Options, Side
from teled.daemon.screen import views
from teled.daemon.screen.display import Display
from teled.games import catalog
from teled.games.players import LEVELS, parse_level
from teled.games.protocol import Option

CLOCKS = ("1+2", "3+2", "5+3", "10+5", "15+10", "30+0")  # minutes, and seconds added a move

DAYS = ("1d", "3d", "7d")  # for each move
COMPUTER = "Computer"  # its name in every hall
ANYONE = ""  # as the opponent, in a seek
LONGEST_CLOCK = 12  # characters

_CLOCK_KEYS = (*"0123456789+.d", "backspace")
_RATED = Option("rated", "Rated", ((False, "no"), (True, "yes")))
_LEVEL = Option("level", "Computer", tuple((str(level), f"level {level}") for level in LEVELS))


class Setting(NamedTuple):
    option: Option
    at: int  # which of its values is chosen


class NewGame:
    def __init__(self, display: Display, game: str | None) -> None:
        self.games: tuple[str, ...] = ()  # those that both ends have
        self.focus = 0  # the setting that Left and Right change
        self.against: str | None = None  # a name or ANYONE; None is whoever home is with
        self._rated = False
        self._with_computer = False  # the last game was
        self._display = display
        self._game = game or catalog.DEFAULT
        self._options: dict[str, Options] = {}  # by game
        self._clock = ""
        self._is_typing = False  # the last key was part of a clock

    @property
    def game(self) -> str:
        return self._game if self._game in self.games or not self.games else self.games[0]

    @property
    def options(self) -> Options:
        return self._options.setdefault(self.game, {})

    def settings(self) -> list[Setting]:
        values = views.in_force(self.game, self.options)
        chosen = [(option, values.get(option.name)) for option in views.options(self.game)]
        chosen += [(self._clocks(), self._clock)]
        if self._is_against_the_computer:
            chosen += [(_LEVEL, str(self._display.level))] if self._display.level else []
        elif not self._display.solo:
            chosen += [(_RATED, self._rated)]
        return [
            Setting(option, next((at for at, v in enumerate(option.values) if v[0] == value), 0))
            for option, value in chosen
        ]

    def _clocks(self) -> Option:
        """The usual ones, and any other that was typed."""
        clocks = dict.fromkeys(["", *CLOCKS, *(() if self._display.solo else DAYS), self._clock])
        return Option("clock", "Clock", tuple((each, each or "none") for each in clocks))

    @property
    def _is_against_the_computer(self) -> bool:
        if self.against is not None:
            return self.against == COMPUTER
        return self._with_computer or (self._display.solo and not self._display.hotseat)

    @property
    def at_clock(self) -> bool:
        return self.focus == len(views.options(self.game))

    def takes(self, key: str) -> bool:
        """Whether a character is part of a clock, and so is not chat."""
        return self.at_clock and key in _CLOCK_KEYS and (key != "d" or self._is_typing)

    def press(self, key: str) -> bool:
        """False if the key means nothing here."""
        action, _, target = key.partition(" ")
        was_typing, self._is_typing = self._is_typing, self.takes(key)
        if key == "backspace" and self._is_typing:
            self._clock = self._clock[:-1]
        elif self._is_typing:
            self._clock = (self._clock * was_typing + key)[:LONGEST_CLOCK]
        elif action == "choose":
            self._game, self.focus = target, 0
        elif action == "setting":
            self.focus = int(target) % len(self.settings())
            self._change(1)
        elif key in ("up", "down") and self.games:
            at = self.games.index(self.game) + (1 if key == "down" else -1)
            self._game, self.focus = self.games[at % len(self.games)], 0
        elif key in ("tab", "shift tab"):
            self.focus = (self.focus + (1 if key == "tab" else -1)) % len(self.settings())
        elif key in ("left", "right"):
            self._change(1 if key == "right" else -1)
        else:
            return False
        return True

    def follow(self, game: Game) -> None:
        """Choose what this game has, whoever started it, so that the next is a rematch."""
        self._game, self.focus = game.game, 0
        self._clock, self._rated = game.time_control or "", game.rated
        self.against = None
        self._with_computer = game.peer.name == COMPUTER
        chosen: Options = {}
        for option in views.options(game.game):
            usual = views.in_force(game.game, chosen).get(option.name, option.values[0][0])
            if game.options.get(option.name, usual) != usual:
                chosen[option.name] = game.options[option.name]
        self._options[game.game] = chosen

    def command(self, first: Side, partner: str) -> StartGame:
        """`partner` is the name of whoever home is with. Nobody is rated without consent."""
        is_rated = self._rated and not self._is_against_the_computer
        terms = self.game, first, None, dict(self.options) or None, self._clock or None
        if self.against is None and not is_rated:
            return StartGame(*terms)
        return AskForGame(
            *terms, partner if self.against is None else self.against or None, is_rated
        )

    def _change(self, step: int) -> None:
        settings = self.settings()
        option, at = settings[self.focus % len(settings)]
        value = option.values[(at + step) % len(option.values)][0]
        if option is _LEVEL:
            self._display.level = parse_level(value)
        elif option is _RATED:
            self._rated = bool(value)
        elif self.at_clock:
            self._clock = str(value)
        elif value == option.values[0][0]:
            self.options.pop(option.name, None)
        else:
            self.options[option.name] = value
