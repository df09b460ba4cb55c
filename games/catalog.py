"""The installed games, by name: teled's own, then those of the `teled.games` entry points."""

import logging
import re
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

from teled.games.protocol import Board, Game, Option, Options, UnknownGame, quote

DEFAULT = "pente"
ENTRY_POINT_GROUP = "teled.games"

BUILT_IN = {
    "pente": "teled.games.pente",
    "laser-chess": "teled.games.laser_chess",
}
_NAME = re.compile(r"[a-z0-9-]{1,32}")
_MEMBERS = tuple(member for member in vars(Game) if not member.startswith("_"))

log = logging.getLogger(__name__)


def names() -> tuple[str, ...]:
    """Every name that `load` accepts, the default first."""
    return (*BUILT_IN, *_plugins())


def load(name: str, rules_version: int | None = None) -> Game[Any]:
    """The game of that name, in any letter case, by default under its newest rules.

    Raises UnknownGame if the game or that version of its rules is not installed.
    """
    game: Game[Any]
    if (key := name.strip().lower()) in BUILT_IN:
        game = import_module(BUILT_IN[key]).GAME
    else:
        game = _plugins()[resolve(name, names())]
    if rules_version is None:
        return game
    if (found := _by_version(game).get(rules_version)) is None:
        installed = ", ".join(map(str, versions(key)))
        raise UnknownGame(
            f"version {rules_version} of the rules of {key} is not installed; "
            f"installed: {installed}"
        )
    return found


def versions(name: str) -> tuple[int, ...]:
    """Every installed version of a game's rules, highest first; raises UnknownGame."""
    return tuple(sorted(_by_version(load(name)), reverse=True))


def options(game: Game[Any]) -> tuple[Option, ...]:
    """The options that a screen may offer for a game."""
    return tuple(getattr(game, "offered_options", ()))


def variants(game: Game[Any]) -> dict[bool | int | str, str]:
    """The title of each value of the game's option `variant`, if it offers one."""
    return next((dict(each.values) for each in options(game) if each.name == "variant"), {})


def title(game: Game[Any], chosen: Options | None = None) -> str:
    """What people call the game when it is played with these options, such as Keryo-Pente."""
    return variants(game).get((chosen or {}).get("variant", ""), game.title)


def rated_options(game: Game[Any], chosen: Options | None = None) -> Options:
    """The chosen options, with those that the game demands of a rated game in their place."""
    chosen = chosen or {}
    demand = getattr(game, "rated_options", None)
    return {**chosen, **(demand(chosen) if demand else {})}


def rules(game: Game[Any], chosen: Options | None = None) -> str:
    """How to play and how to write a move. Each line is a paragraph, for the caller to wrap."""
    explain = getattr(game, "rules", None)
    return explain(chosen or {}) if explain else f"{game.title} does not explain its rules."


def fixed_plies(board: Board[Any]) -> int:
    """How many of the game's first moves no take-back may undo."""
    return getattr(board, "fixed_plies", 0)


def _by_version(game: Game[Any]) -> dict[int, Game[Any]]:
    return {each.rules_version: each for each in (game, *getattr(game, "earlier", ()))}


def resolve(name: str, installed: Collection[str]) -> str:
    """Which of `installed` a name means; raises UnknownGame."""
    if (key := name.strip().lower()) not in installed:
        raise UnknownGame(f"no game is called {quote(name)}; installed: {', '.join(installed)}")
    return key


@cache
def _plugins() -> dict[str, Game[Any]]:
    # Imported here because it is slow, and loading a built-in game does not need it.
    from importlib.metadata import entry_points

    found: dict[str, Game[Any]] = {}
    try:
        entries = entry_points(group=ENTRY_POINT_GROUP)
    except Exception as error:  # any distribution's damaged entry_points.txt ends up here
        log.warning("cannot look for games from other packages: %r", error)
        return found
    for entry in sorted(entries, key=lambda entry: entry.name):
        try:
            if entry.name in BUILT_IN or entry.name in found:
                raise ValueError("another game has that name")
            found[entry.name] = _checked(entry.name, entry.load())
        except Exception as error:  # a plug-in's import can raise anything
            log.warning("ignoring the game %r from %s: %r", entry.name, entry.value, error)
    return found


def _checked(name: str, game: Game[Any]) -> Game[Any]:
    if not _NAME.fullmatch(name):
        raise ValueError("a name is 1 to 32 of a-z, 0-9 and '-'")
    _check_members(name, game)
    for earlier in getattr(game, "earlier", ()):
        _check_members(name, earlier)
        if earlier.rules_version >= game.rules_version:
            raise ValueError("its earlier rules must have a lower rules_version")
    return game


def _check_members(name: str, game: Game[Any]) -> None:
    if isinstance(game, type):
        raise TypeError("the entry point names a class, not an instance of it")
    if missing := [member for member in _MEMBERS if not hasattr(game, member)]:
        raise TypeError(f"it has no {', '.join(missing)}")
    if game.name != name:
        raise ValueError(f"it calls itself {game.name!r}")
    if type(game.rules_version) is not int or not 1 <= game.rules_version <= 255:
        raise ValueError("its rules_version is not from 1 to 255")
    if not all(map(_is_option, options(game))):
        raise TypeError("its offered_options are not Options, each with (value, title) pairs")


def _is_option(option: Option) -> bool:
    if not isinstance(option, Option) or not option.values:
        return False
    texts = (option.name, option.label, *(title for _, title in option.values))
    return all(isinstance(text, str) for text in texts) and all(
        isinstance(value, int | str) for value, _ in option.values
    )


def in_order(installed: Collection[str]) -> tuple[str, ...]:
    """These names in the order that `names` gives them."""
    own = (name for name in BUILT_IN if name in installed)
    return (*own, *sorted(name for name in installed if name not in BUILT_IN))
