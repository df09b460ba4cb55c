"""Drivers on virtual time: against a script of bytes, or against the emulator."""

from teled.daemon.line.io import PortOpened, Received, SetBaud, SetDtr, Signals, Write
from teled.daemon.line.modem import Connected, Data, Driver, ModemSettings, Ready
from teled.emulator.exchange import Exchange

PATIENCE_S = 300


def verbose(*lines):
    return b"".join(b"\r\n%s\r\n" % line.encode() for line in lines)


SET_UP = b"ATE0V1Q0S0=0S2=43S12=50X4&C1&D2S7=50&K0S0?\r"
PLAIN = {
    b"ATI\r": verbose("2400", "OK"),
    b"ATI3\r": verbose("teled Hayes modem emulator", "OK"),
    SET_UP: verbose("000", "OK"),
}


class End:
    """A driver and all that it has given."""

    def __init__(self, baud=2400, flow="none", **settings):
        self.driver = Driver(ModemSettings(**settings), baud, flow)
        self.events = []
        self.port = []

    def take(self, outputs):
        for output in outputs:
            if isinstance(output, Write | SetDtr | SetBaud):
                self.port.append(output)
                self.perform(output)
            else:
                self.events.append(output)

    def feed(self, item):
        self.take(self.driver.feed(item, self.now))

    def dial(self, number=None, command=None):
        self.take(self.driver.dial(self.now, number=number, command=command))

    def answer(self, command=None):
        self.take(self.driver.answer(self.now, command))

    def command(self, command):
        self.take(self.driver.command(self.now, command))

    def hang_up(self):
        self.take(self.driver.hang_up(self.now))

    def send(self, data):
        self.take(self.driver.send(data, self.now))

    def expect(self, kind):
        """Run until an event of this kind, and drop those before it."""
        limit = self.now + PATIENCE_S
        while not any(isinstance(event, kind) for event in self.events):
            assert self.step(limit), f"no {kind} among {self.events}"
        while not isinstance(event := self.events.pop(0), kind):
            pass
        return event

    def wait(self, seconds):
        limit = self.now + seconds
        while self.step(limit):
            pass

    @property
    def written(self):
        return [output.data for output in self.port if isinstance(output, Write)]

    @property
    def data(self):
        return b"".join(event.data for event in self.events if isinstance(event, Data))


class Scripted(End):
    """`replies` maps what is written to its answer, or answers. Other commands get `default`."""

    def __init__(self, replies=None, default=b"\r\nOK\r\n", piece=1000, **options):
        super().__init__(**options)
        self.replies = {b"ATDT1\r": b"", b"ATA\r": b""} | PLAIN | (replies or {})
        self.default = default
        self.piece = piece
        self.now = 0.0
        self.coming = []
        self.feed(PortOpened())

    def perform(self, output):
        if isinstance(output, Write):
            default = self.default if output.data.upper().startswith(b"AT") else b""
            reply = self.replies.get(output.data, default)
            self.says(reply.pop(0) if isinstance(reply, list) else reply)

    def says(self, data, after=0.01):
        """Have the modem send bytes, `piece` of them a read."""
        for count, start in enumerate(range(0, len(data), self.piece)):
            self.coming.append((self.now + after + count * 0.004, data[start : start + self.piece]))
        self.coming.sort(key=lambda read: read[0])

    def step(self, limit):
        read_at = self.coming[0][0] if self.coming else None
        times = [time for time in (read_at, self.driver.deadline, limit) if time is not None]
        self.now = max(self.now, min(times))
        if read_at is not None and read_at <= self.now:
            self.feed(Received(self.coming.pop(0)[1]))
        else:
            self.take(self.driver.tick(self.now))
        return self.now < limit

    def ready(self):
        self.expect(Ready)
        self.port.clear()
        return self

    def online(self):
        self.ready().dial("1")
        self.says(verbose("CONNECT 2400"))
        self.expect(Connected)
        self.port.clear()
        return self


class Emulated(End):
    """One end of an `Office`."""

    def __init__(self, office, modem, lines, **options):
        super().__init__(**options)
        self.step = office.step
        self.exchange = office.exchange
        self.modem = modem
        self.lines = lines  # whether the port carries DTR and DCD
        self.dcd = False

    @property
    def now(self):
        return self.exchange.now

    def perform(self, output):
        if isinstance(output, Write):
            assert self.modem.write(output.data) == len(output.data)
        elif isinstance(output, SetDtr) and self.lines:
            self.modem.set_dtr(output.high)

    def hear(self):
        if data := self.modem.read():
            self.feed(Received(data))
        if self.lines and self.modem.dcd != self.dcd:
            self.dcd = self.modem.dcd
            self.feed(Signals(self.dcd))
        return bool(data)


class Office:
    """Two drivers, `a` on 5550001 and `b` on 5550002, with their ports just opened."""

    def __init__(
        self, baud=2400, personality="plain", fast=False, lines=True, model=None, **settings
    ):
        line = {"model": model} if model else {}
        self.exchange = Exchange(baud=baud, personality=personality, fast=fast, **line)
        self.ends = self.a, self.b = [
            Emulated(self, self.exchange.add(number), lines, baud=baud, **settings)
            for number in ("5550001", "5550002")
        ]
        for end in self.ends:
            end.feed(PortOpened())

    def step(self, limit):
        if self.a.hear() | self.b.hear():  # a modem may answer at the moment that it is asked
            return True
        times = [self.exchange.deadline, limit, *(end.driver.deadline for end in self.ends)]
        soonest = min(time for time in times if time is not None)
        self.exchange.advance(max(soonest, self.exchange.now))
        for end in self.ends:
            end.hear()
            end.take(end.driver.tick(end.now))
        return self.exchange.now < limit

    def ready(self):
        for end in self.ends:
            end.expect(Ready)
        return self.ends
