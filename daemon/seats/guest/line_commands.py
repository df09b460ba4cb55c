"""Reads the lines that a guest types in line mode."""

import re

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.table.actions import as_api_errors
from teled.games import catalog
from teled.games.protocol import quote

HELP = """\
play GAME  start, and move first
{games}
K10        a move: just type it
board      print the board
moves      list the moves so far
say TEXT   chat
draw       offer or accept a draw
undo       ask to take a move back
yes, no    answer an offer
resign     give the game up
screen     full screen, for ANSI
bye        hang up
After play GAME you may add second,
a clock (5+3) or a variant (keryo)."""

_PLAIN: dict[str, methods.Command] = {
    "draw": methods.MakeOffer("draw"),
    "undo": methods.MakeOffer("takeback"),
    "resign": methods.Resign(),
    **dict.fromkeys(("yes", "accept"), methods.AcceptOffer()),
    **dict.fromkeys(("no", "decline"), methods.DeclineOffer()),
    **dict.fromkeys(("bye", "quit", "exit"), methods.HangUp()),
}
_CLOCK = re.compile(r"[\d.+]+")


def command_for(line: str, game: schema.Game | None, games: tuple[str, ...]) -> methods.Command:
    """What a line that is not empty asks for. Raises ApiError."""
    word, _, rest = line.strip().partition(" ")
    word = word.lower()
    if word == "say":
        return methods.SendChat(rest.strip() + "\n")
    if word == "play":
        return _start(rest.lower().split(), games)
    if word == "undo" and game and game.offer == schema.Offer("takeback", "away"):
        return methods.AcceptOffer()
    if word in _PLAIN and not rest:
        return _PLAIN[word]
    if game is None or game.result:
        raise ApiError("no_game", "no game is on. Type play, say TEXT or help")
    return methods.MakeMove(line.strip())


def _start(words: list[str], games: tuple[str, ...]) -> methods.StartGame:
    name, words = _game_named(words, games)
    with as_api_errors():
        rules = catalog.load(name)
    variants = catalog.variants(rules)
    switches = [option.name for option in catalog.options(rules) if option.values[0][0] is False]
    first: schema.Side = "home"
    clock = None
    options: schema.Options = {}
    for word in words:
        if word in ("first", "second"):
            first = "home" if word == "first" else "away"
        elif _CLOCK.fullmatch(word):
            clock = word
        elif word in variants:
            options["variant"] = word
        elif word in switches:
            options[word] = True
        else:
            known = ", ".join(["second", "a clock such as 5+3", *map(str, variants), *switches])
            raise ApiError("bad_option", f"{quote(word)} is none of these: {known}")
    return methods.StartGame(name, first, options=options or None, clock=clock)


def _game_named(words: list[str], games: tuple[str, ...]) -> tuple[str, list[str]]:
    """The game that the first words name, whole or in part, and the other words."""
    for count in range(len(words), 0, -1):
        typed = "-".join(words[:count])
        if found := [name for name in games if name.startswith(typed)]:
            return typed if typed in found else found[0], words[count:]
    if words:
        raise ApiError("unknown_game", f"the games here are {', '.join(games)}")
    return games[0], []
