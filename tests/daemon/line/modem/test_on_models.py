"""The driver against the emulator's model of each family."""

import pytest

from teled.daemon.line.io import PortOpened
from teled.daemon.line.modem import (
    CarrierLost,
    Connected,
    Data,
    Driver,
    Failed,
    ModemSettings,
    Rang,
    Ready,
    Replied,
    Unready,
)
from teled.emulator.models import MODEL_NAMES
from tests.daemon.line.modem.rigs import Office
from tests.daemon.line.modem.test_emulated import connect

MODELS = [name for name in MODEL_NAMES if name != "plain"]
NETWORK = ["zimodem", "wifi232", "retro-wifi", "tcpser"]
TEXT = b"+++ATH\r\nwhat +++"


def text_call(a, b):
    connect(a, b)
    for end in (a, b):
        end.wait(1.5)
        end.send(TEXT)
    a.wait(5)
    assert a.data.replace(b"\0", b"") == b.data.replace(b"\0", b"") == TEXT
    a.hang_up()
    assert a.expect(Ready | Unready) == Ready()
    b.expect(CarrierLost)
    assert b.expect(Ready | Unready) == Ready()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("baud", "flow"), [(300, "none"), (2400, "rtscts")])
def test_each_is_recognised_and_set_up_with_no_warning_and_no_call(model, baud, flow):
    a = Office(baud, model=model, flow="none" if model == "hayes-2400" else flow).a
    a.wait(60)
    assert (a.driver.family.name, a.events) == (model, [Ready()])
    assert "off hook" not in [text for _, _, text in a.modem.transcript]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("family", ["auto", "generic"])
@pytest.mark.parametrize("personality", ["plain", "numeric", "quiet", "no-dtr"])
def test_each_carries_text_whatever_state_it_was_left_in(model, family, personality):
    a, b = Office(personality=personality, model=model, family=family, init=("ATZ",)).ready()
    text_call(a, b)
    text_call(a, b)


@pytest.mark.parametrize("model", MODELS)
def test_none_answers_by_itself(model):
    a, b = Office(model=model, init=("ATS0=1",)).ready()
    a.dial("5550002")
    b.wait(15)
    assert {type(event) for event in b.events} == {Rang}


@pytest.mark.parametrize("model", MODELS)
def test_each_is_hung_up_if_found_in_a_call(model):
    a, b = Office(model=model, lines=False).ready()
    connect(a, b)
    a.driver = Driver(ModemSettings(), 2400)
    a.feed(PortOpened())
    assert a.expect(Ready | Unready) == Ready()
    b.expect(CarrierLost)


@pytest.mark.parametrize("model", NETWORK)
def test_a_dial_that_reaches_nobody_fails_at_once_and_the_next_works(model):
    a, b = Office(model=model).ready()
    started = a.now
    a.dial("nowhere.example:6400")
    assert "check the address" in a.expect(Failed).message
    a.expect(Ready)
    assert a.now - started < 10
    text_call(a, b)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("command", ["ATZ", "ATV0", "ATQ1", "ATE1", "ATS0=1", "ATI"])
def test_each_works_after_a_command(model, command):
    a, b = Office(model=model, fast=True).ready()
    b.command(command)
    b.expect(Replied)
    text_call(a, b)


@pytest.mark.parametrize("model", ["conexant", "usr"])
def test_a_port_faster_than_the_line_is_told_the_speed_of_the_line(model):
    office = Office(model=model)
    for end in office.ends:
        end.modem.set_port_baud(57600)
        end.driver = Driver(ModemSettings(), 57600)
        end.feed(PortOpened())
    assert connect(*office.ready()) == (Connected(2400), Connected(2400))


@pytest.mark.parametrize("model", ["conexant", "usr", "hayes-2400", "tcpser"])
def test_dtr_alone_hangs_up(model):
    a, b = Office(model=model).ready()
    connect(a, b)
    a.hang_up()
    a.expect(Ready)
    assert b"+++" not in a.written


@pytest.mark.parametrize("lines", [True, False])
def test_a_hang_up_with_unacknowledged_data_is_no_failure(lines):
    a, b = Office(model="conexant", lines=lines, flow="rtscts", init=("ATS38=20",)).ready()
    connect(a, b)
    b.modem.set_rts(False)
    a.send(b"~unheard~")
    a.wait(1)
    started = a.now
    a.hang_up()
    assert a.expect(Ready | Unready) == Ready()
    assert a.now - started > 20


@pytest.mark.parametrize("left_listening", [False, True])
@pytest.mark.parametrize("init", [("ATA6400",), ("ATZ", "ats41=1a6400")])
def test_zimodem_listens_with_the_flow_control_that_was_asked_for(init, left_listening):
    office = Office(model="zimodem", flow="rtscts", init=init)
    if left_listening:
        office.b.modem.write(b"ATA6400\r")
    a, b = office.ready()
    connect(a, b)
    b.modem.set_rts(False)
    a.send(b"~held~")
    a.wait(1)
    assert b.data == b""
    b.modem.set_rts(True)
    a.wait(1)
    assert b.data == b"~held~"


def guest_call(model):
    """`home` has no DCD, and has greeted a terminal."""
    guest, home = Office(model=model, lines=False).ready()
    connect(guest, home)
    home.send(b"Name:\r\n")
    home.wait(1)
    home.events.clear()
    guest.events.clear()
    return home, guest


@pytest.mark.parametrize("model", MODEL_NAMES)
@pytest.mark.parametrize("more", [b"", b"\r\nOK\r\n\r\nCONNECT\r\nRING\r\n" + b"x" * 300])
def test_a_call_without_dcd_goes_on_after_a_pasted_no_carrier(model, more):
    home, guest = guest_call(model)
    pasted = b"\r\nNO CARRIER\r\n" + more
    guest.send(pasted)
    home.wait(0.5)
    home.send(b"What?")
    home.wait(10)
    assert home.data == pasted
    assert {type(event) for event in home.events} == {Data}
    assert guest.data == b"+++What?"


@pytest.mark.parametrize("model", MODEL_NAMES)
@pytest.mark.parametrize("pasted_first", [False, True])
def test_after_a_real_drop_the_modem_gets_none_of_the_calls_text(model, pasted_first):
    home, guest = guest_call(model)
    if pasted_first:
        guest.send(b"\r\nNO CARRIER\r\n\r\nOK\r\n")
        home.wait(0.2)
    home.modem.drop_carrier()
    while home.modem.dcd or home.driver.deadline is None:
        home.wait(0.05)
    home.wait(0.2)
    home.send(b"\rATDT911\r")
    home.expect(CarrierLost)
    assert home.expect(Ready | Unready) == Ready()
    assert b"911" not in b"".join(home.written)
