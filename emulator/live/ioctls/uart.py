"""What each serial-port ioctl does to an emulated modem. See tty_ioctl(4)."""

import termios
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Protocol

import trio

from teled.emulator.live.connector import Connector
from teled.emulator.live.ioctls.server import Ioctl
from teled.emulator.port import Signals

# Python's termios lacks the first two, and has the others only on Linux.
TIOCSBRK, TIOCCBRK, TCSBRKP, TIOCMIWAIT, TIOCGICOUNT = 0x5427, 0x5428, 0x5425, 0x545C, 0x545D
TCSBRK, TCFLSH = 0x5409, 0x540B
DTR, RTS, CTS, DSR = termios.TIOCM_DTR, termios.TIOCM_RTS, termios.TIOCM_CTS, termios.TIOCM_DSR
DCD, RI = termios.TIOCM_CD, termios.TIOCM_RI
DRAIN_POLL_S = 0.01


class Output(Protocol):
    """What the program has written to the pty."""

    async def catch_up(self) -> int:
        """Give the modem all that it has room for, and return how many bytes are left."""

    def discard(self) -> None: ...


class Uart:
    """DSR is high for as long as the modem is plugged in."""

    def __init__(self, connector: Connector, output: Output) -> None:
        self._realtime, self._modem = connector.realtime, connector.modem
        self._output = output
        self._signals = self._modem.signals
        self._changes: Counter[int] = Counter()  # by line
        self._changed = trio.Event()

    def reset(self) -> None:
        """The port has been opened."""
        self._signals = self._modem.signals

    def notice(self, signals: Signals) -> None:
        changed = _bits(signals) ^ _bits(self._signals)
        self._signals = signals
        if changed:
            self._changes.update(line for line in (CTS, RI, DCD) if line & changed)
            self._changed.set()
            self._changed = trio.Event()

    async def answer(self, call: Ioctl) -> bool:
        await self._output.catch_up()
        await HANDLERS[call.request](self, call)
        return call.request != TCFLSH  # only the kernel can discard the program's input

    def _lines(self) -> int:
        return _bits(self._modem.signals) | DTR * self._modem.dtr | RTS * self._modem.rts

    async def get_lines(self, call: Ioctl) -> None:
        call.write_ints(self._lines())

    async def set_lines(self, call: Ioctl) -> None:
        lines = call.read_int()
        if call.request == termios.TIOCMBIS:
            lines |= self._lines()
        elif call.request == termios.TIOCMBIC:
            lines = self._lines() & ~lines
        with self._realtime:
            self._modem.set_dtr(bool(lines & DTR))
            self._modem.set_rts(bool(lines & RTS))

    async def wait_for_change(self, call: Ioctl) -> None:
        before = self._changes.copy()
        while not any(line & call.argument for line in self._changes - before):
            await self._changed.wait()

    async def count_changes(self, call: Ioctl) -> None:
        """Fill in serial_icounter_struct. Bytes and errors are not counted."""
        lines = (self._changes[line] for line in (CTS, DSR, RI, DCD))
        call.write_ints(*lines, *[0] * 5, self._signals.breaks, *[0] * 10)

    async def count_output(self, call: Ioctl) -> None:
        call.write_ints(await self._output.catch_up())

    async def flush(self, call: Ioctl) -> None:
        if call.argument in (termios.TCOFLUSH, termios.TCIOFLUSH):
            self._output.discard()

    async def drain_and_break(self, call: Ioctl) -> None:
        """TCSBRK with an argument is tcdrain. A BREAK has no length, so TIOCCBRK does nothing."""
        while call.request != TIOCCBRK and await self._output.catch_up():  # noqa: ASYNC110
            await trio.sleep(DRAIN_POLL_S)
        if call.request in (TIOCSBRK, TCSBRKP) or (call.request, call.argument) == (TCSBRK, 0):
            with self._realtime:
                self._modem.send_break()


HANDLERS: dict[int, Callable[[Uart, Ioctl], Awaitable[None]]] = {
    termios.TIOCMGET: Uart.get_lines,
    **dict.fromkeys((termios.TIOCMSET, termios.TIOCMBIS, termios.TIOCMBIC), Uart.set_lines),
    TIOCMIWAIT: Uart.wait_for_change,
    TIOCGICOUNT: Uart.count_changes,
    termios.TIOCOUTQ: Uart.count_output,
    TCFLSH: Uart.flush,
    **dict.fromkeys((TCSBRK, TCSBRKP, TIOCSBRK, TIOCCBRK), Uart.drain_and_break),
}


def _bits(signals: Signals) -> int:
    return DSR | CTS * signals.cts | RI * signals.ri | DCD * signals.dcd
