"""Reads a typed command, in a guest's line mode or on the full screen's command line."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import Method
from teled.daemon.screen import views
from teled.games.players import parse_level
from teled.games.protocol import GameError, quote

LISTED = 20  # rows of the standings, and letters, unless `all` is added

HELP = """\
play GAME  start, and move first
{games}
K10        a move: just type it
board      print the board
moves      list the moves so far
rules      how this game is played
say TEXT   chat
draw       offer or accept a draw
undo       ask to take a move back
yes, no    answer an offer
resign     give the game up
who        see who is here
help club  meet, watch, talk, mail
screen     full screen, for ANSI
bye        hang up
After play GAME you may add second,
a clock (5+3) or a variant (keryo)."""

CLUB_HELP = """\
challenge NAME GAME, seek GAME
  add rated, 5+3, or days as in 3d
challenges list the open ones
yes NAME, no NAME, withdraw, rematch
games      list yours; then open N
abandon N  give up one that waits
claim      win, if the other has left
watch NAME, unwatch, watchers on/off
tell NAME TEXT, shout TEXT
ignore NAME, unignore NAME
mail, mail 2, mail clear
scores     add GAME, today or all
hint, level N  with the computer
password   set or change yours"""


class Local(NamedTuple):
    """A command that is no method, for whoever shows the game to carry out."""

    word: str  # help, board, moves, rules, password or screen
    rest: str = ""


_ALONE: dict[str, Method | Local] = {
    **{word: Local(word) for word in ("board", "moves", "password")},
    "?": Local("help"),
    "draw": methods.MakeOffer("draw"),
    "resign": methods.Resign(),
    "claim": methods.Claim(),
    "hint": methods.AskForHint(),
    "level": methods.SetLevel(),
    "who": methods.ListPresent(),
    "games": methods.ListGames(unfinished=True),
    "rematch": methods.Rematch(),
    "withdraw": methods.Withdraw(),
    "unwatch": methods.Watch(),
    "mail": methods.ListMail(LISTED),
    "mail clear": methods.ClearMail(),
    "watchers on": methods.AllowWatchers(allowed=True),
    "watchers off": methods.AllowWatchers(allowed=False),
    **dict.fromkeys(("challenges", "seeks"), methods.ListChallenges()),
    **dict.fromkeys(("yes", "accept"), methods.AcceptOffer()),
    **dict.fromkeys(("no", "decline"), methods.DeclineOffer()),
    **dict.fromkeys(("bye", "quit", "exit"), methods.HangUp()),
}
_WITH_A_NAME: dict[str, Callable[[str], Method]] = {
    "watch": methods.Watch,
    "ignore": methods.Ignore,
    "unignore": lambda name: methods.Ignore(name, ignored=False),
    **dict.fromkeys(("yes", "accept"), methods.AcceptChallenge),
    **dict.fromkeys(("no", "decline"), methods.DeclineChallenge),
}
_WITH_TEXT: dict[str, Callable[[str], Method]] = {
    "tell": lambda text: methods.Tell("", text),
    "mail": lambda text: _mail(text),
    "shout": methods.Shout,
    "level": lambda text: methods.SetLevel(_level(text)),
}
_USAGE = {
    **{word: f"{word} NAME" for word in ("watch", "ignore", "unignore")},
    "challenge": "challenge NAME GAME",
    "tell": "tell NAME TEXT",
    "shout": "shout TEXT",
    "open": "games, and then open N",
    "abandon": "games, and then abandon N",
    "watchers": "watchers on, or watchers off",
    "password": "password alone, and you will be asked for it",
}
_CLOCK = re.compile(r"[\d.+]+|\d+d")


def command_for(
    line: str,
    game: schema.Game | None,
    games: tuple[str, ...],
    *,
    host: str | None = None,
    numbered: Callable[[], Sequence[schema.Game]] = tuple,
) -> Method | Local:
    """What a line asks for. Raises ApiError.

    `game` is on the board, and `games` can be started. `play` is with the `host`, if one is named.
    `numbered` gives the player's unfinished games, as `open N` counts them.
    """
    word, _, rest = line.strip().partition(" ")
    word, rest = word.lower(), rest.strip()
    words = rest.lower().split()
    if (alone := _ALONE.get(" ".join([word, *words]))) is not None:
        return alone
    if word in _WITH_A_NAME and rest:
        return _WITH_A_NAME[word](rest.strip('"'))
    if word in _WITH_TEXT and rest:
        return _WITH_TEXT[word](rest)
    match word, bool(rest):
        case "help" | "rules" | "screen", _:
            return Local(word, rest.lower())
        case "undo", False:
            is_asked = game and game.offer == schema.Offer("takeback", "away")
            return methods.AcceptOffer() if is_asked else methods.MakeOffer("takeback")
        case "say", _:
            return methods.SendChat(rest + "\n")
        case "play", _:
            is_at_it = game and game.seated and not game.result and game.peer.name == host
            return _start(methods.StartGame, words, games, None if is_at_it else host)
        case "seek", _:
            return _start(methods.AskForGame, words, games, None)
        case "challenge", True:
            return _challenge(rest.split(), games)
        case "scores", _:
            return _scores(words, games)
        case "open", True:
            return methods.OpenGame(_chosen(rest, numbered()).id)
        case "abandon", True:
            return methods.Abandon(_chosen(rest, numbered()).id)
        case "abandon", False if game and game.seated:
            return methods.Abandon(game.id)
    return _move(line.strip(), game)


def _mail(text: str) -> Method:
    """A number alone is a page of one's letters."""
    if re.fullmatch("[1-9][0-9]{0,3}", text):
        return methods.ListMail(LISTED, LISTED * (int(text) - 1))
    return methods.SendMail("", text)


def _move(line: str, game: schema.Game | None) -> methods.MakeMove:
    word, _, rest = line.partition(" ")
    if (word := word.lower()) in _USAGE:
        raise ApiError("invalid_params", f"type {_USAGE[word]}")
    if game is None or game.result:
        raise ApiError("no_game", "no game is on. Type play, say TEXT or help")
    is_marked = word == "move" and rest  # for a game in which a move can look like a command
    return methods.MakeMove(rest if is_marked else line)


def game_and_options(text: str, games: tuple[str, ...]) -> tuple[str, schema.Options]:
    """What follows `rules`: a game and its options. Raises ApiError."""
    start = _start(methods.StartGame, text.split(), games, None)
    return start.game, start.options or {}


def _start(
    kind: type[methods.StartGame], words: list[str], games: tuple[str, ...], against: str | None
) -> methods.StartGame:
    name, words = _game_named(words, games)
    offered = views.options(name)
    variants = [value for each in offered if each.name == "variant" for value, _ in each.values]
    switches = [option.name for option in offered if option.values[0][0] is False]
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
        elif word != "rated":
            known = ["second", "rated", "a clock such as 5+3 or 3d", *map(str, variants), *switches]
            raise ApiError("bad_option", f"{quote(word)} is none of these: {', '.join(known)}")
    return kind(name, first, None, options or None, clock, against, rated="rated" in words)


def _challenge(words: list[str], games: tuple[str, ...]) -> methods.StartGame:
    """The name ends where a game's begins."""
    lower = [word.lower() for word in words]
    later = range(1, len(words))
    whole = [at for at in later if lower[at] in games]
    begun = [at for at in later if any(name.startswith(lower[at]) for name in games)]
    at = [*whole, *begun, 1][0]
    return _start(methods.AskForGame, lower[at:], games, " ".join(words[:at]).strip('"'))


def _game_named(words: list[str], games: tuple[str, ...]) -> tuple[str, list[str]]:
    """The game that the first words name, whole or in part, and the other words."""
    for count in range(len(words), 0, -1):
        typed = "-".join(words[:count])
        if found := [name for name in games if name.startswith(typed)]:
            return typed if typed in found else found[0], words[count:]
    if words or not games:
        raise ApiError("unknown_game", f"the games here are {', '.join(games) or 'none'}")
    return games[0], []


def _scores(words: list[str], games: tuple[str, ...]) -> methods.ListScores:
    named = [word for word in words if word not in ("today", "all")]
    name, others = _game_named(named, games) if named else (None, [])
    if others:
        raise ApiError("bad_option", "after scores you may add a game, today or all")
    return methods.ListScores(name, "today" in words, 1000 if "all" in words else LISTED)


def _level(text: str) -> float:
    try:
        return parse_level(text)
    except GameError as error:
        raise ApiError("bad_option", str(error)) from error


def _chosen(text: str, numbered: Sequence[schema.Game]) -> schema.Game:
    """The game with this number, or the only one with this opponent."""

    def plain(name: str) -> str:
        return "".join(name.strip('"').casefold().split())

    found = [game for number, game in enumerate(numbered, 1) if text == str(number)]
    found = found or [game for game in numbered if plain(game.peer.name) == plain(text)]
    if len(found) != 1:
        raise ApiError("no_game", "type games, and choose one by its number")
    return found[0]
