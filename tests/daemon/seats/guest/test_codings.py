"""Commodores, Ataris, and guesses about a terminal that later keys put right."""

from random import Random

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.seats.guest.terminal.codings import ODD, PETSCII, PLAIN
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.printer import Printer
from tests.daemon.seats.guest.callers import Teletype, called, visiting
from tests.daemon.seats.guest.figures import pente_moves

INKS = {0x05: "white", 0x98: "grey", 0x9E: "yellow", 0x9F: "cyan"}


class HomeComputer(Teletype):
    """Keeps in `text` what its screen shows, and in `inks` the colours that each sign has had."""

    def __init__(self, world, port):
        super().__init__(world, port, enter=self.RETURN)
        self.ink, self.inks = None, {}

    def poll(self):
        data = self.port.read()
        self.received += data
        self.received_at = self.world.now if data else self.received_at
        for byte in data:
            if bytes([byte]) == self.ERASE:
                self.text = self.text[:-1]
            else:
                sign = "\n" if bytes([byte]) == self.RETURN else self.sign(byte)
                self.text += sign
                self.inks.setdefault(sign, set()).add(self.ink)
        return bool(data)

    def dial(self, host):
        if not self.world.direct:
            self.world.reach("idle", host)
            self.port.write(b"ATDT%b\r" % host.number.encode())
        self.expect(self.WELCOME)
        return self

    def settle(self):
        start = self._read
        super().settle()
        self._read = len(self.text)
        return self.text[start:]

    def log_in(self, name):
        for keys in (b"", name, b""):
            self.type(keys + self.RETURN)
            self.world.run(4)


class Commodore(HomeComputer):
    RETURN, ERASE, WELCOME = b"\r", b"\x14", "pRESS rETURN"

    def sign(self, byte):
        self.ink = INKS.get(byte, self.ink)
        if 0xC1 <= byte <= 0xDA:
            return chr(byte - 0x80)
        return chr(byte).swapcase() if 0x20 <= byte < 0x7B else "\\" * (byte == 0xDF)

    def line(self, text):
        self.type(bytes(ord(c.upper()) + 0x80 * c.isupper() for c in text) + self.RETURN)


class Atari(HomeComputer):
    RETURN, ERASE, WELCOME = b"\x9b", b"\x7e", "Press Return"

    def sign(self, byte):
        return chr(byte) if 0x20 <= byte < 0x7B and byte != 0x60 else "?" * (byte != 0xFD)


def chat(home):
    return "".join(each.text for each in home.heard(schema.ChatText) if each.side == "away")


@pytest.mark.parametrize("medium", ["modem", "cable", "listen"])
@pytest.mark.parametrize(
    ("kind", "keys"), [(Commodore, "C1 44 58 14 41"), (Atari, "41 64 78 7E 61")]
)
def test_a_home_computer_logs_in_and_chats_with_nothing_set_up(medium, kind, keys):
    home, guest = called(kind, medium=medium, baud=1200)
    guest.log_in(bytes.fromhex(keys))
    assert home.status.peer.name == "Ada"
    assert ": Ada\n" in guest.text
    guest.command("say Hello There")
    assert chat(home) == "Hello There\n"
    home.do(methods.SendChat("Café {~} \x93\x7d\n"))
    assert "Home: Cafe (-) )\n" in guest.settle()
    assert "needs an ANSI" in guest.command("screen")


@pytest.mark.parametrize("kind", [Commodore, Atari])
def test_a_whole_game_fits_forty_columns(kind):
    home, guest = called(kind, medium="listen")
    guest.log_in(b"\xc1DA" if kind is Commodore else b"Ada")
    start = len(guest.text)
    guest.command("play pente")
    for ply, move in enumerate(pente_moves(3)):
        home.do(methods.MakeMove(move)) if ply % 2 else guest.command(move.lower())
    for line in ("board", "play laser", "board", "help"):
        guest.command(line)
    shown = guest.text[start:]
    assert " won " in shown
    assert "M\\" in shown
    assert "?" not in shown
    assert max(map(len, shown.splitlines())) < 40


def test_a_commodore_gets_the_board_in_colour():
    home, guest = called(Commodore, medium="listen")
    guest.log_in(b"\xc1DA")
    guest.command("play pente")
    guest.command("k10")
    home.do(methods.MakeMove("L10"))
    guest.settle()
    guest.inks.clear()
    guest.command("board")
    assert b"\x0e" in guest.received
    assert (guest.inks["X"], guest.inks["O"]) == ({"yellow"}, {"cyan", "white"})
    assert "grey" in guest.inks["."]
    assert guest.ink == "white"


def test_a_commodore_that_shows_itself_late_loses_nothing():
    home, guest = called(Commodore, medium="listen")
    guest.log_in(b"ADA")
    guest.type(b"SAY DOWN\x11 AND HOME\x13\x11 ARE NO FLOW\x14\x14\x14\x14\x13")
    guest.line("Keys")
    assert "say down and home are no Keys\n" in guest.settle()
    assert chat(home) == "down and home are no Keys\n"


def typed_line(data):
    terminal = GuestTerminal(9600, 0.0, None)
    terminal.probe_after(0x0D, 0.0)
    printer = Printer(terminal)
    terminal.receive(data, 0.0)
    keys = []
    while terminal.has_unread:
        keys += terminal.take_keys(0.0)
    return [printer.press(key) for key in keys][-1], terminal.guess.for_output


@pytest.mark.parametrize(
    ("data", "text", "coding"),
    [
        (b"MR \xc1DA", "mr Ada", PETSCII),
        (b"\xc1CE", "Ace", PLAIN),  # or ACE, with odd parity
        (b"\xcdC\xc3OY AND \xcfTHERS", "McCoy and Others", PETSCII),
        (ODD.encode(b"GUEST"), "GUEST", ODD),
        (ODD.encode(b"Ada"), "Ada", ODD),
        ("ÉMILE".encode(), "ÉMILE", PLAIN),
        (b"\x14ada", "ada", PLAIN),
        (b"A\xc4DA\bA", "ADA", PLAIN),
    ],
)
def test_a_line_is_read_in_the_coding_that_all_of_it_bears_out(data, text, coding):
    assert typed_line(data + b"\r") == (text, coding)


def test_line_noise_does_not_overturn_a_guess():
    random = Random(1)
    for _ in range(200):
        noise = random.randbytes(3)
        assert typed_line(b"hello there" + noise + b"\r\rok\r") == ("ok", PLAIN)


@pytest.mark.parametrize("medium", ["listen", "modem"])
@pytest.mark.parametrize("enter", [b"\r\n", b"\n"])
def test_single_keys_are_all_shown_whatever_return_is(medium, enter):
    _, guest = called(medium=medium, enter=enter)
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Name: ")
    for key in "Ada":
        guest.type(key)
        assert guest.settle() == key
    assert "may show" not in guest.command("")


def test_a_client_that_refuses_the_echo_is_told_that_its_password_shows():
    _, guest = called(medium="listen")
    guest.type(b"\xff\xfd\x03\xff\xfe\x01")
    guest.sign_in()
    assert "may show what you type.\r\nPassword:" in guest.text
    assert "may show" not in visiting(medium="listen")[1].text
