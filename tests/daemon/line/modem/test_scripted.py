"""The driver against exact bytes, whole and cut into single reads."""

from functools import partial

import msgspec
import pytest

from teled.daemon.api.errors import ApiError
from teled.daemon.line.io import PortLost, SetBaud, SetDtr, Signals, Write
from teled.daemon.line.modem import (
    CarrierLost,
    Connected,
    Driver,
    Failed,
    IdleDriver,
    ModemSettings,
    Rang,
    Ready,
    Replied,
    ResultWords,
    RingStopped,
    Unready,
    Warned,
)
from tests.daemon.line.modem.rigs import SET_UP, Scripted, verbose

WAKE = b"ATV1E0Q0H\r"


@pytest.fixture(params=[1000, 1], ids=["whole", "bytewise"])
def modem(request):
    return partial(Scripted, piece=request.param)


def test_the_start(modem):
    end = modem()
    end.wait(2)
    commands = (WAKE, b"ATI\r", b"ATI3\r", SET_UP, b"AT+FCLASS=0\r", b"AT+VCID=1\r")
    assert end.port == [SetDtr(False), SetDtr(True), *map(Write, commands)]
    assert end.events == [Ready()]
    assert end.driver.deadline is None


@pytest.mark.parametrize(("flow", "command"), [("rtscts", b"&K3"), ("xonxoff", b"&K4")])
def test_flow_control_is_set_in_the_modem(flow, command):
    end = Scripted(flow=flow)
    end.expect(Ready)
    assert SET_UP.replace(b"&K0", command) in end.written


def test_init_commands_come_first_and_their_choices_stand():
    end = Scripted({b"AT%Z\r": verbose("ERROR")}, init=("at &f x3", "AT%Z"), caller_id=False)
    assert end.expect(Warned).message == "the modem answered ERROR to AT%Z in modem.init"
    end.expect(Ready)
    rest = SET_UP.replace(b"X4", b"")
    assert end.written[3:6] == [b"at &f x3\r", b"AT%Z\r", rest]
    assert end.written[-1] == b"AT+FCLASS=0\r"


@pytest.mark.parametrize(("command", "undone"), [("AT+FCLASS=8", True), ("AT+FCLASS=?", False)])
def test_a_command_cannot_leave_the_modem_in_fax_or_voice_mode(command, undone):
    end = Scripted().ready()
    end.command(command)
    end.expect(Replied)
    assert (b"AT+FCLASS=0\r" in end.written) == undone


def test_a_second_ok_and_an_echo_are_not_taken_for_the_next_result(modem):
    replies = {
        WAKE: WAKE + verbose("OK"),
        b"ATZ\r": verbose("OK", "OK"),
        b"ATM9\r": b"ATM9\r" + verbose("ERROR"),
    }
    end = modem(replies, init=("ATZ", "ATM9"))
    assert "ERROR to ATM9" in end.expect(Warned).message
    end.expect(Ready)


def test_a_modem_that_is_deaf_for_a_while_after_a_reset():
    end = Scripted({SET_UP: b""}, init=("ATZ",))
    end.wait(2)
    assert end.written[-1] == SET_UP
    del end.replies[SET_UP]
    assert end.expect(Ready | Unready) == Ready()
    assert end.written.count(b"ATZ\r") == 1


def test_a_command_waits_100_ms_after_a_result():
    end = Scripted().ready()
    end.says(verbose("RING"))
    end.expect(Rang)
    end.answer()
    end.wait(0.099)
    assert end.written == []
    end.wait(0.002)
    assert end.written == [b"ATA\r"]


def test_a_zero_is_information_in_the_verbose_form(modem):
    end = modem({b"AT+FCLASS?\r": b"AT+FCLASS?\r\r\n0\r\nOK\r\n"}).ready()
    end.command("AT+FCLASS?")
    assert end.expect(Replied) == Replied(("0",), "OK")


@pytest.mark.parametrize(
    ("lines", "baud"),
    [
        (["CONNECT"], 57600),
        (["CONNECT 300"], 300),
        (["CONNECT 2400/REL"], 2400),
        (["CONNECT 1200/75"], 1200),
        (["CONNECT 75TX/1200RX"], 1200),
        (["CONNECT 31200/ARQ/V34/LAPM/V42BIS"], 31200),
        (["CONNECT 115200"], 57600),
        (["CONNECT 192.168.100.200:6400"], 57600),
        (["RINGING", "CARRIER 14400", "PROTOCOL: LAP-M", "COMPRESSION: V.42BIS", "CONNECT"], 14400),
        (["CARRIER 9600", "CONNECT 57600"], 9600),
        (["RING", "CONNECT 2400"], 2400),
        (["+MCR: V32B", "+MRR: 14400", "CONNECT 57600"], 14400),
    ],
)
def test_connecting_keeps_the_ports_speed_and_loses_no_data(modem, lines, baud):
    end = modem(baud=57600).ready()
    end.dial("1")
    end.says(verbose(*lines) + b"\n\xfe\x00junk\r\nOK\r\n~frame~")
    assert end.expect(Connected | Failed | Rang) == Connected(baud)
    end.wait(1)
    assert end.data == b"\n\xfe\x00junk\r\nOK\r\n~frame~"
    assert end.port == [Write(b"ATDT1\r")]


@pytest.mark.parametrize(("line", "baud"), [("CONNECT 1200", 1200), ("CONNECT", 300)])
def test_the_port_can_follow_the_connect_speed(line, baud):
    end = Scripted(follow_speed=True).ready()
    end.dial("1")
    end.says(verbose(line))
    assert end.expect(Connected) == Connected(baud)
    end.hang_up()
    end.expect(Ready)
    speeds = [output for output in end.port if isinstance(output, SetBaud)]
    assert speeds == [SetBaud(baud), SetBaud(2400)]


@pytest.mark.parametrize(
    ("lines", "name", "words"),
    [
        (["BUSY"], "busy", "try again"),
        (["NO DIALTONE"], "no_dialtone", "LINE socket"),
        (["NO DIAL TONE"], "no_dialtone", "ATX3"),
        (["LINE IN USE"], "no_dialtone", "handset"),
        (["+FCERROR"], "modem_error", "FCERROR"),
        (["LINE-IN-USE"], "no_dialtone", "handset"),
        (["PHONE OFF-HOOK"], "no_dialtone", "handset"),
        (["NO LINE"], "no_dialtone", "no analogue phone line"),
        (["OK"], "modem_error", "makes no call"),
        (["NO ANSWER"], "no_answer", "check the number"),
        (["NO CARRIER"], "no_carrier", "no answer"),
        (["RINGING", "NO CARRIER"], "no_answer", "nobody answered"),
        (["VOICE"], "no_carrier", "VOICE"),
        (["FAX"], "no_carrier", "fax machine"),
        (["DELAYED 00:04:59"], "modem_error", "DELAYED 00:04:59"),
        (["BLACKLISTED"], "modem_error", "BLACKLISTED"),
        (["ERROR"], "modem_error", "ERROR to ATDT1"),
        ([], "no_answer", "nobody answered"),
    ],
)
def test_a_dial_fails_with_its_cause(modem, lines, name, words):
    end = modem().ready()
    end.dial("1")
    end.says(verbose(*lines))
    failure = end.expect(Failed)
    assert failure.name == name
    assert words in failure.message
    end.expect(Ready)


def test_a_raw_dial_command_that_makes_no_call_fails_at_once():
    end = Scripted().ready()
    end.dial(command="ATM0")
    end.wait(1)
    assert end.events[0] == Failed(
        "modem_error", "the modem answered OK to ATM0, which makes no call"
    )


def test_answering_when_the_caller_has_gone():
    end = Scripted({b"ATA\r": verbose("NO CARRIER")}).ready()
    end.answer()
    assert "the caller has gone" in end.expect(Failed).message


@pytest.mark.parametrize(
    ("lines", "last"),
    [
        (["RING", "DATE = 0321", "NMBR = 5551234", "NAME = A B"], Rang(1, "5551234", "A B")),
        (["NMBR=5551234", "RING"], Rang(1, "5551234")),
        (["RING", "DDN_NMBR= 5551234", "RING A"], Rang(2, "5551234")),
        (["RING", "NMBR = P", "NAME = O"], Rang(1, "P")),
        (["RING", "NMBR=O"], Rang(1, "O")),
        (["RING", "NMBR = Private", "NAME = PRIVATE"], Rang(1, "P")),
        (["RING", "TIME: 04-28 12:30 REASON FOR NO CALLER NUMBER: OUT_OF_AREA"], Rang(1, "O")),
        (["RING", "NAME = \x1b[2J\x07é" + "x" * 999], Rang(1, None, "[2J" + "x" * 37)),
        (["RING;5551234;5550002"], Rang(1, "5551234")),
        (["RING/5550002"], Rang(1)),
        (["RING 2"], Rang(1)),
        (["RING 5551234"], Rang(1, "5551234")),
        (["RING 192.0.2.15"], Rang(1, "192.0.2.15")),
        (["RING: V DN1 5551234 x"], Rang(1, "5551234")),
        (["RING", "FM:5551234 TO:5550002"], Rang(1, "5551234")),
        (["RING", "CALLER NUMBER: 5551234", "CALLER NAME: A B"], Rang(1, "5551234", "A B")),
        (["RING", "TIME: 04-28 12:30 CALLER NUMBER: 5551234"], Rang(1, "5551234")),
        (["RING", "TIME: 04-28 12:30 REASON FOR NO CALLER NAME: PRIVACY"], Rang(1)),
        (["RING", "CALLER'S NUMBER: 5551234"], Rang(1, "5551234")),
        (["RING", "NBR=5551234"], Rang(1, "5551234")),
        (["RING", "NMBR = X"], Rang(1)),
        (["RING", '+CLIP: "+15551234",145'], Rang(1, "+15551234")),
        (["RING", "MESG = 030735353531323132"], Rang(1, "5551212")),
        (["RING", "NMBR=1", "NAME=CALLER NUMBER: 2"], Rang(1, "1", "CALLER NUMBER: 2")),
        (["RING", "NAME = CONNECT"], Rang(1, None, "CONNECT")),
    ],
)
def test_caller_id(modem, lines, last):
    end = modem().ready()
    end.says(verbose(*lines))
    end.wait(20)
    assert end.events[-2:] == [last, RingStopped()]
    end.says(verbose("RING"))
    end.wait(1)
    assert end.events[-1] == Rang(1)


def test_a_ring_during_a_command_is_told_once_it_can_be_answered():
    end = Scripted({b"ATI4\r": verbose("RING", "modem", "OK")}).ready()
    end.command("ATI4")
    end.wait(1)
    assert end.events == [Replied(("modem",), "OK"), Rang(1)]


def test_a_modem_that_answers_by_itself(modem):
    end = modem().ready()
    end.says(verbose("RING", "CONNECT 1200") + b"hello")
    assert end.expect(Connected) == Connected(1200)
    end.wait(20)
    assert end.data == b"hello"
    assert RingStopped() not in end.events


def test_a_connect_that_comes_just_before_the_answer_command():
    end = Scripted().ready()
    end.says(verbose("RING"))
    end.says(verbose("CONNECT 2400"), after=0.05)
    end.expect(Rang)
    end.answer()
    end.expect(Connected)
    assert end.written == []


def test_only_a_whole_no_carrier_ends_a_call(modem):
    end = modem().online()
    near_misses = b"NO CARRIER\r\n \nNO CARRIER\n\r\nNO CARRIER!\r\nNO CARRIER\r~"
    end.says(near_misses + verbose("NO CARRIER"))
    end.wait(2)
    assert end.data in (near_misses, near_misses + b"\r\n")
    assert end.events[-2:] == [CarrierLost(), Ready()]


def test_dcd_counts_only_after_it_was_high():
    end = Scripted().online()
    end.feed(Signals(dcd=False))
    end.feed(Signals(dcd=True))
    assert end.events == []
    end.feed(Signals(dcd=False))
    end.says(verbose("NO CARRIER"))
    end.wait(2)
    assert end.events == [CarrierLost(), Ready()]


def test_data_outside_a_call_is_dropped():
    end = Scripted().ready()
    end.send(b"ATDT911\r")
    assert end.port == []


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (b"", "switched on"),
        (WAKE, "come back"),
        (b"\x80\xf8x\x00", "no sense at 2400 baud"),
        (b"~\xc0\x00tl\x01\x92\xae~", "another teled"),
        (b"\r\nlogin: ", "not as a modem does"),
    ],
)
def test_a_modem_that_never_answers_is_reported_once_and_retried_ever_less(reply, words):
    end = Scripted(default=reply)
    end.wait(600)
    (unready,) = end.events
    assert words in unready.message
    assert "--direct" in unready.message
    assert 30 < end.port.count(SetDtr(False)) < 60
    end.hang_up()
    assert end.events == [unready, unready]
    with pytest.raises(ApiError, match=words):
        end.dial("1")
    end.default = verbose("OK")
    end.expect(Ready)


def test_a_modem_that_never_stops_talking_is_still_set_up():
    end = Scripted()
    for tick in range(400):
        end.says(verbose("blah"), after=tick * 0.05)
    end.expect(Ready)
    assert end.coming


def test_a_lost_port_resets_the_driver_silently():
    end = Scripted().online()
    end.feed(PortLost("gone"))
    assert (end.events, end.port) == ([], [])
    assert (end.driver.deadline, end.driver.idle_state()) == (None, None)
    end.hang_up()
    assert end.events == [Unready("the port is not open")]


def test_a_refused_dial_changes_nothing():
    end = Scripted().ready()
    before = end.driver.idle_state()
    for arguments in ({"number": "1;H"}, {}, {"number": "1", "command": "ATD1"}):
        with pytest.raises(ApiError) as refusal:
            end.dial(**arguments)
        assert refusal.value.name == "bad_number"
    assert (end.port, end.driver.idle_state()) == ([], before)


def test_the_idle_state_is_json_and_waits_for_a_half_read_line():
    end = Scripted().ready()
    end.says(b"\r\nRI")
    end.wait(0.5)
    assert end.driver.idle_state() is None
    end.wait(5)
    idle = msgspec.json.decode(msgspec.json.encode(end.driver.idle_state()), type=IdleDriver)
    assert Driver(ModemSettings(), 2400, "none", idle).idle_state() == end.driver.idle_state()


def test_a_modem_that_is_not_hayes_compatible(modem):
    replies = {b"SPEAKER OFF\r": b"Done\r", b"D 5550002!\r": b"DIALING\rOn-line 1200\r~hi~"}
    words = ResultWords(
        ok=("DONE",), ring=("CALL",), connect=("ON-LINE",), no_carrier=("CALL ENDED",)
    )
    commands = {"dial_prefix": "D ", "dial_suffix": "!", "answer": "PICKUP", "hangup": "BYE"}
    end = modem(replies, hayes=False, init=("SPEAKER OFF",), escape="%%", results=words, **commands)
    end.expect(Ready)
    end.dial("555-0002")
    assert end.expect(Connected) == Connected(1200)
    end.wait(1)
    assert end.data == b"~hi~"
    end.hang_up()
    end.expect(Ready)
    end.says(b"CALL\r")
    end.expect(Rang)
    end.answer()
    end.says(b"ON-LINE\rCALL ENDED\r", after=1)
    end.wait(3)
    assert end.events == [Connected(2400), CarrierLost(), Ready()]
    assert end.written == [b"SPEAKER OFF\r", b"D 5550002!\r", b"%%", b"BYE\r", b"PICKUP\r"]
