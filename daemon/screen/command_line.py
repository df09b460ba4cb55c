"""The line that `/` opens, on which a move or one of line mode's commands is typed."""

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.screen import commands, keys, views
from teled.daemon.screen.model import Model
from teled.daemon.screen.pages.club import LISTS, ClubPage
from teled.daemon.screen.pages.text import TextPage
from teled.games import catalog, guard
from teled.games.protocol import GameError

LONGEST = 1000  # characters, which is the most that a letter has

_AS_KEYS = {"help": "f10", "moves": "ctrl b"}


def press(model: Model, key: str) -> str | None:
    """Edit the line. If it is entered and means the same as a key, give that key."""
    text = model.entry or ""
    if key == "esc" or (key in ("enter", "backspace") and not text):
        model.entry = None
    elif key == "tab" and not text:
        model.entry = None
        open_club(model)
    elif key == "backspace":
        model.entry = text[:-1]
    elif len(key) == 1 and len(text) < LONGEST:
        model.entry = text + key
    elif len(key) == 1:
        model.notice = f"A line has at most {LONGEST} characters."
    elif key != "enter":
        model.notice = f"{keys.label(key)} does nothing in a typed line. Esc cancels it."
    else:
        try:
            return _enter(model, text)
        except (ApiError, GameError) as error:
            model.entry = text
            model.notice = error.message if isinstance(error, ApiError) else str(error)
    return None


def open_club(model: Model, *method: methods.Method | None) -> None:
    if model.display.solo:
        model.notice = "Nobody can call here, so there is no club. teled host opens one."
    else:
        model.display.pages.append(ClubPage(model, *method))


def _enter(model: Model, text: str) -> str | None:
    games, club = model.new_game.games, model.club
    command = commands.command_for(text, model.game, games, numbered=lambda: club.games)
    model.entry = None
    match command:
        case commands.Local():
            return _do_here(model, command)
        case methods.HangUp():
            return "f6"
        case methods.AskForHint():
            return "ctrl a"
        case methods.MakeMove(move):
            model.move(move)
        case _ if isinstance(command, LISTS):
            open_club(model, command)
        case _:
            model.send(command)
    model.typed_line = command, text
    return None


def _do_here(model: Model, command: commands.Local) -> str | None:
    pages = model.display.pages
    match command:
        case "help", "club":
            pages.append(TextPage("Commands. Type / first", commands.CLUB_HELP))
        case "rules", rest:
            shown = model.game if model.game and model.shows_board else model.new_game
            name, options = shown.game, shown.options
            if rest:
                name, options = commands.game_and_options(rest, model.new_game.games)
            rules = catalog.rules(guard.load(name), options)
            pages.append(TextPage(f"The rules of {views.title(name, options)}", rules))
        case "password", _ if model.display.guest:
            model.wants_password = True
        case word, _ if word in _AS_KEYS:
            return _AS_KEYS[word]
        case word, _:
            model.notice = f"{word} is a command of a guest's line mode."
    return None
