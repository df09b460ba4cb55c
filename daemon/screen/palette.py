"""The colour of each hue, on a local terminal and on a guest's."""

from typing import NamedTuple

from teled.games.view import Hue

BLACK, RED, GREEN, BROWN, BLUE, MAGENTA, CYAN, GREY = range(8)  # ANSI's numbers


class Colour(NamedTuple):
    xterm: int  # of 256 colours
    ink: int  # of ANSI's eight
    bright: bool  # whether the ink is
    paper: int  # of ANSI's eight


COLOURS = {
    Hue.SCREEN: Colour(233, BLACK, False, BLACK),
    Hue.TEXT: Colour(252, GREY, False, GREY),
    Hue.DIM: Colour(246, GREY, False, GREY),
    Hue.FAINT: Colour(60, CYAN, False, BLUE),
    Hue.WHITE: Colour(231, GREY, True, GREY),
    Hue.BLACK: Colour(16, BLACK, False, BLACK),
    Hue.RED: Colour(203, RED, True, RED),
    Hue.YELLOW: Colour(221, BROWN, True, BROWN),
    Hue.GREEN: Colour(114, GREEN, True, GREEN),
    Hue.CYAN: Colour(81, CYAN, True, CYAN),
    Hue.BLUE: Colour(33, BLUE, True, BLUE),
    Hue.MAGENTA: Colour(213, MAGENTA, True, MAGENTA),
    Hue.BAR: Colour(236, BLUE, False, BLUE),
    Hue.WOOD: Colour(137, CYAN, False, CYAN),
    Hue.GRAIN: Colour(94, BLUE, False, BLUE),
    Hue.LIGHT_SQUARE: Colour(238, BLUE, False, BLUE),
    Hue.DARK_SQUARE: Colour(235, BLACK, False, BLACK),
    Hue.DEEP_RED: Colour(88, RED, False, RED),
    Hue.DEEP_YELLOW: Colour(136, BROWN, False, BROWN),
    Hue.DEEP_GREEN: Colour(22, GREEN, False, GREEN),
    Hue.DEEP_BLUE: Colour(25, BLUE, False, MAGENTA),
}


def is_reversed(ink: Hue, paper: Hue) -> bool:
    """Whether text must stand out, in reverse video, where there is no colour."""
    return ink == Hue.BLACK or paper in (Hue.BAR, Hue.BLUE, Hue.DEEP_YELLOW)
