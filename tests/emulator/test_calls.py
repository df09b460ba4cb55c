"""Dialling, ringing, answering, escaping and hanging up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.emulator.exchange import Exchange
from teled.emulator.faults import Faults
from teled.emulator.personality import PERSONALITIES
from teled.emulator.port import Signals
from tests.emulator.virtual import BUSY, CONNECT, ERROR, NO_CARRIER, OK, RING, Pair, ask


@pytest.mark.parametrize(
    "string",
    [
        *["5550002", "T5550002", "P5550002", "t555,0002", "T9,5550002", "9W5550002", "*70,5550002"],
        *["!5550002", "5550002,,12", "5550002@", "555X00?02", "S=1", "TS=1"],
        *["T (555) 000-2", "9,S=1 ignored"],
    ],
)
def test_dial_strings(pair, string):
    ask(pair.a, "AT&Z1=5550002")
    ask(pair.b, "ATS0=1")
    assert ask(pair.a, f"ATD{string}") == b""
    assert pair.next_words(pair.a)[0] == CONNECT


def test_d_takes_the_rest_of_the_line_and_every_key_counts():
    pair = Pair()
    odd = pair.exchange.add("*#ABCD1")
    ask(pair.a, "ATD*#abcdE1")
    assert pair.next_words(odd)[0] == RING
    assert pair.a.profile.settings["E"] == 1


def test_redial(call):
    call.a.drop_carrier()
    call.next_words(call.a)
    ask(call.a, "ATDL")
    assert call.next_words(call.a)[0] == CONNECT


@pytest.mark.parametrize(("first", "second"), [("555", "0002"), ("5550002", "")])
def test_a_semicolon_stays_off_hook_for_more(pair, first, second):
    ask(pair.b, "ATS0=1")
    ask(pair.a, f"ATD{first};S7?")
    assert pair.next_words(pair.a)[0] == b"\r\n050\r\n" + OK
    pair.wait(20)
    assert (pair.a.state, pair.a.read()) == ("off_hook", b"")
    ask(pair.a, f"ATD{second}")
    assert pair.next_words(pair.a)[0] == CONNECT


@pytest.mark.parametrize(
    ("commands", "longer_by"),
    [("S8=5D1,;", 5), ("S11=195D1;", 0.2), ("X0S6=4D1;", 3.5), ("DP1;", 0.61), ("PD1;", 0.61)],
)
def test_dialling_takes_the_time_that_the_registers_give(pair, commands, longer_by):
    ask(pair.a, "ATD1;H")
    usual = pair.next_words(pair.a)[1]
    ask(pair.a, f"AT{commands}")
    assert pair.next_words(pair.a)[1] == pytest.approx(usual + longer_by)


@pytest.mark.parametrize("command", ["ATD5550002", "ATA"])
def test_a_byte_aborts_except_in_the_first_125_ms(pair, command):
    ask(pair.a, command)
    pair.wait(0.124)
    pair.a.write(b"\n")
    assert pair.a.read() == b""
    pair.wait(0.002)
    pair.a.write(b"x")
    assert (pair.a.read(), pair.a.state) == (OK, "idle")
    pair.wait(100)
    assert pair.a.read() == pair.b.read() == b""


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("command", "words"),
    [("D5550002", NO_CARRIER), ("D999", NO_CARRIER), ("A", NO_CARRIER), ("D5550002@", b"NO ANSW")],
)
def test_nobody_answers_within_s7(command, words, fast):
    pair = Pair(fast=fast)
    ask(pair.a, f"ATS7=20{command}")
    said, seconds = pair.next_words(pair.a)
    assert words in said
    assert 20 <= seconds < (20.1 if fast else 28)
    assert not pair.b.ringing


@pytest.mark.parametrize("x", range(5))
def test_x_picks_what_is_detected(x):
    busy, dead, fine = Pair(), Pair(faults=Faults(no_dialtone=True)), Pair()
    ask(busy.b, "ATH1")
    ask(fine.b, "ATS0=1")
    expected = {
        busy: BUSY if x in (3, 4) else NO_CARRIER,
        dead: b"\r\nNO DIALTONE\r\n" if x in (2, 4) else NO_CARRIER,
        fine: CONNECT if x else b"\r\nCONNECT\r\n",
    }
    for pair, words in expected.items():
        ask(pair.a, f"ATX{x}D5550002")
        said, seconds = pair.next_words(pair.a)
        assert (said, seconds > 50) == (words, words == NO_CARRIER)


@pytest.mark.parametrize(("baud", "code"), {300: 1, 1200: 5, 2400: 10, 4800: 11, 9600: 12}.items())
def test_numeric_connect(baud, code):
    pair = Pair(baud=baud)
    ask(pair.a, "ATE0V0"), ask(pair.b, "ATE0V0")
    pair.dial()
    assert (pair.a.read(), pair.b.read()) == (b"%d\r" % code, b"0\r2\r%d\r" % code)


@pytest.mark.parametrize(
    ("number", "dead", "code"),
    [("9", False, 3), ("9", True, 6), ("5550001", False, 7), ("9@", False, 8)],
)
def test_numeric_failures(pair, number, dead, code):
    pair.a.set_faults(no_dialtone=dead)
    ask(pair.a, f"ATV0D{number}")
    assert pair.next_words(pair.a)[0] == b"%d\r" % code


def test_a_line_in_use_is_busy_until_it_hangs_up(call):
    third = call.exchange.add("3")
    ask(third, "ATD5550002")
    assert call.next_words(third)[0] == BUSY
    call.a.set_dtr(False)
    call.wait(2)
    ask(third, "ATD5550002")
    assert call.next_words(third)[0] == CONNECT


def test_dialling_into_a_ringing_line_finds_no_dial_tone(pair):
    ask(pair.a, "ATD5550002")
    pair.next_words(pair.b)
    ask(pair.b, "ATD5550001")
    assert pair.next_words(pair.b)[0] == b"\r\nNO DIALTONE\r\n"


@pytest.mark.parametrize(("fast", "period"), [(False, 6), (True, 0.5)])
def test_rings_are_counted_and_forgotten(fast, period):
    pair = Pair(fast=fast)
    ask(pair.a, "ATD5550002")
    pair.next_words(pair.b)
    assert pair.until(lambda: not pair.b.ri) == pytest.approx(period / 3)
    assert pair.next_words(pair.b) == (RING, pytest.approx(period * 2 / 3))
    pair.a.write(b" ")
    pair.wait(7.9)
    assert b"002" in ask(pair.b, "ATS1?")
    pair.wait(0.2)
    assert b"000" in ask(pair.b, "ATS1?")


@pytest.mark.parametrize(("setup", "said"), [("", RING * 3 + CONNECT), ("Q1", b"")])
def test_s0_answers_after_that_many_rings(pair, setup, said):
    ask(pair.b, f"ATS0=3{setup}")
    ask(pair.a, "ATD5550002")
    pair.until(lambda: pair.b.dcd)
    items = pair.b.read_in_order()
    assert b"".join(item for item in items if isinstance(item, bytes)) == said
    assert items.count(Signals(ri=True)) == 3


@pytest.mark.parametrize("first", ["AT", "ATH1"])
def test_answering_by_hand(pair, first):
    ask(pair.a, "ATD5550002")
    pair.next_words(pair.b)
    assert ask(pair.b, first) == OK
    pair.wait(5)
    assert ask(pair.b, "ATA") == b""
    assert pair.next_words(pair.b)[0] == pair.a.read() == CONNECT


def test_caller_id_follows_the_first_ring(pair):
    pair.exchange.epoch = 31 * 86_400 + 13 * 3600 + 5 * 60
    ask(pair.b, "AT+VCID=1")
    ask(pair.a, "ATD5550002")
    block = b"\r\nDATE = 0201\r\nTIME = 1305\r\nNMBR = 5550001\r\nNAME = TELED EMULATOR\r\n"
    assert [pair.next_words(pair.b)[0] for _ in range(2)] == [RING + block, RING]


def test_the_slower_modem_sets_the_speed_and_reports_come_first():
    pair = Pair(baud=9600)
    ask(pair.exchange.add("3", baud=1200), "ATS0=1")
    ask(pair.a, "AT+MR=1;+ER=1;D3")
    lines = list(filter(None, pair.next_words(pair.a)[0].split(b"\r\n")))
    assert lines == [b"+MCR: V22", b"+MRR: 1200", b"+ER: NONE", b"CONNECT 1200"]


def test_connect_comes_before_dcd_and_data_before_its_fall(pair):
    ask(pair.a, "ATE0")
    pair.dial()
    pair.b.write(b"bye")
    pair.b.set_dtr(False)
    pair.wait(5)
    up, down = Signals(dcd=True), Signals()
    assert pair.a.read_in_order() == [CONNECT, up, b"bye", down, NO_CARRIER, down]


@pytest.mark.parametrize(
    ("script", "escapes"),
    [
        ((1, b"+++", 1), True),
        ((1, b"+", 0.9, b"+", 0.9, b"+", 1), True),
        ((1, b"+", 1.1, b"+++", 1), True),
        ((0.9, b"+++", 9), False),
        ((1, b"+++", 0.9), False),
        ((1, b"+++", 0.9, b"x", 9), False),
        ((1, b"++++", 9), False),
        ((1, b"++", 9), False),
        ((1, b"+", 1.1, b"++", 9), False),
        ((1, b"x+++", 9), False),
        ((1, b"+++ATH\r", 9), False),
    ],
)
def test_the_escape_needs_silence_on_both_sides_and_reaches_the_far_end(call, script, escapes):
    sent = b""
    for step in (b"x", *script):
        if isinstance(step, bytes):
            sent += step[: call.a.write(step)]
        else:
            call.wait(step)
    assert call.a.read() == (OK if escapes else b"")
    assert (call.b.read(), call.b.state) == (sent, "online")


@pytest.mark.parametrize(
    ("setup", "typed", "said"),
    [
        ("S2=42", b"***", OK),
        ("S2=42", b"+++", b""),
        ("S2=128", b"\x80\x80\x80", b""),
        ("S12=0", b"data+++", OK),
    ],
)
def test_s2_and_s12_shape_the_escape(pair, setup, typed, said):
    ask(pair.a, f"AT{setup}")
    pair.connect().wait(1)
    pair.a.write(typed)
    pair.wait(1)
    assert pair.a.read() == said


def test_online_command_state_keeps_the_call_and_its_data(call):
    call.escape(call.a)
    call.b.write(b"meanwhile")
    call.wait(1)
    assert [ask(call.a, line) for line in ("ATD1", "ATA", "AT")] == [ERROR, ERROR, OK]
    assert call.a.dcd
    assert ask(call.a, "ATO") == CONNECT + b"meanwhile"
    call.escape(call.a)
    assert (ask(call.a, "ATH"), call.a.dcd) == (OK, False)
    call.b.read()
    assert call.next_words(call.b) == (NO_CARRIER, pytest.approx(1.4))


def test_a_lost_carrier_is_reported_in_online_command_state(call):
    call.escape(call.a)
    call.b.unplug()
    assert call.next_words(call.a)[0] == NO_CARRIER


def test_h_sends_what_is_pending_and_then_goes_on_with_the_line(call):
    call.a.write(bytes(2400))
    call.escape(call.a)
    assert ask(call.a, "ATHS0?") == b""
    call.wait(20)
    assert call.a.read() == b"\r\n000\r\n" + OK
    assert call.b.read() == bytes(2400) + b"+++" + NO_CARRIER


def test_c0_holds_dcd_on(pair):
    ask(pair.a, "AT&C0")
    assert pair.a.dcd
    ask(pair.a, "AT&C1")
    assert not pair.a.dcd


@pytest.mark.parametrize(
    ("mode", "state", "s7"),
    [(0, "online", 99), (1, "online_command", 99), (2, "idle", 99), (3, "idle", 50)],
)
def test_dropping_dtr(pair, mode, state, s7):
    ask(pair.a, f"AT&D{mode}S7=99")
    pair.connect().a.write(bytes(1000))
    pair.a.set_dtr(False)
    pair.wait(10)
    assert (pair.a.state, pair.a.profile.registers[7]) == (state, s7)
    assert pair.a.read() == (OK if mode else b"")
    assert pair.b.read() == bytes(1000) + (NO_CARRIER if mode >= 2 else b"")


def test_a_dtr_glitch_shorter_than_s25_is_ignored(call):
    call.a.set_dtr(False)
    call.wait(0.04)
    call.a.set_dtr(True)
    call.wait(5)
    assert call.a.state == "online"


@pytest.mark.parametrize(("mode", "answers"), [(0, True), (1, True), (2, False)])
def test_auto_answer_with_dtr_low(pair, mode, answers):
    ask(pair.b, f"AT&D{mode}S0=1")
    pair.b.set_dtr(False)
    ask(pair.a, "ATD5550002")
    assert pair.next_words(pair.a)[0] == (CONNECT if answers else NO_CARRIER)


def test_every_byte_value_crosses(call):
    data = bytes(range(256)) * 2 + NO_CARRIER + b"ATH\r"
    assert call.carry(data) == data


@pytest.mark.parametrize("paced", [True, False])
def test_a_reader_that_stalls_holds_up_the_writer_and_loses_nothing(paced):
    pair, taken = Pair(paced=paced).connect(), 0
    for _ in range(10):
        taken += pair.a.write(bytes(5000))
        pair.wait(100)
    assert (taken, pair.a.signals.cts) == (8192, False)
    pair.a.set_dtr(False)
    pair.wait(100)
    assert pair.b.read() == bytes(taken)
    assert pair.next_words(pair.b)[0] == NO_CARRIER


def test_software_flow_control(pair):
    ask(pair.a, "AT&K4")
    pair.connect().a.write(b"a\x13b")
    pair.b.write(b"held")
    pair.wait(1)
    assert (pair.a.read(), pair.b.read()) == (b"", b"ab")
    pair.a.write(b"\x11")
    assert pair.a.read() == b"held"
    pair.a.write(bytes(4000))
    assert pair.a.read() == b"\x13"
    pair.wait(20)
    assert pair.a.read() == b"\x11"


@pytest.mark.parametrize(("mode", "while_low"), [(3, b""), (0, b"x")])
def test_hardware_flow_control(pair, mode, while_low):
    ask(pair.b, f"AT&K{mode}")
    pair.connect().b.set_rts(False)
    assert pair.carry(b"x") == while_low
    pair.b.set_rts(True)
    assert while_low + pair.b.read() == b"x"


@pytest.mark.parametrize("number", ["", "555 x", "../1", "1" * 33, "5550001", "555-0001"])
def test_a_number_must_be_new_and_dialable(pair, number):
    with pytest.raises(ValueError, match=r"not a telephone number|given twice"):
        pair.exchange.add(number)


def test_the_log_has_the_dialogue(pair):
    lines = []
    pair.exchange.log = lines.append
    ask(pair.a, "AT\x1bS7?D5550001")
    pair.next_words(pair.a)
    assert lines == [
        "5550001 > ATS7?D5550001",
        "5550001 < 050",
        "5550001 dials 5550001, which is busy",
        "5550001 hangs up",
        "5550001 < BUSY",
    ]


def test_a_day_of_calls_on_ten_lines():
    exchange = Exchange(tick=1)
    modems = [exchange.add(str(number)) for number in range(10)]
    for modem in modems:
        ask(modem, "ATE0S0=1")
    for turn in range(24 * 12):
        ring = modems[turn % 10 :] + modems[: turn % 10]
        calls = list(zip(ring[::2], ring[1::2], strict=True))
        for caller, callee in calls:
            caller.set_dtr(True), callee.set_dtr(True)
            ask(caller, f"ATD{callee.number}")
        exchange.advance(turn * 300 + 20)
        for caller, _ in calls:
            caller.write(caller.number.encode() * 1000)
            caller.set_dtr(False)
        exchange.advance(turn * 300 + 300)
        for caller, callee in calls:
            assert caller.read() == CONNECT + OK
            assert callee.read() == RING + CONNECT + caller.number.encode() * 1000 + NO_CARRIER


TYPED = [b"ATA\r", b"ATH\r", b"ATH1\r", b"ATO\r", b"ATZ\r", b"ATS0=1\r", b"AT&D1\r", b"AT&D3&K4\r"]
TYPED += [b"ATD5550001\r", b"ATD5550002\r", b"ATD5550002;\r", b"ATD\r", b"+++", b"+++ATH\r"]
ACTS = st.one_of(
    st.tuples(st.just("write"), st.sampled_from([*TYPED, b"\x13", bytes(5000)]) | st.binary()),
    st.tuples(st.sampled_from(["set_dtr", "set_rts"]), st.booleans()),
    st.tuples(st.just("interrupt_carrier"), st.sampled_from([0.1, 5])),
    st.tuples(st.sampled_from(["read", "drop_carrier", "close_port", "unplug", "plug"])),
)


@given(
    st.sampled_from(sorted(PERSONALITIES.keys() - {"voice", "delayed", "blacklisted"})),
    st.booleans(),
    st.lists(st.tuples(st.booleans(), ACTS, st.sampled_from([0, 0.01, 1.1, 9])), min_size=10),
)
def test_after_anything_at_all_a_power_cycle_gives_a_working_pair(personality, in_call, steps):
    pair = Pair(personality=personality, tick=1)
    if in_call:
        pair.connect()
    for first, (method, *arguments), seconds in steps:
        getattr(pair.a if first else pair.b, method)(*arguments)
        pair.wait(seconds)
    for modem in (pair.a, pair.b):
        modem.unplug(), modem.plug(), modem.set_dtr(True), modem.set_rts(True)
    pair.wait(60)
    assert pair.exchange.deadline is None
    assert pair.connect().carry(b"hello") == b"hello"


@pytest.mark.parametrize(
    ("values", "baud"),
    [("V22B", 2400), ("b103,0", 300), ("V34", 33600), ("V32,1,0,4800", 4800), (",,,,,1", 300)],
)
def test_ms_limits_the_speed_even_once_the_phone_rings(values, baud):
    pair = Pair(baud=33600)
    ask(pair.a, "ATDT5550002")
    assert pair.next_words(pair.b)[0] == RING
    ask(pair.b, f"AT+MS={values};A")
    assert pair.next_words(pair.a)[0] == b"\r\nCONNECT %d\r\n" % baud


def test_ms_is_checked_read_and_stored():
    modem = Pair().a
    assert ask(modem, "AT+MS=V22,0,300,1200;&W&F+MS?") == b"\r\n+MS: V34,1,0,0,0,0\r\n" + OK
    assert ask(modem, "ATZ") == OK
    for wrong in ("", "=V99", "=V21,2", "=V21,1,0,0,0,0,0"):
        assert ask(modem, f"AT+MS{wrong}") == ERROR
    assert ask(modem, "AT+MS?") == b"\r\n+MS: V22,0,300,1200,0,0\r\n" + OK
    assert b"B212,V90,V92),(0-1),(0-115200)," in ask(modem, "AT+MS=?")
