"""Rows of spans as an urwid canvas, in as much colour and Unicode as the terminal has."""

import locale
import os
import re
import sys
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import groupby

import urwid

from teled.daemon.screen.rows import to_ascii
from teled.games.view import Hue, Row

# Hue -> (xterm's 256-colour number, ink of 16 colours, paper of 8).
_PALETTE = {
    Hue.SCREEN: (233, "black", "black"),
    Hue.TEXT: (252, "light gray", "light gray"),
    Hue.DIM: (246, "light gray", "light gray"),
    Hue.FAINT: (60, "dark cyan", "dark blue"),
    Hue.WHITE: (231, "white", "light gray"),
    Hue.BLACK: (16, "black", "black"),
    Hue.RED: (203, "light red", "dark red"),
    Hue.YELLOW: (221, "yellow", "brown"),
    Hue.GREEN: (114, "light green", "dark green"),
    Hue.CYAN: (81, "light cyan", "dark cyan"),
    Hue.BLUE: (33, "light blue", "dark blue"),
    Hue.MAGENTA: (213, "light magenta", "dark magenta"),
    Hue.BAR: (236, "dark blue", "dark blue"),
    Hue.WOOD: (137, "dark cyan", "dark cyan"),
    Hue.GRAIN: (94, "dark blue", "dark blue"),
    Hue.LIGHT_SQUARE: (238, "dark blue", "dark blue"),
    Hue.DARK_SQUARE: (235, "black", "black"),
    Hue.DEEP_RED: (88, "dark red", "dark red"),
    Hue.DEEP_YELLOW: (136, "brown", "brown"),
    Hue.DEEP_GREEN: (22, "dark green", "dark green"),
    Hue.DEEP_BLUE: (25, "dark blue", "dark magenta"),
}
_REVERSED_PAPERS = {Hue.BAR, Hue.BLUE, Hue.DEEP_YELLOW}  # what must stand out without colour too

_TERMINALS_BEFORE_UNICODE = ("vt", "ansi", "dumb")
_TERMINALS_BEFORE_COLOUR = re.compile(r"(vt(52|[1-4]\d\d)|dumb)(-.*)?|.*-(m|mono)")


def has_unicode() -> bool:
    """Whether the locale and the terminal's name allow UTF-8."""
    # Python quietly turns the C locale into C.UTF-8, and its UTF-8 mode is the only trace.
    coerced = sys.flags.utf8_mode and os.environ.get("LANG") in ("C", "POSIX")
    name = os.environ.get("TERM", "")
    ancient = name.startswith(_TERMINALS_BEFORE_UNICODE) and not name.startswith("vte")
    return locale.getencoding().upper() in ("UTF-8", "UTF8") and not coerced and not ancient


def is_monochrome() -> bool:
    """urwid takes any terminal to have 16 colours, and a board drawn in them would be blank."""
    named = _TERMINALS_BEFORE_COLOUR.fullmatch(os.environ.get("TERM", ""))
    return named is not None and not os.environ.get("FORCE_COLOR")


def paint(rows: Sequence[Row], columns: int, colours: int, *, unicode: bool) -> urwid.TextCanvas:
    """`rows` are already fitted to `columns`."""
    lines, styles = [], []
    for row in rows:
        line = b""
        runs: list[tuple[Hashable, int]] = []
        for style, spans in groupby(row, lambda span: (span.ink, span.paper, span.bold)):
            text = "".join(span.text for span in spans)
            data = (text if unicode else to_ascii(text)).encode()
            line += data
            runs.append((_attribute(*style, colours), len(data)))
        lines.append(line)
        styles.append(runs)
    return urwid.TextCanvas(lines, styles, maxcol=columns, check_width=False)


@cache
def _attribute(ink: Hue, paper: Hue, bold: bool, colours: int) -> urwid.AttrSpec:
    weight = ",bold" if bold else ""
    if colours >= 256:
        return urwid.AttrSpec(f"h{_PALETTE[ink][0]}{weight}", f"h{_PALETTE[paper][0]}", 256)
    if colours >= 16:
        # Bold turns black into grey on many such terminals.
        weight = "" if ink == Hue.BLACK else weight
        return urwid.AttrSpec(_PALETTE[ink][1] + weight, _PALETTE[paper][2], 16)
    reverse = ",standout" if ink == Hue.BLACK or paper in _REVERSED_PAPERS else ""
    return urwid.AttrSpec(f"default{weight}{reverse}", "default", 1)
