"""People at terminals, on virtual time."""

import pyte

from tests.simulation.world import World

QUIET_S = 0.95
PATIENCE_S = 60
SEVEN_BITS = bytes(range(128)) * 2
KEYS = {"up": b"\x1b[A", "down": b"\x1b[B", "right": b"\x1b[C", "left": b"\x1b[D"}
KEYS |= {"f1": b"\x1bOP", "f3": b"\x1bOR", "f4": b"\x1bOS", "f6": b"\x1b[17~"}


class Teletype:
    """A terminal that answers nothing. A world polls it as it does a host."""

    name, state, deadline = "terminal", "", None

    def __init__(self, world, port, *, enter=b"\r", parity=None):
        self.world, self.port, self.enter, self.parity = world, port, enter, parity
        self.received = b""
        self.text = ""  # the same, without parity
        self.received_at = 0.0
        self._read = 0
        world.hosts.append(self)

    def poll(self):
        if data := self.port.read():
            self.received += data
            self.text += data.translate(SEVEN_BITS).decode()
            self.received_at = self.world.now
            self.show(data)
        return bool(data)

    def show(self, data):
        pass

    def type(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        self.port.write(self.parity.encode(data) if self.parity else data)

    def type_keys(self, *keys):
        for key in keys:
            self.type(KEYS.get(key, key))

    def expect(self, words, seconds=60):
        """Wait for these words. Gives all that came since the last such wait."""
        found = self.world.run(seconds, lambda: words in self.text[self._read :])
        assert found, f"no {words!r} in {self.text[self._read :]!r}"
        start, self._read = self._read, self.text.index(words, self._read) + len(words)
        return self.text[start : self._read]

    def settle(self):
        """Wait until nothing has come for a while, and give what came since the last wait."""
        began = self.world.now
        while (left := max(began, self.received_at) + QUIET_S - self.world.now) > 1e-6:
            self.world.run(left)
            if self.world.now > began + PATIENCE_S:
                break  # a clock on the screen never stops
        start, self._read = self._read, len(self.received)
        return self.text[start:]

    def line(self, text):
        self.type(text.encode() + self.enter)

    def command(self, text):
        self.settle()
        self.line(text)
        self.world.run((len(text) + 25) * 10 / self.world.baud)
        return self.settle()

    def dial(self, host):
        if not self.world.direct:
            self.world.reach("idle", host)
            self.port.write(b"ATDT%b\r" % host.number.encode())
            self.expect("CONNECT")
        return self

    def sign_in(self, name="Guest", password="", *, secret=None, welcomed=False):
        if not welcomed:
            self.expect("Press Return")
        self.line("")
        if secret:
            self.expect("Secret:")
            self.line(secret)
        self.expect("Name:")
        self.line(name)
        is_new = "new name" in self.expect("Password:")
        self.line(password)
        if is_new and password:
            self.expect("Again:")
            self.line(password)
        self.world.run(40 * 10 / self.world.baud)
        return self.settle()


class Screen(pyte.Screen):
    def feed(self, text):
        pyte.Stream(self).feed(text)

    def report_device_status(self, mode, **private):
        self.answer(b"\x1b[%d;%dR" % (self.cursor.y + 1, min(self.cursor.x + 1, self.columns)))


class AnsiTerminal(Teletype):
    def __init__(self, world, port, *, charset="utf-8", size=(80, 24), obeys_c1=False, **options):
        super().__init__(world, port, **options)
        self.screen = Screen(*size)
        self.screen.answer = self.type
        self._stream = pyte.ByteStream(self.screen)
        self._charset, self._obeys_c1 = charset, obeys_c1

    def show(self, data):
        if self._charset == "ascii":
            data = data.translate(SEVEN_BITS)
        if self._obeys_c1:
            data = data.replace(b"\x9b", b"\x1b[")
        self._stream.feed(data.decode("cp437").encode() if self._charset == "cp437" else data)

    @property
    def shown(self):
        return "\n".join(self.screen.display)

    def press(self, *keys):
        """Gives how many bytes the keys caused."""
        before = len(self.received)
        self.type_keys(*keys)
        self.settle()
        return len(self.received) - before

    def see(self, words):
        self.settle()
        assert words in self.shown, self.shown


def add_terminal(world, kind=Teletype, **options):
    """On the cable's next end, or with a modem of its own."""
    return kind(world, world._device(str(5550001 + world._devices), None, None), **options)


def connected(home, kind=Teletype, *, origin="192.0.2.1", known=None, **options):
    """A terminal that has just reached a listener. `known` is what ssh or a door says of it."""
    return kind(home.world, home.world.socket_to(home, origin, known), **options)


def called(kind=Teletype, *, medium="modem", baud=2400, station=None, **options):
    """A station that takes guests, and a terminal that has just reached it."""
    line = {"direct": True} if medium != "modem" else {"fast": True}
    world = World(baud=baud, tick=0.01, **line)
    settings = {"name": "Home", "guests": True} | (station or {})
    if medium == "listen":
        home = world.add(modems=0, listens=True, **settings)
        return home, connected(home, kind, **options)
    home = world.add(**settings)
    return home, add_terminal(world, kind, **options).dial(home)


def visiting(kind=Teletype, *, password="", **options):
    """The same, signed in."""
    home, guest = called(kind, **options)
    guest.sign_in(password=password)
    assert home.state == "connected"
    return home, guest
