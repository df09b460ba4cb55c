"""Each model behaves as its manual or its firmware's source says."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teled.emulator.faults import Faults
from teled.emulator.models import MODEL_NAMES
from tests.emulator.test_calls import ACTS
from tests.emulator.virtual import ERROR, NO_CARRIER, OK, Pair, ask

NETWORK_MODELS = "zimodem", "wifi232", "retro-wifi", "tcpser"


def say(pair, modem, line, seconds=0):
    """Type a line, and return all that comes back in `seconds`, echo included."""
    modem.write(line.encode() + b"\r")
    pair.wait(seconds)
    return modem.read()


def lines(data):
    return [line for line in data.decode("latin-1").replace("\r", "\n").split("\n") if line]


def connected(model, *setup, target="5550002", **options):
    """A call from a to b, and the lines that a was told after its dial. `setup` goes to a."""
    pair = Pair(model=model, **options)
    pair.exchange.alias("away.example", "5550002")
    for line in ("ATE0", *setup):
        say(pair, pair.a, line)
    say(pair, pair.b, "ATS0=0")
    pair.a.write(f"ATDT{target}\r".encode())
    pair.until(lambda: pair.b.ri)
    pair.b.write(b"ATA\r")
    pair.until(lambda: pair.a.state == pair.b.state == "online")
    pair.b.read()
    return pair, lines(pair.a.read())


@pytest.mark.parametrize("model", MODEL_NAMES)
@pytest.mark.parametrize("fast", [False, True])
def test_every_model_carries_a_call_and_hangs_up(model, fast):
    pair, said = connected(model, fast=fast)
    assert said[-1].startswith("CONNECT")
    assert pair.carry(bytes(range(256)) + b"\r\0") == bytes(range(256)) + b"\r\0"
    pair.wait(2), pair.a.write(b"+++"), pair.wait(2)
    assert lines(pair.a.read()) == ["OK"]
    say(pair, pair.a, "ATH", 5)
    assert (pair.a.state, pair.b.state) == ("idle", "idle")
    assert b"NO CARRIER" in pair.b.read()
    pair.wait(60)
    assert pair.exchange.deadline is None


REPLIES = {
    "conexant": {"I0": "56000|OK", "S38?": "020|OK", "-STE=3;-STE?": "-STE: 3|OK", "&K2": "ERROR"},
    "usr": {"I0": "5601|OK", "S25?": "020|OK", "&K4": "ERROR", "&V": "ERROR", "\\N0": "ERROR"},
    "hayes-2400": {"I0": "240|OK", "&K3": "ERROR", "+GMI": "ERROR", "ZV0": "OK", "S38?": "ERROR"},
    "zimodem": {
        "S0?": "1|OK",
        "I3": "home|OK",
        "H0": "ERROR",
        "H": "OK",
        "A": "OK",
        "A6400": "OK",
        "&C1V0": "4",
        "&C1&D2": "OK",
        "+GMI": "ERROR",
        "DT123": "ERROR",
        "S7=60": "OK",
    },
    "wifi232": {
        "V1E0S0=0": "OK",
        "S0=0V1": "ERROR",
        "S0?": "1|OK",
        "S0=2": "ERROR",
        "Q0": "ERROR",
        "H": "NO CARRIER (00:00:00)",
        "E": "ERROR",
        "I0": "ERROR",
        "A": "ERROR",
        " Z": "ERROR",
        "DTnobody": "DIALING nobody:23|NO ANSWER",
        "$SSID?": "home|OK",
    },
    "retro-wifi": {
        "Q0 V1S0=2S0?": "2|OK",
        "NET?": "1|OK",
        "H": "ERROR",
        "&C1": "ERROR",
        "S7?": "ERROR",
        "DTnobody:99": "DIALLING nobody:99|NO CARRIER (00:00:00)",
        "D5550002": "ERROR",
    },
    "tcpser": {
        "+GMI": "OK",
        "I3": "OK",
        "+GCAP": "NO CARRIER",
        "+FCLASS=0": "ERROR",
        "H": "OK|OK",
        "S7=9&F&D2ZS7?": "009|OK",
        "S7": "ERROR",
        "#CID=1": "NO CARRIER",
        "V0": "0",
    },
}


@pytest.mark.parametrize(
    ("model", "line", "reply"),
    [(model, *case) for model, cases in REPLIES.items() for case in cases.items()],
)
def test_replies(model, line, reply):
    pair = Pair(model=model)
    say(pair, pair.a, "ATE0")
    assert lines(say(pair, pair.a, f"AT{line}", 3)) == reply.split("|")


@pytest.mark.parametrize(
    ("model", "said"),
    {
        "zimodem": b"aTS0?\r\n1\r\nOK\r\n",
        "wifi232": b"aTS0?\r\n\r\n1\r\n\r\nOK\r\n",
        "retro-wifi": b"aTS0?\r\n0\r\n\r\nOK\r\n",
        "tcpser": b"aTS0?\r",
    }.items(),
)
def test_the_exact_bytes_of_an_echo_and_a_reply(model, said):
    pair = Pair(model=model)
    assert say(pair, pair.a, "aTS0?") == said


@pytest.mark.parametrize(
    ("model", "reply"), {"zimodem": "OK", "wifi232": "ERROR", "retro-wifi": "ERROR"}.items()
)
def test_bytes_before_at(model, reply):
    pair = Pair(model=model)
    assert lines(say(pair, pair.a, "+++AT")) == ["+++AT", reply]


SET_UP_STRINGS = {
    "conexant": r"""\V1 \K5 \A3 \G0 %E2 %L %Q &K5 &K6 &P0 &J0 &X0 &T5 -K0 #CLS=0 #CID=2 &V1 W1 W2
        +MS=11,1,300,33600 S95=47 +ILRR=1 +GCI=B5 +ES=3,0,2 +DS=0 +MS=V90 +PCW=1 +VCID=2 +VRID
        &F&C1&D2&K3&Q5\N3%C3 -SCID=1;+VCID=1;-STE=3 #CLS=0#CID=1 &F2 +FCLASS=0;+FAA=1 &K""",
    "usr": """&F1 &B1 &H1 &R2 &A3 &I0 &M4 &N0 &K1 &F&B1&H1&R2&A3&K3X4S11=38 &H2&I2&R1 S13=1&D2
        +FCLASS=0&H1&I0&R2 +FAA=1+FCLASS=0 #CID=1 I4 I7""",
    "plain": "+ILRR=1 +GCI=B5 +GCI? +ES=1,0,1 +DS=0 +MS=V90 +PCW=1 +VCID=2 +VRID +GMI=?",
}


@pytest.mark.parametrize("model", SET_UP_STRINGS)
def test_set_up_strings_are_taken(model):
    modem = Pair(model=model).a
    refused = [line for line in SET_UP_STRINGS[model].split() if ERROR in ask(modem, f"AT{line}")]
    assert not refused


@pytest.mark.parametrize(
    ("model", "setup", "said"),
    [
        ("conexant", "W0", "CONNECT 57600"),
        ("conexant", "W1", "CARRIER 28800|PROTOCOL: LAPM|CONNECT 57600"),
        ("conexant", "W1V0", "58|77|18"),
        ("conexant", "W1\\N0", "CARRIER 28800|PROTOCOL: NONE|CONNECT 57600"),
        ("conexant", "W2", "CONNECT 28800"),
        ("conexant", "S95=35", "COMPRESSION: V.42 bis|CONNECT 28800/ARQ"),
        ("conexant", "W1\\V1", "CONNECT 57600/V34/LAPM/V42BIS/28800"),
        ("conexant", "+ER=1;+DR=1;%C0", "+ER: LAPM|+DR: NONE|CONNECT 57600"),
        ("conexant", "W2+MS=10,1,300,9600", "CONNECT 9600"),
        ("usr", "&A0", "CONNECT 28800"),
        ("usr", "&A1", "CONNECT 28800/ARQ"),
        ("usr", "&A2&N6", "CONNECT 9600/ARQ/V32"),
        ("usr", "&A3", "CONNECT 28800/ARQ/V34/LAPM/V42BIS"),
        ("usr", "&A3V0", "118"),
        ("usr", "&M0&N3X7", "RINGING|CONNECT 2400/NONE"),
        ("hayes-2400", "X4", "CONNECT 2400"),
        ("plain", "V0", "64"),
        ("plain", "V0+MR=1;+ILRR=1", "+MCR: V34|+MRR: 28800|+ILRR: 57600|64"),
        ("zimodem", "X1", "CONNECT 1"),
        ("zimodem", "S41=1", "CONNECT 57600"),
    ],
)
def test_what_is_said_on_connecting(model, setup, said):
    pair = Pair(model=model, baud=28800)
    pair.a.set_port_baud(57600)
    ask(pair.a, f"ATE0{setup}")
    pair.b.write(b"ATS0=1\rATS41=1\r"), pair.a.write(b"ATDT5550002\r")
    pair.wait(30)
    assert lines(pair.a.read()) == said.split("|")


@pytest.mark.parametrize(("dial", "redials"), [("L", True), ("TL", False)])
def test_l_must_follow_d_at_once(dial, redials):
    pair, _ = connected("conexant")
    pair.a.drop_carrier(), pair.wait(5)
    say(pair, pair.a, f"ATD{dial}", 10)
    assert pair.b.ringing == redials


def test_a_line_in_use():
    pair = Pair(model="conexant", faults=Faults(no_dialtone=True))
    assert lines(say(pair, pair.a, "AT-STE=1;DT5550002", 5))[-1] == "LINE-IN-USE"


@pytest.mark.parametrize("model", ["conexant", "usr"])
def test_error_correction_turns_noise_and_gaps_into_delay(model):
    def send(ber):
        pair, _ = connected(model, baud=9600, faults=Faults(ber=ber, drop=ber, junk=9))
        start = pair.exchange.now
        pair.a.write(data), pair.wait(1), pair.a.interrupt_carrier(1)
        received = bytearray()
        pair.until(lambda: received.extend(pair.b.read()) or len(received) >= len(data))
        assert received == data
        return pair.exchange.now - start

    data = bytes(range(256)) * 12
    assert send(0) * 1.3 < send(1e-3) < send(1e-2)


def test_without_correction_at_both_ends_noise_gets_through():
    pair, _ = connected("conexant", "AT\\N0", faults=Faults(ber=0.01))
    assert pair.carry(bytes(500)) != bytes(500)


@pytest.mark.parametrize(("model", "setup"), [("conexant", "\\N2"), ("usr", "&M5")])
def test_a_modem_that_needs_correction_refuses_one_without(model, setup):
    pair = Pair(model=model)
    ask(pair.exchange.add("3", model="hayes-2400"), "ATS0=1")
    ask(pair.a, f"AT{setup}D3")
    assert pair.next_words(pair.a)[0] == NO_CARRIER


@pytest.mark.parametrize(
    ("setup", "obeys", "arrive"), [("&K3", True, 4000), ("&K3", False, 506), ("&K0", True, 506)]
)
def test_a_fast_port_overflows_the_buffer_without_flow_control(setup, obeys, arrive):
    pair, _ = connected("conexant", f"AT{setup}")
    pair.a.set_port_baud(38400, flow_control=obeys)
    # 256 bytes fit, and the line takes 250 more while the port is sending.
    assert len(pair.carry(bytes(4000))) == pytest.approx(arrive, abs=2)


@pytest.mark.parametrize(("setup", "whole"), [("&B1", True), ("&B0", False), ("&F", False)])
def test_under_b0_the_port_follows_the_line(setup, whole):
    pair, _ = connected("usr", f"AT{setup}")
    pair.a.set_port_baud(9600)
    assert (pair.carry(b"hello") == b"hello") == whole
    pair.a.set_port_baud(2400)
    assert pair.carry(b"hello") == b"hello"


@pytest.mark.parametrize(("s38", "result", "seconds"), [(20, OK, 8), (3, NO_CARRIER, 3)])
def test_s38_bounds_a_hang_up(s38, result, seconds):
    pair, _ = connected("conexant", f"ATS38={s38}")
    pair.a.write(bytes(2397))
    pair.escape(pair.a)
    assert ask(pair.a, "ATH") == b""
    assert pair.next_words(pair.a) == (result, pytest.approx(seconds, abs=0.1))
    pair.wait(30)
    assert (pair.b.read() == bytes(2397) + b"+++" + NO_CARRIER) == (result == OK)


def test_s38_waits_for_a_far_end_that_is_not_taking_data():
    pair, _ = connected("conexant")
    pair.b.set_rts(False), pair.a.write(b"x"), pair.wait(1)
    pair.a.set_dtr(False)
    assert pair.next_words(pair.a) == (NO_CARRIER, pytest.approx(20.05))


@pytest.mark.parametrize(("low", "state"), [(0.19, "online"), (0.21, "idle")])
def test_usr_needs_a_long_drop_of_dtr_and_then_discards_its_data(low, state):
    pair, _ = connected("usr")
    pair.a.write(bytes(2000)), pair.a.set_dtr(False), pair.wait(low), pair.a.set_dtr(True)
    assert pair.a.state == state


@pytest.mark.parametrize("model", MODEL_NAMES)
@pytest.mark.parametrize("target", ["away.example", "Away.Example:6400", "192.0.2.15"])
def test_a_host_reaches_its_alias(model, target):
    pair = Pair(model=model)
    pair.exchange.alias("away.example", "5550002"), pair.exchange.alias("192.0.2.15", "5550002")
    say(pair, pair.a, f"ATDT{target}", 2.5)
    assert pair.b.peer == "5550001"


@pytest.mark.parametrize(
    ("dial", "host"),
    [("Traspberrypi.local", "aspberrypi.local"), ('"rest.local:1"', "rest.local"), ("T rs", "rs")],
)
def test_zimodem_takes_the_start_of_a_name_for_modifiers(dial, host):
    pair, asked = Pair(model="zimodem"), []
    pair.exchange.dial_host = lambda host, port: asked.append(host)
    assert say(pair, pair.a, f"ATD{dial}", 1).endswith(b"\nNO ANSWER\r\n")
    assert asked == [host]


@pytest.mark.parametrize("model", NETWORK_MODELS)
def test_a_network_caller_connects_while_the_far_end_rings(model):
    pair = Pair(model=model)
    say(pair, pair.b, "ATS0=0"), say(pair, pair.a, "ATDT5550002", 2.5)
    assert (pair.a.state, pair.b.ringing) == ("online", True)
    pair.a.write(b"early"), pair.wait(1)
    assert say(pair, pair.b, "ATA", 1).endswith(b"\r\nearly")


@pytest.mark.parametrize("model", NETWORK_MODELS)
def test_a_network_modem_turns_away_a_caller_that_it_does_not_answer(model):
    pair = Pair(model=model)
    say(pair, pair.b, "ATS0=0")
    assert b"NO CARRIER" in say(pair, pair.a, "ATDT5550002", 45)
    assert not pair.b.ringing


def test_retro_wifi_names_the_caller_a_second_before_it_connects():
    pair = Pair(model="retro-wifi")
    say(pair, pair.a, "ATDT5550002", 2.5), pair.b.read()
    assert say(pair, pair.b, "ATA", 0.9) == b"ATA\r\n\r\nRING 192.0.2.1\r\n"
    assert pair.next_words(pair.b)[0] == b"\r\nCONNECT 2400\r\n"


@pytest.mark.parametrize(
    ("lines", "stops"),
    [
        (["AT&K3", "ATA6400", "AT&K0"], True),
        (["ATA6400", "AT&K3", "ATA6400"], False),
        (["ATA6400", "AT&K3", "ATN0", "ATA6400"], True),
        (["AT&K4", "ATA6400"], False),
    ],
)
def test_zimodem_fixes_flow_control_when_it_is_told_to_listen(lines, stops):
    pair = Pair(model="zimodem")
    for line in ["ATS41=1", *lines]:
        say(pair, pair.b, line)
    say(pair, pair.a, "ATD5550002", 1), pair.b.read()
    pair.b.set_rts(False), pair.b.write(b"\x13")
    assert pair.carry(b"data") == (b"" if stops else b"data")


def test_zimodem_ends_a_call_with_no_line_break_before_the_result():
    pair, _ = connected("zimodem")
    pair.b.write(b"bye"), pair.wait(1), pair.b.unplug(), pair.wait(1)
    assert pair.a.read() == b"byeNO CARRIER\r\n"


def test_zimodem_answers_by_itself_without_going_on_line():
    pair = Pair(model="zimodem")
    say(pair, pair.a, "ATD5550002", 1)
    assert (pair.b.read(), pair.b.state) == (b"CONNECT 1\r\n", "online_command")
    assert (say(pair, pair.b, "ATA"), pair.b.state) == (b"ATA\r\nOK\r\n", "online")


@pytest.mark.parametrize(
    ("model", "setup", "target", "arrives"),
    [
        ("zimodem", "AT", "away.example", b"\xff\xff\r"),
        ("zimodem", "ATS62=0", "away.example", b"\xff\r"),
        ("retro-wifi", "AT", "-away.example", b""),
    ],
)
def test_telnet_at_one_end_alone_changes_the_data(model, setup, target, arrives):
    pair, _ = connected(model, setup, target=target)
    assert pair.carry(b"\xff\r") == arrives


def test_wifi232_answers_from_the_factory_and_times_the_call():
    pair = Pair(model="wifi232")
    pair.exchange.alias("192.0.2.7", "5550001")
    say(pair, pair.a, "ATDT5550002", 64)
    assert lines(pair.b.read()) == ["RING 192.0.2.7", "CONNECT 2400"]
    pair.b.write(b"no silence before+++"), pair.wait(1.5)
    assert lines(say(pair, pair.b, "ATH")) == ["OK", "ATH", "NO CARRIER (00:01:05)"]


def test_wifi232_waits_for_a_space_in_a_long_listing():
    pair = Pair(model="wifi232")
    assert lines(say(pair, pair.a, "AT&V"))[-1] == "PRESS SPACE"
    assert say(pair, pair.a, "AT") == b""
    assert lines(say(pair, pair.a, " "))[-1] == "OK"


def test_tcpser_stays_off_hook_after_a_failed_dial_and_swallows_the_next():
    pair = Pair(model="tcpser")
    assert say(pair, pair.a, "AT#CID=1", 1).endswith(NO_CARRIER)
    assert (say(pair, pair.a, "ATDT5550002", 5), pair.b.ringing) == (OK, False)


@pytest.mark.parametrize("model", ["usr", "zimodem"])
def test_a_personality_goes_on_top(model):
    pair, said = connected(model, personality="reliable,dcd-low")
    assert (said[-1], pair.a.dcd) == ("CONNECT 2400/REL", False)


LINES = st.text('ADEHIOSVZT&+#=?;,019 \\%:.-$"LNKQ', max_size=12).map(lambda s: f"AT{s}\r".encode())
DIALS = st.sampled_from([b"ATDT5550001\r", b"ATDT5550002\r"])
STEPS = st.tuples(
    st.booleans(),
    ACTS | st.tuples(st.just("write"), LINES | DIALS) | st.just(("send_break",)),
    st.sampled_from([0, 0.01, 1.1, 9]),
)


@pytest.mark.parametrize("model", MODEL_NAMES[1:])
@settings(max_examples=25, derandomize=True)
@given(in_call=st.booleans(), steps=st.lists(STEPS, min_size=10))
def test_after_anything_at_all_a_power_cycle_frees_the_line(model, in_call, steps):
    pair = connected(model, tick=1)[0] if in_call else Pair(model=model, tick=1)
    for first, (method, *arguments), seconds in steps:
        getattr(pair.a if first else pair.b, method)(*arguments)
        pair.wait(seconds)
    for modem in (pair.a, pair.b):
        modem.unplug(), modem.plug()
    pair.wait(90)
    assert (pair.a.busy, pair.b.busy, pair.exchange.deadline) == (False, False, None)


def test_an_init_string_from_tcpser_points_to_its_model():
    with pytest.raises(ValueError, match="needs --model tcpser"):
        Pair().exchange.add("1", init="k0")
    assert Pair(model="tcpser").exchange.add("1", init="k0").state == "idle"
