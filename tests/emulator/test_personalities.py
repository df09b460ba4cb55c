"""Each odd modem is odd in the way that its name says."""

import pytest

from teled.emulator.faults import Faults
from teled.emulator.personality import Personality
from tests.emulator.virtual import CONNECT, ERROR, NO_CARRIER, OK, RING, Pair, ask


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("numeric", b"AT\r", b"AT\r0\r"),
        ("quiet", b"AT\r", b"AT\r"),
        ("no-echo", b"AT\r", OK),
        ("No-Echo, numeric", b"AT\r", b"0\r"),
        ("double-ok", b"ATZ\r", b"ATZ\r" + OK + OK),
        ("picky", b"ATV1&K3\r", b"ATV1&K3\r" + ERROR),
        ("abort-no-carrier", b"ATA\r", b"ATA\r" + NO_CARRIER),
    ],
)
def test_replies(name, typed, said):
    pair = Pair(personality=name)
    pair.a.write(typed)
    pair.wait(1)
    if pair.a.state == "answering":
        pair.a.write(b" ")
    assert pair.a.read() == said


@pytest.mark.parametrize(
    ("name", "lines"),
    {
        "bare-connect": "CONNECT",
        "reliable": "CONNECT 2400/REL",
        "v34": "CONNECT 31200/ARQ/V34/LAPM/V42BIS",
        "chatty": "RINGING|CARRIER 2400|PROTOCOL: LAP-M|COMPRESSION: V.42BIS|CONNECT 2400",
        "voice": "VOICE",
        "delayed": "DELAYED",
        "blacklisted": "BLACKLISTED",
        "spaced-dial-tone": "NO DIAL TONE",
    }.items(),
)
def test_results_of_a_dial(name, lines):
    pair = Pair(personality=name, faults=Faults(no_dialtone="tone" in name))
    ask(pair.b, "ATS0=1"), ask(pair.a, "ATD5550002")
    pair.wait(30)
    assert pair.a.read().decode() == "".join(f"\r\n{line}\r\n" for line in lines.split("|"))


def test_caller_id_early_and_terse():
    pair = Pair(personality="terse-caller-id,early-caller-id")
    ask(pair.b, "AT+VCID=1"), ask(pair.a, "ATD5550002")
    assert pair.next_words(pair.b)[0] == b"\r\nDATE=0101\r\nTIME=0000\r\nNMBR=5550001\r\n" + RING


def test_a_trickle_comes_a_byte_at_a_time_and_data_waits_its_turn():
    pair = Pair(personality="trickle,no-echo")
    pair.dial()
    pair.b.write(b"x")
    assert [pair.next_words(pair.a)[0] for _ in range(17)] == [bytes([b]) for b in CONNECT + b"x"]


def test_junk_is_in_the_same_read_as_connect():
    pair = Pair(personality="junk,no-echo")
    pair.dial()
    assert pair.a.read()[:-12] == CONNECT


@pytest.mark.parametrize(("name", "dcd"), [("dcd-low", False), ("dcd-high", True)])
def test_dcd_is_stuck(name, dcd):
    pair = Pair(personality=name)
    assert pair.a.dcd == pair.connect().a.dcd == dcd


def test_dtr_is_ignored():
    pair = Pair(personality="no-dtr").connect()
    pair.a.set_dtr(False)
    assert pair.carry(b"still") == b"still"


@pytest.mark.parametrize("cut", range(11))
def test_no_guard_obeys_a_command_in_the_data(cut):
    pair, data = Pair(personality="no-guard,no-echo").connect(), b"say+++ATH\r"
    pair.a.write(data[:cut]), pair.a.write(data[cut:])
    pair.wait(5)
    assert (pair.a.read(), pair.b.state) == (OK, "idle")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match=r"no personality 'rude'.*chatty"):
        Pair(personality="rude")


def test_the_speed_in_a_personalitys_text_can_have_a_width():
    pair = Pair(personality=Personality(connect="CONNECT {baud:05d}"))
    ask(pair.b, "ATS0=1"), ask(pair.a, "ATDT5550002")
    assert pair.next_words(pair.a)[0] == b"\r\nCONNECT 02400\r\n"
