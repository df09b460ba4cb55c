"""Flow control between a modem and its computer, as &K picks it."""

from teled.emulator.network.channel import BUFFER_BYTES

HARDWARE, SOFTWARE = 3, 4  # values of &K
XON, XOFF = b"\x11", b"\x13"
STOP_BELOW_BYTES, GO_ABOVE_BYTES = BUFFER_BYTES // 4, BUFFER_BYTES * 3 // 4  # of room


class FlowControl:
    def __init__(self) -> None:
        self.rts = True
        self.xoff = False  # from the computer
        self._full = False

    def computer_is_ready(self, mode: int) -> bool:
        return self.rts if mode == HARDWARE else not (mode == SOFTWARE and self.xoff)

    def clear_to_send(self, mode: int) -> bool:
        return not (self._full and mode == HARDWARE)

    def sift(self, data: bytes, mode: int) -> bytes:
        """Obey any XON and XOFF in `data`, and return the rest."""
        if mode != SOFTWARE or not (XON in data or XOFF in data):
            return data
        self.xoff = data.rfind(XOFF) > data.rfind(XON)
        return data.translate(None, XON + XOFF)

    def follow(self, room: int, mode: int) -> bytes | None:
        """If `room` means that the computer should now stop or go on, the bytes that say so."""
        full = room < (GO_ABOVE_BYTES if self._full else STOP_BELOW_BYTES)
        if full == self._full:
            return None
        self._full = full
        return (XOFF if full else XON) if mode == SOFTWARE else b""
