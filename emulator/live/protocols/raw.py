"""Plain TCP, whose methods every other protocol has too."""

from teled.emulator.port import Port


class RawProtocol:
    """The bytes alone, with no control lines."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._received = bytearray()
        self._to_send = bytearray()

    @property
    def backlog(self) -> int:
        """Bytes of replies that `take` has yet to hand over."""
        return len(self._to_send)

    def receive(self, data: bytes) -> None:
        self._received += data

    def next_data(self) -> bytes:
        """Obey the commands before the next data, and return that data, if it has arrived."""
        data = bytes(self._received)
        self._received.clear()
        return data

    def take(self) -> bytes:
        """All that is to be sent to the peer."""
        self._read_port()
        data = bytes(self._to_send)
        self._to_send.clear()
        return data

    def _read_port(self) -> None:
        self._to_send += self._port.read()
