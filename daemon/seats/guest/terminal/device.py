"""Joins the layers between the line and a guest's keys: Telnet, coding, key codes and probe."""

from collections import deque
from copy import copy
from typing import Self

from teled.daemon.line.deadlines import earliest
from teled.daemon.line.io import KnownTerminal
from teled.daemon.line.modem.carrier import HOLD_S, MESSAGE_BYTES
from teled.daemon.screen.layout import LARGEST, SMALLEST, fits
from teled.daemon.seats.guest.terminal import charsets
from teled.daemon.seats.guest.terminal.codings import EVEN, MARK, PLAIN
from teled.daemon.seats.guest.terminal.guess import CodingGuess
from teled.daemon.seats.guest.terminal.keys import CR, LF, NUL, CursorReport, Key, KeyDecoder
from teled.daemon.seats.guest.terminal.output import PacedOutput
from teled.daemon.seats.guest.terminal.probe import QUESTION, Probe
from teled.daemon.seats.guest.terminal.telnet import TelnetServer
from teled.daemon.seats.guest.terminal.traits import Traits
from teled.games.view import Hue

XON, XOFF = 0x11, 0x13
NETWORK_BAUD = 460_800  # a listener's --baud says nothing about its caller
FULL_SCREEN_FROM_BAUD = 1200  # at 300 baud one screen takes a minute
PAUSE_S = 0.05  # with PAUSE_BYTES, a pause that a line which is sent whole does not have
PAUSE_BYTES = 3
MAX_RETYPED = 1024  # bytes of the line that is being typed
ANSWER_S = 1.0  # with ANSWER_BYTES, how long the probe's first answer is waited for
ANSWER_BYTES = 16
MAX_UNREAD = 64 << 10  # bytes; the rest of a larger paste is dropped
PASTE_ENDS_S = 0.5  # a pause after which input is taken again
TURN_S = 0.01  # so that a paste delays nobody else, only TURN_BYTES are read in this time
TURN_BYTES = 256
LINE_BYTES = 32  # what obeying a line counts as


class GuestTerminal:
    """`telnet` is None where the line cannot be Telnet's, as inside ssh or a door."""

    def __init__(
        self, baud: int, now: float, telnet: TelnetServer | None, *, through_modem: bool = False
    ) -> None:
        self.baud = baud
        self.output = PacedOutput(baud, now, through_modem=through_modem)
        self.probe = Probe()
        self.awaited_until = 0.0  # when to stop waiting for the probe's first answer
        self.decoder = KeyDecoder(self.output.byte_time, charsets.UTF8)
        self.guess = CodingGuess()
        self.charset = charsets.ASCII  # for output; until the terminal shows it, input is UTF-8
        self._telnet, self._through_modem = telnet, through_modem
        self._reported_size: tuple[int, int] | None = None
        self._unread: deque[int] = deque()
        self._turn_ends_at, self._turn_bytes = now, 0
        self._dropping_until: float | None = None  # the rest of a paste that is too large
        self._has_overflowed = False
        self._must_erase = False  # the line that is being typed was cut
        self._line: deque[int] = deque(maxlen=MAX_RETYPED)  # as it came, since the last Return
        self._may_be_first_return = False
        self._seems_to_send_lines = False
        self._pause_at: float | None = None  # when what was typed will have had no Return behind it
        self._previous = NUL
        self._enter_at: float | None = None  # a Return that is not yet passed on

    @classmethod
    def described(cls, known: KnownTerminal, now: float) -> Self:
        terminal = cls(known.baud or NETWORK_BAUD, now, None)
        unanswered = () if known.charset else None
        terminal.probe = Probe(bool(known.speaks_ansi), None, known.charset, unanswered)
        if known.speaks_ansi is None:  # an answer will change the mode
            terminal._put(QUESTION)
            terminal.awaited_until = now
        terminal.set_charset(known.charset or charsets.ASCII)
        terminal.guess.settle(PLAIN)
        terminal.resize(*known.size)
        terminal._seems_to_send_lines = known.sends_lines
        return terminal

    @classmethod
    def restored(cls, traits: Traits, now: float) -> Self:
        telnet = TelnetServer(traits.telnet) if traits.telnet else None
        terminal = cls(traits.baud, now, telnet, through_modem=traits.through_modem)
        terminal.probe, terminal.guess = copy(traits.probe), CodingGuess(traits.codings)
        terminal.set_charset(traits.probe.charset or charsets.ASCII)
        terminal._reported_size, terminal._seems_to_send_lines = traits.size, traits.sends_lines
        if traits.after_return:
            terminal.decoder.feed(CR, now)
            terminal._previous = CR
        terminal.receive(traits.unread, now)
        return terminal

    # What is known

    @property
    def traits(self) -> Traits:
        return Traits(
            self.baud,
            self._through_modem,
            copy(self.probe),
            self.guess.tally,
            self._telnet.state if self._telnet else None,
            self._reported_size,
            self._seems_to_send_lines,
            self._previous == CR,
            bytes(self._unread),
        )

    def probe_after(self, first_return: int, now: float) -> None:
        """Begin to find out what the terminal is. It has shown itself with this byte."""
        self._may_be_first_return = True
        self._read(first_return, now)
        self._enter_at, self.awaited_until = None, now
        if self.guess.for_input.may_speak_ansi:
            self._put(QUESTION)
            bytes_s = (self.output.waiting + ANSWER_BYTES) * self.output.byte_time
            self.awaited_until = now + ANSWER_S + bytes_s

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
        size = self._reported_size or self.probe.size or SMALLEST
        is_able = self.probe.speaks_ansi and fits(*size) and not self.sends_lines
        return is_able and self.baud >= FULL_SCREEN_FROM_BAUD

    def set_charset(self, charset: str) -> None:
        self.charset = charset
        self.decoder.set_charset(charsets.CP437 if charset == charsets.CP437 else charsets.UTF8)

    # Output

    def write(self, text: str) -> None:
        """Queue text in which every character is ASCII or has been through `stand_ins.nearest`."""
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

    def receive(self, data: bytes, now: float) -> None:
        """Keep the bytes for `take_keys`."""
        if self._dropping_until is not None and now < self._dropping_until:
            self._dropping_until = now + PASTE_ENDS_S
            return
        room = MAX_UNREAD - len(self._unread)
        self._unread += data[:room]
        if len(data) > room:
            self._dropping_until, self._has_overflowed = now + PASTE_ENDS_S, True
            self._drop_last_line()

    def _drop_last_line(self) -> None:
        """What is left of it must not be obeyed."""
        to_ascii = self.guess.for_input.to_ascii
        while self._unread and to_ascii[self._unread[-1]] not in (CR, LF):
            self._unread.pop()
        self._must_erase = not self._unread

    @property
    def has_unread(self) -> bool:
        return bool(self._unread)

    def take_overflow(self) -> bool:
        """Whether input has been dropped since this was last asked."""
        has_overflowed, self._has_overflowed = self._has_overflowed, False
        return has_overflowed

    @property
    def deadline(self) -> float | None:
        """When to call `take_keys`."""
        if self._unread:
            return self._turn_ends_at if self._turn_bytes >= TURN_BYTES else 0.0
        return earliest((self._enter_at, self._pause_at, self.decoder.deadline))

    def take_keys(self, now: float) -> list[str]:
        """Some of the keys that have come. It reads no further than the end of a line."""
        keys = self._name(self.decoder.expire(now), now)
        if self._must_erase and not self.decoder.doorway:
            keys.append("ctrl u")
        self._must_erase = False
        if self._unread and now >= self._turn_ends_at:
            self._turn_ends_at, self._turn_bytes = now + TURN_S, 0
        while self._unread and self._turn_bytes < TURN_BYTES:
            if self._enter_at is not None and self._begins_next_line:
                break
            keys += self._read(self._unread.popleft(), now)
            self._turn_bytes += 1
        if self._pause_at is not None and now >= self._pause_at:
            self._pause_at, self._seems_to_send_lines = None, False
        if self._enter_at is not None and (now >= self._enter_at or self._begins_next_line):
            self._enter_at = None
            self._turn_bytes += LINE_BYTES
            keys.append("enter")
        return keys

    @property
    def _begins_next_line(self) -> bool:
        """Whether, after a Return, a byte has come that is no part of it."""
        if not self._unread:
            return False
        byte = self.guess.for_input.to_ascii[self._unread[0]]
        return self._previous != CR or byte not in (LF, NUL)

    def _read(self, raw: int, now: float) -> list[str]:
        """The keys that this byte completes, but for Return."""
        if not self._is_data(raw):
            return []
        keys = self._guess_again(raw, now)
        byte = self.guess.for_input.to_ascii[raw]
        if byte in (XON, XOFF):
            self.output.pause(now, paused=byte == XOFF)
        else:
            keys += self.decoder.feed(byte, now)
            self._follow_line(raw, byte, now)
        return self._name(keys, now)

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

    def _follow_line(self, raw: int, byte: int, now: float) -> None:
        """A first Return that ends in LF is a sign of whole lines, and CR LF is one of Telnet.

        A pause within a line shows that keys come singly after all.
        """
        if (self._previous, byte) == (CR, NUL):
            return
        if raw == LF and self._may_be_first_return and self._telnet:
            self._seems_to_send_lines = True
            if self._previous == CR:
                self._telnet.offer()
        self._previous, self._pause_at = byte, None
        if byte in (CR, LF):
            self._line.clear()
            return
        self._line.append(raw)
        self._may_be_first_return = False
        if self._seems_to_send_lines:
            self._pause_at = now + PAUSE_S + PAUSE_BYTES * self.output.byte_time

    def _name(self, keys: list[Key], now: float) -> list[str]:
        named = []
        for key in keys:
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
