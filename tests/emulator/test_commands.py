"""Command lines, results and configuration."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.emulator.modem.profile import is_basic
from tests.emulator.virtual import ERROR, NO_CARRIER, OK, Pair, ask


def text(words):
    return b"\r\n%s\r\n" % words


TYPED_AND_SAID = {
    "bare AT": (b"AT\r", OK),
    "lower case": (b"ats7?\r", text(b"050") + OK),
    "mixed case after the prefix": (b"ATs7?\r", text(b"050") + OK),
    "a mixed prefix starts nothing": (b"At\raT\r", b""),
    "a bare terminator": (b"\r\r\n", b""),
    "nothing runs before the terminator": (b"ATS7?\n", b""),
    "bytes before AT": (b"\x00~+++AAAT\r", OK),
    "spaces inside": (b"AT S 7 = 1 2  S7 ?\r", text(b"012") + OK),
    "control characters inside": (b"ATS\n7\x00?\r", text(b"050") + OK),
    "CR LF endings": (b"AT\r\nAT\r\n", OK + OK),
    "erasing": (b"ATS8\b7?\r", text(b"050") + OK),
    "erasing stops at the prefix": (b"ATJ\b\b\b\r", OK),
    "S5 picks the eraser": (b"ATS5=127\rATJ\x7f\r", OK + OK),
    "255 characters fit": (b"AT" + b"M" * 255 + b"\r", OK),
    "256 do not, and none of them runs": (b"ATV0" + b"M" * 254 + b"\r", ERROR),
    "a long line is silent until its end": (b"AT" + b"M" * 999, b""),
    "a long line can be erased back": (b"AT" + b"M" * 257 + b"\b\b\r", OK),
    "A/ repeats at once": (b"ATS7?\rA/a/", (text(b"050") + OK) * 3),
    "A/ with nothing to repeat": (b"A/", OK),
    "an omitted number is 0": (b"ATV\r", b"0\r"),
    "an omitted value is 0": (b"ATS6=S6?\r", text(b"000") + OK),
    "leading zeros": (b"ATS007=00009S7?\r", text(b"009") + OK),
    "left to right, one result": (b"ATS7=1S7?S7=2S7?\r", text(b"001") + text(b"002") + OK),
    "the first error stops the line": (b"ATS7=9JS7=8\rATS7?\r", ERROR + text(b"009") + OK),
    "so does bad syntax": (b"ATS7=9$S7=8\rATS7?\r", ERROR + text(b"009") + OK),
    "a refused value changes nothing": (b"ATS7=256\rATS7?\r", ERROR + text(b"050") + OK),
    "? and = use the last register": (b"ATS8\rAT=4?\r", OK + text(b"004") + OK),
    "other registers store": (b"ATS37=9S99=255S37?S99?\r", text(b"009") + text(b"255") + OK),
    "V0 results": (b"ATV0\rATJ\r", b"0\r4\r"),
    "V0 information": (b"ATV0S7?\r", b"050\r\n0\r"),
    "V1 applies to its own line": (b"ATV0\rATV1\r", b"0\r" + OK),
    "Q1 hides results but not information": (b"ATQ1\rATJ\rATS7?\rATQ0\r", text(b"050") + OK),
    "S3 applies to its own line": (b"ATS3=33\rAT\rS3?!", b"!\nOK!\n!\n033!\n!\nOK!\n"),
    "S4 applies to its own line": (b"ATS4=33\r", b"\r!OK\r!"),
    "fax class": (b"AT+FCLASS=0;+FCLASS?\r", text(b"0") + OK),
    "extended after basic": (b"ATM0+VCID=1;+VCID?;S0?\r", text(b"1") + text(b"000") + OK),
    "an omitted subparameter is kept": (b"AT+IFC=,0;+IFC?\r", text(b"+IFC: 2,0") + OK),
    "a range": (b"AT+IFC=?\r", text(b"+IFC: (0,1,2),(0,1,2)") + OK),
    "one bad subparameter": (b"AT+IFC=0,9\rAT+IFC?\r", ERROR + text(b"+IFC: 2,2") + OK),
    "identity": (b"AT+GMI;+GSN;I0\r", text(b"teled") + text(b"5550001") + text(b"2400") + OK),
    "capabilities": (b"AT+GCAP\r", text(b"+GCAP: +FCLASS,+MS") + OK),
    "a stored number": (b"AT&Z2=555-0002\rAT&Z2?\r", OK + text(b"555-0002") + OK),
}


@pytest.mark.parametrize(("typed", "said"), TYPED_AND_SAID.values(), ids=TYPED_AND_SAID)
@pytest.mark.parametrize("piece", [1, 4096], ids=["by the byte", "at once"])
def test_command_line(pair, typed, said, piece):
    ask(pair.a, "ATE0")
    for start in range(0, len(typed), piece):
        pair.a.write(typed[start : start + piece])
    assert pair.a.read() == said


REFUSED = r"""J &J9 E2 V2 Q2 X5 &C2 &D4 &K1 H2 O O1 A1 Z2 &W2 &F2 I10 S100? S100=1 S0=256 S3=128
S4=128 S5=128 S7=0 &Z4=1 DS=4 A0 T1 +FCLASS=2 +FCLASS=2.0 +VCID +NOPE +GMI? +IFC=1,1,1 & \ /"""
ACCEPTED = "B0 B1 L3 M0 N1 W2 Y0 &Q0 &Q5 &K0 &K3 &K4 H H0 P T Z Z1 &F &W #CID=1 +GMM=?"
INIT_STRINGS = "&F E1 V1 &C1 &D2 S0=0 S7=60", "S7=45 S0=0 L1 V1 X4 &c1 E1 Q0"


@pytest.mark.parametrize("body", REFUSED.split())
def test_refused(pair, body):
    assert ask(pair.a, f"AT{body}") == ERROR


@pytest.mark.parametrize("body", [*ACCEPTED.split(), *INIT_STRINGS])
def test_accepted(pair, body):
    assert ask(pair.a, f"AT{body}") == OK


def test_echo_is_of_every_byte_and_ends_after_the_line_that_turns_it_off(pair):
    pair.a.write(b"xat\b E0\rAT\r")
    assert pair.a.read() == b"xat\b E0\r" + OK + OK


def test_factory_values(pair):
    registers = {0: 0, 1: 0, 2: 43, 3: 13, 4: 10, 5: 8, 6: 2, 7: 50, 8: 2, 9: 6, 10: 14, 11: 95}
    for number, value in (registers | {12: 50, 25: 5}).items():
        assert ask(pair.a, f"ATS{number}?") == text(b"%03d" % value) + OK
    active = ask(pair.a, "AT&V").split(b"STORED")[0].split()
    assert set(b"E1 V1 Q0 X4 &C1 &D2 &K3 S07:050".split()) <= set(active)


def test_every_setting_shows_in_the_listing(pair):
    for name in filter(is_basic, pair.a.model.settings):
        word = f"{name}{pair.a.model.settings[name][0].values.ranges[-1][-1]}"
        assert word.encode() in ask(pair.a, f"AT&F{word}&V").split(b"STORED")[0].split()


def test_profiles(pair):
    def s7_after(commands):
        return int(ask(pair.a, f"AT{commands}S7?").split()[0])

    ask(pair.a, "ATS7=10&WS7=11&W1S7=12")
    assert [s7_after(c) for c in ("", "Z", "Z1", "&F", "Z")] == [12, 10, 11, 50, 10]
    ask(pair.a, "AT&Y1")
    pair.a.unplug()
    pair.a.plug()
    assert s7_after("") == 11


def test_z_ends_a_call(call):
    call.escape(call.a)
    assert ask(call.a, "ATZ") == OK
    call.wait(2)
    assert call.b.read() == b"+++" + NO_CARRIER


@pytest.mark.parametrize(
    ("typed", "reply"),
    [
        (b"A\xd4\x8d", b"\x8d\n\xcfK\x8d\n"),
        (b"\xc1T\r", b"\r\x8aO\xcb\r\x8a"),
        (b"\xc1\xd4\x8d", b"\x8d\x8a\xcf\xcb\x8d\x8a"),
    ],
    ids=["even", "odd", "mark"],
)
def test_replies_copy_the_parity_of_at(pair, typed, reply):
    pair.a.write(typed)
    assert pair.a.read() == typed + reply
    assert ask(pair.a, "AT") == OK


def test_a_flood_of_commands_meets_back_pressure_and_loses_none(pair):
    taken = sum(pair.a.write(b"AT&V\r") for _ in range(5000))
    assert taken < 5000
    assert pair.a.read().count(OK) == taken // 5


@given(st.text("ADEHIOSVZ&+#=?;,019 \\%FCLASS", max_size=20))
def test_any_line_has_exactly_one_result(body):
    pair = Pair(fast=True)
    said = ask(pair.a, f"AT{body}")
    pair.wait(300)
    said += pair.a.read()
    if pair.a.profile.settings["V"] and pair.a.profile.registers[3:5] == b"\r\n":
        assert said.endswith((OK, ERROR, NO_CARRIER))
        assert said.count(ERROR) + said.count(NO_CARRIER) <= 1
