"""Joins the layers between the line and a guest's keys: Telnet, coding, key codes and probe."""

from collections import deque
from typing import NamedTuple

from teled.daemon.line.deadlines import earliest
from teled.daemon.line.modem.carrier import HOLD_S, MESSAGE_BYTES
from teled.daemon.screen.layout import LARGEST, SMALLEST, fits
from teled.daemon.seats.guest.terminal import charsets
from teled.daemon.seats.guest.terminal.codings import EVEN, MARK, PLAIN
from teled.daemon.seats.guest.terminal.guess import CodingGuess
from teled.daemon.seats.guest.terminal.keys import CR, LF, NUL, CursorReport, Key, KeyDecoder
from teled.daemon.seats.guest.terminal.output import PacedOutput
from teled.daemon.seats.guest.terminal.probe import Probe
from teled.daemon.seats.guest.terminal.telnet import TelnetServer
from teled.games.view import Hue

XON, XOFF = 0x11, 0x13
NETWORK_BAUD = 460_800  # a listener's --baud says nothing about its caller
FULL_SCREEN_FROM_BAUD = 1200  # at 300 baud one screen takes a minute
PAUSE_S = 0.05  # with PAUSE_BYTES, a pause that a line which is sent whole does not have
PAUSE_BYTES = 3
MAX_RETYPED = 1024  # bytes of the line that is being typed


class Description(NamedTuple):
    """What somebody else, such as a bulletin board, has found out about a terminal."""

    ansi: bool
    charset: str = charsets.CP437
    columns: int = SMALLEST[0]
    rows: int = SMALLEST[1]


class GuestTerminal:
    """`telnet` is None where the line cannot be Telnet's, as inside ssh or a door."""

    def __init__(self, medium: str, baud: int, now: float, telnet: TelnetServer | None) -> None:
        self._through_modem = medium == "modem"
        self.baud = NETWORK_BAUD if medium == "listen" else baud
        self.output = PacedOutput(self.baud, now, through_modem=self._through_modem)
        self.probe = Probe(self.output.byte_time)
        self.decoder = KeyDecoder(self.output.byte_time, charsets.UTF8)
        self.guess = CodingGuess()
        self.charset = charsets.ASCII  # for output; until the terminal shows it, input is UTF-8
        self.took_text = False  # the last byte was typed text or an erasure
        self._telnet = telnet
        self._reported_size: tuple[int, int] | None = None
        self._line: deque[int] = deque(maxlen=MAX_RETYPED)  # as it came, since the last Return
        self._may_be_first_return = True
        self._seems_to_send_lines = False
        self._pause_at: float | None = None  # when what was typed will have had no Return behind it
        self._previous = 0
        self._enter_at: float | None = None  # a Return that is not yet passed on

    # What is known

    def probe_after(self, first_return: int, now: float) -> None:
        """Begin to find out what the terminal is. It has shown itself with this byte."""
        self.guess.hear(first_return)
        if self.guess.for_input.may_speak_ansi:
            output = self.output
            sent_at = max(now, output.clear_at) + output.waiting * output.byte_time
            self._put(self.probe.ask(sent_at))

    def describe(self, description: Description) -> None:
        """Take this for true, and ask the terminal nothing."""
        self.probe.assume(speaks_ansi=description.ansi, charset=description.charset)
        self.set_charset(description.charset)
        self.guess.settle(PLAIN)
        self.resize(description.columns, description.rows)

    def resize(self, columns: int, rows: int) -> None:
        """Take the window's size, as ssh or Telnet reports it. A 0 means that it is not known."""
        self._reported_size = columns or SMALLEST[0], rows or SMALLEST[1]

    @property
    def screen_size(self) -> tuple[int, int]:
        """The columns and rows to draw on. A window that reports no size may shrink unseen."""
        columns, rows = self._reported_size or SMALLEST
        return min(columns, LARGEST[0]), min(rows, LARGEST[1])

    @property
    def sends_lines(self) -> bool:
        """Whether it shows what is typed by itself, and sends it on Return."""
        if self._telnet and self._telnet.active:
            return not self._telnet.echoes
        return self._seems_to_send_lines

    @property
    def suits_full_screen(self) -> bool:
        size = self._reported_size or self.probe.size
        is_able = self.probe.speaks_ansi and fits(*size) and not self.sends_lines
        return is_able and self.baud >= FULL_SCREEN_FROM_BAUD

    def set_charset(self, charset: str) -> None:
        self.charset = charset
        self.decoder.set_charset(charsets.CP437 if charset == charsets.CP437 else charsets.UTF8)

    # Output

    def write(self, text: str) -> None:
        """Queue text in which every character is ASCII or has been through `charsets.nearest`."""
        self._put(text.encode(self.charset, "replace"))

    def set_ink(self, ink: Hue) -> None:
        """Colour the lines that follow, on a terminal whose coding has colours."""
        self.output.put(self.guess.for_output.inks.get(ink, b""))

    def ask_more(self) -> None:
        """Ask what is still unknown of an ANSI terminal. The cursor must be on an empty line."""
        if not self.sends_lines:
            self._put(self.probe.ask_more(seven_bits=self.guess.for_output is not PLAIN))

    def transmit(self, now: float) -> bytes:
        return (self._telnet.take_output() if self._telnet else b"") + self.output.take(now)

    def _put(self, data: bytes) -> None:
        self.output.put(self.guess.for_output.encode(data))

    # Input

    @property
    def deadline(self) -> float | None:
        """When to call `due_keys`."""
        return earliest((self._enter_at, self._pause_at, self.decoder.deadline))

    @property
    def is_within_code(self) -> bool:
        """Whether the last byte left an escape sequence or a Telnet command unfinished."""
        in_command = self._telnet is not None and self._telnet.is_within_command
        return self.decoder.deadline is not None or in_command

    def due_keys(self, now: float) -> list[str]:
        if self._pause_at is not None and now >= self._pause_at:
            self._pause_at, self._seems_to_send_lines = None, False
        keys = self._name(self.decoder.expire(now), now)
        return keys + self._release_enter() if now >= (self._enter_at or 0) else keys

    def read(self, raw: int, now: float) -> list[str]:
        """The keys that this byte completes."""
        self.took_text = False
        if not self._is_data(raw):
            return []
        keys = self._guess_again(raw, now)
        byte = self.guess.for_input.to_ascii[raw]
        if byte in (XON, XOFF):
            self.output.pause(now, paused=byte == XOFF)
            return self._name(keys, now)
        keys += self.decoder.feed(byte, now)
        self.took_text = self.decoder.took_text
        self._follow_line(raw, byte)
        return (self._release_enter() if self.took_text else []) + self._name(keys, now)

    def learn_from_pause(self, now: float) -> None:
        """The last byte is no part of a password. A pause after it shows that keys come singly."""
        if self._seems_to_send_lines and self._line:
            self._pause_at = now + PAUSE_S + PAUSE_BYTES * self.output.byte_time

    def _is_data(self, raw: int) -> bool:
        telnet = self._telnet
        if telnet is None or (self.guess.for_input in (EVEN, MARK) and not telnet.active):
            return True  # with those parities, DEL has the code of Telnet's escape
        is_data = telnet.is_data(raw)
        if telnet.size:
            self.resize(*telnet.size)
        return is_data

    def _guess_again(self, raw: int, now: float) -> list[Key]:
        """If the guess changes, gives the keys that type the line again as it now reads."""
        guess = self.guess
        if self.probe.speaks_ansi or self.decoder.doorway:
            return []
        before = guess.for_input, guess.for_output
        guess.hear(raw)
        if guess.for_output is not before[1]:
            self.output.put(guess.for_output.opening)
        if (guess.for_input, guess.for_output) == before or not self._line:
            return []
        self.decoder.reset()
        line = bytes(self._line).translate(guess.for_input.to_ascii)
        keys = [key for byte in line for key in self.decoder.feed(byte, now)]
        edits = ("backspace", "ctrl u")
        return ["ctrl u", *(key for key in keys if len(key) == 1 or key in edits)]

    def _follow_line(self, raw: int, byte: int) -> None:
        """A first Return that ends in LF is a sign of whole lines, and CR LF is one of Telnet."""
        self._pause_at = None
        if byte in (CR, LF):
            self._line.clear()
        elif byte != NUL or self._previous != CR:
            self._line.append(raw)
            self._may_be_first_return = False
        if raw == LF and self._may_be_first_return and self._telnet:
            self._seems_to_send_lines = True
            if self._previous == CR:
                self._telnet.offer()
        self._previous = byte

    def _name(self, keys: list[Key], now: float) -> list[str]:
        named = []
        for key in keys:
            named += self._release_enter()
            if isinstance(key, CursorReport):
                self._hear(key)
            elif key == "enter":
                self._enter_at = now + self._enter_delay
            else:
                named.append(key)
        return named

    def _hear(self, report: CursorReport) -> None:
        known = self.probe.charset
        self.probe.hear(report)
        self.guess.settle(self.guess.for_input)
        if self.probe.charset and not known:
            self.set_charset(self.probe.charset)

    @property
    def _enter_delay(self) -> float:
        """A modem's NO CARRIER begins with CR LF, which must not enter a half-typed line."""
        return HOLD_S + MESSAGE_BYTES * self.output.byte_time if self._through_modem else 0.0

    def _release_enter(self) -> list[str]:
        waiting, self._enter_at = self._enter_at, None
        return [] if waiting is None else ["enter"]
