"""Finding a game's view, and opening it on the game that the daemon reports."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from teled.daemon.api.schema import Game
from teled.daemon.screen import wording
from teled.daemon.screen.kept_board import KeptBoard
from teled.daemon.screen.rows import shorten
from teled.games import catalog, guard
from teled.games.boards import board_of
from teled.games.protocol import GameError, Option, Options, Seat
from teled.games.view import ENTRY_POINT_GROUP, Lesson, Look, Row, Table, TypedMoves, View

LONGEST_NAME = 14  # columns of a player's name that are shown


@dataclass(frozen=True, slots=True)
class ShownGame:
    """A game as the screen shows it. It comes from a daemon, a PGN file or a lesson."""

    game: str
    start: str
    options: Options
    moves: tuple[str, ...]
    names: tuple[str, str]  # by seat
    home: Seat = Seat.FIRST
    result: str = ""  # a sentence, or empty while the game is unfinished
    date: str = ""
    rules_version: int | None = None  # None is the newest
    rated: bool = False

    @property
    def allows_help(self) -> bool:
        """A rated game has none from the computer until it is over."""
        return bool(self.result) or not self.rated


@cache
def view_class(name: str) -> type[View]:
    """The game's own view, or typed moves if it has none that loads."""
    try:
        found: type[View] = entry_points(group=ENTRY_POINT_GROUP)[name].load()
    except Exception:  # a plug-in's import can raise anything, and the game is playable without
        return TypedMoves
    return found


def about(name: str, chosen: Options) -> str:
    """The game's aim, under these options if its view can say."""
    describe = _static_method(name, "about_options")
    return (chosen and describe and describe(chosen)) or view_class(name).about


def can_flip(name: str) -> bool:
    return getattr(view_class(name), "can_flip", False) is True


def legend(name: str, look: Look) -> Sequence[Sequence[Row]]:
    draw = _static_method(name, "legend")
    return draw(look) if draw else ()


def lessons(name: str) -> Sequence[Lesson]:
    found = getattr(view_class(name), "lessons", ())
    is_ours = isinstance(found, Sequence) and all(isinstance(each, Lesson) for each in found)
    return found if is_ours else ()


def _static_method(name: str, member: str) -> Callable[..., Any] | None:
    """An optional member of a view. An older view may use that name for something of its own."""
    view = view_class(name)
    is_static = isinstance(inspect.getattr_static(view, member, None), staticmethod | classmethod)
    return getattr(view, member) if is_static else None


def title(name: str, chosen: Options | None = None) -> str:
    try:
        return catalog.title(catalog.load(name), chosen or {})
    except GameError:
        return name


def options(name: str) -> tuple[Option, ...]:
    try:
        return catalog.options(catalog.load(name))
    except GameError:
        return ()


def in_force(name: str, chosen: Options) -> Options:
    """The options that a game would have. One choice can imply another."""
    with suppress(GameError):
        return {**chosen, **guard.load(name).board(None, chosen).options}
    return chosen


def describe_options(name: str, chosen: Options) -> str:
    """The options that differ from the usual and that the game's title does not show."""
    words = [
        f"{option.label}: {text}"
        for option in options(name)
        for value, text in option.values[1:]
        if chosen.get(option.name) == value and text != title(name, chosen)
    ]
    return ", ".join(words)


def is_move(name: str, text: str) -> bool:
    """Whether the text is in the game's notation."""
    try:
        guard.load(name).parse(text)
    except GameError:
        return False
    return True


def player(name: str, nameless: str) -> str:
    """A player's name as it is shown."""
    return shorten(name, LONGEST_NAME).strip() or nameless


def played(game: Game) -> ShownGame:
    home, away = player(game.name, "Home"), player(game.peer.name, "Away")
    seat, names = (
        (Seat.FIRST, (home, away)) if game.first == "home" else (Seat.SECOND, (away, home))
    )
    result = ""
    if game.result:
        by_side: dict[object, str] = {"home": home, "away": away}
        lost = {"home": "away", "away": "home", None: game.result.by}[game.result.winner]
        winner, loser = by_side.get(game.result.winner), by_side.get(lost)
        result = wording.result(game.result.reason, winner, loser)
        result = f"{result[:-1]}, at level {game.level:g}." if game.level else result
    date = (game.started or "")[:10]
    return ShownGame(
        game.game,
        game.start,
        game.options,
        game.moves,
        names,
        seat,
        result,
        date,
        game.rules_version,
        game.rated,
    )


def open_view(
    game: ShownGame,
    look: Look,
    *,
    can_move: bool = False,
    flipped: bool = False,
    warns: bool = False,
    hint: str = "",
    animated: bool = True,
    kept: KeptBoard | None = None,
) -> View:
    """The board is seen from home's side, or from the other if `flipped`.

    Raises GameError if the game is not installed here, or has other rules.
    """
    flipped ^= game.home is Seat.SECOND
    rules, board = kept.of(game) if kept else board_of(game)
    table = Table(rules, board, game.home, game.names, can_move, look, flipped, warns, hint)
    view = view_class(game.game)(table)
    while not animated and view.advance():
        pass
    return view
