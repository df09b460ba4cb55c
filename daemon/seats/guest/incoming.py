"""Finds out whether a caller is another teled or a person at a terminal.

A teled greets as soon as it has a carrier. So the end that answers listens first, and speaks the
wire the moment that a frame begins. If none does, it sends readable text and goes on listening:
for a Return, which starts a guest's session, and still for a frame.

Both ends of a line may be listening like this, as on a cable. An end that hears the other's text
knows it for teled's, and speaks the wire.
"""

import re
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from msgspec import structs

from teled.daemon.line import endings
from teled.daemon.line.deadlines import earliest
from teled.daemon.line.endings import Ending
from teled.daemon.line.session import Carrier, Reception, Session, Stage
from teled.daemon.seats.guest.context import Context
from teled.daemon.seats.guest.start import GuestStart
from teled.daemon.seats.guest.terminal.telnet import TelnetServer
from teled.daemon.seats.peer.session import HELLO_TIMEOUT_S, WireStart
from teled.wire.link.stuffing import FLAG

if TYPE_CHECKING:
    # Its kinds are imported late, so that a daemon with no guest holds no screen in memory.
    from teled.daemon.seats.guest.conversation import Conversation

# How long the start of a frame is waited for. Modems report a carrier at different times.
LISTEN_S = {"modem": 2.0, "cable": 0.5, "listen": 0.5}
FRAME_S = 1.0  # with FRAME_BYTES, how long after a flag a whole frame is waited for
FRAME_BYTES = 60
RETURN_S = 30.0  # for a caller to press Return
NOISE_S = 0.3  # with NOISE_BYTES, how long after line noise a Return is taken for more of it
NOISE_BYTES = 3
RECENT_BYTES = 128  # more than a hello has

WELCOME = b"This is teled: games and chat.\r\nPress Return to begin.\r\n"
NO_GUESTS = b"This is teled, a game line for other teleds only: guests are not let in.\r\n"
HOW_TO_CALL = "This is teled, for encrypted calls only: use teled join HOST:{}{}\r\n"
NO_RETURN = "nobody greeted or pressed Return"
CHECK_SPEED = ": if somebody tried, check the speed (--baud)"
WANTS_A_MODEM = "the other end sends modem commands: if it is teled, it needs --direct"

_FROM_A_TELED = re.compile(rb"This is teled[:,] |\x1b\[6n|\n(?:Name|Secret): ")
_MODEM_COMMAND = re.compile(rb"AT(?:&?[A-Z]\d+|S\d+=\d+|[HZ])+\Z")
_CR = 0x0D  # no frame holds this, but one may hold the others below
_RETURNS = b"\r\n\x8d\x9b"  # the last two are CR with a parity bit, and an Atari's
_TYPED = frozenset(b"\0\b\t\x1b\x7f" + _RETURNS + bytes(range(0x20, 0x7E)))

Start: TypeAlias = WireStart | GuestStart  # what a reception's `successor` may be


def begin(context: Context, start: Carrier | Start, now: float) -> Reception:
    if isinstance(start, WireStart):
        return context.wire_session(start, now)
    if isinstance(start, GuestStart):
        from teled.daemon.seats.guest.session import GuestSession

        return SessionChooser(context, start.carrier, now, GuestSession(context, start, now))
    return SessionChooser(context, start, now)


class SessionChooser:
    """Takes a call's bytes and time for its `session`, which is the wire's or a guest's.

    Where home placed the call, the other end can only be a teled, so it has a `successor` at once.
    """

    def __init__(
        self, context: Context, carrier: Carrier, now: float, guest: "Conversation | None" = None
    ) -> None:
        self._context, self._carrier = context, carrier
        self._medium, self._takes_guests = context.settings.medium, context.settings.guests
        self._byte_time = 10 / carrier.baud
        self._wire_start = WireStart(carrier, context.peer.nonce())
        self._wire = context.wire_session(self._wire_start, now)
        self._guest = guest
        self._telnet = TelnetServer()
        stays_after_goodbye = carrier.stage is Stage.QUIET and self._medium == "listen"
        self._is_teled = stays_after_goodbye or not carrier.incoming
        self._recent = b""
        self._so_far: deque[tuple[float, bytes]] = deque(maxlen=RECENT_BYTES)  # as in WireStart
        self._line = b""  # typed since the last Return
        self._to_send = b""
        self._wire_expires_at = now + HELLO_TIMEOUT_S
        self._noisy_until = now
        self._return: tuple[bytes, float] | None = None  # one that counts if silence follows it
        # Without guests, a cable is there for another teled, which may be waiting to be greeted.
        greets = self._medium == "cable" and not self._takes_guests
        self._speaks_until = self._wire_expires_at if greets else None
        is_silent = self._is_teled or greets or carrier.stage is Stage.QUIET
        self._tell_at = None if is_silent else now + LISTEN_S[self._medium]
        waits = self._takes_guests and carrier.stage is not Stage.QUIET
        self._give_up_at = now + RETURN_S if waits else self._wire_expires_at
        if carrier.terminal and not guest:
            self._begin_login(None, now)

    @property
    def session(self) -> Session:
        return self._guest or self._wire

    @property
    def successor(self) -> Start | None:
        if self._guest:
            return self._guest.successor
        return self._wire_start if self._is_teled else None

    @property
    def is_private(self) -> bool:
        return self._guest.is_private if self._guest else not self._is_teled

    @property
    def has_unread_keys(self) -> bool:
        return self._guest is not None and self._guest.terminal.has_unread

    @property
    def is_answering(self) -> bool:
        return self._guest is not None and self._guest.terminal.deadline is not None

    @property
    def deadline(self) -> float | None:
        if self._guest or self._is_teled:
            return self._guest.deadline if self._guest else None
        next_step = (self._speaks_until, self._wire.deadline)
        times = (
            *((self._tell_at,) if self._speaks_until is None else next_step),
            self._return[1] if self._return else None,
            self._give_up_at,
        )
        return earliest(times)

    def receive(self, data: bytes, now: float) -> None:
        if self._is_teled:
            so_far = (*self._wire_start.so_far, (now, data))
            self._wire_start = structs.replace(self._wire_start, so_far=so_far)
            return
        if self._guest and (self._medium == "listen" or self._carrier.terminal):
            self._guest.receive(data, now)  # no line noise can have passed for a Return
            return
        recent = self._recent + data
        self._recent = recent[-RECENT_BYTES:]
        self._wire.receive(data, now)
        is_known = self._guest and self._guest.peer
        greeted = self._wire.stats.frames_received or (
            not is_known and _FROM_A_TELED.search(recent)
        )
        if greeted and not (self._guest and self._guest.ending):  # a call that is ending stays so
            self._meet_teled(data, b"".join(recent.partition(FLAG)[1:]), now)
            return
        self._so_far.append((now, data[-RECENT_BYTES:]))
        if self._guest:
            self._guest.receive(data, now)
        else:
            self._listen(data, now)

    def resize(self, columns: int, rows: int) -> None:
        if self._guest:
            self._guest.terminal.resize(columns, rows)

    def advance(self, now: float) -> bytes:
        if self._return and now >= self._return[1]:
            self._hear_return(self._return[0], 0, now)
        if self._guest:
            self._guest = self._guest.following(now)
            return self._guest.advance(now)
        if self._is_teled:
            return b""
        if now >= self._give_up_at:
            if self._takes_guests:
                why = self._wire.clue or NO_RETURN + CHECK_SPEED * (self._medium != "listen")
                self._wire.drop(Ending("no_opponent", why))
            self._wire.advance(now)  # which ends it, and says what was heard
        if self._wire.over:
            return b""
        if self._speaks_until is not None and now < self._speaks_until:
            if hello := self._wire.advance(now):
                self._so_far.append((now, b""))
            return hello
        self._speaks_until = None
        if self._tell_at is not None and now >= self._tell_at:
            origin = self._carrier.origin
            if origin and self._context.guest.refusal(origin):
                return self._begin_login(None, now).advance(now)  # which says so, and ends
            self._tell()
        data, self._to_send = self._to_send, b""
        return self._telnet.take_output() + data if self._takes_guests else data

    def _listen(self, data: bytes, now: float) -> None:
        for place, byte in enumerate(data):
            if not self._telnet.is_data(byte):
                continue
            line = self._line
            self._line = b"" if byte in _RETURNS else line[-RECENT_BYTES:] + bytes([byte])
            if byte in _RETURNS and self._takes_guests and _MODEM_COMMAND.search(line):
                self._wire.clue, self._noisy_until = WANTS_A_MODEM, now + self._quiet_s
            elif byte in _RETURNS and now >= self._noisy_until:
                if byte == _CR or self._medium == "listen":
                    self._hear_return(data, place, now)
                    return
                self._return = self._return or (bytes([byte]), now + self._quiet_s)
            elif byte not in _TYPED:
                self._return, self._noisy_until = None, now + self._quiet_s
                if byte in FLAG and self._tell_at is not None and self._speaks_until is None:
                    self._speaks_until = now + FRAME_S + FRAME_BYTES * self._byte_time

    @property
    def _quiet_s(self) -> float:
        return NOISE_S + NOISE_BYTES * self._byte_time

    def _tell(self) -> None:
        self._tell_at = self._speaks_until = None
        if self._wire.speaks_wire:
            self._wire.speaks_wire = False
            self._to_send = WELCOME if self._takes_guests else self._how_to_call()

    def _how_to_call(self) -> bytes:
        settings = self._context.settings
        if self._medium != "listen":
            return NO_GUESTS
        port = settings.port.rpartition(":")[2]
        return HOW_TO_CALL.format(port, f" or ssh -p {port} HOST" * settings.ssh).encode()

    def _hear_return(self, data: bytes, place: int, now: float) -> None:
        self._return = None
        if not self._takes_guests:
            if self._medium != "cable" or not data.strip(_RETURNS):  # not a login prompt, say
                self._tell()
            return
        self._tell()
        self._begin_login(data[place], now).receive(data[place + 1 :], now)

    def _begin_login(self, first_return: int | None, now: float) -> "Conversation":
        from teled.daemon.seats.guest.login import Login
        from teled.daemon.seats.guest.terminal.device import NETWORK_BAUD, GuestTerminal

        if known := self._carrier.terminal:
            terminal = GuestTerminal.described(known, now)
        else:
            baud = NETWORK_BAUD if self._medium == "listen" else self._carrier.baud
            terminal = GuestTerminal(baud, now, self._telnet, through_modem=self._medium == "modem")
            terminal.output.put(self._to_send)
        if first_return is not None:
            terminal.probe_after(first_return, now)
        self._guest = Login(self._context, self._carrier, terminal, now)
        return self._guest

    def _meet_teled(self, data: bytes, frames: bytes, now: float) -> None:
        """`data` has just come, and `frames` are the recent bytes from their first flag on."""
        if guest := self._guest:  # line noise was taken for a Return
            guest.drop(endings.RESTARTED)
            if guest.peer:  # or on a cable, a teled has taken the terminal's place
                return
            frames = b""  # they may hold what was typed at a prompt, and the teled will greet again
        self._is_teled = self._wire.speaks_wire = True
        self._guest = self._return = None
        carrier = replace(self._carrier, stage=Stage.SEEKING)
        so_far = _last_bytes([*self._so_far, (now, data)], len(frames))
        self._wire_start = WireStart(carrier, self._wire_start.nonce, so_far)


def _last_bytes(so_far: list[tuple[float, bytes]], size: int) -> tuple[tuple[float, bytes], ...]:
    """Leave out all that came before them, which somebody may have typed."""
    kept: deque[tuple[float, bytes]] = deque()
    for then, data in reversed(so_far):
        if size > 0 or not data:
            kept.appendleft((then, data[-size:]))
        size -= len(data)
    return tuple(kept)
