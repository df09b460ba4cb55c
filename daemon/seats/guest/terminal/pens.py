"""The screen's hues in ANSI's eight colours, and the sequences that change between them."""

from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from teled.daemon.screen.palette import BLACK, COLOURS, GREY, is_reversed
from teled.games.view import Hue

_FRAME_INKS = {Hue.FAINT, Hue.CYAN, Hue.YELLOW, Hue.GREEN, Hue.RED, Hue.MAGENTA}


class Palette(Enum):
    """Each change of colour costs five to ten bytes, and a move on a coloured board makes many."""

    MONO = auto()
    FRAME = auto()  # the boxes, bars and messages are in colour, and the board is not
    FULL = auto()

    __hash__ = object.__hash__  # Enum's own is slow, and every span is looked up by its palette


class Pen(NamedTuple):
    ink: int = GREY
    paper: int = BLACK
    bold: bool = False
    reverse: bool = False


@cache
def pen_of(ink: Hue, paper: Hue, bold: bool, palette: Palette) -> Pen:
    is_frame = paper == Hue.BAR or (paper == Hue.SCREEN and ink in _FRAME_INKS)
    if palette is Palette.MONO or (palette is Palette.FRAME and not is_frame):
        reverse = is_reversed(ink, paper)
        return Pen(bold=bold and not reverse, reverse=reverse)
    _, number, bright, _ = COLOURS[ink]
    return Pen(number, COLOURS[paper].paper, (bold or bright) and ink != Hue.BLACK)  # not grey


@cache
def change_pen(old: Pen, new: Pen, modern: bool) -> str:
    """The shortest sequence that changes one pen into another.

    A `modern` terminal may be black on white, so it is never reset to its own colours.
    """
    if old == new:
        return ""
    if modern:
        endings = ["22"] * (old.bold > new.bold) + ["27"] * (old.reverse > new.reverse)
        return _select(endings + _additions(old, new, modern=True))
    ways = [_select(["0", *_additions(Pen(), new)])]
    # Grey on black stands for the terminal's own colours, to which only a reset returns.
    needs_reset = new.paper == BLACK and (old.paper != BLACK or new.ink == GREY != old.ink)
    if new.bold >= old.bold and new.reverse >= old.reverse and not needs_reset:
        ways.append(_select(_additions(old, new)))
    return min(ways, key=len)


def _additions(old: Pen, new: Pen, *, modern: bool = False) -> list[str]:
    codes = ["1"] * (new.bold > old.bold) + ["7"] * (new.reverse > old.reverse)
    leaves_own_colours = old.paper == BLACK != new.paper and old.ink == GREY and not modern
    codes += [f"3{new.ink}"] * (new.ink != old.ink or leaves_own_colours)
    return codes + [f"4{new.paper}"] * (new.paper != old.paper)


def _select(codes: list[str]) -> str:
    return f"\x1b[{';'.join(codes)}m"
