"""Rows of spans as an urwid canvas, in as much colour and Unicode as the terminal has."""

import locale
import os
import re
import sys
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import groupby

import urwid

from teled.daemon.screen.palette import COLOURS, is_reversed
from teled.daemon.screen.rows import to_ascii
from teled.games.view import Hue, Row

# urwid's names for ANSI's eight colours, and for their bright forms.
_NAMES = "black,dark red,dark green,brown,dark blue,dark magenta,dark cyan,light gray"
_BRIGHT_NAMES = "dark gray,light red,light green,yellow,light blue,light magenta,light cyan,white"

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
    front, back = COLOURS[ink], COLOURS[paper]
    if colours >= 256:
        return urwid.AttrSpec(f"h{front.xterm}{weight}", f"h{back.xterm}", 256)
    if colours >= 16:
        # Bold turns black into grey on many such terminals.
        weight = "" if ink == Hue.BLACK else weight
        name = (_BRIGHT_NAMES if front.bright else _NAMES).split(",")[front.ink]
        return urwid.AttrSpec(name + weight, _NAMES.split(",")[back.paper], 16)
    reverse = ",standout" if is_reversed(ink, paper) else ""
    return urwid.AttrSpec(f"default{weight}{reverse}", "default", 1)
