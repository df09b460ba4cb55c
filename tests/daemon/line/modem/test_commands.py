"""Dial strings, raw commands and the settings that hold them."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api.errors import ApiError
from teled.daemon.line.modem import ModemSettings
from teled.daemon.line.modem.commands import hayes_commands, raw_command
from teled.daemon.line.modem.dialing import dial_command
from teled.daemon.line.modem.families import FAMILIES


def dial_string(number, family="teled", **settings):
    return dial_command(number, ModemSettings(**settings), FAMILIES[family])


@pytest.mark.parametrize(
    ("number", "sent"),
    [
        (" (555) 000-2 ", "5550002"),
        ("+44 [0]20.7946/0000", "+4402079460000"),
        ("*70,9w555@1!#", "*70,9W555@1!#"),
        ("1.800.555.0002", "18005550002"),
        ("01.23.45.67.89", "0123456789"),
        ("612.34.56.78", "612345678"),
        ("+41 44.668.18.00", "+41446681800"),
        ("p555", "P555"),
    ],
)
def test_numbers(number, sent):
    assert dial_string(number, "conexant") == f"ATDT{sent}"


@pytest.mark.parametrize(
    ("number", "family", "settings", "sent"),
    [
        ("l", "conexant", {}, "ATDL"),
        ("s=1", "conexant", {"dial_prefix": "ATX3DP"}, "ATX3DS=1"),
        ("S=1", "usr", {}, "ATDS1"),
        ("S=1", "wifi232", {}, "ATDS1"),
        ("my-BBS.example:6400", "wifi232", {}, "ATDTmy-BBS.example:6400"),
        ("192.0.2.15", "retro-wifi", {}, "ATDT192.0.2.15"),
        ("030.123.456.789", "retro-wifi", {}, "ATDT030123456789"),
        ("pc-1", "tcpser", {}, "ATDTpc-1"),
        ("555-0002", "tcpser", {}, "ATDT5550002"),
        ("raspberrypi.local:6400", "zimodem", {}, "ATDT raspberrypi.local:6400"),
        ("raspberrypi", "generic", {}, "ATDT raspberrypi"),
        ("pi:23", "zimodem", {"dial_prefix": 'ATD"', "dial_suffix": '"'}, 'ATD"pi:23"'),
        ("pi:23", "generic", {"hayes": False, "dial_prefix": ""}, "pi:23"),
    ],
)
def test_each_family_dials_in_its_own_form(number, family, settings, sent):
    assert dial_string(number, family, **settings) == sent


@pytest.mark.parametrize("family", ["conexant", "usr", "hayes-2400", "standard"])
@pytest.mark.parametrize("address", ["192.0.2.15", "192.0.2.15:23", "pc1.ad", "away:6400"])
def test_a_phone_line_never_gets_the_digits_of_an_address(family, address):
    with pytest.raises(ApiError, match="is a network address"):
        dial_string(address, family)


@pytest.mark.parametrize("family", ["conexant", "zimodem"])
@pytest.mark.parametrize("ending", ["15 6400", "15/6400", "15,6400", "15.", "256", "15-1"])
def test_a_mistyped_address_is_not_dialled_as_digits(family, ending):
    with pytest.raises(ApiError, match="looks like a mistyped address"):
        dial_string(f"192.0.2.{ending}", family)


@pytest.mark.parametrize("family", ["conexant", "zimodem"])
@pytest.mark.parametrize(
    "number", ["010.0.2.15", "010.0.2.15:6400", "010.000.002.015", "192.0.2.015", "02.123.45.67"]
)
def test_four_groups_with_a_leading_zero_are_ambiguous(family, number):
    with pytest.raises(ApiError, match="is ambiguous"):
        dial_string(number, family)


@pytest.mark.parametrize(
    "number",
    [
        *("", " - ", "TW,", "555;", "555;H0", "555\rATZ", "555\n", "555\x08", "+++1", "1+1"),
        *("ATZ1", "٥٥٥", "ſ=1", "1" * 201, "host:0", "host:65536", "host:23;Z", "a b:23", "host"),
    ],
)
def test_bad_numbers(number):
    with pytest.raises(ApiError) as refusal:
        dial_string(number, "conexant")
    assert refusal.value.name == "bad_number"
    assert refusal.value.message.isprintable()


@given(st.text("0123456789;:+ -,\r\nATZHhé.", max_size=8))
def test_a_number_never_carries_a_second_command(number):
    try:
        sent = dial_string(number)
    except ApiError:
        return
    assert sent.isascii()
    assert sent.isprintable()
    assert ";" not in sent
    assert "++" not in sent


@pytest.mark.parametrize(
    "command", ["", " ", "AT\rATZ", "AT\n", "ATé", "A" * 256, "ATS3=10", "at e1 s04=0", "ATS5="]
)
def test_bad_raw_commands(command):
    with pytest.raises(ApiError) as refusal:
        raw_command(command)
    assert refusal.value.name == "bad_number"


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("at &f x3 s07=09 s3?", {"&F": "0", "X": "3", "S7": "9"}),
        ("AT#CID=1", {"#CID": "=1"}),
        ("AT+FCLASS=0;&D3Z", {"+FCLASS": "=0", "&D": "3", "Z": "0"}),
        ("ATM0DTbbs.az:23", {"M": "0", "D": "TBBS.AZ:23"}),
        ("DIAL 5", {}),
        ("junk ATZ", {"Z": "0"}),
    ],
)
def test_finding_the_commands_in_a_line(line, found):
    assert hayes_commands(line) == found


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"init": ["ATZ\r"]}, "modem.init"),
        ({"init": ["AT"] * 17}, "modem.init"),
        ({"init": ["ATS3=0"]}, "modem.init"),
        ({"answer": ""}, "modem.answer"),
        ({"hangup": ""}, "modem.hangup"),
        ({"dial_prefix": "ATD\n"}, "modem.dial_prefix"),
        ({"escape": "+-+"}, "modem.escape"),
        ({"escape": ""}, "modem.escape"),
        ({"dial_timeout": 0}, "modem.dial_timeout"),
        ({"guard_time": float("nan")}, "modem.guard_time"),
        ({"results": {"busy": [" "]}}, "modem.results.busy"),
        ({"results": {"conect": ["X"]}}, "conect"),
        ({"family": "zyxel"}, "modem.family must be one of auto, conexant"),
        ({"dtr_time": 0}, "modem.dtr_time"),
        ({"inti": []}, "inti"),
    ],
)
def test_a_mistake_in_the_settings_names_its_key(table, key):
    with pytest.raises(msgspec.ValidationError, match=key):
        msgspec.convert(table, ModemSettings)
