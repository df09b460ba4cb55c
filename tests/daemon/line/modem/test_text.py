"""A call's data when a person at a terminal is at the far end."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.line.io import Signals
from teled.daemon.line.modem import CarrierLost, Connected, Rang, Ready
from teled.daemon.line.modem.sending import MAX_WAITING_BYTES
from tests.daemon.line.modem.rigs import Office, Scripted, verbose
from tests.daemon.seats.guest.callers import visiting

WORDS = verbose("NO CARRIER")


@pytest.mark.parametrize("family", ["conexant", "zimodem"])
@pytest.mark.parametrize("keys", [b"\r", b"h8\r\n", b"\r\x00", b"no", b"+++"])
def test_keys_arrive_at_once(family, keys):
    end = Scripted(family=family).online()
    end.says(keys, after=0)
    end.wait(0.001)
    assert end.data == keys


def test_a_letter_that_could_begin_the_message_waits_only_a_moment():
    end = Scripted().online()
    end.says(b"\r\nN", after=0)
    end.wait(0.06)
    assert end.data == b"\r\nN"


@pytest.mark.parametrize("piece", [1000, 1])
@pytest.mark.parametrize(
    ("family", "message"),
    [
        ("conexant", WORDS),
        ("wifi232", verbose("NO CARRIER (00:00:05)")),
        ("zimodem", b"NO CARRIER\r\n"),
        ("zimodem", b"NO CARRIER 12\r\n"),
        ("generic", b"NO CARRIER\r\n"),
        ("generic", verbose("NO CARRIER (01:02:03)")),
    ],
)
def test_every_spelling_ends_the_call_and_no_letter_of_it_is_data(family, message, piece):
    end = Scripted(family=family, piece=piece).online()
    end.says(b"bye~" + message)
    end.wait(3)
    assert end.data in (b"bye~", b"bye~\r\n" if piece == 1 else None)
    assert end.events[-2:] == [CarrierLost(), Ready()]


def test_a_message_that_stalls_still_ends_the_call():
    end = Scripted().online()
    end.says(WORDS[:6])
    end.says(WORDS[6:], after=0.5)
    end.expect(CarrierLost)


@pytest.mark.parametrize("family", ["conexant", "zimodem"])
@pytest.mark.parametrize("baud", [300, 115200])
def test_a_guest_may_type_the_words(family, baud):
    end = Scripted(family=family, baud=baud).online()
    keys = [b"\r\n", *(bytes([letter]) for letter in b"NO CARRIER"), b"\r\n"]
    for count, key in enumerate(keys):
        end.says(key, after=count * 0.17)
    end.wait(5)
    assert end.data == WORDS
    assert CarrierLost() not in end.events


@pytest.mark.parametrize("falls", [True, False])
def test_where_dcd_works_a_guest_may_even_paste_them(falls):
    end = Scripted().online()
    end.feed(Signals(dcd=True))
    end.says(WORDS)
    end.wait(0.5)
    if falls:
        end.feed(Signals(dcd=False))
    end.wait(3)
    assert (end.data, CarrierLost() in end.events) == (b"" if falls else WORDS, falls)


def test_without_dcd_a_guest_who_pastes_them_stays_connected():
    home, guest = visiting(station={"has_dcd": False})
    guest.type(WORDS)
    guest.world.run(10)
    assert "play" in guest.command("help").lower()
    assert home.state == "connected"
    guest.port.drop_carrier()
    assert guest.world.run(5, lambda: home.state != "connected")


def test_an_inverted_dcd_neither_ends_a_call_nor_hides_its_end():
    end = Scripted().ready()
    end.feed(Signals(dcd=True))
    end.dial("1")
    end.says(verbose("CONNECT 2400"))
    end.expect(Connected)
    end.feed(Signals(dcd=False))
    assert end.events == []
    end.feed(Signals(dcd=True))
    end.says(WORDS)
    end.expect(CarrierLost)


@given(
    st.lists(st.text("+%ATat/H\r", max_size=6).map(str.encode), max_size=6),
    st.sampled_from(["+++", "%%%", "AAA"]),
)
def test_any_text_is_sent_whole_and_holds_no_escape(pieces, escape):
    end = Scripted(escape=escape).online()
    for piece in pieces:
        end.send(piece)
    end.wait(10)
    sent = b"".join(end.written)
    assert sent.translate(None, b"\x00\x11") == b"".join(pieces)
    assert b"+++" not in sent
    assert escape.encode() not in sent


def test_frames_go_out_at_once_and_unchanged():
    end = Scripted().online()
    frames = [b"~" + bytes(range(0x14, 0x7D)) + b"+}\x0b+~", b"~+A~", b"~T+~"]
    for frame in frames:
        end.send(frame)
    assert end.written == frames


@pytest.mark.parametrize("pieces", [[b"ATDT911\r"], [b"a", b"t&f\r"], [b"A/"]])
def test_an_echo_cannot_command_a_modem_that_has_just_lost_its_carrier(pieces):
    end = Scripted(piece=1).online()
    end.says(WORDS, after=0.03)
    for piece in pieces:
        end.send(piece)
    end.expect(Ready)
    assert [data for data in end.written if data != b"+++"] == [pieces[0][:1], b"ATH\r"]


def test_a_hang_up_first_sends_what_waits():
    end = Scripted().online()
    end.send(b"What a game. Later!\r\n")
    end.hang_up()
    end.expect(Ready)
    assert b"".join(end.written) == b"What a game. Later!\r\n+++ATH\r"


@pytest.mark.parametrize("pretends_to_leave", [False, True])
def test_a_guest_who_plays_the_modem_is_still_hung_up_on(pretends_to_leave):
    """Even while the driver is finding out whether the call is over."""
    a, guest = Office(lines=False).ready()
    a.dial("5550002")
    guest.expect(Rang)
    guest.answer()
    a.expect(Connected)
    a.send(b"Name:\r\n")
    a.wait(1)
    if pretends_to_leave:
        guest.send(WORDS)
        a.wait(1)
    a.hang_up()
    for _ in range(50):
        guest.send(verbose("OK"))
        a.wait(0.2)
    assert not a.modem.dcd


def test_what_waits_is_bounded():
    end = Scripted().online()
    end.send(b"at")
    end.send(b"x" * 2 * MAX_WAITING_BYTES)
    end.wait(1)
    assert len(b"".join(end.written)) == 1 + MAX_WAITING_BYTES
