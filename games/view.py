"""What a game gives `teled play`: a view, which turns keys into moves and a board into rows.

A view does no I/O. It is found by its game's name among the `teled.views` entry points.
Besides the members of `View`, its class may have any of these:

- `about_options(options)`, a static method that gives `about` for a game with those options.
- `can_flip = True`, if it obeys `Table.flipped`.
- `legend(look)`, a static method that gives pages of rows, each at most 78 columns by 21.
- `lessons`, a sequence of `Lesson`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from teled.games.protocol import Game, GameError, Seat

BoardT = TypeVar("BoardT")

ENTRY_POINT_GROUP = "teled.views"
WIDTH, HEIGHT = 47, 22  # columns and rows that a board can count on
KEPT_ROWS = 8192  # in each cache of drawn rows: enough for the screens of a few hundred players

# Key -> (right, up), as on a PC's keypad.
KEYPAD = {
    "home": (-1, 1),
    "up": (0, 1),
    "page up": (1, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "end": (-1, -1),
    "down": (0, -1),
    "page down": (1, -1),
}


class NotABoardKey(GameError):
    """A view that takes letters was given one that it has no use for. It was probably chat."""


class Hue(Enum):
    """A colour, for ink or paper. The terminal comes as near to it as it can."""

    SCREEN = auto()
    TEXT = auto()
    DIM = auto()
    FAINT = auto()
    WHITE = auto()
    BLACK = auto()
    RED = auto()
    YELLOW = auto()
    GREEN = auto()
    CYAN = auto()
    BLUE = auto()
    MAGENTA = auto()
    BAR = auto()
    WOOD = auto()
    GRAIN = auto()
    LIGHT_SQUARE = auto()
    DARK_SQUARE = auto()
    DEEP_RED = auto()
    DEEP_YELLOW = auto()
    DEEP_GREEN = auto()
    DEEP_BLUE = auto()

    __hash__ = object.__hash__  # Enum's own is slow, and rows are looked up by their hues


class Span(Struct, frozen=True, cache_hash=True, gc=False):
    """A run of text in one style. Without colour, black ink is shown as reverse video.

    A click on it presses `key`, and a right click presses `other_key`.
    """

    text: str
    ink: Hue = Hue.TEXT
    paper: Hue = Hue.SCREEN
    bold: bool = False
    key: str = ""
    other_key: str = ""


Row: TypeAlias = Sequence[Span]
Guide: TypeAlias = Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Look:
    """What the terminal can show."""

    unicode: bool = True
    colour: bool = True
    slow: bool = False  # each changed cell costs time on the line, so a move should change few


@dataclass(frozen=True, slots=True)
class Table(Generic[BoardT]):
    """One ply of a game, as home sees it. The board is the view's own to change."""

    game: Game[Any]
    board: BoardT
    home: Seat
    names: tuple[str, str]  # by seat
    can_move: bool
    look: Look = Look()
    flipped: bool = False  # the board is seen from the second player's side
    warns: bool = False  # ask before sending a move that loses at once
    hint: str = ""  # a move to point out, in the game's notation


@dataclass(frozen=True, slots=True)
class Lesson:
    """A task that the first player solves in one move."""

    title: str
    position: str
    task: str
    answer: str  # one move that solves it
    is_solved: Callable[[Any], bool]  # given the board after the learner's move


@dataclass(frozen=True, slots=True)
class Scene:
    """A view's picture: the board, and what goes in the left margin."""

    board: Sequence[Row]
    panels: Sequence[tuple[str, Sequence[Row]]] = ()  # (title, rows of up to 29 columns)
    keys: Sequence[tuple[str, str]] = ()  # (key, what it does), for those available now
    prompt: str = ""  # what to do next, when home can move


class View(Protocol):
    """Shows one ply and gathers home's move. Each ply gets a new view."""

    about: ClassVar[str]  # the game's aim in a sentence or two
    guide: ClassVar[Guide]  # (keys, what they do), for the help page
    # If so, the board gets every key until the player turns to chat, F5 and F9 included.
    takes_letters: ClassVar[bool]

    def __init__(self, table: Table[Any], /) -> None: ...

    def press(self, key: str, /) -> str | None:
        """Take a character or a key's name (`up`, `enter`, `f1`), only if home can move.

        Returns the move once it is complete. Raises GameError to tell the player why not.
        """

    def advance(self) -> bool:
        """Show the next frame of an animation; False if there is none."""

    def draw(self, lit: bool, /) -> Scene:
        """The picture. `lit` alternates, for whatever flashes."""


class TypedMoves:
    """The view of a game that has none: its diagram, and a line to type a move on."""

    about: ClassVar[str] = "Moves are typed, in the game's own notation."
    guide: ClassVar[Guide] = (("Enter", "play the move that you typed"),)
    takes_letters: ClassVar[bool] = True

    LONGEST_MOVE = 100  # characters

    def __init__(self, table: Table[Any], /) -> None:
        self._table = table
        self._typed = ""

    def press(self, key: str, /) -> str | None:
        if key == "enter" and self._typed:
            board, game = self._table.board, self._table.game
            move = game.parse(self._typed)
            board.push(move)
            return game.format(board.pop())
        if key == "backspace":
            self._typed = self._typed[:-1]
        elif len(key) == 1:
            self._typed = (self._typed + key)[: self.LONGEST_MOVE]
        return None

    def advance(self) -> bool:
        return False

    def draw(self, lit: bool, /) -> Scene:
        table = self._table
        board = [[Span(line)] for line in table.board.diagram().splitlines()]
        if not table.can_move:
            return Scene(board)
        field = [Span("> ", Hue.YELLOW), Span(self._typed[-26:]), Span("_" if lit else " ")]
        example = next((table.game.format(move) for move in table.board.legal_moves()), "")
        return Scene(
            board,
            panels=[("MOVE", [field])],
            keys=[("enter", "play it")],
            prompt=f"Your move. Type it, as in {example}, and press Enter.",
        )
