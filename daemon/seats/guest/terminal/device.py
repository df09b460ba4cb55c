"""Joins the layers between the line and a guest's keys: Telnet, parity, key codes and the probe."""

from collections.abc import Iterator

from teled.daemon.line.deadlines import earliest
from teled.daemon.seats.guest.terminal import charsets
from teled.daemon.seats.guest.terminal.keys import CR, LF, CursorReport, Key, KeyDecoder
from teled.daemon.seats.guest.terminal.output import PacedOutput
from teled.daemon.seats.guest.terminal.parity import Parity
from teled.daemon.seats.guest.terminal.probe import Probe
from teled.daemon.seats.guest.terminal.telnet import TelnetServer
from teled.daemon.line.modem.carrier import HOLD_S, MESSAGE_BYTES

XON, XOFF = 0x11, 0x13
NETWORK_BAUD = 460_800  # a listener's --baud says nothing about its caller
FULL_SCREEN_FROM_BAUD = 1200  # at 300 baud one screen takes a minute
KEY_GAP_S = 0.15  # with KEY_GAP_BYTES, the longest pause within one key's bytes
KEY_GAP_BYTES = 3
LINE_FEED_BYTES = 3  # with HOLD_S, how soon after its CR the LF of a CR LF has come


class GuestTerminal:
    """`first_return` is the byte with which the caller showed itself."""

    def __init__(
        self, telnet: TelnetServer, first_return: int, medium: str, baud: int, now: float
    ) -> None:
        self._on_network, self._through_modem = medium == "listen", medium == "modem"
        baud = NETWORK_BAUD if self._on_network else baud
        self.baud = baud
        self.output = PacedOutput(baud, now, through_modem=self._through_modem)
        byte_time = self.output.byte_time
        self.probe = Probe(byte_time)
        self.decoder = KeyDecoder(KEY_GAP_S + KEY_GAP_BYTES * byte_time, charsets.UTF8)
        self.charset = charsets.ASCII  # for output; until the terminal shows it, input is UTF-8
        self.took_text = False  # the last byte was typed text or an erasure
        self._telnet = telnet
        self._parity = Parity(first_return)
        self._sends_lines = False  # it shows what is typed by itself, and sends it on Return
        self._has_typed = False
        self._previous = 0
        self._enter_at: float | None = None  # a Return that is not yet passed on

    @property
    def sends_lines(self) -> bool:
        return not self._telnet.echoes if self._telnet.active else self._sends_lines

    @property
    def suits_full_screen(self) -> bool:
        is_able = self.probe.speaks_ansi and self.probe.is_large_enough and not self.sends_lines
        return is_able and self.baud >= FULL_SCREEN_FROM_BAUD

    def needs_echo(self, now: float) -> bool:
        return not self.sends_lines and now >= self.probe.held_until

    def set_charset(self, charset: str) -> None:
        self.charset = charset
        self.decoder.set_charset(charsets.CP437 if charset == charsets.CP437 else charsets.UTF8)

    # Output

    def write(self, text: str) -> None:
        """Queue text in which every character is ASCII or has been through `charsets.nearest`."""
        self.output.put(text.encode(self.charset, "replace"))

    def ask_more(self) -> None:
        """Ask what is still unknown of an ANSI terminal. The cursor must be on an empty line."""
        self.probe.held_until = 0.0
        if not self.sends_lines:
            self.output.put(self.probe.ask_more(seven_bits=self._parity.in_use))

    def transmit(self, now: float) -> bytes:
        return self._telnet.take_output() + self._parity.add(self.output.take(now))

    # Input

    @property
    def deadline(self) -> float | None:
        """When to call `due_keys`."""
        times = (self._enter_at, self.decoder.deadline)
        return earliest(times)

    @property
    def is_within_code(self) -> bool:
        """Whether the last byte left an escape sequence or a Telnet command unfinished."""
        return self.decoder.deadline is not None or self._telnet.is_within_command

    def due_keys(self, now: float) -> list[str]:
        keys = self._name(self.decoder.expire(now), now)
        return keys + self._release_enter() if now >= (self._enter_at or 0) else keys

    def each_byte(self, data: bytes) -> Iterator[int]:
        """The bytes that came together. Give each to `read` before taking the next."""
        return self._parity.each_byte(data)

    def read(self, raw: int, now: float) -> list[str]:
        """The keys that this byte completes."""
        self.took_text = False
        speaks_telnet = self._telnet.active or not self._parity.in_use
        if speaks_telnet and not self._telnet.is_data(raw):
            return []
        byte = self._parity.strip(raw)
        if byte in (XON, XOFF):
            self.output.pause(now, paused=byte == XOFF)
            return []
        keys = self.decoder.feed(byte, now)
        self.took_text = self.decoder.took_text
        if byte == LF:
            self._note_line_feed(now)
        self._previous = byte
        return (self._release_enter() if self.took_text else []) + self._name(keys, now)

    def learn_from(self, raw: int) -> None:
        """Take note of a byte that is no part of a password."""
        self._parity.learn(raw)
        self._has_typed |= self.took_text

    def note_single_key(self, now: float) -> None:
        """Text has come with no Return behind it, so the caller does not send whole lines."""
        if now >= self.probe.held_until:
            self._sends_lines = False

    def _note_line_feed(self, now: float) -> None:
        was_held = now < self.probe.held_until
        is_first_return = not (self._has_typed or self.probe.speaks_ansi)
        if was_held and self._previous == CR:
            self._telnet.begin()
        elif was_held or (self._on_network and is_first_return):
            self._sends_lines = True

    def _name(self, keys: list[Key], now: float) -> list[str]:
        named = []
        for key in keys:
            named += self._release_enter()
            if isinstance(key, CursorReport):
                self._hear(key, now)
            elif key == "enter":
                self._enter_at = now + self._enter_delay(now)
            else:
                named.append(key)
        return named

    def _hear(self, report: CursorReport, now: float) -> None:
        known = self.probe.charset
        self.probe.hear(report, now)
        if now < self.probe.awaited_until:
            self._sends_lines = False
        if self.probe.charset and not known:
            self.set_charset(self.probe.charset)

    def _enter_delay(self, now: float) -> float:
        """A modem's NO CARRIER begins with CR LF, which must not enter a half-typed line."""
        if self._through_modem:
            return HOLD_S + MESSAGE_BYTES * self.output.byte_time
        is_held = now < self.probe.held_until and not self._on_network
        return HOLD_S + LINE_FEED_BYTES * self.output.byte_time if is_held else 0.0

    def _release_enter(self) -> list[str]:
        waiting, self._enter_at = self._enter_at, None
        return [] if waiting is None else ["enter"]
