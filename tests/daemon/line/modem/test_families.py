"""Recognising a modem's family, and what follows from it, against scripted replies."""

import re
from pathlib import Path

import pytest

from teled.daemon.line.io import SetBaud, SetDtr
from teled.daemon.line.modem import Connected, Failed, Ready, Unready, Warned
from teled.daemon.line.modem.families import FAMILIES
from tests.daemon.line.modem.rigs import Scripted, verbose
from tests.simulation.world import World

ERROR, OK = verbose("ERROR"), verbose("OK")


def answers(first, third=None, model=None):
    replies = {b"ATI\r": first, b"ATI3\r": third, b"AT+GMM\r": model}
    return {line: ERROR if text is None else verbose(text, "OK") for line, text in replies.items()}


@pytest.mark.parametrize(
    ("family", "replies"),
    [
        ("conexant", answers("56000", "CX93001-EIS_V0.2013-V92")),
        ("conexant", answers("28800", "V1.100-V34_DP")),
        ("usr", answers("56000", "U.S. Robotics 56K FAX USB")),
        ("usr", answers("1444")),
        ("hayes-2400", answers("249")),
        ("standard", answers("1496")),
        ("standard", answers("LT V.92 1.0", model="MT5634ZBA")),
        ("zimodem", answers("Renamed Firmware v4\r\nsdk=4.4 chipid=1 cpu@240", "U.S. Robotics")),
        ("retro-wifi", answers("Pico WiFi modem\r\nWiFi status: CONNECTED")),
        ("wifi232", answers("WIFI STATUS: CONNECTED\r\nSSID.......: Zimodem fan")),
        ("tcpser", answers("")),
        ("generic", answers("Something new")),
        ("generic", answers(None)),
        ("generic", {b"ATI\r": b"", b"ATI3\r": b"", b"AT+GMM\r": b""}),
    ],
)
def test_a_modem_is_recognised(family, replies):
    assert Scripted(replies).ready().driver.family.name == family


@pytest.mark.parametrize("replies", [answers(None), answers("")], ids=["unknown", "tcpser"])
@pytest.mark.parametrize("flow", ["none", "rtscts", "xonxoff"])
def test_a_loose_parser_finds_no_dial_or_answer_in_the_set_up(replies, flow):
    end = Scripted(replies, flow=flow)
    end.expect(Ready)
    assert not any(re.search(rb"[AD]", line.removeprefix(b"AT")) for line in end.written)


def test_an_unknown_modem_gets_each_setting_that_matters_on_a_line_of_its_own():
    end = Scripted(answers(None), default=OK)
    end.expect(Ready)
    assert {b"ATH\r", b"ATE0\r", b"ATS0=0\r", b"ATS0?\r"} <= set(end.written)


def test_a_named_family_is_not_asked():
    end = Scripted(family="USR", flow="rtscts")
    end.expect(Ready)
    sent = b"".join(end.written)
    assert b"ATI" not in sent
    assert b"&K" not in sent
    assert all(command in sent for command in (b"&H1", b"&R2", b"&B1", b"#CID=1"))


@pytest.mark.parametrize("family", FAMILIES)
def test_no_line_is_longer_than_the_oldest_modem_takes(family):
    end = Scripted(family=family, escape="~~~", guard_time=5, dial_timeout=255)
    end.expect(Ready)
    assert max(map(len, end.written)) <= len("AT\r") + 40


@pytest.mark.parametrize(
    ("settings", "asked"),
    [({}, True), ({"init": ("ATW1",)}, False), ({"follow_speed": True}, False)],
)
def test_a_conexant_is_asked_for_the_speed_of_the_line(settings, asked):
    end = Scripted(family="conexant", **settings)
    end.expect(Ready)
    assert (b"W2" in b"".join(end.written)) == asked


@pytest.mark.parametrize(
    ("settings", "follows"),
    [({}, True), ({"follow_speed": False}, False), ({"init": ("ATX0",)}, False)],
)
def test_the_port_follows_a_smartmodem(settings, follows):
    end = Scripted(family="hayes-2400", **settings).ready()
    end.dial("1")
    end.says(verbose("CONNECT 1200"))
    end.expect(Connected)
    assert (SetBaud(1200) in end.port) == follows


def test_the_number_of_a_connection_is_no_speed():
    end = Scripted(family="zimodem", baud=9600).ready()
    end.dial("1")
    end.says(b"CONNECT 412\r\n")
    assert end.expect(Connected) == Connected(9600)


def test_auto_answer_that_stays_on_is_warned_of():
    end = Scripted({b"ATS0?\r": verbose("1", "OK")}, family="wifi232")
    assert "keeps auto-answer on" in end.expect(Warned).message


@pytest.mark.parametrize("family", ["retro-wifi", "zimodem"])
def test_flow_control_that_a_family_lacks_is_refused(family):
    end = Scripted(family=family, flow="xonxoff")
    end.wait(60)
    (refusal,) = end.events
    assert "--flow is none or rtscts" in refusal.message


@pytest.mark.parametrize(
    "results",
    [
        [verbose("NO CARRIER (00:00:05)")] * 2,
        [ERROR, *[verbose("NO CARRIER (00:00:05)")] * 2],
        [verbose("NO CARRIER"), ERROR, ERROR],
    ],
)
def test_a_wifi_modem_hangs_up_by_the_escape_alone(results):
    end = Scripted(family="wifi232").online()
    end.replies |= {b"ATH\r": list(results), b"+++": OK}
    end.hang_up()
    assert end.expect(Ready | Unready) == Ready()
    assert end.written == [b"+++", *[b"ATH\r"] * len(results)]
    assert SetDtr(False) not in end.port


def test_a_hang_up_that_takes_twenty_seconds_is_no_failure():
    end = Scripted(family="conexant").online()
    end.default = b""
    end.hang_up()
    end.wait(20)
    end.default = OK
    end.says(verbose("NO CARRIER"))
    assert end.expect(Ready | Unready) == Ready()


def test_a_modem_that_dies_in_a_call_is_not_taken_for_a_cable():
    end = Scripted().online()
    end.default = b""
    end.hang_up()
    assert end.expect(Unready).message.startswith("the modem has stopped answering")


@pytest.mark.parametrize("result", ["NO CARRIER", "NO ANSWER"])
@pytest.mark.parametrize("family", ["zimodem", "generic"])
def test_who_dials_an_address_is_not_told_to_check_a_number(result, family):
    end = Scripted({b"ATDT away:23\r": verbose(result)}, family=family).ready()
    end.dial("away:23")
    assert "check the address and the port" in end.expect(Failed).message
    end.expect(Ready)
    assert end.written[-1] == b"ATH\r"


@pytest.mark.parametrize("family", ["conexant", "zimodem"])
@pytest.mark.parametrize("result", ["OK", "ERROR", "BUSY", "NO ANSWER", "VOICE"])
def test_an_answering_end_is_never_told_to_check_the_number(family, result):
    end = Scripted({b"ATA\r": verbose(result)}, family=family).ready()
    end.answer()
    end.wait(1)
    assert "number" not in end.events[0].message


def test_who_forgot_direct_on_a_cable_is_told_so():
    world = World(direct=True)
    world.add("Away")
    home = world.add("Home", direct=False)
    world.run(120)
    messages = {event.status.message for event in home.events} - {None}
    assert messages == {"another teled is on this port, with no modem between: add --direct"}


def test_the_manual_has_the_table_that_the_families_give():
    def commands(*some):
        return f"`{' '.join(re.sub('={.*', '', one) for one in some)}`"

    rows = (
        f"| `{family.name}` | {commands(*family.essential, *family.usual, *family.fixed_port)} "
        f"| {', '.join(commands(*some) for some in family.flow.values())} "
        f"| {f'{family.dtr_time} s' if family.dtr_time else 'No'} |\n"
        for family in FAMILIES.values()
    )
    table = "".join(rows)
    page = (Path(__file__).parents[4] / "docs" / "modems.md").read_text()
    assert table in page, f"put these rows in docs/modems.md:\n{table}"
