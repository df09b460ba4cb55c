"""What a game module gives the daemon, the clients and the bots."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol, TypeAlias, TypeVar

MoveT = TypeVar("MoveT")
Options: TypeAlias = Mapping[str, bool | int | str]

QUOTE_CHARACTERS = 40


class GameError(ValueError):
    """A game refused something. The message is for the player."""


class UnknownGame(GameError):
    """No installed game has that name."""


class BadNotation(GameError):
    """The text or bytes are not a move at all."""


class IllegalMove(GameError):
    """The move is well formed, and the rules forbid it here."""


class BadPosition(GameError):
    """A game cannot start from that position."""


class BadOption(GameError):
    """The game has no such option, or the value does not suit it."""


def quote(text: str) -> str:
    """Somebody's text as it may stand in an error: short, on one line and printable."""
    return repr(text[:QUOTE_CHARACTERS]) + ("..." if len(text) > QUOTE_CHARACTERS else "")


class Seat(IntEnum):
    """A player. Turns alternate strictly, so the seat to move is `ply % 2`."""

    FIRST = 0
    SECOND = 1


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a game ended on the board."""

    winner: Seat | None  # None in a draw
    reason: str
    row: tuple[str, ...] = ()  # the squares that won, where the game has such a thing


@dataclass(frozen=True, slots=True)
class Report:
    """What a move did, beyond what its notation says."""

    removed: tuple[tuple[str, str], ...] = ()  # (square, piece)
    beam: tuple[tuple[str, ...], ...] = ()  # the squares along each branch of a shot


@dataclass(frozen=True, slots=True)
class Option:
    """One of a game's options, as a screen offers it before a game.

    The titles of an option named `variant` also stand for the game's title, in PGN and on screen.
    """

    name: str  # its key in Options
    label: str
    values: tuple[tuple[bool | int | str, str], ...]  # (value, title); the default comes first


class Board(Protocol[MoveT]):
    """One game in play. A method that raises leaves the board as it was.

    `fixed_plies`, `small_diagram()` and `turn_prompt()` are optional; see docs/plugins.md.
    """

    @property
    def ply(self) -> int:
        """How many moves have been made."""

    @property
    def outcome(self) -> Outcome | None:
        """The result, once the game is over."""

    @property
    def captures(self) -> tuple[int, int]:
        """What each seat has taken."""

    @property
    def options(self) -> Options:
        """The options in force, defaults included."""

    def legal_moves(self) -> Iterable[MoveT]:
        """Each distinct move once, or a sample of a vast number; none when the game is over."""

    def push(self, move: MoveT, /) -> None:
        """Play a move, or raise IllegalMove saying why not."""

    def pop(self) -> MoveT:
        """Take back the last move."""

    def report(self) -> Report:
        """What the last move did."""

    def position(self) -> str:
        """The pieces in the game's notation. Equal positions give equal text."""

    def digest(self) -> bytes:
        """Bytes that differ whenever two boards do. Peers compare a hash of them."""

    def diagram(self) -> str:
        """The board drawn in plain ASCII, with the last move marked."""


class Player(Protocol[MoveT]):
    """A computer player."""

    def choose(self, board: Board[MoveT], /) -> MoveT:
        """A legal move in an unfinished game. The board is left as it was."""


class Game(Protocol[MoveT]):
    """A game's rules, notation, wire encoding and computer player.

    `earlier`, `offered_options`, `rated_options(options)` and `rules(options)` are optional
    members; see docs/plugins.md. The catalog's functions ask for them, and know their defaults.
    """

    @property
    def name(self) -> str:
        """What commands and peers call it: up to 32 of a-z, 0-9 and `-`."""

    @property
    def title(self) -> str:
        """What people call it."""

    @property
    def rules_version(self) -> int:
        """1 to 255. Two peers can play only if theirs are equal."""

    def board(self, position: str | None = None, options: Options | None = None) -> Board[MoveT]:
        """A new game; raises BadPosition or BadOption. A board's own start is always accepted."""

    def parse(self, text: str, /) -> MoveT:
        """Read a move; raises BadNotation."""

    def format(self, move: MoveT, /) -> str:
        """Write a move in its standard spelling."""

    def encode(self, move: MoveT, /) -> bytes:
        """A move as it crosses the line: 64 bytes at most."""

    def decode(self, data: bytes, /) -> MoveT:
        """The reverse of `encode`; raises BadNotation."""

    def player(self, level: float, seed: int) -> Player[MoveT]:
        """A computer player. The same seed and moves give the same replies.

        A plug-in is asked only for the levels 1, 2 and 3.
        """
