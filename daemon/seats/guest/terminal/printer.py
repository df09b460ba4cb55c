"""Prints lines and edits a typed one, using no control character that a teletype lacks."""

import wcwidth

from teled.daemon.seats.guest.terminal.charsets import nearest
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.screen.rows import printable, width

COLUMNS = 39  # some 40-column screens start a new line as soon as the last column is filled
MAX_TYPED = 250  # characters in one line


class Printer:
    def __init__(self, terminal: GuestTerminal) -> None:
        self.hiding = False  # what is typed is not shown
        self._terminal = terminal
        self._prompt: str | None = None  # while a line is being asked for
        self._prompt_shown = False
        self._typed = ""

    def say(self, text: str, indent: str = "") -> None:
        """Print a paragraph. A line that is being typed is shown again by `show_prompt`."""
        text = nearest(printable(text), self._terminal.charset)
        self.print(wcwidth.wrap(text, COLUMNS, subsequent_indent=indent, break_on_hyphens=False))

    def print(self, lines: list[str]) -> None:
        """Print lines as they are."""
        shown = "".join(nearest(printable(line), self._terminal.charset) + "\r\n" for line in lines)
        self._terminal.write("\r\n" * self._prompt_shown + shown)
        self._prompt_shown = False

    def ask(self, prompt: str, *, hiding: bool = False) -> None:
        self._prompt, self.hiding = prompt, hiding

    def stop_asking(self) -> None:
        self._prompt, self._typed, self.hiding = None, "", False

    def show_prompt(self) -> None:
        if self._prompt is not None and not self._prompt_shown:
            self._prompt_shown = True
            self._terminal.write(self._prompt + ("" if self.hiding else self._shown(self._typed)))

    def press(self, key: str, now: float) -> str | None:
        """Gives the line once Return ends it."""
        self.show_prompt()
        echoes = self._terminal.needs_echo(now)
        if key == "enter":
            line, self._typed, self._prompt_shown = self._typed, "", False
            self._terminal.write("\r\n" * echoes)
            return line
        before = self._typed
        if len(key) == 1:
            self._typed = (before + key)[:MAX_TYPED]
        elif key == "backspace":
            self._typed = before[:-1]
        elif key in ("ctrl u", "ctrl x", "ctrl c"):
            self._typed = ""
        if echoes and not self.hiding:
            erased, added = before[len(self._typed) :], self._typed[len(before) :]
            self._terminal.write("\b \b" * width(self._shown(erased)) + self._shown(added))
        return None

    def _shown(self, text: str) -> str:
        return nearest(printable(text), self._terminal.charset)
