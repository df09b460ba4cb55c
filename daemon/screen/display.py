"""What kind of screen this is, and the state that two players at one keyboard share."""

from dataclasses import dataclass, field

from teled.daemon.screen.advice import Adviser
from teled.daemon.screen.page import Page
from teled.games.view import Hue, Look

TEXT_COLOURS = (Hue.WHITE, Hue.YELLOW, Hue.GREEN, Hue.CYAN, Hue.MAGENTA, Hue.RED)


@dataclass
class Display:
    look: Look = field(default_factory=Look)

    # These are set before the screen opens.
    guest: bool = False  # a caller, who may only chat, play and hang up, and sees no animation
    solo: bool = False  # there is no line: the opponent is the computer, or at this keyboard
    hotseat: bool = False
    demo_number: str = ""  # the opponent's, in a demo, whose games end with the terminal
    own_daemon: bool = False  # the daemon stops with the terminal, and its games are kept
    invitation: tuple[str, ...] = ()  # paragraphs that say how a friend can connect

    level: float = 0  # the computer's, once the hall has said it
    text_colour: int = 0  # in TEXT_COLOURS
    key_line: bool = True
    flipped: bool = False
    advising: bool = False  # a review shows the computer's choice
    pasting: bool = False
    pages: list[Page] = field(default_factory=list)  # open over the game; the last one shows
    adviser: Adviser = field(default_factory=Adviser)
    farewell: str | None = None  # set to leave; printed afterwards
