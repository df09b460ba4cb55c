"""Telnet's codes, and the agreeing of options (RFC 854), for a guest's line and for a port."""

from collections.abc import Collection
from typing import TypeAlias

SE, SB, WILL, WONT, DO, DONT, IAC = 240, 250, 251, 252, 253, 254, 255
BINARY, ECHO, SUPPRESS_GO_AHEAD, WINDOW_SIZE, COM_PORT = 0, 1, 3, 31, 44
VERBS = (WILL, WONT, DO, DONT)  # each is followed by an option's number
MAX_SUBOPTION_BYTES = 256

TelnetOption: TypeAlias = tuple[int, int]  # WILL or DO as this end says it, and a number

_AGREEMENT = {DO: WILL, DONT: WILL, WILL: DO, WONT: DO}
_REFUSAL = {WILL: WONT, DO: DONT}


class Negotiation:
    """One end's options. It agrees to those that are `allowed`, and refuses all others."""

    def __init__(self, allowed: Collection[TelnetOption]) -> None:
        self.agreed: set[TelnetOption] = set()  # or offered, and not refused yet
        self._allowed = allowed
        self._to_send = b""

    def offer(self, options: Collection[TelnetOption]) -> None:
        self.agreed.update(options)
        self._to_send += b"".join(bytes([IAC, *option]) for option in options)

    def hear(self, verb: int, number: int) -> None:
        """Answer only what changes an option, so that the two ends cannot loop."""
        agreement = _AGREEMENT[verb]
        option, wanted = (agreement, number), verb in (DO, WILL)
        if wanted == (option in self.agreed):
            return
        if wanted and option in self._allowed:
            self.offer([option])
        else:
            self.agreed.discard(option)
            self._to_send += bytes([IAC, _REFUSAL[agreement], number])

    def take_output(self) -> bytes:
        """Give the commands that are waiting to be sent."""
        output, self._to_send = self._to_send, b""
        return output
