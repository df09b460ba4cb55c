"""Key codes, Telnet, and any bytes at all."""

from random import Random

import pytest

from teled.daemon.line.io import KnownTerminal
from teled.daemon.seats.guest.terminal.device import GuestTerminal
from teled.daemon.seats.guest.terminal.keys import CursorReport, KeyDecoder
from teled.daemon.seats.guest.terminal.telnet import TelnetServer
from tests.daemon.seats.guest import fuzzing
from tests.daemon.seats.guest.callers import called

CHARACTER_MODE = b"\xff\xfb\x01\xff\xfb\x03"


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (b"\x1b[V\x1b[U\x1b[K\x1b[H\x1b[11~\x1b[21~", "page up,page down,end,home,f1,f10"),
        (b"\x1bOP\x1bOQ\x1bOw\x1bOx", "f1,f2,f3,f4"),
        (b"\0H\0K\0;\0D\r\0H", "up,left,f1,f10,enter,H"),
        (b"\x1bOA\x1b[5~\x1b[F\x1b[[A", "up,page up,end,f1"),
        (b"\r\n\n\r\0\n\r\r", "enter,enter,enter,enter,enter"),
        (b"\x08\x7f\t\x10", "backspace,backspace,tab,ctrl p"),
        (b"\x1bx\x1b\x1b", "esc,x,esc,esc"),
        (b"\x1b[1;5Aa\x1b[1\rb\x1b[", "a,enter,b"),
        ("é\u202e\x85".encode() + b"\xe2\rc", "é,enter,c"),
    ],
    ids=["syncterm", "dos", "doorway", "unix", "return", "control", "esc", "unknown", "utf-8"],
)
def test_key_codes(data, keys):
    decoder = KeyDecoder(0.001, "utf-8")
    decoder.doorway = True
    found = [key for byte in data for key in decoder.feed(byte, 0)] + decoder.expire(9)
    assert found == keys.split(",")


def test_a_cursor_report_is_no_key():
    decoder = KeyDecoder(0.001, "utf-8")
    assert [k for byte in b"\x1b[24;80R" for k in decoder.feed(byte, 0)] == [CursorReport(24, 80)]


def test_telnet_commands_are_taken_out_and_answered_once():
    server = TelnetServer()
    sent = b"a\xff\xfb\x1f\xff\xfa\x1f\0\xff\xff\0\r\xff\xf0b\xff\xfd\x01\xff\xfd\x01\xff\xf1c"
    assert bytes(filter(server.is_data, sent)) == b"abc"
    assert server.take_output() == CHARACTER_MODE + b"\xff\xfd\x1f"
    assert server.size == (255, 13)


@pytest.mark.parametrize("medium", ["listen", "modem"])
def test_a_client_that_negotiates_gets_character_mode(medium):
    _, guest = called(medium=medium, enter=b"\r\0")
    guest.settle()
    guest.type(b"\xff\xfd\x03")
    guest.sign_in("Echoed", welcomed=medium == "listen")
    assert guest.received.count(CHARACTER_MODE) == guest.text.count("Name: Echoed") == 1


@pytest.mark.parametrize("medium", ["listen", "modem", "cable"])
@pytest.mark.parametrize(("enter", "is_telnet"), [(b"\r\n", True), (b"\n", False)])
def test_a_client_that_sends_whole_lines_is_known_by_its_late_answer(medium, enter, is_telnet):
    _, guest = called(medium=medium, enter=enter)
    guest.expect("Press Return")
    guest.line("")
    guest.expect("Name:")
    guest.line("\x1b[3;1RShown")
    guest.expect("Password:")
    assert guest.text.count("Shown") == guest.text.count("Shown is a new name")
    assert "may show what you type" in guest.text
    assert (CHARACTER_MODE in guest.received) == is_telnet
    guest.type(b"\xff\xfd\x01\xff\xfd\x03" * is_telnet)
    assert ("SYSTEM MESSAGE" in guest.command("")) == is_telnet


def test_a_client_that_passes_for_telnet_and_does_not_negotiate_gets_line_mode():
    _, guest = called(medium="listen", enter=b"\r\n")
    guest.line("")
    guest.expect("Name:")
    guest.line("\x1b[3;1RSocat")
    guest.expect("Password:")
    assert "Type play" in guest.command("")
    assert "board" not in guest.command("board")


@pytest.mark.parametrize("seed", range(len(fuzzing.GUEST_INPUT)))
def test_damaged_input_breaks_nothing(seed):
    random = Random(seed)
    for _ in range(10):
        data = bytearray(fuzzing.GUEST_INPUT[seed])
        for _ in range(3):
            place = random.randrange(len(data) // 2, len(data))
            data[place:place] = random.randbytes(random.randint(1, 20))
        fuzzing.guest_input(bytes(data))


def test_telnet_is_known_when_return_is_pressed_twice():
    _, guest = called(medium="listen", enter=b"\r\n")
    guest.line("")
    guest.expect("[6n")
    guest.line("\x1b[3;1R")
    guest.expect("Name:")
    assert CHARACTER_MODE in guest.received


@pytest.mark.parametrize(
    ("pieces", "pause", "keys"),
    [
        ([b"\x1b", b"[", b"1", b"7", b"~"], 0.4, ["f6"]),
        ([b"\x1b[", b"A"], 3, ["up"]),
        ([b"\x1bO", b"P"], 3, ["f1"]),
        ([b"\0", b"H"], 0.4, ["up"]),
        ([b"\r", b"\0H"], 0.3, ["enter", "up"]),
        ([b"\xc3", b"\xa9"], 30, ["é"]),
        ([b"\x1b", b"[A"], 2, ["esc", "up"]),
        ([b"\x1b", b"Ok"], 2, ["esc", "O", "k"]),
    ],
)
def test_a_key_that_comes_in_pieces_is_read_whole(pieces, pause, keys):
    decoder = KeyDecoder(0.001, "utf-8")
    decoder.doorway = True
    timed = [(byte, place * pause) for place, piece in enumerate(pieces) for byte in piece]
    assert [key for byte, now in timed for key in decoder.feed(byte, now)] == keys


@pytest.mark.parametrize(
    ("known", "suits", "size"),
    [
        ({"size": (80, 25)}, True, (80, 25)),
        ({"size": (0, 0)}, True, (80, 24)),
        ({"size": (9999, 9999)}, True, (104, 32)),
        ({"size": (0, 23)}, False, (80, 23)),
        ({"speaks_ansi": False}, False, (80, 24)),
    ],
)
def test_a_terminal_that_is_described_is_asked_nothing(known, suits, size):
    terminal = GuestTerminal.described(KnownTerminal(charset="cp437", **known), 0.0)
    terminal.ask_more()
    terminal.write("─")
    assert terminal.transmit(0.0) == b"\xc4"
    terminal.receive(b"\x82\x14", 0.0)
    assert terminal.take_keys(0.0) == ["é", "ctrl t"]
    assert (terminal.suits_full_screen, terminal.screen_size) == (suits, size)
