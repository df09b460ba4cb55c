"""The driver against the emulator, which shares no code with it."""

import pytest

from teled.daemon.line.io import PortOpened
from teled.daemon.line.modem import (
    CarrierLost,
    Connected,
    Driver,
    Failed,
    ModemSettings,
    Rang,
    Ready,
    Replied,
    RingStopped,
    Unready,
    Warned,
)
from teled.emulator.personality import PERSONALITIES
from tests.daemon.line.modem.rigs import Office

CALLING = [name for name, quirks in PERSONALITIES.items() if not quirks.dial_result]
PAYLOAD = bytes(byte for byte in range(256) if byte not in b"\x11\x13")


def connect(a, b):
    a.dial("555-0002")
    b.expect(Rang)
    b.answer()
    return a.expect(Connected), b.expect(Connected)


def whole_call(a, b):
    connect(a, b)
    a.send(PAYLOAD)
    b.send(PAYLOAD[::-1])
    a.wait(10)
    assert b.data.endswith(PAYLOAD)
    assert a.data.endswith(PAYLOAD[::-1])
    a.hang_up()
    a.expect(Ready)
    b.expect(CarrierLost)
    b.expect(Ready)


@pytest.mark.parametrize("lines", [True, False], ids=["DTR and DCD", "three wires"])
@pytest.mark.parametrize("personality", CALLING)
def test_every_modem_takes_one_call_after_another(personality, lines):
    a, b = Office(personality=personality, lines=lines, init=("ATZ",)).ready()
    whole_call(a, b)
    whole_call(a, b)
    a.wait(3)
    assert (a.driver.deadline, b.driver.deadline) == (None, None)


@pytest.mark.parametrize("personality", ["numeric", "quiet", "no-echo", "numeric,quiet,no-echo"])
@pytest.mark.parametrize("baud", [300, 115200])
def test_a_modem_left_in_v0_q1_or_e0_becomes_ready(personality, baud):
    office = Office(baud, personality)
    office.a.wait(5)
    assert office.a.events == [Ready()]
    whole_call(*office.ready())


@pytest.mark.parametrize("personality", ["plain", "no-dtr", "no-dtr,quiet", "no-dtr,no-guard"])
def test_a_modem_left_in_a_call_becomes_ready(personality):
    a, b = Office(personality=personality).ready()
    connect(a, b)
    a.driver = Driver(ModemSettings(), 2400)
    a.feed(PortOpened())
    assert a.expect(Ready | Unready) == Ready()
    b.expect(CarrierLost)
    b.expect(Ready)
    whole_call(a, b)


def test_a_modem_that_rejects_part_of_the_set_up_gets_the_rest():
    a = Office(personality="picky", dial_timeout=42).a
    assert a.expect(Warned).message == "the modem rejects AT&K0; going on without it"
    a.expect(Ready)
    a.command("ATS7?")
    assert a.expect(Replied) == Replied(("042",), "OK")


@pytest.mark.parametrize(
    ("personality", "name", "words"),
    [
        ("voice", "no_carrier", "a person answered"),
        ("delayed", "modem_error", "DELAYED"),
        ("blacklisted", "modem_error", "BLACKLISTED"),
        ("plain", "no_answer", "--auto-answer"),
    ],
)
def test_a_failed_dial_gives_its_cause(personality, name, words):
    a, _ = Office(personality=personality).ready()
    a.dial("5550002")
    failure = a.expect(Failed)
    assert failure.name == name
    assert words in failure.message
    a.expect(Ready)


@pytest.mark.parametrize("personality", ["plain", "spaced-dial-tone"])
def test_no_dial_tone(personality):
    a, _ = Office(personality=personality).ready()
    a.modem.set_faults(no_dialtone=True)
    a.dial("5550002")
    assert a.expect(Failed).name == "no_dialtone"


def test_a_line_taken_off_hook_by_command_is_busy():
    a, b = Office().ready()
    b.command("ATH1")
    b.expect(Replied)
    a.dial("5550002")
    assert a.expect(Failed).name == "busy"


@pytest.mark.parametrize("personality", ["plain", "terse-caller-id", "early-caller-id"])
def test_caller_id_and_a_caller_who_gives_up(personality):
    a, b = Office(personality=personality).ready()
    a.dial("5550002")
    while (rang := b.expect(Rang)).count < 2:
        pass
    assert rang.number == "5550001"
    assert (rang.name is None) == (personality == "terse-caller-id")
    a.hang_up()
    b.expect(RingStopped)


@pytest.mark.parametrize("personality", ["plain", "no-dtr", "no-dtr,abort-no-carrier"])
@pytest.mark.parametrize("baud", [300, 2400])
@pytest.mark.parametrize("after", [0, 0.05, 0.3, 5])
def test_hanging_up_aborts_a_dial_at_any_moment(personality, baud, after):
    a, b = Office(baud, personality).ready()
    a.dial("5550002")
    a.wait(after)
    a.hang_up()
    a.wait(2)
    assert a.events == [Ready()]
    a.wait(10)
    b.events.clear()
    whole_call(a, b)


@pytest.mark.parametrize(
    ("personality", "baud", "seconds"),
    [("plain", 2400, 0.5), ("plain", 300, 0.8), ("no-dtr", 2400, 3), ("no-dtr", 300, 3.7)],
)
def test_hanging_up_leaves_time_for_a_shutdown(personality, baud, seconds):
    a, b = Office(baud, personality, fast=True).ready()
    connect(a, b)
    a.port.clear()
    a.hang_up()
    a.wait(seconds)
    assert a.events == [Ready()]
    by_escape = [b"ATH\r", b"+++", b"ATH\r", b"AT\r"]
    assert a.written == (by_escape if personality == "no-dtr" else [b"ATH\r"])


@pytest.mark.parametrize("personality", ["plain", "dcd-low", "dcd-high", "junk"])
def test_a_lost_carrier_is_reported_once(personality):
    a, b = Office(personality=personality).ready()
    connect(a, b)
    a.wait(30)
    assert CarrierLost() not in a.events
    a.modem.drop_carrier()
    a.wait(30)
    assert a.events[-2:] == [CarrierLost(), Ready()]
    assert a.events.count(CarrierLost()) == 1


def test_data_never_escapes_a_modem_without_guard_times():
    a, b = Office(personality="no-guard").ready()
    connect(a, b)
    for piece in (b"one+++ATH\r", b"+", b"+", b"+ATH\r", b"two"):
        a.send(piece)
    a.wait(5)
    assert a.modem.dcd
    assert b.data.replace(b"\0", b"") == b"one+++ATH\r+++ATH\rtwo"


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        ("AT+FCLASS?", Replied(("0",), "OK")),
        ("ATV0", Replied((), "OK")),
        ("ATV0S0?", Replied(("000",), "OK")),
        ("ATV0+FCLASS?", Replied(("0",), "OK")),
        ("ATQ1", Replied((), "")),
        ("ATE1", Replied((), "OK")),
        ("ATZ", Replied((), "OK")),
        ("AT&F", Replied((), "OK")),
        ("ATS0=1", Replied((), "OK")),
        ("ATX0", Replied((), "OK")),
        ("AT&D0S2=255S12=255", Replied((), "OK")),
        ("AT&D3", Replied((), "OK")),
        ("ATDT555;", Replied((), "OK")),
        ("ATDT999", Replied((), "NO CARRIER")),
        ("ATV7", Replied((), "ERROR")),
        ("hello", Failed("modem_error", "the modem did not answer hello")),
    ],
)
def test_the_driver_works_whatever_a_command_changed(command, reply):
    a, b = Office(personality="double-ok").ready()
    for end in (a, b):
        end.command(command)
        assert end.expect(Replied | Failed) == reply
        assert end.events in ([], [Ready()])
        end.events.clear()
    whole_call(a, b)
    whole_call(a, b)


def test_a_setting_made_by_command_lasts():
    a, b = Office().ready()
    a.command("ATS7=30")
    a.expect(Replied)
    whole_call(a, b)
    a.command("ATS7?")
    assert a.expect(Replied).lines == ("030",)


def test_a_long_listing_at_300_baud_is_not_cut_short():
    slow, fast = (Office(baud).ready()[0] for baud in (300, 115200))
    for end in (slow, fast):
        end.command("AT&V")
    listing = fast.expect(Replied)
    assert len(listing.lines) > 2
    assert slow.expect(Replied) == listing


def test_a_command_that_connects_starts_a_call():
    a, b = Office().ready()
    a.command("ATD5550002")
    b.expect(Rang)
    b.answer("ATA")
    assert a.expect(Replied).result == "CONNECT 2400"
    assert a.events == [Connected(2400)]


def test_a_modem_that_is_switched_on_late_is_found():
    office = Office()
    office.a.modem.unplug()
    assert "--direct" in office.a.expect(Unready).message
    office.a.wait(100)
    assert office.a.events == []
    office.a.modem.plug()
    whole_call(*office.ready())
