"""What an exchange offers beside calls between modems: people, aliases, hosts, BREAK and memory."""

import json

import pytest

from teled.emulator.cable import Cable
from teled.emulator.faults import Faults
from teled.emulator.modem.transcript import ENTRIES_KEPT
from teled.emulator.network.trunk import Trunk
from teled.emulator.port import Signals
from tests.emulator.virtual import CONNECT, NO_CARRIER, OK, RING, Pair, ask


@pytest.mark.parametrize(
    ("caller", "name", "said"),
    [
        ("555-0199", "GUEST, A {B}", b"NMBR = 5550199\r\nNAME = GUEST, A {B}\r\n"),
        ("p", "P", b"NMBR = P\r\nNAME = P\r\n"),
        ("O", "", b"NMBR = O\r\n"),
    ],
)
def test_a_person_gives_any_caller_id(pair, caller, name, said):
    ask(pair.a, "AT+VCID=1")
    pair.exchange.ring("5550001", caller, name)
    block = b"\r\nDATE = 0101\r\nTIME = 0000\r\n" + said
    assert pair.next_words(pair.a)[0] == RING + block
    assert ask(pair.a, "AT+VRID") == block + OK


def test_unformatted_caller_id(pair):
    ask(pair.a, "AT+VCID=2")
    pair.exchange.ring("5550001", "P", "AWAY")
    message = bytes.fromhex(pair.next_words(pair.a)[0].split(b"MESG = ")[1].decode())
    assert message[:-1] == b"\x80\x13\x01\x0801010000\x04\x01P\x07\x04AWAY"
    assert sum(message) % 256 == 0


def test_a_person_notices_being_picked_up_and_hung_up_on(pair):
    person = pair.exchange.ring("5550001")
    ask(pair.a, "ATS0=2S7=9")
    pair.wait(60)
    assert person.states == ["ringing", "answered", "hung_up_on"]
    assert (person.rings, pair.a.read()) == (2, RING * 2 + NO_CARRIER)
    assert pair.exchange.deadline is None


def test_a_person_gives_up_or_finds_the_line_busy(pair):
    first, second = pair.exchange.ring("5550001", rings=3), pair.exchange.ring("5550001")
    pair.wait(60)
    assert (first.state, second.state, pair.a.read()) == ("gave_up", "busy", RING * 3)
    pair.exchange.ring("5550001").hang_up()
    assert not pair.a.busy


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("9",), "no modem 9"),
        (("5550001", "nobody"), "not a telephone number"),
        (("5550001", "P", "A\r\nOK"), "printable ASCII"),
        (("5550001", "P", "", 0), "rings must be"),
    ],
)
def test_a_bad_ring_is_refused(pair, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        pair.exchange.ring(*arguments)


def test_aliases(pair):
    pair.exchange.alias("1-555-0002", "5550002"), pair.exchange.alias("away:6400", "5550002")
    ask(pair.b, "ATS0=1"), ask(pair.a, "ATDTaway:23")
    assert pair.next_words(pair.a) == (NO_CARRIER, 0)
    for target in ("15550002", "away:6400"):
        ask(pair.a, f"ATDT{target}")
        assert pair.next_words(pair.a)[0] == CONNECT
        pair.a.drop_carrier(), pair.wait(5), pair.a.read()
    for alias in ("15550002", "AWAY:6400", "5550001", "a b", "away:0"):
        with pytest.raises(ValueError, match=r"given twice|not a telephone number"):
            pair.exchange.alias(alias, "5550002")


@pytest.mark.parametrize(
    ("dial", "asked"),
    [
        ("Tbbs.example", ("bbs.example", 23)),
        ("Tbbs.examples", ("bbs.examples", 23)),
        ("T bbs:6400", ("bbs", 6400)),
        ("localhost:99", ("localhost", 99)),
        ('"localhost:99"', ("localhost", 99)),
        ("T192.0.2.9", ("192.0.2.9", 23)),
        ("Tsystem.example:1", ("system.example", 1)),
    ],
)
def test_a_host_is_dialled_through_the_hook(pair, dial, asked):
    trunks = {}

    def dial_host(host, port):
        return trunks.setdefault((host, port), Trunk(pair.exchange, "O", host))

    pair.exchange.dial_host = dial_host
    ask(pair.a, f"ATD{dial}"), pair.wait(0)
    trunks[asked].answer()
    assert pair.next_words(pair.a)[0] == CONNECT


@pytest.mark.parametrize("hook", [None, lambda host, port: None])
def test_a_host_that_may_not_be_dialled_fails_at_once(pair, hook):
    pair.exchange.dial_host = hook
    ask(pair.a, "ATDT5550002.example:23")
    assert (*pair.next_words(pair.a), pair.b.ringing) == (NO_CARRIER, 0, False)


@pytest.mark.parametrize("address", ["192.0.2.9:99999", "192.0.2.9:"])
def test_a_mistyped_address_fails_at_once(pair, address):
    pair.exchange.dial_host = lambda host, port: pytest.fail("it was dialled")
    ask(pair.a, f"ATDT{address}")
    assert pair.next_words(pair.a) == (NO_CARRIER, 0)


@pytest.mark.parametrize("model", ["plain", "conexant"])
@pytest.mark.parametrize("paced", [True, False])
def test_a_break_crosses_a_call_in_its_place(model, paced):
    pair = Pair(model=model, paced=paced, faults=Faults(delay=0.1 * paced)).connect()
    pair.a.write(b"before"), pair.a.send_break(), pair.a.write(b"after")
    pair.wait(1)
    broken = Signals(dcd=True, breaks=1)
    assert pair.b.read_in_order() == [b"before", broken, b"after", broken]


def test_a_break_crosses_a_cable():
    cable = Cable()
    cable.ends[0].send_break(), cable.ends[0].set_dtr(False)
    assert cable.ends[1].signals == Signals(breaks=1)


def test_the_transcript_has_commands_replies_and_lines_and_no_data(pair):
    pair.connect().carry(b"private")
    pair.b.set_dtr(False), pair.wait(1)
    assert [str(entry)[9:] for entry in pair.b.transcript] == [
        *["> ATS0=1", "< OK", "* RI on", "< RING", "* RI off", "* off hook", "< CONNECT 2400"],
        *["* DCD on", "* DTR off", "* on hook", "* DCD off", "< OK"],
    ]
    for _ in range(ENTRIES_KEPT):
        ask(pair.b, "AT")
    assert len(pair.b.transcript) == ENTRIES_KEPT


def test_stored_profiles_and_numbers_can_be_saved_and_restored(pair):
    stores = []
    pair.a.on_store = lambda: stores.append(json.dumps(pair.a.memory()))
    ask(pair.a, "ATS7=9X1+MS=V22;+GCI=00;P&W1&Y1S7=8&Z2=555")
    assert len(stores) == 3
    pair.b.restore(json.loads(stores[-1]))
    ask(pair.a, "ATZ1")
    assert pair.b.profile == pair.a.profile
    assert ask(pair.b, "ATS7?&Z2?") == b"\r\n009\r\n\r\n555\r\n" + OK


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"version": 1', '"version": 2', "not a modem's saved memory"),
        ('"plain"', '"usr"', "saved by the model 'usr'"),
        ('"X": 1', '"X": 9', "cannot store 9 for 'X'"),
        ('"7": 9', '"7": 0', "cannot store 0 for S7"),
        ('"555"', '"5\\rATA"', "stored numbers"),
        ('"power_on_slot": 0', '"power_on_slot": 2', "profile 2"),
    ],
)
def test_a_bad_memory_is_refused_whole(pair, old, new, complaint):
    ask(pair.a, "ATS7=9X1&W&Z0=555")
    before = pair.b.memory()
    with pytest.raises(ValueError, match=complaint):
        pair.b.restore(json.loads(json.dumps(pair.a.memory()).replace(old, new)))
    assert pair.b.memory() == before


def test_init_is_what_z_and_power_on_load(pair):
    modem = pair.exchange.add("3", init="S0=2&C0")
    ask(modem, "ATS0=0Z"), modem.unplug(), modem.plug()
    assert (ask(modem, "ATS0?"), modem.dcd) == (b"\r\n002\r\n" + OK, True)
    for wrong in ("&K9", "D5550001", "S0=1\rATA"):
        with pytest.raises(ValueError, match="does not take"):
            pair.exchange.add("4", init=wrong)


def test_ifc_sets_flow_control(pair):
    ask(pair.b, "AT+IFC=0,0")
    pair.connect().b.set_rts(False)
    assert pair.carry(b"x") == b"x"
