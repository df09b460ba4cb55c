"""Prints lines and edits a typed one, using no control character that a teletype lacks."""

import re
from functools import lru_cache

import wcwidth

from teled.daemon.screen.rows import printable, width
from teled.daemon.seats.guest.terminal.codings import ERASE
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.stand_ins import nearest
from teled.games.view import Hue

COLUMNS = 39  # some 40-column screens start a new line as soon as the last column is filled
MAX_TYPED = 1000  # characters in one line
_ERASE_LINE_ABOVE = "\x1b[A\r\x1b[K"

# In a small diagram a row begins with its number. A side's piece is X or O, or ends in 1 or 2.
_ROW = re.compile(r"(\d[\d ])(.*)")
_INKS = {r"\.": Hue.DIM, r"X|\S\S1": Hue.YELLOW, r"O|\S\S2": Hue.CYAN}


class Printer:
    def __init__(self, terminal: GuestTerminal) -> None:
        self.hiding = False  # what is typed is not shown
        self._terminal = terminal
        self._prompt: str | None = None  # while a line is being asked for
        self._prompt_shown = False
        self._typed = ""
        self._excess = 0  # characters typed beyond the most that are kept
        self._echoed = ""  # what this end has shown of that

    def say(self, text: str, indent: str = "") -> None:
        """Print a paragraph. A line that is being typed is shown again by `show_prompt`."""
        self._write_lines(_paragraph(text, indent, self._terminal.charset))

    def print(self, lines: list[str]) -> None:
        """Print lines as they are."""
        self._write_lines("".join(self._shown(line) + "\r\n" for line in lines))

    def _write_lines(self, shown: str) -> None:
        self._terminal.write("\r\n" * self._prompt_shown + shown)
        self._prompt_shown = False

    def print_board(self, lines: list[str]) -> None:
        """Print a small diagram, with each side in its colour where the terminal has colours."""
        self.print([])
        ink = Hue.TEXT
        for line in lines:
            for text, wanted in _coloured(self._shown(line)):
                if wanted is not ink:
                    self._terminal.set_ink(ink := wanted)
                self._terminal.write(text)
            self._terminal.write("\r\n")
        self._terminal.set_ink(Hue.TEXT)

    def ask(self, prompt: str, *, hiding: bool = False) -> None:
        self._prompt, self.hiding = prompt, hiding

    def stop_asking(self) -> None:
        self._prompt, self._typed, self._excess, self.hiding = None, "", 0, False

    def show_prompt(self) -> None:
        """Show the prompt, and whatever has been typed behind it and does not show yet."""
        if self._prompt is None:
            return
        if not self._prompt_shown:
            self._prompt_shown, self._echoed = True, ""
            self._terminal.write(self._prompt)
        if not (self.hiding or self._terminal.sends_lines):
            typed, kept = self._shown(self._typed), self._echoed
            while not typed.startswith(kept):
                kept = kept[:-1]
            self._terminal.write(ERASE * width(self._echoed[len(kept) :]) + typed[len(kept) :])
            self._echoed = typed

    def press(self, key: str) -> str | None:
        """Gives the line once Return ends it."""
        if key == "enter":
            return self._finish_line()
        if len(key) == 1 and len(self._typed) < MAX_TYPED:
            self._typed += key
        elif len(key) == 1 or (key == "backspace" and self._excess):
            self._excess += 1 if len(key) == 1 else -1
            return None
        elif key == "backspace":
            self._typed = self._typed[:-1]
        elif key in ("ctrl u", "ctrl x", "ctrl c"):
            self._typed, self._excess = "", 0
        self.show_prompt()
        return None

    def _finish_line(self) -> str | None:
        self.show_prompt()
        line, self._typed, self._prompt_shown = self._typed, "", False
        if not self._terminal.sends_lines:
            self._terminal.write("\r\n")
        elif self.hiding and self._terminal.probe.speaks_ansi:
            self._terminal.write(_ERASE_LINE_ABOVE)
        if not self._excess:
            return line
        self._excess = 0
        self.say(f"That line is too long, so nothing was done. The most is {MAX_TYPED} characters.")
        return None

    def _shown(self, text: str) -> str:
        return nearest(printable(text), self._terminal.charset)


@lru_cache(maxsize=64)  # wrapping is slow, and a shout is the same for hundreds of guests
def _paragraph(text: str, indent: str, charset: str) -> str:
    text = nearest(printable(text), charset)
    if 0 < width(text) <= COLUMNS:
        return f"{text}\r\n"
    lines = wcwidth.wrap(
        text, COLUMNS, subsequent_indent=indent, break_on_hyphens=False, line_break="ascii"
    )
    return "".join(f"{line}\r\n" for line in lines)


def _coloured(line: str) -> list[tuple[str, Hue]]:
    if not (row := _ROW.fullmatch(line)):
        return [(line, Hue.TEXT)]
    squares = re.findall(r"\s*\S+", row[2])
    return [(row[1], Hue.TEXT), *((square, _ink_of(square.strip())) for square in squares)]


def _ink_of(square: str) -> Hue:
    return next((ink for look, ink in _INKS.items() if re.fullmatch(look, square)), Hue.TEXT)
