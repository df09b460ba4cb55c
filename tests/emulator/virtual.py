"""Drives pure modems as a person at a terminal would."""

from teled.emulator.exchange import Exchange

OK, ERROR, RING = b"\r\nOK\r\n", b"\r\nERROR\r\n", b"\r\nRING\r\n"
CONNECT, NO_CARRIER, BUSY = b"\r\nCONNECT 2400\r\n", b"\r\nNO CARRIER\r\n", b"\r\nBUSY\r\n"


def ask(modem, line):
    """Type a command line. Return what is said at once, less the echo."""
    typed = line.encode() + b"\r"
    assert modem.write(typed) == len(typed)
    return modem.read().removeprefix(typed)


class Pair:
    """`a` is 5550001 and `b` is 5550002."""

    def __init__(self, **options):
        self.exchange = Exchange(**options)
        self.a, self.b = self.exchange.add("5550001"), self.exchange.add("5550002")

    def wait(self, seconds):
        self.exchange.advance(self.exchange.now + seconds)

    def until(self, condition):
        """Let time pass until `condition()`. Return how long that took."""
        start = self.exchange.now
        while not condition():
            assert self.exchange.deadline is not None, "nothing more will happen"
            assert self.exchange.now < start + 600
            self.exchange.advance(self.exchange.deadline)
        return self.exchange.now - start

    def next_words(self, modem):
        """The next thing that `modem` says, and the seconds until it does."""
        said = bytearray()
        seconds = self.until(lambda: said.extend(modem.read()) or said)
        return bytes(said), seconds

    def dial(self):
        self.b.write(b"ATS0=1\r")
        self.a.write(b"ATDT5550002\r")
        self.until(lambda: self.a.state == self.b.state == "online")

    def connect(self):
        self.dial()
        self.wait(0.5)
        self.a.read(), self.b.read()
        return self

    def escape(self, modem):
        self.wait(1)
        modem.write(b"+++")
        self.wait(1)
        assert modem.read() == OK

    def carry(self, data):
        """Send `data` from a to b, as fast as it is taken. Return what arrives."""
        received = bytearray()
        while data:
            data = data[self.a.write(data) :]
            self.wait(1)
            received += self.b.read()
        while self.exchange.deadline is not None:
            self.wait(1)
            received += self.b.read()
        return bytes(received)
