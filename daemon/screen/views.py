"""Finding a game's view, and opening it on the game that the daemon reports."""

from functools import cache
from importlib.metadata import entry_points

from teled.daemon.api.schema import Game
from teled.daemon.screen.rows import shorten
from teled.games import catalog
from teled.games.boards import board_of
from teled.games.protocol import Seat, UnknownGame
from teled.games.view import ENTRY_POINT_GROUP, Look, Table, TypedMoves, View

LONGEST_NAME = 14  # columns of a player's name that are shown


@cache
def view_class(name: str) -> type[View]:
    """The game's own view, or typed moves if it has none that loads."""
    try:
        found: type[View] = entry_points(group=ENTRY_POINT_GROUP)[name].load()
    except Exception:  # a plug-in's import can raise anything, and the game is playable without
        return TypedMoves
    return found


def title(name: str) -> str:
    try:
        return catalog.load(name).title
    except UnknownGame:
        return name


def player(name: str, nameless: str) -> str:
    """A player's name as it is shown."""
    return shorten(name, LONGEST_NAME).strip() or nameless


def open_view(state: Game, look: Look, *, can_move: bool) -> View:
    """Raises GameError if the game is not installed here, or has other rules."""
    game, board = board_of(state)
    home, away = player(state.name, "Home"), player(state.peer.name, "Away")
    seat, names = (
        (Seat.FIRST, (home, away)) if state.first == "home" else (Seat.SECOND, (away, home))
    )
    return view_class(state.game)(Table(game, board, seat, names, can_move, look))
